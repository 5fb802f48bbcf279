"""System values, barriers, discard, and intrinsics that nirlab knows only by name."""

import operator
from typing import Any

import numpy as np

from nirlab.interpreter import access
from nirlab.interpreter.access import Address, Target
from nirlab.interpreter.generated import make_up, scramble
from nirlab.interpreter.inputs import per_lane
from nirlab.interpreter.lanes import SYSTEM_VALUES, system_name
from nirlab.interpreter.memory import Label
from nirlab.interpreter.pointers import Pointer
from nirlab.interpreter.state import Frame, handles
from nirlab.interpreter.usage import float_channels
from nirlab.interpreter.values import RunError, Value, groups, lane_doubt, numbers, rows, unmodelled
from nirlab.ir import Intrinsic
from nirlab.ir.semantics import Array, bits_dtype

_LANE_MASKS = {
    f"subgroup_{name}_mask": getattr(operator, name) for name in ("eq", "ge", "gt", "le", "lt")
}
# Indices that passes refine without changing what an intrinsic does.
_HINTS = ("access", "align_mul", "align_offset", "range", "range_base", "arg_upper_bound_u32_amd")


def system_value(frame: Frame, name: str, bit_size: int, width: int) -> Value | None:
    """None for one that does not follow from the lane's place."""
    state, lanes = frame.state, frame.state.lanes
    if name in ("helper_invocation", "is_helper_invocation"):
        return numbers(state.discarded & name.startswith("is_"), bit_size)
    if name in _LANE_MASKS:
        chosen = _LANE_MASKS[name](np.arange(lanes.subgroup_size), lanes.in_subgroup[:, None])
        return Value(ballot_bits(chosen, bit_size, width))
    key = "system", name, bit_size, width
    if key not in state.cache and name in SYSTEM_VALUES:
        content = np.asarray(SYSTEM_VALUES[name](lanes))
        if content.dtype.kind == "f":
            content = content.astype(f"f{bit_size // 8}").view(bits_dtype(bit_size))
        elif content.dtype == bool:
            content = -content.astype(np.int64)
        state.cache[key] = numbers(content, bit_size).channels(slice(width))
    value: Value | None = state.cache.get(key)
    return value


def ballot_bits(votes: Array, bit_size: int, width: int) -> Array:
    """Each row of booleans as a vector, with the first in its lowest bit."""
    padded = np.zeros((len(votes), bit_size * width), bool)
    padded[:, : votes.shape[1]] = votes[:, : bit_size * width]
    return np.packbits(padded, axis=1, bitorder="little").view(bits_dtype(bit_size))


@handles("barrier scoped_barrier control_barrier")
def _barrier(frame: Frame, instr: Intrinsic) -> None:
    frame.state.cooperates = True
    # Lanes run in step, so all of a workgroup's are here already.
    if frame.state.races and instr.get("execution_scope") != "NONE":
        frame.state.races.barrier(frame.active)


@handles(
    "nop memory_barrier memory_barrier_buffer memory_barrier_shared memory_barrier_image"
    " group_memory_barrier begin_invocation_interlock end_invocation_interlock use"
)
def _nothing(frame: Frame, instr: Intrinsic) -> None:
    """These only restrict the order of accesses, and there is but one order here."""


@handles("terminate terminate_if discard discard_if demote demote_if")
def _discard(frame: Frame, instr: Intrinsic) -> None:
    state, leaving = frame.state, frame.mask
    if instr.srcs:
        state.steer(frame.active, lane_doubt(frame.source(instr, 0)))
        leaving = leaving & frame.operand(instr, 0).bits[:, 0].astype(bool)
    state.discarded |= leaving
    if not instr.op.startswith("demote"):  # A demoted lane runs on, to help with derivatives.
        state.running &= ~leaving
        frame.enter(frame.mask & ~leaving)


