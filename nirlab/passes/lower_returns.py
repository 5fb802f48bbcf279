"""Removes early returns, so that a function's body can be pasted into its caller.

    if %0 {                  if %0 {
        return                   @store_deref (&return, true)
    }                  =>    } else {
    %2 = ineg %1                 %2 = ineg %1
                             }

What follows a return must not run. Where it cannot simply move into the other branch, it is put
under a test of the flag `return`. Inside a loop, a return becomes a break.

Mesa's tests the flag with the rest in the else branch; this one tests its negation.
"""

from nirlab.ir import Block, Builder, Construct, Cursor, Function, If, Loop, Metadata, Variable
from nirlab.ir.control_flow import delete, extract, sink_rest
from nirlab.passes.base import function_pass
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
    impl.explain("a flag will say whether the function has returned")
    b = Builder(Cursor.before(impl.body))
    flag = b.local("return", "bool")
    b.store(flag, b.const(False))

    # For each if and loop around a return, the blocks inside it that return.
    holders: dict[Construct, list[Block]] = {}
    for block in blocks:
        assert block.jump is not None
        impl.explain("the return in {} sets the flag instead", block)
        b = Builder(Cursor.after(block), block.jump)
        block.jump.remove()
        b.store(flag, b.const(True))
        if block.loop:
            b.jump("break")
        for node in block.ancestors:
            holders.setdefault(node, []).append(block)

    ends_branch = {block.parent for block in blocks}
    one_sided = {
        node: staying
        for node, inside in holders.items()
        if isinstance(node, If) and len(inside) == 1 and inside[0].owner is node
        for staying in node.bodies
        if staying not in ends_branch and not staying.last.jump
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
