"""Turns loads and stores into SSA values: the algorithm of Cytron et al.

1. Place phis. Stores to a slot meet at the iterated dominance frontier of their blocks. A phi
   goes there if the slot is live, so no phi is made only to be removed.
2. Rename. Walk down the dominator tree with each slot's current value: a store or a phi sets it,
   a load is replaced by it, and the phis of the successors take it as a source.

Stores may write only some channels, so both steps follow each channel on its own.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from nirlab.analysis.dominance import dominator_order, iterated_frontier
from nirlab.analysis.flow import BlockGraph, finish
from nirlab.analysis.liveness import Summary, liveness_steps
from nirlab.ir import Block, Builder, Cursor, Function, Instr, Phi, Src, Value
from nirlab.ir.records import Notes


@dataclass(eq=False)
class Slot:
    """Somewhere that holds one vector: a register, a variable, or a part of one."""

    name: str
    bit_size: int
    num_components: int


class Access(NamedTuple):
    """What a load or a store does."""

    slot: Slot
    stored: Src | None = None  # None for a load
    write_mask: tuple[int, ...] = ()


Channel = tuple[Slot, int]
_SOURCES_SHOWN_ONE_BY_ONE = 16  # Each such edit records all the sources so far.


def promote(impl: Function, accesses: Mapping[Instr, Access]) -> None:
    """Remove the loads and stores in `accesses`. Needs `Metadata.DOMINANCE`."""
    live_in = _live_channels(impl, accesses)
    _Renamer(accesses, _place_phis(impl, accesses, live_in), live_in).run(impl)


def _channels(slot: Slot) -> list[Channel]:
    return [(slot, channel) for channel in range(slot.num_components)]


def _live_channels(impl: Function, accesses: Mapping[Instr, Access]) -> dict[Block, Set[Channel]]:
    graph = impl.derived(BlockGraph)
    summaries = []
    for block in graph.blocks:
        uses: set[Channel] = set()
        defs: set[Channel] = set()
        for slot, stored, write_mask in [accesses[i] for i in block.instrs if i in accesses]:
            if stored is None:
                uses.update(c for c in _channels(slot) if c not in defs)
            defs.update((slot, channel) for channel in write_mask)
        summaries.append(Summary(uses, defs))
    sets = finish(liveness_steps(graph, summaries))
    return {block: live.live_in for block, live in zip(graph.blocks, sets, strict=True)}


def _place_phis(
    impl: Function, accesses: Mapping[Instr, Access], live_in: dict[Block, Set[Channel]]
) -> dict[Phi, Slot]:
    stores: dict[Slot, dict[Block, Instr]] = {}
    for instr, access in accesses.items():
        if access.stored is not None:
            stores.setdefault(access.slot, {})[instr.block] = instr

    def live_frontier(channels: list[Channel], block: Block) -> list[Block]:
        # Where the slot is dead there is no phi, so the search need not go on from there.
        return [join for join in block.frontier if not live_in[join].isdisjoint(channels)]

    phis: dict[Phi, Slot] = {}
    places: dict[Block, Cursor] = {}
    for slot, blocks in stores.items():
        for join, source in iterated_frontier(blocks, partial(live_frontier, _channels(slot))):
            why = "{} needs a phi in {}: it is live there, on the dominance frontier of {}"
            impl.explain(why, slot.name, join, source)
            notes = Notes(line=blocks[source].notes.line if source in blocks else 0)
            phi = Phi(impl, "phi", (), None, slot.bit_size, slot.num_components, notes)
            if join not in places:
                places[join] = Cursor.after_phis(join)
            phis[phi.insert(places[join])] = slot
    return phis


class _Renamer:
    def __init__(
        self,
        accesses: Mapping[Instr, Access],
        phis: dict[Phi, Slot],
        live_in: dict[Block, Set[Channel]],
    ) -> None:
        self.accesses = accesses
        self.phis = phis
        self.live_in = live_in
        self.current: dict[Channel, tuple[Value, int] | None] = {}
        self.undo_log: list[tuple[Channel, tuple[Value, int] | None]] = []
        self.incoming: dict[Phi, list[Src]] = {phi: [] for phi in phis}
        self.undefs: dict[tuple[int, int], Value] = {}

    def run(self, impl: Function) -> None:
        unreachable = [block for block in impl.blocks if not block.is_reachable]
        path: list[tuple[Block, int]] = []  # the dominators, each with the log's length after it
        for block in [*dominator_order(impl), *unreachable]:
            while path and path[-1][0] is not block.idom:
                path.pop()
            self.undo_to(path[-1][1] if path else 0)
            self.rename(block)
            path.append((block, len(self.undo_log)))
        for phi, srcs in self.incoming.items():
            impl.explain("{} takes the rest of its sources", phi)
            phi.set_srcs(srcs)

    def undo_to(self, length: int) -> None:
        while len(self.undo_log) > length:
            channel, previous = self.undo_log.pop()
            self.current[channel] = previous

    def assign(self, channel: Channel, value: Value) -> None:
        self.undo_log.append((channel, self.current.get(channel)))
        self.current[channel] = value, channel[1]

    def rename(self, block: Block) -> None:
        impl = block.impl
        for instr in block.instrs:
            if isinstance(instr, Phi) and instr in self.phis:
                for channel in _channels(self.phis[instr]):
                    self.assign(channel, instr)
            elif instr in self.accesses:
                slot, stored, write_mask = self.accesses[instr]
                if stored is None:
                    impl.explain("{} loads {}, whose value here is known", instr, slot.name)
                    instr.replace_with(self.read(slot, Cursor.before(instr), instr))
                else:
                    impl.explain("from here on, {} holds {}", slot.name, stored.value)
                    for channel_index in write_mask:
                        self.assign((slot, channel_index), stored.value)
                    instr.remove()
        for successor in block.successors:
            for phi in successor.phis:
                if phi in self.phis:
                    slot = self.phis[phi]
                    impl.explain("{} takes what {} holds at the end of {}", phi, slot.name, block)
                    value = self.read(slot, Cursor.before_jump(block), phi, self.live_in[successor])
                    self.incoming[phi].append(Src(value, block.id))
                    if len(phi.srcs) < _SOURCES_SHOWN_ONE_BY_ONE:
                        phi.set_srcs(self.incoming[phi])

    def read(
        self, slot: Slot, cursor: Cursor, reader: Instr, live: Set[Channel] | None = None
    ) -> Value:
        """The slot's current value. A channel that is not `live` may hold anything."""
        held = [self.current.get(channel) for channel in _channels(slot)]
        written = next((source for source in held if source is not None), None)
        if written is not None and all(source and source[0] is written[0] for source in held):
            return written[0]
        b = Builder(cursor, reader)
        if written is None:
            return self.undef(b, slot.bit_size, slot.num_components)
        scalars = []
        for channel, source in zip(_channels(slot), held, strict=True):
            if source is None:
                is_read = live is None or channel in live
                source = (self.undef(b, slot.bit_size, 1), 0) if is_read else written
            scalars.append(Src(source[0], (source[1],)))
        return b.vec(scalars)

    def undef(self, b: Builder, *shape: int) -> Value:
        key = shape[0], shape[1]
        if key not in self.undefs:
            self.undefs[key] = b.undef(*key)
        return self.undefs[key]
