"""Liveness: a value is live where some path leads to a use of it.

The conventions are Mesa's. A phi's result is live into its own block, and its sources are live
out of their predecessors only. An if's condition is used at the end of the block before it. An
undef is never live. A register is live where its contents may still be read.
"""

from collections import deque
from collections.abc import Generator, Hashable, Mapping, Sequence, Set
from typing import NamedTuple

from nirlab.analysis.bit_sets import BitSet, Universe
from nirlab.analysis.flow import BlockGraph, FlowGraph, finish
from nirlab.ir import Block, Function, If, Instr, Intrinsic, Loop, Phi, Value
from nirlab.ir.builder import register_shape

_MOST_GAPS = 8  # that a branch may leave in the live ranges and still keep its place


class Summary[Name: Hashable](NamedTuple):
    """All that liveness needs to know about one node."""

    uses: Set[Name]  # read before any definition here
    defs: Set[Name]
    phis: Set[Name] = frozenset()  # defined on the edges that come in
    phi_uses: Set[Name] = frozenset()  # read on the edges that go out


class LiveSets[Name: Hashable](NamedTuple):
    live_in: BitSet[Name]
    live_out: BitSet[Name]


def liveness_steps[Name: Hashable](
    graph: FlowGraph, summaries: Sequence[Summary[Name]]
) -> Generator[tuple[int, LiveSets[Name], deque[int]], None, list[LiveSets[Name]]]:
    """The worklist algorithm. Yields (node, its sets now, the nodes still to visit)."""
    # Only what a node reads from outside can be live between nodes.
    universe = Universe(name for node in summaries for name in (*node.uses, *node.phi_uses))
    nothing = universe.empty
    sets = [LiveSets(nothing, nothing)] * len(graph)
    wanted = [nothing] * len(graph)  # of each node's predecessors: what is live in, but no phi
    worklist = deque(reversed(range(len(graph))))
    waiting = [True] * len(graph)
    unvisited = len(graph)
    while worklist:
        node, unvisited = worklist.popleft(), max(unvisited - 1, 0)
        waiting[node] = False
        here = summaries[node]
        live_out = nothing
        for successor in graph.successors[node]:
            live_out = live_out.union(wanted[successor])
        live_out = live_out.edited((), here.phi_uses) if here.phi_uses else live_out
        live_in = live_out.edited(here.defs, here.uses) if here.defs or here.uses else live_out
        if live_in != sets[node].live_in:
            wanted[node] = live_in.edited(here.phis, ()) if here.phis else live_in
            for predecessor in graph.predecessors[node]:
                if not waiting[predecessor]:
                    waiting[predecessor] = True
                    # Newest first: an outer loop's values then reach all its inner loops at once.
                    worklist.insert(unvisited, predecessor)
        sets[node] = LiveSets(live_in, live_out)
        yield node, sets[node], worklist
    return sets


def defined_by(instr: Instr) -> Value | None:
    """The value, or the register, whose life starts at this instruction."""
    if instr.op == "store_reg" and isinstance(instr, Intrinsic) and len(instr.srcs) == 2:
        register = instr.srcs[1].value
        if isinstance(register, Intrinsic) and not register.get("num_array_elems"):
            return register if len(instr.write_mask) == register_shape(register)[1] else None
    return instr if instr.num_components else None


def used_by(user: Instr | If) -> list[Value]:
    """The values and registers that have to be live just before `user`, if it is not a phi."""
    srcs = user.srcs
    if type(user) is Intrinsic and user.op.startswith("store_reg"):
        srcs = srcs[:1] + srcs[2:]
    return [src.value for src in srcs if src.value.op != "undefined"]


def summarize(graph: BlockGraph) -> list[Summary[Value]]:
    """The sets are the keys of dicts, which keep their order and take less room."""
    phi_uses: dict[Block, dict[Value, None]] = {block: {} for block in graph.blocks}
    summaries = []
    for block in graph.blocks:
        uses = dict.fromkeys(used_by(block.next) if isinstance(block.next, If) else ())
        defs: dict[Value, None] = {}
        phis: dict[Value, None] = {}
        for instr in reversed(block.instrs):
            if type(instr) is Phi:
                phis[instr] = None
                for src in instr.srcs:
                    if src.value.op != "undefined" and src.block in phi_uses:
                        phi_uses[src.block][src.value] = None
                continue
            if (defined := defined_by(instr)) is not None:
                defs[defined] = None
                uses.pop(defined, None)
            for value in used_by(instr) if instr.srcs else ():
                uses[value] = None
        summaries.append(Summary(uses.keys(), defs.keys(), phis.keys(), phi_uses[block].keys()))
    return summaries


def compute_liveness(impl: Function) -> dict[Block, LiveSets[Value]]:
    graph = impl.derived(BlockGraph)
    return dict(zip(graph.blocks, finish(liveness_steps(graph, summarize(graph))), strict=True))


def order_for_ranges(impl: Function, sets: Mapping[Block, LiveSets[Value]]) -> list[Block]:
    """An order of the blocks in which few live ranges have gaps.

    In source order, each early return would cut in two the range of all that lives past it. So
    branches that need far fewer values than their siblings come last, like with like.
    """
    ranks = {impl.body: (0, "")}  # how many such branches a list is inside, and how the last ends
    for block in impl.blocks:
        node, rank = block.next, ranks[block.parent]
        if isinstance(node, (If, Loop)):
            ranks |= dict.fromkeys(node.bodies, rank)
        if isinstance(node, If):
            sizes = {body: len(sets[body.first].live_in) for body in node.bodies}
            lean = min(sizes, key=sizes.__getitem__)
            if max(sizes.values()) - sizes[lean] > _MOST_GAPS:
                ranks[lean] = rank[0] + 1, lean.last.jump.op if lean.last.jump else ""
    return sorted(impl.blocks, key=lambda block: ranks[block.parent])
