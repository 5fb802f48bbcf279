"""Python's operators as NIR opcodes."""

import ast
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from nirlab.formats.python.terms import Term, Typed, common_type, convert, promote, type_of
from nirlab.formats.python.types import BOOL, FLOAT, INT, UINT, SubsetError, element_of, resized
from nirlab.ir import Builder, Operand, Type

_LARGEST_POWER = 1024


class Operator(NamedTuple):
    symbol: str
    fold: Callable[[Any, Any], Any]  # what it does to two numbers that are written out
    int: str = ""
    uint: str = ""
    float: str = ""
    bool: str = ""


BINARY: dict[type, Operator] = {
    ast.Add: Operator("+", operator.add, "iadd", "iadd", "fadd"),
    ast.Sub: Operator("-", operator.sub, "isub", "isub", "fsub"),
    ast.Mult: Operator("*", operator.mul, "imul", "imul", "fmul"),
    ast.Div: Operator("/", operator.truediv, float="fdiv"),
    ast.FloorDiv: Operator("//", operator.floordiv, "idiv", "udiv", "fdiv"),
    ast.Mod: Operator("%", operator.mod, "imod", "umod", "fmod"),
    ast.Pow: Operator("**", operator.pow, "imul", "imul", "fpow"),
    ast.MatMult: Operator("@", operator.matmul, float="fdot"),
    ast.LShift: Operator("<<", operator.lshift, "ishl", "ishl"),
    ast.RShift: Operator(">>", operator.rshift, "ishr", "ushr"),
    ast.BitAnd: Operator("&", operator.and_, "iand", "iand", bool="iand"),
    ast.BitOr: Operator("|", operator.or_, "ior", "ior", bool="ior"),
    ast.BitXor: Operator("^", operator.xor, "ixor", "ixor", bool="ixor"),
    ast.Eq: Operator("==", operator.eq, "ieq", "ieq", "feq", "ieq"),
    ast.NotEq: Operator("!=", operator.ne, "ine", "ine", "fneu", "ine"),
    ast.Lt: Operator("<", operator.lt, "ilt", "ult", "flt"),
    ast.GtE: Operator(">=", operator.ge, "ige", "uge", "fge"),
}
# NIR has only < and >=. The other two swap their operands.
_MIRRORED: dict[type, type] = {ast.Gt: ast.Lt, ast.LtE: ast.GtE}


def binary(b: Builder, kind: type, left: Term, right: Term) -> Term:
    if kind in _MIRRORED:
        kind, left, right = _MIRRORED[kind], right, left
    if kind not in BINARY:
        raise SubsetError("a shader has no `is` or `in`: compare with == and !=")
    entry = BINARY[kind]
    if isinstance(left, (int, float)) and isinstance(right, (int, float)):
        return _fold(entry, left, right)
    type = _operand_type(entry, left, right)
    op: str = getattr(entry, type.base)
    if not op or (kind is ast.MatMult and type.length == 1):
        raise SubsetError(f"`{entry.symbol}` does not work on {type}")
    x = promote(b, left, type).operand
    if kind is ast.Pow and (type.base != "float" or (isinstance(right, int) and right > 0)):
        return Typed(_power(b, x, right, type), type)
    if kind in (ast.LShift, ast.RShift):
        return Typed(b.alu(op, x, convert(b, right, UINT).operand), type)
    y = promote(b, right, type).operand
    if kind is ast.MatMult:
        return Typed(b.alu(f"{op}{type.length}", x, y), element_of(type))
    result: Operand = b.alu(op, x, y)
    if kind is ast.FloorDiv and type.base == "float":
        result = b.ffloor(result)
    elif kind is ast.FloorDiv and type.base == "int":
        # idiv rounds towards zero and Python down. They differ just when their remainders do.
        result = b.isub(result, b.alu(f"b2i{type.bit_size}", b.ine(b.irem(x, y), b.imod(x, y))))
    return Typed(result, resized(BOOL, type.length) if issubclass(kind, ast.cmpop) else type)


def _operand_type(entry: Operator, left: Term, right: Term) -> Type:
    is_shift = entry.symbol in ("<<", ">>")
    if is_shift and type_of(right).base in ("int", "uint") and type_of(right).length == 1:
        if isinstance(right, int) and not 0 <= right < max(type_of(left).bit_size, 32):
            raise SubsetError(f"{type_of(left)} cannot be shifted by {right}")
        right = 0 if isinstance(left, Typed) else right
    type = common_type([left, right])
    if entry.symbol == "/" and type.base != "float":
        return resized(FLOAT, type.length)
    return resized(INT, type.length) if type.base == "bool" and not entry.bool else type


def _fold(entry: Operator, left: float, right: float) -> Term:
    try:
        if entry.symbol in ("**", "<<") and abs(right) > _LARGEST_POWER:
            raise OverflowError("the number is too large")
        result = entry.fold(left, right)
        float(result)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise SubsetError(f"this cannot be computed: {error}") from None
    return result  # type: ignore[no-any-return]


def _power(b: Builder, base: Operand, exponent: Term, type: Type) -> Operand:
    """Square and multiply."""
    if not isinstance(exponent, int) or exponent < 1:
        raise SubsetError("an integer's exponent must be a positive constant; or convert to float")
    op, result = "fmul" if type.base == "float" else "imul", base
    for digit in f"{exponent:b}"[1:]:
        result = b.alu(op, result, result)
        if digit == "1":
            result = b.alu(op, result, base)
    return result


def unary(b: Builder, kind: type, term: Term) -> Term:
    """`+`, `-` and `~`."""
    type = common_type([term, 0])
    if kind is ast.Invert and type.base == "float":
        raise SubsetError(f"`~` does not work on {type}")
    if isinstance(term, (int, float)):
        return ~int(term) if kind is ast.Invert else -term if kind is ast.USub else +term
    value = promote(b, term, type)
    if kind is ast.UAdd:
        return value
    op = "inot" if kind is ast.Invert else "fneg" if type.base == "float" else "ineg"
    return Typed(b.alu(op, value.operand), type)
