"""Passes on very many jumps and very deep nesting."""

import re
import sys

import pytest

import nirlab
from benchmarks import shapes
from nirlab import Cursor
from nirlab.ir.control_flow import delete, extract
from nirlab.ir.printer import format_path
from nirlab.limits import MAX_NESTING
from nirlab.passes.nesting import MOST_SUNK_IN_A_LIST, depths
from tests.passes.test_properties import assert_faithful

JUMPS = [shapes.many_decided_exits, shapes.many_continues, shapes.many_returns]


def deepest(shader):
    return max(depths(shader.entrypoint).values())


def in_ssa(shader):
    return nirlab.trace(shader, "lower_vars_to_ssa").result


@pytest.mark.parametrize("shape", JUMPS)
@pytest.mark.parametrize("count", [MOST_SUNK_IN_A_LIST - 4, 2 * MOST_SUNK_IN_A_LIST])
def test_many_jumps_keep_the_result(shape, count):
    assert_faithful(nirlab.trace(in_ssa(shape(14 * count)), "optimize,out_of_ssa"))


@pytest.mark.parametrize("shape", JUMPS)
def test_many_jumps_make_no_staircase(shape):
    result = nirlab.trace(shape(14 * 300)).result
    assert deepest(result) == 2
    assert not any(instr.op == "return" for instr in result.entrypoint.instrs)


def nest(depth, inside):
    return "\n".join([*["if %1 {"] * depth, inside, *["}"] * depth])


def function(name, body):
    return f"impl {name} {{\n1 %1 = @load_front_face\n{body}\n}}\n"


AROUND = {
    "return": "{}",
    "continue": "loop {{\nif %1 {{\nbreak\n}}\n{}\n}}",
    "break": "loop {{\n{}\nbreak\n}}",
}


@pytest.mark.parametrize("jump", AROUND)
def test_what_passes_leave_can_be_read_again(jump):
    jumps = f"if %1 {{\n{jump}\n}}\n@barrier\n" * 20
    text = function("main", AROUND[jump].format(jumps + nest(MAX_NESTING - 10, "@barrier")))
    result = nirlab.trace(nirlab.parse(text), "lower_returns,opt_loop,opt_loop_unroll").result
    assert str(nirlab.parse(str(result))) == str(result)


def test_inlining_past_the_limit_on_nesting_is_refused():
    def calling(depth):
        texts = function("main", nest(depth, "call f")), function("f", nest(600, "@barrier"))
        return nirlab.parse("".join(texts))

    assert deepest(nirlab.trace(calling(400), "inline_functions").result) == MAX_NESTING
    with pytest.raises(nirlab.LimitError, match="main deeper than the limit of 1,000"):
        nirlab.trace(calling(401), "inline_functions")


def test_an_invariant_leaves_all_its_loops_in_one_move():
    step = nirlab.trace(in_ssa(shapes.deep_invariants(400)), "opt_licm")[-1]
    moved = [event.subject for event in step.events if event.kind == "insert"]
    assert len(moved) == len(set(moved))
    assert sum(instr.op == "iadd" for instr in step.shader.entrypoint.start_block.instrs) == 40


def test_an_edit_does_not_quote_a_wide_phi():
    step = nirlab.trace(in_ssa(shapes.many_exits(1_000)), "isolate_phis")[-1]
    assert any("= phi` with 100 sources now reads" in edit.text for edit in step.edits)
    assert max(len(edit.text) for edit in step.edits) < 200


def test_an_edit_says_when_a_phi_only_changes_its_edge():
    step = nirlab.trace(in_ssa(shapes.ladder_of_exits(120)), "opt_loop")[-1]
    assert any(re.search(r"= phi .*` now takes %\d+ from b\d+$", e.text) for e in step.edits)


def lines_run(work, shader):
    count = 0

    def tally(*_):
        nonlocal count
        count += 1
        return tally

    before = sys.gettrace()
    sys.settrace(tally)
    try:
        work(shader)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize(
    ("shape", "name"),
    [
        (shapes.many_decided_exits, "opt_dead_cf"),
        (shapes.deep_invariants, "opt_dead_cf"),
        (shapes.many_continues, "opt_loop"),
        (shapes.deep_decided_ifs, "opt_if"),
        (shapes.deep_invariants, "opt_licm"),
        (shapes.ladder_of_exits, "opt_loop"),
        (shapes.long_lives, "convert_from_ssa"),
    ],
)
def test_work_grows_with_the_shader(shape, name):
    """Lines of Python, unlike times, are the same on every run."""
    small, large = (lines_run(nirlab.get_pass(name), in_ssa(shape(n))) for n in (2_000, 8_000))
    assert large < 5.2 * small


