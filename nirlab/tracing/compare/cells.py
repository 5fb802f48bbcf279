"""Finds the results on which two runs disagree, where the first run's result is defined."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nirlab.interpreter.access import STORE
from nirlab.interpreter.memory import Label, Memory
from nirlab.interpreter.races import SEVERAL, WRITER
from nirlab.interpreter.state import State
from nirlab.interpreter.values import INEXACT, UNDEFINED, UNMODELLED, numbers
from nirlab.ir.semantics import Array

DISCARDED, FINISHED = "discarded", "finished"
# A lane that needed less than this share of the budget before a pass should end after it.
_SLOWDOWN = 8


class Cells(NamedTuple):
    """Elements of one size in one piece of memory."""

    name: str
    size: int
    rows: Array
    offsets: Array
    lanes: Array  # that wrote them
    doubt: Array

    def only(self, chosen: Array) -> Cells:
        return Cells(self.name, self.size, *(array[chosen] for array in self[2:]))


class Findings(NamedTuple):
    differing: list[Cells]
    compared: int  # how many defined results there were
    became_undefined: bool


def add_fates(state: State) -> None:
    """Whether each lane ended, and whether it was discarded, are results like any other."""
    lanes, storage = state.lanes.all, state.storage
    for name, fate in ((FINISHED, state.steps <= state.rules.budget), (DISCARDED, state.discarded)):
        memory = storage.results[name] = storage.new_memory(Label(name, "", "bool"), lanes, 4)
        place = memory.write(lanes, 0 * lanes, numbers(fate, 32))
        memory.table(WRITER)[place] = lanes[:, None] + 1


def pair(before: State, after: State, name: str) -> tuple[Memory, Memory]:
    """One piece of memory after each run. Bytes that only one wrote are filled in for both."""
    old, new = before.storage.results.get(name), after.storage.results.get(name)
    either = old or new
    assert either is not None
    old, new = old or either.untouched(), new or either.untouched()
    new.fill = after.rules.fill
    width = max(old.data.shape[1], new.data.shape[1])
    for memory in (old, new):
        memory.reach(width, exactly=True)
    rows, columns = np.nonzero((old.stored == 0) != (new.stored == 0))
    if either.source and len(rows):
        words = (columns & ~3)[:, None] + np.arange(4)
        initial = either.source.read(rows, words, 32, [False])[np.arange(len(rows)), columns & 3]
        for memory in (old, new):
            is_fresh = memory.stored[rows, columns] == 0
            memory.data[rows[is_fresh], columns[is_fresh]] = initial[is_fresh]
    return old, new


def find(before: State, after: State) -> Findings:
    company = before.lanes.dispatch if before.cooperates else before.lanes.all
    # A lane that was merely slow, or was stopped to spare the others, tells nothing.
    is_endless = (after.steps > after.rules.budget) & (
        before.steps * _SLOWDOWN < after.rules.budget
    )
    is_silent = after.skipped | (after.unfinished & ~is_endless)
    # Neither does one that needed its results: at a barrier, or as a neighbour.
    lane_doubt = before.lane_doubt | np.isin(company, company[is_silent]) * UNDEFINED
    differing: list[Cells] = []
    compared, became_undefined = 0, False
    for name in dict.fromkeys([*before.storage.results, *after.storage.results]):
        old, new = pair(before, after, name)
        place = rows, columns = np.nonzero(old.stored | new.stored)
        doubt, lanes = old.doubt[place], np.zeros(len(rows), np.int64)
        for memory in (old, new):
            writers = memory.table(WRITER)[place]
            doubt = doubt | _writers_doubt(before, lane_doubt, memory, rows, writers)
            first = np.searchsorted(memory.owners, rows)
            lanes = np.where(writers > 0, writers - 1, np.maximum(lanes, first))
        new_doubt = new.doubt[place] | after.lane_doubt[lanes]
        counts = (doubt & UNDEFINED == 0) & (new_doubt & UNMODELLED == 0)
        if after.rules.leeway != "strict":  # A select may become an fmin, which picks any zero.
            doubt = doubt | new_doubt & INEXACT
        if name.startswith("output "):
            counts &= ~before.discarded[rows]
        sizes = np.where(old.stored[place], old.stored[place], new.stored[place])
        if name not in (DISCARDED, FINISHED):
            compared += int((counts & (columns % sizes == 0)).sum())
        elif name == DISCARDED:
            compared += int((counts & (old.data[place] != 0)).sum())
        became_undefined |= bool((new_doubt[counts] & UNDEFINED).any())
        differs = counts & (old.data[place] != new.data[place])
        found = Cells(name, 1, rows, columns, lanes, doubt).only(differs)
        differing += _whole_elements(found, sizes[differs])
    return Findings(differing, compared, became_undefined)


def _writers_doubt(
    before: State, lane_doubt: Array, memory: Memory, rows: Array, writers: Array
) -> Array:
    doubt = np.append(lane_doubt, np.uint8(0))[np.where(writers > 0, writers - 1, -1)]
    if (writers == SEVERAL).any():
        of_row = np.zeros(len(memory.data), np.uint8)
        np.bitwise_or.at(of_row, memory.owners[before.lanes.all], lane_doubt)
        doubt = np.where(writers == SEVERAL, of_row[rows], doubt)
    return np.asarray(doubt)


def _whole_elements(differing_bytes: Cells, sizes: Array) -> Iterator[Cells]:
    for size in np.unique(sizes).tolist():
        cells = differing_bytes.only(sizes == size)
        cells = cells._replace(size=size, offsets=cells.offsets // size * size)
        _, firsts = np.unique(cells.rows << 32 | cells.offsets, return_index=True)
        yield cells.only(firsts)


def contents(state: State, like: State, cells: Cells) -> tuple[Array, Array]:
    """The cells' bits after a run, and whether each is undefined."""
    results = state.storage.results
    memory = results.get(cells.name)
    if memory is None:
        memory = like.storage.results[cells.name].untouched()
        memory.fill = state.rules.fill
    value = memory.read(cells.rows, cells.offsets, 8 * cells.size, [False])
    doubt = value.flags[:, 0] | state.lane_doubt[cells.lanes]
    return value.bits[:, 0], np.asarray(doubt & UNDEFINED != 0)


def store_of(state: State, cells: Cells) -> int | None:
    """The id of the instruction that last wrote the first cell, if any did."""
    memory = state.storage.results.get(cells.name)
    if memory is None:
        return None
    place = memory.place(cells.rows[:1], cells.offsets[:1], 1)
    return int(memory.table(STORE)[place][0, 0]) or None
