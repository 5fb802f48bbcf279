"""The `nirlab` command. Each subcommand is a module with `configure(parser)` and `main(args)`."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn, cast

from nirlab import __version__
from nirlab.cli.hurry import hurry
from nirlab.errors import NirlabError

EXIT_ERROR = 2
_EXIT_INTERRUPTED = 130
_EXIT_BROKEN_PIPE = 141
# Asking the terminal for its width would import shutil, and the compressors with it.
_FORMATTER = partial(argparse.HelpFormatter, width=79)

COMMANDS = {
    "lab": "open JupyterLab on a working copy of the notebooks",
    "opt": "run passes on a shader and print the result",
    "run": "run a shader and print what it computes",
    "export": "write the explorer as one offline HTML file",
    "blame": "name the first pass in a Mesa log that breaks a shader",
    "reduce": "shrink a shader while it still shows a fault",
}


def start() -> NoReturn:
    """The program, as opposed to `main`, may change how the process starts and stops."""
    status = None
    if sys.argv[1:2] == ["opt"]:
        hurry()
        # The first to register runs last: all that it skips is taking the modules apart.
        atexit.register(lambda: status != 0 or os._exit(0))
    # What is printed is read back as UTF-8, whatever the locale says.
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="backslashreplace")
    status = main()
    gc.freeze()  # Or Python searches everything for garbage on its way out.
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="nirlab", formatter_class=_FORMATTER, description="Explore Mesa's NIR, pass by pass."
    )
    parser.add_argument("--version", action="version", version=f"nirlab {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    chosen = [name for name in argv[:1] if name in COMMANDS]
    for name in chosen or COMMANDS:
        help = COMMANDS[name]
        subparser = subparsers.add_parser(
            name, help=help, formatter_class=_FORMATTER, description=f"{help[0].upper()}{help[1:]}."
        )
        if chosen:  # Importing every command would slow each one down.
            command = import_module(f"nirlab.cli.{name}")
            command.configure(subparser)
            subparser.set_defaults(command=command)
    args, passed_on = parser.parse_known_args(argv)
    if passed_on and not getattr(args.command, "PASSES_ON_OPTIONS", False):
        parser.error(f"unrecognized arguments: {' '.join(passed_on)}")
    args.passed_on = passed_on
    try:
        status: int = args.command.main(args)
        sys.stdout.flush()
    except NirlabError as error:
        print(f"nirlab: {error}", file=sys.stderr)
        return EXIT_ERROR
    except MemoryError:
        print("nirlab: out of memory", file=sys.stderr)
        return EXIT_ERROR
    except KeyboardInterrupt:
        print("nirlab: interrupted", file=sys.stderr)
        return _EXIT_INTERRUPTED
    except OSError as error:
        # Or Python tries the output again as it exits, and reports that too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _EXIT_BROKEN_PIPE
        print(f"nirlab: {error}", file=sys.stderr)
        return EXIT_ERROR
    return status
