"""Flow graphs with names, from a textbook or from a shader, and the answers about them."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

lazy import networkx as nx

import nirlab.course
from nirlab.analysis.dominance import DominatorTree, frontier_steps, iterated_frontier
from nirlab.analysis.flow import FlowGraph, finish
from nirlab.analysis.liveness import LiveSets, Summary, liveness_steps
from nirlab.course.statements import Statement, format_statement, from_sets, mentions, parse_code
from nirlab.errors import NirlabError

PHI_KINDS = ("pruned", "semi-pruned", "minimal")
ByNode = Mapping[Any, str | Iterable[Any]]


class Graph:
    """The answers go by the nodes' names. The algorithms go by their positions in `nodes`."""

    def __init__(
        self,
        nodes: Sequence[Hashable],
        flow: FlowGraph,
        summaries: Sequence[Summary[str]],
        lines: Sequence[list[str]],
    ) -> None:
        self.nodes, self.flow, self.summaries, self.lines = nodes, flow, summaries, lines
        self.labels = [str(node) for node in nodes]
        self.sketch: Sequence[list[str]] = [[] for _ in nodes]  # where only the edges matter

    def __repr__(self) -> str:
        return f"<flow graph of {len(self.nodes)} nodes>"

    def _ipython_display_(self) -> None:
        nirlab.course.watch(self, "graph")._ipython_display_()

    @cached_property
    def tree(self) -> DominatorTree:
        return DominatorTree(self.flow)

    @cached_property
    def frontiers(self) -> list[list[int]]:
        return finish(frontier_steps(self.flow, self.tree.idoms))

    @cached_property
    def live(self) -> list[LiveSets[str]]:
        return finish(liveness_steps(self.flow, self.summaries))

    @property
    def has_variables(self) -> bool:
        return any(summary.uses or summary.defs for summary in self.summaries)

    def is_reachable(self, node: int) -> bool:
        return node == 0 or self.tree.idoms[node] is not None

    @property
    def idom(self) -> dict[Any, Any]:
        """Each node's immediate dominator. The entry and unreachable nodes have none."""
        pairs = zip(self.nodes, self.tree.idoms, strict=True)
        return {node: self.nodes[idom] for node, idom in pairs if idom is not None}

    @property
    def dominators(self) -> dict[Any, set[Any]]:
        """For each reachable node, those that dominate it, itself included."""
        chains = {node: dominator_chain(self.tree.idoms, node) for node in self.tree.preorder}
        return {self.nodes[node]: self._named(chains[node]) for node in sorted(chains)}

    @property
    def frontier(self) -> dict[Any, set[Any]]:
        return dict(zip(self.nodes, map(self._named, self.frontiers), strict=True))

    @property
    def live_in(self) -> dict[Any, set[str]]:
        return {node: set(sets.live_in) for node, sets in zip(self.nodes, self.live, strict=True)}

    @property
    def live_out(self) -> dict[Any, set[str]]:
        return {node: set(sets.live_out) for node, sets in zip(self.nodes, self.live, strict=True)}

    def phis(self, kind: str = "pruned") -> dict[Any, set[str]]:
        """The variables that get a phi, for each node that has any."""
        raise NotImplementedError

    def _named(self, positions: Iterable[int]) -> set[Any]:
        return {self.nodes[position] for position in positions}


class TextbookGraph(Graph):
    """A networkx graph, a list of edges or a dictionary of successors.

    Say what a node does by its `code`, or by what it `uses` before any write and what it `defs`.
    Each is a dictionary by node, or a node attribute of that name.
    """

    def __init__(
        self,
        edges: Any,
        entry: Hashable | None = None,
        uses: ByNode | None = None,
        defs: ByNode | None = None,
        code: ByNode | None = None,
    ) -> None:
        digraph = _digraph(edges)
        entry = _entry(digraph, entry)
        nodes = [entry, *sorted((node for node in digraph if node != entry), key=_book_order)]
        position = {node: index for index, node in enumerate(nodes)}
        reads = _by_node(digraph, uses, "uses", "use")
        writes = _by_node(digraph, defs, "defs", "def")
        texts = _by_node(digraph, code, "code")
        if both := [node for node in texts if node in reads or node in writes]:
            raise NirlabError(f"give the code of {both[0]}, or its uses and defs, but not both")
        self.statements = [
            parse_code(texts[node])
            if node in texts
            else from_sets(names_in(reads.get(node, ())), names_in(writes.get(node, ())))
            for node in nodes
        ]
        super().__init__(
            nodes,
            FlowGraph([[position[target] for target in digraph[node]] for node in nodes]),
            [_summarize(block) for block in self.statements],
            [[format_statement(statement) for statement in block] for block in self.statements],
        )

    def phis(self, kind: str = "pruned") -> dict[Any, set[str]]:
        if kind not in PHI_KINDS:
            raise NirlabError(f"phis are {', '.join(PHI_KINDS)}; not {kind!r}")
        found: dict[int, set[str]] = {}
        for variable, sites in self.definitions.items():
            for join, _ in iterated_frontier(sites, self.frontiers.__getitem__):
                if self._wants_phi(kind, variable, join):
                    found.setdefault(join, set()).add(variable)
        return {self.nodes[join]: found[join] for join in sorted(found)}

    @cached_property
    def definitions(self) -> dict[str, list[int]]:
        """The nodes that write each variable."""
        sites: dict[str, list[int]] = {}
        for node, summary in enumerate(self.summaries):
            for variable in summary.defs:
                sites.setdefault(variable, []).append(node)
        return {variable: sites[variable] for variable in sorted(sites, key=natural)}

    def _wants_phi(self, kind: str, variable: str, join: int) -> bool:
        if kind == "pruned":
            return variable in self.live[join].live_in
        return kind == "minimal" or variable in self._crossing

    @cached_property
    def _crossing(self) -> set[str]:
        return {variable for summary in self.summaries for variable in summary.uses}


