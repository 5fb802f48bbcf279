import json

import numpy as np

import nirlab
from tests.corpus import over_corpus


def assert_gives_recorded_result(shader, path):
    recorded = json.loads(path.read_text())
    src, expected = (np.array(recorded[name], recorded["dtype"]) for name in ("src", "dst"))
    run = nirlab.run(shader, {0: src, 1: np.zeros_like(expected)}, recorded["workgroups"])
    np.testing.assert_allclose(run.buffers[1], expected, rtol=1e-3 * (src.dtype.kind == "f"))
    assert not run.undefined[1].any()


@over_corpus("shaders/*/run.json")
def test_all_four_forms_compute_what_the_driver_did(path):
    for form in ("raw", "ssa", "opt", "regs"):
        assert_gives_recorded_result(nirlab.load(path.with_name(f"{form}.nir")), path)


@over_corpus("logs/vk_gcd*", "logs/vk_lighting*", "logs/vk_reduce*", "logs/vk_sort*")
def test_so_does_the_last_dump_of_lavapipe(path):
    name = path.name.removeprefix("vk_").removesuffix(".log.gz")
    last = nirlab.open_log(path)[0][-1].shader
    assert_gives_recorded_result(last, path.parents[1] / "shaders" / name / "run.json")


@over_corpus("pasted/2021_registers_swap.txt")
def test_old_registers(path):
    run = nirlab.run(nirlab.open_log(path)[0].result, seed=0, invocations=1)
    assert [output.tolist() for output in run.outputs.values()] == [[[2, 5, 1, 6]]]


@over_corpus("dumps/goto_form.nir")
def test_gotos(path):
    assert_gives_recorded_result(nirlab.load(path), path.parents[1] / "shaders/collatz/run.json")


@over_corpus("dumps/continue_construct.nir")
def test_continue_lists(path):
    assert_gives_recorded_result(nirlab.load(path), path.parents[1] / "shaders/invariant/run.json")
