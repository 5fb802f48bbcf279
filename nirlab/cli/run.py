"""`nirlab run`."""

from __future__ import annotations

import io
import json
import re
import sys
from argparse import ArgumentParser, Namespace
from typing import Any, cast

import numpy as np

from nirlab.cli.streams import STANDARD_INPUT, add_shader_arguments, load_shader, write_text
from nirlab.errors import NirlabError, ParseError
from nirlab.files import decode, read_bytes
from nirlab.formats.log.store import store_stream
from nirlab.interpreter import Run, RunError, run
from nirlab.interpreter.allowance import MAX_RUN_BYTES, within_memory
from nirlab.interpreter.layout import convert
from nirlab.interpreter.state import DEFAULT_BUDGET
from nirlab.ir import Shader
from nirlab.tracing.logs import Log, open_log
from nirlab.tracing.steps import Trace

_TYPES = [f"{kind}{bits}" for kind in ("uint", "int", "float") for bits in (8, 16, 32, 64)]
_TYPES.remove("float8")
_HEADINGS = {
    "buffers": "buffer",
    "images": "image",
    "outputs": "output",
    "invocations": "invocations",
    "visits": "visits to",
}


def configure(parser: ArgumentParser) -> None:
    add_shader_arguments(parser)
    parser.add_argument("-s", "--shader", help="in a log: a stage, a name or a number")
    parser.add_argument("--step", help="in a log: a number or a pass (default: the last)")
    add_input_options(parser)
    parser.add_argument("--seed", type=int, help="make up whatever is not given")
    parser.add_argument(
        "--budget", type=int, default=DEFAULT_BUDGET, help="the steps that one invocation may take"
    )
    parser.add_argument("--visits", action="store_true", help="print how often each block ran")
    parser.add_argument("--json", action="store_true", help="print JSON; undefined is null")


def add_input_options(parser: ArgumentParser) -> None:
    parser.epilog = (
        'DATA is numbers (1,2,3), JSON ([[1,2],[3,4]] or {"member": 5}), zeros:COUNT, or '
        "@FILE (.npy, .json, or raw bytes). A type may come first, as in uint32:1,2,3."
    )
    for flags, name, help in (
        (("-b", "--buffer"), "BINDING", "a buffer; SET.BINDING outside set 0"),
        (("-i", "--input"), "NAME", "an input or uniform: one value, or one for each invocation"),
        (("--texture",), "BINDING", "a texture, indexed [y][x][channel]"),
        (("--image",), "BINDING", "a storage image, indexed [y][x][channel]"),
    ):
        parser.add_argument(*flags, action="append", default=[], metavar=f"{name}=DATA", help=help)
    parser.add_argument("--push-constants", metavar="DATA")
    parser.add_argument("-w", "--workgroups", metavar="X,Y,Z", help="how many to run")
    parser.add_argument("-n", "--invocations", type=int, help="how many vertices or pixels to run")


@within_memory()
def given_inputs(args: Namespace) -> dict[str, Any]:
    """The arguments for `nirlab.run` that the input options stand for."""
    return {
        "buffers": dict(map(_assignment, args.buffer)),
        "inputs": dict(map(_assignment, args.input)),
        "textures": dict(map(_assignment, args.texture)),
        "images": dict(map(_assignment, args.image)),
        "push_constants": _data(args.push_constants) if args.push_constants else None,
        "workgroups": _data(args.workgroups) if args.workgroups else None,
        "invocations": args.invocations,
    }


def given_log(file: str) -> Log:
    if file == "-":
        return Log(store_stream(cast(io.BufferedIOBase, sys.stdin.buffer), STANDARD_INPUT))
    return open_log(file)


def chosen_trace(log: Log, shader: str) -> Trace:
    return log[_key(shader, len(log), "shaders of this log")]


def _key(text: str, count: int, what: str) -> int | str:
    if text.isdecimal() and int(text) >= count:
        raise NirlabError(f"the {what} are 0 to {count - 1}, not {text}")
    return int(text) if text.isdecimal() else text


def _given_shader(args: Namespace) -> Shader:
    if args.shader is None and args.step is None:
        try:
            return load_shader(args.file, args.entry, args.stage)
        except ParseError as error:
            if "open_log reads" not in str(error):
                raise
            raise NirlabError(
                f"{args.file} holds several dumps: choose one with --shader or --step"
            ) from None
    trace = chosen_trace(given_log(args.file), args.shader or "0")
    step = trace[_key(args.step, len(trace), "steps of this shader") if args.step else -1]
    if step.is_partial:
        raise NirlabError(f"the dump after {step.name} is not whole, so it cannot be run")
    return step.shader


