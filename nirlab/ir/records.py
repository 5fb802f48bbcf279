"""Frozen records: a shader as flat, immutable data that refers to nodes by id.

Successive snapshots share every record that did not change. The readers produce records too.
"""

from typing import Any, Literal, NamedTuple

from nirlab.ir.types import Member
from nirlab.ir.variables import Variable

NO_INDEX = 0xFFFFFFFF

# What a source carries beside its value: an ALU swizzle (None: the whole value), the id of a
# phi's predecessor, or the label of a texture source or an argument.
Tag = tuple[int, ...] | int | str | None


class Notes(NamedTuple):
    """What is known about a node apart from what it computes."""

    name: str = ""  # as in %5.name
    divergence: str = ""  # con or div
    comment: str = ""  # on an if or a loop, a hint such as "don't unroll"
    origin: int = 0  # the id of the node that this one was copied or lowered from
    line: int = 0  # in the shader's source


NO_NOTES = Notes()


class InstrRecord(NamedTuple):
    id: int
    kind: str
    op: str
    attrs: Any
    bit_size: int
    num_components: int
    srcs: tuple[int, ...]
    tags: tuple[Tag, ...]
    number: int = NO_INDEX  # the SSA index
    notes: Notes = NO_NOTES


class BlockRecord(NamedTuple):
    id: int
    instrs: tuple[InstrRecord, ...] = ()
    notes: Notes = NO_NOTES


class IfRecord(NamedTuple):
    """Followed by the then list, "else", the else list and "end"."""

    id: int
    condition: int
    notes: Notes = NO_NOTES


class LoopRecord(NamedTuple):
    """Followed by the body, perhaps "continue" and the continue list, and "end"."""

    id: int
    notes: Notes = NO_NOTES


Mark = Literal["else", "continue", "end"]
NodeRecord = BlockRecord | IfRecord | LoopRecord | Mark


class Param(NamedTuple):
    bit_size: int = 32
    num_components: int = 1
    name: str = ""  # "return" for the pointer that takes the result


class FunctionRecord(NamedTuple):
    id: int
    name: str
    params: tuple[Param, ...]
    flags: tuple[str, ...]  # entrypoint, exported, ...
    locals: tuple[Variable, ...]
    body: tuple[NodeRecord, ...]  # empty if the function is only declared
    end_block: BlockRecord
    next_index: int
    structured: bool = True
    strays: tuple[InstrRecord, ...] = ()  # in a broken shader: used, but in no block


class Source(NamedTuple):
    """The program that a shader was compiled from; `Notes.line` points into it."""

    language: str
    name: str
    text: str


class Header(NamedTuple):
    info: tuple[tuple[str, str], ...] = ()  # the lines `key: value`
    structs: tuple[tuple[str, tuple[Member, ...]], ...] = ()
    source: Source | None = None


class Snapshot(NamedTuple):
    header: Header
    variables: tuple[Variable, ...]
    functions: tuple[FunctionRecord, ...]
    next_id: int
