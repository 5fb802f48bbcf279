"""The pipelines on real shaders: every step computes what the real driver computed."""

import json

import numpy as np

import nirlab
from benchmarks.optimizer import sizes
from nirlab import Metadata
from tests.corpus import CORPUS, needs_corpus, over_corpus


def assert_gives_the_drivers_result(shader, run, step):
    src, expected = (np.array(run[name], run["dtype"]) for name in ("src", "dst"))
    buffers = {0: src, 1: np.zeros_like(expected)}
    found = nirlab.run(shader, buffers=buffers, workgroups=tuple(run["workgroups"])).buffers[1]
    tolerance = 1e-3 if expected.dtype.kind == "f" else 0
    np.testing.assert_allclose(found, expected, rtol=tolerance, err_msg=step)


@over_corpus("shaders/*/run.json")
def test_every_step_gives_the_drivers_result(path):
    run = json.loads(path.read_text())
    trace = nirlab.trace(
        nirlab.load(path.with_name("raw.nir")), "optimize,out_of_ssa,lower_regs_to_ssa"
    )
    for position, step in enumerate(trace):
        if step.progress:
            assert_gives_the_drivers_result(
                nirlab.Shader(step.snapshot), run, f"{position} {step.name}"
            )
    assert not any(instr.op == "phi" for instr in trace[-2].shader.entrypoint.instrs)


@needs_corpus
def test_optimize_is_close_to_mesa():
    instructions, loops, mesa_instructions, mesa_loops = sizes(CORPUS)["total"]
    assert instructions <= 1.05 * mesa_instructions
    assert loops <= 1.1 * mesa_loops


@over_corpus("shaders/*/opt.json")
def test_trip_counts_agree_where_mesa_knows_them(path):
    impl = nirlab.load(path.with_suffix(".nir")).entrypoint
    nirlab.require(impl, Metadata.LOOP_ANALYSIS | Metadata.BLOCK_INDEX)
    ours = {loop.header.index: loop.info.trip_count for loop in impl.loops}
    theirs = {loop["header"]: loop["trip_count"] for loop in json.loads(path.read_text())["loops"]}
    assert ours.keys() == theirs.keys()
    assert all(ours[header] == count for header, count in theirs.items() if count is not None)
