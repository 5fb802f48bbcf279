import itertools

import pytest

import nirlab
from nirlab.course import Verdict, flow_graph, grade, grade_moves, watch_copies
from tests.course.films import last_table

LOOP = {"A": ["B"], "B": ["C", "D"], "C": ["E"], "D": ["E"], "E": ["B", "F"]}
GRAPH = flow_graph(LOOP, code={"A": "x = 0", "C": "x += 1", "F": "return x"})


@pytest.mark.parametrize("question", ["idom", "dominators", "frontier", "live_in", "live_out"])
def test_the_right_answer_passes_and_any_change_fails(question):
    answer = getattr(GRAPH, question)
    assert grade(GRAPH, question, answer)
    for node, names in answer.items():
        assert not grade(GRAPH, question, {**answer, node: {*names, "F"} - {*names} or "C"})
        assert not names or not grade(GRAPH, question, {**answer, node: ""})


@pytest.mark.parametrize(
    ("question", "answer", "hint"),
    [
        ("idom", {"E": "C"}, "the path A → B → D → E avoids it"),
        ("idom", {"E": "A"}, "is it the closest"),
        ("idom", {"E": "E"}, "another node"),
        ("idom", {"E": "b"}, "no node called b"),
        ("idom", {"E": ...}, "in place of the dots"),
        ("idom", "B", "dictionary"),
        ("frontier", {"E": ""}, "back edges"),
        ("phis", {}, "needs more phis"),
    ],
)
def test_a_hint_never_names_the_answer(question, answer, hint):
    verdict = grade(GRAPH, question, answer, nodes="E")
    assert not verdict
    assert hint in verdict.hint
    assert "→" in hint or not {"B", "x"} & set(verdict.hint.replace(".", " ").split())


def test_a_hint_is_text_and_hidden_once_the_answer_is_right():
    assert "<b>" not in Verdict(False, "<b>")._repr_html_()
    assert "secret" not in repr(Verdict(True, "secret"))


def test_moves_are_graded_by_what_they_do():
    swap = {"a": "b", "b": "a"}
    assert "b ends with the old b" in grade_moves(swap, [("a", "b"), ("b", "a")]).hint
    assert "holds nothing" in grade_moves(swap, [("a", "t")]).hint
    moves = [("t", "a"), ("a", "b"), ("b", "t")]
    assert grade_moves(swap, moves, most=3)
    assert "fewer" in grade_moves(swap, [("u", "a"), *moves], most=3).hint


def test_the_moves_shown_do_every_parallel_copy_of_three_places():
    for sources in itertools.product(["a", "b", "tmp1"], repeat=3):
        copies = dict(zip(["a", "b", "tmp1"], sources, strict=True))
        shown = last_table(watch_copies(copies).films[0])["move"].values()
        assert grade_moves(copies, [move.split(" = ") for move in shown]), copies


def test_a_swap_in_a_shader_needs_a_temporary():
    @nirlab.shader
    def swap(a: int, b: int, n: int) -> int:
        while n > 0:
            a, b, n = b, a, n - 1
        return a - b

    films = watch_copies(nirlab.trace(swap.shader, "optimize")).films
    assert sum("tmp1" in film.labels for film in films) == 1
    with pytest.raises(nirlab.NirlabError, match="lower_vars_to_ssa first"):
        watch_copies(swap)


def test_grading_needs_a_flow_graph():
    with pytest.raises(nirlab.NirlabError, match="flow_graph"):
        grade([("A", "B")], "idom", {"B": "A"})
