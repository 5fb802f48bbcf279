"""Runs passes, records what they do, and holds them to their word."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from nirlab.analysis.metadata import MetadataState, expect_reset, stale_metadata, take_reset_flag
from nirlab.analysis.revalidation import Revalidator
from nirlab.collector import without_collection
from nirlab.errors import MetadataError, NirlabError, PassError, ValidationError
from nirlab.ir import Shader, Snapshot
from nirlab.ir.events import Event
from nirlab.passes.base import Pass
from nirlab.passes.pipelines import Passes, plan, schedule
from nirlab.progress import Progress
from nirlab.tracing.replay import Replay
from nirlab.tracing.steps import Step, Trace
lazy from nirlab.ir.serialize import deserialize, serialize


def _switch(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false", "no")


@dataclass(frozen=True)
class Checks:
    """What the runner does after each pass."""

    validate: bool = True
    check_metadata: bool = True  # what is claimed as preserved equals a fresh computation
    check_progress: bool = True  # the pass reports progress if and only if it changed something
    test_clone: bool = field(default_factory=lambda: _switch("NIR_TEST_CLONE"))
    test_serialize: bool = field(default_factory=lambda: _switch("NIR_TEST_SERIALIZE"))


def trace(
    shader: Shader, passes: Passes = "optimize", *, skip: str | Iterable[str] = (), **checks: bool
) -> Trace:
    """Run passes on a copy of `shader`, and keep every step. The keywords are those of `Checks`.

    If a pass fails or is interrupted, the exception's `trace` holds the steps up to that edit.
    """
    if unknown := [name for name in checks if name not in Checks.__dataclass_fields__]:
        raise NirlabError(f"trace has no option called {unknown[0]}")
    with Progress("Running passes", unit=" passes") as progress:
        # A step and a Python shader each have a shader.
        runner = Runner(getattr(shader, "shader", shader), Checks(**checks))
        for _ in runner.run(passes, skip):
            progress.advance()
    return runner.trace


class Runner:
    """Adds to `trace`, a step at a time. It starts from a shader, or goes on from some steps."""

    def __init__(self, start: Shader | list[Step], checks: Checks | None = None) -> None:
        self.checks = checks or Checks()
        if isinstance(start, Shader):
            start = [Step("input", start.snapshot(), metadata={})]
        elif not isinstance(start, list):
            raise NirlabError(
                f"passes run on a shader, not on {type(start).__name__}: "
                "use nirlab.load for a path, or nirlab.parse for text"
            )
        self.trace = Trace(start)
        self.shader = start[-1].thaw()
        self._revalidator = Revalidator(self.shader)

    def run(self, passes: Passes, skip: str | Iterable[str] = ()) -> Iterator[Step]:
        """Yields each step as soon as its pass has run."""
        steps = plan(passes, skip)
        pending = schedule(steps, lambda: sum(self.trace[-1].size))
        try:
            if steps and self.checks.validate:
                self._validate(self.trace[-1], after="")
            next_pass = next(pending, None)
            while next_pass is not None:
                step = self._run_pass(next_pass)
                yield step
                try:
                    next_pass = pending.send(step.progress)
                except StopIteration:
                    return
        except (Exception, KeyboardInterrupt) as error:
            self.trace[-1].error = _describe(error)
            error.trace = self.trace  # type: ignore[union-attr]
            raise

    @without_collection()
    def _run_pass(self, current: Pass) -> Step:
        shader, journal, previous = self.shader, self.shader.journal, self.trace[-1]
        for impl in shader.impls:
            expect_reset(impl)
        changes = dict(journal.changes)
        events: list[Event] = []
        journal.events = events
        try:
            progress = current(shader)
        except Exception, KeyboardInterrupt:
            self._add_step(current, _salvage(previous.snapshot, events), True, events)
            raise
        finally:
            journal.events = None

        edited = {id for id, count in journal.changes.items() if count > changes.get(id, 0)}
        snapshot = (
            shader.snapshot() if edited or len(events) > len(shader.impls) else previous.snapshot
        )
        not_reset = [impl for impl in shader.impls if take_reset_flag(impl)]
        step = self._add_step(current, snapshot, progress, events)
        if snapshot is not previous.snapshot and self.checks.validate:
            self._validate(step, after=current.name)
        if self.checks.check_progress and not progress and _differ(previous.snapshot, snapshot):
            raise PassError(f"{current.name} changed the shader, but reported no progress")
        if progress and (
            len(not_reset) == len(shader.impls) or any(i.id in edited for i in not_reset)
        ):
            raise MetadataError(
                f"{current.name} made progress without saying what metadata it preserves "
                "(not_properly_reset is still set). Call impl.preserve(...) on each function that "
                "it changes, or give its decorator preserves=...; Metadata.NONE is always safe"
            )
        if self.checks.check_progress and progress and not edited:
            raise PassError(f"{current.name} reported progress, but changed nothing")
        if self.checks.check_metadata:
            self._check_metadata(step, edited)
        self._swap_shader(step)
        return step

    def _add_step(self, ran: Pass, snapshot: Snapshot, progress: bool, events: list[Event]) -> Step:
        metadata = {impl.id: MetadataState.of(impl) for impl in self.shader.impls}
        previous = self.trace[-1]
        step = Step(
            ran.name, snapshot, previous, progress=progress, events=tuple(events), metadata=metadata
        )
        self.trace.steps.append(step)
        return step

    def _validate(self, step: Step, after: str) -> None:
        if faults := self._revalidator.find_faults(step.events if after else ()):
            if after:
                step._snapshot = self.shader.snapshot(strays=True)
            step.faults = tuple(faults)
            raise ValidationError(faults, after)
        step.is_validated = True

    def _check_metadata(self, step: Step, edited: set[int]) -> None:
        for impl in self.shader.impls:
            if impl.id in edited and (stale := stale_metadata(impl)):
                step.wrongly_preserved[impl.id] = stale
                raise MetadataError(
                    f"{step.name} says that it preserves {stale} in {impl.name}, "
                    "but a fresh computation gives another answer"
                )

    def _swap_shader(self, step: Step) -> None:
        """Flush out passes that keep references, and fields that do not survive a copy."""
        shader = self.shader
        if self.checks.test_clone:
            shader.replace(shader.clone())
        if self.checks.test_serialize:
            shader.replace(deserialize(serialize(shader)))
        if (self.checks.test_clone or self.checks.test_serialize) and step.metadata:
            for impl in shader.impls:
                step.metadata[impl.id].restore(impl)


def _differ(before: Snapshot, after: Snapshot) -> bool:
    """Spending an id or an index on something that is gone again is no change."""
    old, new = (
        (s.header, s.variables, [function._replace(next_index=0) for function in s.functions])
        for s in (before, after)
    )
    return before is not after and old != new


def _salvage(before: Snapshot, events: list[Event]) -> Snapshot:
    """The shader as of the last edit. The live one may have been stopped half way through it."""
    replay = Replay(before)
    for event in events:
        replay.apply(event)
    return replay.shader.snapshot(strays=True)


def _describe(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "interrupted"
    return str(error) if isinstance(error, NirlabError) else f"{type(error).__name__}: {error}"
