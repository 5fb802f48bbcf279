"""Work grows no faster than the shader. It is counted in lines run, not timed."""

import sys

import pytest

import nirlab
from benchmarks import shapes
from nirlab import Cursor, Metadata
from nirlab.formats.glsl import compile_glsl
from nirlab.ui import facts
from tests.spirv.tools import needs_glslang


def lines_run(work, shader):
    monitoring, count = sys.monitoring, 0
    tool, line = monitoring.PROFILER_ID, monitoring.events.LINE

    def on_line(code, number):
        nonlocal count
        count += 1

    monitoring.use_tool_id(tool, "lines")
    monitoring.register_callback(tool, line, on_line)
    monitoring.set_events(tool, line)
    try:
        work(shader)
    finally:
        monitoring.free_tool_id(tool)
    return count


def returns_on_the_way_out(size):
    shader, b, value = shapes.start()
    for depth in range(size // 20):
        with b.if_(b.ilt(value, depth)) as node:
            pass
        b.cursor = Cursor.after(node.else_body)
        b.jump("return")
        b.cursor = Cursor.after(node.then_body)
    return shader


def loops_that_each_test_a_value_first(size):
    shader, b, value = shapes.start()
    for depth in range(size // 20):
        test = b.ilt(value, depth)
        with b.loop() as loop, b.if_(test):
            b.jump("break")
        b.cursor = Cursor.after(loop.body)
    return shader


def dominance(shader):
    nirlab.require(shader.entrypoint, Metadata.DOMINANCE)


def loop_analysis(shader):
    nirlab.require(shader.entrypoint, Metadata.LOOP_ANALYSIS)


def liveness(shader):
    nirlab.require(shader.entrypoint, Metadata.LIVE_DEFS)


def live_ranges(shader):
    facts.liveness(shader.entrypoint)


@pytest.mark.parametrize(
    ("shape", "work"),
    [
        (returns_on_the_way_out, dominance),
        (loops_that_each_test_a_value_first, liveness),
        (shapes.ladder_of_exits, loop_analysis),
        (shapes.exits_past_long_lives, live_ranges),
        (shapes.many_dead_ifs, nirlab.get_pass("opt_dead_cf")),
        (shapes.many_decided_exits, nirlab.get_pass("opt_dead_cf")),
        (shapes.exits_past_long_lives, nirlab.get_pass("convert_from_ssa")),
        (shapes.many_loops, nirlab.get_pass("opt_loop_unroll")),
    ],
    ids=lambda each: getattr(each, "name", None),
)
def test_four_times_the_shader_takes_at_most_five_times_the_work(shape, work):
    traces = [nirlab.trace(shape(size), "lower_vars_to_ssa,opt_dce") for size in (200, 1500, 6000)]
    warm_up, small, large = (nirlab.Shader(trace[-1].snapshot) for trace in traces)  # no metadata
    work(warm_up)  # What it imports is not to be counted.
    assert lines_run(work, large) <= 5 * lines_run(work, small)


def sum_of_members(count):
    members = "".join(f"uint m{n}; " for n in range(count))
    sums = "".join(f"m0 += m{n}; " for n in range(1, count))
    return compile_glsl(
        f"#version 450\nlayout(binding = 0) buffer B {{ {members}}};\nvoid main() {{ {sums}}}",
        "compute",
    )


@needs_glslang
@pytest.mark.parametrize("is_given", [False, True])
def test_running_on_a_block_of_many_members_is_linear(is_given):
    def lines(count):
        inputs = {"buffers": {0: {f"m{n}": n for n in range(count)}}} if is_given else {"seed": 1}
        return lines_run(lambda shader: nirlab.run(shader, **inputs), sum_of_members(count))

    lines(2)
    assert lines(600) <= 5 * lines(150)
