"""Shaders that try one opcode on every sort of operand that a rewrite might look for."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from nirlab.checking.random_values import EXACT
from nirlab.ir import Alu, Builder, Cursor, Operand, Shader, Value
from nirlab.ir.opcodes import opcode
from nirlab.ir.semantics import MEANINGS

_OPCODES_A_TABLE = 16


class Family(NamedTuple):
    """Opcodes whose results can feed each other."""

    unary: Sequence[str]
    binary: Sequence[str]
    comparisons: Sequence[str]
    constants: Sequence[float]


INTEGERS = Family(
    ("ineg", "inot", "iabs"),
    (
        *("iadd", "isub", "imul", "iand", "ior", "ixor", "ishl", "ishr", "ushr"),
        *("imin", "imax", "umin", "umax", "udiv", "umod", "idiv", "irem", "imod"),
    ),
    ("ieq", "ine", "ilt", "ige", "ult", "uge"),
    (0, 1, -1, 2, 3, 8, 31, 32, -4, 1 << 31),
)
BOOLEANS = Family(("inot",), ("iand", "ior", "ixor"), ("ieq", "ine"), (False, True))
FLOATS = Family(
    ("fneg", "fabs", "fsat", "ffloor", "frcp", "fsqrt"),
    ("fadd", "fsub", "fmul", "fdiv", "fmin", "fmax"),
    ("feq", "fneu", "flt", "fge"),
    (0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 3.0, math.inf),
)


class _FloatFlagsOnly(Builder):
    """Keeps `// exact` off integer arithmetic, where it would be noise."""

    def alu(self, op: str, *operands: Operand | float) -> Alu:
        instr = super().alu(op, *operands)
        if not op.startswith("f"):
            instr.set(attrs=())
        return instr


class Table:
    """A shader under construction, in which each result goes to an output of its own."""

    def __init__(self, flags: tuple[str, ...] = ()) -> None:
        self.shader = Shader()
        self.shader.set_header(info=(("shader", "MESA_SHADER_FRAGMENT"),))
        self.b = _FloatFlagsOnly(
            Cursor.after(self.shader.new_function("main", entrypoint=True).body)
        )
        self.b.flags = flags
        self._offset = self.b.const(0)
        self._inputs: dict[tuple[str, int, int], Value] = {}
        self._outputs = 0

    def input(self, name: str, bit_size: int = 32, width: int = 1) -> Value:
        key = name, bit_size, width
        if key not in self._inputs:
            load = self.b.intrinsic(
                "load_input",
                self._offset,
                bit_size=32 if bit_size == 1 else bit_size,
                num_components=width,
                indices={"base": len(self._inputs)},
            )
            value = self.b.ine(self.b.iand(load, 1), 0) if bit_size == 1 else load
            value.set(notes=value.notes._replace(name=name))
            self._inputs[key] = value
        return self._inputs[key]

    def output(self, value: Value) -> None:
        data = self.b.b2i32(value) if value.bit_size == 1 else value
        indices: dict[str, int | str] = {"base": self._outputs}
        indices["wrmask"] = "xyzw"[: value.num_components]
        self.b.intrinsic("store_output", data, self._offset, indices=indices)
        self._outputs += 1

    def apply(self, op: str, *operands: Operand | float) -> Value:
        """Like `Builder.alu`, but it narrows or widens a shift's count as the opcode demands."""
        signature = opcode(op)
        assert signature is not None
        fitted = [
            self.b.u2u32(operand)
            if type.bit_size == 32 != getattr(operand, "bit_size", 32)
            else operand
            for type, operand in zip(signature.inputs, operands, strict=True)
        ]
        return self.b.alu(op, *fitted)


def operation_shaders() -> Iterator[tuple[str, Callable[[], Shader]]]:
    """The name of each table, and a function that builds it."""
    for kind, family, bit_size, flags in (
        ("integers", INTEGERS, 32, ()),
        ("booleans", BOOLEANS, 1, ()),
        ("exact floats", FLOATS, 32, EXACT),
    ):
        for op in (*family.binary, *family.comparisons):
            yield f"{op} on {kind}", partial(_every_operand, family, op, bit_size, flags)
    for family, bit_size, flags in ((INTEGERS, 32, ()), (BOOLEANS, 1, ()), (FLOATS, 32, EXACT)):
        for op in family.binary if bit_size == 1 else family.comparisons:
            yield f"{op} as a condition", partial(_as_condition, op, bit_size, flags)
    for start in range(0, len(MEANINGS), _OPCODES_A_TABLE):
        ops = list(MEANINGS)[start : start + _OPCODES_A_TABLE]
        yield f"the opcodes from {ops[0]} to {ops[-1]}", partial(_once_each, ops)
    yield "selections and sums of products", _three_operands
    for kind, family, bit_size, width, flags in (
        ("floats", FLOATS, 32, 1, ()),
        ("integer vectors", INTEGERS, 32, 3, ()),
        ("float vectors", FLOATS, 32, 3, ()),
        ("64-bit integers", INTEGERS, 64, 1, ()),
        ("exact 16-bit floats", FLOATS, 16, 1, EXACT),
    ):
        for op in family.binary:
            yield f"{op} on {kind}", partial(_other_shape, family, op, bit_size, width, flags)


