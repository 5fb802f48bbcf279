"""GLSL as people have it, and how `load` tells the formats apart."""

import gzip
import subprocess
import sys

import pytest

import nirlab
from nirlab.formats.glsl import compile_glsl
from nirlab.formats.loading import is_program, load_bytes
from nirlab.formats.spirv import read_spirv
from tests.spirv.tools import (
    assembled,
    compiled,
    compute_module,
    needs_glslang,
    needs_tools,
)

DIALECTS = {
    "opengl": """#version 330 core
        uniform sampler2D sampler; uniform float gain = 2.0; in vec2 uv; out vec4 color;
        void main() {
            color = texture(sampler, uv) * gain; }""",
    "webgl 2": """
        #version 300 es
        precision mediump float; uniform sampler2D map; in vec2 uv; out vec4 color;
        void main() {
            color = texture(map, uv) * 2.0; }""",
    "webgl 1": """precision mediump float;
        uniform sampler2D texture; varying vec2 uv;
        void main() {
            gl_FragColor = texture2D(texture, uv) * 2.0; }""",
    "es 1.00": """#version 100
        #extension GL_OES_standard_derivatives : enable
        precision highp float; uniform sampler2D map; varying vec2 uv;
        void main() {
            gl_FragColor = texture2D(map, uv) * fwidth(uv.x); }""",
    "opengl 2": """#version 120
        uniform samplerCube sky; varying vec3 ray;
        void main() {
            gl_FragData[1] = textureCube(sky, ray) * 2.0; }""",
    "shadertoy": """/* No main() here. */
        void mainImage(out vec4 color, in vec2 at) {
            color = texture(iChannel0, at / iResolution.xy) * iTime; }""",
    "renumbered": """#version 450
        #line 100
        layout(set = 1, binding = 2) uniform sampler2D map; in vec2 uv; out vec4 color;
        void main() {
            color = texture(map, uv) * 2.0; }""",
    "pasted": """Why is this slow?\n```glsl\n#version 450
        uniform sampler2D map; in vec2 uv; out vec4 color;
        void\xa0main() {
            color = texture(map, uv) * 2.0; }\n```\nThanks.""",
}


def source_lines(shader, op):
    lines = shader.header.source.text.split("\n")
    found = [instr for impl in shader.impls for instr in impl.instrs if instr.op == op]
    return [lines[instr.notes.line - 1].strip() if instr.notes.line else None for instr in found]


@needs_glslang
@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_compile_and_keep_their_lines(dialect):
    shader = load_bytes(DIALECTS[dialect].encode(), "standard input")
    assert shader.stage == "fragment"
    (line,) = source_lines(shader, "tex")
    assert "= texture" in line


@needs_glslang
def test_windows_line_ends_change_nothing():
    text = DIALECTS["opengl"]
    saved = load_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"), "a.frag")
    assert saved.snapshot() == compile_glsl(text, name="a.frag").snapshot()


@needs_glslang
@pytest.mark.parametrize(
    ("name", "text", "stage"),
    [
        ("a.glsl", "attribute vec4 p; void main() { gl_Position = p; }", "vertex"),
        ("a.glsl", "layout(local_size_x = 2) in; void main() {}", "compute"),
        ("a.glsl", "#pragma shader_stage(vertex)\nvoid main() {}", "vertex"),
        ("a.glsl", "void main() {} // gl_Position", "fragment"),
        ("a.comp.glsl", "void main() {}", "compute"),
        ("a.vs.gz", "void main() { int i = gl_VertexID; }", "vertex"),
    ],
)
def test_the_stage_comes_from_the_name_or_the_text(name, text, stage):
    assert load_bytes(text.encode(), name).stage == stage


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.geom", {}, "a.geom: geometry shaders are not supported"),
        ("a.glsl", {"stage": "pixel"}, "there is no stage pixel"),
        ("a.frag", {"entry": "other"}, "entry point is main, not other"),
        ("a.spv", {}, "a.spv: this is not SPIR-V"),
    ],
)
def test_requests_that_cannot_be_met(name, options, message):
    with pytest.raises(nirlab.NirlabError, match=message):
        load_bytes(b"void main() {}", name, **options)


