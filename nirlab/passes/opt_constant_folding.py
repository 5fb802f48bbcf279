"""Constant folding: do at compile time the arithmetic whose sources are known.

    %0 = load_const (0x2)        %0 = load_const (0x2)
    %1 = load_const (0x3)  =>    %1 = load_const (0x3)
    %2 = imul %0, %1             %3 = load_const (0x6)

The interpreter evaluates opcodes with the same code, so the two cannot disagree.

Mesa's also folds loads of constant data, some intrinsics and texture sources.
"""

from nirlab.ir import Alu, Builder, Function, Metadata
from nirlab.ir.folding import fold
from nirlab.passes.base import function_pass


@function_pass(preserves=Metadata.CONTROL_FLOW)
def opt_constant_folding(impl: Function) -> bool:
    """Replace arithmetic on constants by its result."""
    progress = False
    for instr in impl.instrs:
        if not isinstance(instr, Alu) or instr.srcs[0].value.op != "load_const":
            continue
        if result := constant_result(instr):
            impl.explain("{} is folded: every source of the {} is a constant", instr, instr.op)
            instr.replace_with(Builder.before(instr).const(result, instr.bit_size))
            progress = True
    return progress


def constant_result(instr: Alu) -> tuple[int, ...] | None:
    """The bit patterns that it gives, if all its sources are constants."""
    sources = [(src.bit_size, src.constant) for src in instr.srcs]
    return fold(instr.op, *sources) if all(values for _, values in sources) else None
