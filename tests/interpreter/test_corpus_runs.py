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
