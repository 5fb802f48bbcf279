"""Puts undefs into a shader that has none, where they leave most of its results defined."""

from collections.abc import Container
from random import Random

from nirlab.ir import Alu, Builder, Function, Instr, Metadata, Phi, Value
from nirlab.passes import function_pass
from nirlab.passes.opt_dce import mark

_SHARE = 0.15


@function_pass(preserves=Metadata.CONTROL_FLOW)
def sprinkle_undefs(impl: Function) -> None:
    """Make some sources undefined, but none that a branch or an address depends on."""
    rng = Random(impl.next_index)
    steering = _steering_values(impl)
    for instr in impl.instrs:
        if isinstance(instr, (Alu, Phi)) and instr not in steering and rng.random() < _SHARE:
            for src in rng.sample(instr.srcs, min(1, len(instr.srcs))):
                src.set(Builder.before(instr).undef(src.bit_size, src.value.num_components))


def _steering_values(impl: Function) -> Container[Value]:
    roots = [node.condition.value for node in impl.ifs]
    for instr in impl.instrs:
        if not isinstance(instr, (Alu, Phi)):
            roots += [src.value for src in instr.srcs if src.value is not _data(instr)]
    return mark(roots)


def _data(instr: Instr) -> Value | None:
    """What an instruction writes to a buffer or an output."""
    return instr.srcs[0].value if instr.op in ("store_ssbo", "store_output") else None
