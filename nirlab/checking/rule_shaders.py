"""Shaders made from an algebraic rule's left side, so that even a rare rule is put to the test."""

from __future__ import annotations

from random import Random

from nirlab.analysis.validation import find_faults
from nirlab.checking.operations import BOOLEANS, FLOATS, INTEGERS, Table
from nirlab.checking.random_values import EXACT
from nirlab.errors import NirlabError
from nirlab.ir import Shader, Value
from nirlab.ir.opcodes import opcode
from nirlab.passes.rules import Call, Pattern, Rule, variables

_MIXED_CASES = 40  # for a rule with several constants
_LOGIC = (*BOOLEANS.unary, *BOOLEANS.binary, *BOOLEANS.comparisons, "bcsel")


def rule_shaders(rule: Rule) -> list[Shader]:
    """The left side at each size that fits it, with many values for its constants."""
    constants = [name for name in variables(rule.left) if not name.islower()]
    rng, count = Random(0), len(INTEGERS.constants)
    cases = [dict.fromkeys(constants, choice) for choice in range(count if constants else 1)]
    if len(constants) > 1:
        cases += [{name: rng.randrange(count) for name in constants} for _ in range(_MIXED_CASES)]
    shaders = []
    for bit_size in (32, 16, 64, *[1] * (rule.left.op in _LOGIC)):
        table = Table(EXACT if rule.is_exact else ())
        try:
            for case in cases:
                table.output(_build(table, rule.left, case, "int", bit_size, bit_size))
        except NirlabError:  # There is no 1-bit float.
            continue
        if not find_faults(table.shader):
            shaders.append(table.shader)
    return shaders


def _build(
    table: Table, pattern: Pattern, case: dict[str, int], base: str, wanted: int, free: int
) -> Value:
    """`wanted` is the bit size that the user needs, and `free` the one for a size left open."""
    if isinstance(pattern, Call):
        signature = opcode(pattern.op)
        assert signature is not None
        shared = free if signature.output.bit_size else wanted
        operands = [
            _build(table, part, case, type.base, type.bit_size or shared, free)
            for part, type in zip(pattern.operands, signature.inputs, strict=True)
        ]
        return table.b.alu(pattern.op, *operands)
    if not isinstance(pattern, str):
        return table.b.const(pattern, wanted)
    if pattern not in case:
        return table.input(pattern, wanted)
    numbers = (FLOATS if base == "float" else INTEGERS).constants
    return table.b.const(numbers[case[pattern] % len(numbers)], wanted)
