"""Uses what an if says about its condition.

    %1 = inot %0                       if %0 {
    if %1 {                                B
        %4 = bcsel %0, %2, %3    =>    } else {
    } else {                               %4 = bcsel false, %2, %3
        B                              }
    }

Mesa's also merges ifs with one condition, and splits arithmetic on loop phis.
"""

from nirlab.ir import Block, Builder, Const, Cursor, Function, If, Metadata, Undef, Value
from nirlab.ir.control_flow import extract, reinsert
from nirlab.passes.base import function_pass


@function_pass(requires=Metadata.DOMINANCE, preserves=Metadata.NONE)
def opt_if(impl: Function) -> bool:
    """Make a condition constant inside its branches, and swap the branches of a negated one."""
    progress = False
    ifs = [node for node in impl.ifs if node.condition.bit_size == 1 and node.before.is_reachable]
    tests: dict[Value, list[If]] = {}
    for node in ifs:
        progress |= _phis_to_condition(node)
        tests.setdefault(node.condition.value, []).append(node)
    for condition, nodes in tests.items():
        if not isinstance(condition, (Const, Undef)):
            progress |= _propagate(condition, nodes)
    # Last, because it throws dominance away.
    for node in ifs:
        if node.condition.value.op == "inot" and node.condition.value.srcs[0].tag is None:
            _swap_branches(node)
            progress = True
    return progress


def _propagate(condition: Value, nodes: list[If]) -> bool:
    """Where a branch dominates a use of the condition, its value is known."""
    branches = [(body.first, body is node.then_body) for node in nodes for body in node.bodies]
    # In the order of a walk down the dominator tree, a branch's uses come right after it.
    places = [(block, 0, index) for index, (block, _) in enumerate(branches)]
    uses = [use for use in condition.uses if use.block.is_reachable]
    places += [(use.block, 1, index) for index, use in enumerate(uses)]
    table = condition.impl.metadata(Metadata.DOMINANCE)
    places.sort(key=lambda place: (table[place[0]].enter, *place[1:]))

    known: tuple[Block, bool] | None = None
    progress = False
    for block, is_use, index in places:
        if known is None or not known[0].dominates(block):
            known = None if is_use else branches[index]
        elif is_use:
            branch, truth = known
            why = "{} is {} here, because {} dominates {}"
            condition.impl.explain(why, condition, str(truth).lower(), branch, block)
            uses[index].set(Builder(Cursor.before(branch), condition).const(truth))
            progress = True
    return progress


def _phis_to_condition(node: If) -> bool:
    progress = False
    for phi in node.after.phis:
        srcs = [phi.src_from(body.last) for body in node.bodies]
        values = [src.constant if src else None for src in srcs]
        if phi.bit_size == 1 and values in ([(1,), (0,)], [(0,), (1,)]):
            node.impl.explain("{} only says which branch of {} ran", phi, node)
            condition = node.condition.value
            phi.replace_with(condition if values[0] == (1,) else Builder.after(phi).inot(condition))
            progress = True
    return progress


def _swap_branches(node: If) -> None:
    node.impl.explain("the condition of {} is a negation, so the branches swap instead", node)
    node.condition.set(node.condition.value.srcs[0].value)
    ends = [body.last for body in node.bodies]
    incoming = [(phi, [phi.incoming.get(end) for end in ends]) for phi in node.after.phis]
    regions = [extract(body, same_loop=True) for body in node.bodies]
    for region, body in zip(regions, node.bodies[::-1], strict=True):
        reinsert(region, Cursor.after(body))
    for phi, values in incoming:
        for value, body in zip(values, node.bodies[::-1], strict=True):
            if value is not None:
                phi.set_incoming(body.last, value)
