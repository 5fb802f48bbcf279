"""Integer and bitwise opcodes. Arithmetic wraps, and a division by zero gives 0."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nirlab.ir.semantics.table import Array, define


def _bits(a: Array) -> int:
    return a.itemsize * 8


def _unsigned(a: Array) -> Array:
    return a.view(f"u{a.itemsize}")


def _count(a: Array, count: Array) -> Array:
    """A shift count as hardware takes it: only its low bits."""
    return np.asarray(count & (_bits(a) - 1)).astype(a.dtype)


def _exactly(compute: Callable[..., Any]) -> Callable[..., Array]:
    """Compute in integers that cannot overflow, then wrap to the type of the first source."""

    def wrapped(*sources: Array) -> Array:
        first = sources[0]
        narrow = np.int64 if first.dtype.kind == "i" else np.uint64
        wide = [source.astype(object if first.itemsize == 8 else narrow) for source in sources]
        result = compute(np.iinfo(first.dtype), *wide) & ((1 << _bits(first)) - 1)
        return np.asarray(result).astype(f"u{first.itemsize}").view(first.dtype)

    return wrapped


def _idiv(a: Array, b: Array) -> Array:
    return np.asarray((a - np.fmod(a, b)) // b)


def _rotate_left(a: Array, count: Array) -> Array:
    return np.asarray((a << _count(a, count)) | (a >> _count(a, -count)))


def _smear(a: Array) -> Array:
    """Set every bit below the highest that is set."""
    for step in range(_bits(a).bit_length() - 1):
        a = a | (a >> (1 << step))
    return a


def _find_msb(a: Array) -> Array:
    return np.asarray(np.bitwise_count(_smear(_unsigned(a))), np.int32) - 1


def _reverse(a: Array) -> Array:
    bits = np.unpackbits(np.ascontiguousarray(a)[..., None].view(np.uint8), axis=-1)
    return np.ascontiguousarray(np.packbits(bits[..., ::-1], axis=-1)).view(a.dtype)[..., 0]


def _low_mask(like: Array, bits: Array) -> Array:
    """The low `bits` bits set. NumPy shifts everything out for a count past the width."""
    return np.asarray(~(~np.zeros_like(like) << bits.astype(like.dtype)))


def _extract(a: Array, offset: Array, bits: Array) -> Array:
    """A field, extended as the type of `a` says; it stops at the top bit."""
    left = np.maximum(_bits(a) - offset.astype(np.int64) - bits, 0)
    return np.where(bits == 0, 0, (a << left.astype(a.dtype)) >> (left + offset).astype(a.dtype))


# Mesa works out the next two in 32 bits, whatever the size of their sources.
def _extract_unsigned(a: Array, offset: Array, bits: Array) -> Array:
    word = a.astype(np.uint32)
    return np.asarray((word >> _count(word, offset)) & _low_mask(word, bits))


def _insert(base: Array, field: Array, offset: Array, bits: Array) -> Array:
    word, wide = field.astype(np.uint32), field.astype(np.uint64)
    mask = (_low_mask(wide, bits & 63) << _count(wide, offset)).astype(np.uint32)
    return np.asarray((base.astype(np.uint32) & ~mask) | ((word << _count(word, offset)) & mask))


def _field_outside(base: Array, *rest: Array) -> Array:
    offset, bits = rest[-2:]
    too_wide = offset + bits > max(_bits(base), 32)
    return np.asarray((bits != 0) & ((offset < 0) | (bits < 0) | too_wide))


def _bfi(mask: Array, field: Array, base: Array) -> Array:
    return np.asarray((base & ~mask) | ((field * (mask & -mask)) & mask))


def _sign_extend(a: Array, bits: int) -> Array:
    return np.asarray(a.astype(f"i{bits // 8}"))


def _define_parts(bits: int) -> None:
    def shift(a: Array, part: Array) -> Array:
        return np.asarray(part * bits).astype(a.dtype)

    def outside(a: Array, part: Array) -> Array:
        return _unsigned(shift(a, part)) >= _bits(a)

    def low(a: Array) -> Array:
        return a.astype(f"u{bits // 8}").astype(a.dtype)

    what = f"the {bits}-bit part number b of a"
    define(f"extract_u{bits}", what, lambda a, b: low(a >> shift(a, b)), outside)
    define(
        f"extract_i{bits}",
        f"{what}, signed",
        lambda a, b: _sign_extend(a >> shift(a, b), bits),
        outside,
    )
    define(
        f"insert_u{bits}",
        f"a's low {bits} bits, moved to part b",
        lambda a, b: low(a) << shift(a, b),
        outside,
    )


define("iadd", "a + b, wrapping", np.add)
define("iadd3", "a + b + c, wrapping", lambda a, b, c: a + b + c)
define("isub", "a - b, wrapping", np.subtract)
define("imul amul", "a * b, wrapping", np.multiply)
define("imad", "a * b + c, wrapping", lambda a, b, c: a * b + c)
define("ineg", "-a", np.negative)
define("iabs", "|a|", np.abs)
define("isign", "-1, 0 or 1, by the sign of a", np.sign)
define("imin umin", "the smaller of a and b", np.minimum)
define("imax umax", "the larger of a and b", np.maximum)
define("idiv", "a / b, rounded towards zero", _idiv)
define("udiv", "a / b, unsigned", np.floor_divide)
define("imod", "the remainder of a / b, with the sign of b", np.mod)
define("umod", "the remainder of a / b, unsigned", np.mod)
define("irem", "the remainder of a / b, with the sign of a", np.fmod)
define("imul_high umul_high", "the upper half of a * b", _exactly(lambda t, a, b: a * b >> t.bits))
define("imul_2x32_64", "a * b in 64 bits", lambda a, b: a.astype(np.int64) * b)
define("umul_2x32_64", "a * b in 64 bits, unsigned", lambda a, b: a.astype(np.uint64) * b)
define("imul24", "a * b of the low 24 bits, signed", lambda a, b: (a << 8 >> 8) * (b << 8 >> 8))
define("umul24", "a * b of the low 24 bits", lambda a, b: (a & 0xFFFFFF) * (b & 0xFFFFFF))
define("iadd_sat uadd_sat", "a + b, clamped", _exactly(lambda t, a, b: (a + b).clip(t.min, t.max)))
define("isub_sat", "a - b, clamped", _exactly(lambda t, a, b: (a - b).clip(t.min, t.max)))
define("usub_sat", "a - b, or 0 if b is larger", lambda a, b: np.maximum(a, b) - b)
define("ihadd uhadd", "(a + b) / 2, rounded down", lambda a, b: (a & b) + ((a ^ b) >> 1))
define("irhadd urhadd", "(a + b) / 2, rounded up", lambda a, b: (a | b) - ((a ^ b) >> 1))
define("uadd_carry", "1 if a + b overflows, else 0", lambda a, b: a + b < a)
define("usub_borrow", "1 if a - b is below zero, else 0", np.less)

define("ilt ilt32", "a < b, signed", np.less)
define("ige ige32", "a >= b, signed", np.greater_equal)
define("ult ult32", "a < b, unsigned", np.less)
define("uge uge32", "a >= b, unsigned", np.greater_equal)
define("ieq ieq32", "a == b", np.equal)
define("ine ine32", "a != b", np.not_equal)

define("inot", "a with every bit flipped; for a boolean, not a", np.invert)
define("iand", "a & b", np.bitwise_and)
define("ior", "a | b", np.bitwise_or)
define("ixor", "a ^ b", np.bitwise_xor)
define("ishl", "a << b; b is taken modulo the bit size", lambda a, b: a << _count(a, b))
define("ishr", "a >> b, copying the sign bit", lambda a, b: a >> _count(a, b))
define("ushr", "a >> b, shifting in zeros", lambda a, b: a >> _count(a, b))
define("urol", "a rotated left by b", _rotate_left)
define("uror", "a rotated right by b", lambda a, b: _rotate_left(a, -b))
define("bit_count", "how many bits of a are set", np.bitwise_count)
define("bitfield_reverse", "a's bits in reverse order", _reverse)
define("find_lsb", "the lowest set bit of a, or -1", lambda a: _find_msb(a & -a))
define("ufind_msb", "the highest set bit of a, or -1", _find_msb)
define("ifind_msb", "the highest bit unlike the sign, or -1", lambda a: _find_msb(a ^ (a >> 31)))
define("uclz", "how many zeros a starts with", lambda a: 31 - _find_msb(a))
define("ubitfield_extract", "c bits of a, from bit b", _extract_unsigned, _field_outside)
define("ibitfield_extract", "c bits of a, from bit b, signed", _extract, _field_outside)
define("bitfield_insert", "a, with d bits from bit c taken from b", _insert, _field_outside)
define(
    "ubfe ibfe",
    "c bits of a, from bit b; both modulo 32",
    lambda a, b, c: _extract(a, b & 31, c & 31),
)
define("bfm", "a mask of a bits, from bit b", lambda a, b: _low_mask(a, a & 31) << (b & 31))
define("bfi", "c, with b shifted into the bits of the mask a", _bfi)
define("bitfield_select", "b's bits where a is set, else c's", lambda a, b, c: (a & b) | (~a & c))
_define_parts(8)
_define_parts(16)
