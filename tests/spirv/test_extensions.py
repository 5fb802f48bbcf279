"""Extensions, OpenGL's counters, and forms that DXC writes but glslang does not."""

import numpy as np
import pytest

import nirlab
from nirlab.formats.glsl import compile_glsl
from nirlab.formats.spirv import read_spirv
from tests.spirv.tools import assembled, assert_sound, compute_module, needs_glslang, needs_tools

WORDS = np.random.default_rng(1).integers(0, 2**32, 32, np.uint32)


def results(shader, words=WORDS):
    assert_sound(shader)
    raw, optimized = (
        nirlab.run(form, buffers={0: words}).buffers[0].tolist()
        for form in (shader, nirlab.trace(shader, "optimize").result)
    )
    assert raw == optimized
    return raw


def ops(shader):
    return [instr.op for instr in shader.entrypoint.instrs]


@needs_tools
@pytest.mark.parametrize("is_packed", [True, False])
@pytest.mark.parametrize("saturates", [True, False])
@pytest.mark.parametrize(("sign", "kinds"), [("S", "ii"), ("U", "uu"), ("SU", "iu")])
def test_integer_dot_products(sign, kinds, saturates, is_packed):
    largest = int(np.iinfo(f"{kinds[0]}4").max)
    start = largest - 9000 if saturates else 0
    declarations = f"""%byte = OpTypeInt 8 0
        %bytes = OpTypeVector %byte 4
        %weights = OpConstant %uint 0x85f3107f
        %initial = OpConstant %uint {start}"""
    body = f"""%word = OpLoad %uint %slot
        %x = OpBitcast %bytes %word
        %y = OpBitcast %bytes %weights
        %sum = Op{sign}Dot{"AccSat" * saturates} %uint {"%word %weights" if is_packed else "%x %y"}
            {"%initial" * saturates} {"PackedVectorFormat4x8Bit" * is_packed}
        OpStore %slot %sum"""
    module = "OpCapability DotProduct\n" + compute_module(body, declarations)
    x = WORDS.view(f"{kinds[0]}1").reshape(-1, 4).astype(int)
    expected = np.minimum(x @ np.uint32([0x85F3107F]).view(f"{kinds[1]}1") + start, largest)
    assert results(read_spirv(assembled(module))) == (expected % 2**32).tolist()


@needs_glslang
@pytest.mark.parametrize(("type", "dtype"), [("int", "i4"), ("uint", "u4"), ("float", "f4")])
def test_min3_mid3_and_max3(type, dtype):
    shader = compile_glsl(f"""#version 450
        #extension GL_AMD_shader_trinary_minmax : require
        layout(local_size_x = 16) in; layout(binding = 0) buffer B {{ {type} v[][3]; }};
        void main() {{
            uint i = gl_LocalInvocationIndex; {type} a = v[i][0], b = v[i][1], c = v[i][2];
            v[i] = {type}[](min3(a, b, c), mid3(a, b, c), max3(a, b, c)); }}""")
    triples = np.random.default_rng(2).integers(-50, 50, (16, 3)).astype(dtype)
    assert results(shader, triples.ravel()) == np.sort(triples).ravel().tolist()


@needs_glslang
def test_atomic_counters_and_the_clock():
    shader = compile_glsl("""#version 460
        #extension GL_ARB_shader_clock : require
        layout(binding = 0) uniform atomic_uint hits[2]; out uvec4 seen;
        uint take(atomic_uint counter) { return atomicCounterDecrement(counter); }
        void main() {
            atomicCounterIncrement(hits[0]);
            atomicCounterCompSwap(hits[0], 3u, 4u);
            seen = uvec4(take(hits[1]), atomicCounter(hits[0]), clock2x32ARB()); }""")
    assert_sound(shader)
    result = nirlab.trace(shader, "optimize").result
    assert "atomic_uint[2] hits" in str(result)
    assert [op for op in ops(result) if op.startswith(("atomic", "shader"))] == [
        *(f"atomic_counter_{name}_deref" for name in ("inc", "comp_swap", "post_dec", "read")),
        "shader_clock",
    ]


