"""Pointers, loads and stores. A composite moves one vector at a time."""

from collections.abc import Sequence
from dataclasses import replace

from nirlab.formats.spirv.binary import DamagedError, Inst, UnsupportedError
from nirlab.formats.spirv.composites import extract_channel, insert_channel
from nirlab.formats.spirv.context import (
    Context,
    Data,
    Descriptor,
    Pointer,
    as_parts,
    as_pointer,
    as_value,
    check_fit,
    handles,
)
from nirlab.formats.spirv.types import SpvType
from nirlab.formats.spirv.variables import access_of
from nirlab.ir import Deref, Instr, Value, Variable

# No other invocation sees these, so one channel can be changed by writing the whole vector.
_PRIVATE_MODES = ("function_temp", "shader_temp", "shader_in", "shader_out", "system")
_HELPER = ("SYSTEM_VALUE_HELPER_INVOCATION",)
_VOLATILE = 0x1  # among the memory operands


def pointer_to(root: Variable | Value, mode: str, type: SpvType) -> Pointer:
    return Pointer(root, type, mode, type)


def pointer(context: Context, id: int) -> Pointer:
    data = context.data(id)
    if isinstance(data, Instr) and (type := context.type_of(id)).storage:
        return pointer_to(data, "global", context.types.pointee(type))
    return as_pointer(data)


def step(context: Context, base: Pointer, index: int | Value) -> Pointer:
    """A pointer to a member, an element, a column or a channel."""
    type, access = base.type, base.access
    if not type.inner:
        raise DamagedError("it indexes something that has no parts")
    if type.kind != "struct":
        return replace(base, type=type.part(), steps=(*base.steps, index))
    if not isinstance(index, int) or not 0 <= index < type.length:
        raise DamagedError("it names a member that the struct does not have")
    if base.mode in ("ssbo", "global"):
        added = access_of(context.module.decorations((type.id, index)))
        access = tuple(dict.fromkeys(access + added))
    return replace(base, type=type.part(index), steps=(*base.steps, index), access=access)


def deref(context: Context, place: Pointer) -> Deref:
    """Build the chain of derefs that leads to a place."""
    b, root, type, steps = context.b, place.root, place.root_type, list(place.steps)
    if isinstance(root, Descriptor):
        index: Value | None = None
        while type.kind == "array":  # Arrays of blocks are descriptors, numbered straight through.
            if not steps:
                raise UnsupportedError("an array of blocks that is used whole")
            inner = _index(context, steps.pop(0), 32)
            index = b.iadd(b.imul(index, type.length), inner) if index else inner
            type = type.part()
        root = _load_descriptor(context, root, index or b.const(0), place)
    if isinstance(root, Variable):
        chain = b.deref_var(root)
    else:
        chain = b.deref_cast(root, place.mode, context.types.nir(type))
    for position in steps:
        chain = _deref_part(context, chain, position)
    return chain


def _load_descriptor(context: Context, root: Descriptor, index: Value, place: Pointer) -> Value:
    kind = resource = place.mode.upper()
    if kind == "SSBO":
        resource = "RO-SSBO" if "readonly" in place.access else "RW-SSBO"
    indices: dict[str, int | str] = {"desc_set": root.set, "binding": root.binding}
    indices |= {"desc_type": kind, "resource_type": resource}
    b = context.b
    found = b.intrinsic("vulkan_resource_index", index, num_components=2, indices=indices)
    return b.intrinsic(
        "load_vulkan_descriptor", found, num_components=2, indices={"desc_type": kind}
    )


def _index(context: Context, index: int | Value, bit_size: int) -> Value:
    if isinstance(index, int):
        return context.b.const(index, bit_size)
    return context.resize(index, bit_size, "i")


def _deref_part(context: Context, base: Deref, index: int | Value) -> Deref:
    if isinstance(index, int) and base.type.name in context.types.structs:
        member = context.types.structs[base.type.name][index]
        return context.b.deref_struct(base, member.name, member.type)
    return context.b.deref_array(base, _index(context, index, base.bit_size))


def access(place: Pointer, *more: str) -> str:
    words = dict.fromkeys([*more, *place.access, *(() if place.is_uniform else ["non-uniform"])])
    return "|".join(words) or "none"


def split_channel(place: Pointer) -> tuple[Pointer, int | Value] | None:
    """If the place is a channel of a private vector: that vector, and the channel."""
    if place.mode not in _PRIVATE_MODES or not place.steps:
        return None
    whole = place.root_type
    for index in place.steps[:-1]:
        whole = whole.part(index if isinstance(index, int) else 0)
    if whole.kind != "vector":
        return None
    return replace(place, type=whole, steps=place.steps[:-1]), place.steps[-1]


