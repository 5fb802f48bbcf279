"""Inlining: a copy of the callee's body takes the place of each call.

    call twice %0                      %3 = iadd %0, %0
    impl twice {                 =>
        %1 = @load_param (0)
        %2 = iadd %1, %1

Callees go first, so each copy is free of calls already. A function that nothing calls any more
is removed. Shaders cannot recurse, so this ends.

Mesa's needs returns and initializers lowered first, and leaves removing functions to another pass.
This one does all three.
"""

import graphlib

from nirlab.errors import LimitError, PassError
from nirlab.ir import Call, Cursor, Function, Intrinsic, Metadata, Shader, Value
from nirlab.ir.cloning import clone
from nirlab.ir.control_flow import reinsert
from nirlab.limits import MAX_INSTRUCTIONS
from nirlab.passes.base import shader_pass
from nirlab.passes.lower_returns import remove_returns
from nirlab.passes.lower_variable_initializers import store_initial_values


@shader_pass(preserves=Metadata.NONE)
def inline_functions(shader: Shader) -> bool:
    """Replace each call by the body of the function called."""
    calls = {impl: _calls(impl) for impl in shader.impls}
    order = _callees_first(calls)
    progress = any(calls.values()) and store_initial_values(shader)
    called = {call.callee for sites in calls.values() for call in sites}
    for impl in order:
        # Last first: inlining splits the block, and has to move what follows the call.
        for call in reversed(calls[impl]):
            if impl.structured and _can_inline(call.callee):
                _inline(call)
                progress = True
        if impl in called:
            progress |= remove_returns(impl)
    needed = {shader.entrypoint}
    for impl in reversed(order):
        if impl in needed or "exported" in impl.flags or "entrypoint" in impl.flags:
            needed.update(call.callee for call in _calls(impl))
        else:
            impl.explain("nothing calls {}", impl.name)
            shader.remove_function(impl)
            progress = True
    return progress


def _calls(impl: Function) -> list[Call]:
    return [i for i in impl.instrs if isinstance(i, Call) and i.callee.is_defined]


def _callees_first(calls: dict[Function, list[Call]]) -> list[Function]:
    callees = {impl: [call.callee for call in sites] for impl, sites in calls.items()}
    try:
        order = list(graphlib.TopologicalSorter(callees).static_order())
    except graphlib.CycleError as error:
        cycle = " calls ".join(impl.name for impl in reversed(error.args[1]))
        raise PassError(f"recursion cannot be inlined: {cycle}") from None
    sizes: dict[Function, int] = {}
    for impl in order:
        sizes[impl] = sum(1 for _ in impl.instrs) + sum(sizes[callee] for callee in callees[impl])
        if sizes[impl] > MAX_INSTRUCTIONS and callees[impl]:
            raise LimitError(
                f"inlining would give {impl.name} {sizes[impl]:,} instructions; "
                f"the limit is {MAX_INSTRUCTIONS:,}"
            )
    return order


def _can_inline(callee: Function) -> bool:
    # An initializer that could not become stores would run once, and not once for each call.
    has_initializer = any(var.initializer is not None for var in callee.locals)
    return callee.structured and not has_initializer and callee.body.last.jump is None


def _inline(call: Call) -> None:
    impl, callee = call.impl, call.callee
    impl.explain("a copy of {} replaces the call", callee.name)
    arguments: dict[Value, Value] = {}
    for instr in callee.instrs:
        if isinstance(instr, Intrinsic) and instr.op == "load_param":
            arguments[instr] = call.srcs[int(instr.get("param_idx") or 0)].value
    variables = {var: impl.shader.clone_variable(var, impl) for var in callee.locals}
    reinsert(clone(callee.body, arguments, impl, variables), Cursor.before(call))
    call.remove()
