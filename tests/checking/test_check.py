import threading

import pytest

import nirlab
from nirlab import Builder, Metadata, instr_pass
from nirlab.checking import Kind, checker
from nirlab.checking.samples import FORMS, samples
from nirlab.passes import PASS_NAMES
from tests.checking import broken


def flat(report):
    return " ".join(str(report).split())


@instr_pass(preserves=Metadata.CONTROL_FLOW)
def double_by_adding(instr):
    if instr.op == "imul" and instr.srcs[1].constant == (2,):
        return Builder.before(instr).iadd(instr.srcs[0], instr.srcs[0])
    return None


@pytest.mark.parametrize(
    ("bad", "kind", "words"),
    broken.BROKEN,
    ids=[getattr(bad, "name", None) or bad.__name__ for bad, _, _ in broken.BROKEN],
)
def test_a_broken_pass_fails_for_the_right_reason(bad, kind, words):
    report = nirlab.check(bad, time_limit=0.2 if kind is Kind.HANG else 2)
    assert not report
    assert report.kind is kind
    for expected in words:
        assert expected in flat(report)
    if kind is not Kind.NO_PROGRESS:
        nirlab.validate(report.shader)
        assert report.trace[0].size[0] <= 8


def test_a_right_pass_passes_and_the_report_counts():
    report = nirlab.check(double_by_adding)
    report.assert_passed()
    assert 0 < report.compared <= report.changed < report.tried
    assert f"{report.changed} of {report.tried}" in str(report)


@pytest.mark.parametrize("name", PASS_NAMES)
def test_every_built_in_pass_passes(name, monkeypatch):
    def without_most_tables(forms, seeds):
        found = samples(forms, seeds)
        is_table = [" on " in sample.name or ".nir" in sample.name for sample in found]
        return [sample for i, sample in enumerate(found) if not is_table[i] or i % 15 == 0]

    monkeypatch.setattr(checker, "samples", without_most_tables)
    nirlab.check(name, seeds=len(FORMS)).assert_passed()


def test_the_guilty_edit_and_the_counterexample_are_data():
    report = nirlab.check(broken.shifts_to_divide)
    assert [edit.kind for edit in report.edits] == ["set_src"]
    (dividend,) = report.counterexample.inputs.values()
    assert (report.counterexample.before, report.counterexample.after) == (
        int(dividend / 8),
        dividend >> 3,
    )
    assert "idiv" in str(report.shader)
    assert "ishr" in str(report.trace.result)


def test_rules_may_be_given_as_text_and_a_shader_is_no_pass():
    @nirlab.shader
    def same(x: int) -> int:
        return x

    assert nirlab.check("idiv(a, 2) -> ishr(a, 1)").kind is Kind.CHANGED_RESULT
    with pytest.raises(nirlab.NirlabError, match="takes a pass first"):
        nirlab.check(same)


def test_shrinking_leaves_each_loop_a_way_out():
    @instr_pass(preserves=Metadata.ALL)
    def drops_remainders(instr):
        return instr.srcs[0] if instr.op == "imod" else None

    report = nirlab.check(drops_remainders, results=False)
    assert report.kind is Kind.WRONGLY_PRESERVED
    assert all(loop.after.predecessors for loop in report.shader.entrypoint.loops)


def test_a_bug_in_a_later_run_is_found():
    @instr_pass(preserves=Metadata.CONTROL_FLOW)
    def two_steps(instr):
        if instr.op == "ineg":
            return Builder.before(instr).alu("isub", 0, instr.srcs[0])
        if instr.op == "isub" and instr.notes.origin:
            return instr.srcs[1]
        return None

    report = nirlab.check(two_steps)
    assert report.kind is Kind.CHANGED_RESULT
    assert "isub" in str(report.shader)


def test_own_shaders_come_first_and_are_left_alone():
    shader = nirlab.load(nirlab.example("gcd.nir"))
    text = str(shader)
    report = nirlab.check(broken.assumes_two_sources, shader)
    assert report.tried == 1
    assert isinstance(report.error, IndexError)
    assert str(shader) == text


