"""Derefs and what goes through them, registers, and parameters."""

from typing import Any

import numpy as np

from nirlab.interpreter import access
from nirlab.interpreter.access import Address, Target
from nirlab.interpreter.inputs import stable_name
from nirlab.interpreter.lanes import system_name
from nirlab.interpreter.pointers import Pointer, Root, parts, refuse_if_huge
from nirlab.interpreter.state import Frame, handles
from nirlab.interpreter.storage import PRIVATE_MODES, READ_ONLY_MODES
from nirlab.interpreter.system import system_value
from nirlab.interpreter.values import (
    RunError,
    Value,
    byte_size,
    groups,
    lane_doubt,
    numbers,
    rows,
    undefined,
)
from nirlab.ir import Deref, Instr, Intrinsic, Variable
from nirlab.ir.semantics import bits_dtype, evaluate
from nirlab.ir.types import array_type, vector_type
from nirlab.ir.values import IDENTITY
from nirlab.ir.variables import Constant

# In these, a member that the text never names cannot matter.
_UNDEFINED_AT_FIRST = (*PRIVATE_MODES, "shared", "shader_out")


def declare(frame: Frame, var: Variable) -> Root:
    is_constant = var.initializer is not None and var.mode in ("constant", "uniform")
    if var.name in frame.state.inputs.inputs:
        is_constant = False
    root = Root(stable_name(var), "shader_temp" if is_constant else var.mode, var.type, var)
    (frame.roots if var.mode == "function_temp" else frame.state.roots)[var.id] = root
    return root


def initialize(frame: Frame, var: Variable, blamed: Any) -> None:
    """Store a variable's initial value. `blamed` stands in for the instruction that did it."""
    root, state = declare(frame, var), frame.state
    if var.initializer is None or root.mode == "uniform":
        return
    refuse_if_huge(var.type, state.storage.structs)
    pending = [(Pointer(root, var.type), var.initializer)]
    while pending:
        pointer, constant = pending.pop()
        type = pointer.type
        if type.is_vector:
            bits = np.array([constant.values or (0,) * type.length], np.uint64)
            value = Value(bits.astype(bits_dtype(type.bit_size)))
            _store(frame, blamed, pointer, value, IDENTITY[type.length])
            continue
        is_zero = not (constant.values or constant.elements)
        if type.kind == "named" and not is_zero and type.name not in state.shader.structs:
            raise RunError(f"{var} has an initializer, but the text does not define {type}")
        for position, part in enumerate(parts(pointer, state.storage.structs)):
            pending.append((part, Constant() if is_zero else constant.part(type, position)))


@handles("deref_var")
def _variable(frame: Frame, instr: Deref) -> Pointer:
    var = instr.attrs.var
    assert var is not None
    root = frame.roots.get(var.id) or frame.state.roots.get(var.id) or declare(frame, var)
    return Pointer(root, var.type)


@handles("deref_struct deref_array deref_array_wildcard")
def _step(frame: Frame, instr: Deref) -> Pointer | list[Pointer]:
    base = frame.operand(instr, 0)
    pointers = base if isinstance(base, list) else [base]  # A wildcard stands for many.
    if instr.op == "deref_array_wildcard":
        refuse_if_huge(array_type(pointers[0].type, len(pointers)), frame.state.storage.structs)
        return [part for pointer in pointers for part in parts(pointer, {})]
    if instr.op == "deref_struct":
        pointers = [pointer.member(instr.attrs.member, instr.type) for pointer in pointers]
    else:
        pointers = [pointer.element(frame.operand(instr, 1)) for pointer in pointers]
    return pointers if isinstance(base, list) else pointers[0]


