"""Fuses a multiplication into the addition that it feeds.

    %3 = fmul %0, %1
    %4 = fneg %3                 =>    %6 = fneg %0
    %5 = fadd %4, %2                   %7 = ffma %6, %1, %2

`ffma` rounds once where the pair rounds twice, so exact arithmetic is left alone.

In Mesa this is Intel's pass; other drivers fuse by late algebraic rules. Intel's leaves a pair if
each half has a constant that nothing else uses.
"""

from nirlab.ir import Alu, Builder, Function, Metadata, Operand, Src
from nirlab.passes.base import function_pass

_MODIFIERS = ("mov", "fneg", "fabs")


@function_pass(preserves=Metadata.CONTROL_FLOW)
def opt_peephole_ffma(impl: Function) -> bool:
    """Replace a * b + c by one fused multiply-add."""
    arithmetic = [instr for instr in impl.instrs if isinstance(instr, Alu) and not instr.exact]
    # Fusing pays only if the multiplication goes away, so all of its users have to be additions.
    feeds_only_sums: set[Alu] = set()
    for instr in reversed(arithmetic):
        if instr.op in ("fmul", *_MODIFIERS) and all(
            isinstance(use.user, Alu)
            and (_is_sum(use.user) or _passes_on(use.user, feeds_only_sums))
            for use in instr.uses
        ):
            feeds_only_sums.add(instr)
    return any([_fuse(instr, feeds_only_sums) for instr in arithmetic if _is_sum(instr)])  # noqa: C419


def _is_sum(instr: Alu) -> bool:
    return instr.op == "fadd" and not instr.exact and instr.srcs[0].value is not instr.srcs[1].value


def _passes_on(instr: Alu, feeds_only_sums: set[Alu]) -> bool:
    return instr.op in _MODIFIERS and instr in feeds_only_sums


def _fuse(add: Alu, feeds_only_sums: set[Alu]) -> bool:
    for term, addend in (add.srcs, add.srcs[::-1]):
        src: Src = term
        modifiers = []
        while isinstance(src.value, Alu) and _passes_on(src.value, feeds_only_sums):
            modifiers.append(src.value.op)
            src = src.value.srcs[0].swizzled(src.swizzle)
        product = src.value
        if product not in feeds_only_sums:
            continue
        add.impl.explain("the product {} is fused into the sum {}", product, add)
        b = Builder.before(add)
        b.flags = tuple(sorted({*add.attrs, *product.attrs}))
        x: Operand
        y: Operand
        x, y = (factor.swizzled(src.swizzle) for factor in product.srcs)
        for modifier in reversed(modifiers):
            if modifier == "fabs":
                x, y = b.fabs(x), b.fabs(y)
            elif modifier == "fneg":
                x = b.fneg(x)
        add.replace_with(b.ffma(x, y, addend))
        return True
    return False
