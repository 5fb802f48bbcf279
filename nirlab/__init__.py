"""nirlab: an explorer for NIR, the SSA intermediate representation of Mesa's shader compilers.

Each name is imported when it is first used, so a script pays only for what it needs.
"""

import sys

lazy from nirlab.analysis import require, validate
lazy from nirlab.checking import check, random_shader, reduce
lazy from nirlab.course import explore_graph
lazy from nirlab.course.magics import register as _register_magics
lazy from nirlab.errors import (
    EditError,
    LimitError,
    MetadataError,
    NirlabError,
    ParseError,
    PassError,
    ValidationError,
)
lazy from nirlab.examples import example
lazy from nirlab.formats.loading import load
lazy from nirlab.formats.python import (
    array,
    bvec2,
    bvec3,
    bvec4,
    float16,
    float64,
    int8,
    int16,
    int64,
    ivec2,
    ivec3,
    ivec4,
    shader,
    uint,
    uint8,
    uint16,
    uint64,
    uvec2,
    uvec3,
    uvec4,
    vec2,
    vec3,
    vec4,
    vector,
)
lazy from nirlab.formats.text import parse
lazy from nirlab.interpreter import run
lazy from nirlab.ir import Builder, Cursor, Metadata, Shader
lazy from nirlab.ir.semantics import evaluate
lazy from nirlab.ir.serialize import deserialize, serialize
lazy from nirlab.passes import Repeat, function_pass, get_pass, instr_pass, shader_pass
lazy from nirlab.passes.rewriting import rules_pass
lazy from nirlab.tracing.blame import blame
lazy from nirlab.tracing.compare import compare
lazy from nirlab.tracing.logs import open_log, read_log, trace_dumps
lazy from nirlab.tracing.runner import trace
lazy from nirlab.tracing.steps import Trace
lazy from nirlab.tracing.storage import load_trace
lazy from nirlab.ui import explore, export, show

__version__ = "0.8.0"

__all__ = [
    "Builder",
    "Cursor",
    "EditError",
    "LimitError",
    "Metadata",
    "MetadataError",
    "NirlabError",
    "ParseError",
    "PassError",
    "Repeat",
    "Shader",
    "Trace",
    "ValidationError",
    "array",
    "blame",
    "bvec2",
    "bvec3",
    "bvec4",
    "check",
    "compare",
    "deserialize",
    "evaluate",
    "example",
    "explore",
    "explore_graph",
    "export",
    "float16",
    "float64",
    "function_pass",
    "get_pass",
    "instr_pass",
    "int8",
    "int16",
    "int64",
    "ivec2",
    "ivec3",
    "ivec4",
    "load",
    "load_trace",
    "open_log",
    "parse",
    "random_shader",
    "read_log",
    "reduce",
    "require",
    "rules_pass",
    "run",
    "serialize",
    "shader",
    "shader_pass",
    "show",
    "trace",
    "trace_dumps",
    "uint",
    "uint8",
    "uint16",
    "uint64",
    "uvec2",
    "uvec3",
    "uvec4",
    "validate",
    "vec2",
    "vec3",
    "vec4",
    "vector",
]

if "IPython" in sys.modules:
    _register_magics()
