"""Splits a copy of a whole array or struct into a load and a store for each vector.

    @copy_deref (&a, &b)   =>    %0 = @load_deref (&b[0])
                                 @store_deref (&a[0], %0)
                                 %1 = @load_deref (&b[1])
                                 @store_deref (&a[1], %1)

A struct whose members the text did not list is still copied whole.

Mesa's needs `nir_split_var_copies` first, and then expands wildcards and keeps access qualifiers.
This one leaves copies that have either.
"""

from nirlab.ir import Builder, Deref, Instr, Intrinsic, Metadata
from nirlab.passes.base import instr_pass
from nirlab.passes.memory import is_splittable, parts


@instr_pass(preserves=Metadata.CONTROL_FLOW)
def lower_var_copies(instr: Instr) -> None:
    """Replace each copy between variables by loads and stores."""
    if instr.op != "copy_deref" or not isinstance(instr, Intrinsic):
        return
    target, source = (src.value for src in instr.srcs)
    if not isinstance(target, Deref) or not isinstance(source, Deref):
        return
    has_wildcard = any(step.op == "deref_array_wildcard" for step in (*target.path, *source.path))
    has_access = any(value not in (0, "none") for _, value in instr.attrs)
    structs = instr.impl.shader.structs
    if (
        has_wildcard
        or has_access
        or not all(is_splittable(d.type, structs) for d in (target, source))
    ):
        return
    instr.impl.explain("the copy from {} to {} is done a vector at a time", source, target)
    _copy(Builder.before(instr), target, source)
    instr.remove()


def _copy(b: Builder, target: Deref, source: Deref) -> None:
    if target.type.is_vector:
        b.store(target, b.load(source))
    else:
        for target_part, source_part in zip(parts(b, target), parts(b, source), strict=False):
            _copy(b, target_part, source_part)
