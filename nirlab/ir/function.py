"""A function: its body, its locals, and the metadata that it keeps."""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from nirlab.errors import EditError, MetadataError
from nirlab.ir.events import ClosedJournal, Journal, Reason
from nirlab.ir.metadata import Metadata
from nirlab.ir.readonly import ReadOnly, write
from nirlab.ir.records import Param
from nirlab.ir.tree import Block, Body, If, Loop, Node
from nirlab.ir.values import Instr
from nirlab.ir.variables import Variable
lazy from nirlab.ir.cloning import clone_function
lazy from nirlab.ir.printer import format_function
lazy from nirlab.ir.shader import Shader

_NAMED_BY_ID = (Instr, Node)


class Function(ReadOnly):
    """NIR's function and its implementation in one; hence the usual name, `impl`."""

    __slots__ = (
        *("id", "shader", "journal", "name", "params", "flags", "structured", "body", "end_block"),
        *("next_index", "blocks_by_id", "_locals", "_derived", "_results", "_invalidated_by"),
    )
    id: int
    shader: Shader
    journal: Journal
    name: str
    params: tuple[Param, ...]
    flags: tuple[str, ...]
    structured: bool  # False: a flat list of blocks that end in gotos
    body: Body
    end_block: Block  # always empty, and in no list
    next_index: int
    blocks_by_id: dict[int, Block]
    _locals: dict[int, Variable]
    _derived: dict[Callable[[Function], Any], Any]  # emptied when blocks or edges change
    _results: dict[Metadata, Any]  # a table for each analysis that is valid
    _invalidated_by: dict[Metadata, str]

    def __repr__(self) -> str:
        return f"<function {self.name}>"

    def __str__(self) -> str:
        return format_function(self)

    @property
    def is_defined(self) -> bool:
        return self.body.first is not None

    @property
    def locals(self) -> tuple[Variable, ...]:
        return tuple(self._locals.values())

    @property
    def start_block(self) -> Block:
        return self.body.first

    @property
    def blocks(self) -> tuple[Block, ...]:
        """The blocks in source order, without the end block."""
        return self.derived(_list_blocks)

    @property
    def instrs(self) -> Iterator[Instr]:
        """The instructions in source order. One that is removed before its turn is skipped."""
        for instr in [instr for block in self.blocks for instr in block.instrs]:
            if instr.parent is not None:
                yield instr

    @property
    def ifs(self) -> list[If]:
        return [block.next for block in self.blocks if isinstance(block.next, If)]

    @property
    def loops(self) -> list[Loop]:
        return [block.next for block in self.blocks if isinstance(block.next, Loop)]

    @property
    def inside_out(self) -> list[If | Loop]:
        """The ifs and loops in the order that they end: each after those inside it."""
        return [block.prev for block in self.blocks if isinstance(block.prev, (If, Loop))]

    def derived[Derived](self, compute: Callable[[Function], Derived]) -> Derived:
        """`compute(self)`, for what follows from the blocks and edges alone.

        This only saves work. Unlike metadata it cannot go stale, and no pass can tell it is kept.
        """
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        result: Derived = self._derived[compute]
        return result

    def block_labels(self) -> dict[int, str]:
        """What the text calls each block, by id. It neither needs nor touches metadata."""
        blocks = (*self.blocks, self.end_block)
        return {block.id: f"b{position}" for position, block in enumerate(blocks)}

    def clone(self, name: str | None = None, shader: Shader | None = None) -> Function:
        """Add a copy of this function, with new ids, to its shader or to another."""
        return clone_function(self, shader or self.shader, name)

    def explain(self, template: str, *parts: object) -> None:
        """Say why the next edits are made: `impl.explain("{} is never used", instr)`."""
        journal = self.journal
        if journal.events is not None:
            named = []
            for part in parts:
                named.append(part.id if isinstance(part, _NAMED_BY_ID) else str(part))
            journal.reason = tuple.__new__(Reason, (template, tuple(named), len(journal.events)))

    def renumber(self) -> bool:
        """Number the values from 0 in source order. Returns whether any number changed."""
        values = [instr for instr in self.instrs if instr.has_result]
        changed = any(value.index != index for index, value in enumerate(values))
        if changed or self.next_index != len(values):
            self.journal.emit("renumber", self.id, self.id, (), changed)
            write(self, "next_index", len(values))
            for index, value in enumerate(values):
                if value.index != index:
                    write(value, "index", index)
                    value._touch()
        if changed:
            # NIR's live sets are bit sets over these numbers.
            self.invalidate(Metadata.LIVE_DEFS, "renumbering the values")
        return changed

    @property
    def valid_metadata(self) -> Metadata:
        return Metadata(sum(self._results))

    def preserve(self, flags: Metadata) -> None:
        """End a pass: keep the metadata in `flags`, if it is valid, and free the rest."""
        if not isinstance(flags, Metadata):
            raise MetadataError(f"preserve() takes Metadata flags, not {flags!r}")
        self.journal.reason = None
        self.journal.emit("preserve", self.id, self.id, (flags,), 0)
        self._results.pop(Metadata.NOT_PROPERLY_RESET, None)
        if any(not int(flag) & int(flags) for flag in self._results):
            self.invalidate(Metadata.ALL & ~flags, f"preserve({flags})")

    def invalidate(self, flags: Metadata, cause: str) -> None:
        """Free the metadata in `flags`. `cause` completes "it was invalidated by ..."."""
        lost = [flag for flag in self._results if int(flag) & int(flags)]
        if lost:
            if self.journal.pass_name:
                cause = f"{cause} in {self.journal.pass_name}"
            self.journal.emit("invalidate", self.id, self.id, (Metadata(sum(lost)), cause), 0)
            for flag in lost:
                del self._results[flag]
                self._invalidated_by[flag] = cause

    def metadata(self, flag: Metadata) -> Any:
        """The result of one analysis, which has to be valid."""
        if flag in self._results:
            return self._results[flag]
        cause = self._invalidated_by.get(flag)
        why = f"it was invalidated by {cause}" if cause else "it has not been computed"
        raise MetadataError(
            f"{flag} is not valid in {self.name}: {why}. "
            f"Call require(impl, Metadata.{flag.name}) first"
        )

    def look_up(self, flag: Metadata, node: Instr | Node) -> Any:
        """What one analysis says about one node."""
        try:
            return self._results[flag][node]
        except KeyError:
            self.metadata(flag)
            raise MetadataError(
                f"{flag} is marked valid but knows nothing of {node!r}, so it is stale. "
                "Call impl.preserve(Metadata.NONE) after changing control flow, then require it"
            ) from None

    def refuse_foreign(self, node: Instr | Node) -> NoReturn:
        for journal in (self.journal, node.impl.journal):
            if isinstance(journal, ClosedJournal):
                journal.emit("", self.id, node.id)
        raise EditError(f"`{node!r}` belongs to another function or shader than this {self.name}")


def _list_blocks(impl: Function) -> tuple[Block, ...]:
    return tuple(impl.body.blocks)
