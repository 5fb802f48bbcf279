"""A progress bar for work that turns out to be long."""

from time import monotonic
from typing import Any, Self

lazy from tqdm import auto

_PATIENCE_SECONDS = 1.0


class Progress:
    """Counts work, and shows a bar in the terminal or notebook once it has taken a second."""

    def __init__(self, label: str, total: int | None = None, unit: str = "step") -> None:
        self._options = {"desc": label, "total": total, "unit": unit, "unit_scale": unit == "B"}
        self._done = 0
        self._show_at = monotonic() + _PATIENCE_SECONDS
        self._bar: Any = None

    def advance(self, amount: int = 1) -> None:
        self._done += amount
        if self._bar is not None:
            self._bar.update(amount)
        elif monotonic() > self._show_at:
            bar: Any = auto.tqdm
            self._bar = bar(initial=self._done, leave=False, disable=None, **self._options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._bar is not None:
            if failure is None:
                self._bar.total = self._bar.n  # A notebook keeps a bar that stops short, in red.
            self._bar.close()