def dominator_chain(idoms: Sequence[int | None], node: int) -> list[int]:
    """From the entry down to `node`."""
    chain = [node]
    while (above := idoms[chain[-1]]) is not None:
        chain.append(above)
    return chain[::-1]


def natural(name: object) -> list[Any]:
    """A sort key that puts B2 before B10."""
    pieces = re.split(r"(\d{1,18})", str(name))
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def names_in(names: object) -> list[str]:
    """`"a, b"`, `"a b"` and `{"a", "b"}` are the same."""
    if isinstance(names, str):
        names = re.findall(r"[^\s,{}]+", names)
    listed = names if isinstance(names, Iterable) else [names]
    return sorted({str(name) for name in listed}, key=natural)


def _book_order(node: object) -> tuple[bool, list[Any]]:
    """Numbered and lettered nodes are sorted. Words, such as Exit, follow as they were given."""
    is_word = len(str(node)) > 1 and not re.search(r"\d", str(node))
    return is_word, [] if is_word else natural(node)


def _digraph(edges: Any) -> Any:
    if isinstance(edges, nx.Graph):
        if not edges.is_directed():
            raise NirlabError("a flow graph is directed: use networkx.DiGraph")
        return edges
    digraph: Any = nx.DiGraph()
    try:
        if isinstance(edges, Mapping):
            digraph.add_nodes_from(edges)
            listed = {
                tail: [to] if isinstance(to, (str, int)) else to for tail, to in edges.items()
            }
            edges = [(tail, head) for tail, heads in listed.items() for head in heads]
        for edge in edges:
            if isinstance(edge, str) or len(edge) != 2:
                raise ValueError(f"{edge!r} is not a pair")
            digraph.add_edge(*edge)
    except (TypeError, ValueError) as error:
        raise NirlabError(f'give the edges as pairs, such as [("B0", "B1")]: {error}') from None
    return digraph


def _entry(digraph: Any, entry: Hashable | None) -> Hashable:
    if not digraph:
        raise NirlabError("the graph has no nodes")
    if entry is None:
        sources: list[Hashable] = [node for node, count in digraph.in_degree() if not count]
        if len(sources) != 1:
            example = next(iter(sources or digraph))
            raise NirlabError(f"say where the graph starts, as in entry={example!r}")
        return sources[0]
    if entry not in digraph:
        raise _no_such_node(digraph, "the entry", entry)
    return entry


def _by_node(digraph: Any, given: ByNode | None, *attributes: str) -> dict[Any, Any]:
    if not isinstance(given or {}, Mapping):
        raise NirlabError(f"{attributes[0]} is a dictionary with an entry for each node")
    for node in given or {}:
        if node not in digraph:
            raise _no_such_node(digraph, f"in {attributes[0]},", node)
    stored = {
        n: data[key] for n, data in digraph.nodes.items() for key in attributes if key in data
    }
    return {node: value for node, value in {**stored, **(given or {})}.items() if value}


def _no_such_node(digraph: Any, where: str, node: object) -> NirlabError:
    known = ", ".join([repr(other) for other in list(digraph)[:8]])
    return NirlabError(f"{where} {node!r} is not a node. The nodes include {known}")


def _summarize(block: Sequence[Statement]) -> Summary[str]:
    uses: set[str] = set()
    defs: set[str] = set()
    for statement in block:
        for _, (variable, is_def) in mentions(statement):
            if is_def:
                defs.add(variable)
            elif variable not in defs:
                uses.add(variable)
    return Summary(uses, defs)
