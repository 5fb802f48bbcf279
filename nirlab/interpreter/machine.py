"""Runs a shader's control flow. All lanes that wait at a block run it together."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nirlab.collector import without_collection
from nirlab.errors import LimitError
from nirlab.interpreter.operations import handler_for
from nirlab.interpreter.parameters import entry_arguments
from nirlab.interpreter.schedule import Edge, Schedule, last_uses
from nirlab.interpreter.state import Event, Frame, Handler, State
from nirlab.interpreter.values import UNDEFINED, BudgetError, RunError, Value, rows
from nirlab.interpreter.variables import initialize
from nirlab.ir import Block, Call, Function, Instr
from nirlab.ir.semantics import Array
from nirlab.progress import Progress

MAX_CALL_DEPTH = 10_000
# Lanes that part ways take turns, so all together may run this many budgets in a comparison.
_TURNS = 4
_WORTH_COUNTING = 512  # bytes


class _Action(NamedTuple):
    instr: Instr
    handler: Handler | None  # None for a call
    outlives: bool  # whether lanes that are elsewhere still need its earlier value
    last_uses: Sequence[int]  # the values to let go of after it


@without_collection()
def execute(state: State, skipped: Array | None = None) -> None:
    """Run the entry point in every lane but the `skipped` ones."""
    if skipped is not None:
        state.skipped |= skipped
        state.running &= ~skipped
        state.lane_doubt[skipped] |= UNDEFINED
    if not state.running.any():
        return
    entry = state.shader.entrypoint
    if state.memo:
        state.memo.start_run()
    with np.errstate(all="ignore"), Progress("running", unit="instruction") as progress:
        machine, frame = _Machine(state, progress), Frame(state, state.running.copy(), ())
        for var in state.shader.variables:
            initialize(frame, var, entry.start_block)
        frame.arguments = entry_arguments(frame, entry)
        calls = [machine.call(entry, frame)]
        while calls:
            callee = next(calls[-1], None)
            if callee is None:
                calls.pop()
            elif len(calls) < MAX_CALL_DEPTH:
                calls.append(machine.call(*callee))
            else:
                raise LimitError(f"calls nest deeper than the limit of {MAX_CALL_DEPTH:,}")


class _Machine:
    def __init__(self, state: State, progress: Progress) -> None:
        self.state, self.progress = state, progress
        self.schedules: dict[int, Schedule] = {}
        self.actions: dict[int, list[_Action]] = {}
        self.total_steps = 0
        self.counts_values = state.is_wide or state.rules.record

    def call(self, impl: Function, frame: Frame) -> Iterator[tuple[Function, Frame]]:
        """Run one call. It pauses at each call that it makes, and hands that to its caller."""
        state = self.state
        if impl.id not in self.schedules:
            self.schedules[impl.id] = Schedule(impl)
        schedule = self.schedules[impl.id]
        for var in impl.locals:
            if var.initializer is not None:
                initialize(frame, var, impl.start_block)
        first = (0, 0)
        waiting, turns = {first: (impl.start_block, frame.mask)}, [first]
        while turns:
            block, mask = waiting.pop(heapq.heappop(turns))
            if not self._enter(frame, block, mask):
                continue
            yield from self._run_block(frame, block, schedule)
            if block.jump and block.jump.op == "halt":
                state.running &= ~frame.mask
            try:
                branches = self._branch(frame, schedule, block)
            except (LookupError, ValueError, AttributeError) as error:
                raise RunError(f"a condition or a phi after {block!r} is not valid") from error
            for edge, taken in branches:
                if edge.turn in waiting:
                    taken = taken | waiting[edge.turn][1]
                else:
                    heapq.heappush(turns, edge.turn)
                waiting[edge.turn] = edge.target, taken

    def _enter(self, frame: Frame, block: Block, mask: Array) -> bool:
        state, cost = self.state, len(block.instrs) + 1
        self.total_steps += cost
        self.progress.advance(cost)
        np.add(state.steps, cost, out=state.steps, where=mask)
        if self.total_steps > (state.rules.patience or state.rules.budget):
            mask = self._within_budget(block, mask)
        count = frame.enter(mask)
        if count:
            state.visits[block.id] = state.visits.get(block.id, 0) + count
            if state.rules.leeway:
                state.visitors[block.id] = mask | state.visitors.get(block.id, False)
            if self.counts_values:
                self._note(block.id, mask, None)
                for phi in block.phis:
                    self._note(phi.id, mask, frame.values.get(phi.id))
        return count > 0

    def _note(self, node: int, mask: Array, result: object) -> None:
        """Count a result against the limit on memory, and record it if that is wanted."""
        state, value = self.state, result if isinstance(result, Value) else None
        what = "its recorded values" if state.rules.record else "its values"
        for array in (mask, value.bits if value else getattr(result, "position", None)):
            if isinstance(array, np.ndarray) and array.nbytes >= _WORTH_COUNTING:
                state.storage.allowance.count(array, what)
        if state.rules.record:
            state.events.append(Event(node, mask, value))

    def _within_budget(self, block: Block, mask: Array) -> Array:
        state, budget = self.state, self.state.rules.budget
        spent = mask & (state.steps > (state.rules.patience or budget))
        if not state.rules.leeway:
            if spent.any():
                raise BudgetError(
                    f"invocation {spent.argmax()} is still running after its budget of {budget:,} "
                    f"steps, in {block!r} of {block.impl.name}. If the shader does end, "
                    "raise the budget"
                )
            return mask
        if self.total_steps > _TURNS * budget and block.loop:
            spent = mask
        state.unfinished |= spent
        state.running &= ~spent
        state.lane_doubt[spent] |= UNDEFINED
        return np.asarray(mask & ~spent)

    def _run_block(
        self, frame: Frame, block: Block, schedule: Schedule
    ) -> Iterator[tuple[Function, Frame]]:
        state, values = self.state, frame.values
        instr: Instr | None = None
        try:
            actions = self.actions.get(block.id)
            if actions is None:
                actions = self.actions[block.id] = []
                ended = last_uses(block) if state.is_wide else {}
                for instr in block.instrs:
                    if instr.kind not in ("phi", "jump"):
                        handler = None if instr.kind == "call" else handler_for(instr, state)
                        outlives = instr.id in schedule.outliving
                        actions.append(_Action(instr, handler, outlives, ended.get(instr.id, ())))
            for instr, handler, outlives, unneeded in actions:
                mask = frame.mask
                if handler is None:
                    yield _callee(frame, instr)
                    frame.enter(mask & state.running)
                    result = None
                elif (result := handler(frame, instr)) is not None:
                    id = instr.id
                    values[id] = frame.merged(result, values.get(id)) if outlives else result
                if self.counts_values:
                    self._note(instr.id, mask, values.get(instr.id) if outlives else result)
                    for id in unneeded:
                        values.pop(id, None)
                if frame.mask is not mask and not frame.mask.any():
                    return
        except RunError as error:
            raise RunError(f"{error}\n  at `{instr!r}`" if instr else str(error)) from None
        except (LookupError, ValueError, TypeError, AttributeError) as error:
            # The validator cannot know the shapes that every driver's intrinsics take.
            raise RunError(f"`{instr!r}` does not have the operands that nirlab expects") from error

    def _branch(self, frame: Frame, schedule: Schedule, block: Block) -> list[tuple[Edge, Array]]:
        """Send each lane along its edge, and give the phis there their values."""
        condition, edges = schedule.exits(block)
        mask, values = frame.mask, frame.values
        if not edges or not np.count_nonzero(mask):
            return []
        masks = [mask]
        if condition is not None:
            value = values[condition]
            if value.doubt is not None:
                self.state.steer(frame.active, rows(value.doubt, frame.active))
            is_true = value.bits[:, 0].astype(bool, copy=False)
            masks = [mask & is_true, mask & ~is_true]
        pairs = zip(edges, masks, strict=True)
        end = schedule.impl.end_block
        taken = [
            (e, lanes) for e, lanes in pairs if e.target is not end and np.count_nonzero(lanes)
        ]
        for edge, lanes in taken:
            if edge.copies:
                frame.enter(lanes)
                _copy_together(frame, edge.copies)
        return taken


def _copy_together(frame: Frame, copies: Sequence[tuple[int, int]]) -> None:
    """Read every source, and only then write."""
    values = frame.values
    values.update([(to, frame.merged(values[of], values.get(to))) for to, of in copies])


def _callee(frame: Frame, call: Instr) -> tuple[Function, Frame]:
    assert isinstance(call, Call)
    if not call.callee.is_defined:
        raise RunError(f"the function {call.attrs} has no body")
    arguments = [frame.values[src.value.id] for src in call.srcs]
    return call.callee, Frame(frame.state, frame.mask, arguments)
