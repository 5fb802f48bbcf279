"""The order in which waiting blocks run, chosen so that lanes meet again as soon as they can.

The earliest block goes first. A lane that goes round a loop waits at the loop's end for the rest.
"""

from typing import NamedTuple

from nirlab.analysis.flow import BlockGraph
from nirlab.ir import Block, Function, If, Instr, Loop


class Edge(NamedTuple):
    target: Block
    turn: tuple[int, int]
    copies: tuple[tuple[int, int], ...]  # the id of each phi in the target, and of its source


class Schedule:
    def __init__(self, impl: Function) -> None:
        self.impl = impl
        blocks = impl.blocks if impl.structured else _reverse_postorder(impl)
        self.positions = {block.id: position for position, block in enumerate(blocks)}
        self._loop_ends: dict[int, int] = {}  # by the id of the header
        self._exits: dict[int, tuple[int | None, tuple[Edge, ...]]] = {}
        if impl.structured:
            for loop in impl.loops:
                self._loop_ends[loop.header.id] = self.positions[loop.after.id] - 1
        else:
            for position, block in enumerate(blocks):
                self._loop_ends |= dict.fromkeys([s.id for s in block.successors], position)
        self._copies: dict[tuple[object, int], list[tuple[int, int]]] = {}  # by an edge's ends
        for block in blocks:
            for phi in block.phis:
                for src in phi.srcs:
                    self._copies.setdefault((src.tag, block.id), []).append((phi.id, src.value.id))
        self.outliving = self._outliving(blocks)

    def exits(self, block: Block) -> tuple[int | None, tuple[Edge, ...]]:
        """The id of the condition, if there is one, and the edges: the one for true first."""
        if block.id not in self._exits:
            jump, condition, targets = block.jump, None, block.successors
            if jump and jump.op == "goto_if":
                condition = jump.srcs[0].value.id
                targets = tuple(self.impl.blocks_by_id[id] for id in jump.attrs)
            elif not jump and isinstance(block.next, If):
                condition = block.next.condition.value.id
            self._exits[block.id] = condition, tuple(self._edge(block, to) for to in targets)
        return self._exits[block.id]

    def _edge(self, block: Block, target: Block) -> Edge:
        if target is self.impl.end_block:
            return Edge(target, (-1, 0), ())
        position = self.positions[target.id]
        goes_back = position <= self.positions[block.id]
        # Of two loops that end together, the inner one has the later header.
        turn = (self._loop_ends[target.id], len(self.positions) - position) if goes_back else None
        copies = tuple(self._copies.get((block.id, target.id), ()))
        return Edge(target, turn or (position, 0), copies)

    def _outliving(self, blocks: tuple[Block, ...]) -> set[int]:
        """The values that a lane may read after others have run their instruction again."""
        last_position: dict[int, int] = {}  # at which each value is still safe
        ends = [len(blocks)]
        for position, block in enumerate(blocks):
            while ends[-1] < position:
                ends.pop()
            if not self.impl.structured:
                ends.append(position)
            elif isinstance(block.owner, Loop) and block.id in self._loop_ends:
                ends.append(self._loop_ends[block.id])
            last_position |= dict.fromkeys([instr.id for instr in block.instrs], ends[-1])
        outliving = set()
        for position, block in enumerate(blocks):
            for user in (*block.instrs, *([block.next] if isinstance(block.next, If) else ())):
                for src in user.srcs:
                    used_at = self.positions.get(src.tag, 0) if type(src.tag) is int else position
                    if used_at > last_position.get(src.value.id, used_at):
                        outliving.add(src.value.id)
        return outliving


def _reverse_postorder(impl: Function) -> tuple[Block, ...]:
    graph = BlockGraph(impl)
    blocks = (graph.blocks[node] for node in reversed(graph.postorder))
    return tuple(block for block in blocks if block is not impl.end_block)


def last_uses(block: Block) -> dict[int, list[int]]:
    """By instruction id, the values that nothing needs once it has run."""
    last = {i.id: i.id for i in block.instrs if i.kind != "phi" and _stays_inside(i)}
    for instr in block.instrs:
        last |= {src.value.id: instr.id for src in instr.srcs if src.value.id in last}
    ended: dict[int, list[int]] = {}
    for value, user in last.items():
        ended.setdefault(user, []).append(value)
    return ended


def _stays_inside(value: Instr) -> bool:
    users = (use.user for use in value.uses)
    return all(isinstance(u, Instr) and u.parent is value.parent and u.kind != "phi" for u in users)
