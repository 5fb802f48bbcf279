"""Joins that no merge instruction announces.

The two sides of a selection may meet before its merge block, as may those of a branch that ends a
loop's header. Such a join has to follow its immediate dominator's if, as a merge block would.
"""

from collections.abc import Sequence

from nirlab.analysis.dominance import DominatorTree
from nirlab.analysis.flow import FlowGraph
from nirlab.formats.spirv.context import Context
from nirlab.formats.spirv.module import BasicBlock, Routine
from nirlab.formats.spirv.switches import literals_by_target


def find_joins(context: Context, routine: Routine) -> dict[int, list[int]]:
    """For each block that has such joins: they, and then its selection's merge, in order."""
    blocks = list(routine.blocks.values())
    position = {block.label: index for index, block in enumerate(blocks)}
    targets: list[list[int]] = []
    announced: set[int] = set()
    for block in blocks:
        context.module.current = block.terminator
        labels = _targets(context, block)
        targets.append([position[label] for label in labels])
        if block.merge:
            announced.update(block.merge.operands[: 2 if block.merge.op == "LoopMerge" else 1])
        if block.terminator.op == "Switch":
            announced.update(labels)

    graph = FlowGraph(targets)
    tree = DominatorTree(graph)
    joins: dict[int, list[int]] = {}
    for node in reversed(graph.postorder):
        label, idom = blocks[node].label, tree.idoms[node]
        forward = [
            source for source in graph.predecessors[node] if not tree.dominates(node, source)
        ]
        if len(forward) > 1 and idom is not None and label not in announced:
            joins.setdefault(blocks[idom].label, []).append(label)
    for label, found in joins.items():
        merge = routine.blocks[label].merge
        if merge and merge.op == "SelectionMerge":
            found.append(merge.operands[0])
    return joins


def _targets(context: Context, block: BasicBlock) -> Sequence[int]:
    if block.terminator.op == "Switch":
        return list(literals_by_target(context, block.terminator))
    return block.branch_targets
