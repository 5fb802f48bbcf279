"""The control-flow tree: lists of blocks, ifs and loops.

A list starts and ends with a block, and has a block between any two ifs or loops. Edges are not
stored. They follow from the tree and its jumps, so no edit can leave them wrong.
"""

from collections.abc import Iterable, Iterator
from typing import Any, cast

from nirlab.errors import EditError
from nirlab.ir.instrs import Jump, Phi
from nirlab.ir.metadata import Metadata
from nirlab.ir.readonly import ReadOnly, write
from nirlab.ir.records import BlockRecord, Mark, Notes
from nirlab.ir.values import Instr, Src, Value
lazy from nirlab.analysis.loops import LoopInfo
lazy from nirlab.ir.function import Function


class Body(ReadOnly):
    """A list of nodes: a function's body, a branch of an if, or part of a loop."""

    __slots__ = ("first", "last", "owner")
    owner: Function | If | Loop | None  # None while the list is extracted
    first: Block
    last: Block

    def __init__(self, owner: Function | If | Loop | None) -> None:
        write(self, "owner", owner)
        write(self, "first", None)
        write(self, "last", None)

    def __iter__(self) -> Iterator[Node]:
        """The nodes directly in this list."""
        node: Node | None = self.first
        while node is not None:
            yield node
            node = node.next

    @property
    def is_empty(self) -> bool:
        return self.first is self.last and self.first.first is None

    def walk(self) -> Iterator[Node | Mark]:
        """Everything in the list, in source order, with marks where the text has braces."""
        pending: list[Node | Mark | None] = [self.first]
        while pending:
            node = pending.pop()
            while isinstance(node, Block):
                yield node
                node = node.next
            if node is None:
                continue
            yield node
            if isinstance(node, If):
                pending += (node.next, "end", node.else_body.first, "else", node.then_body.first)
            elif isinstance(node, Loop):
                pending += (node.next, "end")
                if node.continue_body is not None:
                    pending += (node.continue_body.first, "continue")
                pending.append(node.body.first)

    @property
    def blocks(self) -> list[Block]:
        """The blocks at any depth, in source order."""
        return [node for node in self.walk() if isinstance(node, Block)]


class NodeFields:
    __slots__ = ("id", "impl", "next", "notes", "parent", "prev")
    id: int
    impl: Function
    notes: Notes
    parent: Body
    prev: Node | None
    next: Node | None


class Node(NodeFields, ReadOnly):
    """A block, an if or a loop."""

    __slots__ = ()

    @property
    def owner(self) -> Function | If | Loop | None:
        """What this node is directly inside."""
        return self.parent.owner

    @property
    def ancestors(self) -> Iterator[If | Loop]:
        """The ifs and loops around this node, innermost first."""
        owner = self.parent.owner
        while isinstance(owner, (If, Loop)):
            yield owner
            owner = owner.parent.owner

    @property
    def loop(self) -> Loop | None:
        """The innermost loop around this node."""
        body, passed, known = self.parent, [], self.impl.derived(_loops_around)
        while isinstance(body.owner, If) and body not in known:
            passed.append(body)
            body = body.owner.parent
        loop = body.owner if isinstance(body.owner, Loop) else known.get(body)
        for body in passed:
            known[body] = loop
        return loop

    @property
    def is_attached(self) -> bool:
        """Whether the node is in its function: not extracted, deleted or stitched away."""
        outermost = [self, *self.ancestors][-1]
        return outermost.parent.owner is not None

    def set(self, *, notes: Notes) -> None:
        if notes != self.notes:
            self.impl.journal.emit("set_field", self.impl.id, self.id, ("notes", notes))
            write(self, "notes", notes)
            self._touch()

    def _touch(self) -> None:
        """Forget whatever is cached about the node's contents."""


class BlockFields(NodeFields):
    """A block while it is being filled in; changing its class to `Block` seals it."""

    __slots__ = ("_instrs", "_record", "first", "last")
    first: Instr | None
    last: Instr | None
    _instrs: tuple[Instr, ...] | None
    _record: BlockRecord | None


