"""Induction variables, and what they make of a condition in each iteration.

Trip counts are not solved for. The condition is evaluated, with an iteration in each NumPy lane,
so wrapping, float rounding and every kind of comparison come out as they do at run time.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

lazy import numpy as np

from nirlab.ir import Alu, Block, Const, Instr, Loop, Phi, Src, Value
from nirlab.ir.opcodes import OPCODE_NAMES
lazy from nirlab.ir.semantics import MEANINGS, Array, bits_dtype, evaluate

_MOST_INSTRUCTIONS = 32  # in a condition
# How many iterations are tried, fewest first.
_STEPPED = 16, 128  # for a variable that has to be stepped one iteration at a time
_COUNTED = 128, 1 << 16  # for one that only counts


class Induction(NamedTuple):
    """A header phi that every iteration updates by one operation with an invariant."""

    phi: Phi
    initial: Value
    update: Alu


def find_inductions(loop: Loop, position: Mapping[Block, int]) -> tuple[Induction, ...]:
    def is_invariant(value: Value) -> bool:
        return isinstance(value, Const) or position.get(value.block, 0) < position[loop.header]

    found = []
    for phi in loop.header.phis:
        entry = phi.src_from(loop.before)
        carried = [src.value for src in phi.srcs if src is not entry]
        update = carried[0] if carried else None
        if entry and isinstance(update, Alu) and all(value is update for value in carried):
            varying = [src.value for src in update.srcs if not is_invariant(src.value)]
            if varying == [phi] and len(update.srcs) == 2 and update.op in OPCODE_NAMES:
                found.append(Induction(phi, entry.value, update))
    return tuple(found)


def first_iteration_where(
    condition: Src, wanted: bool, inductions: Sequence[Induction]
) -> int | None:
    """The first iteration, from 0, in which the condition is `wanted`, if constants decide it."""
    expression = _expression(condition.value, {induction.phi for induction in inductions})
    if expression is None:
        return None
    used = [induction for induction in inductions if induction.phi in expression]
    if not all(isinstance(value, Const) for induction in used for value in _inputs(induction)):
        return None
    arithmetic = [*expression, *[induction.update for induction in used]]
    if not all(instr.op in MEANINGS for instr in arithmetic if isinstance(instr, Alu)):
        return None
    only_counts = all(i.update.op == "iadd" and i.phi.num_components == 1 for i in used)
    for length in _COUNTED if only_counts else _STEPPED:
        lanes: dict[Instr, Array] = {i.phi: _sequence(i, length, only_counts) for i in used}
        for instr in expression:
            if instr not in lanes:
                lanes[instr] = _evaluate(instr, lanes)
        hits = (lanes[condition.value][:, 0] != 0) == wanted
        if hits.any():
            return int(hits.argmax())
    return None


def _inputs(induction: Induction) -> list[Value]:
    others = [src.value for src in induction.update.srcs if src.value is not induction.phi]
    return [induction.initial, *others]


def _expression(root: Value, phis: set[Phi]) -> list[Instr] | None:
    """What `root` is computed from, sources first; None unless that is constants and `phis`."""
    order: dict[Instr, None] = {}
    pending = [root]
    while pending:
        instr = pending[-1]
        if len(order) + len(pending) > _MOST_INSTRUCTIONS:
            return None
        if not isinstance(instr, (Alu, Const)) and instr not in phis:
            return None
        srcs = instr.srcs if isinstance(instr, Alu) else ()
        if waiting := [src.value for src in srcs if src.value not in order]:
            pending += waiting
        else:
            order[pending.pop()] = None
    return list(order)


def _evaluate(instr: Instr, lanes: Mapping[Instr, Array]) -> Array:
    if isinstance(instr, Const):
        return np.array([instr.values], bits_dtype(instr.bit_size))
    return evaluate(instr.op, *[lanes[src.value][:, list(src.swizzle)] for src in instr.srcs])


def _sequence(induction: Induction, length: int, only_counts: bool) -> Array:
    """The variable's values in the first `length` iterations."""
    lanes = {value: _evaluate(value, {}) for value in _inputs(induction)}
    values = [lanes[induction.initial]]
    while len(values) < (2 if only_counts else length):
        lanes[induction.phi] = values[-1]
        values.append(_evaluate(induction.update, lanes))
    if not only_counts:
        return np.concatenate(values)
    first, second = (value.astype(np.uint64) for value in values)
    counted = first + (second - first) * np.arange(length, dtype=np.uint64)[:, None]
    return np.asarray(counted & ((1 << induction.phi.bit_size) - 1)).astype(values[0].dtype)
