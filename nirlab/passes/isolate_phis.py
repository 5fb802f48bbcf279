"""Out of SSA, stage 1: surround each phi with copies.

                                       b0:  %4 = parallel_copy %0
    b1:  %2 = phi b0: %0, b4: %3       b1:  %2 = phi b0: %4, b4: %5
         ... %2 ...              =>         %6 = parallel_copy %2
    b4:  ...                                ... %6 ...
                                       b4:  %5 = parallel_copy %3

The phi and its new sources now live only across the edges, so one register can hold them all.
Without the copy after the phi, a later use of %2 could see the next iteration's value: the lost
copy problem. The method is that of Boissinot et al., "Revisiting Out-of-SSA Translation".

In Mesa this is a stage inside `nir_convert_from_ssa`.
"""

from itertools import takewhile

from nirlab.ir import Builder, Cursor, Function, Metadata, ParallelCopy, Phi, Value
from nirlab.passes.base import function_pass


@function_pass(preserves=Metadata.CONTROL_FLOW)
def isolate_phis(impl: Function) -> bool:
    """Give each phi its own copy of every source, and a copy for its users."""
    return isolate(impl)


def isolate(impl: Function) -> bool:
    phis = [phi for block in impl.blocks for phi in block.phis]
    if not phis or _are_isolated(impl, phis):
        return False
    starts = {block: Cursor.after_phis(block) for block in impl.blocks}
    for phi in phis:
        impl.explain("the users of {} read a copy, so that its own life ends at once", phi)
        copy = _copy(phi, starts[phi.block], phi)
        phi.rewrite_uses(copy, keep=[copy])
    for phi in phis:
        for src in phi.srcs:
            impl.explain("{} gets its own copy of {} at the end of {}", phi, src.value, src.block)
            src.set(_copy(src.value, Cursor.before_jump(src.block), phi))
    return True


def _copy(value: Value, cursor: Cursor, phi: Phi) -> ParallelCopy:
    shape = value.bit_size, value.num_components
    return Builder(cursor, phi).build(ParallelCopy, "parallel_copy", [value], None, *shape)


def _are_isolated(impl: Function, phis: list[Phi]) -> bool:
    """Whether only copies come between each source and its edge, and each phi and its one user."""
    leading: set[Value] = set()
    trailing: set[Value] = set()
    for block in impl.blocks:
        instrs = [instr for instr in block.instrs if instr.kind not in ("phi", "jump")]
        leading.update(takewhile(_is_copy, instrs))
        trailing.update(takewhile(_is_copy, reversed(instrs)))
    return all(
        phi.use_count == 1
        and phi.uses[0].user in leading
        and phi.uses[0].block is phi.block
        and all(
            src.value in trailing and src.value.block is src.block and src.value.use_count == 1
            for src in phi.srcs
        )
        for phi in phis
    )


def _is_copy(instr: Value) -> bool:
    return isinstance(instr, ParallelCopy)
