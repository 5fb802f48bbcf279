"""Names the first pass that makes a shader invalid or changes what it computes."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from nirlab.analysis.validation import find_faults
from nirlab.errors import Fault, LimitError, NirlabError, ParseError
from nirlab.ir import Shader
from nirlab.progress import Progress
from nirlab.tracing.compare import Comparer, Difference
from nirlab.tracing.compare.interface import relinked, rewires_varyings
from nirlab.tracing.logs import Log, open_log
from nirlab.tracing.steps import Step, Trace

_LISTED = 10
_SUSPECT = "results differ, but"
# Passes that build pipeline state, a driver's layout or another stage's code into a shader.
_MEANT_TO_CHANGE_RESULTS = re.compile(
    r"(^|_)(link|varyings?|inline_uniforms|wpos|pntc|alpha_test|alpha_to_\w+|clamp_color|two_sided"
    r"|flatshade|clip|point_size|point_smooth|poly_line_smooth|blend|logicop|fragcolor|bitmap"
    r"|drawpixels|texcoord_replace|passthrough_edgeflags|multiview|viewport_transform|ycbcr"
    r"|lower_tex|tex_shadow|mediump|pstipple|aaline|aapoint|fog|single_sampled|amul|int_to_float"
    r"|pipeline_layout|push_layout|descriptors|abi)(_|$)"
)


class Verdict(NamedTuple):
    """What became of one step that made progress."""

    trace: Trace
    index: int  # type: ignore[assignment]
    outcome: Literal["agrees", "unchecked", "differs", "invalid"]
    reason: str = ""
    difference: Difference | None = None
    nodes: tuple[int, ...] = ()  # what to look at: in the step's shader, by id

    @property
    def step(self) -> Step:
        return self.trace[self.index]

    @property
    def place(self) -> str:
        line = getattr(self.step, "line", None)
        return f"{self.step.name} (step {self.index}{f', line {line}' if line else ''})"


class Blame:
    """`step` is the guilty step, or None. That none was found does not show that there is none."""

    def __init__(self, verdicts: Sequence[Verdict], skipped: int = 0) -> None:
        self.verdicts = list(verdicts)
        self.checked = [v for v in verdicts if v.outcome != "unchecked"]
        self.unchecked = [v for v in verdicts if v.outcome == "unchecked"]
        self.culprit = next((v for v in verdicts if v.outcome in ("differs", "invalid")), None)
        self.skipped = skipped  # how many of the driver's own shaders were left out
        culprit = self.culprit
        self.trace = culprit.trace if culprit else None
        self.step = culprit.step if culprit else None
        self.index = culprit.index if culprit else None
        self.difference = culprit.difference if culprit else None

    @property
    def node(self) -> int | None:
        """The id, in the guilty step, of the first value that differs or the first fault."""
        if self.difference:
            return self.difference.node
        return self.culprit.nodes[0] if self.culprit and self.culprit.nodes else None

    def __repr__(self) -> str:
        return self.report()

    def report(self, *, everything: bool = False) -> str:
        """`everything` lists each step that was not checked, however many there are."""
        culprit = self.culprit
        if culprit is None:
            lines = [
                "No pass was found to break a shader."
                if self.checked
                else "No step could be checked."
            ]
        else:
            what = "changes the results of" if self.difference else "fails on"
            lines = [f"{culprit.place} {what} {_shader_name(culprit.trace)}:"]
            lines += [f"  {line}" for line in str(self.difference or culprit.reason).splitlines()]
        lines.append(f"Steps checked: {len(self.checked)}. Not checked: {len(self.unchecked)}.")
        has_several = any(v.trace is not self.verdicts[0].trace for v in self.verdicts)
        listed = sorted(self.unchecked, key=lambda verdict: not verdict.reason.startswith(_SUSPECT))
        listed = listed if everything else listed[:_LISTED]
        for verdict in listed:
            shader = f" in {_shader_name(verdict.trace)}" if has_several else ""
            lines.append(f"  {verdict.place}{shader}: {verdict.reason}")
        if len(listed) < len(self.unchecked):
            lines.append(f"  and {len(self.unchecked) - len(listed)} more")
        if self.skipped:
            lines.append(f"The driver's own shaders were left out: {self.skipped}.")
        return "\n".join(lines)


def blame(subject: Any, *, internal: bool = False, **options: Any) -> Blame:
    """Check each step of a trace, or of each shader in a log or its path, up to the first bad one.

    `internal` takes in the driver's own shaders. The `options` are those of `compare`: the inputs
    of `nirlab.run`, `seed`, `budget` and `strict`.
    """
    if isinstance(subject, (str, os.PathLike)):
        subject = open_log(subject)
    if not isinstance(subject, (Trace, Log)):
        raise NirlabError(f"blame takes a trace, a log or its path, not {type(subject).__name__}")
    everything = [subject] if isinstance(subject, Trace) else list(subject)
    wanted = [t for t in everything if not getattr(t, "is_internal", False) or t[-1].error]
    traces = everything if internal or not wanted else wanted
    found: list[Verdict] = []
    total = sum(getattr(trace, "dump_count", len(trace)) for trace in traces)
    with Progress("checking", total) as progress:
        for verdict in (v for trace in traces for v in verdicts(trace, **options)):
            found.append(verdict)
            progress.advance()
            if verdict.outcome in ("differs", "invalid"):
                break
    return Blame(found, len(everything) - len(traces))


def _shader_name(trace: Trace) -> str:
    words = [getattr(trace, "stage", ""), "shader", getattr(trace, "name", "")]
    return " ".join(["the", *filter(None, words)])


def verdicts(trace: Trace, **options: Any) -> Iterator[Verdict]:
    """One for each step that made progress, up to the first bad one. `Blame` sums them up."""
    # In nirlab's passes `exact` preserves NaN and signed zero too. In Mesa's it need not.
    comparer = Comparer(**{"strict": bool(trace) and not trace[0].inferred, **options})
    before: Shader | None = None
    was_valid = False
    obstacle = "the log does not show the shader before it"
    for index, step in enumerate(trace):
        if index and not step.progress and not step.error and _is_unchanged(step):
            continue
        try:
            after = Shader(step.snapshot)
        except (ParseError, LimitError) as error:
            cause = f"its dump cannot be read: {str(error).splitlines()[0]}"
            yield Verdict(
                trace, index, "invalid" if step.error else "unchecked", step.error or cause
            )
            if step.error:
                return
            before, obstacle = None, "the dump before it cannot be read"
            continue
        is_partial = step.is_partial
        faults = (
            []
            if is_partial
            else list(step.faults if step.inferred or step.faults else find_faults(after))
        )
        if step.error or (was_valid and before and _is_to_blame(step, faults, before, after)):
            lines = [step.error or "the shader is no longer valid", *map(str, faults[:_LISTED])]
            reason = step.error if step.error and not step.inferred else "\n".join(lines)
            yield Verdict(trace, index, "invalid", reason, None, tuple(f.node for f in faults))
            return
        was_valid = not faults
        if is_partial:
            yield Verdict(trace, index, "unchecked", "its dump is not whole")
            before, obstacle = None, "the dump before it is not whole"
            continue
        if before is not None:
            yield (verdict := _compared(trace, index, before, after, comparer))
            if verdict.difference:
                return
        elif step.progress:
            yield Verdict(trace, index, "unchecked", obstacle)
        before = after


def _is_to_blame(step: Step, faults: Sequence[Fault], before: Shader, after: Shader) -> bool:
    """Intrinsics differ between versions of Mesa, so one that is new to a log may well be right."""
    if not step.inferred or not faults:
        return bool(faults)
    known = {instr.op for impl in before.impls for instr in impl.instrs}
    instrs = (instr for impl in after.impls for instr in impl.instrs)
    new = {i.id for i in instrs if i.kind in ("intrinsic", "tex") and i.op not in known}
    return any(fault.node not in new for fault in faults)


def _is_unchanged(step: Step) -> bool:
    """A log shows no dump without progress, but a pass of the user's may misreport it."""
    return step.inferred or (step.previous is not None and step.snapshot == step.previous.snapshot)


