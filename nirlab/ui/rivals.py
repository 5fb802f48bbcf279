"""Two pipelines on one shader. Their steps line up by how many have made progress."""

from nirlab.tracing.diff import diff
from nirlab.tracing.matching import match
from nirlab.tracing.steps import Trace
from nirlab.ui.outline import repeats_previous


def counterpart(trace: Trace, step: int, rival: Trace) -> int:
    """The rival's step to compare with. Results are compared with results."""
    if step == len(trace) - 1:
        return len(rival) - 1
    theirs = _milestones(rival)
    reached = sum(index <= step for index in _milestones(trace))
    return theirs[min(reached, len(theirs)) - 1]


def parting(trace: Trace, rival: Trace) -> int | None:
    """The first step at which the two have different shaders, numbering aside."""
    for index in dict.fromkeys([*_milestones(trace), len(trace) - 1]):
        ours, theirs = trace[index].snapshot, rival[counterpart(trace, index, rival)].snapshot
        if not diff(ours, match(ours, theirs)).is_empty:
            return index
    return None


def _milestones(trace: Trace) -> list[int]:
    return [index for index, step in enumerate(trace) if not repeats_previous(step)]
