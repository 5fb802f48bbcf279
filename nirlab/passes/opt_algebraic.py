"""Algebraic simplification, by the table in `algebraic.rules`.

    %1 = load_const (0x8)
    %2 = imul %0, %1             =>    %4 = ishl %0, 3

Where a rule builds arithmetic on constants, that is folded at once, as in Mesa.

Mesa's has far more rules, some of which lower opcodes for the hardware or use value ranges.
"""

from collections.abc import Container
from functools import cache

from nirlab.ir import Function, Metadata
from nirlab.ir.tables import read_rows
from nirlab.passes.base import function_pass
from nirlab.passes.rewriting import apply_rules
from nirlab.passes.rules import Rule, parse_rules

_LINES: dict[str, list[str]] = {}  # by the opcode that they rewrite
for _line in read_rows(__file__, "algebraic.rules"):
    _LINES.setdefault(_line.partition("(")[0].split()[-1], []).append(_line)


@function_pass(preserves=Metadata.CONTROL_FLOW)
def opt_algebraic(impl: Function) -> bool:
    """Rewrite arithmetic by identities, such as a * 1 -> a."""
    return apply_rules(impl, algebraic_rules({instr.op for instr in impl.instrs}))


def algebraic_rules(ops: Container[str] = _LINES) -> tuple[Rule, ...]:
    """The rules for some opcodes. Parsing them all would take longer than a small shader does."""
    return tuple(rule for op in _LINES if op in ops for rule in _rules_of(op))


@cache
def _rules_of(op: str) -> tuple[Rule, ...]:
    return parse_rules("\n".join(_LINES[op]))
