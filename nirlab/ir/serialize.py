"""Stores records as bytes.

The bytes are a magic string, a version, and zlib-compressed JSON, whose checksum catches damage.
The JSON is a table with a row for each distinct tuple: its type's name, then its items. An item
that is itself a tuple is `[row]`, so what snapshots share is stored once. The order of each
record's fields is part of the format.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nirlab.collector import without_collection
from nirlab.errors import Fault, LimitError, NirlabError
from nirlab.files import magic
from nirlab.ir import records
from nirlab.ir.events import Event, Reason
from nirlab.ir.instrs import DerefAttrs, TexAttrs
from nirlab.ir.metadata import Metadata
from nirlab.ir.schema import check_records
from nirlab.ir.shader import Shader
from nirlab.ir.types import Member, Type
from nirlab.ir.variables import Constant, Variable
from nirlab.limits import MAX_SHADER_BYTES, MAX_UNPACKED_BYTES

VERSION = 1
_PIECE = 1 << 14  # zlib packs at most a thousandfold
_RECORD_TYPES: dict[str, Any] = {
    cls.__name__: cls
    for cls in (
        *(records.Snapshot, records.Header, records.Source, records.FunctionRecord, records.Param),
        *(records.BlockRecord, records.IfRecord, records.LoopRecord, records.InstrRecord),
        *(records.Notes, DerefAttrs, TexAttrs, Variable, Constant, Type, Member),
        *(Event, Reason, Fault),
    )
}


@without_collection()
def serialize(shader: Shader) -> bytes:
    return pack("shader", shader.snapshot())


@without_collection()
def deserialize(data: bytes) -> Shader:
    snapshot = unpack("shader", data)
    with reporting_damage("shader"):
        if not isinstance(snapshot, records.Snapshot):
            raise ValueError("it holds no shader")
        shader = Shader(snapshot)
        str(shader)  # Printing follows every reference, so damage shows now and not in a pass.
    return shader


def pack(what: str, value: tuple[Any, ...]) -> bytes:
    """Bytes for a tuple of records, tuples, strings, numbers and Metadata flags."""
    table: list[list[Any]] = []
    rows: dict[int, list[int]] = {}

    def encode(record: tuple[Any, ...]) -> list[int]:
        """Records nest a few levels deep, however deep the code does."""
        row: list[Any] = ["" if type(record) is tuple else type(record).__name__]
        for item in record:
            if isinstance(item, tuple):
                item = rows.get(id(item)) or encode(item)
            elif type(item) is Metadata:
                item = {"metadata": int(item)}
            row.append(item)
        rows[id(record)] = place = [len(table)]
        table.append(row)
        return place

    with without_collection():
        encode(value)
        rows.clear()
        text = json.dumps(table, separators=(",", ":"), check_circular=False).encode()
    data = magic(what) + VERSION.to_bytes(2, "little") + zlib.compress(text, 3)
    if len(text) > MAX_UNPACKED_BYTES or len(data) > MAX_SHADER_BYTES:
        raise _too_large(what)  # Or it would be stored, and never open.
    return data


def unpack(what: str, data: bytes) -> Any:
    prefix = magic(what)
    if not isinstance(data, (bytes, bytearray)) or not data.startswith(prefix):
        raise NirlabError(f"these bytes are not a {what} that nirlab stored")
    version = int.from_bytes(data[len(prefix) : len(prefix) + 2], "little")
    if version != VERSION:
        raise NirlabError(
            f"this {what} is damaged or from a newer nirlab: its format version is {version}, "
            f"and this nirlab reads version {VERSION}"
        )
    with reporting_damage(what), without_collection():
        packed = data[len(prefix) + 2 :]
        _check_size(what, packed)
        return _decode(json.loads(zlib.decompress(packed)))


def _check_size(what: str, packed: bytes) -> None:
    """Unpack without keeping anything, so that a refusal needs no memory."""
    inflater, size = zlib.decompressobj(), 0
    for start in range(0, len(packed), _PIECE):
        size += len(inflater.decompress(packed[start : start + _PIECE]))
        if size > MAX_UNPACKED_BYTES:
            raise _too_large(what)
    if not inflater.eof or inflater.unused_data:
        raise ValueError("it is cut off, or has bytes added")


def _too_large(what: str) -> LimitError:
    return LimitError(
        f"this {what} is past the limit of {MAX_SHADER_BYTES >> 20} MB stored, "
        f"or {MAX_UNPACKED_BYTES >> 20} MB unpacked"
    )


def _decode(table: list[Any]) -> Any:
    """Each row gives way to its value, so that the two are not in memory together."""
    by_type: dict[str, list[Any]] = {name: [] for name in _RECORD_TYPES}
    values: list[Any] = []
    for position, (name, *row) in enumerate(table):
        table[position] = None
        items = [
            values[item[0]]
            if type(item) is list
            else (Metadata(item["metadata"]) if type(item) is dict else item)
            for item in row
        ]
        value = _RECORD_TYPES[name](*items) if name else tuple(items)
        if name:
            by_type[name].append(value)
        values.append(records.NO_NOTES if name == "Notes" and not any(value) else value)
    for name, found in by_type.items():
        if found:
            check_records(_RECORD_TYPES[name], found)
    return values[-1]


@contextmanager
def reporting_damage(what: str) -> Iterator[None]:
    """Whatever goes wrong while stored data is turned into nodes, the data is the cause."""
    try:
        yield
    except LimitError:
        raise
    except MemoryError:
        raise LimitError(f"there is not enough memory to open this {what}") from None
    except Exception as error:
        raise NirlabError(f"this stored {what} is damaged: {error}") from None
