"""The cases of a switch, ordered so that one that falls through comes before its target."""

from collections.abc import Container

from nirlab.formats.spirv.binary import DamagedError, Inst
from nirlab.formats.spirv.constants import join_words
from nirlab.formats.spirv.context import Context
from nirlab.formats.spirv.module import Routine


def literals_by_target(context: Context, switch: Inst) -> dict[int, list[int]]:
    """The values that lead to each block. The default has none, since it takes what is left."""
    selector, default, *rest = switch.operands
    bit_size = context.type_of(selector).bit_size
    stride = 3 if bit_size == 64 else 2
    cases: dict[int, list[int]] = {}
    for start in range(0, len(rest), stride):
        literal = join_words(tuple(rest[start : start + stride - 1]), bit_size)
        cases.setdefault(rest[start + stride - 1], []).append(literal)
    return cases | {default: []}


def in_falling_order(
    routine: Routine, cases: dict[int, list[int]], exits: Container[int]
) -> list[int]:
    """`exits` are the blocks outside the switch that its cases may branch to."""
    falls_into = {label: _fall_through(routine, label, cases, exits) for label in cases}
    fallen_into = set(falls_into.values())
    ordered: dict[int, None] = {}
    for first in [label for label in cases if label not in fallen_into]:
        case: int | None = first
        while case is not None:
            if case in ordered:
                raise DamagedError(f"two cases fall through to %{case}")
            ordered[case] = None
            case = falls_into[case]
    if len(ordered) < len(cases):
        raise DamagedError("the cases of a switch fall through in a circle")
    return list(ordered)


def _fall_through(
    routine: Routine, case: int, cases: Container[int], exits: Container[int]
) -> int | None:
    pending, seen = [] if case in exits else [case], {case}
    while pending:
        block = routine.blocks[pending.pop()]
        targets = block.branch_targets
        if block.merge and (block.merge.op == "LoopMerge" or block.terminator.op == "Switch"):
            targets = block.merge.operands[:1]  # Nothing falls through from inside one of these.
        for label in targets:
            if label not in seen and label not in exits:
                if label in cases:
                    return label
                seen.add(label)
                pending.append(label)
    return None
