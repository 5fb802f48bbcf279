"""Runs and blame, as the explorer shows them."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from numbers import Number
from typing import Any

from nirlab.errors import NirlabError
from nirlab.interpreter import run
from nirlab.interpreter.result import format_number
from nirlab.ir import Shader
from nirlab.tracing.blame import Blame, verdicts
from nirlab.tracing.steps import Trace
from nirlab.ui.frames import Data, find_node

_RUN_OPTIONS = "buffers workgroups inputs invocations push_constants textures images seed budget"
_BUDGET = 50_000
_MOST_LISTED = 12
_EXAMPLE = "a=12, b=18 or buffers={0: [12, 18]}"


def parse_inputs(text: str) -> dict[Any, Any]:
    """Keyword arguments, as they are typed into the explorer. Nothing in them is executed."""
    try:
        call = ast.parse(f"f({text})", mode="eval").body
        is_plain = isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args
        if isinstance(call, ast.Call) and is_plain and all(word.arg for word in call.keywords):
            return {word.arg: ast.literal_eval(word.value) for word in call.keywords}
    except SyntaxError, ValueError, TypeError, RecursionError, MemoryError:
        pass
    raise NirlabError(f"write the inputs as names and plain values: {_EXAMPLE}")


def run_options(given: Mapping[Any, Any] | None, shader: Shader) -> dict[str, Any]:
    """Beside the keywords of `nirlab.run`, a number stands for a buffer, and a name for an input.

    A Python function's parameter `a` is the input `in_a`.
    """
    if not isinstance(given, Mapping | None):
        raise NirlabError(f"inputs are a dict, such as dict({_EXAMPLE.partition(' or')[0]})")
    options = {key: value for key, value in (given or {}).items() if key in _RUN_OPTIONS.split()}
    for key, value in (given or {}).items():
        if key not in _RUN_OPTIONS.split() and key != "invocation":
            group = "inputs" if isinstance(key, str) else "buffers"
            is_parameter = any(var.name == f"in_{key}" for var in shader.variables)
            options[group] = {**options.get(group, {}), f"in_{key}" if is_parameter else key: value}
    return options


def watch(shader: Shader, given: Mapping[Any, Any] | None) -> Data:
    """One invocation's path and values. Whatever is not given is generated."""
    options = {"seed": 0, "budget": _BUDGET, **run_options(given, shader)}
    lane = (given or {}).get("invocation", 0)
    named = options.get("inputs")
    is_call = isinstance(named, Mapping) and all(isinstance(n, Number) for n in named.values())
    if is_call and shader.stage != "compute" and not lane:
        options.setdefault("invocations", 1)
    result = run(shader, record=True, **options)
    if not isinstance(lane, int):
        raise NirlabError(f"invocation is a number, not {lane!r}")
    path = result.path(lane)
    homes = {block.id: impl for impl in shader.impls for block in impl.blocks}
    edges = {
        edge: None
        for impl in shader.impls
        for edge in pairwise([*(id for id in path if homes[id] is impl), impl.end_block.id])
    }
    labels = shader.entrypoint.block_labels()
    reads = [f"{place} = {format_number(n)}" for place, n in result.reads(lane).items()]
    summary = [
        *[("result", f"{name} = {values[lane]}") for name, values in result.outputs.items()],
        *[(f"buffer {key}", _describe(data)) for key, data in result.buffers.items()],
        ("reads", ", ".join(_abridge(reads))),
        ("invocation", f"{lane} of {result.invocations}" if result.invocations > 1 else ""),
        ("path", " ".join(_abridge([labels[id] for id in path if id in labels], 40))),
        *[("note", notice) for notice in result.notices],
    ]
    return {
        "visits": list(Counter(path).items()),
        "edges": list(edges),
        "values": {id: _abridge(list(map(str, got))) for id, got in result.history(lane).items()},
        "summary": [line for line in summary if line[1]],
    }


def accuse(trace: Trace, given: Mapping[Any, Any] | None) -> Iterator[Data]:
    """How far blame has `reached`, step by step; then its report, and what to show."""
    found = []
    for verdict in verdicts(trace, **run_options(given, Shader(trace[0].snapshot))):
        found.append(verdict)
        yield {"reached": verdict.index}
    report = Blame(found)
    function = None
    if report.step is not None and (node := find_node(Shader(report.step.snapshot), report.node)):
        function = node.impl.id
    yield {"step": report.index, "value": report.node, "function": function, "text": str(report)}


def _abridge(words: list[str], most: int = _MOST_LISTED) -> list[str]:
    return words if len(words) <= most else [*words[: most - 2], "…", words[-1]]


def _describe(data: Any) -> str:
    if isinstance(data, Mapping):
        return ", ".join(f"{name} = {_describe(part)}" for name, part in data.items())
    numbers = data.ravel().tolist() if hasattr(data, "ravel") else [data]
    words = ["-" if n is None else f"{n:.7g}" if isinstance(n, float) else str(n) for n in numbers]
    return f"[{', '.join(_abridge(words))}]"
