"""The passes, a file each. `get_pass` finds one by name."""

from nirlab.passes.base import Pass, function_pass, instr_pass, shader_pass
from nirlab.passes.pipelines import PASS_NAMES, PIPELINES, Passes, Repeat, get_pass

__all__ = [
    "PASS_NAMES",
    "PIPELINES",
    "Pass",
    "Passes",
    "Repeat",
    "function_pass",
    "get_pass",
    "instr_pass",
    "shader_pass",
]
