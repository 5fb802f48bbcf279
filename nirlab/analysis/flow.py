"""The plain flow graph that the analyses work on."""

from collections.abc import Generator, Sequence
from functools import cached_property
from typing import Any

from nirlab.ir import Block, Function


class FlowGraph:
    """Nodes are 0, 1, 2, ..., and 0 is the entry."""

    def __init__(self, successors: Sequence[Sequence[int]]) -> None:
        self.successors = successors
        self.predecessors: list[list[int]] = [[] for _ in successors]
        for node, targets in enumerate(successors):
            for target in targets:
                self.predecessors[target].append(node)

    def __len__(self) -> int:
        return len(self.successors)

    @cached_property
    def postorder(self) -> list[int]:
        """The reachable nodes, each after all that a depth-first search enters from it."""
        order = []
        seen = [False] * len(self)
        seen[0] = True
        path = [(0, reversed(self.successors[0]))]
        while path:
            node, targets = path[-1]
            for target in targets:
                if not seen[target]:
                    seen[target] = True
                    path.append((target, reversed(self.successors[target])))
                    break
            else:
                order.append(node)
                path.pop()
        return order


class BlockGraph(FlowGraph):
    """A function's control-flow graph as it is now: its blocks in source order, the end last."""

    def __init__(self, impl: Function) -> None:
        self.blocks: tuple[Block, ...] = (*impl.blocks, impl.end_block)
        self.position = position = {block: index for index, block in enumerate(self.blocks)}
        super().__init__(
            [[position[to] for to in block.successors if to in position] for block in self.blocks]
        )


def finish[Result](steps: Generator[Any, None, Result]) -> Result:
    """The result of an algorithm that yields its steps for whoever wants to watch."""
    try:
        while True:
            next(steps)
    except StopIteration as done:
        result: Result = done.value
        return result
