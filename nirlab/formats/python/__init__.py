"""Annotated Python functions as shaders."""

from nirlab.formats.python.function import ShaderFunction, shader
from nirlab.formats.python.types import ShaderType, array, vector
from nirlab.ir import glsl_type


def _types(names: str) -> list[ShaderType]:
    return [ShaderType(glsl_type(name)) for name in names.split()]


int8, int16, int64 = _types("int8_t int16_t int64_t")
uint8, uint16, uint, uint64 = _types("uint8_t uint16_t uint uint64_t")
float16, float64 = _types("float16_t double")
vec2, vec3, vec4 = _types("vec2 vec3 vec4")
ivec2, ivec3, ivec4 = _types("ivec2 ivec3 ivec4")
uvec2, uvec3, uvec4 = _types("uvec2 uvec3 uvec4")
bvec2, bvec3, bvec4 = _types("bvec2 bvec3 bvec4")

__all__ = ["ShaderFunction", "ShaderType", "array", "shader", "vector"]
