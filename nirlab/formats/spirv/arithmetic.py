"""Arithmetic on scalars and vectors: operators, comparisons, conversions and derivatives."""

import math

from nirlab.formats.spirv.binary import DamagedError, Inst, UnsupportedError
from nirlab.formats.spirv.composites import channels
from nirlab.formats.spirv.context import Context, Data, handles
from nirlab.formats.spirv.memory import address
from nirlab.ir import Builder, Operand, Value
from nirlab.ir.opcodes import opcode


def pairs(text: str) -> dict[str, str]:
    """A table written as `KEY:VALUE KEY:VALUE ...`."""
    return dict(word.split(":") for word in text.split())


_OPCODES = pairs("""
    SNegate:ineg IAdd:iadd ISub:isub IMul:imul UDiv:udiv SDiv:idiv UMod:umod SRem:irem SMod:imod
    FNegate:fneg FAdd:fadd FSub:fsub FMul:fmul FDiv:fdiv FRem:frem FMod:fmod FmaKHR:ffma
    VectorTimesScalar:fmul QuantizeToF16:fquantize2f16
    LogicalEqual:ieq LogicalNotEqual:ine LogicalOr:ior LogicalAnd:iand LogicalNot:inot
    ShiftRightLogical:ushr ShiftRightArithmetic:ishr ShiftLeftLogical:ishl
    BitwiseOr:ior BitwiseXor:ixor BitwiseAnd:iand Not:inot BitReverse:bitfield_reverse
    BitFieldInsert:bitfield_insert BitCount:bit_count
    BitFieldSExtract:ibitfield_extract BitFieldUExtract:ubitfield_extract
""")
# NIR has only < and >=. With ~ the operands change places.
_COMPARISONS = pairs("""
    IEqual:ieq INotEqual:ine
    ULessThan:ult UGreaterThan:~ult UGreaterThanEqual:uge ULessThanEqual:~uge
    SLessThan:ilt SGreaterThan:~ilt SGreaterThanEqual:ige SLessThanEqual:~ige
    FOrdEqual:feq FOrdNotEqual:fneo LessOrGreater:fneo FUnordEqual:fequ FUnordNotEqual:fneu
    FOrdLessThan:flt FOrdGreaterThan:~flt FOrdGreaterThanEqual:fge FOrdLessThanEqual:~fge
    FUnordLessThan:fltu FUnordGreaterThan:~fltu FUnordGreaterThanEqual:fgeu
    FUnordLessThanEqual:~fgeu Ordered:ford Unordered:funord
""")
_CONVERSIONS = pairs("""
    ConvertFToU:f2u ConvertFToS:f2i ConvertSToF:i2f ConvertUToF:u2f
    UConvert:u2u SConvert:i2i FConvert:f2f
""")
_ROUNDINGS = {0: "f2f16_rtne", 1: "f2f16_rtz"}
_WRAPPING = {"NoSignedWrap": "nsw", "NoUnsignedWrap": "nuw"}
_PRECISIONS = {"": "", "Fine": "_fine", "Coarse": "_coarse"}


def apply(context: Context, op: str, inst: Inst) -> Value:
    """One opcode. NIR fixes the size of some integers, such as shift counts; SPIR-V does not."""
    signature = opcode(op)
    assert signature is not None
    operands = [
        context.resize(value, type.bit_size, type.base[0]) if type.bit_size else value
        for value, type in zip(context.values(inst.operands), signature.inputs, strict=True)
    ]
    result = context.b.alu(op, *operands)
    if signature.output.bit_size:
        return context.resize(result, context.types[inst.type].bit_size, signature.output.base[0])
    return result


def dot(b: Builder, x: Operand, y: Operand) -> Value:
    return b.alu(f"fdot{x.num_components}" if x.num_components > 1 else "fmul", x, y)


@handles(*_OPCODES)
def _operator(context: Context, inst: Inst) -> Data:
    if inst.op in ("IAdd", "ISub", "IMul"):
        decorations = context.module.decorations(inst.id)
        context.add_flags(*[flag for name, flag in _WRAPPING.items() if name in decorations])
    return apply(context, _OPCODES[inst.op], inst)


