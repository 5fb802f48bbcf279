"""Removes phis that have nothing to choose between.

    %5 = phi b0: %1, b4: %5
    %6 = iadd %5, %2           =>    %6 = iadd %1, %2

A source that is the phi itself adds nothing. Nor does an undef, which may be taken to equal the
other sources; but then their value need not dominate the phi, and that has to be checked.

Mesa's also accepts identical constants or arithmetic, and computes them again if it must.
"""

from nirlab.ir import Builder, Function, Metadata, Phi, Undef, Value
from nirlab.passes.base import function_pass


@function_pass(requires=Metadata.DOMINANCE, preserves=Metadata.CONTROL_FLOW)
def opt_remove_phis(impl: Function) -> bool:
    """Replace a phi whose sources are all the same by that value."""
    progress = False
    pending = [phi for block in impl.blocks for phi in block.phis]
    for phi in pending:
        if phi.parent is not None and (value := _only_value(phi)):
            # Phis that read this one may have nothing left to choose either.
            pending += [use.user for use in phi.uses if isinstance(use.user, Phi)]
            phi.replace_with(value)
            progress = True
    return progress


def _only_value(phi: Phi) -> Value | None:
    value = None
    for src in phi.srcs:
        if src.value is phi or src.value is value or isinstance(src.value, Undef):
            continue
        if value is not None:
            return None
        value = src.value
    if value is None:
        phi.impl.explain("{} has no defined source, so it is undefined", phi)
        return Builder.before(phi).undef(phi.bit_size, phi.num_components)
    if (
        value.block is phi.block
        or not value.block.dominates(phi.block)
        or not phi.block.is_reachable
    ):
        return None
    phi.impl.explain("{} replaced by {}: the phi has no other value to choose", phi, value)
    return value
