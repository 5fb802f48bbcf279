"""Checks that a record from stored bytes holds what its annotations say."""

from __future__ import annotations

import typing
from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, Literal

from nirlab.ir.instrs import DerefAttrs, Indices, TexAttrs
from nirlab.ir.records import InstrRecord

_Test = Callable[[Any], bool]

# For each kind of instruction: its attrs, and its sources' tags.
_BY_KIND: dict[str, tuple[Any, Any]] = {
    "alu": (tuple[str, ...], tuple[int, ...] | None),
    "const": (tuple[int, ...], None),
    "undef": (None, None),
    "intrinsic": (Indices, None),
    "deref": (DerefAttrs, None),
    "tex": (TexAttrs, str),
    "call": (str, str | None),
    "parallel_copy": (None, None),
    "phi": (None, int),
    "jump": (tuple[int, ...], None),
}


def check_record(record: Any) -> None:
    """Raises ValueError. Records inside this one are taken to be checked already."""
    for (name, fits), value in zip(_field_tests(record.__class__), record, strict=True):
        if not fits(value):
            raise ValueError(f"the {name} of a {type(record).__name__} has the wrong type")
    if isinstance(record, InstrRecord):
        attrs, tag = map(_test, _BY_KIND[record.kind])
        if not attrs(record.attrs) or not all(map(tag, record.tags)):
            raise ValueError(f"a {record.op} holds what no {record.kind} instruction can")


@cache
def _field_tests(record_type: type) -> list[tuple[str, _Test]]:
    return [(name, _test(hint)) for name, hint in typing.get_type_hints(record_type).items()]


@cache
def _test(hint: Any) -> _Test:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any:
        return lambda _: True
    if origin is Literal:
        return lambda value: value in arguments
    if origin is None:
        wanted = type(None) if hint is None else hint
        return lambda value: type(value) is wanted
    tests = [_test(argument) for argument in arguments if argument is not ...]
    if origin in (typing.Union, UnionType):
        return lambda value: any(fits(value) for fits in tests)
    if arguments[-1] is ...:
        return lambda value: type(value) is tuple and all(map(tests[0], value))
    return lambda value: (
        type(value) is tuple
        and len(value) == len(tests)
        and all(fits(item) for fits, item in zip(tests, value, strict=True))
    )
