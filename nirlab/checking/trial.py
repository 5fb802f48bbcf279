"""One trial of a pass on one shader.

The pass runs until it makes no progress, and the shader is swapped for its clone after each run.
The first run has no metadata, which shows up a missing `require`. Then the shader gets its first
contents back, all its metadata is computed, and the pass runs once more: that puts every claim
in `preserve` to the test, and gives a pass that kept references a reason to use them.
"""

from dataclasses import dataclass
from enum import StrEnum

from nirlab.analysis import require
from nirlab.checking.watching import Observed, TimeUp, Watcher
from nirlab.errors import MetadataError, StaleReferenceError
from nirlab.ir import Metadata, Shader, Snapshot
from nirlab.passes import Pass, get_pass
from nirlab.tracing.compare import Comparison, Difference, compare
from nirlab.tracing.runner import Checks, Runner
from nirlab.tracing.steps import Step

_SPARE_RUNS = 20
_MAX_GROWTH = 50


class Kind(StrEnum):
    """The ways to fail."""

    CRASH = "crash"
    HANG = "hang"
    STALE_REFERENCE = "stale reference"
    INVALID_METADATA = "invalid metadata"
    INVALID_IR = "invalid IR"
    CHANGED_RESULT = "changed result"
    FORGOTTEN_PRESERVE = "forgotten preserve"
    WRONGLY_PRESERVED = "wrongly preserved"
    FALSE_PROGRESS = "false progress"
    UNREPORTED_PROGRESS = "unreported progress"
    NO_FIXED_POINT = "no fixed point"
    NO_PROGRESS = "no progress"
    NOT_COMPARED = "not compared"


@dataclass
class Trial:
    """If it fails, `kind` says how, and the last step of `runner.trace` is the run that failed."""

    watcher: Watcher
    start: Snapshot
    budget: int  # for the interpreter; 0 leaves results uncompared
    kind: Kind | None = None
    error: BaseException | None = None
    difference: Difference | None = None
    is_compared: bool = False
    obstacle: str = ""  # what kept results from being compared
    has_started_over: bool = False
    runs: int = 0  # in a row that made progress
    cycle: int = 0  # with no fixed point: after how many runs the shader repeats, if it does

    def __post_init__(self) -> None:
        self.runner = Runner(Shader(self.start), Checks(test_clone=True, test_serialize=False))
        try:
            self.kind = self._run_to_fixed_point()
            if self.runs and not self.kind:
                self.kind = self._run_with_metadata()
        except (Exception, TimeUp) as error:
            if not hasattr(error, "trace") or len(self.runner.trace) == 1:
                raise
            self.error, self.kind = error, self._classify(error)

    @property
    def step(self) -> Step:
        return self.runner.trace[-1]

    @property
    def observed(self) -> Observed:
        return self.watcher.runs[-1 if self.has_started_over else len(self.runner.trace) - 2]

    def compare(self, before: Snapshot, after: Snapshot) -> Comparison:
        return compare(Shader(before), Shader(after), strict=True, budget=self.budget)

    def _run_to_fixed_point(self) -> Kind | None:
        # Even a pass that makes one change a run is done when it has been to every node.
        size = sum(self.step.size)
        seen: dict[str, int] = {}
        for step in self.runner.run([self.watcher.watched] * (size + _SPARE_RUNS)):
            if not step.progress:
                return self._check_later_runs() if self.runs > 1 else None
            self.runs += 1
            if self.runs == 1:
                if kind := self._judge_results(self.start, step.snapshot):
                    return kind
                continue
            if _text(self.runner.trace[-2].snapshot) == _text(step.snapshot):
                return Kind.FALSE_PROGRESS
            self.cycle = self.runs - seen.setdefault(_text(step.snapshot, renumber=True), self.runs)
            explodes = self.runs > 3 and sum(step.size) > _MAX_GROWTH * (size + _SPARE_RUNS)
            if self.cycle or explodes:
                break
        # The later runs only repeat the story, at greater length.
        del self.runner.trace.steps[(self.runs - self.cycle if self.cycle else 2) + 1 :]
        return Kind.NO_FIXED_POINT

    def _check_later_runs(self) -> Kind | None:
        """All at once; and only if that fails, one by one, to end the trace at the guilty run."""
        steps = self.runner.trace.steps
        if self._judge_results(steps[1].snapshot, steps[-1].snapshot):
            for position in range(2, len(steps)):
                if kind := self._judge_results(steps[1].snapshot, steps[position].snapshot):
                    del steps[position + 1 :]
                    return kind
        return None

    def _run_with_metadata(self) -> Kind | None:
        def start_over(shader: Shader) -> bool:
            shader.replace(Shader(self.start))
            for impl in shader.impls:
                impl.preserve(Metadata.NONE)
                require(impl, Metadata.ALL)
            return True

        first, self.has_started_over = self.runner.trace[1], True
        restart = Pass("start over, with all metadata", start_over, "shader")
        *_, step = self.runner.run([restart, self.watcher.watched])
        if _text(step.snapshot) == _text(first.snapshot):
            return None
        return self._judge_results(self.start, step.snapshot)

    def _judge_results(self, before: Snapshot, after: Snapshot) -> Kind | None:
        if not self.budget:
            return None
        comparison = self.compare(before, after)
        self.difference, self.obstacle = comparison.difference, comparison.reason
        self.is_compared |= comparison.is_checked
        if comparison.difference:
            return Kind.CHANGED_RESULT
        is_to_blame = comparison.reason and self.compare(before, before).is_checked
        return Kind.NOT_COMPARED if is_to_blame else None

    def _classify(self, error: BaseException) -> Kind:
        if not self.observed.returned:
            if isinstance(error, TimeUp):
                return Kind.HANG
            if isinstance(error, StaleReferenceError):
                return Kind.STALE_REFERENCE
            return Kind.INVALID_METADATA if isinstance(error, MetadataError) else Kind.CRASH
        if self.step.faults:
            return Kind.INVALID_IR
        if self.step.wrongly_preserved:
            return Kind.WRONGLY_PRESERVED
        if isinstance(error, MetadataError):
            return Kind.FORGOTTEN_PRESERVE
        return Kind.FALSE_PROGRESS if self.step.progress else Kind.UNREPORTED_PROGRESS


def _text(snapshot: Snapshot, renumber: bool = False) -> str:
    shader = Shader(snapshot)
    if renumber:
        get_pass("index_ssa_defs")(shader)
    return str(shader)
