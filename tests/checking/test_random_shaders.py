import numpy as np
import pytest

import nirlab


def test_a_seed_gives_one_shader():
    assert str(nirlab.random_shader(3)) == str(nirlab.random_shader(3))
    assert str(nirlab.random_shader(3)) != str(nirlab.random_shader(4))


@pytest.mark.parametrize("seed", range(20))
def test_is_valid_and_survives_printing(seed):
    shader = nirlab.random_shader(seed, size=seed)
    nirlab.validate(shader)
    assert str(nirlab.parse(str(shader))) == str(shader)


@pytest.mark.parametrize("seed", range(12))
def test_ends_with_every_result_defined(seed):
    words = np.random.default_rng(seed).integers(0, 1 << 32, 23, np.uint32)
    buffers = {0: words, 1: np.zeros(256, np.uint32)}
    run = nirlab.run(nirlab.random_shader(seed, size=25), buffers, workgroups=2)
    assert run.buffers[1].any()
    assert not run.undefined[1].any()


def test_covers_the_language():
    shaders = [nirlab.random_shader(seed) for seed in range(30)]
    ops = {instr.op for shader in shaders for impl in shader.impls for instr in impl.instrs}
    assert ops >= {"break", "continue", "return", "call", "deref_array", "vec4", "fmul", "bcsel"}


@pytest.mark.parametrize("arguments", [("one", 3), (1, -1), (1, 10**9)])
def test_refuses_bad_arguments(arguments):
    with pytest.raises(nirlab.NirlabError):
        nirlab.random_shader(*arguments)
