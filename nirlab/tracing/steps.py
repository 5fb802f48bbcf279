"""A trace: the shader after each pass, and the edits between."""

import weakref
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import overload

from nirlab.analysis.metadata import MetadataState
from nirlab.errors import Fault, NirlabError
from nirlab.files import PathLike
from nirlab.ir import Metadata, Shader, Snapshot
from nirlab.ir.events import ABOUT_METADATA, Event
from nirlab.ir.records import BlockRecord
from nirlab.tracing.narration import Edit, narrate
from nirlab.tracing.replay import Replay
lazy from nirlab.tracing.storage import save_trace
lazy from nirlab.ui import export, show

# Keeps the latest thawed shaders alive, so that `step.shader` is the same from line to line.
_recently_thawed: deque[Shader] = deque(maxlen=4)


class Step:
    """What one pass did. The first step of a trace is its input."""

    # For a step read from text: its ids were matched to the step before by structure.
    inferred = False
    is_partial = False  # its dump was cut off
    notices: Sequence[str] = ()  # what the reader skipped or assumed, each with its line
    faults: Sequence[Fault] = ()  # what makes the shader invalid, if it was checked
    is_validated = False  # whether the runner has found the shader valid
    error = ""  # why the trace ends here, if the pass failed

    def __init__(
        self,
        name: str,
        snapshot: Snapshot,
        previous: Step | None = None,
        *,
        progress: bool = False,
        events: tuple[Event, ...] = (),
        metadata: dict[int, MetadataState] | None = None,
    ) -> None:
        self.name = name
        self._snapshot = snapshot
        self.previous = previous
        self.progress = progress
        self.events = events
        self.metadata = metadata  # after the pass, by function id; None if it is not known
        self.wrongly_preserved: dict[int, Metadata] = {}  # by function id
        self._thawed: weakref.ref[Shader] | None = None

    def __repr__(self) -> str:
        outcome = "failed" if self.error else "progress" if self.progress else "no progress"
        return f"<step {self.name}: {outcome}>" if self.previous else f"<step {self.name}>"

    @property
    def snapshot(self) -> Snapshot:
        return self._snapshot

    @property
    def shader(self) -> Shader:
        """The shader after this step, with the metadata that was valid then.

        It is yours to edit. The trace does not change, and then hands out a fresh one.
        """
        shader = self._thawed() if self._thawed else None
        if shader is None or not shader.is_as_thawed:
            shader = self.thaw()
            self._thawed = weakref.ref(shader)
            _recently_thawed.append(shader)
        return shader

    def thaw(self) -> Shader:
        """A new shader, with the metadata that was valid after this step."""
        shader = Shader(self.snapshot)
        for impl in shader.impls:
            if self.metadata and impl.id in self.metadata:
                self.metadata[impl.id].restore(impl)
        return shader

    @cached_property
    def edits(self) -> list[Edit]:
        """The pass's events in words, one for one."""
        if self.previous is None or not self.events:
            return []
        start = self.previous.snapshot
        if all(event.kind in ABOUT_METADATA and not event.reason for event in self.events):
            # Most steps are like this, and naming their functions needs none of the code.
            start = start._replace(functions=tuple(f._replace(body=()) for f in start.functions))
        return narrate(Replay(start), self.events)

    @cached_property
    def size(self) -> tuple[int, int]:
        """How many instructions and how many blocks the shader has."""
        bodies = [function.body for function in self.snapshot.functions]
        blocks = [node for body in bodies for node in body if isinstance(node, BlockRecord)]
        return sum(len(block.instrs) for block in blocks), len(blocks)


class Trace(Sequence[Step]):
    """A sequence of steps. `trace["opt_dce"]` is the first step with that name."""

    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.steps = list(steps)

    def __len__(self) -> int:
        return len(self.steps)

    @overload
    def __getitem__(self, key: int | str) -> Step: ...
    @overload
    def __getitem__(self, key: slice) -> list[Step]: ...
    def __getitem__(self, key: int | str | slice) -> Step | list[Step]:
        if not isinstance(key, str):
            return self.steps[key]
        for step in self.steps:
            if step.name.removeprefix("nir_") == key.removeprefix("nir_"):
                return step
        raise NirlabError(f"this trace has no step called {key}")

    def __repr__(self) -> str:
        progress = sum(step.progress for step in self)
        return f"<trace of {len(self)} step{'s' * (len(self) != 1)}, {progress} with progress>"

    @property
    def result(self) -> Shader:
        return self.steps[-1].shader

    def save(self, path: PathLike) -> None:
        """Write the trace, edits and all, to a file that `nirlab.load_trace` opens."""
        save_trace(self, path)

    def export(self, path: PathLike) -> None:
        """Write the explorer for this trace as one offline HTML file."""
        export(self, path)

    def _ipython_display_(self) -> None:
        show(self)
