"""Runs ALU instructions, and works out which of their results are in doubt."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nirlab.interpreter.leeway import float_leeway, integer_leeway
from nirlab.interpreter.state import Frame, Handler, State
from nirlab.interpreter.values import UNDEFINED, RunError, Value, lane_doubt, unmodelled
from nirlab.ir import Instr, Src
from nirlab.ir.opcodes import Opcode, opcode
from nirlab.ir.semantics import MEANINGS, Array, compute, undefined_where

_SELECTS = ("bcsel", "b32csel")


def alu_handler(instr: Instr, state: State) -> Handler:
    memo = state.memo
    if memo is None or instr.op == "mov":
        return _computing(instr, state)
    ids = [src.value.id for src in instr.srcs]
    recipe = repr((instr.op, instr.attrs, [(src.tag, src.value.bit_size) for src in instr.srcs]))
    handler: Handler | None = None  # Most instructions never need theirs.

    def run(frame: Frame) -> Any:
        nonlocal handler
        handler = handler or _computing(instr, state)
        return handler(frame, instr)

    def recall(frame: Frame, _: Instr) -> Any:
        values, key = frame.values, [recipe]
        try:
            for id in ids:
                key.append(values[id].key)
        except AttributeError:  # A pointer has none.
            return run(frame)
        return memo.result(tuple(key), run, frame)

    return recall


def _computing(instr: Instr, state: State) -> Handler:
    signature, rules = opcode(instr.op), state.rules
    if signature is None or instr.op not in MEANINGS:
        if not rules.leeway:
            raise RunError(f"nirlab does not know what the opcode {instr.op} computes")
        unknown = unmodelled(instr.bit_size, instr.num_components)
        return lambda *_: unknown
    readers = [_reader(src) for src in instr.srcs]
    if instr.op == "mov":
        return lambda frame, _: readers[0](frame.values)
    may_be_undefined = MEANINGS[instr.op].undefined is not None
    leeway = None
    if rules.leeway:
        leeway = float_leeway(instr, signature, state) or integer_leeway(instr, signature)

    def run(frame: Frame, _: Instr) -> Any:
        sources = [read(frame.values) for read in readers]
        try:
            arrays = [source.bits for source in sources]
        except AttributeError:
            if instr.op not in _SELECTS:
                raise RunError("arithmetic on a pointer is not modelled") from None
            frame.state.steer(frame.active, lane_doubt(sources[0].take(frame.active)))
            return sources[1].where(sources[0].bits[:, :1].astype(bool), sources[2])
        result = Value(compute(signature, arrays))
        for source in sources:
            if source.doubt is not None:
                result.doubt = _inherited(signature, sources, result.width)
                break
        if may_be_undefined:
            outside = undefined_where(signature, arrays)
            if outside is not None and outside.any():
                result = result.doubted(outside * UNDEFINED)
        return leeway(result, arrays) if leeway else result

    return run


def _reader(src: Src) -> Callable[[dict[int, Any]], Any]:
    id, swizzle = src.value.id, src.swizzle
    if src.tag is None:
        return lambda values: values[id]
    first, end = swizzle[0], swizzle[0] + len(swizzle)
    picked = slice(first, end) if swizzle == tuple(range(first, end)) else list(swizzle)
    return lambda values: values[id].channels(picked)


def _inherited(signature: Opcode, sources: Sequence[Value], width: int) -> Array | None:
    """A result is as doubtful as the sources that it depends on."""
    op = signature.name
    if op in _SELECTS:
        condition = sources[0]
        chosen = np.where(condition.bits, sources[1].flags, sources[2].flags)
        return chosen if condition.doubt is None else chosen | condition.doubt
    if signature.output.num_components:
        if op.startswith("vec"):
            return np.hstack(np.broadcast_arrays(*[source.flags for source in sources]))
        column = lane_doubt(*sources)
        return None if column is None else column.repeat(width, axis=1)
    doubt = None
    for source in sources:
        if source.doubt is not None and source.doubt is not doubt:
            doubt = source.doubt if doubt is None else doubt | source.doubt
    if doubt is not None and op in ("iand", "ior", "imul"):
        # Whatever the other source is, x & 0 and x * 0 are 0, and x | ~0 is ~0.
        for source in sources:
            decides = (~source.bits if op == "ior" else source.bits) == 0
            doubt = np.where(decides & (source.flags & UNDEFINED == 0), source.flags, doubt)
    return doubt
