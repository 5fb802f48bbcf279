"""Arithmetic that extensions bring: integer dot products, and AMD's min3, max3 and mid3."""

from functools import reduce

from nirlab.formats.spirv.arithmetic import bitcast
from nirlab.formats.spirv.binary import Inst
from nirlab.formats.spirv.composites import channels
from nirlab.formats.spirv.context import Context, Data, handles

_DOT_KINDS = {"S": "ii", "U": "uu", "SU": "iu"}
_TRINARY = {
    f"ExtInst SPV_AMD_shader_trinary_minmax #{number}": (kind, pick)
    for number, (pick, kind) in enumerate(
        [(pick, kind) for pick in ("min", "max", "mid") for kind in "fui"], 1
    )
}


@handles(*[f"{sign}Dot{ending}" for sign in _DOT_KINDS for ending in ("", "AccSat")])
def _integer_dot(context: Context, inst: Inst) -> Data:
    b, bit_size = context.b, context.types[inst.type].bit_size
    sign, _, saturates = inst.op.partition("Dot")
    factors, kinds = context.values(inst.operands[:2]), _DOT_KINDS[sign]
    is_packed = factors[0].num_components == 1
    x, y = (
        context.resize(bitcast(b, factor, 8) if is_packed else factor, bit_size, kind)
        for factor, kind in zip(factors, kinds, strict=True)
    )
    first, second, *others = channels(b.imul(x, y))
    total = reduce(b.iadd, others, b.iadd(first, second))
    if saturates:
        return b.alu(f"{kinds[0]}add_sat", total, context.value(inst.operands[2]))
    return total


@handles(*_TRINARY)
def _trinary(context: Context, inst: Inst) -> Data:
    b, (kind, pick), (x, y, z) = context.b, _TRINARY[inst.op], context.values(inst.operands)
    if pick != "mid":
        return b.alu(kind + pick, x, b.alu(kind + pick, y, z))
    low, high = b.alu(f"{kind}min", y, z), b.alu(f"{kind}max", y, z)
    return b.alu(f"{kind}min", b.alu(f"{kind}max", x, low), high)
