import json
import random
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import nirlab
from nirlab import NirlabError
from nirlab.ir import control_flow
from nirlab.ir.serialize import magic
from nirlab.tracing.diff import diff
from tests.core.shaders import loop_shader

STORED = Path(__file__).with_name("stored")


@pytest.fixture
def gcd():
    return nirlab.load(nirlab.example("gcd.nir"))


def test_trace_leaves_the_shader_as_it_was(gcd):
    text = str(gcd)
    trace = nirlab.trace(gcd, ["nir_lower_vars_to_ssa", "opt_dce", "opt_dce"])
    assert [(step.name, step.progress) for step in trace] == [
        ("input", False), ("lower_vars_to_ssa", True), ("opt_dce", True), ("opt_dce", False),
    ]  # fmt: skip
    assert str(gcd) == str(trace[0].shader) == text != str(trace.result)


def test_editing_a_steps_shader_does_not_rewrite_history(gcd):
    trace = nirlab.trace(gcd, "lower_vars_to_ssa")
    text = str(trace.result)
    assert trace.result is trace[1].shader
    assert nirlab.get_pass("opt_dce")(trace.result)
    assert str(trace.result) == text


def test_composing_repeating_and_skipping(gcd):
    trace = nirlab.trace(
        gcd, ["lower_vars_to_ssa", nirlab.Repeat("opt_cse, opt_dce")], skip="opt_cse"
    )
    assert [step.name for step in trace[2:]] == ["opt_dce", "opt_dce"]
    with pytest.raises(NirlabError, match="Did you mean opt_dce"):
        nirlab.trace(gcd, "opt_dec")


def test_a_pipeline_that_never_settles_is_stopped():
    flip = nirlab.rules_pass("iadd(a, b) -> isub(a, ineg(b))\nisub(a, ineg(b)) -> iadd(a, b)")
    with pytest.raises(nirlab.PassError, match="no fixed point"):
        nirlab.trace(loop_shader()[0], nirlab.Repeat(flip, "opt_dce"))


def test_edits_are_told_in_words(gcd):
    step = nirlab.trace(gcd, "opt_cse")[1]
    told = [str(edit) for edit in step.edits]
    assert any("%20 replaced by %6: same value, earlier in b0" in line for line in told)
    assert any("%36 replaced by %6: same value, and b0 dominates b1" in line for line in told)


def test_renumbering_is_not_a_change(gcd):
    trace = nirlab.trace(gcd, "opt_cse,index_ssa_defs")
    change = diff(trace[1].snapshot, trace[2].snapshot)
    assert change.is_empty
    assert change.renumbered
    assert diff(trace[0].snapshot, trace[1].snapshot).removed


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_a_pass_that_stops_leaves_its_edits_in_the_trace(error):
    shader = loop_shader()[0]

    @nirlab.instr_pass
    def stops(instr):
        if instr.op == "ieq":
            instr.remove()
            raise error

    with pytest.raises(error) as caught:
        nirlab.trace(shader, stops)
    last = caught.value.trace[-1]
    assert [edit.text for edit in last.edits] == ["removed `%5 = ieq %3, %1 (0x1)`"]
    assert "if %5 {" in str(last.shader)
    assert last.error
    nirlab.validate(shader)


def test_a_saved_trace_opens_whole(gcd, tmp_path):
    trace = nirlab.trace(gcd, "optimize,out_of_ssa")
    trace.save(tmp_path / "gcd.nirtrace")
    for ours, theirs in zip(trace, nirlab.load_trace(tmp_path / "gcd.nirtrace"), strict=True):
        for name in ("name", "progress", "snapshot", "events", "edits", "metadata"):
            assert getattr(ours, name) == getattr(theirs, name)


def test_files_of_format_version_1_open():
    text = (STORED / "version-1.nir").read_text()
    assert str(nirlab.load(STORED / "version-1.nirshader")).split() == text.split()
    trace = nirlab.load_trace(STORED / "version-1.nirtrace")
    assert str(trace.result).split() == text.split()
    assert all(len(step.edits) == len(step.events) for step in trace)


def test_damaged_bytes_give_a_clear_error(gcd):
    data, rng = nirlab.serialize(gcd), random.Random(0)
    damaged = [b"", data + b"x", *[data[:length] for length in range(0, len(data), 37)]]
    for position in rng.sample(range(len(data)), 100):
        damaged.append(data[:position] + bytes([data[position] ^ 0xFF]) + data[position + 1 :])
    for variant in damaged:
        with pytest.raises(NirlabError, match="damaged|not a shader"):
            nirlab.deserialize(variant)


def test_the_core_loads_no_drawing_code():
    script = (
        "import sys, nirlab; nirlab.trace(nirlab.load(nirlab.example('gcd.nir')));"
        "heavy = {'networkx', 'graphviz', 'pygraphviz', 'ipywidgets', 'anywidget'};"
        "print(*heavy & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_every_public_name_can_be_imported():
    assert all(getattr(nirlab, name) for name in nirlab.__all__)


@pytest.mark.parametrize("what", ["shader", "trace"])
def test_damage_behind_a_good_checksum_gives_a_clear_error(what, tmp_path):
    trace = nirlab.trace(loop_shader()[0], "opt_peephole_select,convert_from_ssa")
    trace.save(path := tmp_path / "stored")
    data = path.read_bytes() if what == "trace" else nirlab.serialize(trace[1].shader)
    start, rng, refused = len(magic(what)) + 2, random.Random(0), 0
    for _ in range(200):
        table = json.loads(zlib.decompress(data[start:]))
        row = rng.choice([row for row in table if len(row) > 1])
        strays = [None, -1, rng.randrange(40), 2**40, "x", 1.5, [rng.randrange(len(table))]]
        row[rng.randrange(1, len(row))] = rng.choice(strays)
        path.write_bytes(data[:start] + zlib.compress(json.dumps(table).encode()))
        try:
            shader = nirlab.load_trace(path).result if what == "trace" else nirlab.load(path)
            nirlab.trace(shader, "opt_cse,opt_dce")
        except NirlabError:
            refused += 1
    assert refused > 100


def test_a_phi_from_a_block_that_is_gone_survives_cloning():
    shader, impl, v = loop_shader()
    v[9].set_incoming(impl.blocks[5], v[3])
    control_flow.delete(impl.ifs[1])
    with pytest.raises(nirlab.ValidationError, match="a source from a block outside the function"):
        nirlab.validate(shader.clone())


def test_what_a_pass_may_return():
    shader = loop_shader()[0]
    with pytest.raises(nirlab.PassError, match="returned 0; a pass returns True, False or None"):
        nirlab.trace(shader, nirlab.instr_pass(lambda instr: 0))
    with pytest.raises(nirlab.PassError, match="returned <NIR shader"):
        nirlab.trace(shader, lambda shader: shader)
    assert not nirlab.trace(shader, lambda shader: 0)[1].progress
