"""The Khronos programs that make SPIR-V for these tests."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import nirlab
from nirlab.formats.glsl import find_glslang

SHADERS = Path(__file__).with_name("shaders")
needs_glslang = pytest.mark.skipif(not find_glslang(), reason="glslang is not installed")
needs_tools = pytest.mark.skipif(not shutil.which("spirv-as"), reason="spirv-tools is missing")


def _output_of(*command, given):
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([*command, "-o", "out"], input=given, cwd=folder, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return Path(folder, "out").read_bytes()


def compiled(text, stage="comp", *options):
    target = "--target-env", "vulkan1.1"
    return _output_of(
        find_glslang(), "--stdin", "-S", stage, *target, *options, given=text.encode()
    )


def optimized(module):
    return _output_of("spirv-opt", "--scalar-block-layout", "-O", "-", given=module)


def assembled(text, version="spv1.3"):
    return _output_of("spirv-as", "--target-env", version, "-", given=text.encode())


def assert_sound(shader):
    nirlab.validate(shader)
    assert str(nirlab.parse(str(shader))) == str(shader)


def compute_module(body="", declarations="", header=""):
    """Assembly for 32 invocations, where %id is the invocation and %slot its word of binding 0."""
    return f"""OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %index
        OpExecutionMode %main LocalSize 32 1 1
        {header}
        OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %words ArrayStride 4
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer Binding 0
        %void = OpTypeVoid
        %procedure = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %true = OpConstantTrue %bool
        %u0 = OpConstant %uint 0
        %u1 = OpConstant %uint 1
        %u7 = OpConstant %uint 7
        %words = OpTypeRuntimeArray %uint
        %block = OpTypeStruct %words
        %to_block = OpTypePointer StorageBuffer %block
        %to_word = OpTypePointer StorageBuffer %uint
        %to_input = OpTypePointer Input %uint
        %buffer = OpVariable %to_block StorageBuffer
        %index = OpVariable %to_input Input
        {declarations}
        %main = OpFunction %void None %procedure
        %start = OpLabel
        %id = OpLoad %uint %index
        %slot = OpAccessChain %to_word %buffer %u0 %id
        {body}
        OpReturn
        OpFunctionEnd"""
