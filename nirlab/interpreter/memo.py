"""Results that runs share. A pass changes little, so most of a run repeats the one before it."""

from collections.abc import Callable, Hashable
from typing import Any

from nirlab.interpreter.values import Value

_MOST_BYTES = 64 << 20  # for each of the two runs
_ENTRY_BYTES = 500


class Memo:
    """What pure functions gave in this run and the last, by all that they depend on."""

    def __init__(self) -> None:
        self._earlier: dict[Hashable, Value] = {}
        self._current: dict[Hashable, Value] = {}
        self._bytes = 0

    def start_run(self) -> None:
        self._earlier, self._current, self._bytes = self._current, {}, 0

    def result(self, key: Hashable, compute: Callable[..., Value], *arguments: Any) -> Value:
        value = self._current.get(key)
        if value is None:
            value = self._earlier.get(key) or compute(*arguments)
            if self._bytes < _MOST_BYTES:
                self._current[key] = value
                self._bytes += _ENTRY_BYTES + 3 * value.bits.nbytes  # with its key and its doubt
        return value
