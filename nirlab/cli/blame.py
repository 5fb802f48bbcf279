"""`nirlab blame`."""

import sys
from argparse import ArgumentParser, Namespace

from nirlab.cli import EXIT_ERROR
from nirlab.cli.inputs import add_input_options, chosen_trace, given_inputs, given_log
from nirlab.cli.streams import write_text
from nirlab.tracing.blame import blame
from nirlab.tracing.compare import BUDGET

EXIT_FOUND = 1


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("log", help="a log from NIR_DEBUG=print, or - for standard input")
    parser.add_argument("-s", "--shader", help="check only this one: a stage, a name or a number")
    parser.add_argument("--internal", action="store_true", help="check the driver's own too")
    parser.add_argument("--all", action="store_true", help="list every step that is not checked")
    parser.add_argument("--strict", action="store_true", help="try NaN, infinities and -0.0")
    parser.add_argument("--seed", type=int, default=0, help="for other made-up inputs")
    parser.add_argument(
        "--budget", type=int, default=BUDGET, help="the steps that one invocation may take"
    )
    add_input_options(parser)
    parser.epilog = (
        f"{parser.epilog} The exit status is 1 if a pass is found, 0 if none is, and 2 for an "
        "error or if no step could be checked."
    )


def main(args: Namespace) -> int:
    log = given_log(args.log)
    report = blame(
        log if args.shader is None else chosen_trace(log, args.shader),
        internal=args.internal,
        strict=args.strict,
        seed=args.seed,
        budget=args.budget,
        **given_inputs(args),
    )
    write_text("-", f"{report.report(everything=args.all)}\n")
    for notice in log.notices:
        print(f"nirlab: note: {notice}", file=sys.stderr)
    return EXIT_FOUND if report.culprit else 0 if report.checked else EXIT_ERROR
