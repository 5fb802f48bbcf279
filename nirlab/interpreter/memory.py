"""Bytes that lanes load and store: a row for each lane, workgroup or dispatch that has its own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nirlab.interpreter.allowance import Allowance
from nirlab.interpreter.generated import Source
from nirlab.interpreter.values import UNDEFINED, Value, byte_size, from_bytes, to_bytes
from nirlab.ir.semantics import Array

OPEN_ENDED_BYTES = 1 << 16  # the size of memory for which neither shader nor user gives one


class Label(NamedTuple):
    """How to speak of a piece of memory."""

    name: str  # the same in every shader that means the same memory
    shown: str = ""
    base: str = ""  # the type of what it holds, if that is known

    def element(self, offset: int, size: int) -> str:
        """Names the element of `size` bytes at `offset`."""
        index, whole = offset // size, self.name.removeprefix("input ").removeprefix("output ")
        if whole.startswith(("VARYING_", "VERT_", "FRAG_")) and index < 4:
            return f"{self.shown or whole}.{'xyzw'[index]}"
        if whole.startswith("slot ") and index < 4:
            return f"{self.name.replace('slot ', '')}.{'xyzw'[index]}"
        if self.shown and self.shown != whole:
            return f"{self.shown}[{index}] ({whole.removesuffix(f' {self.shown}')})"
        return f"{whole}[{index}]"


class Memory:
    """Starts as `initial`, as what `source` makes up or, with neither, undefined."""

    def __init__(
        self,
        label: Label,
        owners: Array,
        allowance: Allowance,
        size: int | None = None,
        *,
        initial: Array | None = None,
        source: Source | None = None,
        fill: int = 0,
    ) -> None:
        self.label, self.allowance, self.source, self.fill = label, allowance, source, fill
        self.owners = owners  # each lane's row
        self.initial, self.is_given = initial, initial is not None
        self.starts_undefined = initial is None and source is None
        self.size = OPEN_ENDED_BYTES if size is None else size
        shape = int(owners[-1]) + 1, 0
        self.data, self.doubt = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
        # For each byte: how long the element is that was stored over it, or 0.
        self.stored = np.zeros(shape, np.uint8)
        self.tables: dict[str, Array] = {}
        if initial is not None:
            self.size = initial.shape[1]

    def untouched(self) -> Memory:
        """The same memory, as it was before the run."""
        return Memory(
            self.label,
            self.owners,
            self.allowance,
            self.size,
            initial=self.initial,
            source=self.source,
        )

    def reach(self, end: int, *, exactly: bool = False) -> None:
        """Make room for the bytes before `end`."""
        count, have = self.data.shape
        if end <= have:
            return
        end = end if exactly else max(end, min(2 * have, self.size))

        def widened(array: Array, start: int | np.uint8 = 0) -> Array:
            wider = self.allowance.zeros((count, end), array.dtype, self.label.name)
            if start:
                wider[:, have:] = start
            wider[:, :have] = array
            return wider

        self.data, self.stored = widened(self.data, self.fill), widened(self.stored)
        if self.initial is not None:
            self.data[:, have : min(end, self.size)] = self.initial[:, have:end]
        self.doubt = widened(self.doubt, UNDEFINED if self.starts_undefined else 0)
        for name, table in self.tables.items():
            self.tables[name] = widened(table)

    def table(self, name: str) -> Array:
        """A number for each byte, 0 at first, for whoever watches the accesses."""
        if name not in self.tables:
            self.tables[name] = self.allowance.zeros(self.data.shape, np.int32, self.label.name)
        return self.tables[name]

    def holds(self, offsets: Array, length: int) -> Array:
        return np.asarray((offsets >= 0) & (offsets <= self.size - length))

    def place(self, rows: Array, offsets: Array, length: int) -> tuple[Array, Array]:
        self.reach(int(offsets.max()) + length)
        return rows[:, None], offsets[:, None] + np.arange(length)

    def read(self, rows: Array, offsets: Array, bit_size: int, is_float: Sequence[bool]) -> Value:
        """A vector from each row, with a component for each of `is_float`."""
        place = self.place(rows, offsets, byte_size(bit_size) * len(is_float))
        data, doubt = self.data[place], self.doubt[place]
        if self.source is not None and not (stored := self.stored[place]).all():
            data = np.where(stored, data, self.source.read(rows, place[1], bit_size, is_float))
        return _value(data, doubt, bit_size)

    def span(self, start: int, end: int, bit_size: int) -> Value:
        """The same bytes of every row, for memory that has no `source`."""
        self.reach(end)
        return _value(self.data[:, start:end], self.doubt[:, start:end], bit_size)

    def write(self, rows: Array, offsets: Array, value: Value) -> tuple[Array, Array]:
        data = to_bytes(value.bits)
        size = data.shape[1] // value.width
        place = self.place(rows, offsets, data.shape[1])
        self.data[place] = data
        self.doubt[place] = 0 if value.doubt is None else value.doubt.repeat(size, axis=1)
        self.stored[place] = size
        return place


def _value(data: Array, doubt: Array, bit_size: int) -> Value:
    bits = from_bytes(data, bit_size)
    if not np.count_nonzero(doubt):
        return Value(bits)
    return Value(bits, np.bitwise_or.reduce(doubt.reshape(*bits.shape, -1), axis=2))
