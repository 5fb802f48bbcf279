"""Removes private variables that are never read, with the stores to them.

    decl_var uint t
    %0 = deref_var &t        =>
    @store_deref (%0, %1)

Mesa's takes a mask of modes, and can remove inputs, outputs and uniforms too.
"""

from nirlab.ir import Deref, Instr, Metadata, Shader, Src
from nirlab.passes.base import shader_pass
from nirlab.passes.memory import derefs_by_variable


@shader_pass(preserves=Metadata.CONTROL_FLOW)
def remove_dead_variables(shader: Shader) -> bool:
    """Remove the local and private variables that nothing reads."""
    private = [(var, None) for var in shader.variables if var.mode == "shader_temp"]
    candidates = [*private, *[(var, impl) for impl in shader.impls for var in impl.locals]]
    derefs = derefs_by_variable(shader) if candidates else {}
    entry, progress = shader.entrypoint, False
    for var, owner in candidates:
        pointers = derefs.get(var, [])
        if all(_only_writes(use) for deref in pointers for use in deref.uses):
            (owner or entry).explain("nothing reads {}", var)
            for deref in reversed(pointers):
                for user in [use.user for use in deref.uses if isinstance(use.user, Instr)]:
                    user.remove()
                deref.remove()
            shader.undeclare(var, owner)
            progress = True
    return progress


def _only_writes(use: Src) -> bool:
    user = use.user
    if not isinstance(user, Instr) or use is not user.srcs[0]:
        return False
    is_step = isinstance(user, Deref) and user.op != "deref_cast"
    return is_step or user.op in ("store_deref", "copy_deref")
