"""What a value holds in each lane, and how far it can be trusted."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nirlab.errors import NirlabError
from nirlab.ir.semantics import Array, bits_dtype

# The flags of a doubt.
UNDEFINED = np.uint8(1)  # may be anything
INEXACT = np.uint8(2)  # comes from floats that a compiler may round differently
UNMODELLED = np.uint8(4)  # with UNDEFINED: it has a value, but nirlab cannot tell which

_FLOATS = {size: np.dtype(f"f{size}") for size in (2, 4, 8)}


class RunError(NirlabError):
    """A shader cannot be run: an input is missing, or it does something that is not modelled."""


class BudgetError(RunError):
    """An invocation was still running when its steps were used up."""


class Value:
    """Bit patterns: a row for each lane, or one row for all. Never changed once made."""

    __slots__ = ("_key", "bits", "doubt")

    def __init__(self, bits: Array, doubt: Array | None = None) -> None:
        self.bits = bits
        self.doubt = doubt  # flags for each component; None if there are none
        self._key = b""

    @property
    def key(self) -> bytes:
        """Equal for values of one bit size with equal contents."""
        if not self._key:
            doubt = b"" if self.doubt is None else self.doubt.tobytes()
            count, width = self.bits.shape
            self._key = b"%d %d %b%b" % (count, width, self.bits.tobytes(), doubt)
        return self._key

    @property
    def flags(self) -> Array:
        """The doubt, in the shape of the bits."""
        if self.doubt is None:
            return np.zeros(self.bits.shape, np.uint8)
        if self.doubt.shape == self.bits.shape:
            return self.doubt
        return np.broadcast_to(self.doubt, (max(len(self.doubt), len(self.bits)), self.width))

    @property
    def width(self) -> int:
        return int(self.bits.shape[1])

    def channels(self, picked: Sequence[int] | slice) -> Value:
        return Value(self.bits[:, picked], None if self.doubt is None else self.doubt[:, picked])

    def take(self, lanes: Array) -> Value:
        """A row for each of `lanes`."""
        return Value(
            rows(self.bits, lanes), None if self.doubt is None else rows(self.doubt, lanes)
        )

    def doubted(self, flags: Array | None) -> Value:
        """With more doubt: a column of flags, or flags for each component."""
        if flags is None:
            return self
        return Value(self.bits, (self.flags if self.doubt is None else self.doubt) | flags)

    def where(self, chosen: Array, other: Value) -> Value:
        """This value where `chosen` is true, and `other` elsewhere."""
        bits = np.where(chosen, self.bits, other.bits)
        if self.doubt is None and other.doubt is None:
            return Value(bits)
        mine, theirs = (
            np.zeros((1, self.width), np.uint8) if doubt is None else doubt
            for doubt in (self.doubt, other.doubt)
        )
        doubt = np.where(chosen, mine, theirs)
        return Value(bits, doubt if np.count_nonzero(doubt) else None)


def rows(array: Array, lanes: Array) -> Array:
    return array.repeat(len(lanes), 0) if len(array) == 1 else array.take(lanes, 0)


def numbers(content: Any, bit_size: int) -> Value:
    """Integers as a value. A flat array has a scalar for each lane."""
    array = np.asarray(content)
    return Value(array.reshape(len(array), -1).astype(bits_dtype(bit_size)))


def undefined(bit_size: int, width: int, fill: int = 0) -> Value:
    """`fill` is the byte that stands in for whatever it might hold."""
    filled = np.full((1, width * byte_size(bit_size)), fill, np.uint8)
    return Value(from_bytes(filled, bit_size), np.full((1, width), UNDEFINED))


def unmodelled(bit_size: int, width: int) -> Value:
    return undefined(bit_size, width).doubted(np.full((1, 1), UNMODELLED))


def lane_doubt(*values: Value) -> Array | None:
    """A column with the flags of all the components of all the values."""
    total = None
    for value in values:
        if value.doubt is not None:
            column = np.bitwise_or.reduce(value.doubt, axis=1, keepdims=True)
            total = column if total is None else total | column
    return total


def assemble(parts: Sequence[tuple[Array, Value]], count: int) -> Value:
    """One value of `count` rows, from the rows that each part gives."""
    first = parts[0][1].bits
    bits, doubt = np.zeros((count, first.shape[1]), first.dtype), None
    for places, part in parts:
        bits[places] = part.bits
        if part.doubt is not None:
            doubt = np.zeros(bits.shape, np.uint8) if doubt is None else doubt
            doubt[places] = part.doubt
    return Value(bits, doubt)


def groups(keys: Array) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Each distinct row of `keys`, with the places that have it."""
    if (keys == keys[0]).all():
        yield tuple(keys[0].tolist()), np.arange(len(keys))
        return
    distinct, inverse, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    places = np.split(np.argsort(inverse.ravel(), kind="stable"), np.cumsum(counts)[:-1])
    yield from zip(map(tuple, distinct.tolist()), places, strict=True)


def byte_size(bit_size: int) -> int:
    return 4 if bit_size == 1 else bit_size // 8


def to_bytes(bits: Array) -> Array:
    return np.ascontiguousarray(bits, np.uint32 if bits.dtype == bool else None).view(np.uint8)


def from_bytes(data: Array, bit_size: int) -> Array:
    words = np.ascontiguousarray(data).view(f"u{byte_size(bit_size)}")
    return words.astype(bool) if bit_size == 1 else words


def as_floats(bits: Array) -> Array:
    return bits.view(_FLOATS[bits.itemsize])


def as_signed(bits: Array) -> Array:
    return bits.view(f"i{bits.itemsize}").astype(np.int64)


def typed(bits: Array, base: str) -> Array:
    """Bit patterns as the numbers that a GLSL base type makes of them."""
    if base == "bool" or bits.dtype == bool:
        return bits.astype(bool)
    return bits.view(f"{base[0]}{bits.itemsize}")
