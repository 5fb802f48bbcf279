"""Parallel copies: copies that all read before any of them writes."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import NamedTuple

from nirlab.ir import Block, Instr, ParallelCopy


class Move[Place: Hashable](NamedTuple):
    target: Place
    source: Place
    breaks_cycle: bool  # `target` is a new temporary


def sequence_copies[Place: Hashable](
    copies: Mapping[Place, Place], new_temporary: Callable[[Place], Place]
) -> Iterator[Move[Place]]:
    """Moves that, one after another, do what `copies` (target: source) do all at once.

    A target can be written once no other copy still has to read it. When only cycles are left,
    as in a swap, one value is saved in a temporary, which frees its place.
    """
    pending = {target: source for target, source in copies.items() if target != source}
    readers = Counter(pending.values())
    ready = [target for target in reversed(pending) if not readers[target]]
    saved: dict[Place, Place] = {}
    unfinished = iter(list(pending))
    while pending:
        if not ready:
            blocked = next(target for target in unfinished if target in pending)
            saved[blocked] = new_temporary(blocked)
            yield Move(saved[blocked], blocked, True)
            ready.append(blocked)
        target = ready.pop()
        source = pending.pop(target)
        yield Move(target, saved.get(source, source), False)
        readers[source] -= 1
        if not readers[source] and source in pending:
            ready.append(source)


def simultaneous(block: Block) -> list[list[Instr]]:
    """The block's instructions, in groups that take effect at once.

    The phis are a group. So is a run of parallel copies, up to one that reads another's result.
    """
    groups: list[list[Instr]] = []
    members: set[Instr] = set()
    for instr in block.instrs:
        is_alike = bool(groups) and groups[-1][0].op == instr.op
        is_parallel = isinstance(instr, ParallelCopy) and instr.srcs[0].value not in members
        if not is_alike or not (instr.op == "phi" or is_parallel):
            groups.append([])
            members.clear()
        groups[-1].append(instr)
        members.add(instr)
    return groups
