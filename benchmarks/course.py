"""Python shaders beside CPython's compiler, and a graph's answers beside networkx's."""

import ast
import linecache
from collections.abc import Callable
from functools import partial
from typing import Any

import networkx as nx

import nirlab
from benchmarks.growth import measure_growth
from benchmarks.timing import Job, seconds
from nirlab.course import flow_graph

BRANCHES, DIAMONDS = 300, 3_000


def report(what: str, ours: Callable[[], object], peer: str, theirs: Callable[[], object]) -> None:
    mine, other = seconds(ours), seconds(theirs)
    print(f"{what}: {mine * 1e3:.0f} ms; {peer}: {other * 1e3:.0f} ms; ratio {mine / other:.2f}")


# What each line or two of a function holds.
_SHAPES = {
    "ifs in a row": "    if a > {0}:\n        a = a * 3 % 7 + b\n",
    "one block": "    a = a * {0} + b\n",
    "many variables": "    v{0} = a + b\n",
    "an elif chain": "    elif a == {0}:\n        a = a * b + 1\n",
}


def function(shape: str, count: int) -> tuple[str, Callable[..., int]]:
    body = "".join(map(_SHAPES[shape].format, range(count)))
    source = f"def f(a: int, b: int) -> int:\n    if b:\n        b = 1\n{body}    return a\n"
    name = f"<{shape} {count}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    namespace: dict[str, Any] = {}
    exec(compile(source, name, "exec"), namespace)
    return source, namespace["f"]


def compiling(shape: str, count: int) -> Job:
    return Job(partial(nirlab.shader, function(shape, count)[1]))


def main() -> None:
    for name in _SHAPES:
        time, memory = (cost.ratio for cost in measure_growth(partial(compiling, name), (50, 500)))
        print(f"Python shader, {name}, ten times as long: time {time:.1f}, memory {memory:.1f}")

    source, python = function("ifs in a row", BRANCHES)
    report(
        f"compile a Python shader of {2 * BRANCHES} lines",
        lambda: nirlab.shader(python),
        "CPython, to bytecode",
        lambda: compile(ast.parse(source), "f", "exec"),
    )

    shape = ((0, 1), (0, 2), (1, 3), (2, 3), (3, 0))
    edges = [(3 * n + tail, 3 * n + head) for n in range(DIAMONDS) for tail, head in shape]
    digraph = nx.DiGraph(edges)
    report(
        f"frontiers of a graph of {len(digraph)} nodes",
        lambda: flow_graph(digraph, entry=0).frontier,
        "networkx",
        lambda: nx.dominance_frontiers(digraph, 0),
    )


if __name__ == "__main__":
    main()
