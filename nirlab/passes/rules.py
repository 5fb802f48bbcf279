"""The language of algebraic rules. A rule is a line:

    name: LEFT -> RIGHT
    name: LEFT -> RIGHT if CONDITION(VARIABLE)
    name: LEFT ~> RIGHT

The sides are calls of opcodes on variables and numbers. A lower-case variable stands for any
value, and an upper-case one for a constant. `~>` marks a float rule that is not exact: it is not
applied to arithmetic that is `exact`, or that has to preserve NaNs, infinities or signed zeros.
"""

import ast
import re
from collections.abc import Callable
from typing import NamedTuple

from nirlab.errors import ParseError
from nirlab.ir import Src
from nirlab.ir.opcodes import opcode


class Call(NamedTuple):
    op: str
    operands: tuple[Pattern, ...]


Pattern = Call | str | int | float


class Rule(NamedTuple):
    name: str
    text: str
    left: Call
    right: Pattern
    is_exact: bool
    conditions: tuple[tuple[str, str], ...]  # each a name in CONDITIONS, and a variable


CONDITIONS: dict[str, Callable[[Src], bool]] = {
    "power_of_two": lambda src: all(bits.bit_count() == 1 for bits in src.constant or [0]),
    "boolean": lambda src: src.bit_size == 1,
    "bits32": lambda src: src.bit_size == 32,
    "varying": lambda src: src.constant is None,
}

_RULE = re.compile(r"(?:([\w-]+) *: *)?((.+?) *([-~]>) *(.+?)(?: +if +(.+))?)")
_LONGEST_RULE = 500


def parse_rules(text: str) -> tuple[Rule, ...]:
    rules = []
    for number, line in enumerate(text.splitlines(), 1):
        if stripped := line.partition("#")[0].strip():
            try:
                rules.append(_parse_rule(stripped))
            except (SyntaxError, ValueError) as error:
                cause = error.msg if isinstance(error, SyntaxError) else str(error)
                raise ParseError(cause, number, line.index(stripped) + 1, line) from None
    return tuple(rules)


def variables(pattern: Pattern) -> list[str]:
    """The variables in a pattern, in order, each once."""
    if isinstance(pattern, Call):
        return list(dict.fromkeys(name for part in pattern.operands for name in variables(part)))
    return [pattern] if isinstance(pattern, str) else []


def _parse_rule(line: str) -> Rule:
    match = _RULE.fullmatch(line) if len(line) <= _LONGEST_RULE else None
    if match is None:
        raise ValueError("expected a rule, such as `mul_one: imul(a, 1) -> a`")
    name, text, left_text, arrow, right_text, guards = match.groups("")
    left, right = (_pattern(ast.parse(side, mode="eval").body) for side in (left_text, right_text))
    if not isinstance(left, Call):
        raise ValueError("the left side has to be an operation")
    conditions = []
    for guard in filter(None, guards.split(" and ")):
        condition, _, variable = guard.strip().removesuffix(")").partition("(")
        if condition not in CONDITIONS:
            raise ValueError(
                f"there is no condition {condition}; there are {', '.join(CONDITIONS)}"
            )
        conditions.append((condition, variable))
    for variable in [*variables(right), *[variable for _, variable in conditions]]:
        if variable not in variables(left):
            raise ValueError(f"{variable} is not on the left side")
    return Rule(name or left.op, text, left, right, arrow == "->", tuple(conditions))


def _pattern(node: ast.expr) -> Pattern:
    if isinstance(node, ast.Name):
        return {"true": -1, "false": 0}.get(node.id, node.id)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        op, signature = node.func.id, opcode(node.func.id)
        if signature is None or any(
            t.num_components for t in (signature.output, *signature.inputs)
        ):
            raise ValueError(f"{op} is not an opcode that works channel by channel")
        if len(node.args) != len(signature.inputs):
            raise ValueError(f"{op} takes {len(signature.inputs)} sources, not {len(node.args)}")
        operands = [_pattern(argument) for argument in node.args]
        return Call(
            op,
            tuple(
                float(operand) if isinstance(operand, int) and type.base == "float" else operand
                for operand, type in zip(operands, signature.inputs, strict=True)
            ),
        )
    if isinstance(node, (ast.Constant, ast.UnaryOp)):
        number = ast.literal_eval(node)
        if isinstance(number, (int, float)):
            return -int(number) if isinstance(number, bool) else number
    raise ValueError(f"`{ast.unparse(node)}` is not an opcode, a variable or a number")
