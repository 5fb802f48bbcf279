"""Puts a failed trial into words that a student can act on."""

import re
from traceback import format_exception_only

from nirlab.checking import culprits
from nirlab.checking.edit_list import show_edits, source_line
from nirlab.checking.listing import Line, listing, without_clutter
from nirlab.checking.report import Report, Section
from nirlab.checking.trial import Kind, Trial
from nirlab.checking.watching import own_frames
from nirlab.ir import Metadata, Shader, Snapshot
from nirlab.tracing.diff import diff

_SHOWN = 10  # frames, or printed lines

# What happened, and what to do about it.
WORDING = {
    Kind.CRASH: ("raised an exception", ""),
    Kind.HANG: (
        "did not finish",
        "Look for a loop that finds its own output as new work, or a worklist that never empties. "
        "If the pass is only slow, give `check` a higher `time_limit`.",
    ),
    Kind.STALE_REFERENCE: (
        "used a stale reference",
        "A clone has nodes of its own, and `replace` retires all the old ones. Look functions, "
        "blocks and values up again after it, and keep none from one run to the next.",
    ),
    Kind.INVALID_METADATA: (
        "read metadata that was not valid",
        "Call `require` before reading metadata, and again after any edit that invalidates it. "
        "Or ask all your questions first, and edit afterwards.",
    ),
    Kind.INVALID_IR: ("left the shader invalid", ""),
    Kind.CHANGED_RESULT: ("changed what a shader computes", ""),
    Kind.FORGOTTEN_PRESERVE: (
        "did not say what metadata it preserves",
        "Give its decorator `preserves=Metadata.CONTROL_FLOW` if it leaves blocks and jumps alone, "
        "or call `impl.preserve(...)` on each function that it changes. `Metadata.NONE` is always "
        "safe.",
    ),
    Kind.WRONGLY_PRESERVED: (
        "preserves metadata that it made stale",
        "Preserve less: `Metadata.CONTROL_FLOW` if only instructions and their sources change, and "
        "`Metadata.NONE` if blocks or edges do.",
    ),
    Kind.FALSE_PROGRESS: (
        "reported progress, but changed nothing",
        "Return `True` only after an edit that changes something. Setting a source to the value "
        "that it has already is no change.",
    ),
    Kind.UNREPORTED_PROGRESS: (
        "changed a shader, but reported no progress",
        "Return `True` if any edit was made, not only if the last was. Or return nothing, and "
        "progress is worked out from the edits.",
    ),
    Kind.NO_FIXED_POINT: (
        "never reaches a fixed point",
        "Make sure that what the pass produces is not something that it rewrites again.",
    ),
    Kind.NO_PROGRESS: (
        "never made progress",
        "Check what it matches: opcodes have a type, as in `imul` and `fmul`, and `src.constant` "
        "is a tuple, such as `(2,)`. If it needs something rare, give `check` a shader that has "
        "it: `shaders=[...]`.",
    ),
    Kind.NOT_COMPARED: (
        "gives results that cannot be compared",
        "If it is meant to change how shaders reach their data, give `check` `results=False`.",
    ),
}
# By a pattern in the exception.
_CRASH_ADVICE = {
    r"'Shader' object|a shader has no attribute": "A function with no decorator is given the "
    "whole shader. `@instr_pass` gives it each instruction, and `@function_pass` each function.",
    r"'tuple' object (has no|does)": "`srcs`, `instrs` and the like are read-only. Edit with "
    "`src.set(value)`, `instr.remove()` or a `Builder`.",
    r"unsupported operand|not supported between": "A value is an instruction, not a number. "
    "`src.constant` is a tuple of numbers, or `None`. A `Builder` makes arithmetic: "
    "`Builder.before(instr).imul(x, 2)`.",
    r"IndexError|unpack|object has no attribute": "A pass meets every kind of instruction, and "
    "vectors and other bit sizes too. It has to leave alone what it does not handle.",
}
# By words in the validator's complaint.
_FAULT_ADVICE = {
    "does not dominate": "A value can be used only where every path has passed its definition. "
    "Ask `value.block.dominates(block)` before using it in another block.",
    "was removed": "Before a value is removed, all of `value.uses` must read something else. "
    "Those include phis and the conditions of ifs, which are not in `block.instrs`.",
    "no edge to match": "When an edge goes, so must its source in each phi at its end: "
    "`phi.drop_incoming(predecessor)`. `delete` and `jump.remove()` do that; `extract` "
    "does not.",
    "extracted but not deleted": "What `extract` takes out has to be given to `reinsert` or "
    "`delete`.",
    "no source for": "A phi needs a source for each edge into its block: "
    "`phi.set_incoming(predecessor, value)`.",
    "before it is defined": "Build new code before its first use. If the new code reads the old "
    "value, spare it: `old.rewrite_uses(new, keep=[new])`.",
    "components": "A source can have a swizzle, and then `src.value` is not what it reads. "
    "`b.value(src)` is. A constant needs as many components as the value that it replaces.",
    "write mask": "A replacement needs as many components as the value that it replaces: "
    "`b.const([0] * instr.num_components, instr.bit_size)`.",
    "bits": "A replacement needs the bit size of what it replaces: "
    "`b.const(number, instr.bit_size)`.",
    "phi must come": "Build after the phis: `Builder.after(phi)` or `Cursor.after_phis(block)`.",
}