def _compared(
    trace: Trace, index: int, before: Shader, after: Shader, comparer: Comparer
) -> Verdict:
    comparison = comparer.compare(before, after, partial(_excuse, trace, index, before, after))
    if comparison.difference:
        return Verdict(trace, index, "differs", "", comparison.difference)
    reason = f"{_SUSPECT} {comparison.reason}" if comparison.is_suspect else comparison.reason
    return Verdict(trace, index, "unchecked" if reason else "agrees", reason)


def _excuse(trace: Trace, index: int, before: Shader, after: Shader) -> str:
    """Why a driver may rightly change a shader's results at this point in a log."""
    if not trace[index].inferred:
        return ""
    if _MEANT_TO_CHANGE_RESULTS.search(trace[index].name):
        return "this pass is meant to change them"
    if reason := relinked(before, after):
        return reason
    # OpenGL's linker moves code between stages, unlogged, while their varyings are scalars.
    marks = ("nir_lower_io_to_scalar", "nir_opt_vectorize_io")
    earlier = next((s.name for s in reversed(trace[:index]) if s.name in marks), "")
    later = next((s.name for s in trace[index:] if s.name in marks), "")
    is_linking = (earlier, later) == marks and rewires_varyings(before, after)
    return "the linker may have moved code to or from the stage next to it" if is_linking else ""
