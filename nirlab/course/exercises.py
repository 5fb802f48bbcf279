"""Grades answers about a graph against the compiler's. No answer is stored, or given away."""

from collections.abc import Iterable, Mapping
from typing import Any

import networkx as nx

from nirlab.course.graphs import Graph, names_in
from nirlab.course.verdicts import RIGHT, UNANSWERED, Verdict
from nirlab.errors import NirlabError

# For each question: the hint for a name too many, and for one too few.
_HINTS = {
    "idom": (
        "{name} dominates {node}, but is it the closest node that does?",
        "Name the immediate dominator of {node}.",
    ),
    "dominators": (
        "{name} does not dominate {node}.",
        "{node} has more dominators. Does a node dominate itself?",
    ),
    "frontier": (
        "{name} is not in the frontier of {node}. Does {node} dominate a predecessor of {name}, "
        "yet not strictly dominate {name}?",
        "The frontier of {node} is larger. Follow every edge out of what it dominates, "
        "back edges too.",
    ),
    "live_in": (
        "{name} is not live into {node}. Can a path from there read it before it is written?",
        "More is live into {node}. Follow every path from it, round the loops too.",
    ),
    "live_out": (
        "{name} is not live out of {node}. Can a path from there read it before it is written?",
        "More is live out of {node}. What does each of its successors need?",
    ),
    "phis": (
        "{name} needs no phi in {node}. Do two definitions meet there, and is it live there?",
        "{node} needs more phis. A phi is a definition too.",
    ),
}


def grade(
    graph: Graph, question: str, answer: Any, nodes: str | Iterable[Any] | None = None
) -> Verdict:
    """Grade a dictionary from nodes to names, written as `"a b"` or as a set.

    `question` is idom, dominators, frontier, live_in, live_out or phis. It is asked of `nodes`,
    or else of every node; one that the answer leaves out is taken to have no names.
    """
    if not isinstance(graph, Graph):
        raise NirlabError(f"grade takes what flow_graph gives, not a {type(graph).__name__}")
    if question not in _HINTS:
        raise NirlabError(f"there is no question called {question}. There are: {', '.join(_HINTS)}")
    truth = graph.phis() if question == "phis" else getattr(graph, question)
    truth = {str(node): [names] if question == "idom" else names for node, names in truth.items()}
    asked = graph.labels if nodes is None else names_in(nodes)
    if unknown := [node for node in asked if node not in graph.labels]:
        raise NirlabError(f"the question is about {unknown[0]}, which is not a node")
    if answer is ... or (isinstance(answer, Mapping) and ... in answer.values()):
        return UNANSWERED
    if not isinstance(answer, Mapping):
        return Verdict(False, f'Answer with a dictionary, such as {{"{graph.labels[-1]}": "..."}}.')
    given = {str(node): _names(names, graph) for node, names in answer.items()}
    if unknown := [node for node in given if node not in graph.labels]:
        return Verdict(False, f"The graph has no node called {unknown[0]}.")
    for node in asked:
        right, names = names_in(truth.get(node, ())), given.get(node, [])
        if extra := [name for name in names if name not in right]:
            return Verdict(False, _too_many(graph, question, node, extra[0]))
        if len(names) < len(right):
            return Verdict(False, _HINTS[question][1].format(node=node))
    return RIGHT


def _names(names: object, graph: Graph) -> list[str]:
    is_one_node = isinstance(names, str) and names in graph.labels  # It may hold a space.
    return names_in([names] if is_one_node else () if names is None else names)


def _too_many(graph: Graph, question: str, node: str, name: str) -> str:
    if question in ("idom", "dominators", "frontier") and name not in graph.labels:
        return f"The graph has no node called {name}."
    if question == "idom" and name == node:
        return f"An immediate dominator is another node than {node} itself."
    if question in ("idom", "dominators") and (path := _path_round(graph, name, node)):
        return f"{name} does not dominate {node}: the path {' → '.join(path)} avoids it."
    return _HINTS[question][0].format(node=node, name=name)


def _path_round(graph: Graph, avoided: str, goal: str) -> list[str]:
    labels = graph.labels
    edges: Any = {
        labels[n]: [labels[to] for to in tos] for n, tos in enumerate(graph.flow.successors)
    }
    rest: Any = nx.from_dict_of_lists(edges, nx.DiGraph)
    rest.remove_node(avoided)
    try:
        return list(nx.shortest_path(rest, labels[0], goal))
    except nx.NetworkXException:
        return []


def grade_moves(copies: Mapping[str, str], moves: Any, most: int | None = None) -> Verdict:
    """Whether `moves`, pairs of destination and source, do the parallel copy `copies`."""
    if moves is ...:
        return UNANSWERED
    try:
        pairs = [(str(destination), str(source)) for destination, source in moves]
    except TypeError, ValueError:
        return Verdict(False, 'Answer with a list of pairs, such as [("t", "a"), ("a", "b")].')
    held = {name: name for name in (*copies, *copies.values())}
    wanted = held | dict(copies)
    for destination, source in pairs:
        if source not in held:
            return Verdict(False, f"{destination} = {source} reads {source}, which holds nothing.")
        held[destination] = held[source]
    for name, old in wanted.items():
        if held[name] != old:
            return Verdict(False, f"{name} ends with the old {held[name]}, not the old {old}.")
    is_short = most is None or len(pairs) <= most
    return Verdict(is_short, f"That works, in {len(pairs)} moves. It can be done in fewer.")
