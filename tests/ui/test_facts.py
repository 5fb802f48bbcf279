"""The data behind the views agrees with the core."""

import json
from itertools import accumulate

import pytest

import nirlab
from nirlab import Metadata
from nirlab.analysis import liveness
from nirlab.analysis.liveness import used_by
from nirlab.ui import facts
from nirlab.ui.frames import Framer
from nirlab.ui.opening import open_tracks
from nirlab.ui.session import Session
from tests.browser.samples import PASSES, loop
from tests.corpus import over_corpus


@pytest.mark.parametrize("passes", ["lower_vars_to_ssa", "optimize", "optimize, convert_from_ssa"])
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("most_gaps", [0, liveness._MOST_GAPS])
def test_live_ranges_give_back_the_live_sets_and_cover_every_use(
    seed, passes, most_gaps, monkeypatch
):
    monkeypatch.setattr(liveness, "_MOST_GAPS", most_gaps)
    impl = nirlab.trace(nirlab.random_shader(seed), passes).result.entrypoint
    found = facts.liveness(impl)
    live = {}
    for id, _, _, steps in found["values"]:
        points = list(accumulate(steps))
        for start, end in zip(points[::2], points[1::2], strict=True):
            for point in range(start, end + 1):
                live.setdefault(point, set()).add(id)
    nirlab.require(impl, Metadata.LIVE_DEFS)
    for block, (id, entry, exit) in zip(impl.blocks, found["blocks"], strict=True):
        assert (id, exit - entry) == (block.id, len(block.instrs) + 1)
        assert live.get(entry, set()) == {value.id for value in block.live_in}
        assert live.get(exit, set()) == {value.id for value in block.live_out}
        for before, instr in enumerate(block.instrs, entry):
            if instr.kind != "phi":
                assert {value.id for value in used_by(instr)} <= live.get(before, set())


@pytest.mark.parametrize("jumps", [["return"], ["break", "continue", "return"], [""]])
def test_branches_that_need_few_values_do_not_cut_every_live_range(jumps):
    count = 60
    lines = [f"1 %{i} = @load_front_face" for i in range(count)]
    lines += ["loop {"]
    if jumps == [""]:
        lines += ["if %0 {", "} else {"] * count
    else:
        lines += [line for i in range(count) for line in ("if %0 {", jumps[i % len(jumps)], "}")]
    lines += [f"@terminate_if (%{i})" for i in range(count)]
    lines += [*"}" * count * (jumps == [""]), "break", "}"]
    impl = nirlab.parse("\n".join(["impl main {", *lines, "}"])).entrypoint
    values = facts.liveness(impl)["values"]
    assert len(values) == count
    assert max(len(points) for *_, points in values[1:]) <= 4


def test_registers_are_written_as_assignments():
    shader = nirlab.parse(
        """impl main {
        block b0:
        32 %0 = @decl_reg (num_components=4, num_array_elems=0, bit_size=32, divergent=1)
        32x4 %1 = @load_reg (%0) (base=0, legacy_fabs=0, legacy_fneg=0)
        32x4 %2 = @load_reg (%0) (base=0, legacy_fabs=0, legacy_fneg=1)
        @store_reg (%1, %0) (base=0, wrmask=xy, legacy_fsat=0)
        }"""
    )
    _, labels, _, texts, *_ = Framer().frame(shader)["columns"]
    assert (labels[0], texts[1], texts[3]) == ("r0", "r0", "r0.xy = %1")
    assert "legacy_fneg=1" in texts[2]


def test_looking_changes_nothing():
    shader = loop()
    trace = nirlab.trace(shader, PASSES)
    kept = trace[1].shader
    valid = kept.entrypoint.valid_metadata
    session = Session(open_tracks(trace))
    for question in ("dominance", "liveness"):
        assert b"failure" not in session.answer([question, 0, 1, None])
    assert trace[1].shader is kept
    assert kept.entrypoint.valid_metadata == valid
    assert not valid & Metadata.LIVE_DEFS


@over_corpus("dumps/*", "pasted/*", "logs/vk_gcd.log.gz", "shaders/swizzle/regs.nir")
def test_real_dumps_have_an_answer_to_every_question(path):
    session = Session(open_tracks(path))
    session.tracks[0].finish(until=12)
    for step in range(min(len(session.tracks[0].trace), 12)):
        questions = [[name, 0, step] for name in ("frame", "findings", "changes", "edits")]
        questions += [[name, 0, step, None] for name in ("dominance", "liveness")]
        for question in questions:
            assert "failure" not in json.loads(session.answer(question)), question
