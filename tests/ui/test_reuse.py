"""What a session keeps from step to step never shows in an answer."""

import json
import random

import pytest

import nirlab
from nirlab.ui import session as sessions
from nirlab.ui.frames import Framer
from nirlab.ui.opening import open_tracks
from nirlab.ui.session import Session

PATH = """impl main {
    decl_var float[4][4] grid
    32 %0 = load_const (0x1)
    32 %1 = deref_var &grid (function_temp float[4][4])
    32 %2 = deref_array &(*%1)[%0] (function_temp float[4])
    32 %3 = load_const (0x2)
    32 %4 = deref_array &(*%2)[%3] (function_temp float)
}"""


def without_meanings(frame):
    """A framer numbers them as it meets them."""
    return {**frame, "columns": frame["columns"][:5] + frame["columns"][6:]}


@pytest.mark.parametrize("seed", range(8))
def test_frames_in_any_order_equal_fresh_ones(seed, monkeypatch):
    monkeypatch.setattr(sessions, "_THAWED_NODES", 0)
    trace = nirlab.trace(nirlab.random_shader(seed), "optimize, convert_from_ssa")
    session = Session(open_tracks(trace))
    steps = [index for index, step in enumerate(trace) if step.progress]
    for index in steps + random.Random(seed).sample(steps, len(steps)):
        for question in (["frame", 0, index], ["liveness", 0, index, None]):
            found, fresh = (
                json.loads(each.answer(question)) for each in (session, Session(session.tracks))
            )
            if "columns" in found:
                found, fresh = without_meanings(found), without_meanings(fresh)
            assert found == fresh, question


def test_a_path_is_printed_again_when_a_step_far_up_changes():
    shader, framer = nirlab.parse(PATH), Framer()
    assert framer.frame(shader)["columns"][3][-1].endswith("&grid[1][2]")
    next(shader.entrypoint.instrs).set(attrs=(3,))
    assert framer.frame(shader)["columns"][3][-1].endswith("&grid[3][2]")


def test_rows_that_a_pass_left_alone_are_not_printed_again(monkeypatch):
    shader, framer, printed = nirlab.parse(PATH), Framer(), []
    framer.frame(shader)
    monkeypatch.setattr(framer, "row", lambda *a: printed.append(a[0].label) or Framer().row(*a))
    list(shader.entrypoint.instrs)[3].set(attrs=(0,))
    framer.frame(shader)
    assert printed == ["%3", "%4"]


@pytest.mark.parametrize("passes", ["opt_dce", ()])
@pytest.mark.parametrize(("size", "faults"), [(32, 0), (16, 2)])
def test_the_input_is_validated_once(passes, size, faults, monkeypatch):
    shader = nirlab.parse("impl main {\n32 %0 = load_const (0x1)\n32 %1 = iadd %0, %0\n}")
    list(shader.entrypoint.instrs)[1].set(bit_size=size)
    if passes and not faults:
        monkeypatch.setattr(sessions, "find_faults", lambda _: pytest.fail("the runner has"))
    assert len(Session(open_tracks(shader, passes)).findings(0, 0)["faults"]) == faults
