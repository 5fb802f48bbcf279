"""Finds the edits that did the damage, by replaying a pass."""

from collections.abc import Callable, Iterator
from typing import Any

from nirlab.analysis.loops import LoopInfo
from nirlab.analysis.metadata import ANALYSES
from nirlab.analysis.validation import find_faults
from nirlab.checking.trial import Trial
from nirlab.errors import Fault
from nirlab.ir import Block, Function, Instr, Metadata, Shader, Snapshot
from nirlab.tracing.replay import Replay
from nirlab.tracing.steps import Step

# Past this many edits, a pass is looked at every so many edits instead of after each.
_MAX_MOMENTS = 300
BOOKKEEPING = ("require", "invalidate", "preserve", "build", "build_region")

# Whether the damage is there, or None if that cannot be told in the middle of an edit.
Judge = Callable[[Shader], bool | None]


def _guilty_span(step: Step, before: Snapshot, is_damaged: Judge) -> range:
    """The edits from the last moment that was sound to the first after it that was not."""
    replay, stride = Replay(before), len(step.events) // _MAX_MOMENTS + 1
    start, end = 0, None
    for done, event in enumerate(step.events, 1):
        replay.apply(event)
        if event.kind in BOOKKEEPING or done % stride:
            continue
        verdict = is_damaged(replay.shader)
        if verdict is False:
            start, end = done, None
        elif verdict and end is None:
            end = done
    return range(start, end or len(step.events))


def edits_behind_fault(step: Step, before: Snapshot, fault: Fault) -> range:
    def has_fault(shader: Shader) -> bool:
        return any(other.node == fault.node for other in find_faults(shader))

    return _guilty_span(step, before, has_fault)


def edits_behind_result(trial: Trial, before: Snapshot) -> range:
    def differs(shader: Shader) -> bool | None:
        if find_faults(shader):
            return None
        found = trial.compare(before, shader.snapshot()).difference
        # Half way through a rewrite, a shader is often wrong in some other way than at the end.
        return found is not None and (found.kind == final_kind or None)

    final_kind = trial.difference and trial.difference.kind
    return _guilty_span(trial.step, before, differs)


def edits_behind_metadata(step: Step, before: Snapshot, id: int, flag: Metadata) -> range:
    def is_stale(shader: Shader) -> bool | None:
        return None if find_faults(shader) else facts(shader) != kept

    def facts(shader: Shader) -> object:
        return [_facts(impl, flag) for impl in shader.impls if impl.id == id]

    kept = facts(Shader(before))
    return _guilty_span(step, before, is_stale)


def stale_fact(kept: Function, fresh: Function, flag: Metadata) -> str:
    """One thing that the analysis says differently of a function before and after a pass."""
    old, new = _facts(kept, flag), _facts(fresh, flag)
    labels = {**kept.block_labels(), **fresh.block_labels()}
    for impl in (kept, fresh):
        labels.update({loop.id: repr(loop) for loop in impl.loops})
        labels.update({instr.id: instr.label for instr in impl.instrs if instr.has_result})

    def words(fact: Any) -> str:
        if isinstance(fact, frozenset):
            return "{" + ", ".join(labels[id] for id in sorted(fact)) + "}"
        return str(fact)

    for (id, field), fact in new.items():
        if id in labels and (id, field) not in old:
            return f"It knows nothing of {labels[id]}, which is new."
        if id in labels and old[id, field] != fact:
            was, now = words(old[id, field]), words(fact)
            return f"It gives the {field} of {labels[id]} as {was}, and that is now {now}."
    gone = any(key not in new for key in old)
    return "It still describes code that the pass removed." if gone else ""


def _facts(impl: Function, flag: Metadata) -> dict[tuple[int, str], Any]:
    """A fresh result of an analysis, by id, so that it compares between copies of a shader."""
    table = ANALYSES[flag].compute(impl)
    return {
        (node.id, field): fact for node, entry in table.items() for field, fact in _fields(entry)
    }


def _fields(entry: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(entry, int):
        yield "index", entry
    for field in ("idom", "frontier", "live_in", "live_out"):
        if hasattr(entry, field):
            nodes = getattr(entry, field) or ()
            nodes = [nodes] if isinstance(nodes, (Block, Instr)) else nodes
            yield field, frozenset(node.id for node in nodes)
    if isinstance(entry, LoopInfo):
        yield "trip count", entry.trip_count
        yield "induction variables", frozenset(found.phi.id for found in entry.inductions)
