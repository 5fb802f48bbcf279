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
_ROWS_IN_A_BATCH = 512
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
    table = _TableWriter(what)
    with without_collection():
        table.add(value)
        return table.finish()


class _TableWriter:
    """Compresses rows a batch at a time. A whole table would be several times the shader's size."""

    def __init__(self, what: str) -> None:
        self.what = what
        self.places: dict[int, int] = {}  # by the address of the tuple
        self.batch: list[list[Any]] = []
        self.deflater = zlib.compressobj(3)
        self.pieces = [magic(what), VERSION.to_bytes(2, "little")]
        self.unpacked_size = 0

    def add(self, record: tuple[Any, ...]) -> int:
        """Returns its row. Records nest a few levels deep, however deep the code does."""
        places = self.places
        row: list[Any] = ["" if type(record) is tuple else type(record).__name__]
        for item in record:
            if isinstance(item, tuple):
                place = places.get(id(item))
                item = [self.add(item) if place is None else place]
            elif type(item) is Metadata:
                item = {"metadata": int(item)}
            row.append(item)
        if len(self.batch) == _ROWS_IN_A_BATCH:
            self._write_batch(",")
        self.batch.append(row)
        places[id(record)] = place = len(places)
        return place

    def finish(self) -> bytes:
        self._write_batch("]")
        data = b"".join([*self.pieces, self.deflater.flush()])
        if self.unpacked_size > MAX_UNPACKED_BYTES or len(data) > MAX_SHADER_BYTES:
            raise _too_large(self.what)  # Or it would be stored, and never open.
        return data

    def _write_batch(self, ending: str) -> None:
        rows = json.dumps(self.batch, separators=(",", ":"), check_circular=False)
        text = (rows[1 if self.unpacked_size else 0 : -1] + ending).encode()
        self.unpacked_size += len(text)
        self.pieces.append(self.deflater.compress(text))
        self.batch.clear()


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
