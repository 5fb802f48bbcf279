"""The widget that plays films. They are sent whole, so stepping never waits for the kernel."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import networkx as nx
import traitlets

from nirlab.analysis.dominance import DominatorTree
from nirlab.analysis.flow import FlowGraph
from nirlab.course.film import Film
from nirlab.course.graphs import Graph
from nirlab.errors import NirlabError
from nirlab.files import PathLike
from nirlab.ui.bundle import bundle, stylesheet
from nirlab.ui.layout import draw, layout
from nirlab.ui.page import write_html
from nirlab.ui.pictured import PicturedWidget

_STATIC = Path(__file__).parent / "static"
_STYLE = stylesheet() + (_STATIC / "player.css").read_text(encoding="utf-8")
# The size of a node's box, as static/scene.js draws it.
_CHAR_WIDTH, _ROW_HEIGHT, _TITLE_HEIGHT, _MARGIN, _MOST_CHARS = 8.5, 18, 30, 22, 46
_TITLE_CHAR_WIDTH, _TITLE_MARGIN = 9.2, 38


class Player(PicturedWidget):
    """`tab` and `step` follow the browser, and can be set. `graph` has the answers."""

    _esm = bundle(_STATIC / "widget.js")
    _css = _STYLE
    _films: Any = traitlets.List().tag(sync=True)
    tab = traitlets.Int(0).tag(sync=True)
    step = traitlets.Int(0).tag(sync=True)

    def __init__(self, films: Sequence[Film], graph: Graph | None = None) -> None:
        self.films, self.graph = films, graph
        super().__init__(_films=[_film_data(film) for film in films])

    def __repr__(self) -> str:
        return f"<{', '.join(film.title for film in self.films)}>"

    @traitlets.validate("tab", "step")
    def _in_range(self, proposal: Any) -> int:
        """As in a list, -1 is the last."""
        name, value = proposal.trait.name, int(proposal.value)
        count = len(self.films if name == "tab" else self.films[self.tab].frames)
        if not -count <= value < count:
            raise NirlabError(f"{name} is from 0 to {count - 1} here, not {value}")
        return value % count

    @traitlets.observe("tab")
    def _keep_step_in_film(self, _: Any) -> None:
        self.step = min(self.step, len(self.films[self.tab].frames) - 1)

    def export(self, path: PathLike) -> None:
        """Write this widget as one offline HTML file, which opens at the same step."""
        state = {"_films": self._films, "tab": self.tab, "step": self.step}
        title, script = self.films[self.tab].title, bundle(_STATIC / "page.js")
        write_html(path, title=title, style=_STYLE, data=state, script=script)

    def picture(self) -> bytes:
        film = self.films[self.tab]
        digraph = _digraph(film.successors)
        for node, label in enumerate(film.labels):
            digraph.nodes[node]["label"] = label
        for frame in film.frames[: self.step + 1]:
            nx.set_node_attributes(digraph, dict(frame.lines), "lines")
        return draw(digraph)


def _film_data(film: Film) -> dict[str, Any]:
    digraph = _digraph(film.successors)
    _size_boxes(digraph, film.labels)
    for frame in film.frames:
        for node, lines in frame.lines.items():
            box, longest = digraph.nodes[node], min(max(map(len, lines), default=0), _MOST_CHARS)
            box["width"] = max(box["width"], longest * _CHAR_WIDTH + _MARGIN)
            box["height"] = max(
                box["height"], _TITLE_HEIGHT + len(lines) * _ROW_HEIGHT + bool(lines) * 4
            )
    fields = ("title", "rule", "labels", "legend", "columns", "rows", "is_menu")
    return {
        **{name: getattr(film, name) for name in fields},
        "graph": _with_back_edges(layout(digraph), film),
        "tree": _tree_layout(film),
        "frames": [{name: part for name, part in vars(f).items() if part} for f in film.frames],
    }


def _with_back_edges(placed: dict[str, Any], film: Film) -> dict[str, Any]:
    """A back edge leads to a dominator. Not every edge that is drawn upwards does."""
    tree = DominatorTree(FlowGraph(film.successors))
    reachable = set(tree.preorder) if film.is_flow else set()
    for edge in placed["edges"]:
        edge["back"] = edge["from"] in reachable and tree.dominates(edge["to"], edge["from"])
    return placed


def _tree_layout(film: Film) -> dict[str, Any] | None:
    """The nodes stand where they end up, so that only the edges change."""
    if not film.tree:
        return None
    tree: Any = nx.DiGraph()
    tree.add_node(0)
    tree.add_edges_from((above, node) for node, above in enumerate(film.tree) if above is not None)
    _size_boxes(tree, film.labels)
    return layout(tree)


def _digraph(successors: Sequence[Sequence[int]]) -> Any:
    return nx.from_dict_of_lists(dict(enumerate(successors)), nx.DiGraph)


def _size_boxes(digraph: Any, labels: Sequence[str]) -> None:
    for node, box in digraph.nodes.items():
        width = min(len(labels[node]), _MOST_CHARS) * _TITLE_CHAR_WIDTH + _TITLE_MARGIN
        box.update(width=width, height=_TITLE_HEIGHT)