@handles("deref_cast")
def _cast(frame: Frame, instr: Deref) -> Pointer:
    base, mode, type = frame.operand(instr, 0), instr.mode, instr.type
    if isinstance(base, Pointer):
        if base.type[1:6] != type[1:6]:
            raise RunError(f"a cast from {base.type} to {type} is not modelled")
        return base
    if mode not in ("ssbo", "ubo", "global", "uniform", "image"):
        raise RunError(f"a {mode} pointer that is made from a number is not modelled")
    root = frame.state.roots.setdefault((mode, type.name), Root(type.name, mode, type))
    return Pointer(root, type, doubt=lane_doubt(base), handle=base)


def address_of(frame: Frame, pointer: Pointer) -> Address:
    storage, active, type = frame.state.storage, frame.active, pointer.type
    positions = rows(np.atleast_1d(pointer.position), active)
    offsets = positions * (byte_size(type.bit_size) * type.length)
    buffers = [("", np.arange(len(active)))]
    if pointer.handle:
        found = groups(rows(pointer.handle.bits, active))
        buffers = [(storage.buffer_behind(key, pointer.root.mode), at) for key, at in found]
    targets = []
    for buffer, places in buffers:
        memory, start = storage.locate(pointer.root, pointer.path, buffer)
        targets.append(Target(memory, places, offsets[places] + start))
    doubt = None if pointer.doubt is None else rows(pointer.doubt, active)
    return Address(targets, doubt, pointer.root.mode in READ_ONLY_MODES)


def _content(frame: Frame, root: Root) -> Value | None:
    """The value of a root that is one vector and needs no memory."""
    type = root.type
    if type.kind != "vector":
        return None
    if root.mode in PRIVATE_MODES:
        return root.content or undefined(type.bit_size, type.length, frame.state.rules.fill)
    if root.mode == "system" and root.var and root.var.name not in frame.state.inputs.inputs:
        name = system_name(root.var.location[0]) if root.var.location else root.name
        return system_value(frame, name, type.bit_size, type.length)
    return None


def _load(frame: Frame, instr: Instr | None, pointer: Pointer) -> Value:
    type, whole = pointer.type, _content(frame, pointer.root)
    if whole is None:
        address = address_of(frame, pointer)
        if instr:
            return access.load(frame, instr, address)
        return access.load_vector(
            frame, address, type.bit_size, [type.base == "float"] * type.length
        )
    if type.length == whole.width:
        return whole
    picked = whole.channels([0])
    for channel in range(1, whole.width):
        is_chosen = np.reshape(pointer.position == channel, (-1, 1))
        picked = whole.channels([channel]).where(is_chosen, picked)
    return picked.doubted(pointer.doubt)


def _store(frame: Frame, instr: Any, pointer: Pointer, value: Value, mask: tuple[int, ...]) -> None:
    root = pointer.root
    if root.type.kind != "vector" or root.mode not in PRIVATE_MODES:
        access.store(frame, instr, address_of(frame, pointer), value.take(frame.active), mask)
        return
    width = root.type.length
    if frame.is_full and len(mask) == width:
        root.content = value
        return
    old = _content(frame, root)
    assert old is not None
    written = frame.mask[:, None]
    if pointer.type.length < width:
        written = written & (np.reshape(pointer.position, (-1, 1)) == np.arange(width))
        value = value.channels([0] * width)
        if pointer.doubt is not None:
            frame.state.steer(frame.active, rows(pointer.doubt, frame.active))
    elif len(mask) < width:
        written = written & [channel in mask for channel in range(width)]
    root.content = value.where(written, old)


@handles("load_deref interp_deref_at_centroid interp_deref_at_sample interp_deref_at_offset")
def _load_deref(frame: Frame, instr: Intrinsic) -> Value:
    return _load(frame, instr, frame.operand(instr, 0))


@handles("store_deref")
def _store_deref(frame: Frame, instr: Intrinsic) -> None:
    _store(frame, instr, frame.operand(instr, 0), frame.operand(instr, 1), instr.write_mask)


