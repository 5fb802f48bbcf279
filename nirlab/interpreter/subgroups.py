"""Operations across lanes: derivatives in a quad, and votes, shuffles and sums in a subgroup."""

import re
from typing import Any

import numpy as np

from nirlab.interpreter.state import Frame, handles
from nirlab.interpreter.system import ballot_bits
from nirlab.interpreter.values import (
    INEXACT,
    UNDEFINED,
    UNMODELLED,
    RunError,
    Value,
    lane_doubt,
    numbers,
    to_bytes,
)
from nirlab.ir import Instr, Intrinsic
from nirlab.ir.bits import to_bits
from nirlab.ir.semantics import Array, bits_dtype, evaluate

_QUAD_SWAPS = {"quad_swap_horizontal": 1, "quad_swap_vertical": 2, "quad_swap_diagonal": 3}
_DERIVATIVES = [
    f"{f}dd{a}{kind}" for f in ("", "f") for a in "xy" for kind in ("", "_fine", "_coarse")
]


def _from_lanes(frame: Frame, value: Value, chosen: Array) -> Value:
    """What other lanes hold, by their place in the subgroup; undefined if they are not here."""
    lanes = frame.state.lanes
    frame.state.cooperates = True
    wanted = lanes.all - lanes.in_subgroup + chosen
    source = wanted.clip(0, lanes.count - 1)
    is_there = (source == wanted) & (lanes.subgroup[source] == lanes.subgroup) & frame.mask[source]
    absent = ~is_there * UNDEFINED | frame.state.lane_doubt[source]
    return value.take(source).doubted(absent[:, None] if absent.any() else None)


def _company_doubt(frame: Frame, *values: Value) -> Array | None:
    """A column with the doubts of the whole subgroup: of who is here, and of what they bring."""
    lanes, doubt = frame.state.lanes, frame.state.lane_doubt
    if (brought := lane_doubt(*values)) is not None:
        doubt = doubt | brought[:, 0] * frame.mask
    if not doubt.any():
        return None
    shared = np.bitwise_or.reduceat(doubt, np.flatnonzero(lanes.in_subgroup == 0))
    return np.asarray(shared[lanes.subgroup, None])


def _votes(frame: Frame, condition: Any) -> Array:
    """For each lane, a row that says which lanes of its subgroup are here and vote yes."""
    lanes = frame.state.lanes
    frame.state.cooperates = True
    table = np.zeros((lanes.subgroup[-1] + 1, lanes.subgroup_size), bool)
    table[lanes.subgroup, lanes.in_subgroup] = frame.mask & condition
    return np.asarray(table[lanes.subgroup])


def _truth(frame: Frame, instr: Instr, answer: Any, *values: Value) -> Value:
    return numbers(-answer.astype(np.int64), instr.bit_size).doubted(_company_doubt(frame, *values))


@handles(" ".join(_DERIVATIVES))
def _derivative(frame: Frame, instr: Instr) -> Value:
    value = frame.operand(instr, 0).channels(list(instr.srcs[0].swizzle))
    place, step = frame.state.lanes.in_subgroup, 1 if "ddx" in instr.op else 2
    near = place & ~3 if instr.op.endswith("coarse") else place & ~step
    low, high = _from_lanes(frame, value, near), _from_lanes(frame, value, near + step)
    result = Value(evaluate("fsub", high.bits, low.bits), low.flags | high.flags)
    return result.doubted(np.full((1, 1), INEXACT)) if frame.state.rules.leeway else result


@handles("shuffle shuffle_xor shuffle_up shuffle_down read_invocation quad_broadcast")
def _shuffle(frame: Frame, instr: Intrinsic) -> Value:
    place, operand = frame.state.lanes.in_subgroup, frame.operand(instr, 1)
    number = operand.bits[:, 0].astype(np.int64)
    chosen = {
        "shuffle_xor": place ^ number,
        "shuffle_up": place - number,
        "shuffle_down": place + number,
        "quad_broadcast": place & ~3 | number & 3,
    }.get(instr.op, number)
    return _from_lanes(frame, frame.operand(instr, 0), chosen).doubted(operand.doubt)


@handles(" ".join(_QUAD_SWAPS))
def _quad_swap(frame: Frame, instr: Intrinsic) -> Value:
    chosen = frame.state.lanes.in_subgroup ^ _QUAD_SWAPS[instr.op]
    return _from_lanes(frame, frame.operand(instr, 0), chosen)


@handles("read_first_invocation as_uniform")
def _read_first(frame: Frame, instr: Intrinsic) -> Value:
    first = _votes(frame, True).argmax(axis=1)
    return _from_lanes(frame, frame.operand(instr, 0), first).doubted(_company_doubt(frame))


