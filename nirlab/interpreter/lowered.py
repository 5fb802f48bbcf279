"""Memory as drivers address it once derefs are gone: by descriptor, slot and byte offset."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nirlab.interpreter import access
from nirlab.interpreter.access import Address, Target
from nirlab.interpreter.inputs import PUSH_CONSTANTS
from nirlab.interpreter.memory import OPEN_ENDED_BYTES, Label, Memory
from nirlab.interpreter.state import Frame, handles
from nirlab.interpreter.storage import MADE_UP_LENGTH, descriptor, lavapipe_set_address
from nirlab.interpreter.usage import base_of, stated_base
from nirlab.interpreter.values import Value, byte_size, groups, lane_doubt, numbers
from nirlab.ir import Intrinsic
from nirlab.ir.semantics import Array

_ACCESS = re.compile(
    r"(load|store)_(ssbo|ubo|ubo_vec4|shared|scratch|push_constant|uniform|global|global_constant"
    r"|global_amd|(?:per_vertex_|interpolated_|per_primitive_)?input|output)"
    r"|(ssbo|shared|global)_atomic(?!.*(?:_amd|_ir3|_2x32|_agx)$).*"
)
_SLOT = re.compile(r"(?:io )?location=(\w+?)(\d*)\b(?!\w)")
_READ_ONLY_SPACES = ("ubo", "ubo_vec4", "push_constant", "uniform")
_VEC4_BYTES = 16
_REGIONS = 7  # that a comparison folds device memory into


class Access(NamedTuple):
    verb: str  # load, store or atomic
    space: str


@cache
def lowered_access(op: str) -> Access | None:
    match = _ACCESS.fullmatch(op)
    return Access(match[1] or "atomic", match[2] or match[3]) if match else None


def run_access(frame: Frame, instr: Intrinsic) -> Value | None:
    kind = lowered_access(instr.op)
    assert kind is not None
    verb, space = kind
    sources = [frame.source(instr, position) for position in range(len(instr.srcs))]
    if verb == "load":
        return access.load(frame, instr, _address(frame, instr, space, sources))
    if verb == "store":
        address = _address(frame, instr, space, sources[1:])
        access.store(frame, instr, address, sources[0], instr.write_mask)
        return None
    count = 2 if space == "ssbo" else 1
    address = _address(frame, instr, space, sources[:count])
    return access.atomic(frame, instr, address, sources[count:])


def _address(frame: Frame, instr: Intrinsic, space: str, where: list[Value]) -> Address:
    storage, lanes = frame.state.storage, frame.state.lanes
    dtype = _data_type(frame, instr)
    start, component = _number(instr, "base"), _number(instr, "component")
    offsets = where[-1].bits[:, 0].astype(np.int64)
    doubt = lane_doubt(*(where[-1:] if space == "interpolated_input" else where))
    is_read_only = space in _READ_ONLY_SPACES

    def split(keys: Array, memory_for: Callable[[tuple[int, ...]], Memory], at: Array) -> Address:
        targets = [Target(memory_for(key), some, at[some]) for key, some in groups(keys)]
        return Address(targets, doubt, is_read_only)

    if space.endswith("put"):
        open_slot = storage.output if space == "output" else storage.input
        is_upper_half = "high_16bits" in str(instr.attrs)
        at = np.full(len(offsets), 4 * component + _VEC4_BYTES * is_upper_half)
        keys = np.hstack([v.bits for v in (where if "vertex" in space else where[-1:])])

        def slot(key: tuple[int, ...]) -> Memory:
            vertex = "".join(f" of vertex {number}" for number in key[:-1])
            return open_slot(Label(slot_name(instr, key[-1]) + vertex, "", stated_base(instr)))

        return split(keys, slot, at)
    if space.startswith("global"):
        addresses = sum(value.bits[:, 0].astype(np.int64) for value in where) + np.int64(start)
        pages, at = np.divmod(addresses, OPEN_ENDED_BYTES)
        if frame.state.rules.leeway:  # Made-up addresses are all over the place.
            keys, name = pages % _REGIONS, "global region {}"
        else:
            keys, name = pages * OPEN_ENDED_BYTES, "global {:#x}"
        return split(keys[:, None], lambda key: storage.buffer(name.format(*key), dtype), at)
    if space in ("ubo_vec4", "uniform"):
        offsets = (offsets + start) * _VEC4_BYTES + component * dtype.itemsize
    else:  # Offsets wrap at 32 bits, and passes rely on that when they move a constant to `base`.
        offsets = ((offsets << _number(instr, "offset_shift")) + start) & 0xFFFFFFFF
    if space in ("ssbo", "ubo", "ubo_vec4"):
        mode = space.removesuffix("_vec4")
        return split(
            where[0].bits,
            lambda key: storage.buffer(storage.buffer_behind(key, mode), dtype),
            offsets,
        )
    if space in ("shared", "scratch"):
        memory = storage.scratch(space, lanes.group if space == "shared" else lanes.all)
    else:
        memory = storage.buffer(PUSH_CONSTANTS if space == "push_constant" else "uniforms", dtype)
    return Address([Target(memory, np.arange(len(offsets)), offsets)], doubt, is_read_only)


def _data_type(frame: Frame, instr: Intrinsic) -> np.dtype[Any]:
    cache, key = frame.state.cache, ("data type", instr.id)
    if key not in cache:
        data = instr if instr.has_result else instr.srcs[0].value
        cache[key] = np.dtype(f"{base_of(data)[0]}{byte_size(data.bit_size)}")
    found: np.dtype[Any] = cache[key]
    return found


def _number(instr: Intrinsic, index: str) -> int:
    value = instr.get(index)
    return value if isinstance(value, int) else 0


def slot_name(instr: Intrinsic, offset: int = 0) -> str:
    """The slot `offset` past the one that an input or output intrinsic names."""
    indices = " ".join(f"{key}={value}" for key, value in instr.attrs)
    match = _SLOT.search(indices)
    stem, number = match.groups() if match else ("slot ", str(_number(instr, "base")))
    second = " (second source)" if "dualsrc" in indices else ""
    if number:
        return f"{stem}{int(number) + offset}{second}"
    return f"{stem}{f'+{offset}' if offset else ''}{second}"


@handles("vulkan_resource_index")
def _resource_index(frame: Frame, instr: Intrinsic) -> Value:
    index = frame.operand(instr, 0)
    first = descriptor(_number(instr, "desc_set"), _number(instr, "binding"), index.bits)
    padded = np.hstack([first, np.zeros((len(first), instr.num_components - 1), np.int64)])
    return numbers(padded, instr.bit_size).doubted(lane_doubt(index))


@handles("vulkan_resource_reindex")
def _resource_reindex(frame: Frame, instr: Intrinsic) -> Value:
    old, step = frame.operand(instr, 0), frame.operand(instr, 1)
    moved = old.bits + step.bits * (np.arange(old.width) == 0)
    return Value(moved).doubted(lane_doubt(old, step))


@handles("load_vulkan_descriptor")
def _load_descriptor(frame: Frame, instr: Intrinsic) -> Value:
    index = frame.operand(instr, 0)
    padded = np.zeros((len(index.bits), instr.num_components), np.int64)
    shared = min(index.width, instr.num_components)
    padded[:, :shared] = index.bits[:, :shared]
    return numbers(padded, instr.bit_size).doubted(lane_doubt(index))


@handles("load_const_buf_base_addr_lvp")
def _lavapipe_set(frame: Frame, instr: Intrinsic) -> Value:
    number = frame.operand(instr, 0)
    return numbers(lavapipe_set_address(number.bits), instr.bit_size).doubted(number.doubt)


@handles("get_ssbo_size get_buffer_size")
def _buffer_size(frame: Frame, instr: Intrinsic) -> Value:
    storage, handle = frame.state.storage, frame.source(instr, 0)
    sizes = np.zeros(len(frame.active), np.int64)
    for key, places in groups(handle.bits):
        memory = storage.buffer(storage.buffer_behind(key, "ssbo"), np.dtype(np.uint32))
        sizes[places] = memory.size if memory.is_given else 4 * MADE_UP_LENGTH
    return frame.spread(numbers(sizes, instr.bit_size).doubted(lane_doubt(handle)))


@handles(" ".join(f"load_barycentric_{at}" for at in ("pixel", "centroid", "sample")))
def _barycentric(frame: Frame, instr: Intrinsic) -> Value:
    """Inputs are given for each pixel, already interpolated, so any point will do."""
    return Value(np.full((1, instr.num_components), 0.25, np.float32).view(np.uint32))