@needs_tools
def test_rotation():
    body = "%next = OpGroupNonUniformRotateKHR %uint %u3 %id %u1 %u4\nOpStore %slot %next"
    module = compute_module(body, "%u3 = OpConstant %uint 3\n%u4 = OpConstant %uint 4")
    assert "(0x1)) (cluster_size=4)" in str(read_spirv(assembled(module)))


@needs_tools
@pytest.mark.parametrize("decorated", ["%id", "%element", "%image", "%combined"])
def test_non_uniform_counts_wherever_it_is_written(decorated):
    declarations = """%float = OpTypeFloat 32
        %vec4 = OpTypeVector %float 4
        %zero = OpConstant %float 0
        %Image = OpTypeImage %float 1D 2 0 0 1 Unknown
        %Images = OpTypeRuntimeArray %Image
        %Sampler = OpTypeSampler
        %Combined = OpTypeSampledImage %Image
        %to_images = OpTypePointer UniformConstant %Images
        %to_image = OpTypePointer UniformConstant %Image
        %to_sampler = OpTypePointer UniformConstant %Sampler
        %images = OpVariable %to_images UniformConstant
        %samplers = OpVariable %to_sampler UniformConstant"""
    body = """%element = OpAccessChain %to_image %images %id
        %image = OpLoad %Image %element
        %sampler = OpLoad %Sampler %samplers
        %combined = OpSampledImage %Combined %image %sampler
        %texel = OpImageSampleExplicitLod %vec4 %combined %zero Lod %zero"""
    module = compute_module(body, declarations, f"OpDecorate {decorated} NonUniform")
    assert "texture non-uniform" in str(read_spirv(assembled(module)))


@needs_tools
@pytest.mark.parametrize(
    ("decoration", "operand", "op"),
    [
        ("OpDecorate %helper Volatile", "", "is_helper_invocation"),
        ("", "Volatile", "is_helper_invocation"),
        ("", "", "load_deref"),
    ],
)
def test_a_volatile_helper_invocation_sees_a_demote(decoration, operand, op):
    module = compute_module(
        f"OpDemoteToHelperInvocation\n%is_helper = OpLoad %bool %helper {operand}",
        "%to_bool = OpTypePointer Input %bool\n%helper = OpVariable %to_bool Input",
        f"OpDecorate %helper BuiltIn HelperInvocation\n{decoration}",
    )
    assert ops(read_spirv(assembled(module.replace("GLCompute", "Fragment"))))[-2] == op


@needs_tools
def test_a_row_major_matrix_is_copied_logically():
    header = """OpName %Stored "type.$Globals"
        OpDecorateString %index UserSemantic "SV_GroupIndex"
        OpDecorate %Stored BufferBlock
        OpMemberDecorate %Stored 0 Offset 0
        OpMemberDecorate %Stored 0 RowMajor
        OpMemberDecorate %Stored 0 MatrixStride 16
        OpDecorate %stored Binding 1"""
    declarations = """%float = OpTypeFloat 32
        %vec2 = OpTypeVector %float 2
        %mat3x2 = OpTypeMatrix %vec2 3
        %Stored = OpTypeStruct %mat3x2
        %Plain = OpTypeStruct %mat3x2
        %to_stored = OpTypePointer Uniform %Stored
        %stored = OpVariable %to_stored Uniform"""
    body = """%whole = OpLoad %Stored %stored
        %copy = OpCopyLogical %Plain %whole
        %entry = OpCompositeExtract %float %copy 0 2 1
        %word = OpConvertFToU %uint %entry
        OpStore %slot %word"""
    shader = read_spirv(assembled(compute_module(body, declarations, header), "spv1.4"))
    assert_sound(shader)
    result = nirlab.run(shader, buffers={0: WORDS, 1: np.arange(8, dtype=np.float32)})
    assert result.buffers[0].tolist() == [6] * 32
