"""Finds data races. What a race decides is undefined, so a pass may change it."""

import numpy as np

from nirlab.interpreter.lanes import Lanes
from nirlab.interpreter.memory import Memory
from nirlab.interpreter.values import UNDEFINED
from nirlab.ir.semantics import Array

Place = tuple[Array, Array]

# Tables of a `Memory`. They hold a lane plus one, so that 0 is nobody.
WRITER, READER = "writer", "reader"
SEVERAL = -1


class Races:
    """Two lanes' accesses are ordered only by a barrier, and only within a workgroup."""

    def __init__(self, lanes: Lanes, lane_doubt: Array) -> None:
        self.lanes, self.lane_doubt = lanes, lane_doubt
        self.barriers = np.zeros(lanes.count, np.int32)

    def barrier(self, lanes: Array) -> None:
        self.barriers[lanes] += 1
        # A lane that went astray may have written anything, and now the others can see it.
        group = self.lanes.group
        shared = np.zeros(group[-1] + 1, np.uint8)
        np.bitwise_or.at(shared, group, self.lane_doubt)
        self.lane_doubt[lanes] |= shared[group[lanes]]

    def read(self, memory: Memory, place: Place, lanes: Array) -> Array:
        """Note a load. Gives a column of doubt for what it read."""
        raced = self._unordered(memory, WRITER, place, lanes).any(axis=1, keepdims=True)
        self._note(memory, READER, place, lanes)
        return np.asarray(raced * UNDEFINED)

    def write(self, memory: Memory, place: Place, lanes: Array, commutes: bool = False) -> None:
        """Note a store, or an atomic whose order leaves no mark on the memory."""
        overtaken = self._unordered(memory, READER, place, lanes)
        if overtaken.any():  # Loads that are long done might have seen this store.
            readers = memory.table(READER)[place]
            self.lane_doubt[readers[overtaken & (readers > 0)] - 1] |= UNDEFINED
            spoiled = self.lanes.dispatch[lanes[(overtaken & (readers == SEVERAL)).any(axis=1)]]
            self.lane_doubt[np.isin(self.lanes.dispatch, spoiled)] |= UNDEFINED
        contested = self._note(memory, WRITER, place, lanes)
        if not commutes and contested.any():
            memory.doubt[place] |= contested * UNDEFINED

    def _unordered(self, memory: Memory, role: str, place: Place, lanes: Array) -> Array:
        other, mine = memory.table(role)[place], lanes[:, None]
        foreign = (other != 0) & (other != mine + 1)
        if not foreign.any():
            return np.asarray(foreign)
        same_group = memory.table(f"{role}'s group")[place] == self.lanes.group[mine]
        earlier = memory.table(f"{role}'s barriers")[place] < self.barriers[mine]
        return np.asarray(foreign & ~(same_group & earlier))

    def _note(self, memory: Memory, role: str, place: Place, lanes: Array) -> Array:
        """Record the access. Gives the bytes that another lane accesses in the same way."""
        who, groups = memory.table(role), memory.table(f"{role}'s group")
        mine, group = lanes[:, None], self.lanes.group[lanes[:, None]]
        contested = self._unordered(memory, role, place, lanes)
        mixed = contested & (groups[place] != group)
        who[place], groups[place] = mine + 1, group
        memory.table(f"{role}'s barriers")[place] = self.barriers[mine]
        contested = contested | (who[place] != mine + 1)
        if not contested.any():
            return np.asarray(contested)
        mixed |= groups[place] != group
        rows, columns = np.broadcast_arrays(*place)
        who[rows[contested], columns[contested]] = SEVERAL
        groups[rows[mixed], columns[mixed]] = SEVERAL
        return np.asarray(who[place] == SEVERAL)
