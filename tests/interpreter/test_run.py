import numpy as np
import pytest

import nirlab
from nirlab.interpreter import BudgetError, RunError
from tests.interpreter.shaders import COUNT_DOWN, compute, function, shader


def stored(body, count=4, size=4, **options):
    """What a compute shader leaves in binding 1 when each invocation stores %9."""
    whole = compute(f"{body}\n@store_ssbo (%9, %1, %3) (wrmask=x)", size)
    return nirlab.run(whole, {1: np.zeros(count, np.int32)}, count // size, **options)


def test_each_row_of_an_input_is_an_invocation():
    run = nirlab.run(function("32 %9 = isub %1, %2"), inputs={"a": [5, 6, -7], "b": 2})
    assert run.outputs["out"].tolist() == [3, 4, -9]


def test_a_lane_that_leaves_a_loop_keeps_its_values():
    counting = function(COUNT_DOWN.format(step=1))
    run = nirlab.run(counting, inputs={"a": [0, 3, 1], "b": 10}, record=True)
    assert run.outputs["out"].tolist() == [10, 40, 20]
    blocks = [block.id for block in counting.entrypoint.blocks]
    assert [blocks.index(id) for id in run.path(2)] == [0, 1, 3, 4, 1, 2, 5]
    assert run.visits[blocks[1]] == 1 + 4 + 2
    total = next(instr.id for instr in counting.entrypoint.instrs if instr.op == "iadd")
    assert list(map(str, run.history(1)[total])) == ["10", "20", "30", "40"]
    assert run.values[total][:, 0].tolist() == [10, 40, 20]
    assert run.reads(1) == {"a[0]": 3, "b[0]": 10}


def test_the_budget_stops_an_endless_loop():
    with pytest.raises(BudgetError, match=r"invocation 1 .* 1,000 steps, in b\d of main"):
        nirlab.run(function(COUNT_DOWN.format(step=0)), inputs={"a": [0, 1], "b": 0}, budget=1000)


@pytest.mark.parametrize(
    ("op", "a", "undefined"),
    [("iadd", [0, 1], [1, 1]), ("iand", [0, 1], [0, 1]), ("ior", [0, -1], [1, 0])],
)
def test_undefined_values_spread_unless_they_cannot_matter(op, a, undefined):
    run = nirlab.run(function(f"32 %3 = undefined\n32 %9 = {op} %1, %3"), inputs={"a": a, "b": 0})
    assert run.undefined["out"].tolist() == list(map(bool, undefined))


def test_register_arrays_write_masks_and_indirects():
    run = stored("""
        32 %4 = @decl_reg (num_components=2, num_array_elems=3, bit_size=32, divergent=0)
        32x2 %5 = vec2 %2, %3
        32x2 %6 = vec2 %1, %1
        @store_reg (%5, %4) (base=1, wrmask=xy)
        @store_reg (%5, %4) (base=2, wrmask=xy)
        @store_reg (%6, %4) (base=2, wrmask=y)
        32x2 %7 = @load_reg_indirect (%4, %2) (base=0)
        32 %9 = iadd %7.x, %7.y
    """)
    assert run.undefined[1].tolist() == [True, False, False, True]
    assert run.buffers[1][1:3].tolist() == [5, 3]


def test_atomics_take_turns():
    counter = compute("32 %4 = @ssbo_atomic (%0, %0, %2) (atomic_op=iadd)\n"
                      "@store_ssbo (%4, %1, %3) (wrmask=x)")  # fmt: skip
    given = np.uint32([10])
    run = nirlab.run(counter, {0: given, 1: np.zeros(8, np.uint32)}, 2)
    assert run.buffers[1].tolist() == [10, 10, 11, 13, 16, 20, 25, 31]
    assert (run.buffers[0][0], given[0]) == (38, 10)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("32 %9 = @reduce (%2) (reduction_op=iadd, cluster_size=0)", [6] * 4 + [22] * 4),
        ("32 %9 = @reduce (%2) (reduction_op=imax, cluster_size=2)", [1, 1, 3, 3, 5, 5, 7, 7]),
        ("32 %9 = @exclusive_scan (%2) (reduction_op=iadd)", [0, 0, 1, 3, 0, 4, 9, 15]),
        ("32 %9 = @shuffle_xor (%2, %1)", [1, 0, 3, 2, 5, 4, 7, 6]),
        ("32 %9 = @read_first_invocation (%2)", [0] * 4 + [4] * 4),
        ("1 %4 = ult %1, %2\n32 %9 = @ballot (%4)", [12] * 4 + [15] * 4),
        ("1 %4 = ult %1, %2\n1 %5 = @vote_all (%4)\n32 %9 = b2i32 %5", [0] * 4 + [1] * 4),
        ("1 %4 = @elect\n32 %9 = b2i32 %4", [1, 0, 0, 0] * 2),
    ],
)
def test_subgroups(body, expected):
    assert stored(body, 8).buffers[1].tolist() == expected


