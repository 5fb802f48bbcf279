"""Checks that each instruction has the sources and sizes that its operation calls for."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from nirlab.ir import Alu, Call, Const, Deref, Instr, Intrinsic, Jump
from nirlab.ir.builder import register_shape
from nirlab.ir.intrinsics import intrinsic_info
from nirlab.ir.opcodes import opcode
from nirlab.ir.records import Tag

Complaints = Iterator[str]
_OUTSIDE = "outside_value"  # A fragment uses it without showing what it is.
_DEREF_SOURCES = {"deref_var": 0, "deref_array": 2, "deref_ptr_as_array": 2}


def shape(instr: Instr) -> tuple[int, int]:
    return instr.bit_size, instr.num_components


def _size(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"


def _alu(instr: Alu) -> tuple[str, ...]:
    srcs = [(src.value.bit_size, src.value.num_components, src.tag) for src in instr.srcs]
    return _alu_complaints(instr.op, instr.bit_size, instr.num_components, *srcs)


@lru_cache(maxsize=4096)
def _alu_complaints(
    op: str, bit_size: int, width: int, *srcs: tuple[int, int, Tag]
) -> tuple[str, ...]:
    complaints = [
        f"source {position} reads a channel that its value does not have"
        for position, (_, available, tag) in enumerate(srcs)
        if isinstance(tag, tuple) and max(tag, default=0) >= available
    ]
    signature = opcode(op)
    if signature is None:
        return tuple(complaints)
    if len(srcs) != len(signature.inputs):
        return (f"{op} takes {len(signature.inputs)} sources, not {len(srcs)}",)
    operands = [("the result", signature.output, bit_size, width)]
    for position, (size, available, tag) in enumerate(srcs):
        read = len(tag) if isinstance(tag, tuple) else available
        operands.append((f"source {position}", signature.inputs[position], size, read))
    shared = next((size for _, type, size, _ in operands if not type.bit_size), 0)
    for name, type, size, count in operands:
        if size != (type.bit_size or shared):
            complaints.append(f"{name} has {size} bits, and {op} needs {type.bit_size or shared}")
        elif type.base == "float" and size < 16:
            complaints.append(f"{name} is a float, which cannot have {size} bits")
        if count != (wanted := type.num_components or width) or not count:
            complaints.append(f"{name} has {count} components, and {op} needs {wanted or 'some'}")
    return tuple(complaints)


def _const(instr: Const) -> Complaints:
    if len(instr.values) != instr.num_components:
        yield f"it lists {len(instr.values)} values for {instr.num_components} components"
    elif min(instr.values, default=0) < 0 or max(instr.values, default=0) >> instr.bit_size:
        yield f"a value does not fit in {instr.bit_size} bits"


def _copy(instr: Instr) -> Complaints:
    for src in instr.srcs:
        if shape(src.value) != shape(instr):
            yield f"{src!r} is {_size(shape(src.value))}, and the result {_size(shape(instr))}"


def _intrinsic(instr: Intrinsic) -> Complaints:
    info = intrinsic_info(instr.op)
    if info is None:
        return
    if info.has_result != instr.has_result:
        yield f"@{instr.op} gives {'a' if info.has_result else 'no'} value"
    elif info.num_srcs != len(instr.srcs):
        yield f"@{instr.op} takes {info.num_srcs} sources, not {len(instr.srcs)}"
    elif instr.op in ("load_deref", "store_deref", "load_reg", "store_reg"):
        yield from _access(instr)
    elif instr.op.startswith("store_") and instr.srcs and instr.get("wrmask"):
        data = instr.srcs[1 if "deref" in instr.op and info.num_srcs > 1 else 0]
        if max(instr.write_mask) >= data.num_components:
            yield f"the write mask names a channel that {data!r} does not have"


def _access(instr: Intrinsic) -> Complaints:
    is_store = instr.op.startswith("store")
    values = [src.value for src in instr.srcs]
    place, data = (
        (values[::-1] if instr.op == "store_reg" else values) if is_store else (values[0], instr)
    )
    if place.op == _OUTSIDE:
        return
    if instr.op.endswith("reg"):
        if not isinstance(place, Intrinsic) or place.op != "decl_reg":
            yield f"{place.label} is not a register"
            return
        held = register_shape(place)
    elif isinstance(place, Deref):
        if place.type.kind == "named":  # A sampler, or a type that nirlab does not know.
            return
        held = place.type.bit_size, place.type.length
        if not place.type.is_vector:
            yield f"a {place.type} does not fit in a value"
            return
        if place.type.base == "bool":  # Drivers widen booleans in memory.
            held = data.bit_size, held[1]
    else:
        yield f"{place.label} is not a deref"
        return
    if shape(data) != held:
        yield f"{place.label} holds {_size(held)}, and {data.label} is {_size(shape(data))}"
    elif is_store and max(instr.write_mask, default=0) >= held[1]:
        yield f"the write mask names a channel that {place.label} does not have"


def _deref(instr: Deref) -> Complaints:
    var, base = instr.attrs.var, instr.base
    if len(instr.srcs) != _DEREF_SOURCES.get(instr.op, 1):
        yield f"{instr.op} cannot have {len(instr.srcs)} sources"
    elif var is not None:
        listed = instr.impl._locals.get(var.id) or instr.impl.shader._variables.get(var.id)
        if listed != var:
            yield f"the variable {var} is not declared, or was changed without this deref"
        elif (var.mode, var.type) != (instr.mode, instr.type):
            yield f"{var} is a {var.mode} {var.type}, not a {instr.mode} {instr.type}"
    elif instr.op == "deref_var":
        yield "it names no variable"
    elif instr.op != "deref_cast" and instr.srcs[0].value.op != _OUTSIDE:
        if base is None:
            yield f"{instr.srcs[0]!r} is not a deref"
        elif base.mode != instr.mode:
            yield f"its mode is {instr.mode}, but {base.label} points to {base.mode}"
        elif instr.op == "deref_struct" and base.type.kind != "named":
            yield f"a {base.type} has no members"
        elif instr.op == "deref_array" and base.type.is_vector and base.type.length == 1:
            yield f"a {base.type} has no elements"
        elif len(instr.srcs) == 2 and instr.srcs[1].num_components != 1:
            yield f"the index {instr.srcs[1]!r} is not a scalar"


def _call(instr: Call) -> Complaints:
    callee = instr.impl.shader._functions.get(instr.attrs)
    if callee is None:
        yield f"there is no function called {instr.attrs}"
    elif len(callee.params) != len(instr.srcs):
        yield f"{callee.name} takes {len(callee.params)} arguments, not {len(instr.srcs)}"


def _jump(instr: Jump) -> Complaints:
    if instr.next is not None:
        yield "a jump must be the last instruction of its block"
    if instr.op in ("break", "continue") and instr.block.loop is None:
        yield f"there is no loop around this {instr.op}"
    if instr.attrs and instr.impl.structured:
        yield "a structured function cannot hold a goto"
    if instr.srcs and instr.srcs[0].num_components != 1:
        yield f"the condition {instr.srcs[0]!r} is not a scalar"


CHECKS: dict[str, Callable[[Any], Complaints | tuple[str, ...]]] = {
    "alu": _alu,
    "const": _const,
    "phi": _copy,
    "parallel_copy": _copy,
    "intrinsic": _intrinsic,
    "deref": _deref,
    "call": _call,
    "jump": _jump,
    "tex": lambda _: (),
    "undef": lambda _: (),
}
