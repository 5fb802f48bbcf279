"""Turns a result that differs into a counterexample: the inputs, and where it first goes wrong."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nirlab.interpreter.result import Run, Sample, format_number
from nirlab.interpreter.state import State
from nirlab.interpreter.storage import MADE_UP_LENGTH
from nirlab.interpreter.usage import base_of
from nirlab.interpreter.values import INEXACT, UNDEFINED, typed
from nirlab.ir import Instr
from nirlab.ir.semantics import Array
from nirlab.tracing.compare.cells import DISCARDED, FINISHED, Cells, contents, store_of

_INPUTS_SHOWN = 12
_RELATIVE_ERROR = 1e-3


class Divergence(NamedTuple):
    """A value that both shaders compute, and that differs."""

    node: int
    text: str  # the instruction, in the second shader
    earlier_text: str
    before: Sample
    after: Sample


class Difference:
    """One result on which two shaders disagree. What takes another run is lazy."""

    def __init__(
        self, differing: list[Cells], old: State, new: State, record: Callable[[State], State]
    ) -> None:
        self.count = sum(len(cells.rows) for cells in differing)  # of results that differ
        self._states, self._record = (old, new), record
        self._cell = cell = _simplest(differing, old)
        self.invocation = int(cell.lanes[0])  # as `runs` count them
        self.store = store_of(new, cell)  # the id of the second shader's store, if it has one
        self.kind = {FINISHED: "endless", DISCARDED: "discard"}.get(cell.name, "result")
        holder = old if cell.name in old.storage.results else new
        label = holder.storage.results[cell.name].label
        self.place = label.element(int(cell.offsets[0]), cell.size)
        (old_bits, _), (new_bits, is_undefined) = (contents(s, holder, cell) for s in (old, new))
        self.bits = int(old_bits[0]), int(new_bits[0])
        base = label.base or self._stored_base()
        self.before = typed(old_bits, base)[0]
        is_open = is_undefined[0] and not new.lane_doubt[self.invocation] & UNDEFINED
        self.after = None if is_open else typed(new_bits, base)[0]

    def __str__(self) -> str:
        lanes, budget = self._states[0].lanes, self._states[0].rules.budget
        who = f"invocation {lanes.invocation[self.invocation]}"
        if self.kind == "endless":
            lines = [f"{who} ended before, and now is still running after {budget:,} steps"]
        elif self.kind == "discard":
            lines = [f"{who} was {'discarded' if self.before else 'kept'} before, and now is not"]
        else:
            lines = [f"in {who}, {self.place} was {self._shown(0)} and now is {self._shown(1)}"]
        inputs = [f"{place} = {format_number(number)}" for place, number in self.inputs.items()]
        if inputs:
            more = len(inputs) - _INPUTS_SHOWN
            lines += ["inputs:", *[f"  {line}" for line in inputs[:_INPUTS_SHOWN]]]
            lines += [f"  and {more} more"] * (more > 0)
        if first := self.first:
            lines.append(
                f"the first value that differs was {first.before} and now is {first.after}:"
            )
            lines += [f"  before: {first.earlier_text}", f"  after:  {first.text}"]
        elif self.store in self.runs[1].instrs:
            lines += ["it is stored by:", f"  {_text(self.runs[1].instrs[self.store])}"]
        return "\n".join(lines)

    def _shown(self, side: int) -> str:
        number = (self.before, self.after)[side]
        cell = self._cell
        memory = self._states[side].storage.results.get(cell.name)
        if memory and memory.stored[memory.place(cell.rows, cell.offsets, cell.size)].any():
            return format_number(number)
        return "left unwritten"

    def _stored_base(self) -> str:
        for state in self._states:
            store = store_of(state, self._cell)
            for instr in (i for impl in state.shader.impls for i in impl.instrs if i.id == store):
                if instr.op.startswith("store_"):
                    return base_of(instr.srcs[instr.op == "store_deref"].value)
        return "uint"

    @cached_property
    def runs(self) -> tuple[Run, Run]:
        """Both runs, recorded: `runs[1].history(invocation)` has every value after the change."""
        old, new = (Run(self._record(state)) for state in self._states)
        return old, new

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """What the invocation read, by where it was."""
        old, new = (run.reads(self.invocation) for run in self.runs)
        # A load has no type of its own, so either shader may be the one that shows it.
        return old | {at: n for at, n in new.items() if at not in old or isinstance(n, np.floating)}

    @property
    def workgroups(self) -> tuple[int, ...]:
        return tuple(self._states[0].lanes.workgroups[self.invocation].tolist())

    @property
    def buffers(self) -> dict[int, Array]:
        """The words that made-up buffers started with, by binding, for another implementation."""
        old = self._states[0]
        row, buffers = old.lanes.dispatch[self.invocation], {}
        for name, source in old.inputs.sources.items():
            if (binding := name.removeprefix("binding ")).isdecimal():
                used = [
                    s.storage.memories[name] for s in self._states if name in s.storage.memories
                ]
                ends = [np.flatnonzero(m.stored[row]) for m in used] + [
                    np.flatnonzero(source.known[row])
                ]
                words = max(MADE_UP_LENGTH, int(np.concatenate([[0], *ends]).max()) // 4 + 1)
                columns = np.arange(4 * words).reshape(words, 4)
                data = source.read(np.full(words, row), columns, 32, [False])
                buffers[int(binding)] = data.view(np.uint32).ravel()
        return buffers

    @property
    def node(self) -> int | None:
        """What to look at in the second shader: the first value that differs, or the store."""
        return self.first.node if self.first else self.store

    @cached_property
    def first(self) -> Divergence | None:
        """Among the values that the two shaders share by id, and that lead to the result."""
        old, new = self.runs
        lanes = new.state.lanes
        company = np.flatnonzero(lanes.group == lanes.group[self.invocation]).tolist()
        shares_memory = any(var.mode == "shared" for var in new.state.shader.variables)
        relevant = _leading_to(new, self.store) - _mismatched(old, new)
        found = []
        for lane in [self.invocation, *(company[:64] if shares_memory else ())]:
            found += _divergences(old, new, lane, relevant)
        if not found:
            return None
        _, before, after = min(found, key=lambda divergence: divergence[0])
        texts = _text(new.instrs[after.node]), _text(old.instrs[after.node])
        return Divergence(after.node, *texts, before, after)


def _simplest(differing: list[Cells], before: State) -> Cells:
    """The one cell that is easiest to follow: from a short run on small numbers."""
    fates = [cells for cells in differing if cells.name in (FINISHED, DISCARDED)]
    best = []
    for position, cells in enumerate(fates or differing):
        is_large = before.lanes.dispatch[cells.lanes] % 8 >= 5
        effort = before.steps[cells.lanes] * np.where(is_large, 16, 1)
        best.append((int(effort.min()), position, cells.only(np.array([effort.argmin()]))))
    return min(best)[2]


def _leading_to(run: Run, store: int | None) -> set[int]:
    """The ids of what a store may depend on: its sources, conditions, and what goes via memory."""
    if store not in run.instrs:
        return set(run.instrs)
    pending = [run.instrs[store]]
    for impl in run.state.shader.impls:
        pending += [branch.condition.value for branch in impl.ifs]
        pending += [instr for instr in impl.instrs if _feeds_later_loads(instr)]
    seen = {instr.id for instr in pending}
    while pending:
        for src in pending.pop().srcs:
            if src.value.id not in seen:
                seen.add(src.value.id)
                pending.append(src.value)
    return seen


def _mismatched(old: Run, new: Run) -> set[int]:
    """Rewritten values that equal another of the first shader's in every lane. They are not wrong,
    only paired with the wrong one."""
    earlier = {id: bits.tobytes() for id, bits in old.values.items()}
    known = set(earlier.values())
    return {
        id
        for id, bits in new.values.items()
        if id in earlier
        and _making(old.instrs[id]) != _making(new.instrs[id])
        and (bits != bits[0]).any()
        and earlier[id] != bits.tobytes()
        and bits.tobytes() in known
    }


def _making(instr: Instr) -> tuple[object, ...]:
    return instr.op, *[src.value.id for src in instr.srcs]


def _feeds_later_loads(instr: Instr) -> bool:
    if instr.op == "store_deref":
        return getattr(instr.srcs[0].value, "mode", "") not in ("ssbo", "shader_out")
    return instr.op.startswith(("store_reg", "store_shared", "store_scratch", "call", "goto_if"))


def _divergences(
    old: Run, new: Run, lane: int, relevant: set[int]
) -> list[tuple[int, Sample, Sample]]:
    """The first of them in one lane, if there is one, with the time at which it happens."""
    earlier, later = old.history(lane), new.history(lane)
    turns: dict[int, int] = {}
    for time, (node, mask, value) in enumerate(new.state.events):
        if value is None or not mask[lane] or node not in earlier:
            continue
        turn = turns[node] = turns.get(node, -1) + 1
        instr, counterpart = new.instrs[node], old.instrs[node]
        is_like = (instr.bit_size, value.width) == (
            counterpart.bit_size,
            counterpart.num_components,
        )
        if not is_like or instr.kind == "const" or node not in relevant:
            continue
        sample, candidates = later[node][turn], earlier[node]
        expected = candidates[min(turn, len(candidates) - 1)]
        # After unrolling or peeling, the same instruction runs for other iterations.
        options = [expected] if len(candidates) == len(later[node]) else [expected, *candidates]
        is_inexact = value.doubt is not None and bool((value.doubt & INEXACT).any())
        if not any(_agree(option, sample, is_inexact) for option in options):
            return [(time, expected, sample)]
    return []


def _agree(before: Sample, after: Sample, is_inexact: bool) -> bool:
    for old_bits, new_bits, old, new in zip(
        before.bits, after.bits, before.numbers, after.numbers, strict=True
    ):
        if old is None or (old_bits == new_bits and new is not None):
            continue
        if not (is_inexact and isinstance(old, np.floating) and isinstance(new, np.floating)):
            return False
        both_nan = math.isnan(old) and math.isnan(new)
        if not both_nan and not math.isclose(old, new, rel_tol=_RELATIVE_ERROR, abs_tol=1e-6):
            return False
    return True


def _text(instr: Instr) -> str:
    return " ".join(repr(instr).split())
