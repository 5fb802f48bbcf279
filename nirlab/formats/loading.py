"""`load`: picks the reader for a file."""

from __future__ import annotations

from nirlab.files import PathLike, decode, read_bytes
from nirlab.formats.text import parse
from nirlab.ir import Shader
from nirlab.ir.serialize import deserialize, magic


def load(path: PathLike) -> Shader:
    """Read the shader in a file, which may be compressed with gzip."""
    return load_bytes(read_bytes(path), str(path))


def load_bytes(data: bytes, name: str) -> Shader:
    """Read a shader from what a file called `name` holds."""
    if data.startswith(magic("shader")):
        return deserialize(data)
    return parse(decode(data), name)
