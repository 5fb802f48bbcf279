"""Cursors: places between instructions."""

from nirlab.errors import EditError
from nirlab.ir.tree import Block, Body, Construct
from nirlab.ir.values import Instr


class Cursor:
    """The place just before the instruction `following`, or at the end of a block if it is None."""

    __slots__ = ("_block", "following")

    def __init__(self, block: Block, following: Instr | None = None) -> None:
        self._block = block
        self.following = following

    def __repr__(self) -> str:
        return f"before `{self.following!r}`" if self.following else f"the end of {self._block!r}"

    @property
    def block(self) -> Block:
        if self.following is None:
            return self._block
        if self.following.parent is None:
            raise EditError(f"the cursor stands {self!r}, which has been removed")
        return self.following.parent

    @classmethod
    def before(cls, thing: Instr | Block | Body | Construct) -> Cursor:
        """Before an instruction, an if or a loop; or at the start of a block or a list."""
        if isinstance(thing, Instr):
            return cls(thing.block, thing)
        if isinstance(thing, Construct):
            return cls(thing.before)
        block = thing.first if isinstance(thing, Body) else thing
        return cls(block, block.first)

    @classmethod
    def after(cls, thing: Instr | Block | Body | Construct) -> Cursor:
        """After an instruction, an if or a loop (past its phis); or at a block's or list's end."""
        if isinstance(thing, Instr):
            return cls(thing.block, thing.next)
        if isinstance(thing, Construct):
            return cls.after_phis(thing.after)
        return cls(thing.last if isinstance(thing, Body) else thing)

    @classmethod
    def after_phis(cls, block: Block) -> Cursor:
        phis = block.phis
        return cls(block, phis[-1].next if phis else block.first)

    @classmethod
    def before_jump(cls, block: Block) -> Cursor:
        """The last place in the block where an instruction still runs."""
        return cls(block, block.jump)
