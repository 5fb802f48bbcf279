"""Splits vector arithmetic into one operation for each channel, as scalar hardware needs.

    32x2 %2 = fadd %0, %1.yx     =>    32   %3 = fadd %0.x, %1.y
                                       32   %4 = fadd %0.y, %1.x
                                       32x2 %5 = vec2 %3, %4

Mesa's takes a filter, and splits some packing opcodes if the driver asks.
"""

import re
from functools import reduce

from nirlab.ir import Alu, Builder, Instr, Metadata, Value
from nirlab.ir.opcodes import opcode
from nirlab.passes.base import instr_pass

# For each kind of reduction: what is done to each channel, and what joins the results.
_REDUCTIONS = {
    "fdot": ("fmul", "fadd"),
    "ball_fequal": ("feq", "iand"),
    "ball_iequal": ("ieq", "iand"),
    "bany_fnequal": ("fneu", "ior"),
    "bany_inequal": ("ine", "ior"),
}


@instr_pass(preserves=Metadata.CONTROL_FLOW)
def lower_alu_to_scalar(instr: Instr) -> Value | None:
    """Replace vector arithmetic by scalar arithmetic."""
    signature = opcode(instr.op) if isinstance(instr, Alu) else None
    if signature is None or instr.op == "mov":
        return None
    reduction = _REDUCTIONS.get(re.sub(r"\d+$", "", instr.op))
    if reduction and instr.bit_size != 16:  # A 16-bit dot product rounds only once.
        each, join = reduction
        instr.impl.explain("{} becomes an {} for each channel, joined by {}", instr, each, join)
        b = Builder.before(instr)
        return reduce(lambda x, y: b.alu(join, x, y), _per_channel(b, each, instr))
    is_per_channel = not any(type.num_components for type in (signature.output, *signature.inputs))
    if is_per_channel and instr.num_components > 1:
        instr.impl.explain("{} becomes an {} for each channel", instr, instr.op)
        b = Builder.before(instr)
        return b.vec(_per_channel(b, instr.op, instr))
    return None


def _per_channel(b: Builder, op: str, instr: Instr) -> list[Alu]:
    channels = range(instr.srcs[0].num_components)
    return [b.alu(op, *[src.swizzled([channel]) for src in instr.srcs]) for channel in channels]
