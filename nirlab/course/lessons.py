"""The ways in: a graph's answers, and its algorithms as widgets."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from nirlab.course import analyses, copies, ssa
from nirlab.course.film import Film, check_size
from nirlab.course.graphs import ByNode, TextbookGraph
from nirlab.course.player import Player
from nirlab.course.shaders import ShaderGraph, function_of
from nirlab.errors import NirlabError


def flow_graph(
    thing: Any,
    entry: Hashable | None = None,
    *,
    uses: ByNode | None = None,
    defs: ByNode | None = None,
    code: ByNode | None = None,
) -> TextbookGraph | ShaderGraph:
    """The graph of a shader, or of a networkx graph, an edge list or a successor dictionary.

    It has `idom`, `dominators`, `frontier`, `live_in`, `live_out` and `phis()`.
    """
    known = thing if isinstance(thing, (TextbookGraph, ShaderGraph)) else None
    impl = None if known else function_of(thing)
    if known is None and impl is None:
        return TextbookGraph(thing, entry, uses, defs, code)
    if (entry, uses, defs, code) != (None,) * 4:
        raise NirlabError("entry, uses, defs and code describe bare edges; this has its own")
    return ShaderGraph(impl) if impl else thing


def watch(thing: Any, *algorithms: str, phis: str = "pruned", **description: Any) -> Player:
    """Step through algorithms on anything that `flow_graph` takes.

    They are answers, dominators, frontiers, liveness, phis and renaming; by default, all that
    apply. `graph` is the graph alone. `phis` is pruned, semi-pruned or minimal.
    """
    for option in description:
        if option not in ("entry", "uses", "defs", "code"):
            raise NirlabError(f"a graph has no option called {option}")
    graph = flow_graph(thing, **description)
    films: dict[str, Callable[[Any], Film]] = {
        "answers": analyses.overview,
        "dominators": analyses.dominators,
        "frontiers": analyses.frontiers,
        "liveness": analyses.liveness,
        "phis": partial(ssa.placing, kind=phis),
        "renaming": ssa.renaming,
        "graph": analyses.plain,
    }
    for name in algorithms:
        if name not in films:
            raise NirlabError(f"there is no algorithm called {name}. There are: {', '.join(films)}")
    check_size(graph)
    names = algorithms or list(films)[: 6 if graph.has_variables else 3]
    return Player([films[name](graph) for name in names], graph)


def explore_graph(graph: Any, entry: Hashable | None = None, **description: Any) -> Player:
    """A textbook graph with its answers, and a tab for each algorithm."""
    return watch(graph, entry=entry, **description)


def watch_copies(thing: Any) -> Player:
    """Step through turning a parallel copy into moves.

    Give `{"a": "b", "b": "a"}`, from destination to source, or a shader in SSA form: then there
    is a tab for each parallel copy that leaving SSA makes.
    """
    impl = function_of(thing)
    return Player(copies.films_of(impl) if impl else [copies.sequencing(thing)])
