"""The table of what each opcode computes, and the one way to evaluate it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nirlab.errors import NirlabError
from nirlab.ir.opcodes import Opcode, opcode

type Array = NDArray[Any]


class Meaning(NamedTuple):
    help: str
    compute: Callable[..., Any]  # takes arrays of the signature's types
    undefined: Callable[..., Any] | None  # where NIR leaves the result open


MEANINGS: dict[str, Meaning] = {}


def define(
    names: str, help: str, compute: Callable[..., Any], undefined: Callable[..., Any] | None = None
) -> None:
    for name in names.split():
        MEANINGS[name] = Meaning(help, compute, undefined)


@cache
def bits_dtype(bit_size: int) -> np.dtype[Any]:
    """How values of that size are held: as unsigned bit patterns, or bool for 1 bit."""
    return np.dtype(bool if bit_size == 1 else f"u{bit_size // 8}")


def bit_size_of(array: Array) -> int:
    return 1 if array.dtype == bool else array.itemsize * 8


def evaluate(op: str, *sources: Any) -> Array:
    """Apply one opcode to bit patterns; the last axis holds components, and any others lanes."""
    signature = opcode(op)
    if signature is None or op not in MEANINGS:
        raise NirlabError(f"nirlab does not know what the opcode {op} computes")
    if len(sources) != len(signature.inputs):
        raise NirlabError(f"{op} takes {len(signature.inputs)} sources, not {len(sources)}")
    arrays = [np.atleast_1d(source) for source in sources]
    shared = {
        bit_size_of(a) for a, t in zip(arrays, signature.inputs, strict=True) if not t.bit_size
    }
    if len(shared) > 1:
        raise NirlabError(f"the sources of {op} must have one bit size, not {sorted(shared)}")
    for position, (array, type) in enumerate(zip(arrays, signature.inputs, strict=True)):
        size = bit_size_of(array)
        if array.dtype.kind not in "buif" or size > 64 or (type.base == "float" and size < 16):
            raise NirlabError(f"source {position} of {op} cannot be an array of {array.dtype}")
        if type.bit_size not in (0, size):
            raise NirlabError(f"source {position} of {op} has {size} bits, not {type.bit_size}")
        if type.num_components not in (0, array.shape[-1]):
            raise NirlabError(f"source {position} of {op} needs {type.num_components} components")
    try:
        with np.errstate(all="ignore"):
            return compute(signature, arrays)
    except ValueError:
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise NirlabError(f"the sources of {op} have shapes that do not match: {shapes}") from None


def compute(signature: Opcode, sources: Sequence[Array]) -> Array:
    """`evaluate` for sources known to fit. The caller silences NumPy's warnings."""
    output = signature.output
    bit_size = output.bit_size or next(
        bit_size_of(source)
        for source, type in zip(sources, signature.inputs, strict=True)
        if not type.bit_size
    )
    result: Array = MEANINGS[signature.name].compute(*_typed(signature, sources))
    if bit_size == 1:
        return result if result.dtype == bool else (result.astype(np.uint8) & 1).astype(bool)
    if output.base == "bool":  # A wide boolean is all ones when true.
        return -result.astype(bits_dtype(bit_size))
    return result.astype(_dtype(output.base, bit_size), copy=False).view(bits_dtype(bit_size))


def undefined_where(signature: Opcode, sources: Sequence[Array]) -> Array | None:
    """A mask of the results that may be anything, or None if the opcode has no such inputs."""
    rule = MEANINGS[signature.name].undefined
    return None if rule is None else rule(*_typed(signature, sources))


@cache
def _dtype(base: str, bit_size: int) -> np.dtype[Any]:
    return np.dtype(f"{base}{bit_size}")


def _typed(signature: Opcode, sources: Sequence[Array]) -> list[Array]:
    typed: list[Array] = []
    for source, type in zip(sources, signature.inputs, strict=True):
        if type.base == "bool":
            typed.append(source.astype(bool, copy=False))
        elif source.dtype == bool:  # As a signed integer, a set bit is -1.
            typed.append(-source.astype(np.int8) if type.base == "int" else source.astype(np.uint8))
        else:
            typed.append(source.view(_dtype(type.base, source.itemsize * 8)))
    return typed
