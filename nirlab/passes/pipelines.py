"""The passes by name, and the pipelines that are made of them."""

from __future__ import annotations

import difflib
import importlib
import re
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass

from nirlab.errors import NirlabError, PassError
from nirlab.ir import Shader
from nirlab.limits import MAX_ROUNDS
from nirlab.passes.base import Pass

# Each is defined in the module of the same name, which is imported when it is first needed.
PASS_NAMES = (
    "index_ssa_defs",
    "lower_vars_to_ssa",
    "opt_constant_folding",
    "opt_copy_prop",
    "opt_cse",
    "opt_dce",
    "opt_dead_cf",
    "opt_remove_phis",
)
ALIASES = {"copy_prop": "opt_copy_prop"}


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
        Repeat(
            "lower_vars_to_ssa",
            "opt_copy_prop",
            "opt_remove_phis",
            "opt_dce",
            "opt_dead_cf",
            "opt_cse",
            "opt_constant_folding",
        ),
        "index_ssa_defs",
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
    own = {step.name for step in _flatten(_resolve(passes, set()))}
    return _resolve(passes, {name if name in own else get_pass(name).name for name in names})


def schedule(steps: Plan) -> Generator[Pass, bool, bool]:
    """Yields each pass to run, and is sent whether that made progress."""
    progress = False
    for step in steps:
        if isinstance(step, Pass):
            progress |= yield step
            continue
        body = _resolve(step.passes, set())
        for _ in range(MAX_ROUNDS):
            if not (yield from schedule(body)):
                break
            progress = True
        else:
            names = ", ".join(repeated.name for repeated in _flatten(body))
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


def _flatten(steps: Plan) -> list[Pass]:
    return [
        found
        for step in steps
        for found in ([step] if isinstance(step, Pass) else _flatten(_resolve(step.passes, set())))
    ]
