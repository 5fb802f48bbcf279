"""Runs a pass that may print, hang or crash, and notes which of its lines made each edit."""

import contextlib
import io
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from traceback import FrameSummary
from types import FrameType

from nirlab.ir import Shader
from nirlab.ir.events import Event
from nirlab.passes import Pass

_PACKAGE = Path(__file__).parent.parent
_PARTS = ("ir", "analysis", "tracing", "checking", "passes/base.py", "passes/rewriting.py")
_MACHINERY = (contextlib.__file__, traceback.__file__, *[str(_PACKAGE / part) for part in _PARTS])


class TimeUp(KeyboardInterrupt):
    """An interrupt, so that the runner keeps the trace and `except Exception` lets it by."""


@dataclass
class Observed:
    """One run of the pass."""

    printed: io.StringIO = field(default_factory=io.StringIO)
    lines: dict[int, FrameSummary] = field(default_factory=dict)  # by the position of the event
    returned: bool = False


class Watcher:
    """`watched` is the pass with a time limit. Each time that it runs, it adds to `runs`."""

    def __init__(self, inner: Pass, seconds: float, finds_lines: bool = False) -> None:
        self.watched = Pass(inner.name, self._run, "shader")
        self.runs: list[Observed] = []
        self._inner = inner
        self._seconds = seconds
        self._finds_lines = finds_lines

    def _run(self, shader: Shader) -> bool:
        journal, events = shader.journal, shader.journal.events
        self.runs.append(run := Observed())
        if self._finds_lines:
            journal.events = _LocatedEvents(run.lines)
        try:
            with contextlib.redirect_stdout(run.printed), _time_limit(self._seconds):
                progress = self._inner(shader)
            run.returned = True
            return progress
        except SystemExit as exit:
            raise RuntimeError("the pass called exit()") from exit
        finally:
            if events is not None and journal.events is not events:
                events += journal.events or ()
                journal.events = events


class _LocatedEvents(list[Event]):
    def __init__(self, lines: dict[int, FrameSummary]) -> None:
        self._lines = lines

    def append(self, event: Event) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and frame.f_code is not Watcher._run.__code__:
            code = frame.f_code
            if not code.co_filename.startswith(_MACHINERY):
                self._lines[len(self)] = FrameSummary(
                    code.co_filename, frame.f_lineno, code.co_name, lookup_line=False
                )
                break
            frame = frame.f_back
        super().append(event)


def own_frames(error: BaseException) -> list[FrameSummary]:
    """The part of the traceback that is in the pass, and not in nirlab's machinery."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(_MACHINERY)]
    return [frame for frame in own if not frame.name.endswith(("comp>", "genexpr>"))]


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """In processor time, so a busy machine fails nobody. Only a Unix main thread has a timer."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def give_up(number: int, frame: FrameType | None) -> None:
        raise TimeUp

    outer = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, outer)
