"""Traces as files, in the container that `serialize` describes."""

from nirlab.analysis.metadata import MetadataState
from nirlab.collector import without_collection
from nirlab.files import PathLike, read_bytes, write_bytes
from nirlab.ir import Metadata
from nirlab.ir.schema import check_records
from nirlab.ir.serialize import pack, reporting_damage, unpack
from nirlab.progress import Progress
from nirlab.tracing.narration import narrate
from nirlab.tracing.replay import Replay
from nirlab.tracing.steps import Step, Trace


def save_trace(trace: Trace, path: PathLike) -> None:
    rows = []
    with Progress("Saving the trace", len(trace)) as progress:
        for step in trace:
            states = step.metadata
            metadata = None if states is None else tuple((id, *s) for id, s in states.items())
            verdict = step.error, tuple(step.faults), tuple(step.wrongly_preserved.items())
            origin = step.inferred, step.is_partial, tuple(step.notices)
            rows.append(
                (step.name, step.snapshot, step.progress, step.events, metadata, *verdict, *origin)
            )
            progress.advance()
    write_bytes(path, pack("trace", tuple(rows)))


def load_trace(path: PathLike) -> Trace:
    """Open a file that `Trace.save` wrote."""
    return trace_from_bytes(read_bytes(path))


@without_collection()
def trace_from_bytes(data: bytes) -> Trace:
    rows = unpack("trace", data)
    steps: list[Step] = []
    with reporting_damage("trace"):
        for name, snapshot, progress, events, metadata, error, faults, wrong, *origin in rows:
            states = {id: MetadataState(on & Metadata.ALL, why) for id, on, why in metadata or ()}
            previous = steps[-1] if steps else None
            step = Step(name, snapshot, previous, progress=progress, events=events)
            step.metadata = None if metadata is None else states
            step.error, step.faults, step.wrongly_preserved = error, faults, dict(wrong)
            step.inferred, step.is_partial, step.notices = origin
            steps.append(step)
        if not steps:
            raise ValueError("it has no steps")
        _try_out(steps)
    return Trace(steps)


def _try_out(steps: list[Step]) -> None:
    """Use all of a trace once, so that damage shows now and not in the middle of a lecture."""
    check_records(MetadataState, [s for step in steps for s in (step.metadata or {}).values()])
    replay = Replay(steps[0].snapshot)
    str(replay.shader)
    with Progress("Checking the trace", len(steps)) as progress:
        for step in steps:
            if not all(isinstance(text, str) for text in (step.name, step.error, *step.notices)):
                raise ValueError("a step's name or message is not text")
            if step.previous is not None:
                narrate(replay, step.events)
                if len(step.events) > 1 or step.snapshot is not step.previous.snapshot:
                    followed, replay = replay, replay.at(step.snapshot)
                    if replay is not followed:  # Otherwise, all that is new has just been printed.
                        str(replay.shader)
            progress.advance()