def explain(trial: Trial, report: Report) -> None:
    """Fill in `report`. The trial's watcher has to know the lines of the pass."""
    step, kind = trial.step, trial.kind
    assert kind is not None
    assert step.previous is not None
    before = step.previous.snapshot
    report.kind, (report.headline, report.advice) = kind, WORDING[kind]
    report.shader, report.trace = Shader(trial.start), trial.runner.trace
    step.error = step.error or f"{report.name} {report.headline}"
    guilty = None
    if not trial.observed.returned:
        guilty = _explain_exception(trial, report)
    elif kind in _EXPLAINERS:
        guilty = _EXPLAINERS[kind](trial, report, before)
    else:
        report.explanation = _broken_promise(trial)
    show_edits(trial, report, guilty)
    report.evidence += printed_by(trial)
    _show_shaders(trial, report, before)


def printed_by(trial: Trial) -> list[Section]:
    printed = trial.observed.printed.getvalue().splitlines()
    return [_section("The pass printed", printed)] if printed else []


def _explain_exception(trial: Trial, report: Report) -> range:
    assert trial.error is not None
    report.error = trial.error
    if trial.kind is Kind.HANG:
        report.explanation = "It was still running when its time was up."
    else:
        report.explanation = re.sub(r"^nirlab[\w.]*\.", "", format_exception_only(trial.error)[-1])
        report.advice = report.advice or _advice(_CRASH_ADVICE, report.explanation)
    if frames := own_frames(trial.error)[-_SHOWN:]:
        report.evidence.append(Section("Where", [Line(source_line(frame)) for frame in frames]))
    if trial.kind is Kind.INVALID_METADATA:
        for position, event in reversed(list(enumerate(trial.step.events))):
            if event.kind == "invalidate" and event.args[1] in str(trial.error):
                return range(max(position - 1, 0), position)
    return range(0)


def _advice(table: dict[str, str], message: str) -> str:
    return next((advice for pattern, advice in table.items() if re.search(pattern, message)), "")


def _explain_fault(trial: Trial, report: Report, before: Snapshot) -> range:
    fault = trial.step.faults[0]
    code = fault.place.partition(", ")[2]
    block, _, instr = code.partition(": ")
    place = f"`{without_clutter(instr)}` in {block}" if instr else f"`{code}`"
    report.explanation = f"The validator rejects {place}: {fault.message}."
    report.advice = _advice(_FAULT_ADVICE, fault.message)
    return culprits.edits_behind_fault(trial.step, before, fault)


def _explain_result(trial: Trial, report: Report, before: Snapshot) -> range:
    report.counterexample = difference = trial.difference
    report.evidence.append(
        Section("Counterexample", list(map(Line, without_clutter(str(difference)).splitlines())))
    )
    return culprits.edits_behind_result(trial, before)


def _explain_metadata(trial: Trial, report: Report, before: Snapshot) -> range:
    id, stale = next(iter(trial.step.wrongly_preserved.items()))
    fresh = next(impl for impl in Shader(trial.step.snapshot).impls if impl.id == id)
    flag: Metadata = next(iter(stale))
    earlier = [impl for impl in Shader(before).impls if impl.id == id]
    report.explanation = (
        f"After the pass {flag} is still marked valid, so the next pass would trust it. "
        + "".join(culprits.stale_fact(kept, fresh, flag) for kept in earlier)
        + (f" Also stale: {stale & ~flag}." if stale != flag else "")
    )
    return culprits.edits_behind_metadata(trial.step, before, id, flag)


_EXPLAINERS = {
    Kind.INVALID_IR: _explain_fault,
    Kind.CHANGED_RESULT: _explain_result,
    Kind.WRONGLY_PRESERVED: _explain_metadata,
}


def _broken_promise(trial: Trial) -> str:
    if trial.kind is Kind.FORGOTTEN_PRESERVE:
        return "It made progress, so the next pass cannot tell which analyses still hold."
    if trial.kind is Kind.UNREPORTED_PROGRESS:
        return "The optimiser would stop too early, and all metadata would stay marked valid."
    if trial.kind is Kind.NOT_COMPARED:
        return f"The shader ran before the pass. After it, {trial.obstacle}."
    consequence = "An optimiser repeats its passes until none makes progress, so it would not end."
    if trial.kind is Kind.FALSE_PROGRESS:
        return consequence
    if trial.cycle:
        period = "Each run" if trial.cycle == 1 else f"Every {trial.cycle} runs, it"
        return f"{period} brings the shader back to where it was. {consequence}"
    return f"It still made progress after {trial.runs} runs. {consequence}"


def _show_shaders(trial: Trial, report: Report, before: Snapshot) -> None:
    after = trial.step.snapshot
    change = diff(before, after)
    marks = dict.fromkeys([*change.changed, *change.moved], "changed")
    removed = dict.fromkeys(change.removed, "removed")
    runs = len(trial.runner.trace) - 1
    named = set(re.findall(r"\bb\d+", report.explanation))
    is_later = runs > 1 and not trial.has_started_over
    title = f"Before run {runs}" if is_later else "Before"
    report.listings.append(Section(title, listing(before, marks | removed, named)))
    if not change.is_empty and trial.kind is not Kind.HANG:
        marks |= dict.fromkeys(change.added, "added")
        marks |= {fault.node: "faulty" for fault in trial.step.faults}
        title = "After" if trial.observed.returned else "When it stopped"
        report.listings.append(Section(title, listing(after, marks, named)))


def _section(title: str, rows: list[str]) -> Section:
    if len(rows) > _SHOWN + 1:
        half = _SHOWN // 2
        rows = [*rows[:half], f"... {len(rows) - _SHOWN} more lines", *rows[-half:]]
    return Section(title, [Line(row) for row in rows])
