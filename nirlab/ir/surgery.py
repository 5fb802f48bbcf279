"""The primitives that reshape the control-flow tree. Each does one thing and emits one event.

They leave phis and metadata alone. Passes use `control_flow`, which is built on them.
"""

from nirlab.ir.function import Function
from nirlab.ir.readonly import write
from nirlab.ir.records import BlockRecord, NodeRecord
from nirlab.ir.snapshot import thaw_body
from nirlab.ir.tree import Block, Body, If, Loop, Node
from nirlab.ir.values import Instr, join


def build_region(impl: Function, records: tuple[NodeRecord, ...], values: dict[int, Instr]) -> Body:
    """Make new nodes, in a list of their own. `values` holds those that they use, by id."""
    first = records[0]
    assert not isinstance(first, str)
    impl.journal.emit("build_region", impl.id, first.id, (records,), 0)
    return thaw_body(records, impl, values)


def split(block: Block, first_moved: Instr | None, new_id: int) -> Block:
    """Move the instructions from `first_moved` on into a new block just after `block`."""
    impl = block.impl
    impl.journal.emit("split", impl.id, block.id, (first_moved and first_moved.id, new_id))
    tail = thaw_body(
        [BlockRecord(new_id, (), block.notes._replace(origin=block.id))], impl, {}
    ).first
    _splice(tail, tail, block.parent, block, block.next)
    if first_moved is not None:
        _move_instrs(block, first_moved, tail)
    return tail


def stitch(block: Block, absorbed: Block) -> None:
    """Move the instructions of the next block to the end of `block`, and drop that block."""
    block.impl.journal.emit("stitch", block.impl.id, block.id, (absorbed.id,))
    if absorbed.first is not None:
        _move_instrs(absorbed, absorbed.first, block)
    _cut(absorbed, absorbed)


def extract(first: Node, last: Node) -> Body:
    """Take a run of nodes out of their list, into a list of their own."""
    first.impl.journal.emit("extract", first.impl.id, first.id, (last.id,))
    return _cut(first, last)


def reinsert(body: Body, previous: Node) -> None:
    """Move all of an extracted list's nodes to just after `previous`."""
    previous.impl.journal.emit("reinsert", previous.impl.id, body.first.id, (previous.id,))
    _splice(body.first, body.last, previous.parent, previous, previous.next)
    join(body, None, None)


def delete(body: Body) -> None:
    """Drop an extracted list: nothing in it counts as a use any more."""
    impl = body.first.impl
    impl.journal.emit("delete", impl.id, body.first.id, (), 0)
    for node in body.walk():
        if isinstance(node, If):
            node.condition._unlink()
        elif isinstance(node, Block):
            for instr in node.instrs:
                write(instr, "parent", None)
                for src in instr.srcs:
                    src._unlink()
            join(node, None, None)
            node._touch()
    join(body, None, None)


def set_continue(loop: Loop, body: Body | None) -> None:
    """Make an extracted list the loop's continue list, or leave the loop without one."""
    loop.impl.journal.emit("set_continue", loop.impl.id, loop.id, (body and body.first.id,))
    if loop.continue_body is not None:
        write(loop.continue_body, "owner", None)
    if body is not None:
        write(body, "owner", loop)
    write(loop, "continue_body", body)
    loop.impl._derived.clear()


def _move_instrs(source: Block, first: Instr, target: Block) -> None:
    last = source.last
    join(source, first.prev, None)
    join(target, target.last, first)
    write(target, "last", last)
    instr: Instr | None = first
    while instr is not None:
        write(instr, "parent", target)
        instr = instr.next
    source._touch()
    target._touch()


def _cut(first: Node, last: Node) -> Body:
    join(first.parent, first.prev, last.next)
    body = Body(None)
    _splice(first, last, body, None, None)
    return body


def _splice(first: Node, last: Node, body: Body, previous: Node | None, after: Node | None) -> None:
    join(body, previous, first)
    join(body, last, after)
    node: Node | None = first
    while node is not None and node is not after:
        write(node, "parent", body)
        node = node.next
    first.impl._derived.clear()
