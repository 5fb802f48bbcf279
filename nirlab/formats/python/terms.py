"""What an expression gives, and how it is converted and stored."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nirlab.formats.python.types import (
    BOOL,
    FLOAT,
    INT,
    MAX_ARRAY_SIZE,
    SubsetError,
    array_of,
    dtype_of,
    element_of,
    resized,
)
from nirlab.ir import Builder, Deref, Operand, Type
from nirlab.ir.types import vector_type
from nirlab.limits import MAX_TYPE_DEPTH


class Typed(NamedTuple):
    """A scalar or a vector. An SSA value has no type, so the compiler keeps one beside it."""

    operand: Operand
    type: Type


class Items(NamedTuple):
    """A tuple or a list as it is written, which is not stored anywhere yet."""

    terms: Sequence[Term]


# A number that is written out has no size until it meets a type. A deref is an array.
Term = bool | int | float | Typed | Deref | Items
_RANKS = {"bool": 0, "int": 1, "uint": 1, "float": 2}


def constant(value: Any) -> Term:
    """A number from Python, or lists and tuples of them."""
    pending = [value]
    for item in pending:  # The same list may stand in another many times, or in itself.
        if isinstance(item, (tuple, list)) or (isinstance(item, np.ndarray) and item.ndim):
            if len(pending) + len(item) > MAX_TYPE_DEPTH * MAX_ARRAY_SIZE:
                raise SubsetError(f"an array holds at most {MAX_ARRAY_SIZE} numbers")
            pending.extend(item)
    return _as_term(value)


def _as_term(value: Any) -> Term:
    value = value.tolist() if isinstance(value, (np.generic, np.ndarray)) else value
    if isinstance(value, (tuple, list)):
        return Items([_as_term(item) for item in value])
    if not isinstance(value, (int, float)):
        raise SubsetError(f"a shader has numbers and booleans, and no {type(value).__name__}")
    return value


def type_of(term: Term) -> Type:
    if isinstance(term, (Typed, Deref)):
        return term.type
    if isinstance(term, Items):
        if not term.terms:
            raise SubsetError("an array cannot be empty or grow: start with [0] * 4")
        first = type_of(term.terms[0])
        return array_of(common_type(term.terms) if first.is_vector else first, len(term.terms))
    return BOOL if isinstance(term, bool) else INT if isinstance(term, int) else FLOAT


def common_type(terms: Sequence[Term]) -> Type:
    """The type in which terms meet: as in Python, a bool becomes an int and an int a float."""
    types = [type_of(term) for term in terms]
    if other := next((type for type in types if not type.is_vector), None):
        raise SubsetError(f"this needs a number or a vector, and {other} is an array")
    widths = sorted({type.length for type in types} - {1})
    if len(widths) > 1:
        raise SubsetError(f"vectors of {widths[0]} and {widths[1]} components do not go together")
    width = max(widths, default=1)
    for bases, default in ((("float",), FLOAT), (("int", "uint"), INT)):
        rivals = [pair for pair in zip(terms, types, strict=True) if pair[1].base in bases]
        sized = list(dict.fromkeys(element_of(t) for term, t in rivals if isinstance(term, Typed)))
        if len(sized) > 1:
            raise SubsetError(f"{sized[0]} and {sized[1]} do not mix: convert one of them")
        if rivals:
            return resized(sized[0] if sized else default, width)
    return resized(BOOL, width)


def convert(b: Builder, term: Term, type: Type) -> Typed:
    """An explicit conversion. A scalar stays a scalar: the builder repeats it where needed."""
    if isinstance(term, (Deref, Items)):
        raise SubsetError(f"this needs {type}, and {type_of(term)} is an array")
    if not isinstance(term, Typed):
        try:
            number = {"float": float, "bool": bool}.get(type.base, int)(term)
        except OverflowError, ValueError:
            raise SubsetError(f"this number does not fit in {type}") from None
        return Typed(b.const(number, type.bit_size), element_of(type))
    source, target = term.type, resized(type, term.type.length)
    if source == target:
        return term
    if target.base == "bool":
        return Typed(b.alu("fneu" if source.base == "float" else "ine", term.operand, 0), target)
    if "float" in (source.base, target.base):
        op = f"{source.base[0]}2{target.base[0]}"
    elif source.bit_size == target.bit_size:
        return Typed(term.operand, target)
    else:
        op = {"bool": "b2i", "int": "i2i", "uint": "u2u"}[source.base]
    return Typed(b.alu(f"{op}{target.bit_size}", term.operand), target)


def promote(b: Builder, term: Term, type: Type) -> Typed:
    """An implicit conversion, which is refused where it would change the number."""
    scalar, source = element_of(type), type_of(term)
    rise = _RANKS.get(type.base, 0) - _RANKS.get(source.base, 0)
    if rise < 0 or (rise == 0 and isinstance(term, Typed) and element_of(source) != scalar):
        is_truncation = source.base == "float" and type == INT
        advice = "use int(...), or // to divide" if is_truncation else "convert it"
        raise SubsetError(f"this is {source} where {type} is needed: {advice}")
    if isinstance(term, int) and type.base in ("int", "uint"):
        limits = np.iinfo(dtype_of(type))
        if not limits.min <= term <= limits.max:
            raise SubsetError(f"{term} does not fit in {scalar} ({limits.min} to {limits.max})")
    return convert(b, term, type)


def exactly(b: Builder, term: Term, type: Type) -> Operand:
    """The term as a value of that very type. A tuple of numbers can stand for a vector."""
    if isinstance(term, Items) and len(term.terms) == type.length > 1:
        return b.vec([exactly(b, part, element_of(type)) for part in term.terms])
    if type_of(term).is_vector and type_of(term).length != type.length:
        raise SubsetError(f"this is {type_of(term)} where {type} is needed")
    return promote(b, term, type).operand


def truth(b: Builder, term: Term) -> Typed:
    type = type_of(term)
    if not type.is_vector or type.length > 1:
        raise SubsetError(f"{type} is neither true nor false; for a vector, use any() or all()")
    return convert(b, term, BOOL)


def swizzle(term: Typed, channels: Sequence[int]) -> Typed:
    type = vector_type(term.type.base, term.type.bit_size, len(channels))
    return Typed(term.operand.swizzled(channels), type)


def read(b: Builder, place: Deref) -> Term:
    return Typed(b.load(place), place.type) if place.type.is_vector else place


def parts(b: Builder, term: Term) -> Sequence[Term]:
    """What unpacking gives: the items of a tuple, an array or a vector."""
    if isinstance(term, Items):
        return term.terms
    if isinstance(term, Deref):
        return [read(b, b.deref_array(term, index)) for index in range(term.type.length)]
    if isinstance(term, Typed) and term.type.length > 1:
        return [swizzle(term, [channel]) for channel in range(term.type.length)]
    raise SubsetError(f"one {type_of(term)} has no parts")


def store(b: Builder, place: Deref, term: Term) -> None:
    """Write a value, or copy an array element by element."""
    if place.type.is_vector:
        b.store(place, exactly(b, term, place.type))
        return
    items = parts(b, term) if isinstance(term, (Items, Deref)) else ()
    if len(items) != place.type.length:
        raise SubsetError(f"this is {type_of(term)} where {place.type} is needed")
    for index, item in enumerate(items):
        store(b, b.deref_array(place, index), item)


def temporary(b: Builder, name: str, type: Type, term: Term) -> Deref:
    place = b.deref_var(b.local(name, type))
    store(b, place, term)
    return place


def in_memory(b: Builder, name: str, term: Term) -> Deref:
    """The term as an array, so that a value can index it."""
    if isinstance(term, Deref):
        return term
    items = Items(parts(b, term))
    return temporary(b, name, type_of(items), items)