class Block(BlockFields, Node):
    """Instructions that run one after another: phis first, and at most one jump, last."""

    __slots__ = ()

    def __repr__(self) -> str:
        return self.impl.block_labels().get(self.id, "a block outside the function")

    @property
    def instrs(self) -> tuple[Instr, ...]:
        """The instructions as they are now. Safe to edit while looping."""
        instrs = self._instrs
        if instrs is None:
            found = []
            instr = self.first
            while instr is not None:
                found.append(instr)
                instr = instr.next
            instrs = tuple(found)
            write(self, "_instrs", instrs)
        return instrs

    @property
    def phis(self) -> list[Phi]:
        phis = []
        instr = self.first
        while isinstance(instr, Phi):
            phis.append(instr)
            instr = instr.next
        return phis

    @property
    def jump(self) -> Jump | None:
        return self.last if isinstance(self.last, Jump) else None

    @property
    def successors(self) -> tuple[Block, ...]:
        """Where control goes next. Before an if: the then block, and the else block."""
        if isinstance(self.last, Jump):
            return self._jump_targets(self.last)
        following, owner = self.next, self.parent.owner
        if isinstance(following, If):
            return following.then_body.first, following.else_body.first
        if isinstance(following, Loop):
            return (following.header,)
        if isinstance(following, Block):  # between a split and what comes of it
            return (following,)
        if isinstance(owner, If):
            return (owner.after,)
        if isinstance(owner, Loop):
            return (owner.continue_target if self.parent is owner.body else owner.header,)
        return () if owner is None or self is owner.end_block else (owner.end_block,)

    def _jump_targets(self, jump: Jump) -> tuple[Block, ...]:
        if jump.attrs:
            # Mesa lists the target for false first.
            return tuple(dict.fromkeys(self.impl.blocks_by_id[id] for id in reversed(jump.attrs)))
        if jump.op not in ("break", "continue"):
            return (self.impl.end_block,)
        loop = self.loop
        if loop is None:
            return ()
        return (loop.after if jump.op == "break" else loop.continue_target,)

    @property
    def predecessors(self) -> tuple[Block, ...]:
        """Where control comes from, in source order."""
        previous, owner = self.prev, self.parent.owner
        if self is self.impl.end_block or not self.impl.structured:
            nearby = list(self.impl.blocks)
        elif isinstance(previous, If):
            nearby = [previous.then_body.last, previous.else_body.last]
        elif isinstance(previous, Loop):
            nearby = previous.blocks
        elif isinstance(previous, Block):
            nearby = [previous]
        elif isinstance(owner, If):
            nearby = [owner.before]
        else:
            nearby = [owner.before, *owner.blocks] if isinstance(owner, Loop) else []
        return tuple([block for block in nearby if self in block.successors])

    @property
    def index(self) -> int:
        """The block's place in source order. Needs `Metadata.BLOCK_INDEX`."""
        return cast(int, self.impl.look_up(Metadata.BLOCK_INDEX, self))

    @property
    def idom(self) -> Block | None:
        """The immediate dominator; None for the start block and unreachable blocks."""
        return cast("Block | None", self._dominance.idom)

    @property
    def dom_children(self) -> tuple[Block, ...]:
        """The blocks whose immediate dominator this is."""
        return cast("tuple[Block, ...]", self._dominance.children)

    @property
    def frontier(self) -> tuple[Block, ...]:
        """The dominance frontier: the first blocks on any path from here not dominated strictly."""
        return cast("tuple[Block, ...]", self._dominance.frontier)

    @property
    def is_reachable(self) -> bool:
        return self.idom is not None or self is self.impl.start_block

    def dominates(self, other: Block) -> bool:
        """Whether every path to `other` passes through this block. Needs `Metadata.DOMINANCE`."""
        mine, theirs = self._dominance, other._dominance
        return bool(mine.enter <= theirs.enter and theirs.leave <= mine.leave)

    @property
    def _dominance(self) -> Any:
        return self.impl.look_up(Metadata.DOMINANCE, self)

    @property
    def live_in(self) -> tuple[Value, ...]:
        """The values that are live on entry, by index. Needs `Metadata.LIVE_DEFS`."""
        return _by_index(self.impl.look_up(Metadata.LIVE_DEFS, self).live_in)

    @property
    def live_out(self) -> tuple[Value, ...]:
        return _by_index(self.impl.look_up(Metadata.LIVE_DEFS, self).live_out)

    def record(self) -> BlockRecord:
        record = self._record
        if record is None:
            instrs = tuple([instr._record or instr.record() for instr in self.instrs])
            record = BlockRecord(self.id, instrs, self.notes)
            write(self, "_record", record)
        return record

    def _touch(self) -> None:
        if self._instrs is not None:
            write(self, "_instrs", None)
        if self._record is not None:
            write(self, "_record", None)


class Construct(Node):
    """An if or a loop."""

    __slots__ = ()

    @property
    def bodies(self) -> tuple[Body, ...]:
        raise NotImplementedError

    @property
    def before(self) -> Block:
        return self._neighbour(self.prev)

    @property
    def after(self) -> Block:
        return self._neighbour(self.next)

    @property
    def blocks(self) -> list[Block]:
        """The blocks inside, at any depth, in source order."""
        return [block for body in self.bodies for block in body.blocks]

    def _neighbour(self, node: Node | None) -> Block:
        if not isinstance(node, Block):
            raise EditError(f"`{self!r}` has no block beside it: it is not in a function")
        return node


class If(Construct):
    __slots__ = ("else_body", "srcs", "then_body")
    srcs: tuple[Src, ...]
    then_body: Body
    else_body: Body

    def __repr__(self) -> str:
        return f"if {self.condition!r}"

    @property
    def condition(self) -> Src:
        return self.srcs[0]

    @property
    def bodies(self) -> tuple[Body, ...]:
        return self.then_body, self.else_body

    @property
    def block(self) -> Block:
        """Where the condition is read."""
        return self.before


class Loop(Construct):
    """Repeats until a `break`."""

    __slots__ = ("body", "continue_body")
    body: Body
    continue_body: Body | None  # runs between one iteration and the next

    def __repr__(self) -> str:
        return f"the loop at {self.header!r}"

    @property
    def header(self) -> Block:
        return self.body.first

    @property
    def info(self) -> LoopInfo:
        """Terminators, induction variables and trip count. Needs `Metadata.LOOP_ANALYSIS`."""
        return cast("LoopInfo", self.impl.look_up(Metadata.LOOP_ANALYSIS, self))

    @property
    def continue_target(self) -> Block:
        return (self.continue_body or self.body).first

    @property
    def bodies(self) -> tuple[Body, ...]:
        return (self.body, self.continue_body) if self.continue_body else (self.body,)


def _loops_around(_: Function) -> dict[Body, Loop | None]:
    """Filled in as branches are asked about, so that a ladder of ifs is climbed once."""
    return {}


def _by_index(values: Iterable[Value]) -> tuple[Value, ...]:
    return tuple(sorted(values, key=lambda value: value.index))
