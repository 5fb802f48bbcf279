"""Holds a run to its limit on memory."""

import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import DTypeLike

from nirlab.errors import LimitError
from nirlab.ir.semantics import Array

MAX_RUN_BYTES = 1 << 30


class Allowance:
    """Counts arrays for as long as they live."""

    def __init__(self, invocations: int) -> None:
        self._invocations = invocations
        self._used = 0
        self._sizes: dict[int, int] = {}  # by the id of the array

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike, what: str) -> Array:
        self._require(math.prod(shape) * np.dtype(dtype).itemsize, what)
        array = np.zeros(shape, dtype)
        self.count(array, what)
        return array

    def count(self, array: Array, what: str) -> None:
        owner = array.base if isinstance(array.base, np.ndarray) else array
        if id(owner) not in self._sizes:
            self._require(owner.nbytes, what)
            self._used += owner.nbytes
            self._sizes[id(owner)] = owner.nbytes
            weakref.finalize(owner, self._release, id(owner))

    def _release(self, key: int) -> None:
        self._used -= self._sizes.pop(key)

    def _require(self, size: int, what: str) -> None:
        if self._used + size > MAX_RUN_BYTES:
            raise LimitError(
                f"with {what}, a run of {self._invocations:,} invocations needs more than the "
                f"limit of {MAX_RUN_BYTES >> 20} MB"
            )


@contextmanager
def within_memory() -> Iterator[None]:
    """For a machine that has less to give than the limit allows."""
    try:
        yield
    except MemoryError:
        raise LimitError("the run needs more memory than this machine has free") from None
