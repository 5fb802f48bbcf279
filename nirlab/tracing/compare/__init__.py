"""Runs two shaders on the same inputs, and says whether the second may stand in for the first."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nirlab.errors import LimitError
from nirlab.interpreter import Inputs, RunError, as_shader
from nirlab.interpreter.allowance import within_memory
from nirlab.interpreter.generated import Taste
from nirlab.interpreter.lanes import Dispatch, Lanes, has_workgroups, workgroup_size
from nirlab.interpreter.machine import execute
from nirlab.interpreter.memo import Memo
from nirlab.interpreter.state import Rules, State, checked_budget
from nirlab.ir import Shader
from nirlab.ir.semantics import Array
from nirlab.tracing.compare import cells
from nirlab.tracing.compare.evidence import Difference
from nirlab.tracing.compare.interface import changed_interface
from nirlab.tracing.compare.rounding import are_far_apart, beyond_rounding
from nirlab.tracing.matching import match

__all__ = ["Comparer", "Comparison", "Difference", "compare"]

BUDGET = 100_000
_GIVEN = ("buffers", "inputs", "textures", "images", "push_constants", "workgroups", "invocations")
_QUICK_STEPS = 2_500
_ROUNDS, _FEW_ROUNDS = 12, 2  # of disturbed runs: before an accusation, and before giving up
_THRESHOLD_OPS = re.compile(r"[iuf](eq|neu?|lt|ge|min|max)\d*")
_WITNESSES, _WITNESS_STEPS = 4, 15_000  # the lanes to keep for a block, and how slow they may be
_MOST_LEFT_OUT = 0.4  # of the lanes, before their first run has ended
_NEVER = 1 << 62
_FILLS = (0xFF, 0x3D)  # after 0: what else to try for a value that has become undefined


class Comparison(NamedTuple):
    """With neither a `difference` nor a `reason`, the results agreed on these inputs."""

    difference: Difference | None = None
    reason: str = ""  # why the shaders could not be compared
    compared: int = 0  # how many results were
    is_suspect: bool = False  # not compared, because results that differ prove nothing here

    @property
    def is_checked(self) -> bool:
        return not self.reason

    def __str__(self) -> str:
        if self.difference:
            return str(self.difference)
        return f"not checked: {self.reason}" if self.reason else f"{self.compared} results agree"


def compare(
    before: Any, after: Any, *, strict: bool = False, budget: int = BUDGET, **given: Any
) -> Comparison:
    """`given` takes the inputs of `nirlab.run`, and its `seed`. The rest is made up.

    What was undefined before may be anything after. Floats that are not exact may be rounded
    differently, and are assumed finite. `strict` adds NaN, infinities and -0.0 to the inputs, and
    holds exact floats to them.
    """
    before, after = (getattr(thing, "shader", thing) for thing in (before, after))
    if isinstance(before, Shader) and isinstance(after, Shader) and not _share_ids(before, after):
        after = Shader(match(before.snapshot(), after.snapshot()))
    return Comparer(strict=strict, budget=budget, **given).compare(before, after)


def _share_ids(before: Shader, after: Shader) -> bool:
    """Shaders that were read separately use the same ids for nodes of different kinds."""
    old, new = _kinds_by_id(before), _kinds_by_id(after)
    return all(new.get(id, kind) == kind for id, kind in old.items())


def _kinds_by_id(shader: Shader) -> dict[int, str]:
    kinds = {block.id: "block" for impl in shader.impls for block in impl.blocks}
    return kinds | {instr.id: instr.kind for impl in shader.impls for instr in impl.instrs}


class Comparer:
    """Compares pair after pair on one set of inputs. A chain costs one run for each shader."""

    def __init__(
        self, *, strict: bool = False, budget: int = BUDGET, seed: int = 0, **given: Any
    ) -> None:
        if unknown := [name for name in given if name not in _GIVEN]:
            raise RunError(f"there is no option called {unknown[0]}")
        given = {name: data for name, data in given.items() if data is not None}
        self.inputs = Inputs(**given, seed=seed, taste=Taste(strict))
        self.rules = Rules(checked_budget(budget), leeway="strict" if strict else "relaxed")
        self._last: State | None = None
        self._last_change = 0
        self._memo = Memo()

    def compare(self, before: Any, after: Any, excuse: Callable[[], str] = str) -> Comparison:
        """If results differ, `excuse` is asked whether there is a reason why they may."""
        before, after = as_shader(before), as_shader(after)
        if _geometry(before) != _geometry(after):
            return Comparison(reason="the stage or the workgroup size changes")
        if not self.inputs.sources:
            self.inputs.taste = self.inputs.taste._replace(constants=_thresholds(before))
        try:
            return self._compare(before, after, excuse)
        except (RunError, LimitError) as error:
            return Comparison(reason=" ".join(str(error).split()))

    @within_memory()
    def _compare(self, before: Shader, after: Shader, excuse: Callable[[], str]) -> Comparison:
        old, self._last = self._last, None
        if not (old and old.shader is before and before.journal.change_count == self._last_change):
            old = self._first_run(before)
        if (old.unfinished | old.skipped).all():
            return Comparison(reason=f"no invocation ends within {self.rules.budget:,} steps")
        self._last = new = self._next_run(old, after)
        self._last_change = after.journal.change_count
        if new.unfinished.any() and (reason := changed_interface(old, new)):
            self._last = None
            return Comparison(reason=reason, is_suspect=True)
        return self._judge(old, new, excuse)

    def _first_run(self, shader: Shader) -> State:
        """Lanes that are too slow to be kept need not be waited for, unless most of them are."""
        for patience in (_QUICK_STEPS, _WITNESS_STEPS):
            state = self._hasty_run(shader, None, patience)
            if not state.unfinished.any() or patience >= self.rules.budget:
                return state
            if state.cooperates:
                break
            is_enough = patience == _WITNESS_STEPS or _every_block_has_witnesses(state)
            if is_enough and state.unfinished.mean() <= _MOST_LEFT_OUT:
                return state
        return self._run(shader, self.rules, None)

    def _next_run(self, old: State, shader: Shader) -> State:
        """A lane that takes far longer now is waited for only if that could accuse a pass."""
        skipped = _not_worth_the_wait(old)
        patience = max(_WITNESS_STEPS, 2 * int(old.steps[~skipped].max()))
        state = self._hasty_run(shader, skipped, patience)
        if state.unfinished.any() and not changed_interface(old, state):
            return self._run(shader, self.rules, skipped)
        return state

    def _hasty_run(self, shader: Shader, skipped: Array | None, patience: int) -> State:
        rules = self.rules._replace(patience=min(patience, self.rules.budget))
        state = self._run(shader, rules, skipped)
        state.rules = self.rules
        return state

    def _run(self, shader: Shader, rules: Rules, skipped: Array | None) -> State:
        lanes = Lanes(shader, self._dispatches(shader))
        state = State(shader, self.inputs, lanes, rules, self._memo)
        execute(state, skipped)
        cells.add_fates(state)
        return state

    def _again(self, state: State, skipped: Array, **changes: Any) -> State:
        return self._run(state.shader, state.rules._replace(**changes), skipped)

    def _dispatches(self, shader: Shader) -> list[Dispatch]:
        """Many small ones at once. Their sizes vary, so that a race in some spares the others."""
        if not self.inputs.is_all_made_up:
            return [self.inputs.dispatch(shader)]
        if not has_workgroups(shader):
            return [Dispatch((1, 1, 1), 8)] * 24 + [Dispatch((1, 1, 1), 1)] * 8
        size = math.prod(workgroup_size(shader))
        if size > 64:
            shapes = [(1, 1, 1)] * 8 + [(2, 1, 1)]
        else:
            shapes = (
                [(max(2, 16 // size), 1, 1)] * (32 if size <= 16 else 16)
                + [(1, 1, 1)] * 7
                + [(2, 2, 2)]
            )
        whole = [Dispatch(shape, math.prod(shape) * size) for shape in shapes]
        return whole + [Dispatch((1, 1, 1), 1)] * 8

    def _judge(self, old: State, new: State, excuse: Callable[[], str]) -> Comparison:
        findings = first = cells.find(old, new)
        tried, skipped = new, new.skipped
        for fill in (*_FILLS, None):
            reason = (changed_interface(old, new) or excuse()) if findings.differing else ""
            rounds = _FEW_ROUNDS if reason else _ROUNDS
            if reason and are_far_apart(findings.differing, old, tried):
                rounds = 0  # Nobody is accused either way, so spare the disturbed runs.
            differing = beyond_rounding(findings.differing, old, tried, self._again, rounds)
            if differing:
                if reason:
                    self._last = None  # Other data will make other lanes the slow ones.
                    return Comparison(reason=reason, is_suspect=True)
                record = partial(self._again, skipped=skipped, record=True)
                return Comparison(Difference(differing, old, tried, record), "", first.compared)
            if fill is None or not first.became_undefined:
                break
            tried = self._again(new, skipped, fill=fill)
            findings = cells.find(old, tried)
        if not first.compared:
            return Comparison(reason="it has no defined results on these inputs")
        return Comparison(compared=first.compared)


def _not_worth_the_wait(state: State) -> Array:
    """The slowest lanes decide how long a run takes. They go, unless a block needs them."""
    steps = np.where(state.unfinished | state.skipped, _NEVER, state.steps)
    if state.cooperates:
        return np.asarray(steps == _NEVER)
    is_kept = steps <= max(_QUICK_STEPS, int(np.sort(steps)[len(steps) // 2]))
    for visitors in state.visitors.values():
        if np.count_nonzero(visitors & is_kept) < _WITNESSES:
            lanes = np.flatnonzero(visitors & (steps <= _WITNESS_STEPS))
            is_kept[lanes[np.argsort(steps[lanes], kind="stable")[:_WITNESSES]]] = True
    return np.asarray(~is_kept | (steps == _NEVER))


def _every_block_has_witnesses(state: State) -> bool:
    blocks = (b for impl in state.shader.impls for b in impl.blocks if b.first is not None)
    visitors = (state.visitors.get(block.id, False) & ~state.unfinished for block in blocks)
    return all(np.count_nonzero(lanes) >= _WITNESSES for lanes in visitors)


def _thresholds(shader: Shader) -> tuple[int, ...]:
    """The constants that the shader compares with or clamps to."""
    tests = (i for impl in shader.impls for i in impl.instrs if _THRESHOLD_OPS.fullmatch(i.op))
    return tuple({bits: None for i in tests for src in i.srcs for bits in src.constant or ()})


def _geometry(shader: Shader) -> object:
    return has_workgroups(shader) and workgroup_size(shader)
