"""Instructions, the values that they define, and the sources that use those values.

An instruction defines at most one value, so one object stands for both.
"""

from collections.abc import Container, Iterable, Sequence
from operator import attrgetter
from typing import Any, ClassVar, Self

from nirlab.errors import EditError
from nirlab.ir.metadata import Metadata
from nirlab.ir.readonly import ReadOnly, write
from nirlab.ir.records import NO_INDEX, NO_NOTES, InstrRecord, Notes, Tag
lazy from nirlab.ir.cursor import Cursor
lazy from nirlab.ir.function import Function
lazy from nirlab.ir.printer import format_instr
lazy from nirlab.ir.tree import Block, If

IDENTITY = tuple(tuple(range(width)) for width in range(17))
_USER_ID = attrgetter("user.id")
_SETTABLE = ("op", "attrs", "bit_size", "num_components", "notes")


def channel_names(width: int) -> str:
    return "xyzw" if width <= 4 else "abcdefghijklmnop"


def parse_channels(letters: str) -> tuple[int, ...]:
    """`"zw"` is `(2, 3)`. Raises ValueError for a letter that names no channel."""
    names = channel_names(4 if letters[:1] in "xyzw" else 16)
    return tuple(map(names.index, letters))


def format_channels(channels: Sequence[int], width: int) -> str:
    names = channel_names(max(width, max(channels, default=0) + 1))
    return "".join([names[channel] for channel in channels])


class SrcFields:
    """A source while it is being filled in; changing its class to `Src` seals it."""

    __slots__ = ("slot", "tag", "user", "value")
    value: Instr
    user: Instr | If
    tag: Tag
    slot: int  # its place in the value's use list, so that leaving the list takes one step


class Src(SrcFields, ReadOnly):
    """One use of a value, by an instruction or as an if's condition.

    `Src(value, tag)` has no user: it describes an operand, and an instruction takes a copy.
    """

    __slots__ = ()

    def __new__(cls, value: Instr, tag: Tag = None, user: Instr | If | None = None) -> Src:
        if not isinstance(value, Instr):
            raise EditError(f"a source must be a value, and {value!r} is not")
        src: Any = SrcFields()
        src.value = value
        src.tag = None if tag == IDENTITY[value.num_components] else tag
        src.user = user
        src.slot = -1
        src.__class__ = cls
        return src  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        if isinstance(self.tag, tuple):
            return f"{self.value.label}.{format_channels(self.tag, self.value.num_components)}"
        return self.value.label

    @property
    def swizzle(self) -> tuple[int, ...]:
        """The channels of the value that are read, in order."""
        return self.tag if isinstance(self.tag, tuple) else IDENTITY[self.value.num_components]

    @property
    def num_components(self) -> int:
        return len(self.swizzle)

    @property
    def bit_size(self) -> int:
        return self.value.bit_size

    @property
    def constant(self) -> tuple[int, ...] | None:
        """The bit patterns that are read, if the value is a constant."""
        if self.value.op != "load_const":
            return None
        values: tuple[int, ...] = self.value.attrs
        return tuple([values[i] for i in self.tag]) if isinstance(self.tag, tuple) else values

    @property
    def block(self) -> Block:
        """Where the value is needed: for a phi's source, in the predecessor that it comes from."""
        return self.user.impl.blocks_by_id[self.tag] if type(self.tag) is int else self.user.block

    def swizzled(self, channels: str | Iterable[int]) -> Src:
        """An operand that picks channels of what this one reads."""
        swizzle = self.swizzle
        try:
            picked = parse_channels(channels) if isinstance(channels, str) else channels
            return Src(self.value, tuple([swizzle[channel] for channel in picked]))
        except ValueError, IndexError:
            raise EditError(f"{self!r} has no channels {channels!r}") from None

    def set(self, operand: Instr | Src) -> None:
        """Read something else. A bare value keeps this source's tag; a `Src` brings its own."""
        new = operand if isinstance(operand, Src) else Src(operand, self.tag)
        self._assign(new.value, new.tag)

    def _assign(self, value: Instr, tag: Tag) -> None:
        if value is self.value and tag == self.tag:
            return
        user, linked = self.user, self.slot >= 0
        if user is None:
            raise EditError(f"the source {self!r} belongs to no instruction")
        impl = user.impl
        if value.impl is not impl:
            impl.refuse_foreign(value)
        position = user.srcs.index(self) if impl.journal.events is not None else 0
        impl.journal.emit("set_src", impl.id, user.id, (position, value.id, tag), linked)
        if linked:
            self._unlink()
        write(self, "value", value)
        if tag != self.tag:
            write(self, "tag", tag)
        if linked:
            self._link()
        user._touch()

    def _link(self) -> None:
        uses = self.value._uses
        write(self, "slot", len(uses))
        uses.append(self)

    def _unlink(self) -> None:
        uses = self.value._uses
        last = uses.pop()
        if last is not self:
            uses[self.slot] = last
            write(last, "slot", self.slot)
        write(self, "slot", -1)


