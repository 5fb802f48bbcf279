"""What is refused, and that nothing but a NirlabError comes out of a damaged module."""

import random
import struct

import pytest

import nirlab
from nirlab.formats import sizes
from nirlab.formats.spirv import read_spirv
from tests.spirv.tools import (
    SHADERS,
    assembled,
    assert_sound,
    compiled,
    compute_module,
    needs_glslang,
    needs_tools,
)

GCD = nirlab.example("gcd.spv").read_bytes()
HUGE = """%many = OpConstant %uint 1000000000
    %huge = OpTypeArray %uint %many
    %to_huge = OpTypePointer Private %huge
    %array = OpVariable %to_huge Private"""
LONG = HUGE.replace("1000000000", "70000")
LARGE = HUGE.replace("1000000000", "60000")
INSERTIONS = "%x0 = OpLoad %huge %array\n" + "\n".join(
    f"%x{i + 1} = OpCompositeInsert %huge %id %x{i} 3" for i in range(600)
)
DEEP = "%t0 = OpTypeStruct %uint\n" + "\n".join(
    f"%t{i + 1} = OpTypeStruct %t{i}" for i in range(40)
)
WIDE = "%t0 = OpTypeStruct\n" + "\n".join(
    f"%t{i + 1} = OpTypeStruct %t{i} %t{i}" for i in range(30)
)
TANGLED = """OpBranchConditional %true %a %b
    %a = OpLabel
    OpBranch %b
    %b = OpLabel
    OpBranchConditional %true %a %c
    %c = OpLabel"""


@needs_tools
@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"header": "OpCapability RayQueryKHR"}, "the capability RayQueryKHR is not supported"),
        ({"header": "OpExecutionMode %main RoundingModeRTZ 32"}, "mode RoundingModeRTZ is not"),
        ({"body": "OpEmitVertex"}, "the instruction OpEmitVertex is not supported"),
        ({"body": "%r = OpFunctionCall %void %main"}, "recursion is not supported"),
        ({"body": "%p = OpSelect %to_word %true %slot %slot"}, "a pointer.* is not supported"),
        ({"body": "%x = OpIAdd %uint %id %nothing"}, r"has no value here \(OpIAdd at byte 0x"),
        ({"body": "%x = OpIAdd %bool %id %id"}, "does not fit its type"),
        ({"body": "%x = OpIAdd %uint %id %true"}, "types do not agree"),
        ({"body": TANGLED}, "is not structured"),
        ({"declarations": HUGE, "body": "%x = OpLoad %huge %array"}, "limit of 1,000,000 instr"),
        ({"declarations": HUGE, "body": "OpCopyMemory %array %array"}, "limit of 1,000,000 instr"),
        ({"declarations": LARGE, "body": INSERTIONS}, "limit of 32,000,000 parts"),
        ({"declarations": LONG, "body": "%x = OpLoad %huge %array"}, "70,001 parts"),
        ({"declarations": WIDE, "body": "%x = OpUndef %t30"}, "more than the limit"),
        ({"declarations": DEEP}, "nested deeper than the limit of 32"),
    ],
)
def test_refusals_name_their_cause(parts, message):
    with pytest.raises(nirlab.NirlabError, match=f"^bad.spv: .*{message}"):
        read_spirv(assembled(compute_module(**parts)), "bad.spv")


@needs_tools
@pytest.mark.parametrize(
    "declarations",
    [
        "\n".join(f"%c{i} = OpConstant %uint {i}" for i in range(1001)),
        HUGE.replace("1000000000", "600")
        + "\n%zeros = OpConstantNull %huge"
        + "".join(f"\n%x{i} = OpSpecConstantOp %huge CompositeInsert %u1 %zeros 3" for i in (0, 1)),
    ],
    ids=["declared", "folded"],
)
def test_constants_count_towards_the_limit(declarations, monkeypatch):
    module = assembled(compute_module(declarations=declarations))
    read_spirv(module)
    monkeypatch.setattr(sizes, "MAX_INSTRUCTIONS", 1000)
    with pytest.raises(nirlab.LimitError, match="1,000 instructions"):
        read_spirv(module)


