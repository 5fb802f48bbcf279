"""Dominators and dominance frontiers.

A dominates B if every path from the entry to B passes through A. The algorithms are those of
Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". Each yields its steps.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import NamedTuple

from nirlab.analysis.flow import BlockGraph, FlowGraph, finish
from nirlab.ir import Block, Function, Metadata

Idoms = list[int | None]  # None for the entry, and for unreachable nodes
_NEVER_ENTERED = 1 << 62


def dominator_steps(graph: FlowGraph) -> Generator[tuple[int, int, int], None, Idoms]:
    """Refine a guess until nothing changes. Yields (round, node, its immediate dominator now)."""
    rank = [-1] * len(graph)
    for position, node in enumerate(graph.postorder):
        rank[node] = position
    guess = [0] + [-1] * (len(graph) - 1)
    round, changed = 0, True
    while changed:
        round, changed = round + 1, False
        for node in graph.postorder[-2::-1]:
            common = -1
            below = set()  # known to be under `common`, so that many walks add up to one
            for other in graph.predecessors[node]:
                if guess[other] < 0:
                    continue
                common = other if common < 0 else common
                while common != other and other not in below:
                    if rank[common] < rank[other]:
                        common = guess[common]
                    else:
                        below.add(other)
                        other = guess[other]
            if guess[node] != common:
                guess[node], changed = common, True
            yield round, node, common
    return [None, *[idom if idom >= 0 else None for idom in guess[1:]]]


def frontier_steps(
    graph: FlowGraph, idoms: Idoms
) -> Generator[tuple[int, int, int], None, list[list[int]]]:
    """Walk up from each edge into a join. Yields (join, predecessor, node that gains the join)."""
    frontiers: list[list[int]] = [[] for _ in idoms]
    for join, predecessors in enumerate(graph.predecessors):
        for predecessor in predecessors:
            is_reachable = predecessor == 0 or idoms[predecessor] is not None
            node = predecessor if is_reachable else None
            while node is not None and node != idoms[join] and frontiers[node][-1:] != [join]:
                frontiers[node].append(join)
                yield join, predecessor, node
                node = idoms[node]
    return frontiers


def iterated_frontier[Node](
    start: Iterable[Node], frontier: Callable[[Node], Iterable[Node]]
) -> Iterator[tuple[Node, Node]]:
    """Where definitions in `start` meet. Yields (join, the node whose frontier holds it)."""
    pending = list(start)
    seen = set()
    for node in pending:
        for join in frontier(node):
            if join not in seen:
                seen.add(join)
                yield join, node
                pending.append(join)  # A phi is a definition too.


class DominatorTree:
    """The tree, numbered so that asking whether one node dominates another takes one step."""

    def __init__(self, graph: FlowGraph) -> None:
        self.idoms = finish(dominator_steps(graph))
        self.children: list[list[int]] = [[] for _ in self.idoms]
        for node, idom in enumerate(self.idoms):
            if idom is not None:
                self.children[idom].append(node)
        self.preorder = list(preorder(0, self.children.__getitem__))
        # No path leads to an unreachable node, so, as in NIR, everything dominates it.
        self.enter = [_NEVER_ENTERED] * len(graph)
        self.leave = [-1] * len(graph)
        for position, node in enumerate(self.preorder):
            self.enter[node] = position
        for node in reversed(self.preorder):
            children = self.children[node]
            self.leave[node] = self.leave[children[-1]] if children else self.enter[node]

    def dominates(self, a: int, b: int) -> bool:
        return self.enter[a] <= self.enter[b] and self.leave[b] <= self.leave[a]


def preorder[Node](root: Node, children: Callable[[Node], Sequence[Node]]) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(children(node))


class BlockDominance(NamedTuple):
    idom: Block | None
    children: tuple[Block, ...]
    frontier: tuple[Block, ...]
    enter: int
    leave: int


def dominator_tree(impl: Function) -> DominatorTree:
    return DominatorTree(impl.derived(BlockGraph))


def compute_dominance(impl: Function) -> dict[Block, BlockDominance]:
    return impl.derived(_tabulate)


def _tabulate(impl: Function) -> dict[Block, BlockDominance]:
    graph, tree = impl.derived(BlockGraph), impl.derived(dominator_tree)
    frontiers = finish(frontier_steps(graph, tree.idoms))
    blocks, block_at = graph.blocks, graph.blocks.__getitem__
    return {
        block: BlockDominance(
            None if idom is None else blocks[idom],
            tuple(map(block_at, children)),
            tuple(map(block_at, frontier)),
            enter,
            leave,
        )
        for block, idom, children, frontier, enter, leave in zip(
            blocks, tree.idoms, tree.children, frontiers, tree.enter, tree.leave, strict=True
        )
    }


def dominator_order(impl: Function) -> Iterator[Block]:
    """The reachable blocks, each after its dominators. Needs `Metadata.DOMINANCE`."""
    table = impl.metadata(Metadata.DOMINANCE)
    return preorder(impl.start_block, lambda block: table[block].children)