@handles(*_COMPARISONS)
def _compare(context: Context, inst: Inst) -> Data:
    op = _COMPARISONS[inst.op]
    x, y = context.values(inst.operands)[:: -1 if op[0] == "~" else 1]
    op = op.lstrip("~")
    if op[0] == "f":
        context.add_flags("inf", "nan")
    return context.b.alu(op, x, y)


@handles("IsNan", "IsInf")
def _classify(context: Context, inst: Inst) -> Data:
    b, (x,) = context.b, context.values(inst.operands)
    context.add_flags("exact", "inf", "nan")
    return b.fneu(x, x) if inst.op == "IsNan" else b.feq(b.fabs(x), math.inf)


@handles("Any", "All")
def _reduce(context: Context, inst: Inst) -> Data:
    b, (x,) = context.b, context.values(inst.operands)
    op = "bany_inequal" if inst.op == "Any" else "ball_iequal"
    return b.alu(f"{op}{x.num_components}", x, b.const(inst.op == "All"))


@handles("Dot")
def _dot(context: Context, inst: Inst) -> Data:
    x, y = context.values(inst.operands)
    return dot(context.b, x, y)


@handles("IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended")
def _extended(context: Context, inst: Inst) -> Data:
    ops = {
        "IAddCarry": ("iadd", "uadd_carry"),
        "ISubBorrow": ("isub", "usub_borrow"),
        "UMulExtended": ("imul", "umul_high"),
        "SMulExtended": ("imul", "imul_high"),
    }[inst.op]
    operands = context.values(inst.operands)
    return tuple(context.b.alu(op, *operands) for op in ops)


@handles(*_CONVERSIONS)
def _convert(context: Context, inst: Inst) -> Data:
    op = f"{_CONVERSIONS[inst.op]}{context.types[inst.type].bit_size}"
    if rounding := context.module.decorations(inst.id).get("FPRoundingMode"):
        if op != "f2f16" or rounding[0] not in _ROUNDINGS:
            raise UnsupportedError("this use of the decoration FPRoundingMode")
        op = _ROUNDINGS[rounding[0]]
    return context.b.alu(op, *context.values(inst.operands))


@handles("Bitcast")
def _bitcast(context: Context, inst: Inst) -> Data:
    (source,) = inst.operands
    value, type = address(context, context.data(source)), context.types[inst.type]
    if value.bit_size * value.num_components != type.bit_size * type.length:
        raise DamagedError("a bitcast changes the number of bits")
    return bitcast(context.b, value, type.bit_size)


def bitcast(b: Builder, value: Value, bit_size: int) -> Value:
    """The same bits, in channels of another size. The first channel holds the lowest."""
    old = value.bit_size
    if bit_size == old:
        return value
    narrow, wide = sorted((old, bit_size))
    count, pieces = wide // narrow, channels(value)
    if wide == 16:  # NIR has no opcode that packs or unpacks bytes in 16 bits.
        if old == wide:
            return b.vec([b.u2u8(half) for x in pieces for half in (x, b.ushr(x, 8))])
        halves = zip(pieces[::2], pieces[1::2], strict=True)
        return b.vec([b.ior(b.u2u16(low), b.ishl(b.u2u16(high), 8)) for low, high in halves])
    op = f"pack_{wide}_{count}x{narrow}"
    if old == wide:
        return b.vec([channel for x in pieces for channel in channels(b.alu(f"un{op}", x))])
    groups = [range(start, start + count) for start in range(0, len(pieces), count)]
    return b.vec([b.alu(op, value.swizzled(group)) for group in groups])


@handles(*[op + precision for op in ("DPdx", "DPdy", "Fwidth") for precision in _PRECISIONS])
def _derivative(context: Context, inst: Inst) -> Data:
    b, (x,) = context.b, context.values(inst.operands)
    is_width = inst.op.startswith("Fwidth")
    suffix = _PRECISIONS[inst.op[len("Fwidth" if is_width else "DPdx") :]]

    def along(axis: str) -> Value:
        op = f"dd{axis}{suffix}"
        return b.intrinsic(op, x, bit_size=x.bit_size, num_components=x.num_components)

    return b.fadd(b.fabs(along("x")), b.fabs(along("y"))) if is_width else along(inst.op[3])
