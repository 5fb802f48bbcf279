"""`check`: tries a pass on many shaders, and shrinks and explains the first that fails."""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from nirlab.analysis import validate
from nirlab.checking.explanations import WORDING, explain, printed_by
from nirlab.checking.reducer import Reducer
from nirlab.checking.report import Report, Section
from nirlab.checking.samples import FORMS, Sample, open_shader, rule_samples, samples
from nirlab.checking.trial import Kind, Trial
from nirlab.checking.watching import Watcher, own_frames
from nirlab.errors import NirlabError
from nirlab.ir import Shader, Snapshot
from nirlab.passes import Pass, Passes
from nirlab.passes.pipelines import plan
from nirlab.passes.rewriting import apply_rules, rules_pass
from nirlab.passes.rules import Rule
from nirlab.progress import Progress
from nirlab.tracing.compare import BUDGET
from nirlab.tracing.steps import Step

DEFAULT_SEEDS = 40
_INSTRS_A_SECOND = 1_000  # A large shader adds to the time limit, at this rate.
_HURRIED_SECONDS = 0.1  # for a pass that is known to hang
# Steps of the interpreter. The built-in shaders need few, on most inputs.
_USUAL_BUDGET = 2_000
_BUDGETS = (300, _USUAL_BUDGET, BUDGET)
_ABOUT_RESULTS = (Kind.CHANGED_RESULT, Kind.NOT_COMPARED)
_MAX_TRIES = 2_000


def check(
    my_pass: Passes,
    shaders: Any = (),
    *,
    seeds: int | Iterable[int] = DEFAULT_SEEDS,
    forms: str | Sequence[str] = tuple(FORMS),
    results: bool = True,
    time_limit: float = 2.0,
) -> Report:
    """Try a pass on `shaders`, on the built-in ones and on random ones. Returns a `Report`.

    `seeds` says how many random shaders, or which. `forms` limits the built-in and random
    shaders to those forms. With `results=False` no shader is run. `time_limit` is in seconds
    of processor time, for one run of the pass on a small shader.
    """
    if not isinstance(time_limit, (int, float)) or not 0 < time_limit < 1e6:
        raise NirlabError(f"time_limit is a number of seconds, not {time_limit!r}")
    checker = _Checker(_one_pass(my_pass), results, time_limit)
    forms = [forms] if isinstance(forms, str) else list(forms)
    return checker.run(
        [
            *_own_samples(shaders),
            *rule_samples(checker.unused_rules.values()),
            *samples(forms, _seeds(seeds)),
        ]
    )


def _one_pass(given: Passes) -> Pass:
    if hasattr(given, "shader"):
        raise NirlabError("check takes a pass first, and then shaders: check(my_pass, [shader])")
    steps = plan(rules_pass(given) if isinstance(given, str) and ">" in given else given)
    if len(steps) != 1 or not isinstance(steps[0], Pass):
        raise NirlabError("check takes one pass: a decorated function, or a built-in pass's name")
    return steps[0]


def _seeds(given: int | Iterable[int]) -> Sequence[int]:
    if isinstance(given, int):
        return range(given)
    seeds = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(seed, int) for seed in seeds):
        raise NirlabError(f"seeds is a count or a list of whole numbers, not {given!r}")
    return seeds


def _own_samples(given: Any) -> list[Sample]:
    found = []
    for number, thing in enumerate(given if isinstance(given, (list, tuple)) else [given]):
        shader = open_shader(thing)
        validate(shader)
        found.append(Sample(f"shaders[{number}]", "", shader.snapshot))
    return found


