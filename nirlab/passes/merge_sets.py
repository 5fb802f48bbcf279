"""Sets of values that will share a register, and whether two of them may merge.

Lives are ranges of points, so one that crosses many blocks costs no more than a short one. A
block's points are its entry, each group of simultaneous instructions, and its exit.
"""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from nirlab.analysis import require
from nirlab.analysis.liveness import order_for_ranges, used_by
from nirlab.ir import Function, If, Metadata, ParallelCopy, Value
from nirlab.passes.parallel_copies import simultaneous


class _Life(NamedTuple):
    """One unbroken stretch of a value's life."""

    value: Value
    start: int
    end: int
    is_first: bool  # it starts at the definition, and not at a block's entry

    def spoils(self, other: _Life) -> bool:
        """Whether this value is defined while the other is live."""
        if isinstance(self.value, ParallelCopy) and self.value.srcs[0].value is other.value:
            return False  # They hold the same thing, so they may overlap.
        return self.is_first and (self.start == other.start or other.start < self.start < other.end)


class _Set:
    __slots__ = ("_cuts", "_present", "lives", "values")

    def __init__(self, value: Value) -> None:
        self.values = [value]
        self.lives: list[_Life] = []
        self._cuts = [0]
        self._present: list[tuple[_Life, ...]] = [()]  # the lives between each cut and the next

    def add(self, life: _Life) -> None:
        self.lives.append(life)
        for stretch in range(self._cut(life.start), self._cut(life.end + 1)):
            self._present[stretch] += (life,)

    def overlapping(self, life: _Life) -> Iterator[_Life]:
        first, last = (bisect_right(self._cuts, point) - 1 for point in (life.start, life.end))
        for stretch in range(first, last + 1):
            yield from self._present[stretch]

    def _cut(self, point: int) -> int:
        """Have a stretch start at `point`, and return its place."""
        place = bisect_right(self._cuts, point)
        if self._cuts[place - 1] == point:
            return place - 1
        self._cuts.insert(place, point)
        self._present.insert(place, self._present[place - 1])
        return place


class MergeSets:
    """At first, each of `values` is a set of its own."""

    def __init__(self, impl: Function, values: list[Value]) -> None:
        self.of = {value: _Set(value) for value in values}
        for life in _lives(impl, frozenset(values)):
            self.of[life.value].add(life)

    def interfere(self, a: Value, b: Value) -> bool:
        smaller, larger = sorted((self.of[a], self.of[b]), key=lambda found: len(found.lives))
        return smaller is not larger and any(
            one.spoils(other) or other.spoils(one)
            for one in smaller.lives
            for other in larger.overlapping(one)
        )

    def merge(self, a: Value, b: Value) -> None:
        smaller, larger = sorted((self.of[a], self.of[b]), key=lambda found: len(found.values))
        if smaller is not larger:
            for life in smaller.lives:
                larger.add(life)
            larger.values += smaller.values
            self.of.update(dict.fromkeys(smaller.values, larger))


def _lives(impl: Function, wanted: frozenset[Value]) -> Iterator[_Life]:
    require(impl, Metadata.LIVE_DEFS)
    sets = impl.metadata(Metadata.LIVE_DEFS)
    starts: dict[Value, tuple[int, bool]] = {}
    carried = sets[impl.end_block].live_out  # what is live out of the block before
    point = 0

    def ended(ends: dict[Value, int]) -> Iterator[_Life]:
        for value in filter(wanted.__contains__, ends):
            start, is_first = starts[value]
            yield _Life(value, start, ends[value], is_first)

    for block in (*order_for_ranges(impl, sets), impl.end_block):
        live_in, live_out = sets[block]
        entering = live_in.edited(block.phis, ())
        if entering is not carried:
            yield from ended(dict.fromkeys(carried.without(entering), point))
            starts.update(dict.fromkeys(entering.without(carried), (point + 1, False)))
        point += 2
        ends = {}
        for group in simultaneous(block):
            for instr in group:
                starts[instr], ends[instr] = (point, True), point
                ends.update(dict.fromkeys(() if instr.op == "phi" else used_by(instr), point))
            point += 1
        ends.update(dict.fromkeys(used_by(block.next) if isinstance(block.next, If) else (), point))
        yield from ended({value: end for value, end in ends.items() if value not in live_out})
        carried = live_out
