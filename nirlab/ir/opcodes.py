"""ALU opcodes: their signatures. `semantics` says what each computes."""

import re
from functools import cache
from typing import NamedTuple

from nirlab.ir.tables import read_table

VECTOR_SIZES = (1, 2, 3, 4, 5, 8, 16)
BIT_SIZES = (1, 8, 16, 32, 64)

_ROWS = read_table("opcodes.txt")
OPCODE_NAMES = _ROWS.keys()


class AluType(NamedTuple):
    base: str  # float, int, uint or bool
    bit_size: int  # 0: any, the same for all such operands
    num_components: int  # 0: as many as the result has


class Opcode(NamedTuple):
    name: str
    output: AluType
    inputs: tuple[AluType, ...]
    commutative: bool  # in its first two sources


@cache
def _alu_type(word: str) -> AluType:
    base, bit_size, num_components = re.findall(r"([a-z]+?)(\d*)(?:x(\d+))?$", word)[0]
    return AluType(base, int(bit_size or 0), int(num_components or 0))


@cache
def opcode(name: str) -> Opcode | None:
    """The opcode's signature, or None for one that nirlab does not know."""
    row = _ROWS.get(name)
    if row is None:
        return None
    output, *inputs = map(_alu_type, row.removesuffix("*").split())
    return Opcode(name, output, tuple(inputs), row.endswith("*"))


def vec_op(num_components: int) -> str:
    """The opcode that gathers that many scalars."""
    return f"vec{num_components}" if num_components > 1 else "mov"


COPY_OPS = frozenset(map(vec_op, VECTOR_SIZES))