def _every_operand(family: Family, op: str, bit_size: int, flags: tuple[str, ...]) -> Shader:
    table = Table(flags)
    b, x, y = table.b, table.input("p", bit_size), table.input("q", bit_size)
    constants = [b.const(number, bit_size) for number in family.constants]
    undef, plain = b.undef(bit_size), b.alu(op, x, y)
    pairs = [(y, x), (x, x), (x, undef), (undef, x)]
    for position, constant in enumerate(constants):
        pairs += [(x, constant), (constant, x), (constant, constants[position - 1])]
    pairs += [pair for constant in constants[:3] for pair in ((undef, constant), (constant, undef))]
    for unary in family.unary[:3]:
        of_x, of_y = b.alu(unary, x), b.alu(unary, y)
        pairs += [(of_x, y), (x, of_x), (of_x, of_y)]
    for inner in dict.fromkeys([*family.binary[:6], op] if op in family.binary else ()):
        of_both = b.alu(inner, x, y)
        pairs += [
            (of_both, y),
            (x, of_both),
            (b.alu(inner, x, constants[-4:][0]), constants[-4:][1]),
        ]
    if op in family.comparisons:
        pairs += [
            (b.alu(inner, x, y), other)
            for inner in family.binary[:2]
            for other in (x, constants[0])
        ]
    for pair in pairs:
        table.output(b.alu(op, *pair))
    for unary in family.unary if op in family.binary else BOOLEANS.unary:
        table.output(b.alu(unary, plain))
    if op in family.comparisons:
        table.output(b.bcsel(plain, x, y))
    elif op == family.binary[0]:
        for outer in family.unary:
            for operand in (undef, constants[-1], *[b.alu(inner, x) for inner in family.unary]):
                table.output(b.alu(outer, operand))
    table.output(plain)
    return table.shader


def _other_shape(
    family: Family, op: str, bit_size: int, width: int, flags: tuple[str, ...]
) -> Shader:
    """Fewer operands, at a size or a width that a rewrite may have forgotten."""
    table = Table(flags)
    b, x, y = table.b, table.input("p", bit_size, width), table.input("q", bit_size, width)
    turned, numbers = x.swizzled([*range(1, width), 0]), family.constants[:6]
    negation = family.unary[0]
    negated = b.alu(negation, turned)
    others: list[Operand | float] = [x, turned, y, negated, *numbers]
    if width > 1:
        others += [b.const([first, *numbers[-2:]]) for first in numbers[:4]]
    elif bit_size == 64:
        others.append(1 << 40)
    for other in others:
        table.output(table.apply(op, turned, other))
    for inner in (negation, family.binary[2]):
        operand = negated if inner == negation else b.alu(inner, x, y)
        table.output(table.apply(op, operand.swizzled(range(width)[::-1]), y))
    table.output(b.alu(negation, negated.swizzled(range(width)[::-1])))
    return table.shader


def _as_condition(op: str, bit_size: int, flags: tuple[str, ...]) -> Shader:
    """Results that an if reads, alone or with one instruction."""
    table = Table(flags)
    b, x, y = table.b, table.input("p", bit_size), table.input("q", bit_size)
    other_users: list[Callable[[Value], Value]] = [
        lambda _: x,
        b.inot,
        lambda condition: b.bcsel(condition, x, y),
    ]
    for other_user in other_users:
        condition = b.alu(op, x, y)
        table.output(other_user(condition))
        with b.if_(condition):
            table.output(y)
    for condition in (b.inot(b.alu(op, x, y)), b.alu(op, x, x)):
        with b.if_(condition):
            table.output(y)
    return table.shader


def _once_each(ops: list[str]) -> Shader:
    """So that a pass about a rare opcode meets it, on inputs and on constants."""
    table = Table()
    for op in ops:
        signature = opcode(op)
        assert signature is not None
        if max(type.num_components for type in (signature.output, *signature.inputs)) > 4:
            continue
        inputs, constants = [], []
        for position, (base, bit_size, width) in enumerate(signature.inputs):
            name, number = (f"f{position}", 1.5) if base == "float" else (f"i{position}", 3)
            inputs.append(table.input(name, bit_size or 32, width or 1))
            constants.append(
                table.b.const([number * (position + 1)] * (width or 1), bit_size or 32)
            )
        table.output(table.b.alu(op, *inputs))
        table.output(table.b.alu(op, *constants))
    return table.shader


def _three_operands() -> Shader:
    table = Table()
    b, x, y, flag = table.b, table.input("p"), table.input("q"), table.input("flag", 1)
    undef, zero, one = b.undef(), b.const(0), b.const(1)
    for condition in (flag, b.inot(flag), b.const(True), b.const(False), b.undef(1)):
        for pair in ((x, y), (x, x), (x, undef), (undef, y), (one, zero), (zero, one)):
            table.output(b.bcsel(condition, *pair))
    table.output(b.bcsel(flag, True, b.const(False)))
    p, q = table.input("f"), table.input("g")
    triples: list[tuple[Value | float, ...]] = [(p, q, p)]
    triples += [triple for number in (0.0, 1.0) for triple in ((p, number, q), (p, q, number))]
    for b.flags in ((), EXACT):
        for triple in triples:
            table.output(b.ffma(*triple))
            table.output(b.flrp(*triple))
    return table.shader
