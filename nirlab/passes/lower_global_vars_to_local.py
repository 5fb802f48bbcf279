"""Makes a private global local, so that `lower_vars_to_ssa` can promote it.

    decl_var shader_temp float t       impl main {
    impl main {                  =>        decl_var float t

Only the entry point qualifies: any other function may run twice, and a global would keep its value.

Mesa's moves a global into any function that is its only user.
"""

from nirlab.ir import Call, Metadata, Shader
from nirlab.passes.base import shader_pass
from nirlab.passes.memory import derefs_by_variable, retarget


@shader_pass(preserves=Metadata.CONTROL_FLOW | Metadata.LIVE_DEFS)
def lower_global_vars_to_local(shader: Shader) -> bool:
    """Move the private globals that only the entry point uses into it."""
    impl, progress = shader.entrypoint, False
    for var, derefs in derefs_by_variable(shader).items():
        if var.mode != "shader_temp":
            continue
        users = [use.user for deref in derefs for use in deref.uses]
        escapes = any(isinstance(u, Call) or getattr(u, "op", "") == "deref_cast" for u in users)
        if not escapes and all(deref.impl is impl for deref in derefs):
            impl.explain("only {} uses {}", impl.name, var)
            shader.undeclare(var)
            retarget(derefs, shader.declare(var._replace(mode="function_temp", location=()), impl))
            progress = True
    return progress
