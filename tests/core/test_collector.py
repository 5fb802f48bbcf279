import gc
import weakref

import pytest

import nirlab
from nirlab import Metadata, collector
from nirlab.ir.disposal import borrowed


def chain(length):
    lines = [f"32 %{n + 1} = iadd %{n}, %{n}" for n in range(length)]
    return nirlab.parse(
        "\n".join(["impl main {", "32 %0 = @load_subgroup_invocation", *lines, "}"])
    )


def test_dropped_shaders_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(collector, "_MOST_UNEXAMINED", 0)
    monkeypatch.setattr(collector, "_lightest", 0)
    shader = chain(10_000)
    first = weakref.ref(shader.clone())
    for _ in range(200):
        if first() is not None:
            shader.clone()
    assert first() is None


def test_the_programs_own_settings_stay():
    gc.freeze()
    gc.disable()
    try:
        frozen = gc.get_freeze_count()
        chain(2_000)
        assert not gc.isenabled()
        gc.enable()
        chain(2_000)
        assert gc.isenabled()
        assert gc.get_freeze_count() > frozen / 2
    finally:
        gc.unfreeze()
        gc.enable()


def test_short_lived_shaders_are_freed_at_once():
    shader = chain(10_000)
    with collector.collecting_afterwards():
        copy = weakref.ref(shader.clone())
        assert copy() is not None
    assert copy() is None
    assert gc.isenabled()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("passes", [(), "optimize", "optimize, convert_from_ssa"])
def test_a_borrowed_shader_leaves_nothing_to_collect(seed, passes):
    snapshot = nirlab.trace(nirlab.random_shader(seed), passes)[-1].snapshot
    gc.collect()
    with collector.collecting_afterwards():
        with borrowed(snapshot) as shader:
            nirlab.require(shader.entrypoint, Metadata.DOMINANCE | Metadata.LIVE_DEFS)
            assert shader.snapshot() == snapshot
        del shader
        assert gc.collect() == 0


def test_a_long_block_is_freed_without_recursion():
    with borrowed(chain(100_000).snapshot()) as shader:
        freed = weakref.ref(shader)
    del shader
    assert freed() is None
