"""GLSL that has no SPIR-V as it stands: fixed-function state, and words that were retired."""

import numpy as np
import pytest

import nirlab
from nirlab.formats.glsl import compile_glsl
from tests.spirv.tools import assert_sound, needs_glslang

pytestmark = needs_glslang


def color_of(text, **inputs):
    (color,) = nirlab.run(compile_glsl(text, "fragment"), inputs=inputs).outputs.values()
    return color[0].tolist()


def test_fixed_function_state_becomes_variables():
    shader = compile_glsl("""#version 120
        float lit(gl_LightSourceParameters light) { return dot(gl_Normal, light.position.xyz); }
        void main() {
            gl_Position = ftransform();
            gl_TexCoord[1] = gl_MultiTexCoord1;
            gl_FrontColor = gl_Color * lit(gl_LightSource[2]); }""")
    assert_sound(shader)
    inputs = {"Vertex_": [1, 2, 3, 1], "ModelViewProjectionMatrix_": 2 * np.eye(4)}
    inputs |= {"MultiTexCoord1_": [5, 6, 7, 8]}
    outputs = nirlab.run(shader, inputs=inputs, invocations=1, seed=1).outputs
    assert outputs["TexCoord_"][0, 1].tolist() == [5, 6, 7, 8]
    (position,) = (data for name, data in outputs.items() if "gl_Position" in name)
    assert position[0].tolist() == [2, 4, 6, 2]


def test_a_built_in_may_be_declared_again():
    text = "#version 130\nflat in vec4 gl_Color; void main() { gl_FragColor = gl_Color; }"
    assert color_of(text, Color_=[1, 2, 3, 4]) == [1, 2, 3, 4]


def test_the_code_for_the_stated_version_is_taken():
    text = """#version 120
        void main() {
        #if __VERSION__ < 130
            gl_FragColor = vec4(1);
        #else
            gl_FragColor = vec4(2);
        #endif
        }"""
    assert color_of(text) == [1, 1, 1, 1]


def test_a_macro_goes_on_in_the_next_line():
    text = "#version 120\n#define GREY \\\n vec4(0.5)\nvoid main() { gl_FragColor = GREY; }"
    assert color_of(text) == [0.5] * 4


def test_webgl_1_brings_its_own_round():
    text = """#version 100
        precision highp float;
        float round(float x) { return floor(x + 0.5); }
        void main() { gl_FragColor = vec4(round(2.5)); }"""
    assert color_of(text) == [3, 3, 3, 3]


@pytest.mark.parametrize(
    ("head", "sampler", "lookup", "trait"),
    [
        ("#version 120", "sampler2DShadow", "shadow2DProj(map, at)", "(comparator)"),
        ("#version 120", "sampler2DRect", "texture2DRect(map, at.xy)", "Rect"),
        ("#version 430 compatibility", "sampler2D", "texture2DLod(map, at.xy, 1.0)", "(lod)"),
        ("#version 110\nvec4 texture;", "sampler1D", "texture1D(map, at.x) + texture", "1D"),
        ("#version 330\n#define texture2D texture", "sampler2D", "texture2D(map, at.xy)", "2D"),
    ],
)
def test_retired_texture_functions(head, sampler, lookup, trait):
    text = f"""{head}
        uniform {sampler} map; varying vec4 at; void main() {{ gl_FragColor = {lookup}; }}"""
    (line,) = (line for line in str(compile_glsl(text)).split("\n") if "(coord)" in line)
    assert trait in line


def test_an_extension_brings_the_functions_of_later_versions():
    text = """#version 150
        #extension GL_ARB_gpu_shader5 : require
        uniform int x; out vec4 color; void main() { color = vec4(bitCount(x)); }"""
    assert color_of(text, x=13) == [3, 3, 3, 3]


def test_a_layout_left_to_the_driver_is_std140():
    shader = compile_glsl("""#version 330
        layout(shared, row_major) uniform Block { float a[2], b; };
        out float color; void main() { color = b; }""")
    assert [member.offset for member in shader.structs["Block"]] == [0, 32]


@pytest.mark.parametrize(
    "head",
    [
        """#version 300 es
        #define varying in
        layout(location = 0) out highp vec4 color;
        #define gl_FragColor color
        varying highp vec4 tint;""",
        """varying vec4 tint;
        #ifdef DEFERRED
        void more() { gl_FragData[1] = tint; }
        #endif""",
    ],
)
def test_one_source_for_several_targets(head):
    shader = compile_glsl(head + "\nvoid main() { gl_FragColor = tint; }")
    (output,) = nirlab.run(shader, inputs={"tint": [1, 2, 3, 4]}).outputs.values()
    assert output.ravel()[:4].tolist() == [1, 2, 3, 4]
