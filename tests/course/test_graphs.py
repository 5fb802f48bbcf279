"""Graphs and their answers, against the books, networkx and the compiler."""

import json
import random

import networkx as nx
import pytest

import nirlab
from benchmarks import shapes
from nirlab.course import flow_graph, watch
from nirlab.course.brief import block_lines
from nirlab.course.graphs import names_in
from tests.corpus import CORPUS, needs_corpus
from tests.course.films import last_table


def as_sets(table):
    return {node: set(names) for node, names in table.items()}


def cells(column):
    return {row: set(names_in(text)) - {"∅"} for row, text in column.items()}


@needs_corpus
def test_every_textbook_answer_is_computed_and_shown():
    for book in json.loads((CORPUS / "textbook.json").read_text()):
        live = book.get("liveness", {})
        sets = {"uses": live["use"], "defs": live["def"]} if live else {}
        widget = nirlab.explore(book["edges"], entry=book["entry"], **sets)
        graph, tables = widget.graph, {film.title: last_table(film) for film in widget.films}
        *_, last_round, _ = tables["Dominators"].values()
        assert graph.idom == last_round == book["idom"], book["name"]
        assert graph.frontier == cells(tables["Frontiers"]["frontier"]) == as_sets(book["frontier"])
        assert cells(tables["Answers"]["frontier"]) == graph.frontier
        if live:
            assert graph.live_in == cells(tables["Liveness"]["live in"]) == as_sets(live["in"])
            assert graph.live_out == cells(tables["Liveness"]["live out"]) == as_sets(live["out"])
        answers = set(book) - {"name", "source", "entry", "edges", "provenance", "note"}
        for key in answers - {"idom", "frontier", "liveness"}:
            kind = key.removeprefix("phis_").replace("_", "-")
            shown = last_table(watch(graph, "phis", phis=kind).films[0])[f"phis ({kind})"]
            assert graph.phis(kind) == cells(shown) == as_sets(book[key])


def random_graph(seed):
    """Irreducible, with wide branches, self-loops, edges to the entry and unreachable nodes."""
    rng = random.Random(seed)
    digraph = nx.gnp_random_graph(rng.randint(1, 9), 0.3, seed, directed=True)
    digraph.add_edges_from((node, node) for node in list(digraph) if rng.random() < 0.1)
    for node in digraph:
        lines = ["{} = {} + 1".format(*rng.choices("abc", k=2)) for _ in range(rng.randrange(3))]
        digraph.nodes[node]["code"] = lines
    return digraph


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs_agree_with_networkx_and_the_pass(seed):
    digraph = random_graph(seed)
    widget = nirlab.explore(digraph, entry=0)
    graph, reachable = widget.graph, {0, *nx.descendants(digraph, 0)}
    assert graph.idom == {n: d for n, d in nx.immediate_dominators(digraph, 0).items() if n != 0}
    assert set(graph.dominators) == reachable
    for node in reachable:
        region = {other for other in reachable if node in graph.dominators[other]}
        targets = {target for other in region for target in digraph[other]}
        assert graph.frontier[node] == targets - (region - {node})
    if graph.has_variables:
        check_renaming(graph, widget.films[-1], reachable)


def final_lines(film):
    return {film.labels[n]: lines for frame in film.frames for n, lines in frame.lines.items()}


def check_renaming(graph, film, reachable):
    """The pass puts its phis where the graph says, and each use is dominated by its definition."""
    code = {int(node): lines for node, lines in final_lines(film).items()}
    phis = {node: {line[0] for line in lines if "φ" in line} for node, lines in code.items()}
    assert {node: names for node, names in phis.items() if names} == graph.phis()
    defined = [(line.split()[0], node) for node, lines in code.items() for line in lines]
    home = dict(defined)
    assert len(home) == len(defined)
    for node in reachable:
        for line in code[node]:
            used = line.split()[2]
            assert "?" not in line
            assert "φ" in line or used[1:] == "₀" or home[used] in graph.dominators[node]


def test_renaming_reads_like_a_book():
    code = {1: "i := 0", 2: "if i < n goto L4", 3: "i += f(i)", 4: "return i"}
    film = watch({1: [2], 2: [3, 4], 3: [2]}, "renaming", code=code).films[0]
    assert final_lines(film) == {
        "1": ["i₁ := 0"],
        "2": ["i₂ = φ(i₁, i₃)", "if i₂ < n₀ goto L4"],
        "3": ["i₃ = i₂ + (f(i₂))"],
        "4": ["return i₂"],
    }
    assert last_table(film)["holds"] == {"i": "i₂", "n": "n₀"}


