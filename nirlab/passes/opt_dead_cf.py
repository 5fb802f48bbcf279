"""Removes control flow that is decided, unreachable, or without effect.

    %0 = load_const (true)             %0 = load_const (true)
    if %0 {
        %2 = ineg %1                   %2 = ineg %1
    } else {                     =>
    }
    %3 = phi b1: %2, b2: %1
    @store_output (%3, %1)             @store_output (%2, %1)

Every removal extracts control flow, which throws away all metadata. So the search for dead ifs
and loops requires dominance and liveness right before it uses them, and ends before it edits.

Mesa's removes each dead node as it meets it, judging by uses and not by liveness. This one finds
them all first, and keeps a loop that never ends.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile

from nirlab.analysis import require
from nirlab.ir import (
    Block,
    Construct,
    Cursor,
    Function,
    If,
    Jump,
    Loop,
    Metadata,
    Phi,
    Src,
    Undef,
    Value,
)
from nirlab.ir.control_flow import delete, extract, reinsert
from nirlab.ir.instrs import make_undefined
from nirlab.passes.base import function_pass
from nirlab.passes.scaffolding import Scaffolding

_MANY = 32


@function_pass(preserves=Metadata.NONE)
def opt_dead_cf(impl: Function) -> bool:
    """Fold constant ifs, and remove unreachable code and ifs and loops that do nothing."""
    if not impl.structured:
        return False
    progress = _fold_decided_ifs(impl)
    progress |= _remove_unreachable(impl)
    jumps = Counter(b.loop for b in impl.blocks if b.jump and b.jump.op in ("break", "continue"))
    for loop in impl.loops:
        progress |= jumps[loop] == 1 and _unwrap_single_trip(loop)
    return _remove_dead(impl) or progress


def _fold_decided_ifs(impl: Function) -> bool:
    decided = [node for node in impl.ifs if node.condition.value.op in ("load_const", "undefined")]
    with _losing_edges(impl, len(decided)):
        for node in decided:
            if node.is_attached:
                fold_if(node)
    return bool(decided)


@contextmanager
def _losing_edges(impl: Function, count: int) -> Iterator[None]:
    """A phi is rewritten whole for each edge that it loses, so wide ones wait in registers."""
    scaffolding = Scaffolding(impl)
    for block in impl.blocks if count > _MANY else ():
        if isinstance(block.first, Phi) and len(block.first.srcs) > _MANY:
            scaffolding.park_phis(block)
    yield
    scaffolding.take_down()


def fold_if(node: If) -> None:
    """Replace an if whose condition is constant or undefined by one of its branches."""
    condition = node.condition
    is_true = condition.constant is not None and condition.constant != (0,)
    taken = node.then_body if is_true else node.else_body
    known = "undefined" if isinstance(condition.value, Undef) else f"always {is_true}".lower()
    why = "{} is {}, so the if becomes its {} branch"
    node.impl.explain(why, condition.value, known, "then" if is_true else "else")
    if taken.last.jump and _has_code_from(node.after):
        _delete_from(node.after)
    for phi in node.after.phis:
        phi.replace_with(phi.value_from(taken.last))
    kept = extract(taken, same_loop=True)
    before, following = node.before, node.after.first
    delete(node)
    reinsert(kept, Cursor(before, following))


def _has_code_from(block: Block) -> bool:
    return block.first is not None or block.next is not None


def _delete_from(block: Block) -> None:
    """Delete the rest of a list, from the start of a block that control never reaches."""
    for phi in block.phis:
        make_undefined(phi)
    delete(extract(Cursor.before(block), Cursor.after(block.parent)))


def _remove_unreachable(impl: Function) -> bool:
    require(impl, Metadata.DOMINANCE)
    blocks = [block for block in impl.blocks if block.is_reachable and block.next]
    after_jumps = [block for block in blocks if block.jump]
    followers = [block.next.after for block in blocks if isinstance(block.next, Construct)]
    dead_ends = [block for block in followers if not block.is_reachable and _has_code_from(block)]
    with _losing_edges(impl, len(after_jumps) + len(dead_ends)):
        for block in after_jumps:
            impl.explain("the code after the jump in {} is unreachable", block)
            delete(extract(Cursor.after(block), Cursor.after(block.parent)))
        for block in dead_ends:
            if block.is_attached:
                impl.explain("no path leads to {}", block)
                _delete_from(block)
    return bool(after_jumps or dead_ends)


def _unwrap_single_trip(loop: Loop) -> bool:
    """A loop whose only jump is a break at its very end is no loop."""
    last = loop.body.last
    if loop.continue_body or loop.before.jump or last.jump is None or last.jump.op != "break":
        return False
    loop.impl.explain("{} always breaks in its first iteration, so its body takes its place", loop)
    for phi in [*loop.header.phis, *loop.after.phis]:
        phi.replace_with(phi.srcs[0].value)
    last.jump.remove()
    reinsert(extract(loop.body), Cursor.before(loop))
    delete(loop)
    return True


def _remove_dead(impl: Function) -> bool:
    dead, top = _find_dead(impl), impl.start_block
    if not dead:
        return False
    old_undefs = _leading_undefs(top)
    # From the last to the first, each removal would move all the code that follows it.
    for node in reversed(dead):
        impl.explain("{} has no effect, and none of its values is live after it", node)
        delete(node)
    for undef in _leading_undefs(top):
        if undef not in old_undefs and not undef.use_count:
            impl.explain("{} stood in for a value that only dead code used", undef)
            undef.remove()
    return True


def _leading_undefs(block: Block) -> dict[Value, None]:
    return dict.fromkeys(takewhile(lambda instr: isinstance(instr, Undef), block.instrs))


def _find_dead(impl: Function) -> list[Construct]:
    """The outermost ifs and loops that can go, last first."""
    with_effects = _constructs_with_effects(impl)
    dead: list[Construct] = []
    for block in reversed(impl.blocks):
        node = block.next
        if not isinstance(node, Construct) or node in with_effects or node.after.phis:
            continue
        require(impl, Metadata.DOMINANCE)
        if node.after.is_reachable and not any(
            _is_needed(value, node, dead) for value in _values_live_after(node)
        ):
            while dead and dead[-1].before.index < node.after.index:
                dead.pop()
            dead.append(node)
    return dead


def _constructs_with_effects(impl: Function) -> set[Construct]:
    """Those that hold a side effect, or a jump that leaves them."""
    with_effects: set[Construct] = set()
    with_exits: set[Construct] = set()
    for block in impl.blocks:
        for instr in block.instrs:
            if instr.can_eliminate:
                continue
            stays_in_loop = isinstance(instr, Jump) and instr.op in ("break", "continue")
            marked = with_exits if stays_in_loop else with_effects
            for node in block.ancestors:
                if node in marked or (stays_in_loop and isinstance(node, Loop)):
                    break
                marked.add(node)
    return with_effects | with_exits


def _values_live_after(node: Construct) -> list[Value]:
    """With no phis after it, a node's value can be used later only if it dominates the exit."""
    candidates: list[Value] = []
    block = node.after.idom
    while block is not None and block is not node.before:
        candidates += block.instrs
        block = block.idom
    if not candidates:
        return []
    require(node.impl, Metadata.LIVE_DEFS)
    live = node.impl.look_up(Metadata.LIVE_DEFS, node.after).live_in
    return [value for value in candidates if value in live]


def _is_needed(value: Value, node: Construct, dead: list[Construct]) -> bool:
    """A live value is still not needed if all its later uses are in code that is about to go."""
    for use in value.uses:
        place = bisect_left(dead, -use.block.index, key=lambda other: -other.before.index)
        if not any(_holds(doomed, use) for doomed in (node, *dead[place : place + 1])):
            return True
    return False


def _holds(node: Construct, use: Src) -> bool:
    return use.user is node or node.before.index < use.block.index < node.after.index
