"""nirlab: an explorer for NIR, the SSA intermediate representation of Mesa's shader compilers.

Each name is imported when it is first used, so a script pays only for what it needs.
`__init__.pyi` lists the same names for editors and type checkers.
"""

import sys
from importlib import import_module
from typing import Any

__version__ = "0.2.1"

_HOMES = {
    "errors": "NirlabError ParseError ValidationError EditError MetadataError PassError LimitError",
    "ir": "Shader Metadata Builder Cursor",
    "ir.semantics": "evaluate",
    "ir.serialize": "serialize deserialize",
    "analysis": "require validate",
    "passes": "Repeat get_pass shader_pass function_pass instr_pass",
    "passes.rewriting": "rules_pass",
    "formats.text": "parse",
    "formats.loading": "load",
    "tracing.runner": "trace",
    "tracing.steps": "Trace",
    "tracing.storage": "load_trace",
    "examples": "example",
    "interpreter": "run",
    "formats.python": "shader array vector uint int8 int16 int64 uint8 uint16 uint64 float16 "
    "float64 vec2 vec3 vec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4 bvec2 bvec3 bvec4",
    "tracing.logs": "open_log read_log trace_dumps",
    "tracing.compare": "compare",
    "tracing.blame": "blame",
    "checking": "check reduce random_shader",
    "ui": "explore export show",
    "course": "explore_graph",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name in ("ir", "passes", "ui", "course", "checking"):
        return import_module(f"nirlab.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'nirlab' has no attribute {name!r}", name=name)
    globals()[name] = found = getattr(import_module(f"nirlab.{_MODULES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return __all__


if "IPython" in sys.modules:
    import_module("nirlab.course.magics").register()
