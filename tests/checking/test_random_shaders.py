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


def test_covers_the_language():
    shaders = [nirlab.random_shader(seed) for seed in range(30)]
    ops = {instr.op for shader in shaders for impl in shader.impls for instr in impl.instrs}
    assert ops >= {"break", "continue", "return", "call", "deref_array", "vec4", "fmul", "bcsel"}


@pytest.mark.parametrize("arguments", [("one", 3), (1, -1), (1, 10**9)])
def test_refuses_bad_arguments(arguments):
    with pytest.raises(nirlab.NirlabError):
        nirlab.random_shader(*arguments)
