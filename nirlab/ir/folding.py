"""One opcode, evaluated on constants."""

from functools import lru_cache

lazy import numpy as np

lazy from nirlab.ir.semantics import MEANINGS, bits_dtype, evaluate


@lru_cache(maxsize=4096)
def fold(op: str, *sources: tuple[int, tuple[int, ...]]) -> tuple[int, ...] | None:
    """The bit patterns that `op` gives for sources that are each (bit size, bit patterns).

    None if nirlab does not know what `op` computes.
    """
    if op not in MEANINGS:
        return None
    arrays = [np.array(values, bits_dtype(bit_size)) for bit_size, values in sources]
    return tuple(map(int, evaluate(op, *arrays)))
