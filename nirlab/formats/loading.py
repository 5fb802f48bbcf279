"""`load`: picks the reader for a file, by what it holds and, failing that, by its name."""

import os
import re

from nirlab.errors import NirlabError
from nirlab.files import PathLike, decode, decompress, magic, read_bytes
from nirlab.formats.stages import SUFFIXES, supported_stage
from nirlab.formats.text import parse
from nirlab.ir import Shader
lazy from nirlab.formats.glsl import compile_glsl, compile_hlsl
lazy from nirlab.formats.spirv import read_spirv
lazy from nirlab.ir.serialize import deserialize

_SPIRV_MAGICS = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")
# A Mesa log may quote the GLSL too, so any sign of NIR decides.
_NIR = re.compile(rb"shader: MESA_SHADER_|decl_function |impl \S+ \{|block (?:b|block_)\d+:")
_GLSL = re.compile(rb"#[ \t]*version[ \t]+\d|void\s+main(?:Image)?\s*\(")
_ASSEMBLY = re.compile(rb"^[ \t]*OpCapability ", re.M)


def load(path: PathLike, *, entry: str | None = None, stage: str | None = None) -> Shader:
    """Read the NIR text, SPIR-V, GLSL or HLSL in a file, which may be compressed with gzip.

    `entry` and `stage` pick among a module's entry points. `stage` also says what a source is
    for, where its name does not.
    """
    return load_bytes(read_bytes(path), str(path), entry=entry, stage=stage)


def load_bytes(
    data: bytes, name: str, *, entry: str | None = None, stage: str | None = None
) -> Shader:
    """Read a shader from what a file called `name` holds."""
    stage = supported_stage(stage) if stage else None
    data = decompress(data, name)
    language = _language(data, name)
    if language == "spirv":
        return read_spirv(data, name, entry=entry, stage=stage)
    if language in ("glsl", "hlsl"):
        compiler = compile_glsl if language == "glsl" else compile_hlsl
        return compiler(decode(data), stage, name, entry=entry)
    if language == "assembly":
        raise NirlabError(f"{name} is SPIR-V assembly; make a module of it with spirv-as")
    shader = deserialize(data) if language == "serialized" else parse(decode(data), name)
    if entry and entry != shader.entrypoint.name:
        raise NirlabError(f"{name}: its entry point is {shader.entrypoint.name}, not {entry}")
    if stage and shader.stage not in ("", stage):
        raise NirlabError(f"{name} holds a {shader.stage} shader, not a {stage} shader")
    return shader


def is_program(data: bytes, name: str) -> bool:
    """Whether a file that starts with `data` is something to compile, rather than NIR or a log."""
    return _language(data, name) not in ("nir", "serialized")


def _language(data: bytes, name: str) -> str:
    if data.startswith(_SPIRV_MAGICS):
        return "spirv"
    if data.startswith(magic("shader")):
        return "serialized"
    suffix = os.path.splitext(name.lower().removesuffix(".gz"))[1][1:]
    if suffix in ("nir", "log") or _NIR.search(data):
        return "nir"
    if _ASSEMBLY.search(data):
        return "assembly"
    if suffix in ("spv", "hlsl"):
        return "spirv" if suffix == "spv" else suffix
    return "glsl" if suffix == "glsl" or suffix in SUFFIXES or _GLSL.search(data) else "nir"
