"""Films of the analyses. The compiler's own generators supply every step."""

from collections.abc import Set

from nirlab.analysis.dominance import dominator_steps, frontier_steps
from nirlab.analysis.liveness import liveness_steps
from nirlab.course.film import Film, Frame, Role, check_size, marked, written
from nirlab.course.graphs import Graph, TextbookGraph, dominator_chain

Cells = list[tuple[int, int, str]]
_LOST = "unreachable"


def plain(graph: Graph) -> Film:
    """The graph with no answers, for setting a question."""
    check_size(graph, graph.lines)
    still = Frame("", lines=dict(enumerate(graph.lines)))
    return Film("Flow graph", "", graph.labels, graph.flow.successors, {}, [], [], frames=[still])


def overview(graph: Graph) -> Film:
    """The answers, with a frame for each node."""
    legend: dict[Role, str] = {
        "current": "selected",
        "input": "dominates it",
        "within": "it dominates",
        "result": "its frontier",
    }
    rule = "A dominates B if every path from the entry to B passes through A."
    live = ("live in", "live out") if any(sets.live_in for sets in graph.live) else ()
    lines = graph.lines if live or isinstance(graph, TextbookGraph) else graph.sketch
    check_size(graph, lines)
    film = Film.about(graph, "Answers", rule, legend, "idom", "frontier", *live)
    film.tree, film.is_menu = graph.tree.idoms, True
    cells: Cells = []
    for node, idom in enumerate(graph.tree.idoms):
        row = [_idom(graph, node, idom), film.listed(graph.frontiers[node]) or "∅"]
        row += map(written, graph.live[node]) if live else ()
        cells += [(node, column, text) for column, text in enumerate(row)]
    say = "Click a node to see what dominates it, what it dominates, and its frontier."
    film.add(Frame(say, cells=cells, lines=dict(enumerate(lines)), parents=parents(graph)))
    for node in range(len(graph.nodes)):
        film.add(_about_node(film, graph, node))
    return film


def _about_node(film: Film, graph: Graph, node: int) -> Frame:
    name = graph.labels[node]
    if not graph.is_reachable(node):
        return Frame(f"No path from the entry reaches {name}.", {node: "current"})
    above, frontier = dominator_chain(graph.tree.idoms, node)[:-1], graph.frontiers[node]
    region = sorted(other for other in graph.tree.preorder if graph.tree.dominates(node, other))
    below = [other for other in region if other != node]
    say = f"{name} is dominated by {film.listed(above)}" if above else f"{name} is the entry"
    say += f" and dominates {film.listed(below) or 'only itself'}. "
    say += f"Its frontier is {film.listed(frontier) or 'empty'}."
    marks = marked("input", above) | marked("within", below) | marked("result", frontier)
    exits = [(tail, to) for tail in region for to in graph.flow.successors[tail] if to in frontier]
    return Frame(say, marks | {node: "current"}, exits)


def dominators(graph: Graph) -> Film:
    rule = (
        "A node's immediate dominator is where the tree paths to its predecessors part. "
        "Visit the nodes in reverse postorder, round after round, until nothing changes."
    )
    legend: dict[Role, str] = {"current": "visiting", "input": "predecessor", "result": "its idom"}
    steps = list(dominator_steps(graph.flow))
    rounds = [f"round {number + 1}" for number in range(steps[-1][0] if steps else 0)]
    film = Film.about(graph, "Dominators", rule, legend, *rounds, "dominators")
    film.tree = graph.tree.idoms
    order = f"Order: {film.listed(reversed(graph.flow.postorder))}"
    say = f"Only the entry, {graph.labels[0]}, is in the tree so far."
    film.add(Frame(say, {0: "current"}, note=order, lines=dict(enumerate(graph.sketch))))
    guess: dict[int, int] = {}
    for round, node, idom in steps:
        known = [other for other in graph.flow.predecessors[node] if other == 0 or other in guess]
        say = _explain_idom(film, graph, node, known, idom, guess.get(node))
        guess[node] = idom
        marks = marked("input", known) | marked("result", [idom]) | marked("current", [node])
        cell = node, round - 1, graph.labels[idom]
        edges = [(other, node) for other in known]
        film.add(Frame(say, marks, edges, order, [cell], parents={node: idom}))
    chains = [
        film.listed(dominator_chain(graph.tree.idoms, node)) if graph.is_reachable(node) else _LOST
        for node in range(len(graph.nodes))
    ]
    say = "The last round changed nothing. A node's dominators are its path in the tree."
    film.add(Frame(say, cells=[(node, len(rounds), text) for node, text in enumerate(chains)]))
    return film


