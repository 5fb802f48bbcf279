"""Pointers. They need no layout: each member of a struct is stored as an array of its own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nirlab.errors import LimitError
from nirlab.interpreter.values import UNDEFINED, RunError, Value, as_signed
from nirlab.ir import Deref, Shader, Variable
from nirlab.ir.semantics import Array
from nirlab.ir.types import Member, Type
from nirlab.limits import MAX_VALUE_PARTS

Structs = dict[str, dict[str, Member]]


class Root:
    """What a pointer points into: a variable, or the buffer that a descriptor names."""

    __slots__ = ("content", "members", "mode", "name", "type", "var")

    def __init__(self, name: str, mode: str, type: Type, var: Variable | None = None) -> None:
        self.name, self.mode, self.type, self.var = name, mode, type, var
        self.content: Value | None = None  # A private vector needs no memory.
        self.members: dict[tuple[str, ...], object] = {}


class Pointer(NamedTuple):
    root: Root
    type: Type
    path: tuple[str, ...] = ()  # the members on the way
    position: int | Array = 0  # the indices on the way, flattened: for all lanes, or for each
    doubt: Array | None = None  # a column; UNDEFINED for an index out of range
    handle: Value | None = None  # the descriptor, for a buffer that has no variable

    def member(self, name: str, type: Type) -> Pointer:
        return Pointer(self.root, type, (*self.path, name), *self[3:])

    def element(self, index: int | Value) -> Pointer:
        length, element, doubt = self.type.length, self.type.element, self.doubt
        if element is None:
            raise RunError(f"a {self.type} cannot be indexed")
        number: int | Array
        if isinstance(index, int):
            number = index
        elif len(index.bits) == 1 and index.doubt is None:
            number = int(as_signed(index.bits)[0, 0])
        else:
            number = as_signed(index.bits[:, 0])
            if index.doubt is not None:
                doubt = index.doubt if doubt is None else doubt | index.doubt
        outside = (number < 0) | (number >= (length or 1 << 31))
        if outside is not False and np.any(outside):
            flags = np.reshape(outside, (-1, 1)) * UNDEFINED
            doubt = flags if doubt is None else doubt | flags
            number = np.where(np.atleast_1d(outside), -1 << 40, number)
        position = self.position * length + number
        return Pointer(self.root, element, self.path, position, doubt, self.handle)

    def where(self, chosen: Array, other: Pointer) -> Pointer:
        """This pointer where the column `chosen` is true, and `other` elsewhere."""
        if self.root is not other.root or self.path != other.path:
            raise RunError("a pointer that chooses between variables is not modelled")
        if self is other:
            return self
        position = np.where(chosen[:, 0], self.position, other.position)
        doubts = [np.uint8(0) if p.doubt is None else p.doubt for p in (self, other)]
        handle = self.handle and other.handle and self.handle.where(chosen, other.handle)
        doubt = np.where(chosen, doubts[0], doubts[1])
        return Pointer(self.root, self.type, self.path, position, doubt, handle)


def known_structs(shader: Shader) -> Structs:
    """The structs that the shader defines, and of any others the members that it names."""
    structs = {name: {m.name: m for m in members} for name, members in shader.structs.items()}
    for impl in shader.impls:
        for instr in impl.instrs:
            if instr.op == "deref_struct" and isinstance(instr, Deref) and instr.base:
                member = Member(instr.attrs.member, instr.type)
                structs.setdefault(instr.base.type.name, {}).setdefault(member.name, member)
    return structs


def parts(pointer: Pointer, structs: Structs) -> list[Pointer]:
    """A pointer to each element, column or known member."""
    type = pointer.type
    if type.kind == "named":
        return [pointer.member(m.name, m.type) for m in structs.get(type.name, {}).values()]
    return [pointer.element(index) for index in range(type.length)]


def refuse_if_huge(type: Type, structs: Structs) -> None:
    """For a value that is about to be taken apart into its vectors."""
    pending, count = [(type, 1, 0)], 0
    while pending:
        part, times, depth = pending.pop()
        if part.is_vector:
            count += times
        elif part.element:
            pending.append((part.element, times * part.length, depth + 1))
        else:
            pending += [(m.type, times, depth + 1) for m in structs.get(part.name, {}).values()]
        if max(count, times, depth) > MAX_VALUE_PARTS:  # A struct may even contain itself.
            raise LimitError(
                f"a {type} is copied or initialized whole, and has more than the limit of "
                f"{MAX_VALUE_PARTS:,} vectors"
            )


def without_arrays(type: Type) -> Type:
    while type.kind == "array" and type.element:
        type = type.element
    return type


def member_paths(type: Type, structs: Structs) -> Iterator[tuple[str, ...]]:
    """The ways through the members of `type` that end in numbers."""
    pending: list[tuple[tuple[str, ...], tuple[str, ...], Type]] = [((), (), type)]
    while pending:
        path, around, type = pending.pop()
        type = without_arrays(type)
        if type.kind != "named":
            yield path
        elif type.name not in around:
            members = reversed(structs.get(type.name, {}).values())
            pending += [((*path, m.name), (*around, type.name), m.type) for m in members]