@needs_glslang
@pytest.mark.parametrize(
    "declaration", ["uniform float x;", "layout(constant_id = 0) const int x = 1;"]
)
def test_an_error_quotes_its_line_and_blames_no_dialect(declaration):
    with pytest.raises(nirlab.NirlabError) as error:
        compile_glsl(f"#version 450\n{declaration}\nvoid main() {{\n  float y = x + typo;\n}}")
    assert str(error.value).splitlines()[:3] == [
        "GLSL does not compile as a fragment shader:",
        "  line 4: 'typo' : undeclared identifier",
        "      float y = x + typo;",
    ]


@needs_glslang
def test_includes_are_found_beside_the_file(tmp_path):
    (tmp_path / "wave.glsl").write_text("\n\nfloat wave(float x) { return sin(x); }")
    main = '#include "wave.glsl"\nin float x; out float y; void main() {\ny = cos(wave(x));\n}'
    (tmp_path / "a.frag").write_text(main)
    shader = nirlab.load(tmp_path / "a.frag")
    assert source_lines(shader, "fsin") == [None]
    assert source_lines(shader, "fcos") == ["y = cos(wave(x));"]
    (tmp_path / "wave.glsl").write_text("\nfloat wave = ;")
    with pytest.raises(nirlab.NirlabError, match=r"wave\.glsl, line 2: syntax error"):
        nirlab.load(tmp_path / "a.frag")


def test_without_glslang_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(nirlab.NirlabError, match="conda install -c conda-forge glslang"):
        nirlab.load(nirlab.example("gcd.comp"))
    assert nirlab.load(nirlab.example("gcd.spv")).stage == "compute"


@needs_glslang
@pytest.mark.parametrize("options", [["-g"], ["-g", "--target-env", "spirv1.0"], ["-gVS"]])
def test_a_module_with_debug_information_brings_its_source(options):
    text = nirlab.example("gcd.comp").read_text()
    shader = read_spirv(compiled(text, "comp", *options))
    assert (shader.header.source.language, shader.header.source.text) == ("glsl", text)
    assert all("%" in line for line in source_lines(shader, "umod"))


@needs_tools
def test_the_user_picks_among_entry_points():
    header = 'OpEntryPoint Vertex %other "other"\nOpEntryPoint Fragment %other "other"'
    other = "%other = OpFunction %void None %procedure\n%top = OpLabel\nOpReturn\nOpFunctionEnd"
    module = assembled(compute_module("", other, header))
    with pytest.raises(nirlab.NirlabError, match=r"main \(compute\), other \(vertex\).*--entry"):
        load_bytes(module, "a.spv")
    with pytest.raises(nirlab.NirlabError, match="--stage"):
        load_bytes(module, "a.spv", entry="other")
    with pytest.raises(nirlab.NirlabError, match="no entry point called third; it has main"):
        load_bytes(module, "a.spv", entry="third")
    assert len(load_bytes(module, "a.spv", entry="main").variables) == 2
    shader = load_bytes(module, "a.spv", stage="vertex")
    assert ([impl.name for impl in shader.impls], shader.variables) == (["other"], ())


def test_nir_that_quotes_glsl_is_still_nir():
    nir, glsl = (nirlab.example(name).read_bytes() for name in ("gcd.nir", "gcd.comp"))
    assert is_program(glsl, "pasted.txt")
    assert not is_program(glsl + nir, "pasted.txt")


def test_a_command_reads_a_compressed_module_from_standard_input():
    module = nirlab.example("gcd.spv")
    command = [sys.executable, "-m", "nirlab", "opt", "-", "-p", "opt_dce"]
    done = subprocess.run(command, input=gzip.compress(module.read_bytes()), capture_output=True)
    assert done.stdout.decode() == str(nirlab.trace(nirlab.load(module), "opt_dce").result)


def test_a_huge_source_is_refused_before_it_is_compiled():
    with pytest.raises(nirlab.LimitError, match="16 MB"):
        compile_glsl("float a;\n" * 2_000_000)
