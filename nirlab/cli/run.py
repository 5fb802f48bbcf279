"""`nirlab run`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

import numpy as np

from nirlab.cli.inputs import (
    add_input_options,
    chosen_trace,
    given_inputs,
    given_log,
    in_terms_of_options,
    number_or_name,
)
from nirlab.cli.streams import add_shader_arguments, load_shader, write_text
from nirlab.errors import NirlabError, ParseError
from nirlab.interpreter import Run, RunError, run
from nirlab.interpreter.allowance import within_memory
from nirlab.interpreter.state import DEFAULT_BUDGET
from nirlab.ir import Shader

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
    step = trace[number_or_name(args.step, len(trace), "steps of this shader") if args.step else -1]
    if step.is_partial:
        raise NirlabError(f"the dump after {step.name} is not whole, so it cannot be run")
    return step.shader


@within_memory()
def main(args: Namespace) -> int:
    shader = _given_shader(args)
    try:
        result = run(shader, **given_inputs(args), seed=args.seed, budget=args.budget)
    except RunError as error:
        raise RunError(in_terms_of_options(str(error))) from None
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
