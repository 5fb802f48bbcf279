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
    return _output_of("spirv-opt", "-O", "-", given=module)


def assembled(text):
    return _output_of("spirv-as", "--target-env", "spv1.3", "-", given=text.encode())


def assert_sound(shader):
    nirlab.validate(shader)
    assert str(nirlab.parse(str(shader))) == str(shader)
