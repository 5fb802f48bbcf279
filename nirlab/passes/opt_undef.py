"""Uses the freedom that an undefined value gives: it may be whatever is cheapest.

    %0 = undefined
    %3 = bcsel %1, %0, %2        =>
    %4 = ineg %3                       %4 = ineg %2

Arithmetic on an undef is not undefined in general: `undef | true` is true.

Mesa's also trims write masks, and may replace an undef by zero or NaN.
"""

from nirlab.ir import Builder, Instr, Metadata, Operand, Undef
from nirlab.ir.opcodes import COPY_OPS
from nirlab.passes.base import instr_pass

_STORED_SOURCE = {"store_deref": 1, "store_output": 0, "store_ssbo": 0, "store_shared": 0}


@instr_pass(preserves=Metadata.CONTROL_FLOW)
def opt_undef(instr: Instr) -> Operand | None:
    """Simplify selects, copies and stores of undefined values."""
    impl = instr.impl
    if instr.op in ("bcsel", "b32csel"):
        for arm, other in (instr.srcs[1:], instr.srcs[:0:-1]):
            if isinstance(arm.value, Undef):
                impl.explain(
                    "{} may be taken to equal {}, so {} has no choice",
                    arm.value,
                    other.value,
                    instr,
                )
                return other
    elif instr.op in COPY_OPS and all(isinstance(src.value, Undef) for src in instr.srcs):
        impl.explain("{} only copies undefined values", instr)
        return Builder.before(instr).undef(instr.bit_size, instr.num_components)
    elif instr.op in _STORED_SOURCE and isinstance(
        instr.srcs[_STORED_SOURCE[instr.op]].value, Undef
    ):
        impl.explain("the undefined value may be taken to be what is stored there already")
        instr.remove()
    return None
