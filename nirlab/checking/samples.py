"""The shaders that `check` tries, smallest first, and the forms that it puts them in."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from nirlab.checking.operations import operation_shaders
from nirlab.checking.random_shaders import random_shader
from nirlab.checking.rule_shaders import rule_shaders
from nirlab.checking.undefs import sprinkle_undefs
from nirlab.errors import NirlabError
from nirlab.examples import example
from nirlab.formats.loading import load
from nirlab.formats.text import parse
from nirlab.interpreter import as_shader
from nirlab.ir import Shader, Snapshot
from nirlab.passes import Passes
from nirlab.passes.rules import Rule
from nirlab.tracing.runner import Checks, Runner

# Each form is made from an earlier one, by these passes.
FORMS: dict[str, tuple[str, Passes]] = {
    "raw": ("", ()),
    "ssa": ("raw", "lower_returns, inline_functions, opt_deref, lower_vars_to_ssa, opt_dce"),
    "copies propagated": ("ssa", "opt_copy_prop, opt_dce"),
    "with undefs": ("copies propagated", sprinkle_undefs),
    "optimized": ("copies propagated", "optimize"),
    "parallel copies": ("copies propagated", "isolate_phis, coalesce_phis"),
    "registers": ("parallel copies", "sequence_parallel_copies, lower_vec_to_movs"),
}
_EXAMPLES = ("diamond", "gcd", "lost_copy", "collatz", "textured", "swap", "invariant", "swizzle",
             "early_return", "unroll", "dead_loop")  # fmt: skip
_PROLOGUE = """shader: MESA_SHADER_FRAGMENT
impl main {
32 %zero = load_const (0x0)
32 %one = load_const (0x1)
32 %three = load_const (0x3)
32 %p = @load_input (%zero) (base=0)
32 %q = @load_input (%zero) (base=1)
1 %less = ilt %p, %q
"""
_UNCHECKED = Checks(False, False, False, False, False)


class Sample(NamedTuple):
    name: str
    form: str
    make: Callable[[], Snapshot]


def open_shader(thing: Any) -> Shader:
    """A shader, from itself, a path, or anything with a `shader`."""
    return load(thing) if isinstance(thing, (str, os.PathLike)) else as_shader(thing)


def _run_passes(snapshot: Snapshot, passes: Passes) -> Snapshot:
    runner = Runner(Shader(snapshot), _UNCHECKED)
    changed = [step for step in runner.run(passes) if step.progress]
    return changed[-1].snapshot if changed else snapshot


def samples(forms: Sequence[str], seeds: Iterable[int]) -> list[Sample]:
    """Every built-in sample in one of those forms. A seed takes the forms in turn."""
    if unknown := [form for form in forms if form not in FORMS]:
        raise NirlabError(f"there is no form called {unknown[0]}. There are: {', '.join(FORMS)}")
    found = [sample for sample in _fixed_samples() if sample.form in forms]
    for seed in seeds if forms else ():
        form = forms[seed % len(forms)]
        found.append(Sample(f"random_shader({seed})", form, partial(_random, seed, form)))
    return found


@cache
def _fixed_samples() -> list[Sample]:
    found = []
    for topic in ("branches", "loops", "memory", "registers"):
        text = (Path(__file__).parent / f"targeted/{topic}.txt").read_text(encoding="utf-8")
        for section in text.split("// == ")[1:]:
            name, _, body = section.partition("\n")
            form = "registers" if topic == "registers" else "raw" if "decl_var" in body else "ssa"
            found += _in_forms(name, form, partial(_targeted, body))
    for name, build in operation_shaders():
        found.append(Sample(name, "ssa", cache(partial(_frozen, build))))
    for name in _EXAMPLES:
        found += _in_forms(f"{name}.nir", "raw", partial(load, example(f"{name}.nir")))
    return found


def _targeted(body: str) -> Shader:
    shader = parse(f"{_PROLOGUE}{body}}}")
    for instr in shader.entrypoint.instrs:
        if instr.kind == "const":  # Shrinking changes constants, and their names would mislead.
            instr.set(notes=instr.notes._replace(name=""))
    return shader


def _frozen(build: Callable[[], Shader]) -> Snapshot:
    return build().snapshot()


def _in_forms(name: str, form: str, build: Callable[[], Shader]) -> list[Sample]:
    """The shader in its own form, and in each that can be made from that."""
    makers = {form: cache(partial(_frozen, build))}
    found = [Sample(name, form, makers[form])]
    for later, (earlier, passes) in FORMS.items():
        if earlier in makers:
            makers[later] = cache(partial(_derived, makers[earlier], passes))
            found.append(Sample(name, later, makers[later]))
    return found


def _derived(make: Callable[[], Snapshot], passes: Passes) -> Snapshot:
    return _run_passes(make(), passes)


@lru_cache(maxsize=256)
def _random(seed: int, form: str) -> Snapshot:
    forms = _in_forms("", "raw", partial(random_shader, seed))
    return next(sample for sample in forms if sample.form == form).make()


def rule_samples(rules: Iterable[Rule]) -> list[Sample]:
    return [
        Sample(f"the left side of {rule.text}", "ssa", shader.snapshot)
        for rule in rules
        for shader in rule_shaders(rule)
    ]
