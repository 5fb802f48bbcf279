"""Inlining: a copy of the callee's body takes the place of each call.

    call twice %0                      %3 = iadd %0, %0
    impl twice {                 =>
        %1 = @load_param (0)
        %2 = iadd %1, %1

The calls in a copy are inlined in turn. Shaders cannot recurse, so this ends. A function that
nothing calls any more is removed.

Mesa's inlines into each callee first, needs returns and initializers lowered beforehand, and leaves
removing functions to another pass.
"""

import graphlib
from collections.abc import Iterable

from nirlab.errors import LimitError, PassError
from nirlab.ir import Call, Cursor, Function, Instr, Intrinsic, Metadata, Shader, Value
from nirlab.ir.cloning import clone
from nirlab.ir.control_flow import reinsert
from nirlab.limits import MAX_INSTRUCTIONS, MAX_NESTING
from nirlab.passes.base import shader_pass
from nirlab.passes.lower_returns import remove_returns
from nirlab.passes.lower_variable_initializers import store_initial_values
from nirlab.passes.nesting import depths

_Sites = dict[Function, list[Call]]


@shader_pass(preserves=Metadata.NONE)
def inline_functions(shader: Shader) -> bool:
    """Replace each call by the body of the function called."""
    calls = {impl: _calls(impl.instrs) for impl in shader.impls}
    order = _callees_first(calls)
    needed = {shader.entrypoint, *[f for f in order if {"exported", "entrypoint"} & {*f.flags}]}
    _check_size(order, calls, needed)
    progress = any(calls.values()) and store_initial_values(shader)
    for callee in dict.fromkeys(call.callee for sites in calls.values() for call in sites):
        progress |= remove_returns(callee)
    _check_nesting(order, needed)
    for impl in reversed(order):
        if impl not in needed:
            impl.explain("nothing calls {}", impl.name)
            shader.remove_function(impl)
            progress = True
            continue
        # Last first: inlining splits the block, and has to move what follows the call.
        pending = _calls(impl.instrs)
        while pending:
            call = pending.pop()
            if impl.structured and _can_inline(call.callee):
                pending += _inline(call)
                progress = True
            else:
                needed.add(call.callee)
    return progress


def _calls(instrs: Iterable[Instr]) -> list[Call]:
    return [i for i in instrs if isinstance(i, Call) and i.callee.is_defined]


def _callees_first(calls: _Sites) -> list[Function]:
    callees = {impl: [call.callee for call in sites] for impl, sites in calls.items()}
    try:
        return list(graphlib.TopologicalSorter(callees).static_order())
    except graphlib.CycleError as error:
        cycle = " calls ".join(impl.name for impl in reversed(error.args[1]))
        raise PassError(f"recursion cannot be inlined: {cycle}") from None


def _check_size(order: list[Function], calls: _Sites, kept: set[Function]) -> None:
    sizes: dict[Function, int] = {}
    for impl in order:
        size = sum(1 for _ in impl.instrs) + sum(sizes[call.callee] for call in calls[impl])
        sizes[impl] = min(size, MAX_INSTRUCTIONS + 1)  # Calls can double it at every level.
    if sum(sizes[impl] for impl in kept) > MAX_INSTRUCTIONS and any(calls[impl] for impl in kept):
        raise LimitError(
            f"inlining would give the shader more than the limit of {MAX_INSTRUCTIONS:,} "
            "instructions"
        )


def _check_nesting(order: list[Function], kept: set[Function]) -> None:
    deepest: dict[Function, int] = {}
    for impl in order:
        depth, sites = depths(impl), _calls(impl.instrs)
        inlined = max([depth[call.block] + deepest[call.callee] for call in sites], default=0)
        if inlined > MAX_NESTING and impl in kept:
            raise LimitError(
                f"inlining would nest the ifs and loops of {impl.name} deeper than the limit of "
                f"{MAX_NESTING:,}"
            )
        deepest[impl] = max(inlined, *depth.values())


def _can_inline(callee: Function) -> bool:
    # An initializer that could not become stores would run once, and not once for each call.
    has_initializer = any(var.initializer is not None for var in callee.locals)
    return callee.structured and not has_initializer and callee.body.last.jump is None


def _inline(call: Call) -> list[Call]:
    """Returns the calls in the copy."""
    impl, callee = call.impl, call.callee
    impl.explain("a copy of {} replaces the call", callee.name)
    arguments: dict[Value, Value] = {}
    for instr in callee.instrs:
        if isinstance(instr, Intrinsic) and instr.op == "load_param":
            arguments[instr] = call.srcs[int(instr.get("param_idx") or 0)].value
    variables = {var: impl.shader.clone_variable(var, impl) for var in callee.locals}
    copy = clone(callee.body, arguments, impl, variables)
    reinsert(copy, Cursor.before(call))
    call.remove()
    return _calls(copy.copies.values())