@within_memory()
def main(args: Namespace) -> int:
    shader = _given_shader(args)
    try:
        result = run(shader, **given_inputs(args), seed=args.seed, budget=args.budget)
    except RunError as error:
        raise RunError(_in_terms_of_options(str(error))) from None
    sections = _results(result)
    if args.visits:
        sections["visits"] = {
            f"{impl.name} {label}": result.visits.get(id, 0)
            for impl in shader.impls
            for id, label in list(impl.block_labels().items())[:-1]
        }
    if args.json:
        text = f"{json.dumps(sections)}\n"
    else:
        text = "".join(
            f"{_HEADINGS[section]} {name}: {_plain(content)}\n"
            for section, entries in sections.items()
            for name, content in entries.items()
        )
    write_text("-", text)
    for notice in result.notices:
        print(f"nirlab: note: {notice}", file=sys.stderr)
    return 0


def _in_terms_of_options(message: str) -> str:
    message = re.sub(r"Pass buffers=\{'?(.+?)'?: (\{.*\})\}", r"Pass --buffer '\1=\2'", message)
    message = re.sub(r"push_constants=(\{.*\})", r"--push-constants '\1'", message)
    message = re.sub(r"Pass (\w+)s=\{'?(.+?)'?: \.\.\.\}", r"Pass --\1 \2=DATA", message)
    return message.replace("push_constants=...", "--push-constants").replace(" a seed", " --seed")


def _assignment(text: str) -> tuple[Any, Any]:
    name, equals, data = text.partition("=")
    if not equals or not name:
        raise NirlabError(f"expected NAME=DATA, such as 0=1,2,3, not `{text}`")
    if not all(part.isdecimal() for part in name.split(".")):
        return name, _data(data)
    numbers = tuple(map(int, name.split(".")))
    return numbers if len(numbers) > 1 else numbers[0], _data(data)


def _data(text: str) -> Any:
    dtype, _, rest = text.partition(":")
    if dtype in _TYPES:
        data = _data(rest)
        if isinstance(data, bytes):
            return np.frombuffer(data, dtype, len(data) // np.dtype(dtype).itemsize)
        return convert(data, np.dtype(dtype), f"`{text}`")
    try:
        if dtype == "zeros":
            if not 0 < int(rest) <= MAX_RUN_BYTES // 8:
                raise ValueError("the count is out of range")
            return np.zeros(int(rest), int)
        if not text.startswith("@"):
            return json.loads(f"[{text}]" if "," in text and text[0] not in "[{" else text)
        content = read_bytes(text[1:])
        if text.endswith(".npy"):
            return np.load(io.BytesIO(content), allow_pickle=False)
        return json.loads(decode(content)) if text.endswith(".json") else content
    except (ValueError, EOFError, RecursionError) as error:
        raise NirlabError(f"cannot read `{text[:60]}` as data: {error}") from None


def _results(result: Run) -> dict[str, dict[str, Any]]:
    sections: dict[str, dict[str, Any]] = {"buffers": {}, "images": {}, "outputs": {}}
    for key, data in result.buffers.items():
        name = ".".join(map(str, key)) if isinstance(key, tuple) else str(key)
        if key in result.written:
            sections["buffers"][name] = _listed(data, result.undefined[key])
    for key, data in result.images.items():
        sections["images"][str(key)] = _listed(data, False)
    for name, data in result.outputs.items():
        sections["outputs"][name] = _listed(data, result.undefined[name])
    if result.discarded.any():
        sections["invocations"] = {"discarded": np.flatnonzero(result.discarded).tolist()}
    return sections


def _listed(data: Any, undefined: Any) -> Any:
    if isinstance(data, dict):
        return {name: _listed(part, undefined[name]) for name, part in data.items()}
    if not isinstance(data, np.ndarray):
        return data
    if data.dtype.kind == "f":  # By way of its shortest text, so that 0.1 stays 0.1.
        data = data.astype(str).astype(float)
    return np.ma.masked_where(undefined, data).tolist()


def _plain(content: Any) -> str:
    return json.dumps(content).replace("null", "undefined")
