"""A track: one trace in the explorer's picker, whose passes may still have to run."""

import copy
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic

from nirlab.errors import NirlabError
from nirlab.passes import Passes
from nirlab.passes.pipelines import flatten, plan
from nirlab.progress import Progress
from nirlab.tracing.logs import LogTrace
from nirlab.tracing.runner import Runner
from nirlab.tracing.steps import Step, Trace

_SHORT = 16
_OWN_FOLDER = str(Path(__file__).parents[1])


class Track:
    def __init__(self, trace: Trace, title: str = "", group: str = "") -> None:
        self.trace = trace
        self.title = title
        self.group = group  # the picker's heading
        self.rival: Track | None = None  # another pipeline on the same shader
        self.help: dict[str, str] = {}  # for the user's own passes
        self.traceback = ""  # of the pass that raised
        self._expected = 0  # how many steps it will have at least
        self._pending: Iterator[Step] | None = None

    @classmethod
    def running(cls, start: list[Step], passes: Passes, title: str = "", group: str = "") -> Track:
        """Goes on from `start`. nirlab's passes wait until they are asked for.

        The user's run now, in the cell: there they can print, and be interrupted.
        """
        planned = plan(passes)
        # The runner marks the last step if the shader is not valid.
        track = cls(Trace([*start[:-1], copy.copy(start[-1])]), title, group)
        track._pending = track._run(planned) if planned else None
        module = "nirlab.passes."
        own = [p for p in flatten(planned) if not (p.body.__module__ or "").startswith(module)]
        track.help = {found.name: found.summary for found in own}
        track._expected = len(start) + len(flatten(planned))
        if own:
            with suppress(KeyboardInterrupt):  # The last step tells of it.
                track.finish()
        return track

    @property
    def is_finished(self) -> bool:
        return self._pending is None

    @property
    def has_failed_pass(self) -> bool:
        """Whether a pass that nirlab ran ended the trace."""
        return bool(self.trace[-1].error) and not self.trace[-1].inferred

    @property
    def is_long(self) -> bool:
        """Whether the steps without progress are too many to go through one by one."""
        return isinstance(self.trace, LogTrace) or max(self._expected, len(self.trace)) > _SHORT

    def advance(self, seconds: float) -> None:
        """Run at least one more pass, and go on for about this long."""
        deadline = monotonic() + seconds
        while self._run_one() and monotonic() < deadline:
            pass

    def finish(self, until: int | None = None) -> None:
        """Run the rest of the passes, or as many as make `until` a step."""
        with Progress("Running passes", unit=" passes") as progress:
            while (until is None or len(self.trace) <= until) and self._run_one():
                progress.advance()

    def _run(self, passes: Passes) -> Iterator[Step]:
        runner = Runner(self.trace.steps)  # Not before it is needed: it thaws the whole shader.
        runner.trace = self.trace
        yield from runner.run(passes)

    def _run_one(self) -> bool:
        try:
            if self._pending is None or next(self._pending, None) is None:
                self._pending = None
        except (Exception, KeyboardInterrupt) as error:
            self._pending = None
            self.traceback = users_traceback(error)
            if isinstance(error, KeyboardInterrupt):
                raise
        return self._pending is not None


def users_traceback(error: BaseException) -> str:
    """The traceback from the user's first frame on; a fault of nirlab's own is given whole."""
    frames = traceback.extract_tb(error.__traceback__)
    users = [frame for frame in frames if not frame.filename.startswith(_OWN_FOLDER)]
    if not users and isinstance(error, (NirlabError, KeyboardInterrupt)):
        return ""
    return "".join(traceback.format_list(users or frames)).rstrip()
