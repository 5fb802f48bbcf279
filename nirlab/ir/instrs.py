"""The kinds of instruction. They share one layout, and differ in what `attrs` holds."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from nirlab.errors import EditError
from nirlab.ir.intrinsics import intrinsic_info
from nirlab.ir.metadata import Metadata
from nirlab.ir.opcodes import OPCODE_NAMES
from nirlab.ir.types import Type
from nirlab.ir.values import IDENTITY, Instr, Src, Value, parse_channels
from nirlab.ir.variables import READ_ONLY_MODES, Variable
lazy from nirlab.ir.cursor import Cursor
lazy from nirlab.ir.function import Function
lazy from nirlab.ir.tree import Block

# Named constants, in printed order. A value is an int if it is printed in decimal, and None
# for a bare word.
Indices = tuple[tuple[str, int | str | None], ...]
_MOST_SOURCES_QUOTED = 16


class Alu(Instr):
    """Arithmetic. `attrs` holds its flags, sorted: exact, inf, nan, nsw, nuw, sz.

    The flags inf, nan and sz say that infinities, NaNs and signed zeros must be preserved.
    """

    __slots__ = ()
    kind = "alu"
    attrs: tuple[str, ...]

    @staticmethod
    def _is_attr(item: Any) -> bool:
        return isinstance(item, str)

    @property
    def exact(self) -> bool:
        return "exact" in self.attrs

    @property
    def can_eliminate(self) -> bool:
        return self.op in OPCODE_NAMES

    can_reorder = can_eliminate


class Const(Instr):
    """`load_const`. `attrs` holds a bit pattern for each component."""

    __slots__ = ()
    kind = "const"
    attrs: tuple[int, ...]

    @property
    def values(self) -> tuple[int, ...]:
        return self.attrs


class Undef(Instr):
    """`undefined`: a value that may be anything."""

    __slots__ = ()
    kind = "undef"


class Intrinsic(Instr):
    """An operation that is not plain arithmetic. `attrs` holds its indices."""

    __slots__ = ()
    kind = "intrinsic"
    attrs: Indices

    @staticmethod
    def _is_attr(item: Any) -> bool:
        return isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], int | str | None)

    def get(self, name: str, default: int | str | None = None) -> int | str | None:
        """One index: `instr.get("base")`."""
        for key, value in self.attrs:
            if key == name:
                return value
        return default

    @property
    def write_mask(self) -> tuple[int, ...]:
        """The channels that a store writes."""
        letters = self.get("wrmask")
        if isinstance(letters, str):
            return parse_channels(letters)
        return IDENTITY[self.srcs[1 if self.op == "store_deref" else 0].num_components]

    @property
    def can_eliminate(self) -> bool:
        info = intrinsic_info(self.op)
        return bool(info and info.can_eliminate) and "volatile" not in str(self.get("access"))

    @property
    def can_reorder(self) -> bool:
        info = intrinsic_info(self.op)
        if info is None or not self.can_eliminate:
            return False
        if info.can_reorder or "reorderable" in str(self.get("access")):
            return True
        pointer = self.srcs[0].value if self.op == "load_deref" else None
        return isinstance(pointer, Deref) and pointer.mode in READ_ONLY_MODES


class DerefAttrs(NamedTuple):
    mode: str
    type: Type
    var: Variable | None = None  # of a deref_var
    member: str = ""  # of a deref_struct
    layout: Indices = ()  # of a deref_cast


class Deref(Instr):
    """A pointer: `deref_var`, or a step from one (`deref_array`, `deref_struct`, `deref_cast`)."""

    __slots__ = ()
    kind = "deref"
    attrs: DerefAttrs

    @property
    def mode(self) -> str:
        return self.attrs.mode

    @property
    def type(self) -> Type:
        return self.attrs.type

    @property
    def base(self) -> Deref | None:
        """The deref that this one is a step from."""
        base = self.srcs[0].value if self.srcs else None
        return base if isinstance(base, Deref) else None

    @property
    def path(self) -> list[Deref]:
        """The chain of derefs that ends here, from its variable or its last cast."""
        steps: dict[Deref, None] = {}  # A broken dump can hold a cycle.
        step: Deref | None = self
        while step is not None and step not in steps:
            steps[step] = None
            step = None if step.op == "deref_cast" else step.base
        return list(reversed(steps))

    @property
    def var(self) -> Variable | None:
        """The variable that this points into; None behind a cast."""
        return self.path[0].attrs.var


class TexAttrs(NamedTuple):
    dest_type: str
    details: tuple[str, ...]  # what is printed after the sources: "0 (texture)", "2D", ...


class Tex(Instr):
    """A texture operation. Each source's tag names its role, such as "coord"."""

    __slots__ = ()
    kind = "tex"
    attrs: TexAttrs


