"""The functions of Python and of `math` that a shader can call."""

import ast
import inspect
import math
from collections.abc import Callable, Sequence
from functools import partial, reduce

from nirlab.formats.python.operators import binary
from nirlab.formats.python.terms import (
    Items,
    Term,
    Typed,
    common_type,
    convert,
    parts,
    promote,
    swizzle,
    truth,
    type_of,
)
from nirlab.formats.python.types import BOOL, INT, SubsetError, find_type, resized
from nirlab.ir import Builder, Deref, Type


def _construct(type: Type, b: Builder, first: Term, *others: Term) -> Term:
    """`float(n)`, `vec3(0.0)` or `vec4(v.xy, 0, 1)`."""
    if not type.is_vector:
        raise SubsetError("write an array as a list: [0] * 4")
    if not others and isinstance(first, Typed) and first.type.length == type.length:
        return convert(b, first, type)
    scalars = [
        scalar
        for term in (first, *others)
        for scalar in (parts(b, term) if type_of(term).element else [term])
    ]
    if len(scalars) not in (1, type.length):
        raise SubsetError(f"{type} cannot be made of {len(scalars)} components")
    converted = [convert(b, scalar, type) for scalar in scalars]
    if any(scalar.type.length > 1 for scalar in converted):
        raise SubsetError(f"{type} cannot be made of an array of vectors")
    if len(converted) == 1:
        return swizzle(converted[0], [0] * type.length)
    return Typed(b.vec([scalar.operand for scalar in converted]), type)


def _abs(b: Builder, term: Term) -> Term:
    value = promote(b, term, common_type([term, 0]))
    if value.type.base == "uint":
        return value
    return Typed(b.alu(f"{value.type.base[0]}abs", value.operand), value.type)


def _extreme(name: str, b: Builder, first: Term, *others: Term) -> Term:
    terms = (first, *others) if others else parts(b, first)
    type = common_type([*terms, 0])
    operands = [promote(b, term, type).operand for term in terms]
    return Typed(reduce(partial(b.alu, type.base[0] + name), operands), type)


def _sum(b: Builder, term: Term) -> Term:
    return reduce(partial(binary, b, ast.Add), parts(b, term) or [0])


def _quantify(kind: type, b: Builder, term: Term) -> Term:
    truths: list[Term] = [truth(b, part) for part in parts(b, term)]
    return reduce(partial(binary, b, kind), truths or [kind is ast.BitAnd])


def _len(b: Builder, term: Term) -> Term:
    return term.type.length if isinstance(term, Deref) else len(parts(b, term))


def copy_array(b: Builder, term: Term) -> Term:
    return Items([copy_array(b, p) if isinstance(p, Deref) else p for p in parts(b, term)])


def _real(op: str, b: Builder, term: Term) -> Typed:
    value = promote(b, term, common_type([term, 0.0]))
    return Typed(b.alu(op, value.operand), value.type)


def _whole(op: str, b: Builder, term: Term) -> Term:
    if common_type([term]).base != "float":
        return term
    rounded = _real(op, b, term)
    return convert(b, rounded, resized(INT, rounded.type.length))


def _isnan(b: Builder, term: Term) -> Term:
    value = promote(b, term, common_type([term, 0.0]))
    test = b.fneu(value.operand, value.operand)
    test.set(attrs=("exact", "nan"))  # Or the optimiser may take x != x to be false.
    return Typed(test, resized(BOOL, value.type.length))


_FUNCTIONS: dict[object, Callable[..., Term]] = {
    abs: _abs,
    min: partial(_extreme, "min"),
    max: partial(_extreme, "max"),
    sum: _sum,
    any: partial(_quantify, ast.BitOr),
    all: partial(_quantify, ast.BitAnd),
    len: _len,
    list: copy_array,
    divmod: lambda b, x, y: Items([binary(b, ast.FloorDiv, x, y), binary(b, ast.Mod, x, y)]),
    pow: lambda b, x, y: binary(b, ast.Pow, x, y),
    round: partial(_whole, "fround_even"),
    math.floor: partial(_whole, "ffloor"),
    math.ceil: partial(_whole, "fceil"),
    math.trunc: partial(_whole, "ftrunc"),
    math.fabs: partial(_real, "fabs"),
    math.sqrt: partial(_real, "fsqrt"),
    math.sin: partial(_real, "fsin"),
    math.cos: partial(_real, "fcos"),
    math.exp2: partial(_real, "fexp2"),
    math.log2: partial(_real, "flog2"),
    math.exp: lambda b, x: _real("fexp2", b, binary(b, ast.Mult, x, math.log2(math.e))),
    math.log: lambda b, x: binary(b, ast.Mult, _real("flog2", b, x), math.log(2)),
    math.isnan: _isnan,
}


def call_library(b: Builder, function: object, name: str, arguments: Sequence[Term]) -> Term:
    type = find_type(function)
    build = partial(_construct, type) if type else _FUNCTIONS[function]
    try:
        inspect.signature(build).bind(b, *arguments)
    except TypeError:
        raise SubsetError(f"in a shader, {name} does not take {len(arguments)} arguments") from None
    return build(b, *arguments)


def is_in_library(function: object) -> bool:
    return find_type(function) is not None or any(function is known for known in _FUNCTIONS)
