"""Seeded random shaders through random pass orders."""

import random

import pytest

import nirlab
from nirlab.passes import PASS_NAMES
from nirlab.tracing.compare import Comparer
from nirlab.tracing.replay import Replay

INTO_SSA = ["lower_returns", "inline_functions", "opt_deref", "lower_vars_to_ssa"]


def random_order(seed):
    rng = random.Random(seed)
    start = INTO_SSA if seed % 4 else []
    return start + rng.choices(PASS_NAMES, k=30)


def assert_faithful(trace):
    comparer, before = Comparer(strict=True), trace[0].shader
    for step in trace[1:]:
        if step.progress:
            comparison = comparer.compare(before, before := step.shader)
            assert comparison.is_checked, f"{step.name}: {comparison}"
            assert comparison.difference is None, f"{step.name}: {comparison}"
            replay = Replay(step.previous.snapshot)
            for event in step.events:
                replay.apply(event)
            assert replay.shader.snapshot()[:3] == step.snapshot[:3], step.name


@pytest.mark.parametrize("seed", range(24))
def test_any_order_of_passes_keeps_the_result(seed):
    assert_faithful(nirlab.trace(nirlab.random_shader(seed), random_order(seed)))


@pytest.mark.parametrize("seed", range(100, 106))
def test_the_pipelines_keep_the_result(seed):
    trace = nirlab.trace(nirlab.random_shader(seed), "optimize,out_of_ssa")
    assert_faithful(trace)
    assert not any(
        instr.kind in ("phi", "parallel_copy") for instr in trace.result.entrypoint.instrs
    )
    assert all(len(step.edits) == len(step.events) for step in trace)


@pytest.mark.parametrize("variable", ["NIR_TEST_CLONE", "NIR_TEST_SERIALIZE"])
@pytest.mark.parametrize("seed", range(3))
def test_swapping_the_shader_after_each_pass_changes_nothing(variable, seed, monkeypatch):
    shader, passes = nirlab.random_shader(seed), [random_order(seed), "optimize", "out_of_ssa"]
    plain = nirlab.trace(shader, passes)
    monkeypatch.setenv(variable, "1")
    swapped = nirlab.trace(shader, passes)
    assert [step.snapshot for step in swapped] == [step.snapshot for step in plain]
