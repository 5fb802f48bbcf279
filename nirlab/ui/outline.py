"""What the pass list, the timeline and a value's history need to know about a step."""

from nirlab.analysis.metadata import ANALYSES
from nirlab.ir import Metadata, Snapshot
from nirlab.ir.records import BlockRecord, IfRecord, InstrRecord
from nirlab.tracing.diff import diff
from nirlab.tracing.steps import Step
from nirlab.ui.frames import Data


def repeats_previous(step: Step) -> bool:
    """Whether the shader is as it was. A log's dump is not read to find out."""
    if step.previous is None or step.progress or step.error:
        return False
    return step.inferred or step.snapshot[:3] == step.previous.snapshot[:3]


def metadata_cells(step: Step) -> dict[int, Data] | None:
    """By function and analysis, the step's cell in the timeline; None if that is not known."""
    if step.metadata is None:
        return None
    turns: dict[tuple[int, Metadata], list[list[object]]] = {}
    promises: dict[int, int] = {}
    functions = [function.id for function in step.snapshot.functions if function.body]
    for position, (kind, function, _, args, _) in enumerate(step.events):
        if kind == "preserve":
            promises[function] = position
        elif kind in ("require", "invalidate"):
            for flag in args[0]:
                turn = [position, kind == "require", *args[1:]]
                turns.setdefault((function, flag), []).append(turn)
    return {
        id: {
            str(flag): _cell(step, id, flag, turns.get((id, flag), []), promises.get(id))
            for flag in ANALYSES
        }
        for id in functions
    }


def _cell(
    step: Step, function: int, flag: Metadata, turns: list[list[object]], promise: int | None
) -> Data:
    """`turns` lists where in the pass the analysis became valid or invalid, and why."""
    is_valid, was_valid = (_is_valid(each, function, flag) for each in (step, step.previous))
    if is_valid != (turns[-1][1] if turns else was_valid):  # It happened without an event.
        last = len(step.events) - 1
        turns = [*turns, [last, is_valid, f"replacing the shader in {step.name}"]]
    if flag & step.wrongly_preserved.get(function, Metadata.NONE):
        return {"state": "wrong", "edit": promise, "turns": turns}
    if turns:
        state = "computed" if is_valid else "invalidated"
        return {"state": state, "edit": turns[-1][0], "turns": turns}
    return {"state": "preserved", "edit": promise} if is_valid else {"state": "invalid"}


def _is_valid(step: Step | None, function: int, flag: Metadata) -> bool:
    state = step.metadata.get(function) if step and step.metadata else None
    return bool(state and state.valid & flag)


def changes(step: Step) -> Data:
    """The step's size, and the ids of what it added, removed, changed, moved and replaced."""
    if step.previous is None:
        return {"size": step.size}
    before, after = step.previous.snapshot, step.snapshot
    found = diff(before, after)
    lists = {name: getattr(found, name) for name in ("added", "removed", "changed", "moved")}
    replaced = _replacements(before, after, set(found.removed)) if found.removed else []
    return {"size": step.size, **lists, "replaced": replaced}


def _replacements(before: Snapshot, after: Snapshot, removed: set[int]) -> list[list[object]]:
    """For each removed value whose users now read another: its id, the other's id and number."""
    old, new = _users(before), _users(after)
    heirs: dict[int, int] = {}
    for id, record in new.items():
        earlier = old.get(id)
        if earlier is None and record.notes.origin in removed:
            heirs.setdefault(record.notes.origin, id)
        elif earlier is not None and earlier is not record:
            now = _sources(record)
            for place, value in _sources(earlier).items():
                if value in removed and place in now:
                    heirs[value] = now[place]
    return [
        [id, heir, it.number if it.num_components else None]
        for id, heir in heirs.items()
        if isinstance(it := new.get(heir), InstrRecord)
    ]


def _users(snapshot: Snapshot) -> dict[int, InstrRecord | IfRecord]:
    users: dict[int, InstrRecord | IfRecord] = {}
    for function in snapshot.functions:
        for node in function.body:
            if isinstance(node, BlockRecord):
                users.update({instr.id: instr for instr in node.instrs})
            elif isinstance(node, IfRecord):
                users[node.id] = node
    return users


def _sources(record: InstrRecord | IfRecord) -> dict[object, int]:
    if isinstance(record, IfRecord):
        return {0: record.condition}
    places = record.tags if record.kind == "phi" else range(len(record.srcs))
    return dict(zip(places, record.srcs, strict=True))
