"""A function's graphs in networkx form, with blocks going by their labels."""

from collections.abc import Callable

lazy import networkx as nx

from nirlab.analysis.dominance import compute_dominance
from nirlab.errors import LimitError, NirlabError
from nirlab.ir import Function, If
from nirlab.ir.printer import Labels, format_instr
from nirlab.ui.frames import Data, successor_ids
from nirlab.ui.layout import Graph, layout

# The size of a block's box, as static/boxes.js draws it.
_CHAR_WIDTH, _ROW_HEIGHT, _BOX_MARGIN, _TITLE_HEIGHT = 7.2, 16, 30, 26
_FEWEST_CHARS, _MOST_CHARS = 10, 44
_STILL_BLOCKS, _STILL_LINES = 24, 12


def cfg_graph(impl: Function, labels: Labels, printed: int | None = None) -> Graph:
    """Nodes have an `id` and, the first `printed` of them, `lines`. Edges may go `back`."""
    graph: Graph = nx.DiGraph(name=impl.name)
    blocks = (*impl.blocks, impl.end_block)
    place = {block.id: position for position, block in enumerate(blocks)}
    graph.add_nodes_from((labels[block.id], {"id": block.id}) for block in blocks)
    for block in blocks[:printed]:
        lines = [format_instr(instr, labels) for instr in block.instrs]
        branch = [repr(block.next)] if isinstance(block.next, If) else []
        graph.nodes[labels[block.id]]["lines"] = lines + branch
    for block in blocks:
        targets = [id for id in successor_ids(block) if id in place]
        targets = targets if impl.structured else targets[::-1]  # Mesa lists false first.
        sides = ("then", "else") if len(targets) == 2 else ("",)
        for target, side in zip(targets, sides, strict=False):
            is_back = place[target] <= place[block.id]
            graph.add_edge(labels[block.id], labels[target], label=side, back=is_back)
    return graph


def dominator_graph(impl: Function, labels: Labels) -> Graph:
    """An edge leads from each block's immediate dominator. Nodes have an `id` and a `frontier`."""
    graph: Graph = nx.DiGraph(name=impl.name)
    table = compute_dominance(impl)
    for block, found in table.items():
        graph.add_node(
            labels[block.id], id=block.id, frontier=[labels[b.id] for b in found.frontier]
        )
    for block, found in table.items():
        graph.add_edges_from((labels[block.id], labels[child.id]) for child in found.children)
    return graph


_GRAPHS: dict[str, Callable[[Function, Labels], Graph]] = {
    "cfg": cfg_graph,
    "dominators": dominator_graph,
}


def graph_of(kind: str, impl: Function, labels: Labels) -> Graph:
    if kind not in _GRAPHS:
        raise NirlabError(f"there is no graph called {kind}. There are: {', '.join(_GRAPHS)}")
    return _GRAPHS[kind](impl, labels)


def place_blocks(impl: Function, labels: Labels) -> Data:
    """Graphviz's layout of the control-flow graph, keyed by block id."""
    graph = cfg_graph(impl, labels)
    for _, data in graph.nodes(data=True):
        longest = max([_FEWEST_CHARS, *map(len, data["lines"])])
        data["width"] = min(longest, _MOST_CHARS) * _CHAR_WIDTH + _BOX_MARGIN
        data["height"] = len(data["lines"]) * _ROW_HEIGHT + _TITLE_HEIGHT
    try:
        return layout(nx.relabel_nodes(graph, dict(graph.nodes(data="id"))))
    except LimitError as error:
        return {"failure": f"{error}. The listing has every block."}


def abridged(kind: str, impl: Function, labels: Labels) -> Graph:
    """The start of the graph, small enough for a still picture, saying what it leaves out."""
    graph = (
        cfg_graph(impl, labels, _STILL_BLOCKS) if kind == "cfg" else graph_of(kind, impl, labels)
    )
    kept = list(graph)[:_STILL_BLOCKS]
    short: Graph = nx.DiGraph()
    for node in kept:
        lines = [line.partition("  //")[0] for line in graph.nodes[node].get("lines", ())]
        if len(lines) > _STILL_LINES:
            lines[_STILL_LINES - 2 : -1] = [f"... {len(lines) - _STILL_LINES + 1} more"]
        cut = [line if len(line) <= _MOST_CHARS else f"{line[:_MOST_CHARS]}..." for line in lines]
        short.add_node(node, lines=cut)
    rest = f"{len(graph) - len(kept)} more blocks"
    for tail, head, data in graph.edges(kept, data=True):
        short.add_edge(tail, head if head in kept else rest, **data)
    return short