def _explain_idom(
    film: Film, graph: Graph, node: int, known: list[int], idom: int, before: int | None
) -> str:
    name, answer = graph.labels[node], graph.labels[idom]
    skipped = [other for other in graph.flow.predecessors[node] if other not in known]
    say = f"{name} is entered from {film.listed(known)}"
    say += f" (and {film.listed(skipped)}, not in the tree). " if skipped else ". "
    say += f"Their tree paths part at {answer}, so" if len(known) > 1 else "So"
    if before is None:
        return f"{say} its idom is {answer}."
    change = "stays" if before == idom else f"changes from {graph.labels[before]} to"
    return f"{say} its idom {change} {answer}."


def frontiers(graph: Graph) -> Film:
    rule = (
        "From each predecessor of a join, walk up the dominator tree and stop before the join's "
        "idom. The join is in the frontier of every node on the way."
    )
    legend: dict[Role, str] = {
        "current": "walking",
        "result": "the join",
        "input": "its idom: stop",
    }
    film = Film.about(graph, "Frontiers", rule, legend, "frontier")
    film.tree = idoms = graph.tree.idoms
    found: list[list[int]] = [[] for _ in idoms]
    empty = [(node, 0, "∅") for node in range(len(idoms))]
    lines = dict(enumerate(graph.sketch))
    film.add(
        Frame("Every frontier starts empty.", cells=empty, lines=lines, parents=parents(graph))
    )
    for join, predecessor, node in frontier_steps(graph.flow, idoms):
        found[node].append(join)
        here, target, source = (graph.labels[n] for n in (node, join, predecessor))
        reach = f"{here} has an edge to {target}"
        if node != predecessor:
            reach = f"{here} dominates {source}, which has an edge to {target},"
        say = f"{reach} but does not strictly dominate {target}. So {target} is in its frontier."
        stop = [idom for idom in [idoms[join]] if idom is not None]
        marks = marked("input", stop) | marked("result", [join]) | marked("current", [node])
        cell = node, 0, film.listed(found[node])
        film.add(Frame(say, marks, [(predecessor, join)], cells=[cell]))
    film.add(Frame("Every edge into a join has been followed: these are the frontiers."))
    return film


def liveness(graph: Graph) -> Film:
    check_size(graph, graph.lines)
    rule = "out = the union of the successors' in.   in = use ∪ (out − def)."  # noqa: RUF001
    if any(summary.phis for summary in graph.summaries):
        rule += "\nA phi's result is live into its block, but not out of the predecessors. Each of "
        rule += "its sources is live out of the predecessor that it comes from."
    legend: dict[Role, str] = {"current": "visiting", "input": "successor", "result": "to revisit"}
    film = Film.about(graph, "Liveness", rule, legend, "use", "def", "live in", "live out")
    cells: Cells = []
    for node, summary in enumerate(graph.summaries):
        row = written(summary.uses), written(summary.defs), "∅", "∅"
        cells += [(node, column, text) for column, text in enumerate(row)]
    waiting = list(reversed(range(len(graph.nodes))))
    say = "Nothing is known to be live. Every node is on the worklist, the last one first."
    lines = dict(enumerate(graph.lines))
    film.add(Frame(say, note=f"Worklist: {film.listed(waiting)}", cells=cells, lines=lines))
    before: dict[int, Set[str]] = {}
    for node, (live_in, live_out), worklist in liveness_steps(graph.flow, graph.summaries):
        gained, before[node] = live_in - before.get(node, frozenset()), live_in
        rest, waiting = set(waiting[1:]), list(worklist)
        added = [each for each in waiting if each not in rest]
        say = f"Out of {graph.labels[node]}: {written(live_out)}. "
        say += f"Its live-in set gains {written(gained)}" if gained else "Its live-in set stays"
        say += f", so look at {film.listed(added)} again." if added else "."
        successors = graph.flow.successors[node]
        marks = marked("input", successors) | marked("result", added) | marked("current", [node])
        cells = [(node, 2, written(live_in)), (node, 3, written(live_out))]
        note = f"Worklist: {film.listed(waiting) or 'empty'}"
        film.add(Frame(say, marks, [(node, to) for to in successors], note, cells))
    film.add(Frame("The worklist is empty: no set can grow any more."))
    return film


def _idom(graph: Graph, node: int, idom: int | None) -> str:
    return graph.labels[idom] if idom is not None else _LOST if node else "none"


def parents(graph: Graph) -> dict[int, int]:
    return {node: idom for node, idom in enumerate(graph.tree.idoms) if idom is not None}