@handles("copy_deref")
def _copy_deref(frame: Frame, instr: Intrinsic) -> None:
    state, ends = frame.state, [frame.operand(instr, 0), frame.operand(instr, 1)]
    pending: list[Any] = (
        list(zip(*ends, strict=True)) if isinstance(ends[0], list) else [(ends[0], ends[1])]
    )
    refuse_if_huge(pending[0][0].type, state.storage.structs)
    loaded = []
    while pending:
        target, source = pending.pop()
        type = target.type
        if type.is_vector:
            loaded.append((target, _load(frame, None, source)))
        elif type.kind != "named":
            pending += zip(parts(target, {}), parts(source, {}), strict=True)
        elif type.name in state.shader.structs or target.root.mode in _UNDEFINED_AT_FIRST:
            # Either side may have members that the text names only on the other.
            mine, theirs = (
                state.storage.structs.setdefault(p.type.name, {}) for p in (target, source)
            )
            for name, member in (mine | theirs).items():
                to, of = mine.setdefault(name, member), theirs.setdefault(name, member)
                pending.append((target.member(name, to.type), source.member(name, of.type)))
        else:
            raise RunError(f"a whole {type} is copied out, but the text does not define it")
    for target, value in loaded:
        _store(frame, instr, target, value, IDENTITY[value.width])


def deref_atomic(frame: Frame, instr: Intrinsic) -> Value:
    operands = [frame.source(instr, position) for position in range(1, len(instr.srcs))]
    return access.atomic(frame, instr, address_of(frame, frame.operand(instr, 0)), operands)


@handles("deref_buffer_array_length")
def _array_length(frame: Frame, instr: Intrinsic) -> Value:
    pointer, structs = frame.operand(instr, 0), frame.state.storage.structs
    while not pointer.type.is_vector:
        inner = parts(pointer, structs) if pointer.type.kind == "named" else [pointer.element(0)]
        if not inner:
            raise RunError(f"the text does not give the size of {pointer.type}")
        pointer = inner[0]
    lengths = np.zeros(len(frame.active), np.int64)
    for memory, places, _ in address_of(frame, pointer).targets:
        lengths[places] = frame.state.storage.array_length(memory)
    return frame.spread(numbers(lengths, instr.bit_size))


@handles("decl_reg")
def _declare_register(frame: Frame, instr: Intrinsic) -> Pointer:
    bit_size, width = int(instr.get("bit_size") or 32), int(instr.get("num_components") or 1)
    type = vector_type("bool" if bit_size == 1 else "uint", bit_size, width)
    if length := int(instr.get("num_array_elems") or 0):
        type = array_type(type, length)
    return Pointer(Root("a register", "function_temp", type), type)


def _register(frame: Frame, instr: Intrinsic, position: int) -> Pointer:
    register: Pointer = frame.operand(instr, position)
    if register.type.is_vector:
        return register
    base = int(instr.get("base") or 0)
    if not instr.op.endswith("_indirect"):
        return register.element(base)
    index = frame.operand(instr, position + 1)
    return register.element(Value(index.bits + base, index.doubt))


@handles("load_reg load_reg_indirect")
def _load_register(frame: Frame, instr: Intrinsic) -> Value:
    value = _load(frame, None, _register(frame, instr, 0))
    return _modified(_modified(value, instr, "fabs"), instr, "fneg")


@handles("store_reg store_reg_indirect")
def _store_register(frame: Frame, instr: Intrinsic) -> None:
    value, register = frame.operand(instr, 0), _register(frame, instr, 1)
    if isinstance(value, Pointer):
        raise RunError("a pointer in a register is not modelled")
    _store(frame, instr, register, _modified(value, instr, "fsat"), instr.write_mask)


def _modified(value: Value, instr: Intrinsic, op: str) -> Value:
    return Value(evaluate(op, value.bits), value.doubt) if instr.get(f"legacy_{op}") else value


@handles("load_param")
def _parameter(frame: Frame, instr: Intrinsic) -> Any:
    return frame.arguments[int(instr.get("param_idx") or 0)]
