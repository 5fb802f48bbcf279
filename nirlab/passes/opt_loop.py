"""Puts loops in the shape that loop analysis understands: exits at the top level, no continues.

    loop {                             loop {
        if %0 {                            if %0 { } else { break }
            if %1 { continue }   =>        if %1 { } else { BODY }
            BODY                       }
        } else { break }
    }

Mesa's also peels a first iteration that ends in a break, and merges terminators.
"""

from itertools import pairwise

from nirlab.ir import Block, Body, Builder, Cursor, Function, If, Loop, Metadata, Phi, Value
from nirlab.ir.control_flow import extract, reinsert
from nirlab.passes.base import function_pass
from nirlab.passes.scaffolding import Scaffolding


@function_pass(preserves=Metadata.NONE)
def opt_loop(impl: Function) -> bool:
    """Move code out of the ifs that break, merge breaks, and remove continues."""
    scaffolding = Scaffolding(impl)
    progress = False
    for node in reversed(impl.ifs):
        progress |= _merge_breaks(node, scaffolding)
    for construct in impl.inside_out:
        if isinstance(construct, If):
            progress |= _hoist_other_branch(construct)
        elif construct.continue_body is None:
            progress |= _remove_continues(construct)
    if progress:
        scaffolding.repair_dominance()
        scaffolding.take_down()
    return progress


def _ends_in(body: Body) -> str:
    return body.last.jump.op if body.last.jump else ""


def _is_last(node: If) -> bool:
    return node.after.next is None and Cursor.after(node).following is None


def _merge_breaks(node: If, scaffolding: Scaffolding) -> bool:
    """If every way through an if and the rest of its list ends in a break, one break will do."""
    if _ends_in(node.parent) == "break" and not node.before.jump:
        _sink_rest(node, "break")
    loop = node.loop
    if loop is None or any(_ends_in(body) != "break" for body in node.bodies) or not _is_last(node):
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
            stays = phi.src_from(staying.last)
            phi.replace_with(
                stays.value
                if stays
                else Builder.before(phi).undef(phi.bit_size, phi.num_components)
            )
        reinsert(extract(staying), Cursor.after(node))
        return True
    return False


def _remove_continues(loop: Loop) -> bool:
    """Remove the continues that end a list whose end is the end of an iteration."""
    progress = False
    tails = [loop.body]
    for body in tails:
        for node in reversed([node for node in body if isinstance(node, If)]):
            _sink_rest(node, "continue")
        if _ends_in(body) == "continue":
            loop.impl.explain("the continue in {} leads where control goes anyway", body.last)
            _fall_through(body.last, loop)
            progress = True
        last = body.last.prev
        if isinstance(last, If) and _is_last(last):
            tails += last.bodies
    return progress


def _sink_rest(node: If, jump: str) -> None:
    """What follows an if with a branch that jumps runs only after the other branch."""
    for leaving, staying in (node.bodies, node.bodies[::-1]):
        if _ends_in(leaving) == jump and not _ends_in(staying) and not _is_last(node):
            node.impl.explain("one branch of {} jumps, so what follows joins the other", node)
            for phi in node.after.phis:
                phi.replace_with(phi.value_from(staying.last))
            rest = extract(Cursor.after(node), Cursor.after(node.parent))
            reinsert(rest, Cursor.after(staying))


def _fall_through(block: Block, loop: Loop) -> None:
    """Remove a continue. Its values now reach the header through a phi after each if."""
    carried = {phi: phi.value_from(block) for phi in loop.header.phis}
    assert block.jump is not None
    block.jump.remove()
    path = [block]
    while isinstance(owner := path[-1].owner, If):
        path.append(owner.after)
    b = Builder(Cursor.after(block))
    for phi, value in carried.items():
        # Back from the header: what each join received along the paths that were there already.
        received: dict[Block, dict[Block, Value]] = {}
        arriving = phi.value_from(path[-1])
        for join, previous in pairwise(reversed(path)):
            if isinstance(arriving, Phi) and arriving.block is join:
                received[join] = arriving.incoming
            else:
                received[join] = dict.fromkeys(join.predecessors, arriving)
            arriving = received[join][previous]
        for previous, join in pairwise(path):
            value = b.phi(join, {**received[join], previous: value})
        phi.set_incoming(path[-1], value)
