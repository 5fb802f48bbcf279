"""Algebraic simplification, by the table in `algebraic.rules`.

    %1 = load_const (0x8)
    %2 = imul %0, %1             =>    %4 = ishl %0, 3

Mesa's has far more rules, some of which lower opcodes for the hardware or use value ranges.
"""

from functools import cache
from pathlib import Path

from nirlab.ir import Function, Metadata
from nirlab.passes.base import function_pass
from nirlab.passes.rewriting import apply_rules
from nirlab.passes.rules import Rule, parse_rules


@function_pass(preserves=Metadata.CONTROL_FLOW)
def opt_algebraic(impl: Function) -> bool:
    """Rewrite arithmetic by identities, such as a * 1 -> a."""
    return apply_rules(impl, algebraic_rules())


@cache
def algebraic_rules() -> tuple[Rule, ...]:
    return parse_rules(Path(__file__).with_name("algebraic.rules").read_text(encoding="utf-8"))
