"""Shaders made from an algebraic rule's left side, so that even a rare rule is put to the test."""

from random import Random

from nirlab.analysis.validation import find_faults
from nirlab.checking.operations import BOOLEANS, FLOATS, INTEGERS, Table
from nirlab.checking.random_values import EXACT
from nirlab.errors import NirlabError
from nirlab.ir import Shader, Value
from nirlab.ir.opcodes import AluType, opcode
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
                table.output(_Instance(table, case, bit_size).build(rule.left, "int", bit_size))
        except NirlabError:  # There is no 1-bit float.
            continue
        if not find_faults(table.shader):
            shaders.append(table.shader)
    return shaders


class _Instance:
    """One copy of a pattern. `case` picks its constants, and `bit_size` the sizes left open."""

    def __init__(self, table: Table, case: dict[str, int], bit_size: int) -> None:
        self.table = table
        self.case = case
        self.bit_size = bit_size
        self.values: dict[str, Value] = {}

    def build(self, pattern: Pattern, base: str, wanted: int) -> Value:
        """`base` and `wanted` are the type and the bit size that the user needs."""
        if isinstance(pattern, Call):
            return self._operation(pattern, wanted)
        if not isinstance(pattern, str):
            return self.table.b.const(pattern, wanted)
        if pattern not in self.values:
            self.values[pattern] = self._variable(pattern, base, wanted)
        return self.values[pattern]

    def _variable(self, name: str, base: str, bit_size: int) -> Value:
        if name in self.case:
            numbers = (FLOATS if base == "float" else INTEGERS).constants
            return self.table.b.const(numbers[self.case[name] % len(numbers)], bit_size)
        value = self.table.input(name, bit_size)
        # A boolean input is a comparison, which other rules would get to first.
        return self.table.b.mov(value) if bit_size == 1 else value

    def _operation(self, call: Call, wanted: int) -> Value:
        signature = opcode(call.op)
        assert signature is not None
        pairs = list(zip(call.operands, signature.inputs, strict=True))
        fixed = [_own_size(part, type) for part, type in pairs if not type.bit_size]
        shared = max(fixed, default=0) or (self.bit_size if signature.output.bit_size else wanted)
        operands = [self.build(part, type.base, type.bit_size or shared) for part, type in pairs]
        return self.table.b.alu(call.op, *operands)


def _own_size(pattern: Pattern, type: AluType) -> int:
    """The bit size that an operand has whatever is chosen, or 0."""
    signature = opcode(pattern.op) if isinstance(pattern, Call) else None
    return 1 if type.base == "bool" else signature.output.bit_size if signature else 0
