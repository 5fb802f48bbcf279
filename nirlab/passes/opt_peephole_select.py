"""Flattens a small if: both branches run, and `bcsel` picks the results.

    if %0 {
        %2 = ineg %1                   %2 = ineg %1
    } else {                     =>
    }
    %3 = phi b1: %2, b2: %1            %4 = bcsel %0, %2, %1

Only code that is harmless when it should not have run can be speculated: nothing with an effect,
and no load that the condition might have been guarding.

Mesa's has options for loads, discards and expensive arithmetic, and can merge nested ifs.
"""

from nirlab.ir import Alu, Builder, Const, Cursor, Deref, Function, If, Instr, Metadata, Undef
from nirlab.ir.control_flow import delete
from nirlab.ir.opcodes import COPY_OPS
from nirlab.passes.base import function_pass

_FREE_OPS = COPY_OPS | {"fneg", "fabs", "ineg", "iabs", "fsat"}  # Hardware folds these away.


@function_pass(preserves=Metadata.NONE)
def opt_peephole_select(impl: Function, limit: int = 8) -> bool:
    """Replace a small if, and its phis, by selects."""
    progress = False
    for node in impl.inside_out:
        if isinstance(node, If) and _can_flatten(node, limit):
            _flatten(node)
            progress = True
    return progress


def can_speculate(instr: Instr) -> bool:
    """Whether running it when the program would not have can do no harm."""
    if isinstance(instr, (Alu, Const, Undef, Deref)):
        return instr.can_reorder
    pointer = instr.srcs[0].value if instr.op == "load_deref" else None
    if not isinstance(pointer, Deref) or not instr.can_reorder or pointer.var is None:
        return False
    return all(_is_in_bounds(step) for step in pointer.path if len(step.srcs) == 2)


def _is_in_bounds(step: Deref) -> bool:
    index = step.srcs[1].constant
    return index is not None and step.base is not None and index[0] < step.base.type.length


def _can_flatten(node: If, limit: int) -> bool:
    hint = node.notes.comment
    if hint == "don't flatten" or node.before.jump or node.condition.bit_size not in (1, 32):
        return False
    if any(body.first is not body.last for body in node.bodies):
        return False
    if any(isinstance(src.value, Deref) for phi in node.after.phis for src in phi.srcs):
        return False
    instrs = [instr for body in node.bodies for instr in body.first.instrs]
    cost = sum(isinstance(instr, Alu) and instr.op not in _FREE_OPS for instr in instrs)
    return (cost <= limit or hint == "flatten") and all(map(can_speculate, instrs))


def _flatten(node: If) -> None:
    impl, condition = node.impl, node.condition.value
    then_block, else_block = node.then_body.first, node.else_body.first
    impl.explain("both branches of {} are cheap and safe, so they run regardless", node)
    for instr in (*then_block.instrs, *else_block.instrs):
        instr.move(Cursor.before(node))
    for phi in node.after.phis:
        impl.explain("{} becomes a select on {}", phi, condition)
        op = "bcsel" if condition.bit_size == 1 else "b32csel"
        b = Builder(Cursor.before(node), phi)
        phi.replace_with(
            b.alu(op, condition, phi.value_from(then_block), phi.value_from(else_block))
        )
    impl.explain("{} is empty now", node)
    delete(node)
