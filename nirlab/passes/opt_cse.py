"""Common subexpression elimination.

    %2 = iadd %0, %1             %2 = iadd %0, %1
    %3 = iadd %1, %0       =>
    %4 = imul %2, %3             %4 = imul %2, %2

An instruction can stand in for its twin only if it has run whenever the twin runs: it has to
dominate it. The walk goes down the dominator tree, so once an earlier instruction fails to
dominate one twin it dominates no later one, and the newer takes its place in the table.

Mesa's merges twins whose float controls differ, keeping the stricter; this one keeps both.
"""

from collections.abc import Hashable
from functools import cache

from nirlab.analysis.dominance import dominator_order
from nirlab.ir import Function, Instr, Metadata, Phi
from nirlab.ir.opcodes import opcode
from nirlab.passes.base import function_pass


@function_pass(requires=Metadata.DOMINANCE, preserves=Metadata.CONTROL_FLOW)
def opt_cse(impl: Function) -> bool:
    """Replace an instruction by an identical one that dominates it."""
    progress = False
    seen: dict[Hashable, Instr] = {}
    for block in dominator_order(impl):
        for instr in block.instrs:
            key = _computation(instr)
            twin = instr if key is None else seen.setdefault(key, instr)
            if twin is instr:
                continue
            if twin.block is block:
                impl.explain("{} replaced by {}: same value, earlier in {}", instr, twin, block)
            elif twin.block.dominates(block):
                why = "{} replaced by {}: same value, and {} dominates {}"
                impl.explain(why, instr, twin, twin.block, block)
            else:
                seen[key] = instr
                continue
            instr.replace_with(twin)
            progress = True
    return progress


def _computation(instr: Instr) -> Hashable | None:
    """Equal for two instructions that are sure to give the same value."""
    srcs = instr.srcs
    if isinstance(instr, Phi):
        return (
            instr.block,
            frozenset([(src.value, src.tag) for src in srcs]),
            instr.bit_size,
            instr.num_components,
        )
    if not instr.num_components or not instr.can_reorder:
        return None
    if _commutes(instr.op) and srcs[0].value.id > srcs[1].value.id:
        srcs = srcs[1], srcs[0], *srcs[2:]
    key: tuple[Hashable, ...] = instr.op, instr.attrs, instr.bit_size, instr.num_components
    for src in srcs:
        key += src.value, src.tag
    return key


@cache
def _commutes(op: str) -> bool:
    signature = opcode(op)
    return signature is not None and signature.commutative
