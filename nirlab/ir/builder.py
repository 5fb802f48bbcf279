"""The builder: makes instructions and control flow at a cursor."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from numbers import Real
from typing import Any

from nirlab.errors import EditError
from nirlab.ir import control_flow
from nirlab.ir.bits import to_bits
from nirlab.ir.cursor import Cursor
from nirlab.ir.function import Function
from nirlab.ir.instrs import (
    Alu,
    Call,
    Const,
    Deref,
    DerefAttrs,
    Intrinsic,
    Jump,
    Phi,
    Undef,
    new_undef,
)
from nirlab.ir.opcodes import OPCODE_NAMES, opcode, vec_op
from nirlab.ir.records import NO_NOTES, Notes
from nirlab.ir.tree import Block, Body, If, Loop
from nirlab.ir.types import Type
from nirlab.ir.values import IDENTITY, Instr, Src, Value, format_channels
from nirlab.ir.variables import Variable

Operand = Value | Src
_CAST_LAYOUT = (("ptr_stride", 0), ("align_mul", 0), ("align_offset", 0))


class Builder:
    """Inserts at `cursor`, one instruction after another. Every opcode is a method:

        b = Builder.before(instr)
        instr.replace_with(b.ishl(instr.srcs[0], 1))

    New instructions get `notes`, and new arithmetic gets `flags`.
    """

    def __init__(self, cursor: Cursor, origin: Instr | None = None) -> None:
        if not isinstance(cursor, Cursor):
            raise EditError(
                "a Builder needs a place: write Builder.before(instr) or Builder.after(instr)"
            )
        self.cursor = cursor
        self.impl: Function = cursor.block.impl
        self.notes = Notes(origin=origin.id, line=origin.notes.line) if origin else NO_NOTES
        # What replaces exact arithmetic is exact too. No-wrap promises do not carry over.
        inherited = origin.attrs if isinstance(origin, Alu) else ()
        self.flags = tuple(flag for flag in inherited if flag not in ("nsw", "nuw"))

    @classmethod
    def before(cls, instr: Instr) -> Builder:
        """Builds just before `instr`, and notes it as where the new code came from."""
        return cls(Cursor.before(instr), instr)

    @classmethod
    def after(cls, instr: Instr) -> Builder:
        """Builds just after `instr`; after a phi, past the other phis too."""
        return cls(
            Cursor.after_phis(instr.block) if instr.op == "phi" else Cursor.after(instr), instr
        )

    def __getattr__(self, op: str) -> Callable[..., Alu]:
        if op not in OPCODE_NAMES:
            typed = [f"{prefix}{op}" for prefix in "ifu" if f"{prefix}{op}" in OPCODE_NAMES]
            advice = f". Did you mean {' or '.join(typed)}?" if typed else ""
            raise AttributeError(f"{op} is neither a Builder method nor an opcode{advice}")
        return partial(self.alu, op)

    def build[Kind: Instr](
        self,
        kind: type[Kind],
        op: str,
        srcs: Iterable[Operand] = (),
        attrs: Any = None,
        bit_size: int = 0,
        num_components: int = 0,
    ) -> Kind:
        """Make and insert any instruction."""
        instr = kind(self.impl, op, srcs, attrs, bit_size, num_components, self.notes)
        return instr.insert(self.cursor)

    def const(self, numbers: float | Sequence[float], bit_size: int | None = None) -> Const:
        """A constant. Python's float, int and bool give a float, an integer and a 1-bit boolean."""
        numbers = numbers if isinstance(numbers, (tuple, Sequence)) else (numbers,)
        if not numbers or not all(isinstance(number, (int, Real)) for number in numbers):
            raise EditError(f"a constant is made of numbers, not of {numbers!r}")
        size = bit_size or (1 if isinstance(numbers[0], bool) else 32)
        values = tuple([to_bits(number, size) for number in numbers])
        return self.build(Const, "load_const", (), values, size, len(values))

    def undef(self, bit_size: int = 32, num_components: int = 1) -> Undef:
        return new_undef(self.impl, bit_size, num_components)

    def alu(self, op: str, *operands: Operand | float) -> Alu:
        """Arithmetic. A number becomes a constant, and a scalar is repeated to fit a vector."""
        signature = opcode(op)
        if signature is None:
            raise EditError(f"there is no opcode called {op}")
        if len(operands) != len(signature.inputs):
            raise EditError(f"{op} takes {len(signature.inputs)} sources, not {len(operands)}")
        pairs = list(zip(signature.inputs, operands, strict=True))
        given = [(type, operand) for type, operand in pairs if isinstance(operand, (Instr, Src))]
        bit_size = next((src.bit_size for type, src in given if not type.bit_size), 32)
        width = max([src.num_components for type, src in given if not type.num_components] or [1])
        srcs = []
        for type, operand in pairs:
            if not isinstance(operand, (Instr, Src)):
                number = float(operand) if type.base == "float" else operand
                operand = self.const(number, type.bit_size or bit_size)
            src = _as_alu_src(operand)
            wanted = type.num_components or width
            srcs.append(src.swizzled([0] * wanted) if src.num_components == 1 < wanted else src)
        output = signature.output
        shape = output.bit_size or bit_size, output.num_components or width
        return self.build(Alu, op, srcs, self.flags, *shape)

    def value(self, operand: Operand) -> Value:
        """The operand as a whole value: itself, or a `mov` that applies its swizzle."""
        if isinstance(operand, Instr):
            return operand
        return self.alu("mov", operand) if isinstance(operand.tag, tuple) else operand.value

    def vec(self, scalars: Sequence[Operand]) -> Value:
        """A vector of the scalars. If they are all of one value, in order, it is that value."""
        srcs = [_as_alu_src(scalar) for scalar in scalars]
        if all(src.value is srcs[0].value for src in srcs):
            return self.value(Src(srcs[0].value, tuple([src.swizzle[0] for src in srcs])))
        return self.alu(vec_op(len(srcs)), *srcs)

    def intrinsic(
        self,
        op: str,
        *operands: Operand,
        bit_size: int = 32,
        num_components: int = 0,
        indices: Mapping[str, int | str | None] | None = None,
    ) -> Intrinsic:
        """An intrinsic; one that gives a value needs `num_components`."""
        srcs = [self.value(operand) for operand in operands]
        shape = (bit_size, num_components) if num_components else (0, 0)
        return self.build(Intrinsic, op, srcs, tuple((indices or {}).items()), *shape)

    def phi(self, block: Block, incoming: Mapping[Block, Value], like: Value | None = None) -> Phi:
        """A phi in `block`, wherever the cursor is. With no sources, it is sized `like` that."""
        like = like or next(iter(incoming.values()))
        srcs = [Src(value, predecessor.id) for predecessor, value in incoming.items()]
        phi = Phi(self.impl, "phi", srcs, None, like.bit_size, like.num_components, self.notes)
        return phi.insert(Cursor.after_phis(block))

    def jump(self, op: str) -> Jump:
        """`break`, `continue`, `return` or `halt`."""
        return self.build(Jump, op, (), ())

    def call(self, callee: Function, *arguments: Operand) -> Call:
        labels = [None if param.name == "return" else param.name or None for param in callee.params]
        if len(arguments) != len(labels):
            raise EditError(f"{callee.name} takes {len(labels)} arguments, not {len(arguments)}")
        srcs = map(Src, [self.value(argument) for argument in arguments], labels, strict=True)
        return self.build(Call, "call", srcs, callee.name)

    def local(self, name: str, type: Type | str) -> Variable:
        """Declare a variable in the function."""
        return self.impl.shader.new_variable(name, type, "function_temp", self.impl)

    def deref_var(self, var: Variable) -> Deref:
        return self.build(Deref, "deref_var", (), DerefAttrs(var.mode, var.type, var), 32, 1)

    def deref_array(self, base: Deref, index: Operand | int) -> Deref:
        if base.type.element is None:
            raise EditError(f"{base.label} points to a {base.type}, which has no elements")
        index = self.const(index, base.bit_size) if isinstance(index, int) else self.value(index)
        return self._step("deref_array", [base, index], DerefAttrs(base.mode, base.type.element))

    def deref_struct(self, base: Deref, member: str, type: Type) -> Deref:
        return self._step("deref_struct", [base], DerefAttrs(base.mode, type, member=member))

    def deref_cast(self, pointer: Value, mode: str, type: Type) -> Deref:
        return self._step("deref_cast", [pointer], DerefAttrs(mode, type, layout=_CAST_LAYOUT))

    def _step(self, op: str, srcs: list[Value], attrs: DerefAttrs) -> Deref:
        return self.build(Deref, op, srcs, attrs, srcs[0].bit_size, srcs[0].num_components)

    def load(self, place: Variable | Deref, access: str = "none") -> Intrinsic:
        deref = self.deref_var(place) if isinstance(place, Variable) else place
        if not deref.type.is_vector:
            raise EditError(f"a {deref.type} does not fit in a value; load its parts")
        shape = deref.type.bit_size, deref.type.length
        return self.build(Intrinsic, "load_deref", [deref], (("access", access),), *shape)

    def store(
        self,
        place: Variable | Deref,
        operand: Operand,
        write_mask: Sequence[int] | None = None,
        access: str = "none",
    ) -> Intrinsic:
        deref = self.deref_var(place) if isinstance(place, Variable) else place
        indices = {"wrmask": _mask(operand, write_mask), "access": access}
        return self.intrinsic("store_deref", deref, operand, indices=indices)

    def decl_reg(self, bit_size: int, num_components: int) -> Intrinsic:
        """A register, declared at the top of the function wherever the cursor is."""
        attrs = (("num_components", num_components), ("num_array_elems", 0),
                 ("bit_size", bit_size), ("divergent", 1))  # fmt: skip
        register = Intrinsic(self.impl, "decl_reg", (), attrs, 32, 1, self.notes)
        return register.insert(Cursor.before(self.impl.body))

    def load_reg(self, register: Intrinsic) -> Intrinsic:
        attrs = (("base", 0), ("legacy_fabs", 0), ("legacy_fneg", 0))
        return self.build(Intrinsic, "load_reg", [register], attrs, *register_shape(register))

    def store_reg(
        self, register: Intrinsic, operand: Operand, write_mask: Sequence[int] | None = None
    ) -> Intrinsic:
        indices: dict[str, int | str] = {"base": 0, "wrmask": _mask(operand, write_mask)}
        return self.intrinsic("store_reg", operand, register, indices={**indices, "legacy_fsat": 0})

    @contextmanager
    def if_(self, condition: Operand) -> Iterator[If]:
        """Insert an if and build its then branch. For the else, see `inside`."""
        node = control_flow.insert_if(self.cursor, self.value(condition))
        self.cursor = Cursor.after(node.then_body)
        yield node
        self.cursor = Cursor.after(node)

    @contextmanager
    def loop(self) -> Iterator[Loop]:
        """Insert a loop and build its body."""
        node = control_flow.insert_loop(self.cursor)
        self.cursor = Cursor.after(node.body)
        yield node
        self.cursor = Cursor.after(node)

    @contextmanager
    def inside(self, body: Body) -> Iterator[None]:
        """Build at the end of a list, then come back."""
        outside, self.cursor = self.cursor, Cursor.after(body)
        yield
        self.cursor = outside


def register_shape(register: Intrinsic) -> tuple[int, int]:
    """The bit size and width of what a `decl_reg` holds."""
    bit_size, width = register.get("bit_size"), register.get("num_components")
    return bit_size if isinstance(bit_size, int) else 32, width if isinstance(width, int) else 1


def _as_alu_src(operand: Operand) -> Src:
    if isinstance(operand, Instr):
        return Src(operand)
    return operand if isinstance(operand.tag, tuple) else Src(operand.value)


def _mask(operand: Operand, channels: Sequence[int] | None) -> str:
    width = operand.num_components
    return format_channels(IDENTITY[width] if channels is None else channels, width)
