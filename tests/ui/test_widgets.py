"""The widgets, the files that they write, and the command, without a browser."""

import io
import json
import math
import sys
from xml.etree import ElementTree

import networkx as nx
import pytest

import nirlab
from nirlab import NirlabError
from nirlab.cli import main
from nirlab.ui import layout, probing, widgets
from tests.browser.samples import LOOP, NASTY, PASSES, loop, trips_half_way


def test_the_first_picture_does_not_wait_for_the_passes():
    explorer = nirlab.explore(loop())
    assert len(explorer.session.tracks[0].trace) == 1
    assert b"ishl" in explorer._opening
    assert [s.name for s in explorer.trace] == [s.name for s in nirlab.trace(loop())]


@pytest.mark.parametrize(("seconds", "count"), [(-1, 1), (math.inf, 3)])
def test_a_batch_is_answered_from_its_start_while_there_is_time(seconds, count, monkeypatch):
    explorer, sent = nirlab.explore(loop()), []
    monkeypatch.setattr(explorer, "send", lambda *message: sent.append(message))
    monkeypatch.setattr(widgets, "_BATCH_SECONDS", seconds)
    questions = [["frame", 0, 0], ["frame", 9, 0], ["catalog"]]
    explorer._reply(None, questions, [])
    assert sent == [(questions, [explorer.session.answer(each) for each in questions[:count]])]


def test_an_interrupted_batch_keeps_the_answers_before(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    explorer, sent = nirlab.explore(loop()), []
    monkeypatch.setattr(explorer, "send", lambda _, answers: sent.extend(map(json.loads, answers)))
    monkeypatch.setattr(explorer.session, "glossary", interrupt)
    monkeypatch.setattr(widgets, "_BATCH_SECONDS", math.inf)
    with pytest.raises(KeyboardInterrupt):
        explorer._reply(None, [["catalog"], ["glossary"], ["catalog"]], [])
    assert sent == [explorer.session.catalog(), {"failure": "interrupted"}]


def test_everything_that_holds_a_shader_opens(tmp_path):
    trace = nirlab.trace(loop(), PASSES)
    trace.save(tmp_path / "saved")
    (tmp_path / "windows.txt").write_bytes(b"\xef\xbb\xbf" + LOOP.replace("\n", "\r\n").encode())
    paths = [tmp_path / "saved", str(tmp_path / "windows.txt")]
    for thing in (loop(), LOOP, trace, trace[0], [LOOP, LOOP], nirlab.serialize(loop()), *paths):
        assert str(nirlab.explore(thing).shader) == str(loop())
    for name in ("gcd.spv", "gcd.log.gz"):
        assert "umod" in str(nirlab.explore(nirlab.example(name)).shader)


@pytest.mark.parametrize(
    ("thing", "options", "words"),
    [
        (3, {}, "cannot explore int"),
        (lambda n: n, {}, "@nirlab.shader"),
        ("no/such.nir", {}, "cannot read no/such.nir"),
        ([], {}, "nothing to explore"),
        (LOOP, {"passes": "opt_csee"}, "Did you mean opt_cse"),
        (LOOP, {"passes": PASSES, "step": 9}, "from 0 to 4"),
        (LOOP, {"edit": 0}, "input has 0 edits"),
        (LOOP, {"selection": "%77"}, "no value or block called '%77'"),
        (LOOP, {"track": 1}, "there is no 1"),
        (LOOP, {"pases": "opt_cse"}, "no option called pases"),
        (LOOP, {"engine": "neato"}, "neato"),
        (nirlab.example("gcd.log.gz"), {"passes": "opt_cse"}, "has steps already"),
    ],
)
def test_mistakes_are_named(thing, options, words):
    with pytest.raises(NirlabError, match=words):
        nirlab.explore(thing, **options)


def test_linked_views_move_together_and_a_new_step_leaves_the_pass():
    explorer = nirlab.explore(loop(), PASSES, step="opt_cse", edit=-1)
    tree = explorer.view("dominators")
    assert (tree.step, tree.edit) == (1, len(explorer.trace[1].events) - 1)
    tree.step, explorer.selection = -2, "b4"
    assert (explorer.step, explorer.edit, repr(tree.selected)) == (3, None, "b4")


def test_it_opens_on_a_pass_that_failed():
    assert nirlab.explore(loop(), ["opt_cse", trips_half_way]).step == 2


def test_applying_passes_keeps_what_came_after():
    trace = nirlab.trace(loop(), PASSES)
    explorer = nirlab.explore(trace, step=1)
    explorer.apply("opt_dce")
    explorer.apply("index_ssa_defs")
    assert [s.name for s in explorer.trace] == ["input", "opt_cse", "opt_dce", "index_ssa_defs"]
    explorer.track = 0
    assert (explorer.trace, explorer.step, len(trace)) == (trace, 0, 5)


def test_graphs_come_as_networkx_and_as_files(tmp_path):
    explorer = nirlab.explore(LOOP.replace("&n ", f"&{NASTY} "), ())
    idoms = nx.immediate_dominators(explorer.graph(), "b0")
    assert set(explorer.graph("dominators").edges) == {(a, b) for b, a in idoms.items() if a != b}
    for name in ("cfg.svg", "cfg.png", "cfg.dot"):
        explorer.save(tmp_path / name)
    assert NASTY in "".join(ElementTree.parse(tmp_path / "cfg.svg").getroot().itertext())
    assert (tmp_path / "cfg.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "cfg.dot").read_text().startswith("digraph")
    with pytest.raises(NirlabError, match="must end in"):
        explorer.save(tmp_path / "cfg.pdf")


def test_any_graph_is_laid_out_with_its_successors_in_order():
    found = layout.layout(nx.DiGraph([("top", "z"), ("top", "a"), ("a", "top"), ("z", "z")]))
    top, z, a = found["boxes"]
    assert (top["key"], top["y"] < z["y"], z["x"] < a["x"]) == ("top", True, True)
    assert {(e["from"], e["to"]) for e in found["edges"] if e["back"]} == {("a", "top"), ("z", "z")}


def test_a_graphviz_that_does_not_load_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(NirlabError, match="glib and X11"):
        layout.draw(nx.DiGraph([("never drawn", "before")]))


@pytest.mark.parametrize("text", ["a=open('x', 'w')", "12", "a=", "a=1) + (2", "**{}"])
def test_typed_inputs_are_plain_values(text):
    with pytest.raises(NirlabError, match="names and plain values"):
        probing.parse_inputs(text)


def test_the_command_reads_a_file_or_standard_input(tmp_path, monkeypatch, capsys):
    source, page = tmp_path / "shader", tmp_path / "page.html"
    source.write_text(LOOP)
    assert main(["export", str(source), "-p", "opt_cse", "-o", str(page)]) == 0
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(LOOP.encode())))
    assert main(["export", "-", "-p", "opt_cse", "-o", str(tmp_path / "piped.html")]) == 0
    for written in (page, tmp_path / "piped.html"):
        assert r'"[\"chunk\",0,1,0]"' in written.read_text()
    assert main(["export", str(source), "-o", str(source)]) == 2
    assert "overwrite its own input" in capsys.readouterr().err
    assert source.read_text() == LOOP


def test_a_graph_that_would_hold_graphviz_for_minutes_is_refused():
    graph = nx.path_graph(400, nx.DiGraph)
    assert layout.draw(graph).count(b'class="node"') == 400
    graph.add_edges_from((node, 399) for node in range(398))
    with pytest.raises(nirlab.LimitError, match="edges cross"):
        layout.draw(graph)
    assert layout.draw(graph, "dot").count(b"->") == graph.size()
