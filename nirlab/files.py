"""Reading and writing users' files."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from typing import BinaryIO
lazy from pathlib import Path

from nirlab.errors import LimitError, NirlabError
from nirlab.limits import MAX_SHADER_BYTES

PathLike = str | os.PathLike[str]


@contextmanager
def reading(path: PathLike) -> Iterator[BufferedIOBase]:
    """Open a file for its bytes, decompressed if its name ends in `.gz`."""
    file = os.path.expanduser(path)
    try:
        with gzip.open(file) if file.endswith(".gz") else open(file, "rb") as stream:
            yield stream
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise NirlabError(f"cannot read {path}: {cause}") from None


def read_bytes(path: PathLike) -> bytes:
    with reading(path) as stream:
        return read_limited(stream, str(path))


def read_limited(stream: BufferedIOBase | BinaryIO, name: str) -> bytes:
    data = bytearray()
    while chunk := stream.read(1 << 20):
        data += chunk
        if len(data) > MAX_SHADER_BYTES:
            raise LimitError(f"{name} holds more than the limit of {MAX_SHADER_BYTES >> 20} MB")
    return bytes(data)


def decompress(data: bytes, name: str) -> bytes:
    """What gzip packed, for bytes with no file name to tell by. Other bytes stay as they are."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return read_limited(gzip.GzipFile(fileobj=BytesIO(data)), name)
    except (OSError, EOFError, zlib.error) as error:
        raise NirlabError(f"cannot read {name}: {error}") from None


def magic(what: str) -> bytes:
    """What a stored shader or trace starts with."""
    return f"nirlab {what}\0".encode()


def decode(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace")


def write_bytes(path: PathLike, data: bytes) -> None:
    """Write a file whole or not at all."""
    target = Path(path).expanduser()
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # A device or a pipe cannot be swapped for a file.
            return
        target = target.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}.part")
        try:
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise NirlabError(f"cannot write {path}: {error.strerror}") from None