class _Fixed(Instr):
    """An instruction that has to stay, and to stay where it is."""

    __slots__ = ()

    @property
    def can_eliminate(self) -> bool:
        return False

    can_reorder = can_eliminate


class Call(_Fixed):
    """`attrs` is the name of the function called."""

    __slots__ = ()
    kind = "call"
    attrs: str

    @property
    def callee(self) -> Function:
        return self.impl.shader.function(self.attrs)


class ParallelCopy(Instr):
    """`parallel_copy`: a copy that, in registers, happens at the same time as its neighbours."""

    __slots__ = ()
    kind = "parallel_copy"

    @property
    def can_reorder(self) -> bool:
        return False


class Phi(Instr):
    """Picks the source that belongs to the edge by which control arrived."""

    __slots__ = ()
    kind = "phi"

    @property
    def can_reorder(self) -> bool:
        return False

    @property
    def is_wide(self) -> bool:
        """Whether it has too many sources to spell them all out for each edit of one."""
        return len(self.srcs) > _MOST_SOURCES_QUOTED

    @property
    def incoming(self) -> dict[Block, Value]:
        return {src.block: src.value for src in self.srcs}

    def src_from(self, predecessor: Block) -> Src | None:
        return next((src for src in self.srcs if src.tag == predecessor.id), None)

    def value_from(self, predecessor: Block) -> Value:
        src = self.src_from(predecessor)
        if src is None:
            raise EditError(f"`{self!r}` has no source from {predecessor!r}")
        return src.value

    def set_incoming(self, predecessor: Block, value: Value) -> None:
        """Set the source for one edge, adding it if there is none."""
        if src := self.src_from(predecessor):
            src.set(value)
        else:
            self.set_srcs([*self.srcs, Src(value, predecessor.id)])

    def drop_incoming(self, predecessor: Block) -> None:
        self.set_srcs([src for src in self.srcs if src.tag != predecessor.id])


class Jump(_Fixed):
    """`break`, `continue`, `return`, `halt`, `goto` or `goto_if`.

    `attrs` holds the ids of a goto's targets; for `goto_if`, the one taken on true comes first.
    Adding or removing a jump keeps the phis right and throws away all metadata.
    """

    __slots__ = ()
    kind = "jump"
    attrs: tuple[int, ...]

    def insert(self, cursor: Cursor) -> Self:
        block = cursor.block
        if cursor.following is not None or block.jump is not None:
            raise EditError(f"`{self.op}` must be the last instruction of {block!r}")
        if self.op in ("break", "continue") and block.loop is None and block.is_attached:
            raise EditError(f"`{self.op}` needs a loop around it, and {block!r} is in none")
        before = block.successors
        self._attach(block, None)
        self.impl.invalidate(Metadata.ALL, f"adding a `{self.op}`")
        repair_phis(block, before)
        return self

    def remove(self) -> None:
        block = self.block
        before = block.successors
        self._detach()
        self.impl.invalidate(Metadata.ALL, f"removing a `{self.op}`")
        repair_phis(block, before)

    def _attach(self, block: Block, following: Instr | None) -> None:
        super()._attach(block, following)
        self._touch()

    def _detach(self) -> None:
        super()._detach()
        self._touch()

    def _touch(self) -> None:
        super()._touch()
        self.impl._derived.clear()


KINDS: dict[str, type[Instr]] = {
    cls.kind: cls
    for cls in (Alu, Const, Undef, Intrinsic, Deref, Tex, Call, ParallelCopy, Phi, Jump)
}


def new_undef(impl: Function, bit_size: int, num_components: int) -> Undef:
    """An undef at the top of the function, where it dominates everything."""
    undef = Undef(impl, "undefined", (), None, bit_size, num_components)
    undef._attach(impl.start_block, impl.start_block.first)
    return undef


def make_undefined(value: Value) -> None:
    """Replace a value by an undef."""
    value.replace_with(new_undef(value.impl, value.bit_size, value.num_components))


def repair_phis(block: Block, old_successors: Iterable[Block]) -> None:
    """After `block`'s edges changed: a lost edge loses its sources, a new one brings undefs."""
    successors = block.successors
    for lost in old_successors:
        if lost not in successors:
            for phi in lost.phis:
                phi.drop_incoming(block)
    for successor in successors:
        for phi in successor.phis:
            if phi.src_from(block) is None:
                phi.set_incoming(block, new_undef(phi.impl, phi.bit_size, phi.num_components))
