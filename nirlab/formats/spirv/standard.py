"""GLSL.std.450, the standard library. What has no opcode in NIR is spelled out as a formula."""

import math
from collections.abc import Callable

from nirlab.formats.spirv import memory
from nirlab.formats.spirv.arithmetic import apply, dot, pairs
from nirlab.formats.spirv.binary import DamagedError, Inst
from nirlab.formats.spirv.composites import extract_channel
from nirlab.formats.spirv.context import Context, Data, handles
from nirlab.ir import Builder, Value

_PREFIX = "ExtInst GLSL.std.450 "
_OPCODES = pairs("""
    Round:fround_even RoundEven:fround_even Trunc:ftrunc Floor:ffloor Ceil:fceil Fract:ffract
    FAbs:fabs SAbs:iabs FSign:fsign SSign:isign Sin:fsin Cos:fcos Pow:fpow Exp2:fexp2 Log2:flog2
    Sqrt:fsqrt InverseSqrt:frsq FMix:flrp Fma:ffma Ldexp:ldexp
    FMin:fmin NMin:fmin UMin:umin SMin:imin FMax:fmax NMax:fmax UMax:umax SMax:imax
    FindILsb:find_lsb FindSMsb:ifind_msb FindUMsb:ufind_msb
    PackSnorm4x8:pack_snorm_4x8 UnpackSnorm4x8:unpack_snorm_4x8
    PackUnorm4x8:pack_unorm_4x8 UnpackUnorm4x8:unpack_unorm_4x8
    PackSnorm2x16:pack_snorm_2x16 UnpackSnorm2x16:unpack_snorm_2x16
    PackUnorm2x16:pack_unorm_2x16 UnpackUnorm2x16:unpack_unorm_2x16
    PackHalf2x16:pack_half_2x16 UnpackHalf2x16:unpack_half_2x16
    PackDouble2x32:pack_64_2x32 UnpackDouble2x32:unpack_64_2x32
""")
_PRESERVED = {
    **dict.fromkeys(("FMin", "FMax", "FClamp"), ("inf",)),
    **dict.fromkeys(("NMin", "NMax", "NClamp"), ("inf", "nan")),
}
# atan(t) / t as a polynomial in t * t, within 2e-8 on [0, 1]: Abramowitz and Stegun, 4.4.49.
_ATAN = (0.0028662257, -0.0161657367, 0.0429096138, -0.0752896400, 0.1065626393,
         -0.1420889944, 0.1999355085, -0.3333314528, 1.0)  # fmt: skip
# Past these, tanh rounds to 1, and soon after its exponential would overflow.
_TANH_RANGE = {16: 4.2, 32: 10.0, 64: 20.0}


def _exp(b: Builder, x: Value) -> Value:
    return b.fexp2(b.fmul(x, math.log2(math.e)))


def _log(b: Builder, x: Value) -> Value:
    return b.fmul(b.flog2(x), math.log(2))


def _atan2(b: Builder, y: Value, x: Value) -> Value:
    """Work out the angle in the first octant, and reflect it into the right one."""
    rise, run = b.fabs(y), b.fabs(x)
    longer = b.fmax(rise, run)
    slope = b.bcsel(b.feq(longer, 0), 0.0, b.fdiv(b.fmin(rise, run), longer))
    square = b.fmul(slope, slope)
    series: Value | float = _ATAN[0]
    for coefficient in _ATAN[1:]:
        series = b.ffma(series, square, coefficient)
    angle = b.fmul(series, slope)
    angle = b.bcsel(b.flt(run, rise), b.fsub(math.pi / 2, angle), angle)
    angle = b.bcsel(b.flt(x, 0), b.fsub(math.pi, angle), angle)
    return b.bcsel(b.flt(y, 0), b.fneg(angle), angle)


def _other_leg(b: Builder, x: Value) -> Value:
    """sqrt(1 - x * x), without the cancellation near 1."""
    return b.fsqrt(b.fmul(b.fsub(1, x), b.fadd(1, x)))


def _tanh(b: Builder, x: Value) -> Value:
    bound = _TANH_RANGE[x.bit_size]
    power = _exp(b, b.fmul(b.fmin(b.fmax(x, -bound), bound), 2))
    return b.fdiv(b.fsub(power, 1), b.fadd(power, 1))


def _asinh(b: Builder, x: Value) -> Value:
    return b.fmul(b.fsign(x), _log(b, b.fadd(b.fabs(x), b.fsqrt(b.ffma(x, x, 1)))))


def _smoothstep(b: Builder, low: Value, high: Value, x: Value) -> Value:
    t = b.fsat(b.fdiv(b.fsub(x, low), b.fsub(high, low)))
    return b.fmul(b.fmul(t, t), b.ffma(t, -2, 3))


def _length(b: Builder, x: Value) -> Value:
    return b.fsqrt(dot(b, x, x)) if x.num_components > 1 else b.fabs(x)


def _cross(b: Builder, x: Value, y: Value) -> Value:
    forward = b.fmul(x.swizzled("yzx"), y.swizzled("zxy"))
    return b.fsub(forward, b.fmul(x.swizzled("zxy"), y.swizzled("yzx")))


