"""Shaders such as people write, in tests/spirv/shaders."""

import re
from functools import cache

import numpy as np
import pytest

import nirlab
from nirlab.formats.spirv import read_spirv
from nirlab.tracing.compare import compare
from tests.spirv.tools import SHADERS, assert_sound, compiled, needs_glslang, needs_tools, optimized

pytestmark = needs_glslang
NAMES = sorted(path.name for path in SHADERS.iterdir())
NOT_FOR_VULKAN = {"phong.frag", "tonemap.frag.hlsl"}


@cache
def load(name):
    return nirlab.load(SHADERS / name)


def assert_same_results(before, after):
    comparison = compare(before, after)
    assert comparison.is_checked and not comparison.difference, str(comparison)  # noqa: PT018
    assert comparison.compared


@pytest.mark.parametrize("name", NAMES)
def test_it_loads_and_optimizes(name):
    shader = load(name)
    result = nirlab.trace(shader, "optimize").result
    assert_sound(shader)
    assert_sound(result)
    assert_same_results(shader, result)


@needs_tools
@pytest.mark.parametrize("name", sorted({*NAMES} - NOT_FOR_VULKAN))
def test_spirv_opt_changes_no_result(name):
    module = compiled((SHADERS / name).read_text(), name[-4:])
    shader = read_spirv(optimized(module))
    assert_sound(shader)
    assert_same_results(read_spirv(module), shader)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pbr.frag", "(float32)txb (texture_deref), (sampler_deref), (coord), (bias), 2D"),
        ("pbr.frag", "(int32)query_levels (texture_deref), Cube"),
        ("shadows.frag", "(coord), (projector), (comparator), (offset), 2D"),
        ("shadows.frag", "{ (-1, -1), (1, -1), (-1, 1), (1, 1) } (offsets), 2D"),
        ("shadows.frag", "mat4x16a0BRM[3] to_light; // offset=16 strides=64"),
        ("shadows.frag", "centroid shader_in INTERP_MODE_NOPERSPECTIVE none float depth"),
        ("bloom.comp", "(coord), (ddx), (ddy), 2D"),
        ("bloom.comp", "(coord), 2 (gather_component), 2D"),
        ("bloom.comp", "restrict writeonly r16g16b16a16_float image2D blurred (~0, 0, 1)"),
        ("deferred.frag", "(float32)txf_ms (texture_deref), (coord), (ms_index), 2D-MSAA"),
        ("deferred.frag", "(coord), texture non-uniform, 2D"),
        ("deferred.frag", "float gl_FragDepth (FRAG_RESULT_DEPTH, 0, 0)"),
        ("terrain.vert", "float fog (VARYING_SLOT_VAR0.w, 0, 0)"),
        ("particles.comp", "execution_scope=WORKGROUP, memory_scope=WORKGROUP"),
        ("virtual_texture.frag", "(coord), (min_lod), sparse, 2D"),
    ],
)
def test_the_text_says_what_the_source_did(name, expected):
    without_values = re.sub(r"%\d+( \([-\d.x, a-f]+\))?", "", str(load(name)))
    assert expected in " ".join(without_values.split())


def test_subgroup_operations_compact_a_stream():
    src = np.random.default_rng(1).integers(0, 999, 32, "u4")
    dst = nirlab.run(load("compact.comp"), {0: src, 1: np.zeros(33, "u4")}).buffers[1]
    lanes = np.arange(32)
    mixed = (src.cumsum() ^ src.max() ^ src[lanes ^ 1]) + src[lanes ^ 3] + src[0] + 1
    kept = mixed[src % 2 == 0].tolist()
    assert dst[: 1 + len(kept)].tolist() == [len(kept), *kept]


def test_atomics():
    shader = read_spirv(
        compiled("""#version 450
        #extension GL_KHR_memory_scope_semantics : require
        layout(binding = 0) buffer B { int n[7]; };
        void main() {
            n[1] = atomicCompSwap(n[0], 10, -4);
            atomicCompSwap(n[2], 99, 0);
            atomicMin(n[3], -1);
            n[5] = atomicExchange(n[4], 7);
            atomicStore(n[6], 3, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
        }""")
    )
    run = nirlab.run(shader, {0: np.arange(10, 17, dtype="i4")})
    assert run.buffers[0].tolist() == [-4, 10, 12, -1, 7, 14, 3]
    assert "mem_semantics=REL, mem_modes=ssbo" in str(shader)
