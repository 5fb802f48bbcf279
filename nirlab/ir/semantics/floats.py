"""Floating-point opcodes."""

import math
from functools import reduce
lazy from fractions import Fraction

import numpy as np

from nirlab.ir.semantics.table import Array, define

_WIDTHS = (2, 3, 4, 5, 8, 16)


def _wide(a: Array) -> Array:
    """Compound operations on 16-bit floats round once, at the end."""
    return a.astype(np.float32) if a.itemsize == 2 else a


def _fmin(a: Array, b: Array) -> Array:
    return np.where(np.isnan(b) | (a < b) | ((a == b) & np.signbit(a)), a, b)


def _fmax(a: Array, b: Array) -> Array:
    return np.where(np.isnan(b) | (a > b) | ((a == b) & np.signbit(b)), a, b)


def _fsat(a: Array) -> Array:
    return np.where(a > 0, np.minimum(a, 1), 0)


def _fsign(a: Array) -> Array:
    return np.where(np.isnan(a), 0, np.where(a == 0, a, np.sign(a)))


def _exact_fma(a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact) if exact else a * b + c
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def _ffma(a: Array, b: Array, c: Array) -> Array:
    if a.itemsize == 8:
        return np.asarray(np.frompyfunc(_exact_fma, 3, 1)(a, b, c), np.float64)
    # The product is exact in 64 bits. Rounding the sum to odd keeps the second rounding honest.
    product, addend = a.astype(np.float64) * b, c.astype(np.float64)
    total = product + addend
    part = total - product
    error = (product - (total - part)) + (addend - part)
    inexact_and_even = np.isfinite(total) & (error != 0) & (total.view(np.int64) & 1 == 0)
    return np.asarray(np.where(inexact_and_even, np.nextafter(total, error * np.inf), total))


def _sum(a: Array) -> Array:
    return reduce(np.add, [a[..., i : i + 1] for i in range(a.shape[-1])])


def _ldexp(a: Array, exponent: Array) -> Array:
    # Mesa zeroes a result that is not normal in at least 32 bits, infinities and NaNs too.
    result = np.ldexp(_wide(a), exponent)
    is_normal = np.isfinite(result) & (np.abs(result) >= np.finfo(result.dtype).tiny)
    return np.where(is_normal, result, np.copysign(0, a))


def _quantize(a: Array) -> Array:
    return np.where(np.abs(a) < 2.0**-14, np.copysign(0, a), a.astype(np.float16))


define("fadd", "a + b", np.add)
define("fsub", "a - b", np.subtract)
define("fmul", "a * b", np.multiply)
define("fdiv", "a / b", np.divide)
define("ffma", "a * b + c, rounded once", _ffma)
define("fmulz", "a * b, but 0 if either is 0", lambda a, b: np.where((a == 0) | (b == 0), 0, a * b))
define("fneg", "-a", np.negative)
define("fabs", "|a|", np.abs)
define("fsat", "a clamped to [0, 1]; NaN gives 0", _fsat)
define("fsign", "-1, 0 or 1, by the sign of a", _fsign)
define("fmin", "the smaller of a and b, ignoring a NaN", _fmin)
define("fmax", "the larger of a and b, ignoring a NaN", _fmax)
define("frcp", "1 / a", lambda a: 1 / a)
define("frsq", "1 / sqrt(a)", lambda a: 1 / np.sqrt(_wide(a)))
define("fsqrt", "the square root of a", np.sqrt)
define("fexp2", "2 to the power a", np.exp2)
define("flog2", "the logarithm of a to base 2", np.log2)
define("fpow", "a to the power b", np.power)
define("fsin", "the sine of a, in radians", np.sin)
define("fcos", "the cosine of a, in radians", np.cos)
define("ftrunc", "a rounded towards zero", np.trunc)
define("fceil", "a rounded up", np.ceil)
define("ffloor", "a rounded down", np.floor)
define("ffract", "a - floor(a)", lambda a: a - np.floor(a))
define("fround_even", "a rounded to the nearest integer, ties to even", np.rint)
define("fmod", "a - b * floor(a / b)", lambda a, b: a - b * np.floor(_wide(a) / b))
define("frem", "a - b * trunc(a / b)", lambda a, b: a - b * np.trunc(_wide(a) / b))
define("flrp", "a * (1 - c) + b * c", lambda a, b, c: a * (1 - _wide(c)) + b * _wide(c))
define("ldexp", "a * 2 to the power of the integer b", _ldexp)
define("frexp_sig", "the significand of a, in [0.5, 1)", lambda a: np.frexp(a)[0])
define("frexp_exp", "the exponent that goes with frexp_sig", lambda a: np.frexp(a)[1])
define("fcanonicalize", "a, in the hardware's preferred encoding", lambda a: a)
define("fquantize2f16", "a with the precision of a 16-bit float", _quantize)
define("fcsel", "b if a is not 0.0, else c", lambda a, b, c: np.where(a != 0, b, c))
define(" ".join(f"fdot{n}" for n in _WIDTHS), "the dot product", lambda a, b: _sum(_wide(a) * b))
define("fsum2 fsum3 fsum4", "the sum of a's components", lambda a: _sum(_wide(a)))

define("flt flt32", "a < b; false for NaN", np.less)
define("fge fge32", "a >= b; false for NaN", np.greater_equal)
define("feq feq32", "a == b; false for NaN", np.equal)
define("fneu fneu32", "a != b; true for NaN", np.not_equal)
define("fltu fltu32", "a < b; true for NaN", lambda a, b: ~(a >= b))
define("fgeu fgeu32", "a >= b; true for NaN", lambda a, b: ~(a < b))
define("fequ fequ32", "a == b; true for NaN", lambda a, b: ~((a < b) | (a > b)))
define("fneo fneo32", "a != b; false for NaN", lambda a, b: (a < b) | (a > b))
define("ford ford32", "neither is NaN", lambda a, b: ~(np.isnan(a) | np.isnan(b)))
define("funord funord32", "either is NaN", lambda a, b: np.isnan(a) | np.isnan(b))
define("fisfinite fisfinite32", "a is neither infinite nor NaN", np.isfinite)
define("slt", "1.0 if a < b, else 0.0", np.less)
define("sge", "1.0 if a >= b, else 0.0", np.greater_equal)
define("seq", "1.0 if a == b, else 0.0", np.equal)
define("sne", "1.0 if a != b, else 0.0", np.not_equal)