def _refract(b: Builder, incident: Value, normal: Value, eta: Value) -> Value:
    if eta.bit_size != normal.bit_size:
        eta = b.alu(f"f2f{normal.bit_size}", eta)
    cosine = dot(b, normal, incident)
    k = b.fsub(1, b.fmul(b.fmul(eta, eta), b.fsub(1, b.fmul(cosine, cosine))))
    bent = b.fsub(b.fmul(eta, incident), b.fmul(b.ffma(eta, cosine, b.fsqrt(k)), normal))
    return b.bcsel(b.flt(k, 0), 0.0, bent)


_FORMULAS: dict[str, Callable[..., Value]] = {
    "Radians": lambda b, x: b.fmul(x, math.pi / 180),
    "Degrees": lambda b, x: b.fmul(x, 180 / math.pi),
    "Tan": lambda b, x: b.fdiv(b.fsin(x), b.fcos(x)),
    "Asin": lambda b, x: _atan2(b, x, _other_leg(b, x)),
    "Acos": lambda b, x: _atan2(b, _other_leg(b, x), x),
    "Atan": lambda b, x: _atan2(b, x, b.const(1.0, x.bit_size)),
    "Atan2": _atan2,
    "Sinh": lambda b, x: b.fmul(b.fsub(_exp(b, x), _exp(b, b.fneg(x))), 0.5),
    "Cosh": lambda b, x: b.fmul(b.fadd(_exp(b, x), _exp(b, b.fneg(x))), 0.5),
    "Tanh": _tanh,
    "Asinh": _asinh,
    "Acosh": lambda b, x: _log(b, b.fadd(x, b.fsqrt(b.ffma(x, x, -1)))),
    "Atanh": lambda b, x: b.fmul(_log(b, b.fdiv(b.fadd(1, x), b.fsub(1, x))), 0.5),
    "Exp": _exp,
    "Log": _log,
    "FClamp": lambda b, x, low, high: b.fmin(b.fmax(x, low), high),
    "NClamp": lambda b, x, low, high: b.fmin(b.fmax(x, low), high),
    "UClamp": lambda b, x, low, high: b.umin(b.umax(x, low), high),
    "SClamp": lambda b, x, low, high: b.imin(b.imax(x, low), high),
    "Step": lambda b, edge, x: b.alu(f"b2f{x.bit_size}", b.inot(b.flt(x, edge))),
    "SmoothStep": _smoothstep,
    "Length": _length,
    "Distance": lambda b, x, y: _length(b, b.fsub(x, y)),
    "Normalize": lambda b, x: b.fdiv(x, _length(b, x)),
    "Cross": _cross,
    "FaceForward": lambda b, n, i, ref: b.bcsel(b.flt(dot(b, ref, i), 0), n, b.fneg(n)),
    "Reflect": lambda b, i, n: b.fsub(i, b.fmul(b.fmul(dot(b, n, i), 2), n)),
    "Refract": _refract,
}


@handles(*[_PREFIX + name for name in (*_OPCODES, *_FORMULAS)])
def _function(context: Context, inst: Inst) -> Data:
    name = inst.op.removeprefix(_PREFIX)
    context.add_flags(*_PRESERVED.get(name, ()))
    if name in _OPCODES:
        return apply(context, _OPCODES[name], inst)
    formula = _FORMULAS[name]
    if len(inst.operands) != formula.__code__.co_argcount - 1:
        raise DamagedError(f"{name} cannot have {len(inst.operands)} operands")
    return formula(context.b, *context.values(inst.operands))


@handles(*[_PREFIX + name for name in ("Modf", "ModfStruct", "Frexp", "FrexpStruct")])
def _split_number(context: Context, inst: Inst) -> Data:
    """These give two results: as a struct, or the second through a pointer."""
    b, x = context.b, context.value(inst.operands[0])
    place = None if inst.op.endswith("Struct") else memory.pointer(context, inst.operands[1])
    if "Modf" in inst.op:
        second: Value = b.ftrunc(x)
        first = b.fsub(x, second)
    else:
        exponent = place.type if place else context.types[inst.type].part(1)
        first, second = b.frexp_sig(x), context.resize(b.frexp_exp(x), exponent.bit_size, "i")
    if place is None:
        return first, second
    memory.store(context, place, second)
    return first


@handles(*[f"{_PREFIX}InterpolateAt{where}" for where in ("Centroid", "Sample", "Offset")])
def _interpolate(context: Context, inst: Inst) -> Data:
    place, channel = memory.pointer(context, inst.operands[0]), None
    if split := memory.split_channel(place):
        place, channel = split
    value = context.b.intrinsic(
        f"interp_deref_at_{inst.op.rpartition('At')[2].lower()}",
        memory.deref(context, place),
        *context.values(inst.operands[1:]),
        bit_size=place.type.bit_size,
        num_components=place.type.length,
    )
    return value if channel is None else extract_channel(context.b, value, channel)
