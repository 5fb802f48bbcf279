"""Dominance and liveness as data. Both are computed afresh, and never touch a shader's metadata."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from nirlab.analysis.bit_sets import BitSet
from nirlab.analysis.dominance import compute_dominance
from nirlab.analysis.liveness import compute_liveness, defined_by, order_for_ranges, used_by
from nirlab.ir import Function, If, Instr, Phi
from nirlab.ir.builder import register_shape
from nirlab.ui.frames import Data, differences, value_label


def dominance(impl: Function) -> Data:
    """For each block: its id, its immediate dominator's, and those of its frontier."""
    table = compute_dominance(impl)
    return {
        "blocks": [
            [block.id, found.idom and found.idom.id, [join.id for join in found.frontier]]
            for block, found in table.items()
        ]
    }


def liveness(impl: Function) -> Data:
    """Each value's live ranges, as pairs of points that include both ends.

    A block has a run of points: its entry, the point after each of its instructions, and its exit.
    `blocks` gives each block's id, entry and exit, in source order, which need not be the order of
    the points. A value's points are given as differences.
    """
    sets = compute_liveness(impl)
    # Built backwards: an end, a start, an end, ... So a value is live while its list is odd.
    ranges: defaultdict[Instr, list[int]] = defaultdict(list)
    blocks = {}
    point = sum(len(block.instrs) + 2 for block in impl.blocks)

    def cross(below: BitSet[Instr], above: BitSet[Instr]) -> None:
        """Step back over the border between two blocks."""
        for value in below.differences(above):
            points = ranges[value]
            points.append(point + len(points) % 2)

    def revive(values: Iterable[Instr]) -> None:
        for value in values:
            points = ranges[value]
            if not len(points) % 2:
                points.append(point)

    below = nothing = sets[impl.end_block].live_in
    for block in reversed(order_for_ranges(impl, sets)):
        point -= 1
        leave = point
        cross(below, sets[block].live_out)
        point -= 1
        if isinstance(block.next, If):
            revive(used_by(block.next))
        for instr in reversed(block.instrs):
            point -= 1
            if type(instr) is Phi:
                continue
            defined, used = defined_by(instr), used_by(instr) if instr.srcs else ()
            if defined is not None and len(ranges.get(defined, ())) % 2 and defined not in used:
                ranges[defined].append(point + 1)
            if used:
                revive(used)
        below = sets[block].live_in
        blocks[block] = block.id, point, leave
    point -= 1
    cross(below, nothing)
    values = [
        [value.id, value_label(value), _width(value), differences(ranges[value][::-1])]
        for value in sorted(ranges, key=attrgetter("index", "id"))
    ]
    return {"blocks": [blocks[block] for block in impl.blocks], "values": values}


def _width(value: Instr) -> int:
    if value.op == "decl_reg":
        return register_shape(value)[1]  # type: ignore[arg-type]
    return value.num_components
