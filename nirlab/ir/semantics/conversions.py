"""Opcodes that move, gather, compare, convert and pack values."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from nirlab.ir.opcodes import OPCODE_NAMES
from nirlab.ir.semantics.table import Array, define

_KINDS = {"f": "a float", "i": "a signed integer", "u": "an unsigned integer", "b": "a boolean"}


def _gather(*scalars: Array) -> Array:
    return np.concatenate(np.broadcast_arrays(*scalars), axis=-1)


def _reinterpret(dtype: str) -> Callable[[Array], Array]:
    return lambda a: np.ascontiguousarray(a).view(dtype)


def _out_of_range(dtype: str, a: Array) -> Array:
    limits, whole = np.iinfo(dtype), np.trunc(a.astype(np.float64))
    return np.asarray(~((whole >= limits.min) & (whole < float(limits.max + 1))))


def _float_to_integer(dtype: str, a: Array) -> Array:
    # NumPy's answer out of range depends on the processor, and even on the array's length.
    return np.where(_out_of_range(dtype, a), 0, a).astype(dtype)


def _half_towards_zero(a: Array) -> Array:
    nearest = a.astype(np.float16)
    return np.where(np.abs(nearest) > np.abs(a), np.nextafter(nearest, np.float16(0)), nearest)


def _define_norm(name: str, dtype: str) -> None:
    largest, lowest = np.float32(np.iinfo(dtype).max), -1 if dtype[0] == "i" else 0

    def pack(a: Array) -> Array:
        scaled = np.rint(np.fmin(np.fmax(a, lowest), 1) * largest)
        return _reinterpret("u4")(scaled.astype(dtype))

    def unpack(a: Array) -> Array:
        return np.asarray(np.maximum(_reinterpret(dtype)(a) / largest, lowest))

    define(f"pack_{name}", f"floats in [{lowest}, 1] as fixed-point parts of a word", pack)
    define(f"unpack_{name}", f"a word's fixed-point parts as floats in [{lowest}, 1]", unpack)


def _define_by_name(name: str) -> None:
    if match := re.fullmatch(r"([fiub])2([fiub])(\d+)", name):
        source, target, bits = match.groups()
        help = f"{_KINDS[source]} as {_KINDS[target]} of {bits} bits"
        if source == "f" and target != "f" and bits != "1":
            dtype = f"{target}{int(bits) // 8}"
            define(name, help, partial(_float_to_integer, dtype), partial(_out_of_range, dtype))
        else:
            define(name, help, lambda a: a)  # The result is cast to the signature's type.
    elif re.fullmatch(r"vec\d+", name):
        define(name, "a vector made of the scalars", _gather)
    elif re.fullmatch(r"b\d*all_[fi]equal\d+", name):
        define(name, "all components are equal", lambda a, b: (a == b).all(-1, keepdims=True))
    elif re.fullmatch(r"b\d*any_[fi]nequal\d+", name):
        define(name, "some component differs", lambda a, b: (a != b).any(-1, keepdims=True))
    elif match := re.fullmatch(r"(un)?pack_(\d+)_\dx(\d+)(_split)?(_[xy])?", name):
        unpacks, whole, part, split, half = match.groups()
        recast = _reinterpret(f"u{int(part if unpacks else whole) // 8}")
        if half:
            shift = int(part) * (half == "_y")
            define(name, f"the {'upper' if shift else 'lower'} half of a", lambda a: a >> shift)
        elif split:
            define(
                name,
                "the parts joined, lowest first",
                lambda *parts: recast(_gather(*(p[..., None] for p in parts)))[..., 0],
            )
        else:
            define(name, f"the same bits, as {part if unpacks else whole}-bit components", recast)


def _pack_halves(a: Array, b: Array) -> Array:
    low, high = (x.astype(np.float16).view(np.uint16).astype(np.uint32) for x in (a, b))
    return np.asarray(low | (high << 16))


define("mov", "a copy of a, perhaps swizzled", lambda a: a)
define("bcsel b32csel", "b if a is true, else c", np.where)
define("f2f16_rtne f2fmp", "a float as the nearest 16-bit float", lambda a: a)
define("f2f16_rtz", "a float as a 16-bit float, rounded towards zero", _half_towards_zero)
define(
    "pack_half_2x16",
    "two floats as 16-bit floats in a word",
    lambda a: _pack_halves(a[..., :1], a[..., 1:]),
)
define("pack_half_2x16_split", "a and b as 16-bit floats in a word", _pack_halves)
define("unpack_half_2x16", "a word's two 16-bit floats", _reinterpret("f2"))
_define_norm("unorm_4x8", "u1")
_define_norm("snorm_4x8", "i1")
_define_norm("unorm_2x16", "u2")
_define_norm("snorm_2x16", "i2")
for _name in filter(re.compile(r"[fiub]2|vec|b\d*a[ln]|(un)?pack_\d").match, OPCODE_NAMES):
    _define_by_name(_name)
