"""A command's input and output, where `-` stands for the standard streams."""

import sys
from argparse import ArgumentParser

from nirlab.files import read_limited, write_bytes
from nirlab.formats.loading import load, load_bytes
from nirlab.ir import Shader

STANDARD_INPUT = "standard input"


def add_shader_arguments(parser: ArgumentParser, help: str = "a shader") -> None:
    parser.add_argument("file", help=f"{help}, or - for standard input")
    parser.add_argument("--entry", metavar="NAME", help="the entry point, where SPIR-V has several")
    parser.add_argument(
        "--stage",
        choices=("vertex", "fragment", "compute"),
        help="the stage of GLSL whose file name does not tell",
    )


def load_shader(file: str, entry: str | None = None, stage: str | None = None) -> Shader:
    if file == "-":
        data = read_limited(sys.stdin.buffer, STANDARD_INPUT)
        return load_bytes(data, STANDARD_INPUT, entry=entry, stage=stage)
    return load(file, entry=entry, stage=stage)


def write_text(file: str, text: str) -> None:
    if file == "-":
        sys.stdout.write(text)
    else:
        write_bytes(file, text.encode())