def load(context: Context, place: Pointer, chain: Deref | None = None) -> Data:
    """What a place holds. `chain` is its deref, where that has been built already."""
    type = place.type
    if type.kind in ("image", "sampler", "sampled image"):
        if place.mode not in ("uniform", "image"):
            as_value(place)  # Refuses it.
        return (place, place) if type.kind == "sampled image" else place
    if chain is None and (split := split_channel(place)):
        return extract_channel(context.b, as_value(load(context, split[0])), split[1])
    chain = chain or deref(context, place)
    if not type.is_composite:
        return context.b.load(chain, access(place))
    return tuple(
        load(context, step(context, place, position), _deref_part(context, chain, position))
        for position, _ in enumerate(type.parts())
    )


def store(context: Context, place: Pointer, data: Data, chain: Deref | None = None) -> None:
    if chain is None and (split := split_channel(place)):
        whole = as_value(load(context, split[0]))
        place, data = split[0], insert_channel(context.b, whole, as_value(data), split[1])
    chain = chain or deref(context, place)
    if not place.type.is_composite:
        value = address(context, data)
        check_fit(value, place.type)
        context.b.store(chain, value, access=access(place))
        return
    for position, (_, part) in enumerate(zip(place.type.parts(), as_parts(data), strict=True)):
        store(context, step(context, place, position), part, _deref_part(context, chain, position))


def address(context: Context, data: Data) -> Value:
    """A value as it is, or a physical pointer as a number."""
    if isinstance(data, Pointer) and data.mode == "global":
        return context.b.mov(deref(context, data))
    return as_value(data)


def _accessed(context: Context, id: int, memory_operands: Sequence[int]) -> Pointer:
    place = pointer(context, id)
    if memory_operands and memory_operands[0] & _VOLATILE:
        return replace(place, access=("volatile", *place.access))
    return place


@handles("Variable")
def _variable(context: Context, inst: Inst) -> Data:
    type = context.types.pointee(context.types[inst.type])
    var = context.local(context.module.names.get(inst.id, ""), context.types.nir(type))
    place = pointer_to(var, var.mode, type)
    for initializer in inst.operands[1:]:
        store(context, place, context.data(initializer))
    return place


@handles("AccessChain", "InBoundsAccessChain")
def _access_chain(context: Context, inst: Inst) -> Data:
    place = pointer(context, inst.operands[0])
    for id in inst.operands[1:]:
        index = context.integer(id) if id in context.constants else context.value(id)
        place = step(context, place, index)
    if any("NonUniform" in context.module.decorations(id) for id in inst.operands):
        return replace(place, is_uniform=False)
    return place


@handles("PtrAccessChain", "InBoundsPtrAccessChain")
def _pointer_arithmetic(context: Context, inst: Inst) -> Data:
    base, count, *indices = inst.operands
    place, type = pointer(context, base), context.type_of(base)
    if place.mode != "global":
        raise UnsupportedError(f"arithmetic on a pointer into {type.storage}")
    (stride,) = context.module.decorations(type.id)["ArrayStride"]
    distance = context.b.imul(context.resize(context.value(count), 64, "i"), stride)
    context.results[inst.id] = pointer_to(
        context.b.iadd(address(context, place), distance), "global", place.type
    )
    return _access_chain(context, inst._replace(operands=(inst.id, *indices))) or ()


@handles("Load")
def _load(context: Context, inst: Inst) -> Data:
    place = _accessed(context, inst.operands[0], inst.operands[1:])
    is_helper = isinstance(place.root, Variable) and place.root.location == _HELPER
    if is_helper and "volatile" in place.access:  # Unlike the system value, it sees a demote.
        return context.b.intrinsic("is_helper_invocation", bit_size=1, num_components=1)
    return load(context, place)


@handles("Store")
def _store(context: Context, inst: Inst) -> None:
    target, source, *memory_operands = inst.operands
    store(context, _accessed(context, target, memory_operands), context.data(source))


@handles("CopyMemory")
def _copy_memory(context: Context, inst: Inst) -> None:
    target, source = (_accessed(context, id, inst.operands[2:]) for id in inst.operands[:2])
    store(context, target, load(context, source))


@handles("ArrayLength")
def _array_length(context: Context, inst: Inst) -> Data:
    block, member = inst.operands
    array = step(context, pointer(context, block), member)
    return context.b.intrinsic(
        "deref_buffer_array_length",
        deref(context, array),
        num_components=1,
        indices={"access": access(array)},
    )


@handles("ConvertPtrToU", "ConvertUToPtr")
def _convert_pointer(context: Context, inst: Inst) -> Data:
    (source,) = inst.operands
    return context.resize(address(context, context.data(source)), context.types[inst.type].bit_size)
