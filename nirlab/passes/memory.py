"""What the passes over variables share."""

from collections.abc import Iterator, Mapping

from nirlab.ir import Builder, Deref, Shader, Type, Variable
from nirlab.ir.types import Member
from nirlab.limits import MAX_TYPE_DEPTH, MAX_VALUE_PARTS


def is_splittable(type: Type, structs: Mapping[str, tuple[Member, ...]]) -> bool:
    """Whether the type consists of a known, modest number of vectors."""
    pending, count = [(type, 1, 0)], 0
    while pending and count <= MAX_VALUE_PARTS:
        type, times, depth = pending.pop()
        if type.is_vector:
            count += times
        elif depth > MAX_TYPE_DEPTH or not (type.length or structs.get(type.name)):
            return False
        elif type.element:
            pending.append((type.element, times * type.length, depth + 1))
        else:
            pending += [(member.type, times, depth + 1) for member in structs[type.name]]
    return count <= MAX_VALUE_PARTS


def parts(b: Builder, whole: Deref) -> Iterator[Deref]:
    """Build a deref for each element, column or member of `whole`."""
    if whole.type.element:
        return (b.deref_array(whole, index) for index in range(whole.type.length))
    members = b.impl.shader.structs[whole.type.name]
    return (b.deref_struct(whole, member.name, member.type) for member in members)


def derefs_by_variable(shader: Shader) -> dict[Variable, list[Deref]]:
    """Every deref into each variable, each after the one that it is a step from."""
    derefs: dict[Variable, list[Deref]] = {}
    for impl in shader.impls:
        for instr in impl.instrs:
            if isinstance(instr, Deref) and (var := instr.var):
                derefs.setdefault(var, []).append(instr)
    return derefs


def retarget(derefs: list[Deref], var: Variable) -> None:
    """Make the derefs into a variable agree with its new declaration."""
    for deref in derefs:
        deref.set(attrs=deref.attrs._replace(mode=var.mode, var=var if deref.attrs.var else None))