def unknown_intrinsic(frame: Frame, instr: Intrinsic) -> Value | None:
    state, name = frame.state, system_name(instr.op)
    shape = instr.bit_size, instr.num_components
    if name in state.inputs.inputs and instr.has_result:
        base = "float" if any(float_channels(instr, state.cache)) else "uint"
        return given_value(frame, name, base, *shape)
    if not instr.srcs and instr.has_result and (value := system_value(frame, name, *shape)):
        return value
    if state.inputs.seed is None:
        raise RunError(
            f"nirlab does not know what @{instr.op} does. Pass a seed to have it made up"
        )
    arguments = [_as_value(frame, frame.operand(instr, i)) for i in range(len(instr.srcs))]
    if not instr.can_eliminate and not instr.op.startswith("load_"):
        _record_effect(frame, instr, arguments)
    if not instr.has_result:
        return None
    if not instr.op.startswith("load_") and not instr.can_reorder:
        return unmodelled(*shape)  # It may depend on other lanes, or on time.
    state.notices[f"@{instr.op} is not modelled, so its results are made up"] = None
    is_float = float_channels(instr, state.cache)
    return frame.spread(
        made_up_value(frame, opaque_name(instr), arguments, instr.bit_size, is_float)
    )


def opaque_name(instr: Intrinsic) -> str:
    indices = [f"{key}={value}" for key, value in instr.attrs if key not in _HINTS]
    return f"@{instr.op}({', '.join(indices)})" if indices else f"@{instr.op}"


def given_value(frame: Frame, name: Any, base: str, bit_size: int, width: int) -> Value:
    state, dtype = frame.state, np.dtype(f"{base[0]}{max(bit_size // 8, 1)}")
    shape, what = (width,) if width > 1 else (), f"the input {name}"
    array = per_lane(state.inputs.inputs[name], shape, dtype, state.lanes.count, what)
    return Value(array.astype(bool) if bit_size == 1 else array.view(bits_dtype(bit_size)))


def made_up_value(
    frame: Frame, name: str, arguments: list[Value], bit_size: int, is_float: tuple[bool, ...]
) -> Value:
    """A fixed pseudo-random function of the arguments, which have a row for each active lane."""
    state = frame.state
    dispatch = state.lanes.dispatch[frame.active]
    columns = [column[:, None] for argument in arguments for column in argument.bits.T]
    salt = f"{state.inputs.seed} {name}"
    noise = scramble(salt, dispatch[:, None], *columns, np.arange(len(is_float)))
    # Whoever first uses a made-up value as a float decides that for every run.
    kinds = state.inputs.kinds.setdefault((name, len(is_float)), is_float)
    bits = make_up(noise, dispatch * 0, bit_size, kinds)
    if arguments and not any(kinds):  # Descriptors have to differ from one another.
        bits = np.where(len(kinds) >= 4, noise.astype(bits.dtype), bits)
    return Value(bits).doubted(lane_doubt(*arguments))


def _as_value(frame: Frame, operand: Value | Pointer) -> Value:
    if isinstance(operand, Value):
        return operand.take(frame.active)
    if operand.root.mode not in ("uniform", "image", "shader_in", "system"):
        raise RunError("an unknown intrinsic that takes a pointer is not modelled")
    return resource_identity(frame, operand)


def resource_identity(frame: Frame, pointer: Pointer) -> Value:
    """A number that stands for the sampler, image or input that a pointer names."""
    if pointer.handle:
        return pointer.handle.take(frame.active)
    name = ".".join((pointer.root.name, *pointer.path))
    identity = numbers(scramble(name, rows(np.atleast_1d(pointer.position), frame.active)), 64)
    return identity.doubted(None if pointer.doubt is None else rows(pointer.doubt, frame.active))


def _record_effect(frame: Frame, instr: Intrinsic, arguments: list[Value]) -> None:
    """The arguments of each call count as outputs. So does a vertex that is emitted."""
    state, name = frame.state, opaque_name(instr)
    storage = state.storage
    calls = state.cache.setdefault(("calls", name), np.zeros(state.lanes.count, np.int64))
    calls[frame.active] += 1
    recorded = {"": numbers(np.ones(len(frame.active)), 32)}
    recorded |= {f", source {position}": value for position, value in enumerate(arguments)}
    if instr.op.startswith("emit_vertex"):
        zeros = np.zeros(len(frame.active), np.int64)
        for output, memory in storage.results.items():
            if output.startswith("output ") and not output.startswith("output @"):
                words = [False] * (memory.size // 4)
                recorded[f", {output}"] = memory.read(frame.active, zeros, 32, words)
    for suffix, value in recorded.items():
        targets = []
        for (call,), places in groups(calls[frame.active, None]):
            memory = storage.output(Label(f"{name} call {call}{suffix}"), 8 * value.width)
            targets.append(Target(memory, places, np.zeros(len(places), np.int64)))
        everything = range(value.width)
        access.store(frame, instr, Address(targets, None), value, everything)
