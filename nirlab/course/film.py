"""A film: an algorithm's run as frames, each with a sentence and what changed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from nirlab.course.graphs import Graph, natural
from nirlab.errors import LimitError

MAX_NODES = 200
MAX_EDGES = 400  # The time that Graphviz takes grows steeply with them.
MAX_LINES = MAX_VARIABLES = 1_000
MAX_FRAMES = 10_000

Role = Literal["current", "input", "result", "within"]
Edge = tuple[int, int]


@dataclass
class Frame:
    """Nodes, rows and columns go by position."""

    say: str
    # For this frame only:
    marks: Mapping[int, Role] = field(default_factory=dict)
    edges: Sequence[Edge] = ()
    note: str = ""  # such as the worklist
    # From this frame on:
    cells: Sequence[tuple[int, int, str]] = ()  # row, column, text
    lines: Mapping[int, list[str]] = field(default_factory=dict)  # what a node's box holds
    parents: Mapping[int, int] = field(default_factory=dict)  # in the tree
    spent: Sequence[Edge] = ()  # edges that no longer matter


@dataclass
class Film:
    title: str
    rule: str  # the algorithm in a line or two
    labels: Sequence[str]
    successors: Sequence[Sequence[int]]
    legend: Mapping[Role, str]
    columns: Sequence[str]  # the first stands over the rows' names
    rows: Sequence[str]
    tree: Sequence[int | None] = ()  # each node's parent in the end, if a tree is drawn
    frames: list[Frame] = field(default_factory=list)
    is_flow: bool = True  # whether the edges are those of control flow
    is_menu: bool = False  # Frame n + 1 is about node n, and the order means nothing.

    @classmethod
    def about(
        cls, graph: Graph, title: str, rule: str, legend: Mapping[Role, str], *columns: str
    ) -> Film:
        """A film of a flow graph, with a row for each node."""
        labels = graph.labels
        return cls(title, rule, labels, graph.flow.successors, legend, ["", *columns], labels)

    def add(self, frame: Frame) -> None:
        if len(self.frames) >= MAX_FRAMES:
            raise LimitError(f"{self.title} takes more than the limit of {MAX_FRAMES} steps here")
        self.frames.append(frame)

    def listed(self, nodes: Iterable[int]) -> str:
        return ", ".join([self.labels[node] for node in nodes])


def check_size(graph: Graph, code: Sequence[list[str]] = ()) -> None:
    variables = {name for s in graph.summaries for name in s.uses | s.defs} if code else ()
    sizes = (
        (len(graph.nodes), MAX_NODES, "nodes"),
        (sum(map(len, graph.flow.successors)), MAX_EDGES, "edges"),
        (sum(map(len, code)), MAX_LINES, "lines of code"),
        (len(variables), MAX_VARIABLES, "variables"),
    )
    for count, limit, what in sizes:
        if count > limit:
            raise LimitError(
                f"an algorithm is shown on at most {limit} {what}, and this has {count}. "
                "nirlab.course.flow_graph gives the answers for any size"
            )


def written(names: Iterable[str]) -> str:
    return ", ".join(sorted(names, key=natural)) or "∅"


def marked(role: Role, nodes: Iterable[int]) -> dict[int, Role]:
    return dict.fromkeys(nodes, role)
