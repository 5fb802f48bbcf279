"""Picks the handler for an instruction."""

import numpy as np

from nirlab.interpreter import subgroups  # noqa: F401  (it registers its handlers)
from nirlab.interpreter.arithmetic import alu_handler
from nirlab.interpreter.images import image_operation, run_image
from nirlab.interpreter.lowered import lowered_access, run_access
from nirlab.interpreter.state import HANDLERS, Handler, State
from nirlab.interpreter.system import unknown_intrinsic
from nirlab.interpreter.textures import run_texture
from nirlab.interpreter.values import RunError, Value, undefined
from nirlab.interpreter.variables import deref_atomic
from nirlab.ir import Instr
from nirlab.ir.semantics import bits_dtype


def handler_for(instr: Instr, state: State) -> Handler:
    if instr.kind == "const":
        constant = Value(np.array([instr.attrs], np.uint64).astype(bits_dtype(instr.bit_size)))
        return lambda *_: constant
    if instr.kind == "undef":
        anything = undefined(instr.bit_size, instr.num_components, state.rules.fill)
        return lambda *_: anything
    if instr.kind == "parallel_copy":  # No SSA value is overwritten, so their order is free.
        return lambda frame, copy: frame.operand(copy, 0)
    if handler := modelled(instr):
        return handler
    if instr.kind == "alu":
        return alu_handler(instr, state)
    if instr.kind == "intrinsic":
        return unknown_intrinsic
    raise RunError(f"{instr.op} is not modelled")


def modelled(instr: Instr) -> Handler | None:
    """The handler of an intrinsic, deref or texture operation whose meaning is known."""
    if instr.op in HANDLERS:
        return HANDLERS[instr.op]
    if instr.op.startswith("deref_atomic"):
        return deref_atomic
    if instr.kind == "tex":
        return run_texture
    if image_operation(instr.op):
        return run_image
    return run_access if lowered_access(instr.op) else None
