"""Removes early returns, so that a function's body can be pasted into its caller.

    if %0 {                  if %0 {
        return                   @store_deref (&return, true)
    }                  =>    } else {
    %2 = ineg %1                 %2 = ineg %1
                             }

What follows a return must not run. Where it cannot simply move into the other branch, it is put
under a test of the flag `return`. Inside a loop, a return becomes a break. So it does in a function
where the tests would nest too deep: that gets a loop which runs once.

Mesa's tests the flag with the rest in the else branch; this one tests its negation.
"""

from collections import Counter

from nirlab.ir import Block, Builder, Construct, Cursor, Function, If, Loop, Metadata, Variable
from nirlab.ir.control_flow import delete, extract, insert_loop, reinsert, sink_rest
from nirlab.passes.base import function_pass
from nirlab.passes.nesting import with_room_to_sink
from nirlab.passes.scaffolding import Scaffolding


@function_pass(preserves=Metadata.NONE)
def lower_returns(impl: Function) -> bool:
    """Replace each return by a flag and ordinary control flow."""
    return remove_returns(impl)


def remove_returns(impl: Function) -> bool:
    returning = [block for block in impl.blocks if block.jump and block.jump.op == "return"]
    if not returning or not impl.structured:
        return False
    for block in reversed(returning):
        if block.next is not None:
            impl.explain("the code after the return in {} is unreachable", block)
            delete(extract(Cursor.after(block), Cursor.after(block.parent)))
    last = impl.body.last
    if last.jump and last.jump.op == "return":
        impl.explain("a return at the end of the function changes nothing")
        last.jump.remove()
    if early := [block for block in impl.blocks if block.jump and block.jump.op == "return"]:
        _remove_early_returns(impl, early)
    return True


def _remove_early_returns(impl: Function, blocks: list[Block]) -> None:
    holders = _count_returns(impl, blocks)
    outside_loops = [node for node in holders if not node.loop]
    if len(with_room_to_sink(impl, outside_loops)) < len(outside_loops):
        _wrap_in_loop(next(node for node in holders if node.owner is impl))

    impl.explain("a flag will say whether the function has returned")
    b = Builder(Cursor.before(impl.body))
    flag = b.local("return", "bool")
    b.store(flag, b.const(False))
    for block in blocks:
        assert block.jump is not None
        impl.explain("the return in {} sets the flag instead", block)
        b = Builder(Cursor.after(block), block.jump)
        block.jump.remove()
        b.store(flag, b.const(True))
        if block.loop:
            b.jump("break")

    one_sided = {
        node: staying
        for block in blocks
        if isinstance(node := block.owner, If) and holders[node] == 1
        for staying in node.bodies
        if staying is not block.parent and not staying.last.jump
    }
    for node in reversed(impl.inside_out):
        if node not in holders:
            continue
        if node.loop:
            if isinstance(node, Loop):
                _break_if_set(node, flag)
        elif node.after.next or Cursor.after(node).following:
            if isinstance(node, If) and node in one_sided:
                impl.explain("what follows {} runs only in the branch that does not return", node)
                sink_rest(node, one_sided[node])
            else:
                _guard_rest(node, flag)
    scaffolding = Scaffolding(impl)
    scaffolding.repair_dominance()
    scaffolding.take_down()


def _count_returns(impl: Function, blocks: list[Block]) -> dict[Construct, int]:
    """How many of `blocks` each if and loop holds, for those that hold any."""
    counts = Counter(block.owner for block in blocks)
    for node in impl.inside_out:
        counts[node.owner] += counts[node]
    return {node: counts[node] for node in impl.inside_out if counts[node]}


def _wrap_in_loop(first: Construct) -> None:
    body = first.impl.body
    first.impl.explain("tests of a flag would nest too deep, so the returns will leave a loop")
    rest = extract(Cursor.before(first), Cursor.after(body))
    loop = insert_loop(Cursor.after(body))
    reinsert(rest, Cursor.after(loop.body))
    if not loop.body.last.jump:
        Builder(Cursor.after(loop.body)).jump("break")


def _break_if_set(loop: Loop, flag: Variable) -> None:
    loop.impl.explain("a return from {} has to leave the loop around it too", loop)
    b = Builder(Cursor.after(loop))
    with b.if_(b.load(flag)):
        b.jump("break")


def _guard_rest(node: Construct, flag: Variable) -> None:
    node.impl.explain("what follows {} runs only if the function has not returned", node)
    b = Builder(Cursor.after(node))
    with b.if_(b.inot(b.load(flag))) as guard:
        sink_rest(guard, guard.then_body)
