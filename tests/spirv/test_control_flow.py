"""Random control flow, written once as GLSL and once as Python."""

import random

import numpy as np
import pytest

import nirlab
from nirlab.formats.spirv import read_spirv
from tests.spirv.tools import (
    assembled,
    assert_sound,
    compiled,
    compute_module,
    needs_glslang,
    needs_tools,
    optimized,
)

LANES = 32


def statements(rng, depth, jumps):
    """A list of (GLSL, Python function) pairs in one. The function returns a jump, or None."""
    parts = [statement(rng, depth, jumps) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.3:
        jump = rng.choice(jumps)
        parts.append(("return h;" if jump == "return" else f"{jump};", lambda _: jump))
    return " ".join(code for code, _ in parts), lambda h: first_jump(parts, h)


def first_jump(parts, h):
    return next((jump for _, run in parts if (jump := run(h))), None)


def statement(rng, depth, jumps):
    n, shift = rng.randrange(1, 999), rng.randrange(6)

    def mix(h):
        h[0] = (h[0] * 33 + (h[0] >> 7) + n) % 2**32

    mixing = f"h = h * 33u + (h >> 7) + {n}u"
    kind = rng.choice(["mix", "if", "if", "else", "for", "do", "switch"] if depth else ["mix"])
    if kind == "mix":
        return f"{mixing};", mix
    if kind in ("if", "else"):
        then, run_then = statements(rng, depth - 1, jumps)
        other, run_else = statements(rng, depth - 1, jumps) if kind == "else" else ("", lambda _: 0)
        code = f"if ((h >> {shift} & 1u) == 0u) {{ {then} }} else {{ {other} }}"
        return code, lambda h: (run_else if h[0] >> shift & 1 else run_then)(h)
    if kind == "switch":
        return switch(rng, depth, jumps, shift)
    body, run_body = statements(rng, depth - 1, ["return", "break", "continue", "continue"])

    def loop(h):
        for _ in range(3):
            if (jump := run_body(h)) in ("break", "return"):
                return jump if jump == "return" else None
            mix(h)
        return None

    if kind == "for":
        return f"for (int i = 0; i < 3; i++, {mixing}) {{ {body} }}", loop
    return f"{{ int i = 0; do {{ {body} }} while ((({mixing}), ++i < 3)); }}", loop


def switch(rng, depth, jumps, shift):
    labels = rng.sample([0, 1, 2, 3, "default"], rng.randint(1, 4))
    cases = [statements(rng, depth - 1, [*jumps, "break", "break"]) for _ in labels]

    def run(h):
        taken = [key for key in (h[0] >> shift & 3, "default") if key in labels]
        jump = first_jump(cases[labels.index(taken[0]) :], h) if taken else None
        return None if jump == "break" else jump

    heads = [label if label == "default" else f"case {label}u" for label in labels]
    body = " ".join(f"{head}: {code}" for head, (code, _) in zip(heads, cases, strict=True))
    return f"switch (h >> {shift} & 3u) {{ {body} }}", run


def program(functions):
    calls = "".join(f"data[id] = f{i}(data[id]);" for i in range(len(functions)))
    return (
        f"#version 450\nlayout(local_size_x = {LANES}) in;\n"
        "layout(binding = 0) buffer B { uint data[]; };\n"
        + "".join(f"uint f{i}(uint h) {{ {code} return h; }}\n" for i, code in enumerate(functions))
        + f"void main() {{ uint id = gl_LocalInvocationIndex; {calls} }}"
    )


def result_of(shader):
    assert_sound(shader)
    return nirlab.run(shader, {0: np.arange(LANES, dtype="u4")}).buffers[0].tolist()


@needs_glslang
@needs_tools
@pytest.mark.parametrize("seed", range(8))
def test_random_control_flow(seed):
    rng = random.Random(seed)
    functions = [statements(rng, 3, ["return"]) for _ in range(4)]
    states = [[lane] for lane in range(LANES)]
    for state in states:
        for _, run in functions:
            run(state)
    module = compiled(program([code for code, _ in functions]))
    for shader in (read_spirv(module), read_spirv(optimized(module))):
        assert result_of(shader) == [h for (h,) in states]


@needs_glslang
def test_a_switch_makes_no_loop_and_one_continue_makes_no_flag():
    code = """for (int i = 0; i < 4; i++) { if (h == 3u) continue; h++; }
        switch (h) { case 4u: if (h > 9u) break; h--; break; default: h += 2u; }"""
    impl = read_spirv(compiled(program([code]))).impls[1]
    assert len(impl.loops) == 1
    assert [var.name for var in impl.locals] == ["i"]


@needs_glslang
def test_a_long_run_of_continues_stays_shallow():
    tests = "".join(f"if (h == {n}u) continue; h += 2u;" for n in range(200))
    shader = read_spirv(compiled(program([f"do {{ {tests} }} while (false);"])))
    assert max(len([*block.ancestors]) for block in shader.impls[1].blocks) < 12
    assert result_of(shader)[:3] == [0, 401, 402]


def nested_ifs(depth):
    opening = [
        f"OpSelectionMerge %m{i} None\nOpBranchConditional %true %t{i} %m{i}\n%t{i} = OpLabel"
        for i in range(depth)
    ]
    closing = [f"OpBranch %m{i}\n%m{i} = OpLabel" for i in reversed(range(depth))]
    return assembled(compute_module("\n".join([*opening, "OpStore %slot %u7", *closing])))


@needs_tools
def test_deep_nesting_works_up_to_the_limit():
    assert result_of(read_spirv(nested_ifs(990))) == [7] * LANES
    with pytest.raises(nirlab.LimitError, match="nested deeper than the limit of 1,000"):
        read_spirv(nested_ifs(1001))


@needs_tools
def test_phis_that_swap_in_a_loop_of_one_block():
    body = """OpBranch %loop
        %loop = OpLabel
        %a = OpPhi %uint %id %start %b %loop
        %b = OpPhi %uint %u7 %start %a %loop
        %i = OpPhi %uint %u0 %start %next %loop
        %next = OpIAdd %uint %i %u1
        %more = OpULessThan %bool %i %id
        OpLoopMerge %done %loop None
        OpBranchConditional %more %loop %done
        %done = OpLabel
        OpStore %slot %a"""
    expected = [7 if lane % 2 else lane for lane in range(LANES)]
    assert result_of(read_spirv(assembled(compute_module(body)))) == expected


@needs_tools
def test_a_value_reaches_a_merge_past_an_early_exit():
    body = """OpSelectionMerge %merge None
        OpSwitch %u0 %case
        %case = OpLabel
        %twice = OpIAdd %uint %id %id
        %small = OpULessThan %bool %id %u7
        OpBranchConditional %small %merge %rest
        %rest = OpLabel
        OpBranch %merge
        %merge = OpLabel
        %extra = OpPhi %uint %u0 %case %u1 %rest
        %sum = OpIAdd %uint %twice %extra
        OpStore %slot %sum"""
    expected = [2 * lane + (lane >= 7) for lane in range(LANES)]
    assert result_of(read_spirv(assembled(compute_module(body)))) == expected


@needs_tools
@pytest.mark.parametrize("seed", range(12))
def test_branches_that_meet_before_their_merge(seed):
    """Each block mixes the word, and branches on one of its bits to two later blocks."""
    rng, count = random.Random(seed), 9
    targets = [[rng.randint(i + 1, min(i + 3, count)) for _ in "tf"] for i in range(count)]
    blocks = [
        f"""%b{i} = OpLabel
        %old{i} = OpLoad %uint %slot
        %shifted{i} = OpShiftRightLogical %uint %old{i} %u1
        %product{i} = OpIMul %uint %old{i} %u7
        %new{i} = OpIAdd %uint %product{i} %shifted{i}
        OpStore %slot %new{i}
        %bit{i} = OpBitwiseAnd %uint %new{i} %u1
        %odd{i} = OpIEqual %bool %bit{i} %u1
        {f"OpSelectionMerge %b{count} None" * (i == 0)}
        OpBranchConditional %odd{i} %b{if_odd} %b{if_even}"""
        for i, (if_odd, if_even) in enumerate(targets)
    ]

    def walk(word):
        at = 0
        while at < count:
            word = (word * 7 + (word >> 1)) % 2**32
            at = targets[at][1 - word % 2]
        return word

    body = "\n".join(["OpBranch %b0", *blocks, f"%b{count} = OpLabel"])
    assert result_of(read_spirv(assembled(compute_module(body)))) == list(map(walk, range(LANES)))


@needs_glslang
def test_a_flag_is_set_on_the_line_of_its_continue():
    code = "while (h < 9u) {\nif (h > 1u) { if (h++ > 2u)\ncontinue;\nh++; }\nh += 2u; }"
    shader = read_spirv(compiled(program([code]), "comp", "-g"))
    lines = shader.header.source.text.split("\n")
    stores = [i for i in shader.impls[1].instrs if i.op == "store_deref"]
    (setting,) = [store for store in stores if store.srcs[1].constant == (1,)]
    assert lines[setting.notes.line - 1] == "continue;"
