"""Removes a loop's continue list, the code that runs between iterations.

    loop {                             loop {
        if %0 { continue }                 if %0 { STEP; continue }
        BODY                     =>        BODY
    } continue {                           STEP
        STEP                           }
    }

Mesa's first removes every continue, by moving or guarding the code after it, and then puts the list
once at the end of the body. This one copies it.
"""

from nirlab.ir import Cursor, Function, Loop, Metadata
from nirlab.ir.cloning import clone
from nirlab.ir.control_flow import delete, extract, reinsert, remove_continue_list
from nirlab.passes.base import function_pass
from nirlab.passes.scaffolding import Scaffolding


@function_pass(preserves=Metadata.NONE)
def lower_continue_constructs(impl: Function) -> bool:
    """Copy each loop's continue list to every place where an iteration ends."""
    loops = [node for node in impl.inside_out if isinstance(node, Loop) and node.continue_body]
    scaffolding = Scaffolding(impl)
    for loop in loops:
        step = loop.continue_body
        assert step is not None
        for block in (loop.header, step.first, loop.after):
            scaffolding.park_phis(block)
        scaffolding.park_escaping(step.blocks)
        impl.explain("the continue list of {} moves to where each iteration ends", loop)
        ends = step.first.predecessors
        code = extract(step)
        remove_continue_list(loop)
        for block in ends:
            if block.jump and code.body.last.jump:
                block.jump.remove()
            reinsert(clone(code), Cursor.before_jump(block))
        delete(code)
    if loops:
        scaffolding.repair_dominance()
        scaffolding.take_down()
    return bool(loops)
