"""Runs a shader, with every invocation in a lane of a NumPy array."""

from collections.abc import Mapping, Sequence
from typing import Any

from nirlab.analysis import validate
from nirlab.interpreter.allowance import within_memory
from nirlab.interpreter.inputs import Inputs
from nirlab.interpreter.lanes import Lanes
from nirlab.interpreter.machine import execute
from nirlab.interpreter.result import Run, Sample
from nirlab.interpreter.state import DEFAULT_BUDGET, Rules, State, checked_budget
from nirlab.interpreter.values import BudgetError, RunError
from nirlab.ir import Shader

__all__ = ["BudgetError", "Inputs", "Run", "RunError", "Sample", "as_shader", "run"]


@within_memory()
def run(
    shader: Any,
    buffers: Mapping[Any, Any] | None = None,
    workgroups: int | Sequence[int] | None = None,
    *,
    inputs: Mapping[Any, Any] | None = None,
    invocations: int | None = None,
    push_constants: Any = None,
    textures: Mapping[Any, Any] | None = None,
    images: Mapping[Any, Any] | None = None,
    seed: int | None = None,
    budget: int = DEFAULT_BUDGET,
    record: bool = False,
) -> Run:
    """Run a shader. The arrays that are passed in stay as they were.

    buffers: by binding or (set, binding); each an array, or a dict of the block's members.
    inputs: by the name of an input, a uniform or a parameter; one value, or one an invocation.
    textures, images: by binding or name; arrays indexed [y, x, channel].
    seed: makes up whatever is not given. Without it, a missing input is an error.
    budget: how many instructions one invocation may run.
    record: keeps each invocation's path and values, for `Run.path`, `.history` and `.values`.
    """
    shader = as_shader(shader)
    validate(shader)
    given = Inputs(
        {} if buffers is None else buffers,
        {} if inputs is None else inputs,
        {} if textures is None else textures,
        {} if images is None else images,
        push_constants,
        workgroups,
        invocations,
        seed,
    )
    given.refuse_unknown_names(shader)
    rules = Rules(checked_budget(budget), record)
    state = State(shader, given, Lanes(shader, [given.dispatch(shader)]), rules)
    execute(state)
    return Run(state)


def as_shader(thing: Any) -> Shader:
    """A shader, or that of a step or a `@nirlab.shader` function."""
    shader = thing if isinstance(thing, Shader) else getattr(thing, "shader", None)
    if not isinstance(shader, Shader):
        raise RunError(f"expected a shader, not {type(thing).__name__}; see nirlab.load and parse")
    return shader
