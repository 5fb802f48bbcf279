"""Unrolls a loop whose trip count is known and small: a copy of the body for each iteration.

    loop {
        TEST                           TEST; BODY
        if i >= 2 { break }      =>    TEST; BODY
        BODY                           TEST
    }

The code before the terminator runs once more than the code after it. A terminator that may fire
at any time stays, without its break: the rest of the iterations go inside its other branch.

Mesa's takes its limits from the driver, and can unroll partly by guessing a trip count.
"""

from nirlab.analysis import require
from nirlab.analysis.loops import LoopInfo
from nirlab.ir import Builder, Cursor, Function, If, Instr, Loop, Metadata
from nirlab.ir.cloning import clone
from nirlab.ir.control_flow import delete, extract, reinsert, sink_rest
from nirlab.limits import MAX_INSTRUCTIONS, MAX_NESTING
from nirlab.passes.base import function_pass
from nirlab.passes.nesting import MOST_SUNK_IN_A_LIST, depths
from nirlab.passes.opt_dead_cf import fold_if
from nirlab.passes.scaffolding import Scaffolding

_BUDGET_PER_ITERATION = 26  # Mesa's figure: the operations allowed for each of `max_iterations`.


@function_pass(preserves=Metadata.NONE)
def opt_loop_unroll(
    impl: Function,
    max_iterations: int = 32,
    indirect_mask: tuple[str, ...] = (),
    force_unroll_sampler_indirect: bool = False,
) -> bool:
    """Replace a loop with a small, known trip count by copies of its body."""
    if not impl.loops:
        return False
    require(impl, Metadata.LOOP_ANALYSIS, indirect_mask, force_unroll_sampler_indirect)
    room = MAX_INSTRUCTIONS - sum(len(block.instrs) for block in impl.blocks)
    chosen: list[tuple[Loop, LoopInfo]] = []
    outdated: set[object] = set()  # An outer loop waits for a fresh analysis.
    depth = depths(impl)
    for loop in impl.inside_out:
        if isinstance(loop, Loop) and loop not in outdated and _can_unroll(loop, max_iterations):
            blocks, trips = loop.blocks, _trips(loop, loop.info)
            instrs = [instr for block in blocks for instr in block.instrs]
            deepest = max(depth[b] for b in blocks) + len(loop.info.terminators) * (trips + 1)
            fits = len(instrs) * trips < room and deepest <= MAX_NESTING
            if fits and _is_worthwhile(loop, instrs, max_iterations):
                room -= len(instrs) * trips
                chosen.append((loop, loop.info))
                outdated.update(loop.ancestors)
    scaffolding = Scaffolding(impl)
    for loop, info in chosen:
        _unroll(loop, info, scaffolding)
    scaffolding.take_down()
    return bool(chosen)


def _trips(loop: Loop, info: LoopInfo) -> int:
    return 0 if loop.body.last.jump else info.trip_count or 0


def _can_unroll(loop: Loop, max_iterations: int) -> bool:
    info, last = loop.info, loop.body.last.jump
    if info.is_complex or loop.before.jump or loop.notes.comment == "don't unroll":
        return False
    if any(t.node.before.jump or t.staying_branch.last.jump for t in info.terminators):
        return False
    if len(info.terminators) > MOST_SUNK_IN_A_LIST:
        return False
    if last is not None:
        return last.op == "break"  # It never repeats.
    return info.trip_count is not None and info.trip_count <= max_iterations


def _is_worthwhile(loop: Loop, instrs: list[Instr], max_iterations: int) -> bool:
    if loop.info.force_unroll or loop.notes.comment == "unroll":
        return True
    if _trips(loop, loop.info) > 1 and any(isinstance(block.next, Loop) for block in loop.blocks):
        return False  # It would only multiply the loops inside.
    cost = sum(instr.kind in ("alu", "intrinsic", "tex") for instr in instrs)
    return cost * _trips(loop, loop.info) <= max_iterations * _BUDGET_PER_ITERATION


def _unroll(loop: Loop, info: LoopInfo, scaffolding: Scaffolding) -> None:
    impl, trips = loop.impl, _trips(loop, info)
    limiting = None if loop.body.last.jump else info.limiting_terminator
    # With these in registers, one copy of the body needs to know nothing of another.
    scaffolding.park_phis(loop.header)
    scaffolding.park_phis(loop.after)
    scaffolding.park_escaping(loop.blocks)

    impl.explain("the breaks of {} go: what they skipped moves into the other branch", loop)
    if loop.body.last.jump:
        loop.body.last.jump.remove()
    next_iteration = Builder(Cursor.after(loop.body)).intrinsic("nop")
    for terminator in reversed(info.terminators):
        jump = terminator.leaving_branch.last.jump
        assert jump is not None
        jump.remove()
        sink_rest(terminator.node, terminator.staying_branch)
    verdict = Builder(Cursor.before(loop.body)).const(False)  # Each copy gets the real one.
    if limiting:
        limiting.node.condition.set(verdict)
    body = extract(loop.body)
    place: Instr = Builder(Cursor.before(loop)).intrinsic("nop")
    delete(loop)

    for iteration in range(trips + 1):
        impl.explain("iteration {} of {} gets its own copy of the body", iteration + 1, trips + 1)
        copy = clone(body)
        reinsert(copy, Cursor.before(place))
        place.remove()
        place, condition = copy.copies[next_iteration], copy.copies[verdict]
        if limiting:
            condition.set(attrs=(int(limiting.breaks_on == (iteration == trips)),))
            test = condition.uses[0].user
            assert isinstance(test, If)
            fold_if(test)
        condition.remove()
    if place.parent is not None:
        place.remove()
    delete(body)
