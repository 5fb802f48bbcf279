"""Removes casts that change nothing. Inlining leaves one for each pointer that was passed.

    %0 = deref_var &n (function_temp uint)
    %1 = deref_cast (uint *)%0 (function_temp uint)   =>
    %2 = @load_deref (%1)                                   %2 = @load_deref (%0)

Mesa's also merges chains of casts, narrows their modes, and drops alignments that add nothing.
"""

from nirlab.ir import Deref, Instr, Metadata, Tex
from nirlab.passes.base import instr_pass


@instr_pass(preserves=Metadata.CONTROL_FLOW)
def opt_deref(instr: Instr) -> Deref | None:
    """Replace a cast of a pointer to its own type by that pointer."""
    if not isinstance(instr, Deref) or instr.op != "deref_cast":
        return None
    base = instr.base
    if base is None or base.mode != instr.mode or any(value for _, value in instr.attrs.layout):
        return None
    # A texture operation can take its texture and its sampler from one combined sampler.
    is_half_of_sampler = (
        "sampler" in base.type.name
        and base.type.kind == "named"
        and all(isinstance(use.user, Tex) for use in instr.uses)
    )
    if base.type != instr.type and not is_half_of_sampler:
        return None
    instr.impl.explain("{} points to just what {} points to", instr, base)
    return base
