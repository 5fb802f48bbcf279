"""A command's input and output, where `-` stands for the standard streams."""

from __future__ import annotations

import sys

from nirlab.files import read_limited, write_bytes
from nirlab.formats.loading import load, load_bytes
from nirlab.ir import Shader

STANDARD_INPUT = "standard input"


def load_shader(file: str) -> Shader:
    if file == "-":
        return load_bytes(read_limited(sys.stdin.buffer, STANDARD_INPUT), STANDARD_INPUT)
    return load(file)


def write_text(file: str, text: str) -> None:
    if file == "-":
        sys.stdout.write(text)
    else:
        write_bytes(file, text.encode())
