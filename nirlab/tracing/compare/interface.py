"""Whether two shaders reach the outside world in the same way.

If they do not, the same made-up data means something else to each, and a difference proves nothing.
"""

import re
from collections.abc import Iterable, Iterator

from nirlab.interpreter.inputs import stable_name
from nirlab.interpreter.lanes import DISPATCH_VALUES, system_name
from nirlab.interpreter.lowered import lowered_access, slot_name
from nirlab.interpreter.operations import modelled
from nirlab.interpreter.state import State
from nirlab.interpreter.storage import PRIVATE_MODES
from nirlab.interpreter.system import opaque_name
from nirlab.ir import Deref, Instr, Intrinsic, Shader, Variable
from nirlab.tracing.compare.cells import DISCARDED, FINISHED

_INTERNAL_MODES = (*PRIVATE_MODES, "shared", "scratch")
_PLAIN = re.compile(
    r"(load|store|copy)_deref|deref_atomic.*|(decl|load|store)_reg.*|load_param|.*barrier.*|nop"
    r"|(terminate|discard|demote)(_if)?|load_barycentric_.*"
)
_NUMBERED_BUFFER = re.compile(r"(ubo|ssbo|binding) [\d,]+")
_GENERIC_VARYING = re.compile(r"VARYING_SLOT_(VAR|PATCH|TEX|COL|BFC|FOGC|PSIZ|CLIP)")


def changed_interface(before: State, after: State) -> str:
    """Why a difference between the two runs cannot be held against the second shader, or ""."""
    old, new = _ways(before.shader), _ways(after.shader)
    if added := [way for way in new if way not in old]:
        return f"it starts to use {added[0]}"
    lost = [way for way, is_replaceable in old.items() if is_replaceable and way not in new]
    if lost and _stores_results(after):
        return f"it stops using {lost[0]}"
    if before.lanes.subgroup_size != after.lanes.subgroup_size and any(
        re.search("subgroup|ballot|vote|shuffle|reduce|scan|invocation|elect", way) for way in new
    ):
        return "it changes the subgroup size"
    # A lowered access does not show its buffer in the text, only when it runs.
    had, has = ([n for n, m in s.storage.memories.items() if m.source] for s in (before, after))
    gone, come = [n for n in had if n not in has], [n for n in has if n not in had]
    if gone and come and _NUMBERED_BUFFER.fullmatch(come[0]):
        return f"it addresses {come[0]} in place of {gone[0]}"
    return ""


def _stores_results(state: State) -> bool:
    results = state.storage.results
    return any(results[name].stored.any() for name in results if name not in (DISCARDED, FINISHED))


def _ways(shader: Shader) -> dict[str, bool]:
    """Each way to the outside, and whether a driver may put something of its own in its place."""
    ways: dict[str, bool] = {}
    instrs = [instr for impl in shader.impls for instr in impl.instrs]
    for instr in instrs:
        is_dead = instr.can_eliminate and not instr.use_count
        if instr.kind in ("deref", "intrinsic", "tex") and not is_dead:
            ways.update(_ways_of(instr))
    # A dump leaves out the constant data, so folding any one load of it changes the results.
    if count := sum(instr.op == "load_constant" for instr in instrs):
        ways[f"{count} loads of constant data"] = True
    return ways


def _ways_of(instr: Instr) -> Iterator[tuple[str, bool]]:
    if isinstance(instr, Deref):
        var = instr.attrs.var
        if instr.mode in _INTERNAL_MODES:
            return
        if var and var.mode == "system":
            yield from _system_value(system_name(var.location[0]) if var.location else var.name)
        elif var:
            place = f" at {var.location[0]}" if var.location and "shader" in var.mode else ""
            yield f"the {var.mode} variable {stable_name(var)}{place} of type {var.type}", False
        elif instr.op == "deref_cast":
            yield f"a {instr.mode} pointer to {instr.type}", False
    elif not isinstance(instr, Intrinsic):
        roles = ", ".join(sorted(str(src.tag) for src in instr.srcs))
        yield f"{instr.op} with {roles} on {', '.join(instr.attrs.details)}", False
    elif access := lowered_access(instr.op):
        if access.space.endswith("put"):
            yield f"@{instr.op} of {slot_name(instr)}", False
        elif access.space in ("push_constant", "uniform"):  # Drivers pack these as they like.
            yield f"@{instr.op} at base {instr.get('base')}", False
        elif access.space not in _INTERNAL_MODES:
            yield f"@{instr.op}", False
    elif modelled(instr):
        if instr.op == "vulkan_resource_index":
            yield "descriptors by set and binding", True
        if not _PLAIN.fullmatch(instr.op):
            yield opaque_name(instr), False
    elif not instr.srcs and not instr.attrs and instr.has_result:
        yield from _system_value(system_name(instr.op))
    else:
        yield f"{opaque_name(instr)} with {instr.num_components} components", True


def _system_value(name: str) -> Iterator[tuple[str, bool]]:
    if name not in DISPATCH_VALUES:
        yield f"the system value {name}", True


def relinked(before: Shader, after: Shader) -> str:
    """A sign that the linker, which logs nothing, has been at the varyings between two dumps."""
    old, new = _declared_varyings(_used_variables(before)), _declared_varyings(after.variables)
    if any(new.get(name) != place for name, place in old.items()):
        return "varyings are moved or removed, which also changes the stage next to it"
    if _varying_accesses(before) != _varying_accesses(after):
        return "other varyings are accessed, as they are after linking with the stage next to it"
    return ""


def rewires_varyings(before: Shader, after: Shader) -> bool:
    """Code that moves to or from the next stage changes what uses an input, or feeds an output."""
    return _wiring(before) != _wiring(after)


def _wiring(shader: Shader) -> dict[object, object]:
    wiring: dict[object, object] = {}
    for instr, varying in _lowered_varyings(shader):
        ends = [use.user for use in instr.uses] if instr.has_result else [instr.srcs[0].value]
        wiring[instr.id] = varying, [(end.id, [src.value.id for src in end.srcs]) for end in ends]
    return wiring


def _lowered_varyings(shader: Shader) -> Iterator[tuple[Instr, object]]:
    for instr in (instr for impl in shader.impls for instr in impl.instrs):
        if isinstance(instr, Intrinsic) and "put" in instr.op and lowered_access(instr.op):
            slot = slot_name(instr)
            if _GENERIC_VARYING.match(slot):
                yield instr, (instr.op, slot, instr.get("component"), instr.get("wrmask"))


def _declared_varyings(variables: Iterable[Variable]) -> dict[tuple[str, str], str]:
    return {
        (var.mode, stable_name(var)): var.location[0]
        for var in variables
        if var.location and _GENERIC_VARYING.match(var.location[0])
    }


def _used_variables(shader: Shader) -> list[Variable]:
    derefs = (i for impl in shader.impls for i in impl.instrs if isinstance(i, Deref))
    return [deref.attrs.var for deref in derefs if deref.attrs.var]


def _varying_accesses(shader: Shader) -> list[object]:
    found = [varying for _, varying in _lowered_varyings(shader)]
    if "source_sha1" in shader.info:  # Mesa linked variables, before it linked lowered code.
        inputs = (var for var in _used_variables(shader) if var.mode == "shader_in")
        found += _declared_varyings(inputs).values()
    return list(dict.fromkeys(found))