@needs_tools
@pytest.mark.parametrize(
    "branch", ["OpBranchConditional %true %in{0} %out{0}", "OpSwitch %id %out{0} 1 %in{0}"]
)
def test_nesting_works_up_to_the_limit(branch):
    def nested(depth):
        opening = "OpSelectionMerge %out{0} None\n" + branch + "\n%in{0} = OpLabel"
        closing = [f"OpBranch %out{n}\n%out{n} = OpLabel" for n in reversed(range(depth))]
        lines = [*map(opening.format, range(depth)), "OpStore %slot %id", *closing]
        return assembled(compute_module("\n".join(lines)))

    assert len(read_spirv(nested(1000)).entrypoint.ifs) == 1000
    with pytest.raises(nirlab.LimitError, match="nested deeper"):
        read_spirv(nested(1001))


def test_the_id_bound_reserves_nothing_and_the_size_is_limited():
    assert str(read_spirv(GCD[:12] + b"\xff" * 4 + GCD[16:])) == str(read_spirv(GCD))
    with pytest.raises(nirlab.LimitError, match="64 MB"):
        read_spirv(GCD + bytes(64 << 20))


@needs_tools
def test_a_huge_array_is_fine_until_it_is_used_whole():
    shader = read_spirv(assembled(compute_module(declarations=HUGE)))
    assert shader.variables[-1].type.length == 10**9


@needs_glslang
def test_other_stages_are_refused_by_name():
    text = "#version 450\nlayout(points) in; layout(points, max_vertices = 1) out; void main() {}"
    with pytest.raises(nirlab.NirlabError, match="the stage Geometry is not supported"):
        read_spirv(compiled(text, "geom"))


def test_every_truncation_is_refused():
    for length in range(0, len(GCD), 22):
        with pytest.raises(nirlab.NirlabError):
            read_spirv(GCD[:length])


def test_either_byte_order_is_read():
    words = struct.unpack(f"<{len(GCD) // 4}I", GCD)
    assert str(read_spirv(struct.pack(f">{len(words)}I", *words))) == str(read_spirv(GCD))


def mutated(module, rng):
    words = list(struct.unpack(f"<{len(module) // 4}I", module))
    for _ in range(rng.choice([1, 1, 2])):
        at = rng.randrange(5, len(words))
        length = words[at] >> 16
        if 1 < length < 20 and rng.random() < 0.5:  # Cut an instruction short, or cut it out.
            shorter = [words[at] - 0x10000, *words[at + 1 : at + length - 1]]
            words[at : at + length] = rng.choice([shorter, []])
        elif length:  # Probably an instruction's first word: keep its length.
            words[at] = words[at] & ~0xFFFF | rng.randrange(367)
        else:
            nearby = words[at] + rng.choice([-1, 1])
            words[at] = rng.choice([nearby, nearby, rng.randrange(words[3]), 0, -1]) % 2**32
    return struct.pack(f"<{len(words)}I", *words)


def survivors(module, seed, rounds):
    rng, count = random.Random(seed), 0
    for _ in range(rounds):
        try:
            shader = read_spirv(mutated(module, rng))
        except nirlab.NirlabError:
            continue
        assert_sound(shader)
        count += 1
    return count


def test_fuzzing_a_small_module():
    assert 0 < survivors(GCD, 0, 400) < 400


@needs_glslang
@pytest.mark.parametrize("name", ["shadows.frag", "bloom.comp", "linked.comp", "terrain.vert"])
def test_fuzzing_real_shaders(name):
    module = compiled((SHADERS / name).read_text(), name[-4:])
    assert 0 < survivors(module, name, 60) < 60


@needs_tools
@pytest.mark.parametrize(
    "name",
    ["", "float", "vec4", "none", "flat", "r8_unorm", "return", "sampler2D", "7", "%1", "é\n}"]
    + ["a b, (c) = {d} // e", "x[2]", "f(", "main", "#0", "a->b", "ssa_1", "shared", "@load"],
)
def test_any_names_read_back(name):
    targets = ["%block", "%buffer", "%index", "%pair", "%local", "%helper", "%argument"]
    header = [f'OpName {target} "{name}"' for target in targets]
    header += [f'OpMemberName {member} "{name}"' for member in ("%block 0", "%pair 0", "%pair 1")]
    declarations = """%pair = OpTypeStruct %uint %uint
        %to_pair = OpTypePointer Function %pair
        %signature = OpTypeFunction %pair %uint
        %helper = OpFunction %pair None %signature
        %argument = OpFunctionParameter %uint
        %top = OpLabel
        %local = OpVariable %to_pair Function
        %both = OpLoad %pair %local
        OpReturnValue %both
        OpFunctionEnd"""
    body = "%r = OpFunctionCall %pair %helper %id\nOpStore %slot %id"
    assert_sound(read_spirv(assembled(compute_module(body, declarations, "\n".join(header)))))
