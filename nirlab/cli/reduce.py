"""`nirlab reduce`."""

import os
import shlex
import signal
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from nirlab.checking.reducer import Reducer
from nirlab.cli.streams import add_shader_arguments, load_shader, write_text
from nirlab.errors import NirlabError
from nirlab.files import decode, write_bytes
from nirlab.ir import Shader

_OUTPUT_SHOWN = 500


def configure(parser: ArgumentParser) -> None:
    parser.epilog = 'Example: nirlab reduce big.nir -o small.nir -c "grep -q fmul {}"'
    add_shader_arguments(parser)
    parser.add_argument(
        "-c",
        "--command",
        dest="test",
        metavar="COMMAND",
        required=True,
        help="exits with 0 if a candidate is interesting. {} stands for the candidate's file, "
        "which otherwise comes last. No shell runs it",
    )
    parser.add_argument(
        "--prints", metavar="TEXT", help="interesting means that it prints this, whatever it exits"
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=30,
        metavar="SECONDS",
        help="a slower run is not interesting (default: 30)",
    )
    parser.add_argument(
        "-o", "--output", default="-", metavar="FILE", help="keep the smallest so far here"
    )


def main(args: Namespace) -> int:
    shader = load_shader(args.file, args.entry, args.stage)
    with TemporaryDirectory(prefix="nirlab-") as folder:
        command = _Command(args, Path(folder, "candidate.nir"))
        if objection := command.objection(shader):
            raise NirlabError(f"{args.file} is not interesting to begin with: {objection}")
        reducer = Reducer(shader, lambda candidate: not command.objection(candidate))
        # A stream gets the result alone; a file gets every improvement.
        output = Path(args.output)
        keeps_up = args.output != "-" and (output.is_file() or not output.exists())
        try:
            for smaller in reducer.run():
                if keeps_up:
                    write_text(args.output, str(Shader(smaller)))
        except KeyboardInterrupt:
            write_text(args.output, str(Shader(reducer.best)))
            raise
    text = str(Shader(reducer.best))
    write_text(args.output, text)
    before, after = (each.count("\n") for each in (str(shader), text))
    print(f"nirlab: {before} lines became {after}, in {reducer.tries} tries", file=sys.stderr)
    return 0


class _Command:
    def __init__(self, args: Namespace, file: Path) -> None:
        try:
            words = shlex.split(args.test)
        except ValueError as error:
            raise NirlabError(f"cannot read the command {args.test!r}: {error}") from None
        if not words or not 0 < args.timeout < 1e6:
            raise NirlabError("give a command to run, and a timeout of some seconds")
        if not any("{}" in word for word in words):
            words.append("{}")
        self.words = [word.replace("{}", str(file)) for word in words]
        self.file = file
        self.wanted: str | None = args.prints
        self.timeout: float = args.timeout

    def objection(self, shader: Shader) -> str:
        """Why the shader is not interesting; empty if it is."""
        write_bytes(self.file, str(shader).encode())
        try:
            status, output = self._run()
        except subprocess.TimeoutExpired:
            return f"the command ran for more than {self.timeout:g} seconds"
        except OSError as error:
            return f"cannot run {self.words[0]}: {error.strerror}"
        tail = f"\n{output[-_OUTPUT_SHOWN:]}".rstrip()
        if self.wanted is not None:
            return "" if self.wanted in output else f"the command did not print {self.wanted}{tail}"
        return f"the command exited with {status}, not 0{tail}" if status else ""

    def _run(self) -> tuple[int, str]:
        with subprocess.Popen(
            self.words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                output, _ = process.communicate(timeout=self.timeout)
            except subprocess.TimeoutExpired, KeyboardInterrupt:
                # Candidates often loop for ever, and a script's children would outlive it.
                if sys.platform == "win32":
                    process.kill()
                else:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
                raise
        return process.returncode, decode(output)
