"""Applies algebraic rules: matches a left side against instructions, and builds the right."""

from collections.abc import Hashable, Iterator
from functools import cache, lru_cache

from nirlab.errors import PassError
from nirlab.ir import Alu, Builder, Function, Metadata, Operand, Src
from nirlab.ir.bits import as_signed, to_bits
from nirlab.ir.opcodes import opcode
from nirlab.passes.base import Pass
from nirlab.passes.opt_constant_folding import constant_result
from nirlab.passes.rules import CONDITIONS, Call, Pattern, Rule, parse_rules

Bindings = dict[str, Src]
# The sources' operations, their constants, where one is also a source of another, and `_TWICE`.
Traits = set[Hashable]
_TWICE = "a source occurs twice"
_FLOAT_CONTROLS = frozenset({"exact", "inf", "nan", "sz"})


def rules_pass(text: str, name: str = "my_rules") -> Pass:
    """A pass that applies the rules in `text`, one to a line: `imul(a, 2) -> iadd(a, a)`."""
    return Pass(
        name,
        apply_rules,
        "function",
        preserves=Metadata.CONTROL_FLOW,
        options={"rules": parse_rules(text)},
    )


def apply_rules(impl: Function, rules: tuple[Rule, ...]) -> bool:
    """Rewrite arithmetic by a table of rules."""
    by_op = _by_op(rules)
    progress = False
    for instr in impl.instrs:
        if instr.op in by_op and isinstance(instr, Alu) and instr.use_count:
            present = _traits(instr)
            for rule, needs in by_op[instr.op]:
                if needs <= present and _apply(rule, instr):
                    progress = True
                    break
    return progress


@lru_cache(maxsize=16)
def _by_op(rules: tuple[Rule, ...]) -> dict[str, list[tuple[Rule, Traits]]]:
    table: dict[str, list[tuple[Rule, Traits]]] = {}
    for rule in rules:
        table.setdefault(rule.left.op, []).append((rule, _needs(rule.left)))
    return table


def _traits(instr: Alu) -> Traits:
    """What is quick to see in the sources. It rules out most rules before they are tried."""
    values = {src.value for src in instr.srcs}
    traits: Traits = {_TWICE} if len(values) < len(instr.srcs) else set()
    for value in values:
        traits.add(value.op)
        if value.op == "load_const":
            traits.update([as_signed(bits, value.bit_size) for bits in value.attrs])
        elif type(value) is Alu:
            for position, src in enumerate(value.srcs):
                if src.value in values:
                    inner = _slot(value.op, position)
                    outer = [at for at, each in enumerate(instr.srcs) if each.value is src.value]
                    traits.update([(_slot(instr.op, at), inner) for at in outer])
    return traits


def _needs(left: Call) -> Traits:
    """Traits that every instruction has which fits `left`."""
    names = [part for part in left.operands if isinstance(part, str)]
    needs: Traits = {_TWICE} if len(set(names)) < len(names) else set()
    for part in left.operands:
        if isinstance(part, Call):
            needs.add(part.op)
            needs.update(
                (_slot(left.op, outer), _slot(part.op, inner))
                for inner, name in enumerate(part.operands)
                for outer, each in enumerate(left.operands)
                if name in names and name == each
            )
        elif type(part) is int and part in (0, -1):  # Other numbers depend on the bit size.
            needs.add(part)
        elif not (isinstance(part, str) and part.islower()):
            needs.add("load_const")
    return needs


@cache
def _slot(op: str, position: int) -> tuple[str, int]:
    """Names a source, alike for the two that may change places."""
    signature = opcode(op)
    return op, max(position, 1) if signature and signature.commutative else position


def _apply(rule: Rule, instr: Alu) -> bool:
    for bindings, flags in _match(rule.left, Src(instr), {}, frozenset()):
        if (flags and not rule.is_exact) or not all(
            CONDITIONS[condition](bindings[variable]) for condition, variable in rule.conditions
        ):
            continue
        instr.impl.explain("rule {} rewrites {}: {}", rule.name, instr, rule.text)
        b = Builder.before(instr)
        b.flags = tuple(sorted(flags))
        result = _build(b, rule.right, bindings, instr.bit_size, instr.num_components)
        if result.bit_size != instr.bit_size:
            raise PassError(f"the rule `{rule.text}` gives {result.bit_size} bits for `{instr!r}`")
        instr.replace_with(b.value(result))
        return True
    return False


def _match(
    pattern: Pattern, src: Src, bindings: Bindings, flags: frozenset[str]
) -> Iterator[tuple[Bindings, frozenset[str]]]:
    """Each way that `src` fits, with the float controls of the instructions that took part."""
    if isinstance(pattern, str):
        bound = bindings.get(pattern)
        if bound is None and (pattern.islower() or src.constant):
            yield {**bindings, pattern: src}, flags
        elif bound is not None and (bound.value, bound.swizzle) == (src.value, src.swizzle):
            yield bindings, flags
    elif not isinstance(pattern, Call):
        can_hold = not isinstance(pattern, float) or src.bit_size >= 16
        if can_hold and set(src.constant or ()) == {to_bits(pattern, src.bit_size)}:
            yield bindings, flags
    elif src.value.op == pattern.op and isinstance(src.value, Alu):
        srcs = [s.swizzled(src.swizzle) if src.tag else s for s in src.value.srcs]
        signature = opcode(pattern.op)
        orders = (
            [srcs, [srcs[1], srcs[0], *srcs[2:]]] if signature and signature.commutative else [srcs]
        )
        for order in orders:
            found = [(bindings, flags | _FLOAT_CONTROLS.intersection(src.value.attrs))]
            for part, operand in zip(pattern.operands, order, strict=True):
                found = [match for so_far in found for match in _match(part, operand, *so_far)]
            yield from found


def _build(b: Builder, pattern: Pattern, bindings: Bindings, bit_size: int, width: int) -> Operand:
    """`bit_size` is what the user of the result needs, for when the pattern leaves it open."""
    if isinstance(pattern, str):
        return bindings[pattern]
    if not isinstance(pattern, Call):
        return b.const([pattern] * width, bit_size)
    signature = opcode(pattern.op)
    assert signature is not None
    shared = _bit_size(pattern, bindings, of_sources=True) or (
        32 if signature.output.bit_size else bit_size
    )
    operands = [
        _build(b, part, bindings, type.bit_size or shared, width)
        for part, type in zip(pattern.operands, signature.inputs, strict=True)
    ]
    built = b.alu(pattern.op, *operands)
    # Left to the folding pass, a chain such as a + 1 + 1 + ... would only halve in each round.
    if not (result := constant_result(built)):
        return built
    constant = b.const(result, built.bit_size)
    built.remove()
    return constant


def _bit_size(pattern: Pattern, bindings: Bindings, of_sources: bool = False) -> int:
    """The size that the pattern has by itself, or 0."""
    if isinstance(pattern, str):
        return bindings[pattern].bit_size
    if not isinstance(pattern, Call) or (signature := opcode(pattern.op)) is None:
        return 0
    if signature.output.bit_size and not of_sources:
        return signature.output.bit_size
    pairs = zip(pattern.operands, signature.inputs, strict=True)
    return max([_bit_size(part, bindings) for part, type in pairs if not type.bit_size], default=0)
