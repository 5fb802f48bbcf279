"""Building vectors, matrices, arrays and structs, and taking them apart."""

from collections.abc import Sequence

from nirlab.formats.spirv.binary import DamagedError, Inst
from nirlab.formats.spirv.context import (
    Context,
    Data,
    as_parts,
    as_value,
    check_fit,
    handles,
    part_of,
)
from nirlab.ir import Builder, Operand, Src, Value

_UNDEFINED_CHANNEL = 0xFFFFFFFF


def channels(vector: Operand) -> list[Src]:
    return [vector.swizzled([channel]) for channel in range(vector.num_components)]


def extract_channel(b: Builder, vector: Value, index: int | Value) -> Value:
    if isinstance(index, int):
        if 0 <= index < vector.num_components:
            return b.value(vector.swizzled([index]))
        return b.undef(vector.bit_size)
    first, *others = channels(vector)
    picked: Operand = first
    for position, channel in enumerate(others, 1):
        picked = b.bcsel(b.ieq(index, position), channel, picked)
    return b.value(picked)


def insert_channel(b: Builder, vector: Value, scalar: Value, index: int | Value) -> Value:
    if isinstance(index, int):
        return b.vec([scalar if i == index else kept for i, kept in enumerate(channels(vector))])
    positions = b.const(range(vector.num_components), index.bit_size)
    return b.bcsel(b.ieq(index, positions), scalar, vector)


@handles("Undef")
def _undef(context: Context, inst: Inst) -> Data:
    return context.materialize(None, context.types[inst.type])


@handles("CopyObject", "CopyLogical", "ExpectKHR")
def _copy(context: Context, inst: Inst) -> Data:
    return context.data(inst.operands[0])


@handles("CompositeConstruct")
def _construct(context: Context, inst: Inst) -> Data:
    type = context.types[inst.type]
    if not type.is_composite:
        parts = context.values(inst.operands)
        return context.b.vec([channel for part in parts for channel in channels(part)])
    members = tuple(map(context.data, inst.operands))
    for member, member_type in zip(members, type.parts(), strict=True):
        check_fit(member, member_type)
    return members


@handles("CompositeExtract")
def _extract(context: Context, inst: Inst) -> Data:
    id, *path = inst.operands
    if id in context.constants:  # Spell out only the part that is wanted.
        constant, type = context.constants[id], context.type_of(id)
        while path and type.is_composite:
            constant, type = part_of(constant, path[0]), type.part(path.pop(0))
        data = context.materialize(constant, type)
    else:
        data = context.data(id)
    for index in path:
        if isinstance(data, tuple):
            data = data[index]
        else:
            data = context.b.value(as_value(data).swizzled([index]))
    return data


@handles("CompositeInsert")
def _insert(context: Context, inst: Inst) -> Data:
    part, whole, *path = inst.operands
    type = context.type_of(whole)
    for index in path:
        if index >= type.length:
            raise DamagedError("it names a part that the composite does not have")
        type = type.part(index)
    new = context.data(part)
    check_fit(new, type)
    return _with_part(context.b, context.data(whole), path, new)


def _with_part(b: Builder, whole: Data, path: Sequence[int], new: Data) -> Data:
    if not path:
        return new
    index = path[0]
    if isinstance(whole, tuple):
        return (*whole[:index], _with_part(b, whole[index], path[1:], new), *whole[index + 1 :])
    return insert_channel(b, as_value(whole), as_value(new), index)


@handles("VectorExtractDynamic")
def _extract_dynamic(context: Context, inst: Inst) -> Data:
    vector, index = context.values(inst.operands)
    return extract_channel(context.b, vector, index)


@handles("VectorInsertDynamic")
def _insert_dynamic(context: Context, inst: Inst) -> Data:
    vector, scalar, index = context.values(inst.operands)
    return insert_channel(context.b, vector, scalar, index)


@handles("VectorShuffle")
def _shuffle(context: Context, inst: Inst) -> Data:
    b, (first, second) = context.b, context.values(inst.operands[:2])
    pool = channels(first) + channels(second)
    picks = inst.operands[2:]
    return b.vec([b.undef(first.bit_size) if i == _UNDEFINED_CHANNEL else pool[i] for i in picks])


@handles("Select")
def _select(context: Context, inst: Inst) -> Data:
    test, if_true, if_false = map(context.data, inst.operands)

    def choose(one: Data, other: Data) -> Data:
        if isinstance(one, tuple):
            return tuple(choose(*pair) for pair in zip(one, as_parts(other), strict=True))
        return context.b.bcsel(as_value(test), as_value(one), as_value(other))

    return choose(if_true, if_false)
