"""Made-up inputs: fixed pseudo-random functions of a name and a place."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nirlab.interpreter.values import byte_size, to_bytes
from nirlab.ir.semantics import Array, bits_dtype

_EDGE_FLOATS = np.array([0.0, 1.0, -1.0, 0.5, 2.0, -0.5, 3.0, 0.25])
_SPECIAL_FLOATS = np.array([np.nan, -0.0, np.inf, -np.inf, 0.0, -0.0, np.nan, 1.0])
_STYLES, _CONSTANT_STYLE = 8, 6


def scramble(salt: str, *parts: Array | int) -> Array:
    """64 well-mixed bits for each element of the parts, which are broadcast together."""
    state = np.full(1, zlib.crc32(salt.encode()), np.uint64)
    for part in parts:
        state = state + np.asarray(part).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
        state ^= state >> 31
    return state


def fraction(noise: Array) -> Array:
    """A float in [0, 1) from scrambled bits."""
    return (noise >> 40) / float(1 << 24)


class Taste(NamedTuple):
    """Numbers that chance would not come up with."""

    special_floats: bool = False  # NaN, infinities and -0.0
    constants: tuple[int, ...] = ()  # what the shader compares with, as bit patterns


PLAIN = Taste()


def make_up(
    noise: Array, dispatch: Array, bit_size: int, is_float: Sequence[bool], taste: Taste = PLAIN
) -> Array:
    """Numbers from scrambled bits, a column for each of `is_float`.

    Dispatches differ in style: small numbers keep loops short and indices in range, and large
    ones reach the high bits.
    """
    if bit_size == 1:
        return (noise & 1).astype(bool)
    style = dispatch[:, None] % _STYLES
    result = _integers(noise, style, bit_size).astype(bits_dtype(bit_size))
    constant = np.array(taste.constants or (1,), np.uint64)[
        (noise >> 48) % (len(taste.constants) or 1)
    ]
    near = (constant + (noise >> 20) % 3 - 1).astype(result.dtype)
    takes_constant = (style == _CONSTANT_STYLE) & (noise & 16 != 0)
    result = np.where(takes_constant, near, result)
    if bit_size >= 16 and any(is_float):
        floats = _floats(noise, style, taste.special_floats).astype(f"f{bit_size // 8}")
        exact = constant.astype(result.dtype).view(floats.dtype)
        floats = np.where(takes_constant & (abs(exact) > 1e-4) & (abs(exact) < 1e4), exact, floats)
        result = np.where(is_float, floats.view(result.dtype), result)
    return result


def _integers(noise: Array, style: Array, bit_size: int) -> Array:
    number, choice = noise >> 8, noise & 7
    power = np.uint64(1) << (number % np.uint64(bit_size))
    top = 1 << bit_size - 1
    edge = np.array([0, 1, 2 * top - 1, top, top - 1, 2, 31, 32], np.uint64)[number & 7]
    mixed = np.select([choice < 3, choice < 4, choice < 5], [edge, power, power - 1], number & 15)
    wide = noise ^ (noise >> 32)
    styles = [number & 15, number & 255, number & 3, (number & 31) - 16]
    return np.choose(style, [*styles, number & 63, mixed, number & 1023, wide])


def _floats(noise: Array, style: Array, special: bool) -> Array:
    unit, pick = fraction(noise), (noise >> 8) & 7
    signed = 2 * unit - 1
    edge = np.where(noise & 1, _EDGE_FLOATS[pick], signed)
    rare = np.where(noise & 1, _SPECIAL_FLOATS[pick], edge) if special else 4 * unit
    styles = [np.rint(unit * 64) / 16, 2 * signed, unit, 8 * signed]
    return np.choose(style, [*styles, edge, rare, np.rint(4 * signed) + 0.0, 100 * signed])


class Source:
    """The contents of one piece of memory, made up as they are first read.

    Lowered loads have no type, so a place holds a float if its first reader takes it for one.
    Every run that shares the source then finds the same bytes there.
    """

    def __init__(self, salt: str, dispatches: Array, taste: Taste) -> None:
        self.salt, self.taste = salt, taste
        self.dispatches = dispatches  # of each row
        self.data = np.zeros((len(dispatches), 0), np.uint8)
        self.known = np.zeros(self.data.shape, bool)

    def read(self, rows: Array, columns: Array, bit_size: int, is_float: Sequence[bool]) -> Array:
        """The bytes at `columns`, which has those of one vector for each of `rows`."""
        missing = int(columns.max()) + 1 - self.data.shape[1]
        if missing > 0:
            padding = (0, 0), (0, max(missing, self.data.shape[1]))
            self.data, self.known = np.pad(self.data, padding), np.pad(self.known, padding)
        place = rows[:, None], columns
        known = self.known[place]
        if not known.all():
            noise = scramble(self.salt, rows[:, None], columns[:, :: byte_size(bit_size)])
            fresh = make_up(noise, self.dispatches[rows], bit_size, is_float, self.taste)
            self.data[place] = np.where(known, self.data[place], to_bytes(fresh))
            self.known[place] = True
        return self.data[place]
