"""`nirlab opt`."""

from argparse import ArgumentParser, Namespace

from nirlab.cli.streams import add_shader_arguments, load_shader, write_text
from nirlab.ir import Shader
from nirlab.passes import PASS_NAMES, PIPELINES
from nirlab.tracing.runner import trace


def configure(parser: ArgumentParser) -> None:
    parser.epilog = f"Pipelines: {', '.join(PIPELINES)}. Passes: {', '.join(PASS_NAMES)}."
    add_shader_arguments(parser)
    parser.add_argument(
        "-p", "--passes", default="optimize", help="names, separated by commas (default: optimize)"
    )
    parser.add_argument("--skip", default="", metavar="PASSES", help="passes to leave out")
    parser.add_argument("-o", "--output", default="-", metavar="FILE", help="write here")
    parser.add_argument(
        "--log", action="store_true", help="print every step, as NIR_DEBUG=print does"
    )


def main(args: Namespace) -> int:
    steps = trace(load_shader(args.file, args.entry, args.stage), args.passes, skip=args.skip)
    if args.log:
        text = "".join(
            f"{step.name}\n{Shader(step.snapshot) if step.progress or step is steps[0] else ''}"
            for step in steps
        )
    else:
        text = str(Shader(steps[-1].snapshot))
    write_text(args.output, text)
    return 0
