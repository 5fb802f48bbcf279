"""Editing control flow, with the phis kept right.

To move code, `extract` it and `reinsert` it. To copy it, see `cloning`. Jumps are added and
removed like other instructions.
"""

from dataclasses import dataclass, field
from typing import cast

from nirlab.errors import EditError
from nirlab.ir import surgery
from nirlab.ir.cursor import Cursor
from nirlab.ir.instrs import Phi, new_undef, repair_phis
from nirlab.ir.metadata import Metadata
from nirlab.ir.records import BlockRecord, IfRecord, LoopRecord, NodeRecord
from nirlab.ir.tree import Block, Body, Construct, If, Loop
from nirlab.ir.values import Instr, Src, Value

_FEW = 8  # So few instructions are not worth a split and its stitches.


@dataclass
class Region:
    """Code that is outside the function for now. It has to be reinserted or deleted."""

    body: Body
    # For each block that jumps out of the region, the phis that still hold a source from it.
    exits: dict[Block, list[Phi]] = field(default_factory=dict)
    # For a clone: the copy of each original instruction.
    copies: dict[Instr, Instr] = field(default_factory=dict)
    same_loop: bool = False  # as given to `extract`


def split(cursor: Cursor) -> Block:
    """Split a block in two and return the second half. The phis stay in the first.

    Two blocks may not stay side by side: put something between them, or stitch them.
    """
    block, first_moved = cursor.block, cursor.following
    if isinstance(first_moved, Phi):
        first_moved = Cursor.after_phis(block).following
    tail = surgery.split(block, first_moved, block.impl.journal.new_id())
    if block.jump is None:
        _hand_over_edges(block, tail, tail.successors)
    else:
        repair_phis(tail, ())
    return tail


def stitch(block: Block) -> None:
    """Join a block and the block that follows it directly."""
    absorbed = block.next
    if not isinstance(absorbed, Block):
        raise EditError(f"no block follows {block!r} directly, so there is nothing to stitch")
    if block.jump is not None and absorbed.first is not None:
        raise EditError(f"`{absorbed.first!r}` would follow the `{block.jump.op}` in {block!r}")
    successors = absorbed.successors
    if block.jump is None:
        _hand_over_edges(absorbed, block, successors)
    else:
        _drop_sources(absorbed, [phi for successor in successors for phi in successor.phis])
    surgery.stitch(block, absorbed)


def insert_if(cursor: Cursor, condition: Value) -> If:
    """Split the block at `cursor` and put an if with two empty branches between the halves."""
    impl = cursor.block.impl
    if condition.impl is not impl:
        impl.refuse_foreign(condition)
    id, then_id, else_id = (impl.journal.new_id() for _ in range(3))
    branches: list[NodeRecord] = [BlockRecord(then_id), "else", BlockRecord(else_id)]
    return cast(If, _insert(cursor, (IfRecord(id, condition.id), *branches, "end"), [condition]))


def insert_loop(cursor: Cursor) -> Loop:
    """Split the block at `cursor` and put an empty loop between the halves."""
    new_id = cursor.block.impl.journal.new_id
    return cast(Loop, _insert(cursor, (LoopRecord(new_id()), BlockRecord(new_id()), "end"), []))


def add_continue_list(loop: Loop) -> Body:
    """Give a loop whose header has no phis an empty continue list."""
    impl = loop.impl
    if loop.continue_body is not None or loop.header.phis:
        raise EditError(f"{loop!r} has a continue list already, or phis in its header")
    body = surgery.build_region(impl, (BlockRecord(impl.journal.new_id()),), {})
    surgery.set_continue(loop, body)
    impl.invalidate(Metadata.ALL, "adding a continue list")
    return body


def remove_continue_list(loop: Loop) -> None:
    """Remove the empty continue list of a loop whose header has no phis."""
    body = loop.continue_body
    if body is None or not body.is_empty or loop.header.phis:
        raise EditError(f"{loop!r} needs an empty continue list, and no phis in its header")
    surgery.set_continue(loop, None)
    surgery.delete(body)
    loop.impl.invalidate(Metadata.ALL, "removing a continue list")


def extract(
    begin: Cursor | Construct | Body, end: Cursor | None = None, *, same_loop: bool = False
) -> Region:
    """Take out the code between two cursors of one list; or an if, a loop or a list's contents.

    The phis after an if or a loop go with it. Those that start the first block stay.
    All metadata is thrown away. `same_loop` promises to reinsert the code in the loop that it is
    in now: each jump then leads where it did, and the code need not be searched for them.
    """
    if not isinstance(begin, Cursor):
        return extract(Cursor.before(begin), Cursor.after(begin), same_loop=same_loop)
    if end is None:
        raise EditError("extracting from a cursor needs a second cursor to stop at")
    begin, end = (
        Cursor.after_phis(place.block) if isinstance(place.following, Phi) else place
        for place in (begin, end)
    )
    _check_order(begin, end)
    head, first, last = begin.block, *_isolate(begin, end)
    exits = {} if same_loop else find_exits(first, last)  # by their edges, so before those are gone
    region = Region(surgery.extract(first, last), exits, same_loop=same_loop)
    head.impl.invalidate(Metadata.ALL, "extracting control flow")
    stitch(head)
    return region


