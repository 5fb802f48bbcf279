"""Dead code elimination, by mark and sweep.

    %1 = iadd %0, %0             %1 = iadd %0, %0
    %2 = imul %1, %1       =>
    @store_output (%1, %0)       @store_output (%1, %0)

Marking what is needed, rather than removing what is unused, also catches values that only use
each other, such as the counter of a loop that no longer reads it.

Mesa's walks backwards and repeats each loop until nothing changes; the result is the same.
"""

from collections.abc import Container

from nirlab.ir import Function, Instr, Metadata
from nirlab.passes.base import function_pass


@function_pass(preserves=Metadata.CONTROL_FLOW)
def opt_dce(impl: Function) -> bool:
    """Remove the instructions that no side effect or branch depends on."""
    instrs = list(impl.instrs)
    effects = [instr for instr in instrs if not instr.can_eliminate]
    needed = mark([*effects, *[node.condition.value for node in impl.ifs]])

    # Backwards, so that a user goes before the value that it uses.
    dead = [instr for instr in reversed(instrs) if instr not in needed]
    for instr in dead:
        if instr.use_count:
            impl.explain("{} is used only by dead code", instr)
        else:
            impl.explain("{} is never used" if instr.has_result else "{} has no effect", instr)
        instr.remove()
    return bool(dead)


def mark(roots: list[Instr]) -> Container[Instr]:
    """The roots, and everything that they are computed from."""
    pending, marked = list(roots), dict.fromkeys(roots)  # smaller than a set
    while pending:
        for src in pending.pop().srcs:
            if src.value not in marked:
                marked[src.value] = None
                pending.append(src.value)
    return marked
