"""The arguments of an entry function that has parameters."""

from typing import Any

import numpy as np

from nirlab.interpreter.pointers import Pointer, Root
from nirlab.interpreter.state import Frame
from nirlab.interpreter.system import given_value, made_up_value
from nirlab.interpreter.usage import float_channels
from nirlab.interpreter.values import RunError, numbers
from nirlab.ir import Deref, Function, Instr, Intrinsic


def entry_arguments(frame: Frame, entry: Function) -> list[Any]:
    """A parameter is an input, by its name or position. One that is a pointer may be an output."""
    state = frame.state
    loads: dict[Any, list[Instr]] = {}
    for instr in entry.instrs if entry.params else ():
        if isinstance(instr, Intrinsic) and instr.op == "load_param":
            loads.setdefault(instr.get("param_idx"), []).append(instr)
    arguments: list[Any] = []
    for position, (bit_size, width, name) in enumerate(entry.params):
        key = position if position in state.inputs.inputs or not name else name
        uses = [use.user for load in loads.get(position, ()) for use in load.uses]
        cast = next((u for u in uses if isinstance(u, Deref) and u.op == "deref_cast"), None)
        label = name or f"parameter {position}"
        if not uses:
            arguments.append(None)
        elif cast:
            if key in state.inputs.inputs:
                raise RunError(f"{label} is a pointer, which can only be written, as an output")
            state.roots["parameter", position] = root = Root(label, "shader_out", cast.type)
            arguments.append(Pointer(root, cast.type))
        else:
            kinds = [float_channels(load, state.cache) for load in loads[position]]
            is_float = max(kinds)
            if key in state.inputs.inputs:
                has_fractions = np.asarray(state.inputs.inputs[key]).dtype.kind == "f"
                base = "float" if has_fractions or any(is_float) else "uint"
                arguments.append(given_value(frame, key, base, bit_size, width))
            else:
                state.inputs.require_seed(label, f"inputs={{{key!r}: ...}}")
                lanes = [numbers(frame.active, 32)]
                arguments.append(
                    frame.spread(made_up_value(frame, label, lanes, bit_size, is_float))
                )
    return arguments