def reinsert(region: Region, cursor: Cursor) -> Cursor:
    """Put a region at `cursor`, and return the place just after it.

    A jump that now leads elsewhere takes its sources out of the old phis, and gives the new
    ones undefs.
    """
    body, head = _unspent(region), cursor.block
    first, last = body.first, body.last
    if first.impl is not head.impl:
        head.impl.refuse_foreign(first)
    if [head, *head.ancestors][-1].parent is body:
        raise EditError("a region cannot be reinserted inside itself")
    if isinstance(cursor.following, Phi):
        cursor = Cursor.after_phis(head)
    if body.is_empty or (first is last and not last.jump and _is_quicker_to_move(first, cursor)):
        for instr in first.instrs:
            instr.move(cursor)
        surgery.delete(body)
        return cursor
    if last.jump and cursor.following:
        raise EditError(f"`{cursor.following!r}` would follow the region's `{last.jump.op}`")
    if head.jump and not cursor.following and first.first:
        raise EditError(f"the region would follow the `{head.jump.op}` in {head!r}")
    split(cursor)
    jumping = [] if region.same_loop else _leaving_blocks(first, last)
    surgery.reinsert(body, head)
    for block in jumping:
        left = [phi for phi in region.exits.get(block, ()) if phi.parent not in block.successors]
        _drop_sources(block, left)
        repair_phis(block, ())
    if jumping:
        head.impl.invalidate(Metadata.ALL, "reinserting a jump")
    head.impl.invalidate(Metadata.INSTR_INDEX, "reinserting code")
    stitch(last)
    stitch(head)
    return Cursor(head if last is first else last, cursor.following)


def sink_rest(node: If, branch: Body) -> None:
    """Move all that follows an if, in its list, to the end of the one branch that leads there.

    The phis after the if become their values from that branch. All metadata is thrown away.
    """
    if branch.owner is not node or branch.last.jump:
        raise EditError(f"the code after `{node!r}` can only join a branch of it that has no jump")
    for phi in node.after.phis:
        phi.replace_with(phi.value_from(branch.last))
    # Unlike `extract`, this need not search the code for jumps: each still leads where it did.
    first, last = _isolate(Cursor.after(node), Cursor.after(node.parent))
    rest, head = surgery.extract(first, last), branch.last
    node.impl.invalidate(Metadata.ALL, "extracting control flow")
    stitch(node.after)
    surgery.reinsert(rest, head)
    stitch(head)


def delete(code: Region | Construct | Body) -> None:
    """Delete a region, an if, a loop or a list's contents. Uses left outside become undefs."""
    region = code if isinstance(code, Region) else extract(code)
    body = _unspent(region)
    lost = {block.id for block in region.exits}
    for phi in dict.fromkeys(phi for phis in region.exits.values() for phi in phis):
        if phi.parent is not None:
            phi.set_srcs([src for src in phi.srcs if src.tag not in lost])
    instrs = [instr for block in body.blocks for instr in block.instrs]
    surgery.delete(body)
    for instr in instrs:
        if instr.use_count:
            instr.rewrite_uses(new_undef(instr.impl, instr.bit_size, instr.num_components))


def find_exits(first: Block, last: Block) -> dict[Block, list[Phi]]:
    """For each block that jumps out of a run of nodes, the phis that it jumps to."""
    return {
        block: target.phis for block in _leaving_blocks(first, last) for target in block.successors
    }


def _leaving_blocks(first: Block, last: Block) -> list[Block]:
    """Loops are not searched: only a return leaves one, and that leads to no phi."""
    found = []
    runs = [(first, last)]
    for block, end in runs:
        while True:
            if block.jump:
                found.append(block)
            if block is end:
                break
            node = cast(Construct, block.next)
            if isinstance(node, If):
                runs += [(body.first, body.last) for body in node.bodies]
            block = node.after
    return found


def _is_quicker_to_move(block: Block, cursor: Cursor) -> bool:
    """Whether to take a block's instructions to `cursor` one by one.

    A split moves all that follows the cursor: for many pieces in one block, quadratic time.
    """
    following = cursor.following
    for _ in block.instrs[_FEW:]:
        following = following and following.next
    return following is not None


def _insert(cursor: Cursor, records: tuple[NodeRecord, ...], used: list[Value]) -> object:
    block = cursor.block
    if not block.impl.structured:
        raise EditError(f"{block.impl.name} is made of gotos, so it cannot hold an if or a loop")
    split(cursor)
    body = surgery.build_region(block.impl, records, {value.id: value for value in used})
    surgery.reinsert(body, block)
    return block.next


def _isolate(begin: Cursor, end: Cursor) -> tuple[Block, Block]:
    """Split at both cursors. Returns the first and the last block between them."""
    head, last = begin.block, end.block
    is_empty = head is last and begin.following is end.following
    split(end)
    first = split(Cursor(head, None if is_empty else begin.following))
    return first, first if head is last else last


def _check_order(begin: Cursor, end: Cursor) -> None:
    if begin.block is end.block:
        instr = begin.following
        while instr is not None and instr is not end.following:
            instr = instr.next
        in_order = instr is end.following
    else:
        node = begin.block.next
        while node is not None and node is not end.block:
            node = node.next
        in_order = node is not None
    if not in_order or not begin.block.impl.structured:
        raise EditError(
            f"cannot extract from {begin!r} to {end!r}: the cursors must be in order, "
            "in one list of a structured function"
        )


def _unspent(region: Region) -> Body:
    if region.body.first is None:
        raise EditError("this region has been reinserted or deleted already")
    return region.body


def _hand_over_edges(old: Block, new: Block, successors: tuple[Block, ...]) -> None:
    for successor in successors:
        for phi in successor.phis:
            if src := phi.src_from(old):
                src.set(Src(src.value, new.id))


def _drop_sources(predecessor: Block, phis: list[Phi]) -> None:
    for phi in phis:
        if phi.parent is not None:
            phi.drop_incoming(predecessor)