def test_what_statements_read_and_write():
    code = "L1: a, b = f(p), q\r\nc ← a <= r; m[i] = c; if s != 1 and t == 2 goto L1; d <- d"
    graph = flow_graph([(1, 2)], code={1: code})
    assert graph.live_in[1] == set("pqrmistd")
    assert graph.summaries[0].defs == set("abcd")


def test_the_kinds_of_phi_differ():
    code = {"L": "x = 1; y = 1; t = 1", "R": "x = 2; y = 2; t = 2", "J": "print x", "A": "print y"}
    graph = flow_graph({"A": ["L", "R"], "L": "J", "R": "J"}, code=code)
    found = [graph.phis(kind)["J"] for kind in ("pruned", "semi-pruned", "minimal")]
    assert found == [{"x"}, {"x", "y"}, {"x", "y", "t"}]


@needs_corpus
@pytest.mark.parametrize("name", ["gcd", "collatz", "swap", "early_return"])
def test_a_shader_shows_what_the_compiler_computes(name):
    folder = CORPUS / "shaders" / name
    graph = watch(folder / "ssa.nir").graph
    shader = nirlab.load(folder / "ssa.nir")
    impl = shader.entrypoint
    nirlab.require(impl, nirlab.Metadata.DOMINANCE | nirlab.Metadata.LIVE_DEFS)
    assert graph.idom == {repr(block): repr(block.idom) for block in impl.blocks if block.idom}
    assert graph.live_out == {repr(b): {value.label for value in b.live_out} for b in impl.blocks}


def test_renaming_a_shader_ends_where_the_pass_does():
    shader = nirlab.load(nirlab.example("collatz.nir"))
    widget = watch(shader, "phis", "renaming")
    lowered = flow_graph(nirlab.trace(shader, "lower_vars_to_ssa").result)
    assert final_lines(widget.films[1]) == dict(zip(lowered.labels, lowered.lines, strict=True))
    counts = {repr(block): len(block.phis) for block in lowered.impl.blocks if block.phis}
    shown = cells(last_table(widget.films[0])["phis (pruned)"])
    assert {node: len(names) for node, names in shown.items()} == counts != {}


def test_answers_have_no_limit_but_pictures_do():
    chain = nx.path_graph(5000, nx.DiGraph)
    assert flow_graph(chain).idom[4999] == 4998
    with pytest.raises(nirlab.LimitError, match="at most 200 nodes"):
        nirlab.explore(chain)


@pytest.mark.parametrize(
    ("thing", "options", "cause"),
    [
        ([], {}, "no nodes"),
        (7, {}, "as pairs"),
        (["AB"], {}, "not a pair"),
        ([(1, 2, 3)], {}, "not a pair"),
        (nx.Graph([(1, 2)]), {}, "directed"),
        ([(1, 2), (2, 1)], {}, "entry=1"),
        ([(1, 2)], {"entry": "1"}, "'1' is not a node"),
        ([(1, 2)], {"uses": {3: "a"}}, "3 is not a node"),
        ([(1, 2)], {"uses": ["a"]}, "dictionary"),
        ([(0, 2)], {"uses": {0: "a"}, "code": {0: "a = 1"}}, "not both"),
        ([(1, 2)], {"phis": "maximal", "defs": {1: "a"}}, "semi-pruned"),
        ([(1, 2)], {"code": {1: "read x"}}, "cannot tell what `read x`"),
        ([(1, 2)], {"code": {1: "if c then x = 1"}}, "cannot tell"),
        ([(1, 2)], {"code": {1: "x++"}}, "cannot tell"),
        ([(1, 2)], {"colour": 1}, "no option called colour"),
        ("impl main {\n}\n", {"entry": "b0"}, "has its own"),
    ],
)
def test_bad_graphs(thing, options, cause):
    with pytest.raises(nirlab.NirlabError, match=cause):
        watch(thing, **options)


def test_too_many_edges_or_variables_are_refused():
    with pytest.raises(nirlab.LimitError, match="at most 400 edges"):
        watch([(tail, head) for head in range(60) for tail in range(head)])
    with pytest.raises(nirlab.LimitError, match="at most 1000 variables"):
        watch([(0, 1)], defs={0: [f"v{number}" for number in range(1001)]})


def test_code_that_is_a_number_reads_nothing():
    assert flow_graph([(0, 1)], code={0: 5, 1: "return x"}).live_in == {0: {"x"}, 1: {"x"}}


def test_a_lesson_shows_every_source_of_a_wide_phi():
    impl = nirlab.trace(shapes.many_exits(200), "lower_vars_to_ssa").result.entrypoint
    line = block_lines(impl.loops[0].after, impl.block_labels())[0]
    assert line.count(": %") == 20
