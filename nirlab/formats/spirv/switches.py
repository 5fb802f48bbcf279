"""The cases of a switch, ordered so that one that falls through comes before its target."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from nirlab.formats.spirv.binary import DamagedError, Inst
from nirlab.formats.spirv.constants import join_words
from nirlab.formats.spirv.module import BasicBlock, Routine


class Case(NamedTuple):
    label: int
    literals: list[int]
    is_default: bool


def switch_cases(routine: Routine, inst: Inst, bit_size: int, exits: Container[int]) -> list[Case]:
    """`exits` are the blocks outside the switch that its cases may branch to."""
    _, default, *rest = inst.operands
    stride = 3 if bit_size == 64 else 2
    cases: dict[int, Case] = {}
    for start in range(0, len(rest), stride):
        label = rest[start + stride - 1]
        literal = join_words(tuple(rest[start : start + stride - 1]), bit_size)
        cases.setdefault(label, Case(label, [], label == default)).literals.append(literal)
    cases.setdefault(default, Case(default, [], True))

    falls_into = {label: _fall_through(routine, label, cases, exits) for label in cases}
    fallen_into = set(falls_into.values())
    ordered: dict[int, Case] = {}
    for head in [label for label in cases if label not in fallen_into]:
        label_in_chain: int | None = head
        while label_in_chain is not None:
            if label_in_chain in ordered:
                raise DamagedError(f"two cases fall through to %{label_in_chain}")
            ordered[label_in_chain] = cases[label_in_chain]
            label_in_chain = falls_into[label_in_chain]
    if len(ordered) < len(cases):
        raise DamagedError("the cases of a switch fall through in a circle")
    return list(ordered.values())


def _fall_through(
    routine: Routine, case: int, cases: Container[int], exits: Container[int]
) -> int | None:
    pending, seen = [] if case in exits else [case], {case}
    while pending:
        for label in _ways_on(routine.blocks[pending.pop()]):
            if label not in seen and label not in exits:
                if label in cases:
                    return label
                seen.add(label)
                pending.append(label)
    return None


def _ways_on(block: BasicBlock) -> Sequence[int]:
    """Where control goes next. It cannot fall through from inside a loop or another switch."""
    inst, merge = block.terminator, block.merge
    if merge and (merge.op == "LoopMerge" or inst.op == "Switch"):
        return merge.operands[:1]
    return {"Branch": inst.operands, "BranchConditional": inst.operands[1:3]}.get(inst.op, ())
