"""Loads, stores and atomics, once their memory and offsets are known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nirlab.interpreter.memory import Memory
from nirlab.interpreter.races import WRITER
from nirlab.interpreter.state import Frame, Read, State
from nirlab.interpreter.usage import float_channels
from nirlab.interpreter.values import (
    INEXACT,
    UNDEFINED,
    RunError,
    Value,
    assemble,
    byte_size,
    lane_doubt,
    undefined,
)
from nirlab.ir import Instr, Intrinsic
from nirlab.ir.opcodes import opcode
from nirlab.ir.semantics import Array, compute, evaluate

STORE = "store"  # a table of a `Memory`: the id of the instruction that wrote each byte
_ATOMIC_ALIASES = {"add": "iadd", "and": "iand", "or": "ior", "xor": "ixor"}
_SWAPS = ("xchg", "exchange", "cmpxchg", "fcmpxchg", "comp_swap", "fcomp_swap")


class Target(NamedTuple):
    """Where some of the active lanes point."""

    memory: Memory
    places: Array  # among the active lanes
    offsets: Array


class Address(NamedTuple):
    targets: Sequence[Target]
    doubt: Array | None  # a column, with a row for each active lane
    is_read_only: bool = False  # so that no lane can race with a load


def load(frame: Frame, instr: Instr, address: Address) -> Value:
    is_float = float_channels(instr, frame.state.cache)
    return load_vector(frame, address, instr.bit_size, is_float)


def load_vector(frame: Frame, address: Address, bit_size: int, is_float: Sequence[bool]) -> Value:
    """Out of range, the result is undefined."""
    state, length = frame.state, byte_size(bit_size) * len(is_float)
    parts = []
    for memory, places, offsets in address.targets:
        inside = memory.holds(offsets, length)
        if not inside.all():
            parts.append((places[~inside], undefined(bit_size, len(is_float), state.rules.fill)))
            places, offsets = places[inside], offsets[inside]
            if memory.is_given:
                state.notices[
                    f"a load from outside {memory.label.name} gave an undefined value"
                ] = None
            if not len(places):
                continue
        lanes = frame.active[places]
        rows = memory.owners[lanes]
        value = memory.read(rows, offsets, bit_size, is_float)
        if state.races and _is_shared(state, memory) and not address.is_read_only:
            raced = state.races.read(memory, memory.place(rows, offsets, length), lanes)
            value = value.doubted(raced if raced.any() else None)
        if state.rules.record and not memory.starts_undefined:
            is_input = memory.stored[rows, offsets] == 0
            read = Read(
                memory.label, lanes[is_input], offsets[is_input], value.bits[is_input], is_float
            )
            state.reads.append(read)
        parts.append((places, value))
    whole = parts[0][1] if len(parts) == 1 and len(parts[0][1].bits) == len(frame.active) else None
    return frame.spread((whole or assemble(parts, len(frame.active))).doubted(address.doubt))


def store(frame: Frame, instr: Instr, address: Address, value: Value, mask: Sequence[int]) -> None:
    """`value` has a row for each active lane, and `mask` the channels to write."""
    frame.state.steer(frame.active, address.doubt)
    size = byte_size(1 if value.bits.dtype == bool else 8 * value.bits.itemsize)
    is_whole = len(mask) == value.width
    pieces = [(0, value)] if is_whole else [(c * size, value.channels([c])) for c in mask]
    for target in address.targets:
        for start, piece in pieces:
            shifted = target._replace(offsets=target.offsets + start)
            places, offsets = _writable(frame, shifted, size * piece.width)
            if len(places):
                _write(frame, instr, target.memory, places, offsets, piece.take(places))


def atomic(frame: Frame, instr: Intrinsic, address: Address, operands: Sequence[Value]) -> Value:
    """Lanes take their turns in order. Each gets what the memory held before its turn."""
    state, bit_size = frame.state, instr.bit_size
    state.cooperates = True
    op = str(instr.get("atomic_op") or instr.op.partition("atomic_")[2])
    op = _ATOMIC_ALIASES.get(op, op)
    state.steer(frame.active, address.doubt)
    parts = [(np.arange(len(frame.active)), undefined(bit_size, 1, state.rules.fill))]
    for target in address.targets:
        memory = target.memory
        places, offsets = _writable(frame, target, bit_size // 8)
        rows = memory.owners[frame.active[places]]
        for turn in _turns(rows * (memory.size + 1) + offsets):
            old = memory.read(rows[turn], offsets[turn], bit_size, [op[0] == "f"])
            mine = [operand.take(places[turn]) for operand in operands]
            new = Value(_combine(op, old.bits, mine)).doubted(lane_doubt(old, *mine))
            if state.races and op == "fadd":
                new = new.doubted(np.full((1, 1), INEXACT))
            _write(frame, instr, memory, places[turn], offsets[turn], new, op not in _SWAPS)
            parts.append((places[turn], old))
    result = assemble(parts, len(frame.active))
    if state.races:  # The order of the turns is anybody's guess.
        crowded = np.bincount(state.lanes.dispatch)[state.lanes.dispatch[frame.active]] > 1
        result = result.doubted(crowded[:, None] * UNDEFINED)
    return frame.spread(result)


def _turns(keys: Array) -> list[Array]:
    """Places, in as few groups as can be such that no group has a key twice."""
    if not len(keys):
        return []
    order = np.argsort(keys, kind="stable")
    rank = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return np.split(order[np.argsort(rank, kind="stable")], np.cumsum(np.bincount(rank))[:-1])


def _combine(op: str, old: Array, operands: Sequence[Value]) -> Array:
    data = operands[0].bits
    if op in _SWAPS and len(operands) == 1:
        return data
    if op in _SWAPS:
        return np.where(
            evaluate("feq" if op[0] == "f" else "ieq", old, data), operands[1].bits, old
        )
    if op == "inc_wrap":
        return np.where(old >= data, 0, old + 1)
    if op == "dec_wrap":
        return np.where((old == 0) | (old > data), data, old - 1)
    signature = opcode(op)
    if signature is None:
        raise RunError(f"the atomic operation {op} is not modelled")
    return compute(signature, [old, data])


def _is_shared(state: State, memory: Memory) -> bool:
    return memory.owners is not state.lanes.all


def _writable(frame: Frame, target: Target, length: int) -> tuple[Array, Array]:
    """The places and offsets of the lanes whose store takes effect."""
    state, (memory, places, offsets) = frame.state, target
    lanes, inside = frame.active[places], memory.holds(offsets, length)
    is_wanted = ~state.discarded[lanes] | (not _is_shared(state, memory))
    astray = is_wanted & ~inside
    if astray.any():
        if memory.is_given and not state.rules.leeway:
            first = int(astray.argmax())
            where = f"at byte {offsets[first]} of" if offsets[first] >= 0 else "outside"
            raise RunError(
                f"invocation {lanes[first]} stores {where} {memory.label.name}, "
                f"which has {memory.size} bytes"
            )
        state.lane_doubt[lanes[astray]] |= UNDEFINED
    return places[is_wanted & inside], offsets[is_wanted & inside]


def _write(
    frame: Frame,
    instr: Instr,
    memory: Memory,
    places: Array,
    offsets: Array,
    value: Value,
    commutes: bool = False,
) -> None:
    state, lanes = frame.state, frame.active[places]
    is_result = memory.label.name in state.storage.results
    if is_result or _is_shared(state, memory):
        steered = state.lane_doubt[lanes, None]
        value = value.doubted(steered if steered.any() else None)
    place = memory.write(memory.owners[lanes], offsets, value)
    if state.races and _is_shared(state, memory):
        state.races.write(memory, place, lanes, commutes)
    elif state.races and is_result:
        memory.table(WRITER)[place] = lanes[:, None] + 1
    if state.races and is_result:
        memory.table(STORE)[place] = instr.id