def test_the_search_for_phis_stops_where_a_register_is_dead():
    small, large = (
        lines_run(
            nirlab.get_pass("lower_regs_to_ssa"),
            nirlab.trace(in_ssa(shapes.deep_decided_ifs(n)), "convert_from_ssa").result,
        )
        for n in (2_000, 8_000)
    )
    assert large < 5.2 * small


def test_dead_ifs_go_from_first_to_last():
    shader = shapes.many_dead_ifs(50)
    step = nirlab.trace(shader, "opt_dead_cf")[-1]
    removed = dict.fromkeys(event.reason.parts[0] for event in step.events if event.reason)
    assert list(removed) == [node.id for node in shader.entrypoint.ifs]


def test_a_value_that_only_dead_code_used_leaves_no_undef():
    body = "loop {\n1 %2 = inot %1\nif %2 {\nbreak\n}\n}\nif %2 {\n}"
    step = nirlab.trace(nirlab.parse(function("main", body)), "opt_dead_cf")[-1]
    assert any("only dead code used" in edit.reason for edit in step.edits)
    assert [instr.op for instr in step.shader.entrypoint.instrs] == ["load_front_face"]


def test_deleting_many_exits_changes_their_phi_once():
    shader = in_ssa(shapes.many_exits(100))
    loop = shader.entrypoint.loops[0]
    [phi], shader.journal.events = loop.after.phis, []
    delete(extract(Cursor.after(loop.header.next), Cursor.after(loop.body)))
    assert len(phi.srcs) == 1
    assert sum(event.subject == phi.id for event in shader.journal.events) == 1


@pytest.mark.parametrize("seed", range(12))
def test_registers_do_not_depend_on_the_order_of_points(seed, monkeypatch):
    texts = set()
    for most_gaps in (0, 1 << 30):
        monkeypatch.setattr("nirlab.analysis.liveness._MOST_GAPS", most_gaps)
        texts.add(str(nirlab.trace(nirlab.random_shader(seed), "optimize,out_of_ssa").result))
    assert len(texts) == 1


@pytest.mark.parametrize("has_rest", [False, True])
def test_many_dead_ends_before_a_wide_phi(has_rest):
    shader, b, value, var = shapes.start_with_sum()
    with b.loop():
        for n in range(40):
            b.store(var, b.imul(b.load(var), value))
            with b.if_(b.ieq(value, n)):
                with b.if_(b.ilt(b.load(var), n)) as node:
                    b.jump("break")
                with b.inside(node.else_body):
                    b.jump("break")
                if has_rest:
                    b.jump("break")
        b.jump("break")
    shapes.output(b, b.load(var))
    trace = nirlab.trace(in_ssa(shader), "opt_dead_cf")
    assert trace[-1].progress == has_rest
    assert_faithful(trace)


def test_only_parts_that_an_unknown_index_may_reach_stay_in_memory():
    shader, b, value = shapes.start()
    table = b.deref_var(b.local("table", "uint[3][2]"))
    for row in range(3):
        b.store(b.deref_array(b.deref_array(table, row), 0), b.iadd(value, row))
        b.store(b.deref_array(b.deref_array(table, row), 1), value)
    b.store(b.deref_array(b.deref_array(table, 1), b.iand(value, 1)), value)
    shapes.output(b, b.load(b.deref_array(b.deref_array(table, b.iand(value, 1)), 0)))
    trace = nirlab.trace(shader, "lower_vars_to_ssa")
    stores = [i.srcs[0].value for i in trace.result.entrypoint.instrs if i.op == "store_deref"]
    assert [format_path(place) for place in stores[:-1]] == [
        *("table[0][0]", "table[1][0]", "table[1][1]", "table[2][0]")
    ]
    assert_faithful(trace)


def test_a_chain_of_decided_ifs_may_take_more_rounds_than_the_limit(monkeypatch):
    monkeypatch.setattr("nirlab.passes.pipelines.MAX_ROUNDS", 5)
    shader, b, value = shapes.start()
    state = b.local("state", "uint")
    b.store(state, b.const(0))
    for n in range(20):
        with b.if_(b.ieq(b.load(state), n)):
            shapes.output(b, value)
            b.store(state, b.iadd(b.load(state), 1))
    trace = nirlab.trace(shader)
    assert sum(step.name == "opt_dead_cf" for step in trace) > 20
    assert not trace.result.entrypoint.ifs
    assert_faithful(trace)


def test_leaving_ssa_keeps_the_result_of_wide_phis():
    assert_faithful(nirlab.trace(in_ssa(shapes.wide_phis(14 * 40)), "opt_dce,out_of_ssa"))