@handles("elect first_invocation last_invocation")
def _elect(frame: Frame, instr: Intrinsic) -> Value:
    present = _votes(frame, True)
    if instr.op == "elect":
        return _truth(frame, instr, present.argmax(axis=1) == frame.state.lanes.in_subgroup)
    chosen = _highest(present) if instr.op == "last_invocation" else present.argmax(axis=1)
    return numbers(chosen, instr.bit_size).doubted(_company_doubt(frame))


@handles("vote_any vote_all vote_ieq vote_feq ballot")
def _vote(frame: Frame, instr: Intrinsic) -> Value:
    value = frame.operand(instr, 0)
    if instr.op.endswith("eq"):
        holds = evaluate(instr.op[-3:], value.bits, _read_first(frame, instr).bits).all(axis=1)
    else:
        holds = value.bits[:, 0].astype(bool)
    if instr.op == "ballot":
        bits = ballot_bits(_votes(frame, holds), instr.bit_size, instr.num_components)
        return Value(bits).doubted(_company_doubt(frame, value))
    if instr.op == "vote_any":
        return _truth(frame, instr, _votes(frame, holds).any(axis=1), value)
    return _truth(frame, instr, ~_votes(frame, ~holds).any(axis=1), value)


@handles(
    "ballot_bit_count_reduce ballot_bit_count_inclusive ballot_bit_count_exclusive"
    " ballot_find_lsb ballot_find_msb ballot_bitfield_extract inverse_ballot"
)
def _read_ballot(frame: Frame, instr: Intrinsic) -> Value:
    lanes, op = frame.state.lanes, instr.op
    sources = [frame.operand(instr, i).take(lanes.all) for i in range(len(instr.srcs))]
    votes = np.unpackbits(to_bytes(sources[0].bits), axis=1, bitorder="little").astype(bool)
    votes, doubt = votes[:, : lanes.subgroup_size], lane_doubt(*sources)
    if "count" in op:
        end = lanes.in_subgroup + ("inclusive" in op) + lanes.subgroup_size * ("reduce" in op)
        answer = (votes & (np.arange(votes.shape[1]) < end[:, None])).sum(axis=1)
    elif "find" in op:
        found = votes.argmax(axis=1) if op.endswith("lsb") else _highest(votes)
        answer = np.where(votes.any(axis=1), found, -1)
    else:
        place = sources[1].bits[:, 0] if sources[1:] else lanes.in_subgroup
        answer = -votes[lanes.all, place % votes.shape[1]].astype(np.int64)
    return numbers(answer, instr.bit_size).doubted(doubt)


def _highest(votes: Array) -> Array:
    return np.asarray(votes.shape[1] - 1 - votes[:, ::-1].argmax(axis=1))


@handles("reduce inclusive_scan exclusive_scan")
def _reduce(frame: Frame, instr: Intrinsic) -> Value:
    lanes, op, value = frame.state.lanes, str(instr.get("reduction_op")), frame.operand(instr, 0)
    cluster = int(instr.get("cluster_size") or lanes.subgroup_size)
    total = np.full((lanes.count, value.width), _identity(op, instr.bit_size), np.uint64)
    total = total.astype(bits_dtype(instr.bit_size))
    present = _votes(frame, True)
    for place in range(lanes.subgroup_size):
        counts = {
            "reduce": place // cluster == lanes.in_subgroup // cluster,
            "inclusive_scan": place <= lanes.in_subgroup,
            "exclusive_scan": place < lanes.in_subgroup,
        }[instr.op] & present[:, place]
        other = _from_lanes(frame, value, np.array([place])).bits
        total = np.where(counts[:, None], evaluate(op, total, other), total)
    result = Value(total).doubted(_company_doubt(frame, value))
    # The order of a float sum is open, and no disturbance of ours stands for that.
    is_open = frame.state.rules.leeway and op in ("fadd", "fmul")
    return result.doubted(np.full((1, 1), UNDEFINED | UNMODELLED)) if is_open else result


def _identity(op: str, bit_size: int) -> int:
    if not re.fullmatch(r"[if](add|mul)|[iuf](min|max)|i(and|or|xor)", op):
        raise RunError(f"the reduction {op} is not modelled")
    top = 1 << bit_size - 1
    integers = {"imul": 1, "iand": -1, "umin": -1, "imin": top - 1, "imax": top}
    floats = {"fmul": 1.0, "fmin": np.inf, "fmax": -np.inf}
    return to_bits((integers | floats).get(op, 0), bit_size)
