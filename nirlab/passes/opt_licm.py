"""Loop-invariant code motion: compute before the loop what is the same in every iteration.

    loop {                             %3 = imul %0, %1
        %3 = imul %0, %1         =>    loop {
        %4 = iadd %2, %3                   %4 = iadd %2, %3

The loop may end before an instruction would have run, so only those in the header can move
without being safe to speculate. Code inside an if stays: it may hardly ever run.

By default, Mesa's hoists only from blocks that run before any exit. This one also speculates what
is safe.
"""

from bisect import bisect_right
from typing import NamedTuple

from nirlab.ir import Cursor, Function, Instr, Loop, Metadata, Tex
from nirlab.passes.base import function_pass
from nirlab.passes.opt_peephole_select import can_speculate


class _Around(NamedTuple):
    """A loop around the code at hand. Levels count such loops, from 0 for the outermost."""

    loop: Loop
    start: int  # the index of its header
    reach: int  # the level of the outermost loop that code can leave from here
    sure_reach: int  # the same, for code that must not be speculated


@function_pass(requires=Metadata.BLOCK_INDEX, preserves=Metadata.CONTROL_FLOW)
def opt_licm(impl: Function) -> bool:
    """Move the instructions whose sources are defined outside a loop to just before it."""
    progress = False
    around: list[_Around] = []
    for block in impl.blocks:
        if isinstance(block.prev, Loop):
            around.pop()
        is_direct = bool(around) and block.parent is around[-1].loop.body
        always_runs = is_direct and block.prev is None
        for instr in block.instrs if is_direct else ():
            always_runs &= instr.can_eliminate
            if can_speculate(instr):
                progress |= _hoist(instr, around, around[-1].reach)
            elif always_runs and instr.can_reorder and not isinstance(instr, Tex):
                progress |= _hoist(instr, around, around[-1].sure_reach)
        if isinstance(loop := block.next, Loop):
            level = len(around) + bool(block.jump)
            reach = around[-1].reach if is_direct and not block.jump else level
            sure_reach = around[-1].sure_reach if always_runs else level
            around.append(_Around(loop, loop.header.index, reach, sure_reach))
    return progress


def _hoist(instr: Instr, around: list[_Around], reach: int) -> bool:
    """Leave, in one move, all the loops that hold none of the sources."""
    latest = max([src.value.block.index for src in instr.srcs], default=-1)
    level = bisect_right(around, latest, reach, key=lambda found: found.start)
    if level >= len(around):
        return False
    instr.impl.explain("{} is the same in every iteration of {}", instr, around[level].loop)
    instr.move(Cursor.before(around[level].loop))
    return True
