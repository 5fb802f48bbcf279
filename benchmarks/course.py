"""Python shaders beside CPython's compiler, and a graph's answers beside networkx's."""

import ast
import linecache
from collections.abc import Callable
from typing import Any

import networkx as nx

import nirlab
from benchmarks.timing import seconds
from nirlab.course import flow_graph

BRANCHES, DIAMONDS = 300, 3_000


def report(what: str, ours: Callable[[], object], peer: str, theirs: Callable[[], object]) -> None:
    mine, other = seconds(ours), seconds(theirs)
    print(f"{what}: {mine * 1e3:.0f} ms; {peer}: {other * 1e3:.0f} ms; ratio {mine / other:.2f}")


def main() -> None:
    body = "".join(f"    if a > {n}:\n        a = a * 3 % 7 + b\n" for n in range(BRANCHES))
    source, name = f"def f(a: int, b: int) -> int:\n{body}    return a\n", "<benchmark>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    namespace: dict[str, Any] = {}
    exec(compile(source, name, "exec"), namespace)
    report(
        f"compile a Python shader of {2 * BRANCHES} lines",
        lambda: nirlab.shader(namespace["f"]),
        "CPython, to bytecode",
        lambda: compile(ast.parse(source), name, "exec"),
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
