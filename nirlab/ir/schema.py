"""Checks that records from stored bytes hold what their annotations say, a field at a time."""

import typing
from collections.abc import Sequence
from itertools import chain
from types import NoneType, UnionType
from typing import Any, Literal

from nirlab.ir.instrs import DerefAttrs, Indices, TexAttrs
from nirlab.ir.records import InstrRecord
from nirlab.ir.values import IDENTITY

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


def check_records(record_type: type, records: Sequence[Any]) -> None:
    """Raises ValueError. Of the records inside these, only the types are checked."""
    hints, columns = typing.get_type_hints(record_type), zip(*records, strict=True)
    for (name, hint), column in zip(hints.items(), columns, strict=False):
        if not _fit(column, hint):
            raise ValueError(f"the {name} of a {record_type.__name__} has the wrong type")
    if record_type is InstrRecord:
        _check_instrs(records)


def _check_instrs(records: Sequence[InstrRecord]) -> None:
    if not all(0 <= width < len(IDENTITY) for width in {r.num_components for r in records}):
        raise ValueError("a value has more components than any can")
    for kind in {record.kind for record in records}:
        attrs, tag = _BY_KIND[kind]
        instrs = [record for record in records if record.kind == kind]
        tags = [tag for record in instrs for tag in record.tags]
        if not _fit([record.attrs for record in instrs], attrs) or not _fit(tags, tag):
            raise ValueError(f"an instruction holds what no {kind} instruction can")


def _fit(values: Sequence[Any], hint: Any) -> bool:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any or not values:
        return True
    if origin is Literal:
        return all(value in arguments for value in values)
    types = set(map(type, values))
    if origin is UnionType:
        groups = [[value for value in values if type(value) is each] for each in types]
        return all(any(_fit(group, choice) for choice in arguments) for group in groups)
    if types != {origin or hint or NoneType}:
        return False
    if origin is None:
        return True
    if arguments[-1] is ...:
        return _fit([*chain.from_iterable(values)], arguments[0])
    lengths, columns = set(map(len, values)), zip(*values, strict=True)
    return lengths == {len(arguments)} and all(map(_fit, columns, arguments, strict=True))
