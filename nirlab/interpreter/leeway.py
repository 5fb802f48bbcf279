"""What a compiler may change about arithmetic. Only comparisons ask."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from nirlab.interpreter.state import State
from nirlab.interpreter.values import INEXACT, UNDEFINED, Value, as_floats
from nirlab.ir import Instr
from nirlab.ir.bits import as_float
from nirlab.ir.opcodes import Opcode, opcode
from nirlab.ir.semantics import Array

Leeway = Callable[[Value, Sequence[Array]], Value]

# How far a rounded result is disturbed, by its size in bytes: well past any real rounding.
_JITTER = {2: 2.0**-8, 4: 2.0**-19, 8: 2.0**-44}
_NEVER_ROUNDS = re.compile(
    r"f(neg|abs|sat.*|sign|min|max|trunc|ceil|floor|round_even|csel.*|canonicalize|2f64)"
    r"|frexp_sig|b2f\d+|s(lt|ge|eq|ne)|unpack_half.*"
)
_CORRECTLY_ROUNDED = re.compile(r"f(add|sub|mul|mulz|2f16_rt.*|2f32|quantize2f16)|[iu]2f\d+")
_SUMS = re.compile(r"f(fmaz?|lrp|dot\d+|dph|sum\d|mod|rem)")
_NEAR_ONE = re.compile(r"f(sin|cos|log2)|pack_(half|[su]norm).*")
_DIVISIONS = ("idiv", "udiv", "imod", "umod", "irem")
_WRAPPING = {"iadd": np.add, "isub": np.subtract, "imul": np.multiply}


def float_leeway(instr: Instr, signature: Opcode, state: State) -> Leeway | None:
    """Floats are assumed finite, and may be rounded differently, unless their flags say not."""
    gives_float = signature.output.base == "float"
    floats = [i for i, type in enumerate(signature.inputs) if type.base == "float"]
    if not gives_float and not floats:
        return None
    op, is_strict = instr.op, state.rules.leeway == "strict"
    flags = _promises(instr, is_strict)
    unchecked = [i for i in floats if not _is_checked(instr.srcs[i].value, flags, is_strict)]
    # Drivers split even an exact ffma.
    is_pinned = _CORRECTLY_ROUNDED.fullmatch(op) or (is_strict and op == "ffma")
    rounds = gives_float and not (_NEVER_ROUNDS.fullmatch(op) or ("exact" in flags and is_pinned))
    is_loose = rounds or (gives_float and "sz" not in flags and op[0] not in "biu")
    # With its select, such a comparison may become an fmin or an fabs, and give the other zero.
    ignores_sign = is_strict and op in ("flt", "fge", "feq", "fneu") and "sz" not in flags
    packs = op.startswith("pack_")
    inexact = _inexact(instr.num_components) if is_loose or packs else None

    def apply(result: Value, sources: Sequence[Array]) -> Value:
        if inexact is not None and result.doubt is not inexact:
            result.doubt = inexact if result.doubt is None else result.doubt | inexact
        for bits in [sources[i] for i in unchecked] + [result.bits] * gives_float:
            numbers = as_floats(bits)
            is_finite = np.isfinite(numbers)
            if np.count_nonzero(is_finite) < is_finite.size:
                doubt = _not_finite(numbers, is_finite, flags, gives_float)
                if signature.output.num_components:
                    doubt = np.bitwise_or.reduce(doubt, axis=1, keepdims=True)
                result = result.doubted(doubt)
        if not state.jitter and op != "fpow" and not ignores_sign:
            return result
        involved = [as_floats(sources[i]) for i in floats]
        for numbers in involved if ignores_sign else ():
            result = _undefined_where(result, (numbers == 0) & np.signbit(numbers))
        if op == "fpow":
            base, power = involved
            result = result.doubted(((base < 0) | ((base == 0) & (power <= 0))) * UNDEFINED)
        if state.jitter and op.startswith(("feq", "fneu")) and result.doubt is not None:
            # Two floats that are nearly equal might have been rounded to the same.
            a, b = involved
            is_near = np.abs(a - b) <= 16 * state.largest_jitter
            flips = is_near & (result.doubt != 0) & (state.jitter.random(is_near.shape) < 0.5)
            return Value(np.where(flips, ~result.bits, result.bits), result.doubt)
        if state.jitter and packs:
            return Value(result.bits ^ (state.jitter.random(result.bits.shape) < 0.1), result.doubt)
        if state.jitter and gives_float:
            scale = None
            if rounds:
                scale = (
                    _magnitude(op, as_floats(result.bits), involved) * _JITTER[result.bits.itemsize]
                )
                largest = np.nan_to_num(scale, posinf=0).max(axis=1, keepdims=True)
                state.largest_jitter = np.maximum(state.largest_jitter, largest)
            return _jittered(result, scale, is_loose and "sz" not in flags, state.jitter)
        return result

    return apply


def _promises(instr: Instr, is_strict: bool) -> set[str]:
    flags = set(instr.attrs)
    return flags | {"nan", "inf", "sz"} if is_strict and "exact" in flags else flags


def _is_checked(source: Instr, flags: set[str], is_strict: bool) -> bool:
    """Whether any NaN or infinity that `flags` do not allow is marked undefined already."""
    if source.kind == "const":
        return source.bit_size >= 16 and all(
            math.isfinite(as_float(bits, source.bit_size)) for bits in source.attrs
        )
    signature = opcode(source.op) if source.kind == "alu" else None
    if signature is None or signature.output.base != "float":
        return False
    return _promises(source, is_strict) & {"nan", "inf"} <= flags


@cache
def _inexact(width: int) -> Array:
    """Shared, so that the usual case is known by identity and costs no array operation."""
    return np.full((1, width), INEXACT)


def _not_finite(numbers: Array, is_finite: Array, flags: set[str], gives_float: bool) -> Array:
    of_nan = INEXACT if gives_float else np.uint8(0)  # One NaN is like another.
    if not flags:  # Lanes that are elsewhere often hold such numbers, so this has to be quick.
        return np.asarray((~is_finite).view(np.uint8) * (UNDEFINED | of_nan))
    is_nan = np.isnan(numbers)
    unpromised = (is_nan & ("nan" not in flags)) | (np.isinf(numbers) & ("inf" not in flags))
    return np.asarray(unpromised * UNDEFINED | is_nan * of_nan)


def _magnitude(op: str, result: Array, sources: Sequence[Array]) -> Array:
    """What the error of an operation is in proportion to."""
    size = np.abs(result, dtype=np.float64)
    if _NEAR_ONE.fullmatch(op):
        return np.maximum(size, 1)
    if op[:3] in ("i2f", "u2f"):
        return np.where(size < 2.0 ** np.finfo(result.dtype).nmant, 0, size)
    if not _SUMS.fullmatch(op):
        return size
    first = np.abs(sources[0], dtype=np.float64)
    if op == "flrp":
        return np.asarray((first + np.abs(sources[1])) * (1 + np.abs(sources[2])))
    terms = first * np.abs(sources[1]) if op.startswith(("ffma", "fdot")) else first
    return np.asarray(size + (terms if terms.shape[1] == size.shape[1] else terms.sum(1)[:, None]))


def _jittered(
    result: Value, scale: Array | None, flips_zeros: bool, random: np.random.Generator
) -> Value:
    numbers = as_floats(result.bits)
    if scale is not None:
        shift = random.uniform(-1, 1, numbers.shape) * scale
        moved = (numbers + shift).astype(numbers.dtype)
        numbers = np.where(np.isfinite(moved) & (scale != 0), moved, numbers)
    signless = np.isnan(numbers) | ((numbers == 0) & flips_zeros)
    numbers = np.where(signless & (random.random(numbers.shape) < 0.5), -numbers, numbers)
    return Value(numbers.view(result.bits.dtype), result.doubt)


def integer_leeway(instr: Instr, signature: Opcode) -> Leeway | None:
    """A division by zero may give anything, and so may an overflow that was ruled out."""
    if instr.op in _DIVISIONS:
        return lambda result, sources: _undefined_where(result, sources[1] == 0)
    kinds = [kind for flag, kind in (("nsw", "i"), ("nuw", "u")) if flag in instr.attrs]
    if not kinds or signature.name not in (*_WRAPPING, "ishl") or instr.bit_size == 1:
        return None

    def apply(result: Value, sources: Sequence[Array]) -> Value:
        for kind in kinds:
            a, b = (array.view(f"{kind}{array.itemsize}").astype(object) for array in sources)
            true = a << b % instr.bit_size if instr.op == "ishl" else _WRAPPING[instr.op](a, b)
            result = _undefined_where(
                result, true != result.bits.view(f"{kind}{instr.bit_size // 8}")
            )
        return result

    return apply


def _undefined_where(result: Value, mask: Array) -> Value:
    return result.doubted(mask * UNDEFINED) if mask.any() else result
