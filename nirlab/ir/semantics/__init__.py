"""What each opcode computes, on NumPy lanes. The folder and the interpreter share it."""

from nirlab.ir.semantics import conversions, floats, integers  # noqa: F401  (they fill the table)
from nirlab.ir.semantics.table import (
    MEANINGS,
    Array,
    bits_dtype,
    compute,
    evaluate,
    undefined_where,
)

__all__ = ["MEANINGS", "Array", "bits_dtype", "compute", "evaluate", "undefined_where"]
