"""Puts loops in the shape that loop analysis understands: exits at the top level, no continues.

    loop {                             loop {
        if %0 {                            if %0 { } else { break }
            if %1 { continue }   =>        if %1 { } else { BODY }
            BODY                       }
        } else { break }
    }

Mesa's can also move a loop's opening exit test to the bottom, leaving a copy in front, and merges
terminators.
"""

from nirlab.ir import (
    Block,
    Body,
    Builder,
    Construct,
    Cursor,
    Function,
    If,
    Loop,
    Metadata,
    Phi,
    Value,
)
from nirlab.ir.control_flow import extract, reinsert, sink_rest
from nirlab.ir.instrs import make_undefined
from nirlab.passes.base import function_pass
from nirlab.passes.nesting import with_room_to_sink
from nirlab.passes.scaffolding import Scaffolding


@function_pass(preserves=Metadata.NONE)
def opt_loop(impl: Function) -> bool:
    """Move code out of the ifs that break, merge breaks, and remove continues."""
    if not impl.loops:
        return False
    scaffolding = Scaffolding(impl)
    progress = False
    sinkable = with_room_to_sink(impl, _ifs_with_jumps(impl))
    for node in reversed(impl.ifs):
        progress |= _merge_breaks(node, scaffolding, sinkable)
    for node in impl.ifs:  # From the outside in, so that each piece of code moves once.
        progress |= _hoist_other_branch(node)
    for loop in impl.inside_out:
        if isinstance(loop, Loop) and loop.continue_body is None:
            progress |= _remove_continues(loop, sinkable)
    if progress:
        scaffolding.repair_dominance()
        scaffolding.take_down()
    return progress


def _ifs_with_jumps(impl: Function) -> list[If]:
    """Those that have a branch which ends in a jump, or may come to."""
    owners = {block.owner for block in impl.blocks if block.jump}
    found = []
    for node in impl.inside_out:
        if isinstance(node, If) and node in owners:
            found.append(node)
            owners.add(node.owner)
    return found


def _ends_in(body: Body) -> str:
    return body.last.jump.op if body.last.jump else ""


def _is_last(node: If) -> bool:
    return node.after.next is None and Cursor.after(node).following is None


def _merge_breaks(node: If, scaffolding: Scaffolding, sinkable: set[Construct]) -> bool:
    """If every way through an if and the rest of its list ends in a break, one break will do."""
    if _ends_in(node.parent) == "break" and not node.before.jump and node in sinkable:
        _sink_rest(node, "break")
    both_break = all(_ends_in(body) == "break" for body in node.bodies)
    if not both_break or not _is_last(node) or (loop := node.loop) is None:
        return False
    scaffolding.park_phis(loop.after)
    node.impl.explain("both branches of {} break, so one break after it will do", node)
    for jump in [body.last.jump for body in node.bodies if body.last.jump]:
        jump.remove()
    Builder(Cursor.after(node.parent)).jump("break")
    return True


def _hoist_other_branch(node: If) -> bool:
    """After a branch that breaks, the other branch might as well follow the if."""
    for leaving, staying in (node.bodies, node.bodies[::-1]):
        if _ends_in(leaving) != "break" or staying.is_empty or node.before.jump:
            continue
        if _ends_in(staying) and not _is_last(node):
            continue
        node.impl.explain("one branch of {} breaks, so the other moves out after it", node)
        for phi in node.after.phis:
            if stays := phi.src_from(staying.last):
                phi.replace_with(stays.value)
            else:
                make_undefined(phi)
        reinsert(extract(staying, same_loop=True), Cursor.after(node))
        return True
    return False


def _remove_continues(loop: Loop, sinkable: set[Construct]) -> bool:
    """Remove the continues that end a tail: a list whose end is the end of an iteration."""
    tails: dict[Body, tuple[Body, ...]] = {}  # each with the branches of the if that it ends in
    pending = [loop.body]
    for body in pending:
        for node in reversed([node for node in body if isinstance(node, If) and node in sinkable]):
            _sink_rest(node, "continue")
        last, rest = body.last.prev, Cursor.after_phis(body.last).following
        is_bare = rest is None or rest.op == "continue"
        tails[body] = last.bodies if is_bare and isinstance(last, If) else ()
        pending += tails[body]
    jumps = [jump for body in tails if (jump := body.last.jump) and jump.op == "continue"]
    if not jumps:
        return False
    carried = {phi: _carried_values(phi, tails) for phi in loop.header.phis}
    continued = {jump.block.parent for jump in jumps}
    for jump in jumps:
        loop.impl.explain("the continue in {} leads where control goes anyway", jump.block)
        jump.remove()
    for body in reversed(tails):
        if continued.intersection(tails[body]):
            continued.add(body)
            _join(body.last, tails[body], carried)
    for phi, values in carried.items():
        phi.set_incoming(loop.body.last, values[loop.body])
    return True


def _sink_rest(node: If, jump: str) -> None:
    """What follows an if with a branch that jumps runs only after the other branch."""
    for leaving, staying in (node.bodies, node.bodies[::-1]):
        if _ends_in(leaving) == jump and not _ends_in(staying) and not _is_last(node):
            node.impl.explain("one branch of {} jumps, so what follows joins the other", node)
            sink_rest(node, staying)


def _carried_values(phi: Phi, tails: dict[Body, tuple[Body, ...]]) -> dict[Body, Value]:
    """What a header's phi receives by way of the end of each tail that leads to it."""
    direct = phi.incoming
    values = {body: direct[body.last] for body in tails if body.last in direct}
    for body, branches in tails.items():
        for branch in branches:
            if not branch.last.jump:
                values[branch] = value = values[body]
                if isinstance(value, Phi) and value.block is body.last:
                    values[branch] = value.value_from(branch.last)
    return values


def _join(block: Block, branches: tuple[Body, ...], carried: dict[Phi, dict[Body, Value]]) -> None:
    """The values that a continue took to the header now pass through a phi after each if."""
    for values in carried.values():
        incoming = {branch.last: values[branch] for branch in branches if not branch.last.jump}
        values[block.parent] = Builder(Cursor.after(block)).phi(block, incoming)
