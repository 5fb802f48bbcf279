"""Constants are unsigned bit patterns. These functions turn numbers into them and back."""

import math
import struct
from numbers import Integral

from nirlab.errors import NirlabError

_FLOAT_FORMATS = {16: "<e", 32: "<f", 64: "<d"}


def to_bits(number: float, bit_size: int) -> int:
    """A float's encoding, or an integer in two's complement."""
    if isinstance(number, (int, Integral)):
        return int(number) & ((1 << bit_size) - 1)
    if bit_size not in _FLOAT_FORMATS:
        raise NirlabError(f"there is no {bit_size}-bit float")
    try:
        packed = struct.pack(_FLOAT_FORMATS[bit_size], number)
    except OverflowError:
        packed = struct.pack(_FLOAT_FORMATS[bit_size], math.copysign(math.inf, number))
    return int.from_bytes(packed, "little")


def as_float(bits: int, bit_size: int) -> float:
    return float(struct.unpack(_FLOAT_FORMATS[bit_size], bits.to_bytes(bit_size // 8, "little"))[0])


def as_signed(bits: int, bit_size: int) -> int:
    return bits - (1 << bit_size) if bits >> (bit_size - 1) else bits
