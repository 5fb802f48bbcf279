"""The dumps of one trace: read when they are asked for, and given ids that agree.

Ids pass from dump to dump, so a dump can be matched only if its neighbour is. The first dump
that is asked for starts the chain, which then grows in both directions. Jumping to any dump of
a fresh trace therefore reads that one alone; a later jump reads the dumps in between, once.
"""

from array import array
from collections.abc import Callable, Sequence
from itertools import count

from nirlab.analysis.validation import find_faults
from nirlab.collector import without_collection
from nirlab.errors import Fault, LimitError, ParseError
from nirlab.formats.text.reader import Dump
from nirlab.ir import Snapshot
from nirlab.ir.disposal import borrowed
from nirlab.progress import Progress
from nirlab.recent import Recent
from nirlab.tracing.matching import Outlined, pair, relabel

_KEPT_NODES = 150_000  # in each cache; of any other dump, only the ids are kept


class Chain:
    def __init__(self, readers: Sequence[Callable[[], Dump]]) -> None:
        self._readers = readers
        self._dumps = Recent[Dump](_KEPT_NODES, fewest=3)
        self._snapshots = Recent[Snapshot](_KEPT_NODES, fewest=3)
        # For each matched dump: the ids in the trace by the ids as read, and the next free id.
        self._ids: dict[int, tuple[Sequence[int], int]] = {}
        self._faults: dict[int, tuple[Fault, ...]] = {}
        self._first = self._last = -1
        self._origin = -1  # the dump that was read first, and so keeps its own ids
        self._next_id = 1
        self._outlined: dict[int, Outlined] = {}  # of the dump that was matched last

    def dump(self, position: int) -> Dump:
        """As it was read, with ids of its own."""
        dump = self._dumps.get(position)
        if dump is None:
            dump = self._readers[position]()
            self._dumps.put(position, dump, dump.snapshot.next_id)
        return dump

    def backlog(self, position: int) -> int:
        """How many other dumps have to be read before this one can be matched."""
        return max(self._first - position - 1, position - self._last - 1, 0) if self._ids else 0

    def ids(self, position: int) -> Sequence[int]:
        if position not in self._ids:
            self.dump(position)  # If it cannot be read, say so before the long work.
            if self._ids:
                self._grow_to(position)
            else:
                self._assign(position, {})
                self._first = self._last = self._origin = position
        return self._ids[position][0]

    def snapshot(self, position: int) -> Snapshot:
        snapshot = self._snapshots.get(position)
        if snapshot is None:
            ids, snapshot = self.ids(position), self.dump(position).snapshot
            if position != self._origin:
                with without_collection():
                    snapshot = relabel(snapshot, ids, self._ids[position][1])
            self._snapshots.put(position, snapshot, len(ids))
        return snapshot

    def faults(self, position: int) -> tuple[Fault, ...]:
        """What Mesa's validator wrote into the dump, then what nirlab's finds."""
        if position not in self._faults:
            ids = self.ids(position)
            printed = [fault._replace(node=ids[fault.node]) for fault in self.dump(position).faults]
            with borrowed(self.snapshot(position)) as shader:
                self._faults[position] = (*printed, *find_faults(shader))
        return self._faults[position]

    def _grow_to(self, target: int) -> None:
        step = 1 if target > self._last else -1
        neighbour = self._last if step > 0 else self._first
        with Progress("matching dumps", abs(target - neighbour), "dump") as progress:
            for position in range(neighbour + step, target + step, step):
                progress.advance()
                try:
                    with without_collection():
                        self._assign(position, self._inherit(position, neighbour))
                except ParseError, LimitError:
                    continue  # Its own step says why; the steps beyond it still open.
                self._first, self._last = min(self._first, position), max(self._last, position)
                neighbour = position

    def _inherit(self, position: int, neighbour: int) -> dict[int, int]:
        """The ids in the trace of the nodes that a dump shares with its neighbour."""
        new, ids = Outlined(self.dump(position).snapshot), self._ids[neighbour][0]
        known = self._outlined.get(neighbour) or Outlined(self.dump(neighbour).snapshot)
        self._outlined = {position: new}
        if position > neighbour:
            return {id: ids[earlier] for id, earlier in pair(known, new).items()}
        return {id: ids[later] for later, id in pair(new, known).items()}

    def _assign(self, position: int, inherited: dict[int, int]) -> None:
        fresh, own_ids = count(self._next_id), range(1, self.dump(position).snapshot.next_id)
        ids = array("I", [0, *[inherited.get(id) or next(fresh) for id in own_ids]])
        self._next_id = next(fresh)
        self._ids[position] = ids, self._next_id
