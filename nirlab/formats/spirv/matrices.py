"""Matrix arithmetic. NIR has none, so a matrix is a tuple of column vectors."""

from collections.abc import Sequence
from functools import cache

from nirlab.formats.spirv.arithmetic import dot
from nirlab.formats.spirv.binary import DamagedError, Inst
from nirlab.formats.spirv.composites import channels
from nirlab.formats.spirv.context import Context, Data, as_parts, as_value, handles
from nirlab.ir import Builder, Operand, Value

Indices = tuple[int, ...]


def _columns(context: Context, id: int) -> list[Value]:
    if context.type_of(id).kind != "matrix":
        raise DamagedError(f"%{id} is not a matrix")
    return [as_value(column) for column in as_parts(context.data(id))]


def _transform(b: Builder, columns: Sequence[Value], vector: Value) -> Value:
    (first, weight), *terms = zip(columns, channels(vector), strict=True)
    total = b.fmul(first, weight)
    for column, weight in terms:
        is_exact = "exact" in b.flags
        total = b.fadd(total, b.fmul(column, weight)) if is_exact else b.ffma(column, weight, total)
    return total


@handles("MatrixTimesScalar")
def _times_scalar(context: Context, inst: Inst) -> Data:
    matrix, scalar = inst.operands
    factor = context.value(scalar)
    return tuple(context.b.fmul(column, factor) for column in _columns(context, matrix))


@handles("MatrixTimesVector")
def _times_vector(context: Context, inst: Inst) -> Data:
    matrix, vector = inst.operands
    return _transform(context.b, _columns(context, matrix), context.value(vector))


@handles("VectorTimesMatrix")
def _row_times(context: Context, inst: Inst) -> Data:
    vector, matrix = inst.operands
    b, row = context.b, context.value(vector)
    return b.vec([dot(b, row, column) for column in _columns(context, matrix)])


@handles("MatrixTimesMatrix")
def _times_matrix(context: Context, inst: Inst) -> Data:
    left, right = (_columns(context, id) for id in inst.operands)
    return tuple(_transform(context.b, left, column) for column in right)


@handles("OuterProduct")
def _outer_product(context: Context, inst: Inst) -> Data:
    column, row = context.values(inst.operands)
    return tuple(context.b.fmul(column, weight) for weight in channels(row))


@handles("Transpose")
def _transpose(context: Context, inst: Inst) -> Data:
    (matrix,) = inst.operands
    rows = zip(*map(channels, _columns(context, matrix)), strict=True)
    return tuple(context.b.vec(row) for row in rows)


@handles("ExtInst GLSL.std.450 Determinant", "ExtInst GLSL.std.450 MatrixInverse")
def _determinant_or_inverse(context: Context, inst: Inst) -> Data:
    (matrix,) = inst.operands
    b, entries = context.b, [channels(column) for column in _columns(context, matrix)]
    everything = tuple(range(len(entries)))

    @cache
    def minor(columns: Indices, rows: Indices) -> Operand:
        """The determinant of these columns and rows, expanded along the first column."""
        if len(rows) == 1:
            return entries[columns[0]][rows[0]]
        terms = [b.fmul(entries[columns[0]][r], minor(columns[1:], _drop(rows, r))) for r in rows]
        total = terms[0]
        for position, term in enumerate(terms[1:]):
            total = b.fadd(total, term) if position % 2 else b.fsub(total, term)
        return total

    def cofactor(column: int, row: int) -> Operand:
        size = minor(_drop(everything, column), _drop(everything, row))
        return b.fneg(size) if (column + row) % 2 else size

    determinant = b.value(minor(everything, everything))
    if inst.op.endswith("Determinant"):
        return determinant
    scale = b.frcp(determinant)
    return tuple(b.fmul(b.vec([cofactor(i, j) for i in everything]), scale) for j in everything)


def _drop(indices: Indices, unwanted: int) -> Indices:
    return tuple(index for index in indices if index != unwanted)
