"""Graphviz: places a networkx graph as empty boxes, or draws it as a picture."""

import json
import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

lazy import graphviz
lazy import networkx as nx

from nirlab.errors import LimitError, NirlabError

type Graph = nx.DiGraph[Any]

# A layout cannot be interrupted, and takes seconds at these sizes.
_MOST_NODES = 5_000
_MOST_CROSSED_ROWS = 40_000
_STDERR = 2
_POINTS_PER_INCH = 72
_SPACING = {"nodesep": "0.4", "ranksep": "0.45"}
_HURRIED = {"nslimit": "1", "nslimit1": "1", "mclimit": "0.1"}
_HURRY_FROM_NODES, _HURRY_FROM_ROWS = 100, 1_000
_FONT = {"fontname": "Courier", "fontsize": "11"}


def layout(graph: Graph) -> dict[str, Any]:
    """Where each node and edge goes, in pixels, with y downwards.

    Nodes may have a `width` and a `height`. The result has `width`, `height`, `boxes` (each with
    `key`, `x`, `y`, `w`, `h`) and `edges` (each with `from`, `to`, `back`, the Bézier control
    `points`, and the arrow's `tip`). The first node is the entry, and successors keep their order.
    """
    _check_size(graph)
    nodes = list(graph)
    source = _start_dot(graph)
    number = {node: f"n{position}" for position, node in enumerate(nodes)}
    for node, data in graph.nodes(data=True):
        width, height = data.get("width", 56), data.get("height", 32)
        inches = {"width": str(width / _POINTS_PER_INCH), "height": str(height / _POINTS_PER_INCH)}
        source.node(number[node], label="", shape="box", fixedsize="true", **inches)
    source.edges((number[tail], number[head]) for tail, head in graph.edges)
    placed = json.loads(_run_dot(source.source, "json0"))
    *_, width, height = _numbers(placed["bb"])

    def point(text: str) -> list[float]:
        x, y = _numbers(text.removeprefix("e,"))
        return [x, round(height - y, 1)]

    boxes = []
    for node, found in zip(nodes, placed.get("objects", ()), strict=True):
        (x, y), w, h = point(found["pos"]), float(found["width"]), float(found["height"])
        w, h = round(w * _POINTS_PER_INCH), round(h * _POINTS_PER_INCH)
        boxes.append({"key": node, "x": x - w / 2, "y": y - h / 2, "w": w, "h": h})
    edges = []
    for found in placed.get("edges", ()):
        tip, *points = map(point, found["pos"].split())
        tail, head = boxes[found["tail"]], boxes[found["head"]]
        ends = {"from": tail["key"], "to": head["key"], "back": head["y"] <= tail["y"]}
        edges.append({**ends, "points": points, "tip": tip})
    return {"width": width, "height": height, "boxes": boxes, "edges": edges}


def to_dot(graph: Graph) -> str:
    """The graph as DOT. A node may have a `label` and `lines`, an edge a `label` and `back`."""
    source = _start_dot(graph)
    source.attr("node", shape="box", style="rounded", color="#8a94a3", **_FONT)
    source.attr("edge", color="#5f6b7a", arrowsize="0.7", **_FONT)
    number: dict[Hashable, str] = {node: f"n{position}" for position, node in enumerate(graph)}
    for node, data in graph.nodes(data=True):
        title, lines = _literal(data.get("label", node)), data.get("lines")
        text = "".join(f"{line}\\l" for line in [title, *map(_literal, lines)]) if lines else title
        source.node(number[node], label=_plain_label(text))
    for tail, head, data in graph.edges(data=True):
        label = _plain_label(f" {_literal(data['label'])}") if data.get("label") else None
        source.edge(number[tail], number[head], label, style="dashed" if data.get("back") else None)
    return str(source.source)


def draw(graph: Graph, format: str = "svg") -> bytes:
    """The graph as a picture: svg, png or dot."""
    if format == "dot":
        return to_dot(graph).encode()
    _check_size(graph)
    return _run_dot(to_dot(graph), format)


def _check_size(graph: Graph) -> None:
    if len(graph) > _MOST_NODES:
        raise LimitError(f"Graphviz is given at most {_MOST_NODES:,} nodes, not {len(graph):,}")
    if (rows := _crossed_rows(graph)) > _MOST_CROSSED_ROWS:
        raise LimitError(
            f"Graphviz would take too long: the edges cross {rows:,} rows of nodes in all, "
            f"and the limit is {_MOST_CROSSED_ROWS:,}"
        )


def _start_dot(graph: Graph) -> Any:
    is_large = len(graph) > _HURRY_FROM_NODES or _crossed_rows(graph) > _HURRY_FROM_ROWS
    effort = _HURRIED if is_large else {}
    return graphviz.Digraph(graph_attr={"ordering": "out", **_SPACING, **effort})


def _crossed_rows(graph: Graph) -> int:
    """dot places a hidden node wherever an edge crosses a row, and its time follows their count."""
    order = list(nx.dfs_postorder_nodes(graph))[::-1]
    position = {node: index for index, node in enumerate(order)}
    row = dict.fromkeys(order, 0)
    for tail in order:
        for head in graph[tail]:
            if position[head] > position[tail]:
                row[head] = max(row[head], row[tail] + 1)
    return sum(abs(row[tail] - row[head]) for tail, head in graph.edges)


def _literal(text: object) -> str:
    """Graphviz reads backslashes as commands, and decodes entities."""
    printable = "".join(char if char.isprintable() else " " for char in str(text))
    return printable.replace("\\", "\\\\").replace("&", "&amp;").replace('"', "&quot;")


def _plain_label(text: str) -> Any:
    return graphviz.nohtml(text)


@lru_cache(maxsize=64)
def _run_dot(source: str, format: str) -> bytes:
    try:
        import pygraphviz
    except ImportError as error:
        raise NirlabError(
            f"Graphviz could not be loaded ({error}). On Linux, pygraphviz needs the system's "
            "glib and X11 libraries: on Debian, libglib2.0-0, libx11-6, libxext6 and libxrender1"
        ) from None
    with _without_stderr():
        drawn: bytes = pygraphviz.AGraph(string=source).draw(format=format, prog="dot")
    return drawn


@contextmanager
def _without_stderr() -> Iterator[None]:
    """The wheel's own fontconfig complains of the system's settings, in red under the cell."""
    kept = os.dup(_STDERR)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), _STDERR)
        yield
    finally:
        os.dup2(kept, _STDERR)
        os.close(kept)


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]
