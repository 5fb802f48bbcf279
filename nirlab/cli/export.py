"""`nirlab export`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from nirlab.cli.streams import STANDARD_INPUT
from nirlab.errors import NirlabError
from nirlab.files import read_limited
from nirlab.ui import export


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", help="a shader, a log or a saved trace, or - for standard input")
    parser.add_argument("-o", "--output", required=True, metavar="PAGE", help="the file to write")
    parser.add_argument(
        "-p", "--passes", help="names, separated by commas (default for one shader: optimize)"
    )
    parser.add_argument("--versus", metavar="PASSES", help="a second pipeline to compare with")
    parser.add_argument(
        "--shader", type=int, metavar="N", help="only this shader of a log, counting from 0"
    )
    parser.add_argument("--blame", action="store_true", help="run blame, and include its report")
    parser.add_argument("--entry", metavar="NAME", help="the entry point, if there are several")
    parser.add_argument("--stage", help="the stage of GLSL whose file name does not tell")


def main(args: Namespace) -> int:
    source: bytes | Path = Path(args.file)
    if args.file == "-":
        source = read_limited(sys.stdin.buffer, STANDARD_INPUT)
    elif Path(args.output).resolve() == Path(args.file).resolve():
        raise NirlabError(f"the page would overwrite its own input, {args.file}")
    output = "/dev/stdout" if args.output == "-" else args.output
    reading = {"entry": args.entry, "stage": args.stage}
    export(
        source,
        output,
        args.passes,
        versus=args.versus,
        track=args.shader,
        blame=args.blame,
        **reading,
    )
    return 0