def test_random_shaders_alone_find_a_bug_and_it_shrinks():
    own = [nirlab.random_shader(seed) for seed in range(8)]
    report = nirlab.check(broken.reuses_a_load_across_a_store, own, forms=[])
    assert report.kind is Kind.CHANGED_RESULT
    assert report.trace[0].size[0] <= 12


@pytest.mark.parametrize(
    ("rules", "kind", "words"),
    [
        ("ixor(ior(a, b), iand(a, b)) -> ixor(a, b)", None, "PASSED"),
        ("ixor(ior(a, b), iand(b, c)) -> ixor(a, c)", Kind.CHANGED_RESULT, "ixor"),
        ("ishl(ishl(a, C), D) -> ishl(a, iadd(C, D))", Kind.CHANGED_RESULT, "ishl"),
        ("ushr(ishl(a, C), C) -> a", Kind.CHANGED_RESULT, "ushr"),
        ("ine(b2i32(a), 0) -> a if boolean(a)", None, "PASSED"),
        ("fmul(a, 0.0) -> 0.0", Kind.CHANGED_RESULT, "exact"),
        ("fmul(a, 0.0) ~> 0.0", None, "PASSED"),
        ("fadd(a, 0.0) -> a", Kind.CHANGED_RESULT, "-0.0"),
        ("iadd(a, b) -> iadd(b, a)", Kind.NO_FIXED_POINT, "back to where it was"),
        ("imul(a, 1) -> a\nimul(1, a) -> 7", None, "Not tested: `imul(1, a) -> 7`"),
    ],
)
def test_rules_are_tried_on_their_own_left_sides(rules, kind, words):
    report = nirlab.check(nirlab.rules_pass(rules), forms=[])
    assert report.kind is kind
    assert words in flat(report)


def test_a_pass_that_changes_the_interface_is_not_passed_in_silence():
    @instr_pass(preserves=Metadata.CONTROL_FLOW)
    def move_outputs(instr):
        if instr.op == "store_output" and instr.get("base") == 0:
            instr.set(attrs=(("base", 500), *instr.attrs[1:]))

    assert nirlab.check(move_outputs).kind in (Kind.NOT_COMPARED, Kind.CHANGED_RESULT)
    unrun = nirlab.check(move_outputs, forms="raw", results=False)
    assert unrun
    assert "not compared" in flat(unrun)


def test_a_failure_that_does_not_repeat_says_so():
    excuses = ["only once"]

    def moody(shader):
        if excuses:
            raise ValueError(excuses.pop())

    report = nirlab.check(moody)
    assert report.kind is Kind.CRASH
    assert "does not fail every time" in flat(report)


def test_printing_is_shown_once_and_stays_text(capsys):
    def chatty(shader):
        print("<script>alert(1)</script>")
        raise ValueError("<b>`<i>`")

    report = nirlab.check(chatty)
    page = report._repr_html_()
    assert capsys.readouterr().out == ""
    assert page.count("&lt;script&gt;alert(1)") == 1
    assert not any(tag in page for tag in ("<script", "<b>", "<i>"))
    with pytest.raises(AssertionError, match="ValueError"):
        report.assert_passed()


def test_an_interrupt_is_not_a_failure_of_the_pass():
    def interrupted(shader):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nirlab.check(interrupted)


def test_works_off_the_main_thread():
    reports = []
    thread = threading.Thread(target=lambda: reports.append(nirlab.check(broken.swaps_operands)))
    thread.start()
    thread.join()
    assert reports[0].kind is Kind.NO_FIXED_POINT


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"my_pass": "optimize"}, "one pass"),
        ({"my_pass": 3}, "not a pass"),
        ({"forms": "tidy"}, "no form called tidy"),
        ({"shaders": [3]}, "shader"),
        ({"seeds": 2.5}, "seeds"),
        ({"seeds": ["one"]}, "seeds"),
        ({"time_limit": 0}, "time_limit"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(nirlab.NirlabError, match=words):
        nirlab.check(**{"my_pass": double_by_adding, **arguments})
