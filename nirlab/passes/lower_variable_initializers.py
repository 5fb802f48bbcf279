"""Turns a variable's initial value into stores that the other passes can see.

    decl_var float t = { 0.5 }   =>    decl_var float t
                                       %0 = load_const (0x3f000000)
                                       @store_deref (&t, %0)

Mesa's takes a mask of modes. This one lowers locals, private globals and outputs, and leaves a
struct whose members are not known.
"""

from nirlab.ir import Builder, Constant, Cursor, Deref, Metadata, Shader
from nirlab.passes.base import shader_pass
from nirlab.passes.memory import derefs_by_variable, is_splittable, parts, retarget


@shader_pass(preserves=Metadata.CONTROL_FLOW)
def lower_variable_initializers(shader: Shader) -> bool:
    """Store each variable's initial value at the start of its function."""
    return store_initial_values(shader)


def store_initial_values(shader: Shader) -> bool:
    private = [var for var in shader.variables if var.mode in ("shader_temp", "shader_out")]
    declared = [(var, None) for var in private]
    candidates = [*declared, *[(var, impl) for impl in shader.impls for var in impl.locals]]
    structs = shader.structs
    lowered = [
        (var, impl, var.initializer)
        for var, impl in candidates
        if var.initializer is not None and is_splittable(var.type, structs)
    ]
    derefs = derefs_by_variable(shader) if lowered else {}
    entry = shader.entrypoint
    for var, owner, initializer in reversed(lowered):
        impl = owner or entry
        impl.explain("{} gets its initial value when {} starts", var, impl.name)
        plain = shader.declare(var._replace(initializer=None), owner)
        retarget(derefs.get(var, []), plain)
        b = Builder(Cursor.before(impl.body))
        _store(b, b.deref_var(plain), initializer)
    return bool(lowered)


def _store(b: Builder, deref: Deref, constant: Constant) -> None:
    type = deref.type
    if type.is_vector:
        b.store(deref, b.const(constant.values or (0,) * type.length, type.bit_size))
    else:
        for position, part in enumerate(parts(b, deref)):
            _store(b, part, constant.part(type, position))