class InstrFields:
    """An instruction while it is being filled in; changing its class seals it."""

    __slots__ = (
        *("id", "impl", "op", "attrs", "bit_size", "num_components", "srcs", "index", "notes"),
        *("parent", "prev", "next", "_uses", "_record"),
    )
    id: int  # never reused, and the same in a clone
    impl: Function
    op: str
    attrs: Any  # immutable; each kind of instruction says what it keeps here
    bit_size: int
    num_components: int  # 0 if the instruction defines no value
    srcs: tuple[Src, ...]
    index: int  # the printed SSA number; NO_INDEX until the instruction is inserted
    notes: Notes
    parent: Block | None  # None before it is inserted and after it is removed
    prev: Instr | None
    next: Instr | None
    _uses: list[Src]
    _record: InstrRecord | None


class Instr(InstrFields, ReadOnly):
    """An instruction, and the value that it defines. `instrs` holds the kinds."""

    __slots__ = ()
    kind: ClassVar[str]

    def __new__(
        cls,
        impl: Function,
        op: str,
        srcs: Iterable[Instr | Src] = (),
        attrs: Any = None,
        bit_size: int = 0,
        num_components: int = 0,
        notes: Notes = NO_NOTES,
    ) -> Self:
        """An instruction that is in no block yet. A `Builder` is the easy way to make one."""
        instr: Any = InstrFields()
        instr.impl, instr.op, instr.attrs, instr.notes = impl, op, attrs, notes
        instr.bit_size, instr.num_components = bit_size, num_components
        instr.parent = instr.prev = instr.next = instr._record = None
        instr.index, instr._uses = NO_INDEX, []
        instr.srcs = _own_copies(srcs, instr)
        instr.id = impl.journal.new_id()
        instr.__class__ = cls
        recorded = (instr.record(),) if impl.journal.events is not None else ()
        impl.journal.emit("build", impl.id, instr.id, recorded, 0)
        return instr  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return format_instr(self)

    @property
    def label(self) -> str:
        """How the text refers to the value."""
        number = "?" if self.index == NO_INDEX else self.index
        return f"%{number}.{self.notes.name}" if self.notes.name else f"%{number}"

    @property
    def has_result(self) -> bool:
        return self.num_components > 0

    @property
    def block(self) -> Block:
        if self.parent is None:
            raise EditError(f"`{self!r}` is in no block: it was removed, or never inserted")
        return self.parent

    @property
    def position(self) -> int:
        """The instruction index: its place in the function. Needs `Metadata.INSTR_INDEX`."""
        position: int = self.impl.look_up(Metadata.INSTR_INDEX, self)
        return position

    @property
    def uses(self) -> list[Src]:
        """The sources that read this value, if conditions included. Safe to edit while looping."""
        # Sorted, so that a pass behaves the same on a shader and on its clone.
        return sorted(self._uses, key=_USER_ID)

    @property
    def use_count(self) -> int:
        return len(self._uses)

    @property
    def can_eliminate(self) -> bool:
        """Whether it may be removed when nothing uses its value."""
        return True

    @property
    def can_reorder(self) -> bool:
        """Whether it gives the same value wherever it runs, given the same sources."""
        return True

    def swizzled(self, channels: str | Iterable[int]) -> Src:
        """An operand that reads some channels of this value: `value.swizzled("zw")`."""
        return Src(self).swizzled(channels)

    def record(self) -> InstrRecord:
        record = self._record
        if record is None:
            values, tags = [], []
            for src in self.srcs:
                values.append(src.value.id)
                tags.append(src.tag)
            fields = (self.id, self.kind, self.op, self.attrs, self.bit_size, self.num_components,
                      tuple(values), tuple(tags), self.index, self.notes)  # fmt: skip
            record = tuple.__new__(InstrRecord, fields)
            write(self, "_record", record)
        return record

    def insert(self, cursor: Cursor) -> Self:
        """Put the instruction in a block. A new value takes the function's next index."""
        self._attach(cursor.block, cursor.following)
        return self

    def remove(self) -> None:
        """Take the instruction out of its block. Its index stays unused until renumbering."""
        self._detach()

    def move(self, cursor: Cursor) -> None:
        if cursor.following is not self and (cursor.block, cursor.following) != (
            self.parent,
            self.next,
        ):
            self.remove()
            self.insert(cursor)

    def rewrite_uses(self, new: Instr, *, keep: Container[Instr | If] = ()) -> None:
        """Make every user read `new` instead, apart from the users in `keep`."""
        if not isinstance(new, Instr):
            raise EditError(f"{self.label} can only be replaced by a value, and {new!r} is not one")
        for src in self.uses:
            if src.user not in keep:
                src._assign(new, None if src.tag == IDENTITY[new.num_components] else src.tag)

    def replace_with(self, new: Instr) -> None:
        """Make every user read `new` instead, and remove this instruction."""
        if new is not self:
            self.rewrite_uses(new)
            self.remove()

    def set(self, **fields: Any) -> None:
        """Change `op`, `attrs`, `bit_size`, `num_components` or `notes`."""
        impl, inserted = self.impl, self.parent is not None
        for name, value in fields.items():
            if name not in _SETTABLE:
                raise EditError(f"set() changes {', '.join(_SETTABLE)}; it cannot change {name}")
            if not self._accepts(name, value):
                raise EditError(
                    f"`{self!r}` cannot have {name}={value!r}; it has {getattr(self, name)!r}"
                )
            if getattr(self, name) != value:
                impl.journal.emit("set_field", impl.id, self.id, (name, value), inserted)
                write(self, name, value)
                self._touch()

    def _accepts(self, name: str, value: object) -> bool:
        """A value of the wrong type would fail much later, far from the line that set it."""
        if type(value) is not type(getattr(self, name)):
            return False
        if name == "num_components":
            return value in range(len(IDENTITY))
        return type(value) is not tuple or all(map(self._is_attr, value))

    @staticmethod
    def _is_attr(item: Any) -> bool:
        """Whether `item` can be in `attrs`, where that is a plain tuple."""
        return type(item) is int

    def set_srcs(self, operands: Iterable[Instr | Src]) -> None:
        """Replace all the sources by copies of `operands`."""
        srcs = _own_copies(operands, self)
        args = tuple([src.value.id for src in srcs]), tuple([src.tag for src in srcs])
        record = self.record()
        if args == (record.srcs, record.tags):
            return
        inserted = self.parent is not None
        self.impl.journal.emit("set_srcs", self.impl.id, self.id, args, inserted)
        if inserted:
            for src in self.srcs:
                src._unlink()
            for src in srcs:
                src._link()
        write(self, "srcs", srcs)
        self._touch()

    def _attach(self, block: Block, following: Instr | None) -> None:
        impl = self.impl
        if self.parent is not None:
            raise EditError(f"`{self!r}` is in a block already; move() takes it elsewhere")
        if block.impl is not impl:
            block.impl.refuse_foreign(self)
        impl.journal.emit("insert", impl.id, self.id, (block.id, following and following.id))
        previous = block.last if following is None else following.prev
        if previous is not None and previous.kind == "jump":
            previous._touch()  # A jump makes edges only while it is last.
        write(self, "parent", block)
        join(block, previous, self)
        join(block, self, following)
        for src in self.srcs:
            src._link()
        is_new_value = self.index == NO_INDEX and self.num_components > 0
        if is_new_value:
            write(self, "index", impl.next_index)
            write(impl, "next_index", impl.next_index + 1)
            write(self, "_record", None)
        block._touch()
        # As in NIR: these two are tables with no room for a newcomer.
        if Metadata.INSTR_INDEX in impl._results:
            impl.invalidate(Metadata.INSTR_INDEX, f"inserting `{self!r}`")
        if is_new_value and Metadata.LIVE_DEFS in impl._results:
            impl.invalidate(Metadata.LIVE_DEFS, f"inserting `{self!r}`")

    def _detach(self) -> None:
        block, impl = self.block, self.impl
        impl.journal.emit("remove", impl.id, self.id)
        join(block, self.prev, self.next)
        if self.prev is not None and self.prev.kind == "jump":
            self.prev._touch()
        write(self, "parent", None)
        for src in self.srcs:
            src._unlink()
        block._touch()

    def _touch(self) -> None:
        """Forget the cached records that hold this instruction."""
        if self._record is not None:
            write(self, "_record", None)
            if self.parent is not None:
                write(self.parent, "_record", None)


Value = Instr
"""An instruction, where it stands for the value that it defines."""


def join(parent: object, earlier: object, later: object) -> None:
    """Make two members of a doubly linked list neighbours. None stands for the list's end."""
    if earlier is None:
        write(parent, "first", later)
    else:
        write(earlier, "next", later)
    if later is None:
        write(parent, "last", earlier)
    else:
        write(later, "prev", earlier)


def _own_copies(operands: Iterable[Instr | Src], user: Instr) -> tuple[Src, ...]:
    srcs = tuple(
        [
            Src(operand.value, operand.tag, user)
            if isinstance(operand, Src)
            else Src(operand, None, user)
            for operand in operands
        ]
    )
    for src in srcs:
        if src.value.impl is not user.impl:
            user.impl.refuse_foreign(src.value)
    return srcs
