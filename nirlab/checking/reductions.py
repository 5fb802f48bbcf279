"""The ways to make a shader smaller. They need not keep its meaning, or even keep it valid."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from nirlab.interpreter.usage import base_of
from nirlab.ir import (
    Alu,
    Builder,
    Call,
    Const,
    Construct,
    Cursor,
    Deref,
    Function,
    If,
    Instr,
    Intrinsic,
    Jump,
    Loop,
    Phi,
    Shader,
    Src,
    Value,
)
from nirlab.ir.bits import to_bits
from nirlab.ir.control_flow import delete, extract, reinsert

_ESSENTIAL_HEADER = ("shader", "workgroup_size")


class Reduction(NamedTuple):
    """An edit that is tried on many nodes at once, then on fewer and fewer."""

    targets: Callable[[Function], Iterable[Any]]
    edit: Callable[[Any], object]


def _constructs(impl: Function) -> list[Construct]:
    return [block.next for block in impl.blocks if isinstance(block.next, Construct)]


def _effects(impl: Function) -> list[Instr]:
    # A goto has to stay, or its block would lead nowhere.
    effects = [instr for instr in impl.instrs if not instr.can_eliminate]
    return [instr for instr in effects if impl.structured or not isinstance(instr, Jump)][::-1]


def _removable(impl: Function) -> list[Instr]:
    return [instr for instr in impl.instrs if not isinstance(instr, Jump)][::-1]


def _computed(impl: Function) -> list[Value]:
    """The values that something else could stand in for, which descriptors and pointers are not."""
    values = [instr for instr in impl.instrs if instr.use_count and "vulkan" not in instr.op]
    return [value for value in values if not isinstance(value, (Const, Deref))][::-1]


def _constants(impl: Function) -> list[Const]:
    return [instr for instr in impl.instrs if isinstance(instr, Const)]


def _vectors(impl: Function) -> list[Value]:
    return [value for value in _computed(impl) if value.num_components > 1]


def _remove(instr: Instr) -> None:
    if not instr.use_count:
        instr.remove()


def _keep_branch(position: int, node: If) -> None:
    kept = node.bodies[position]
    if kept.last.jump:
        kept.last.jump.remove()
    for phi in node.after.phis:
        phi.replace_with(phi.value_from(kept.last))
    reinsert(extract(kept), Cursor.before(node))
    delete(node)


def _keep_one_trip(loop: Loop) -> None:
    for phi in [*loop.header.phis, *loop.after.phis]:
        if phi.srcs:
            phi.replace_with((phi.src_from(loop.before) or phi.srcs[0]).value)
    for block in loop.blocks:
        if block.jump and block.loop is loop:
            block.jump.remove()
    reinsert(extract(loop.body), Cursor.before(loop))
    delete(loop)


def _bits_for(number: int, value: Value) -> int:
    return to_bits(float(number) if base_of(value) == "float" else number, value.bit_size)


def _make_constant(number: int, value: Value) -> None:
    numbers = [_bits_for(number, value)] * value.num_components
    value.replace_with(Builder.after(value).const(numbers, value.bit_size))


def _lower_constant(number: int, constant: Const) -> None:
    simple = _bits_for(number, constant)
    constant.set(attrs=tuple(min(bits, simple) for bits in constant.values))


def _same_shape(value: Value, candidates: Iterable[Value]) -> list[Value]:
    shape = value.bit_size, value.num_components
    return [
        other
        for other in dict.fromkeys(candidates)
        if (other.bit_size, other.num_components) == shape
        and other is not value
        and not isinstance(other, Deref)
    ]


def _use_earlier(position: int, value: Value) -> None:
    """Skip a step of a computation: use an operand, or an operand's operand, in its place."""
    operands = [src.value for src in value.srcs]
    if not isinstance(value, Phi):
        operands += [src.value for operand in operands for src in operand.srcs]
    for other in _same_shape(value, operands)[position : position + 1]:
        value.replace_with(other)


def _use_input(position: int, value: Value) -> None:
    start = value.impl.start_block.instrs
    earlier = start[: start.index(value)] if value.parent is value.impl.start_block else start
    loads = [instr for instr in earlier if instr.op.startswith("load_") and instr.srcs]
    for load in _same_shape(value, loads)[position : position + 1]:
        value.replace_with(load)


def _pick_channel(channel: int, vector: Value) -> None:
    """Where vector arithmetic is read through swizzles alone, keep one channel of it."""
    if not isinstance(vector, Alu) or not all(isinstance(use.user, Alu) for use in vector.uses):
        return
    b = Builder.before(vector)
    if vector.op.startswith("vec"):
        scalar = b.value(vector.srcs[channel % vector.num_components])
    else:
        scalar = b.alu(vector.op, *[src.swizzled([channel]) for src in vector.srcs])
    for use in vector.uses:
        use.set(Src(scalar, (0,) * use.num_components))
    vector.remove()


def drop_unused_variables(shader: Shader) -> None:
    used = {i.attrs.var for impl in shader.impls for i in impl.instrs if isinstance(i, Deref)}
    for impl in (None, *shader.impls):
        for var in impl.locals if impl else shader.variables:
            if var not in used:
                shader.undeclare(var, impl)


def drop_unused_functions(shader: Shader) -> None:
    called = {i.attrs for impl in shader.impls for i in impl.instrs if isinstance(i, Call)}
    for function in shader.functions:
        if function.name not in called and function is not shader.entrypoint:
            shader.remove_function(function)


def renumber_outputs(shader: Shader) -> None:
    """Make `base=47` `base=0`, if it is the only output left."""
    bases: dict[object, int] = {}
    for instr in (instr for impl in shader.impls for instr in impl.instrs):
        if isinstance(instr, Intrinsic) and instr.op == "store_output":
            base = bases.setdefault(instr.get("base"), len(bases))
            instr.set(attrs=tuple((k, base if k == "base" else v) for k, v in instr.attrs))


def drop_header(shader: Shader) -> None:
    shader.set_header(info=tuple(row for row in shader.header.info if row[0] in _ESSENTIAL_HEADER))


# The ones that take most away come first.
REDUCTIONS = (
    Reduction(_effects, _remove),
    Reduction(_constructs, delete),
    *[Reduction(lambda impl: impl.ifs, partial(_keep_branch, position)) for position in (0, 1)],
    Reduction(lambda impl: impl.loops, _keep_one_trip),
    Reduction(_removable, _remove),
    *[Reduction(_computed, partial(_make_constant, number)) for number in (0, 1)],
    *[Reduction(_computed, partial(_use_earlier, position)) for position in range(4)],
    *[Reduction(_computed, partial(_use_input, position)) for position in range(2)],
    *[Reduction(_vectors, partial(_pick_channel, channel)) for channel in range(4)],
    *[Reduction(_constants, partial(_lower_constant, number)) for number in (0, 1)],
)