def test_derivatives_and_discard():
    fragment = function(
        "32 %3 = @ddx_fine (%1)\n32 %4 = @ddy_coarse (%1)\n32 %9 = fadd %3, %4\n"
        "1 %5 = flt %1, %2\n@demote_if (%5)",
        "float",
        "FRAGMENT",
    )
    run = nirlab.run(fragment, inputs={"a": [0, 1, 10, 13], "b": 0.5})
    assert run.discarded.tolist() == [True, False, False, False]
    assert run.outputs["out"][1:].tolist() == [11, 13, 13]


def test_textures_are_filtered():
    sampling = function(
        "32x2 %3 = vec2 %1, %2\n32x4 %4 = (float32)tex %3 (coord), 0 (texture), 0 (sampler), 2D\n"
        "32 %9 = mov %4.x",
        "float",
    )
    texels = np.float32([[[0], [4]], [[8], [12]]])
    run = nirlab.run(
        sampling, inputs={"a": [0.75, 0.5, 9], "b": [0.25, 0.5, 9]}, textures={0: texels}
    )
    assert run.outputs["out"].tolist() == [4, 6, 12]


def test_images_drop_stores_outside():
    copying = compute("""
        32x4 %4 = vec4 %2, %0, %0, %0
        32x4 %5 = vec4 %2, %1, %0, %0
        32x4 %6 = @image_load (%0, %4, %0, %0) (image_dim=2D, dest_type=uint32)
        @image_store (%0, %5, %0, %6, %0) (image_dim=2D, src_type=uint32)
    """)
    run = nirlab.run(copying, images={0: [[1, 2, 3], [0, 0, 0]]})
    assert run.images[0].tolist() == [[1, 2, 3], [1, 2, 3]]


def test_initializers_and_copies():
    copying = function("""
        decl_var INTERP_MODE_NONE none int[3] table = { { 0x5 }, { 0x6 }, { 0x7 } }
        decl_var INTERP_MODE_NONE none int[3] copy
        32 %3 = deref_var &table (function_temp int[3])
        32 %4 = deref_var &copy (function_temp int[3])
        32 %5 = deref_array_wildcard &(*%3)[*] (function_temp int)
        32 %6 = deref_array_wildcard &(*%4)[*] (function_temp int)
        @copy_deref (%6, %5)
        32 %7 = deref_array &(*%4)[%1] (function_temp int)
        32 %9 = @load_deref (%7)
    """)
    run = nirlab.run(copying, inputs={"a": [2, 0, 3], "b": 0})
    assert run.outputs["out"][:2].tolist() == [7, 5]
    assert run.undefined["out"].tolist() == [False, False, True]


def test_an_entry_function_takes_parameters():
    doubling = nirlab.parse("""
        decl_function main (32 return, 32 x) (entrypoint)
        impl main {
            32 %0 = @load_param (param_idx=0)
            32 %1 = @load_param (param_idx=1)
            32 %2 = deref_cast (float *)%0 (function_temp float)
            32 %3 = fadd %1, %1
            @store_deref (%2, %3) (wrmask=x)
        }
    """)
    assert nirlab.run(doubling, inputs={"x": [1, 2]}).outputs["return"].tolist() == [2, 4]


BLOCK = """
    32 %0 = load_const (0x0)
    32x2 %1 = @vulkan_resource_index (%0) (desc_set=0, binding=3)
    32x2 %2 = @load_vulkan_descriptor (%1)
    32x2 %3 = deref_cast (Block *)%2 (ssbo Block)
    32x2 %4 = deref_struct &%3->scale (ssbo float)
    32x2 %5 = deref_struct &%3->points (ssbo vec3[])
    32x2 %6 = deref_array &(*%5)[1] (ssbo vec3)
    32 %7 = @load_deref (%4)
    32x3 %8 = @load_deref (%6)
    32x3 %9 = fmul %8, %7.xxx
    @store_deref (%6, %9) (wrmask=xz)
"""


