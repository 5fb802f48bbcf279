"""The cell magics `%%nir` and `%%glsl`. Importing this loads nothing else of nirlab."""

import sys
from typing import Any

from nirlab.errors import NirlabError
lazy from nirlab.formats.glsl import compile_glsl
lazy from nirlab.formats.text import parse
lazy from nirlab.ir import Shader

_STAGES = ("vertex", "vert", "fragment", "frag", "compute", "comp")


def register() -> None:
    """Add the magics to the running IPython, if there is one."""
    if shell := _shell():
        shell.register_magic_function(nir, "cell")
        shell.register_magic_function(glsl, "cell")


def nir(line: str, cell: str) -> Shader:
    """`%%nir [name]`: read the cell as NIR text, show it, and keep it in the variable `name`."""
    name = _variable(line.split(), "%%nir [name]")
    return _keep(name, parse(cell))


def glsl(line: str, cell: str) -> Shader:
    """`%%glsl [stage] [name]`: compile the cell, show it, and keep it in the variable `name`."""
    words = line.split()
    stage = words.pop(0) if words and words[0] in _STAGES else None
    name = _variable(words, "%%glsl [vertex|fragment|compute] [name]")
    return _keep(name, compile_glsl(cell, stage=stage, name=name or "cell"))


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _variable(words: list[str], usage: str) -> str | None:
    if len(words) > 1 or not all(word.isidentifier() for word in words):
        raise NirlabError(f"write `{usage}`, where name is a Python variable")
    return words[0] if words else None


def _keep(name: str | None, shader: Shader) -> Shader:
    if name:
        _shell().user_ns[name] = shader
    return shader
