"""The passes by name, and the pipelines that are made of them."""

import importlib
import math
import re
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
lazy import difflib

from nirlab.errors import NirlabError, PassError
from nirlab.ir import Shader
from nirlab.limits import MAX_ROUNDS
from nirlab.passes.base import Pass

# Each is defined in the module of the same name, which is imported when it is first needed.
PASS_NAMES = (
    "lower_variable_initializers",
    "lower_continue_constructs",
    "lower_returns",
    "inline_functions",
    "opt_deref",
    "lower_var_copies",
    "lower_global_vars_to_local",
    "lower_vars_to_ssa",
    "remove_dead_variables",
    "lower_alu_to_scalar",
    "opt_copy_prop",
    "opt_remove_phis",
    "opt_dce",
    "opt_dead_cf",
    "opt_cse",
    "opt_peephole_select",
    "opt_algebraic",
    "opt_constant_folding",
    "opt_undef",
    "opt_loop",
    "opt_if",
    "opt_loop_unroll",
    "opt_licm",
    "opt_peephole_ffma",
    "convert_to_lcssa",
    "convert_from_ssa",
    "isolate_phis",
    "coalesce_phis",
    "sequence_parallel_copies",
    "lower_vec_to_movs",
    "lower_regs_to_ssa",
    "index_ssa_defs",
)
ALIASES = {
    "copy_prop": "opt_copy_prop",
    "lower_reg_intrinsics_to_ssa": "lower_regs_to_ssa",
    "lower_vec_to_regs": "lower_vec_to_movs",
}


@dataclass(frozen=True, init=False)
class Repeat:
    """Runs its passes round after round, until a whole round makes no progress."""

    passes: tuple[Passes, ...]

    def __init__(self, *passes: Passes) -> None:
        object.__setattr__(self, "passes", passes)


Passes = str | Pass | Repeat | Callable[[Shader], bool | None] | Iterable["Passes"]
Plan = list[Pass | Repeat]

PIPELINES: dict[str, list[Passes]] = {
    "optimize": [
        "lower_variable_initializers",
        "lower_continue_constructs",
        "lower_returns",
        "inline_functions",
        "opt_deref",
        "lower_var_copies",
        "lower_global_vars_to_local",
        Repeat(
            "lower_vars_to_ssa",
            "opt_copy_prop",
            "opt_remove_phis",
            "opt_dce",
            "opt_dead_cf",
            "opt_cse",
            "opt_peephole_select",
            "opt_algebraic",
            "opt_constant_folding",
            "opt_undef",
            "opt_loop",
            "opt_if",
            "opt_loop_unroll",
            "remove_dead_variables",
        ),
        "index_ssa_defs",
    ],
    "out_of_ssa": [
        "isolate_phis",
        "coalesce_phis",
        "sequence_parallel_copies",
        "lower_vec_to_movs",
    ],
}


def get_pass(name: str) -> Pass:
    """The built-in pass with that name; Mesa's `nir_` prefix is accepted."""
    bare = name.removeprefix("nir_")
    bare = ALIASES.get(bare, bare)
    if bare not in PASS_NAMES:
        known = [*PASS_NAMES, *PIPELINES]
        close = difflib.get_close_matches(bare, known, 1) or [n for n in known if bare in n]
        advice = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(known)}"
        raise NirlabError(f"there is no pass called {name}. {advice}")
    found: Pass = getattr(importlib.import_module(f"nirlab.passes.{bare}"), bare)
    return found


def plan(passes: Passes, skip: str | Iterable[str] = ()) -> Plan:
    """Look up every name in `passes`, and leave out those in `skip`."""
    names = _words(skip) if isinstance(skip, str) else list(skip)
    own = {step.name for step in flatten(_resolve(passes, set()))}
    return _resolve(passes, {name if name in own else get_pass(name).name for name in names})


def schedule(steps: Plan, size: Callable[[], int]) -> Generator[Pass, bool, bool]:
    """Yields each pass to run, and is sent whether that made progress.

    `size` measures the shader as it is then.
    """
    progress = False
    for step in steps:
        if isinstance(step, Pass):
            progress |= yield step
        else:
            progress |= yield from _repeat(_resolve(step.passes, set()), size)
    return progress


def _repeat(body: Plan, size: Callable[[], int]) -> Generator[Pass, bool, bool]:
    """A round that leaves the shader smaller than ever is free: those have to come to an end."""
    progress, smallest, rounds = False, math.inf, 0
    while (yield from schedule(body, size)):
        progress, now = True, size()
        rounds += now >= smallest
        smallest = min(smallest, now)
        if rounds >= MAX_ROUNDS:
            names = ", ".join(repeated.name for repeated in flatten(body))
            raise PassError(f"no fixed point after {MAX_ROUNDS} rounds of: {names}")
    return progress


def _words(text: str) -> list[str]:
    return re.findall(r"[^,\s]+", text)


def _resolve(passes: Passes, skip: set[str]) -> Plan:
    if isinstance(passes, str):
        named = [
            PIPELINES[word] if word in PIPELINES else get_pass(word) for word in _words(passes)
        ]
        return _resolve(named, skip)
    if isinstance(passes, Repeat):
        return [Repeat(*_resolve(passes.passes, skip))]
    if isinstance(passes, Pass):
        return [] if passes.name in skip else [passes]
    if callable(passes):
        name = getattr(getattr(passes, "func", passes), "__name__", type(passes).__name__)
        return _resolve(Pass(name, passes, "shader"), skip)
    if isinstance(passes, Iterable):
        return [step for item in passes for step in _resolve(item, skip)]
    raise NirlabError(f"{passes!r} is not a pass: give a name, a function or a list of them")


def flatten(steps: Plan) -> list[Pass]:
    """Every pass in the plan, with a repeated group taken once."""
    return [
        found
        for step in steps
        for found in ([step] if isinstance(step, Pass) else flatten(_resolve(step.passes, set())))
    ]
