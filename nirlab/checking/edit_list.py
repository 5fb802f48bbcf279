"""Shows the edits of a failed run, each under the line of the pass that made it."""

from collections.abc import Sequence
from pathlib import Path
from traceback import FrameSummary

from nirlab.checking.culprits import BOOKKEEPING
from nirlab.checking.listing import Line, without_clutter
from nirlab.checking.report import Report, Section
from nirlab.checking.trial import Trial
from nirlab.ir.events import Event

_SHOWN = 8
_CONTEXT_BEFORE, _CONTEXT_AFTER = 3, 1
_MOST_TO_BLAME = 3  # Any more, and it is their sum that is wrong.
# Their own words name blocks that exist only between a split and a stitch, and so in no listing.
_SURGERY = {
    "extract": "extracted code",
    "reinsert": "put code in",
    "delete": "deleted the extracted code",
}


def show_edits(trial: Trial, report: Report, guilty: range | None) -> None:
    """`guilty` holds positions of events. None stands for a failure of the run as a whole."""
    events = trial.step.events
    span = range(len(events)) if guilty is None else guilty
    visible = [i for i, event in enumerate(events) if event.kind not in BOOKKEEPING]
    hidden = _plumbing(events)
    if any(i in span and i not in hidden for i in visible):
        visible = [i for i in visible if i not in hidden]
    blamed = [place for place, i in enumerate(visible) if i in span]
    if not blamed:
        return
    report.edits = [trial.step.edits[visible[place]] for place in blamed]
    is_pinned = guilty is not None and len(blamed) <= _MOST_TO_BLAME
    places = range(len(visible))[
        max(0, blamed[0] - _CONTEXT_BEFORE) : blamed[-1] + _CONTEXT_AFTER + 1
    ]
    shown = (
        [*places[: _SHOWN // 2], *places[-_SHOWN // 2 :]] if len(places) > _SHOWN + 1 else places
    )

    lines: list[Line] = []
    latest, expected = None, 0
    for place in shown:
        if place > expected:
            lines.append(_gap(place - expected))
            latest = None
        position, expected = visible[place], place + 1
        frame, edit = trial.observed.lines.get(position), trial.step.edits[position]
        cause = [source_line(frame)] if frame else []
        cause += [f"({edit.reason})"] if edit.reason else []
        lines += [Line(row) for row in cause if row not in (latest or ())]
        text = _SURGERY.get(edit.kind, edit.text)
        mark = "faulty" if is_pinned and position in span else ""
        lines.append(Line("    " * bool(cause) + without_clutter(text), mark))
        latest = cause
    lines += [_gap(len(visible) - expected)] if expected < len(visible) else []
    report.evidence.append(
        Section("Its edits (! is to blame)" if is_pinned else "Its edits", lines)
    )


def _gap(count: int) -> Line:
    return Line(f"... {count} more edit{'s' * (count > 1)}")


def _plumbing(events: Sequence[Event]) -> set[int]:
    """Splits and stitches, and the phi sources that follow their edges to other blocks."""
    found = set()
    forwards = range(len(events))
    for kind, order in (("split", forwards), ("stitch", forwards[::-1])):
        is_inside = False
        for position in order:
            event = events[position]
            follows_edge = event.kind == "set_src" and isinstance(event.args[2], int)
            is_inside = event.kind == kind or (is_inside and follows_edge)
            if is_inside:
                found.add(position)
    return found


def source_line(frame: FrameSummary) -> str:
    # A notebook's cells have file names that mean nothing to anyone.
    name = Path(frame.filename).name
    is_cell = name.startswith("<") or Path(name).stem.isdecimal()
    return f"{frame.name if is_cell else name}, line {frame.lineno}:  {frame.line}".rstrip()
