"""GLSL from before 3.30, WebGL 1 and the compatibility profile, in the words that SPIR-V has.

A built-in variable that was removed becomes an ordinary one: `gl_Vertex` is the input `Vertex_`.
"""

import re

_STRUCTS = {
    "LightSource": "vec4 ambient, diffuse, specular, position, halfVector; vec3 spotDirection; "
    "float spotExponent, spotCutoff, spotCosCutoff, constantAttenuation, linearAttenuation, "
    "quadraticAttenuation;",
    "Material": "vec4 emission, ambient, diffuse, specular; float shininess;",
    "LightModel": "vec4 ambient;",
    "LightModelProduct": "vec4 sceneColor;",
    "LightProduct": "vec4 ambient, diffuse, specular;",
    "Fog": "vec4 color; float density, start, end, scale;",
    "Point": "float size, sizeMin, sizeMax, fadeThresholdSize, distanceConstantAttenuation, "
    "distanceLinearAttenuation, distanceQuadraticAttenuation;",
    "DepthRange": "float near, far, diff;",
}
_MATRICES = [
    f"{name}Matrix{form}{'[8]' * (name == 'Texture')}"
    for name in ("ModelView", "Projection", "ModelViewProjection", "Texture")
    for form in ("", "Inverse", "Transpose", "InverseTranspose")
]
# What declares each group of variables, and their names without `gl_`.
_UNIFORMS = {
    "uniform mat4": " ".join(_MATRICES),
    "uniform mat3": "NormalMatrix",
    "uniform float": "NormalScale",
    "uniform vec4": "ClipPlane[8] TextureEnvColor[8] "
    + " ".join(f"{space}Plane{axis}[8]" for space in ("Eye", "Object") for axis in "STRQ"),
    "uniform LightSource": "LightSource[8]",
    "uniform Material": "FrontMaterial BackMaterial",
    "uniform LightModel": "LightModel",
    "uniform LightModelProduct": "FrontLightModelProduct BackLightModelProduct",
    "uniform LightProduct": "FrontLightProduct[8] BackLightProduct[8]",
    "uniform Fog": "Fog",
    "uniform Point": "Point",
    "uniform DepthRange": "DepthRange",
}
_INTERFACES = {
    "vertex": {
        "in vec4": "Vertex Color SecondaryColor " + " ".join(f"MultiTexCoord{n}" for n in range(8)),
        "in vec3": "Normal",
        "in float": "FogCoord",
        "out vec4": "FrontColor BackColor FrontSecondaryColor BackSecondaryColor TexCoord[8] "
        "ClipVertex",
        "out float": "FogFragCoord",
    },
    "fragment": {
        "in vec4": "Color SecondaryColor TexCoord[8]",
        "in float": "FogFragCoord",
        "layout(location = 0) out vec4": "FragColor FragData[8]",
    },
}
_TRANSFORM = re.compile(r"\bftransform[ \t]*\([ \t]*\)")
_LAYOUT = re.compile(r"\blayout\s*\([^()]*")
_DRIVERS_CHOICE = re.compile(r"\b(?:shared|packed)\b(?=\s*(?:,|\Z))")
_KEYWORD = re.compile(r"\b(?:varying|attribute)\b")
_SUFFIX = r"((?:Proj)?(?:Lod|Grad)?)(?:EXT|ARB)?(?=\s*\()"
_TEXTURING = re.compile(rf"\btexture(?:[123]D|Cube)(?:Rect|Array)?{_SUFFIX}")
_SHADOW = re.compile(rf"\bshadow[12]D(?:Rect|Array)?{_SUFFIX}")
_SHADOW_ARGUMENTS = {"Lod": "s, p, lod", "Grad": "s, p, dx, dy"}
# Functions of later versions that old shaders bring along, and that ES does not let them replace.
_LATER_FUNCTION = re.compile(
    r"\b(?:float|vec\d|mat\d|bool)\s+"
    r"(inverse|transpose|determinant|round|trunc|a?(?:sin|cos|tan)h|isnan|isinf|fma)\s*\("
)


def is_legacy(code: str) -> bool:
    return bool(_KEYWORD.search(code) or re.search(r"\bgl_Frag(?:Color|Data)\b", code))


def modernize(text: str, code: str, stage: str, version: int) -> tuple[list[str], str]:
    """The lines to put first, and the new text. `code` is the text without its comments."""
    text, code = (
        _TRANSFORM.sub("(gl_ModelViewProjectionMatrix * gl_Vertex)", part) for part in (text, code)
    )
    words = set(re.findall(r"\w+", code))
    if version >= 130:  # A newer shader may bring an old name back as a macro of its own.
        words -= set(re.findall(r"\bdefine[ \t]+(\w+)", code))
    if {"gl_FragColor", "gl_FragData"} <= words:  # Only one is compiled; they share a location.
        text, words = text.replace("gl_FragColor", "gl_FragData[0]"), words - {"gl_FragColor"}
    preamble, renamed = _declarations(code, words, stage)
    renamed |= {"attribute": "in", "varying": "out" if stage == "vertex" else "in"}
    if version == 100:
        renamed |= {name: f"{name}_" for name in _LATER_FUNCTION.findall(code)}
    text = _LAYOUT.sub(lambda layout: _DRIVERS_CHOICE.sub("std140", layout[0]), text)
    text = re.sub(r"\w+", lambda word: renamed.get(word[0], word[0]), text)

    def is_built_in(call: re.Match[str]) -> bool:
        return not re.search(rf"\b(?:define|float|vec\d)\s+{call[0]}\b", code)

    calls = {call[0]: call for call in _TEXTURING.finditer(code)}
    shadows = {call[0]: call for call in _SHADOW.finditer(code)}
    preamble += [f"#define {name} texture{c[1]}" for name, c in calls.items() if is_built_in(c)]
    for name, call in shadows.items():
        if is_built_in(call):  # The old functions give the comparison as a shade of grey.
            given = _SHADOW_ARGUMENTS.get(call[1].removeprefix("Proj"), "s, p")
            preamble.append(f"#define {name}({given}) vec4(vec3(texture{call[1]}({given})), 1.0)")
    if (calls or shadows) and not re.search(r"\bdefine\s+\w+\s+texture\b", code):
        text = re.sub(r"\btexture\b(?!\s*\()", "texture_", text)  # It was free to name a variable.
    return preamble, text


def _declarations(code: str, words: set[str], stage: str) -> tuple[list[str], dict[str, str]]:
    """Declare the removed variables that the code names, unless it declares them again itself."""
    lines, renamed = [], {}
    for head, variables in (_UNIFORMS | _INTERFACES.get(stage, {})).items():
        storage, _, type = head.rpartition(" ")
        struct = f"{type}Parameters_"
        used = [v.partition("[") for v in variables.split() if f"gl_{v.partition('[')[0]}" in words]
        if type in _STRUCTS and (used or f"gl_{type}Parameters" in words):
            members = re.sub(r"\b(?=float|vec\d)", "highp ", _STRUCTS[type])
            lines.append(f"struct {struct} {{ {members} }};")
            renamed[f"gl_{type}Parameters"] = struct
        for name, *size in used:
            renamed[f"gl_{name}"] = f"{name}_"
            if not re.search(rf"\b(?:float|vec\d)\s+gl_{name}\b", code):
                full_type = struct if type in _STRUCTS else f"highp {type}"
                lines.append(f"{storage} {full_type} {name}_{''.join(size)};")
    return lines, renamed
