"""How functions are called, as in Mesa.

A composite argument is passed one vector at a time, and a pointer or an image as a deref. A result
comes back through a pointer, which is the first parameter.
"""

from collections.abc import Iterator

from nirlab.formats.sizes import check_instructions
from nirlab.formats.spirv import memory
from nirlab.formats.spirv.binary import DamagedError, Inst
from nirlab.formats.spirv.context import Context, Data, Pointer, handles, leaves
from nirlab.formats.spirv.module import Routine
from nirlab.formats.spirv.names import identifier
from nirlab.formats.spirv.types import SpvType
from nirlab.formats.spirv.variables import mode_of
from nirlab.ir import Value
from nirlab.ir.records import Param


def parameters(context: Context, routine: Routine) -> tuple[Param, ...]:
    params = [] if context.types[routine.header.type].kind == "void" else [Param(name="return")]
    for inst in routine.params:
        name = identifier(context.module.names.get(inst.id, "")).replace(".", "_")
        name = name if name.isidentifier() and name != "return" else ""
        params += [Param(*shape, name) for shape in _shapes(context, context.types[inst.type])]
    return tuple(params)


def _shapes(context: Context, type: SpvType) -> Iterator[tuple[int, int]]:
    if type.is_composite:
        for part in type.parts():
            yield from _shapes(context, part)
    elif type.bit_size:
        yield type.shape
    elif type.kind == "pointer":
        yield 32, 2 if mode_of(context, type) in ("ubo", "ssbo") else 1
    else:
        yield from [(32, 1)] * (2 if type.kind == "sampled image" else 1)


def _load_param(context: Context, position: int) -> Value:
    bit_size, width, _ = context.b.impl.params[position]
    return context.b.intrinsic(
        "load_param", bit_size=bit_size, num_components=width, indices={"param_idx": position}
    )


def receive_arguments(context: Context, routine: Routine) -> None:
    gives_result = context.types[routine.header.type].kind != "void"
    positions = iter(range(gives_result, len(context.b.impl.params)))

    def receive(type: SpvType) -> Data:
        if type.is_composite:
            return tuple(map(receive, type.parts()))
        value = _load_param(context, next(positions))
        if type.bit_size:
            return value
        if type.kind == "pointer":
            return memory.pointer_to(value, mode_of(context, type), context.types.pointee(type))
        mode = "image" if type.image and type.image.is_storage else "uniform"
        handle = memory.pointer_to(value, mode, type)
        return (handle, receive(SpvType(0, "sampler"))) if type.kind == "sampled image" else handle

    for inst in routine.params:
        context.begin(inst)
        context.results[inst.id] = receive(context.types[inst.type])


def give_result(context: Context, routine: Routine, id: int) -> None:
    type, data = context.types[routine.header.type], context.data(id)
    if type.kind == "void":
        raise DamagedError("a function without a result returns a value")
    memory.store(context, memory.pointer_to(_load_param(context, 0), "function_temp", type), data)


@handles("FunctionCall")
def _call(context: Context, inst: Inst) -> Data | None:
    callee, type = context.functions[inst.operands[0]], context.types[inst.type]
    if len(inst.operands) != 1 + len(context.module.routines[inst.operands[0]].params):
        raise DamagedError(f"{callee.name} is called with the wrong number of arguments")
    check_instructions(sum(context.type_of(id).size for id in inst.operands[1:]))
    arguments = [leaf for id in inst.operands[1:] for leaf in leaves(context.data(id))]
    result = None
    if type.kind != "void":
        var = context.local("return_tmp", context.types.nir(type))
        result = memory.pointer_to(var, var.mode, type)
        arguments.insert(0, result)
    values = [memory.deref(context, a) if isinstance(a, Pointer) else a for a in arguments]
    if [(v.bit_size, v.num_components) for v in values] != [param[:2] for param in callee.params]:
        raise DamagedError(f"the arguments do not fit the parameters of {callee.name}")
    context.b.call(callee, *values)
    return memory.load(context, result) if result else None
