"""Films of going into SSA: placing the phis, and renaming."""

from nirlab.analysis.dominance import iterated_frontier
from nirlab.course.analyses import parents
from nirlab.course.film import Film, Frame, Role, check_size, marked, written
from nirlab.course.graphs import Graph, TextbookGraph, dominator_chain, natural
from nirlab.course.promotion import BEFORE_ENTRY, Action, ShaderPromotion, TextbookPromotion
from nirlab.course.shaders import ShaderGraph

_PLACING = (
    "Definitions meet on their dominance frontier, so a phi goes there. A phi is a definition "
    "too, so follow its frontier in turn."
)
_UNLESS = {
    "pruned": "{0} is not live into {1}",
    "semi-pruned": "no node reads {0} before writing it",
    "minimal": "",
}


def placing(graph: ShaderGraph | TextbookGraph, kind: str = "pruned") -> Film:
    check_size(graph, graph.lines)
    placed, sites = graph.phis(kind), _definitions(graph)
    legend: dict[Role, str] = {
        "within": "defines it",
        "input": "whose frontier",
        "current": "the join",
    }
    film = Film.about(graph, "Phis", _PLACING, legend, "defines", "frontier", f"phis ({kind})")
    phis: list[list[str]] = [[] for _ in graph.nodes]
    cells = []
    for node, frontier in enumerate(graph.frontiers):
        defined = written(variable for variable, nodes in sites.items() if node in nodes)
        cells += [(node, 0, defined), (node, 1, film.listed(frontier) or "∅")]
    say = "Take the variables one at a time." if sites else "No variable is stored to: no phis."
    film.add(Frame(say, cells=cells, lines=dict(enumerate(graph.lines))))
    for variable, nodes in sites.items():
        joins = list(iterated_frontier(nodes, graph.frontiers.__getitem__))
        marks, note = marked("within", nodes), f"Variable: {variable}"
        say = f"{variable} is defined in {film.listed(nodes)}."
        film.add(Frame(say if joins else f"{say} No frontier, so no phi.", marks, note=note))
        for join, source in joins:
            there = graph.labels[join]
            frame = Frame(f"{there} is on the frontier of {graph.labels[source]}", note=note)
            frame.marks = marks | marked("input", [source]) | marked("current", [join])
            if variable in placed.get(graph.nodes[join], ()):
                phis[join].append(variable)
                frame.say += f", so {variable} gets a phi there."
                frame.cells = [(join, 2, written(phis[join]))]
                frame.lines = {join: [f"{v} = φ(…)" for v in phis[join]] + graph.lines[join]}
            else:
                frame.say += f", but {_UNLESS[kind].format(variable, there)}: no phi."
            film.add(frame)
    if sites:
        film.add(Frame(f"That is every variable. Phis placed: {sum(map(len, phis))}."))
    return film


def _definitions(graph: ShaderGraph | TextbookGraph) -> dict[str, list[int]]:
    if isinstance(graph, TextbookGraph):
        return graph.definitions
    sites: dict[str, set[int]] = {}
    for action in ShaderPromotion(graph.impl).rename():
        if action.kind == "store":
            sites.setdefault(action.variable, set()).add(action.node)
    return {variable: sorted(sites[variable]) for variable in sorted(sites, key=natural)}


def renaming(graph: ShaderGraph | TextbookGraph) -> Film:
    check_size(graph, graph.lines)
    rule = (
        "Walk down the dominator tree with each variable's current value. A definition or a phi "
        "sets it, a use reads it, and the phis of the successors take it."
    )
    run = (
        ShaderPromotion(graph.impl) if isinstance(graph, ShaderGraph) else TextbookPromotion(graph)
    )
    variables = sorted({variable for variable, _ in run.pending}, key=natural)
    legend: dict[Role, str] = {"current": "visiting", "input": "its idom", "result": "has the phi"}
    film = Film(
        "Renaming", rule, graph.labels, graph.flow.successors, legend, ["", "holds"], variables
    )
    film.tree = graph.tree.idoms
    say = (
        "The phis are placed, with no sources yet." if variables else "There is nothing to rename."
    )
    lines = {node: run.lines(node) for node in range(len(graph.nodes))}
    film.add(Frame(say, lines=lines, parents=parents(graph)))
    phis: dict[int, dict[str, str]] = {}
    for phi, variable in run.phis.items():
        phis.setdefault(run.node(phi.block), {})[variable] = run.name(phi, variable)

    held: dict[int | None, dict[str, str]] = {None: {}, BEFORE_ENTRY: {}}  # by node, as last seen
    shown: dict[str, str] = {}

    def show(frame: Frame, node: int) -> None:
        now = {
            variable: held[node].get(variable) or run.name(None, variable) for variable in variables
        }
        frame.cells = [
            (row, 0, now[v]) for row, v in enumerate(variables) if shown.get(v) != now[v]
        ]
        shown.update(now)
        film.add(frame)

    for action in run.rename():
        is_new = action.node not in held
        for node in dominator_chain(graph.tree.idoms, action.node) if is_new else ():
            if node not in held:
                held[node] = held[graph.tree.idoms[node]] | phis.get(node, {})
                show(_entering(graph, node, phis.get(node, {})), node)
        if action.kind == "store":
            held[action.node][action.variable] = action.value
        frame = _acting(graph, action)
        code = {node: run.lines(node) for node in action.changed}
        frame.lines = {node: code[node] for node in code if code[node] != lines[node]}
        lines = lines | code
        show(frame, action.node)
    if variables:
        film.add(Frame("Every use now names the one definition that reaches it: this is SSA."))
    return film


def _entering(graph: Graph, node: int, phis: dict[str, str]) -> Frame:
    idom, say = graph.tree.idoms[node], f"Enter {graph.labels[node]}"
    if idom is None:
        frame = Frame(f"{say}. Nothing is defined yet.", {node: "current"})
    else:
        say += f", with the values from the end of its idom, {graph.labels[idom]}."
        frame = Frame(say, {idom: "input", node: "current"})
    if phis:
        frame.say += f" Phis set {written(phis)}."
    return frame


def _acting(graph: Graph, action: Action) -> Frame:
    kind, variable, node, value, changed = action
    if kind == "store":
        return Frame(f"A definition: from here on, {variable} holds {value}.", {node: "current"})
    if kind == "load":
        outcome = f"it becomes {value}" if value else "nothing needs it, so it goes"
        return Frame(f"A use of {variable}: {outcome}.", {node: "current"})
    join = changed[0]
    say = f"The phi for {variable} in {graph.labels[join]} takes {value}"
    if node == BEFORE_ENTRY:
        return Frame(f"{say} when the program starts.", {join: "result"})
    marks = marked("result", [join]) | marked("current", [node])
    return Frame(f"{say} on the edge from {graph.labels[node]}.", marks, [(node, join)])
