"""Which stage a source is for, and how to bring the GLSL that people have to one that has SPIR-V.

Every line stays where it was, so that errors and instructions point into the user's own text.
"""

import re
from pathlib import PurePath

from nirlab.errors import NirlabError
from nirlab.formats.glsl_legacy import is_legacy, modernize
from nirlab.formats.spirv.lines import LINE_DIRECTIVE
from nirlab.formats.stages import SUFFIXES, supported_stage
from nirlab.ir.records import Source

_COMMENT = re.compile(r"//.*|/\*(?s:.*?)(?:\*/|\Z)")
_FENCED = re.compile(r"\A((?>.*?^```\w*$))(.*?)^```$.*", re.MULTILINE | re.DOTALL)
_VERSION = re.compile(r"^[ \t]*#[ \t]*version[ \t]+(\d{1,4})\b[ \t]*(\w*)", re.MULTILINE)
_PRAGMA = re.compile(r"#[ \t]*pragma[ \t]+shader_stage\((\w+)\)")
# The first that matches decides, and a shader with none of these is a fragment shader.
_TELLTALES = {
    "geometry": r"\bEmitVertex\b|\bmaxvertexcount\b",
    "tessellation": r"\bgl_Tess|\bSV_(?:TessFactor|DomainLocation)",
    "mesh": r"\bgl_Mesh",
    "compute": r"\b(?:local_size_[xyz]|numthreads|gl_\w+InvocationID\.|gl_WorkGroupID)",
    "vertex": r"\bgl_Position\b|\bgl_(?:Vertex|Instance)(?:ID|Index)\b",
}
_SHADERTOY = (
    "uniform vec3 iResolution, iChannelResolution[4]; uniform vec4 iMouse, iDate; "
    "uniform float iTime, iTimeDelta, iFrameRate; uniform int iFrame; "
    "uniform sampler2D iChannel0, iChannel1, iChannel2, iChannel3; out vec4 iColor; "
    "void mainImage(out vec4, in vec2); void main() { mainImage(iColor, gl_FragCoord.xy); }"
)


def stage_of(source: Source, wanted: str | None) -> str:
    """The stage that is asked for; or else the one that a pragma, the name or the code shows."""
    code = _without_comments(source.text)
    pragma = _PRAGMA.search(code)
    suffixes = [suffix[1:].lower() for suffix in reversed(PurePath(source.name).suffixes)]
    told = wanted or (pragma and pragma[1]) or next((s for s in suffixes if s in SUFFIXES), None)
    told = told or next((stage for stage, sign in _TELLTALES.items() if re.search(sign, code)), "")
    if not told and source.language == "hlsl" and not re.search("(?i)SV_Target", code):
        told = "vertex"
    try:
        return supported_stage(told or "fragment")
    except NirlabError as error:
        raise NirlabError(f"{source.name}: {error}") from None


def for_glslang(text: str, stage: str) -> list[str]:
    """The texts to try, in order."""
    if fenced := _FENCED.match(text):
        text = "\n" * fenced[1].count("\n") + fenced[2]
    code = _without_comments(text := re.sub("[\xa0\0]", " ", text))
    version = _VERSION.search(code)
    if version:
        text = text[: version.start()] + text[version.end() :]
        number, profile = int(version[1]), version[2]
        text = re.sub(r"\b__VERSION__\b", str(number), text)  # Raising it picks no other code.
    else:
        number, profile = 330 if is_legacy(code) else 450, ""
    is_es = profile == "es" or number == 100
    oldest, newest = (310, 320) if is_es else (330, 460)
    # Much that drivers allow, and that extensions add, glslang has only in later versions.
    numbers = sorted({max(number, oldest), max(number, newest)})
    preamble = []
    if re.search(r"#[ \t]*include\b", code):
        preamble.append("#extension GL_GOOGLE_include_directive : enable")
    declarations, text = modernize(text, code, stage, number)
    preamble += declarations
    if re.search(r"\bmainImage\b", code) and not re.search(r"\bmain\b", code):
        preamble += ["precision highp float;", "#line 0", _SHADERTOY]
    body = "\n".join([*preamble, "#line 1", LINE_DIRECTIVE.sub("", text), ""])
    return [f"#version {number}{' es' * is_es}\n{body}" for number in numbers]


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda comment: re.sub(r".", " ", comment[0]), text)
