"""Loop-invariant code motion: compute before the loop what is the same in every iteration.

    loop {                             %3 = imul %0, %1
        %3 = imul %0, %1         =>    loop {
        %4 = iadd %2, %3                   %4 = iadd %2, %3

The loop may end before an instruction would have run, so only those in the header can move
without being safe to speculate. Code inside an if stays: it may hardly ever run.

By default, Mesa's hoists only from blocks that run before any exit. This one also speculates what
is safe.
"""

from nirlab.ir import Block, Cursor, Function, Loop, Metadata, Tex
from nirlab.passes.base import function_pass
from nirlab.passes.opt_peephole_select import can_speculate


@function_pass(requires=Metadata.BLOCK_INDEX, preserves=Metadata.CONTROL_FLOW)
def opt_licm(impl: Function) -> bool:
    """Move the instructions whose sources are defined outside a loop to just before it."""
    progress = False
    for loop in impl.inside_out:
        if not isinstance(loop, Loop) or loop.before.jump:
            continue
        start = loop.header.index
        always_runs = True
        for block in [node for node in loop.body if isinstance(node, Block)]:
            for instr in block.instrs:
                always_runs &= block is loop.header and instr.can_eliminate
                is_safe = can_speculate(instr) or (
                    always_runs and instr.can_reorder and not isinstance(instr, Tex)
                )
                if is_safe and all(src.value.block.index < start for src in instr.srcs):
                    impl.explain("{} is the same in every iteration of {}", instr, loop)
                    instr.move(Cursor.before(loop))
                    progress = True
    return progress