def test_a_stated_layout_is_followed():
    layout = "struct Block {\nfloat scale; // offset=4\nvec3[] points; // offset=16 strides=16\n}"
    run = nirlab.run(shader(BLOCK, header=layout), {3: np.arange(12, dtype=np.float32) + 1})
    assert run.buffers[3].tolist() == [1, 2, 3, 4, 5, 6, 7, 8, 18, 10, 22, 12]
    assert run.notices == []


def test_an_unstated_layout_is_not_guessed():
    with pytest.raises(RunError, match=r'layout of binding 3.*"scale": float, "points"'):
        nirlab.run(shader(BLOCK), {3: np.zeros(12, np.float32)})
    run = nirlab.run(shader(BLOCK), {3: {"scale": 2, "points": [[1, 1, 1], [1, 2, 3]]}})
    assert run.buffers[3]["points"].tolist() == [[1, 1, 1], [2, 2, 6]]


def test_plain_numbers_are_values_and_not_bytes():
    gcd = nirlab.load(nirlab.example("gcd.nir"))
    as_typed = nirlab.run(gcd, {0: np.arange(32, dtype=np.uint32), 1: np.zeros(8, np.uint32)})
    as_plain = nirlab.run(gcd, {0: np.arange(32), 1: [0] * 8})
    assert as_plain.buffers[1].tolist() == as_typed.buffers[1].tolist() == [1, 2, 1, 4, 1, 2, 1, 8]
    assert "taken to start at byte 0" in as_typed.notices[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": {"a": 1}}, r"b was not given"),
        ({"inputs": {"c": 1}, "seed": 0}, r"no input called c; it has a, b"),
        ({"inputs": {"a": 1.5, "b": 1}}, r"holds fractions"),
        ({"inputs": {"a": 1 << 40, "b": 1}}, r"does not fit in 32 bits"),
        ({"inputs": {"a": [1, 2], "b": [1, 2, 3]}}, r"the input a has the shape \(2,\)"),
        ({"inputs": {"a": "one", "b": 1}}, r"must hold numbers"),
        ({"workgroups": (0, 1)}, r"counts above 0"),
        ({"workgroups": (9999, 9999)}, r"more than the limit"),
        ({"buffers": [1, 2]}, r"must be a dict"),
    ],
)
def test_bad_inputs_are_named(options, message):
    with pytest.raises(nirlab.NirlabError, match=message):
        nirlab.run(function("32 %9 = iadd %1, %2"), **options)


def test_a_store_past_a_buffer_is_an_error():
    with pytest.raises(RunError, match="invocation 2 stores at byte 8 of binding 1"):
        nirlab.run(compute("@store_ssbo (%2, %1, %3) (wrmask=x)"), {1: np.zeros(2, np.uint32)})


def test_an_unknown_load_needs_a_seed_and_is_then_a_function():
    body = "32 %4 = iand %2, %1\n32 %9 = @load_vendor_thing (%4)"
    with pytest.raises(RunError, match="load_vendor_thing"):
        stored(body)
    first, second, third, fourth = stored(body, seed=1).buffers[1]
    assert (first, second) == (third, fourth)


def test_deep_nesting():
    depth = 500
    body = "1 %4 = ult %0, %2\n" + "if %4 {\n" * depth + "@store_ssbo (%2, %1, %3) (wrmask=x)\n"
    run = nirlab.run(compute(body + "}\n" * depth), {1: np.full(4, 9, np.uint32)})
    assert run.buffers[1].tolist() == [9, 1, 2, 3]


def test_nested_members_come_back_by_their_paths():
    nested = BLOCK.replace(
        "32x2 %4 = deref_struct &%3->scale",
        "32x2 %10 = deref_struct &%3->inner (ssbo Inner)\n32x2 %4 = deref_struct &%10->scale",
    )
    run = nirlab.run(shader(nested), {3: {"inner": {"scale": 2}, "points": np.ones((2, 3))}})
    assert sorted(run.buffers[3]) == ["inner.scale", "points"]
    assert run.buffers[3]["points"][1].tolist() == [2, 1, 2]


def test_a_missing_block_is_asked_for_with_its_members():
    with pytest.raises(RunError, match=r'buffers=\{1: \{.*"texel": float\[2\]'):
        nirlab.run(nirlab.load(nirlab.example("textured.nir")))