class _Checker:
    def __init__(self, subject: Pass, results: bool, time_limit: float) -> None:
        self.subject = subject
        self.results = results
        self.budget = 0
        self.time_limit = time_limit
        self.report = Report(subject.name)
        rules = subject.options["rules"] if subject.body is apply_rules else ()
        self.unused_rules: dict[object, Rule] = {rule.text: rule for rule in rules}

    def run(self, all_samples: list[Sample]) -> Report:
        report, obstacle = self.report, ""
        seen: dict[int, Snapshot] = {}
        printed: list[Section] = []  # for the first shader that made it print
        with Progress(f"Checking {report.name}", len(all_samples), " shaders") as progress:
            for sample in all_samples:
                progress.advance()
                if self.results:
                    self.budget = _USUAL_BUDGET if sample.form else BUDGET
                snapshot = sample.make()
                if id(snapshot) in seen:  # Two forms of a shader can be one and the same.
                    continue
                seen[id(snapshot)] = snapshot
                trial = self.trial(snapshot)
                report.tried += 1
                report.changed += bool(trial.runs)
                if trial.kind:
                    break
                self.note_rules(trial)
                printed = printed or printed_by(trial)
                report.compared += trial.is_compared
                obstacle = obstacle or trial.obstacle
            else:
                report.evidence += printed
                self.conclude(obstacle)
                return report
        self.explain(trial, sample)
        return report

    def trial(self, snapshot: Snapshot, finds_lines: bool = False) -> Trial:
        seconds = self.time_limit + _size(snapshot) / _INSTRS_A_SECOND
        return Trial(Watcher(self.subject, seconds, finds_lines), snapshot, self.budget)

    def note_rules(self, trial: Trial) -> None:
        for event in trial.runner.trace[1].events if self.unused_rules else ():
            for part in event.reason.parts if event.reason else ():
                self.unused_rules.pop(part, None)

    def conclude(self, obstacle: str) -> None:
        report = self.report
        if not report.changed:
            report.kind = Kind.NO_PROGRESS
            report.explanation = (
                f"It changed none of {report.tried} shaders, so nothing about it was tested."
            )
        elif self.results and not report.compared:
            report.kind = Kind.NOT_COMPARED
            report.explanation = (
                f"It changed {report.changed} shaders, and none could be compared: {obstacle}."
            )
        if report.kind:
            report.headline, report.advice = WORDING[report.kind]
            return
        report.headline = f"made progress on {report.changed} of {report.tried} shaders"
        report.explanation = (
            "Each stayed valid and reached a fixed point, and what the pass said of its progress "
            "and its metadata was true. "
        )
        if self.unused_rules:
            report.headline += ", but not every rule applied"
            report.advice = (
                f"Not tested: {', '.join(f'`{text}`' for text in self.unused_rules)}. An earlier "
                "rule takes all that it matches, or no shader met its conditions."
            )
        if not self.results:
            report.explanation += "Results were not compared."
        elif report.compared == report.changed:
            report.explanation += "All of them gave the same results as before."
        else:
            report.explanation += (
                f"{report.compared} gave the same results as before. The others could not be "
                f"compared; for the first, {obstacle}."
            )

    def explain(self, found: Trial, sample: Sample) -> None:
        smallest = self.trial(self.shrink(found), finds_lines=True)
        repeats = _symptom(smallest) == _symptom(found)
        explain(smallest if repeats else found, self.report)
        origin = f"Found with “{sample.name}”" + (f" ({sample.form})" if sample.form else "")
        before, after = _size(found.start), _size(smallest.start)
        if not repeats:
            origin += ". It does not fail every time, so it keeps state or depends on chance"
        elif after < before:
            origin += f", and shrunk from {before} instructions to {after}"
        self.report.found_in = f"{origin}."

    def shrink(self, found: Trial) -> Snapshot:
        def fails_alike(shader: Shader) -> bool:
            if is_plain and _has_endless_loop(shader):  # That would distract from the failure.
                return False
            return _symptom(self.trial(shader.snapshot())) == symptom

        symptom, start = _symptom(found), found.start
        is_plain = not _has_endless_loop(Shader(start))
        # Shrinking makes endless loops, so wait for them no longer than this failure needs.
        if found.kind is Kind.HANG:
            self.time_limit = min(self.time_limit, _HURRIED_SECONDS)
        for self.budget in _BUDGETS if found.kind in _ABOUT_RESULTS else (0,):
            if fails_alike(Shader(start)):
                break
        # If it took several runs, the input of the last is a better example.
        latest = found.step.previous
        if (
            found.kind is not Kind.NO_FIXED_POINT
            and latest
            and fails_alike(Shader(latest.snapshot))
        ):
            start = latest.snapshot
        reducer = Reducer(Shader(start), fails_alike, _MAX_TRIES)
        with suppress(NirlabError):  # The failure does not repeat.
            deque(reducer.run(), maxlen=0)
        return reducer.best


def _symptom(trial: Trial) -> tuple[object, ...]:
    """What has to stay the same while shrinking, so that one bug does not turn into another."""
    if trial.kind is Kind.CRASH and trial.error:
        return type(trial.error), [frame.lineno for frame in own_frames(trial.error)[-1:]]
    if trial.difference:
        return trial.kind, trial.difference.kind, trial.difference.after is None
    return (trial.kind,)


def _has_endless_loop(shader: Shader) -> bool:
    for impl in shader.impls:
        reached = {target for block in impl.blocks for target in block.successors}
        if any(loop.after not in reached for loop in impl.loops):
            return True
    return False


def _size(snapshot: Snapshot) -> int:
    return Step("", snapshot).size[0]
