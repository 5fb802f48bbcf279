"""Global variables: their modes, and the slots and qualifiers that Mesa gives them."""

import re

from nirlab.formats.spirv.binary import Inst, UnsupportedError, name_of
from nirlab.formats.spirv.context import Context, Descriptor, Pointer
from nirlab.formats.spirv.module import Decorations
from nirlab.formats.spirv.names import identifier
from nirlab.formats.spirv.types import SpvType
from nirlab.ir import Constant

_MODES = {
    "Function": "function_temp",
    "Private": "shader_temp",
    "Workgroup": "shared",
    "Input": "shader_in",
    "Output": "shader_out",
    "UniformConstant": "uniform",
    "AtomicCounter": "uniform",
    "Uniform": "ubo",
    "StorageBuffer": "ssbo",
    "PushConstant": "push_const",
    "PhysicalStorageBuffer": "global",
}
_ACCESS = {
    "Coherent": "coherent",
    "Volatile": "volatile",
    "Restrict": "restrict",
    "NonWritable": "readonly",
    "NonReadable": "writeonly",
}
_INTERPOLATION = {"Flat": "FLAT", "NoPerspective": "NOPERSPECTIVE", "PerVertexKHR": "EXPLICIT"}
_PREFIXES = ("Centroid", "Sample", "Invariant")
_VARYINGS = {
    "Position": "POS",
    "PointSize": "PSIZ",
    "ClipDistance": "CLIP_DIST0",
    "CullDistance": "CULL_DIST0",
    "PrimitiveId": "PRIMITIVE_ID",
    "Layer": "LAYER",
    "ViewportIndex": "VIEWPORT",
    "PrimitiveShadingRateKHR": "PRIMITIVE_SHADING_RATE",
}
_RESULTS = {"FragDepth": "DEPTH", "SampleMask": "SAMPLE_MASK", "FragStencilRefEXT": "STENCIL"}
_SYSTEM_VALUES = {
    "VertexIndex": "VERTEX_ID",
    "BaseVertex": "FIRST_VERTEX",
    "DrawIndex": "DRAW_ID",
    "FrontFacing": "FRONT_FACE",
    "SamplePosition": "SAMPLE_POS",
    "SampleMask": "SAMPLE_MASK_IN",
    "SubgroupLocalInvocationId": "SUBGROUP_INVOCATION",
    "ShadingRateKHR": "FRAG_SHADING_RATE",
    "FullyCoveredEXT": "FULLY_COVERED",
    "BaryCoordKHR": "BARYCENTRIC_PERSP_COORD",
    "BaryCoordNoPerspKHR": "BARYCENTRIC_LINEAR_COORD",
    "FragSizeEXT": "FRAG_SIZE",
    "FragInvocationCountEXT": "FRAG_INVOCATION_COUNT",
} | {
    name: re.sub(r"\B([A-Z])", r"_\1", name).upper()
    for name in (
        *("VertexId", "InstanceId", "InstanceIndex", "BaseInstance", "ViewIndex", "DeviceIndex"),
        *("FragCoord", "PointCoord", "SampleId", "HelperInvocation"),
        *("NumWorkgroups", "WorkgroupId", "WorkgroupSize", "GlobalInvocationId"),
        *("LocalInvocationId", "LocalInvocationIndex", "NumSubgroups", "SubgroupId"),
        *("SubgroupSize", *(f"Subgroup{test}Mask" for test in ("Eq", "Ge", "Gt", "Le", "Lt"))),
    )
}
_PACKED_FORMATS = {
    "Unknown": "",
    "R11fG11fB10f": "r11g11b10_float",
    "Rgb10A2": "r10g10b10a2_unorm",
    "Rgb10a2ui": "r10g10b10a2_uint",
}
_FORMAT = re.compile(r"(Rg?b?a?)(\d+)(f|i|ui|Snorm|)")
_NUMBER_FORMATS = {"f": "float", "i": "sint", "ui": "uint", "Snorm": "snorm", "": "unorm"}


def mode_of(context: Context, pointer: SpvType) -> str:
    """The mode of the memory that pointers of this type point into."""
    if pointer.storage not in _MODES:
        raise UnsupportedError(f"the storage class {pointer.storage or 'of this non-pointer'}")
    held = context.types.pointee(pointer).innermost
    if pointer.storage == "Uniform" and "BufferBlock" in context.module.decorations(held.id):
        return "ssbo"
    return "image" if held.image and held.image.is_storage else _MODES[pointer.storage]


def access_of(decorations: Decorations) -> tuple[str, ...]:
    return tuple(word for name, word in _ACCESS.items() if name in decorations)


def image_format(name: str) -> str:
    """Mesa's name for an image format, or "" if it is unknown: Rgba8 is r8g8b8a8_unorm."""
    if match := _FORMAT.fullmatch(name):
        channels = "".join(channel + match[2] for channel in match[1].lower())
        return f"{channels}_{_NUMBER_FORMATS[match[3]]}"
    return _PACKED_FORMATS[name]


def declare_global(context: Context, inst: Inst) -> None:
    pointer_type = context.types[inst.type]
    mode, type = mode_of(context, pointer_type), context.types.pointee(pointer_type)
    if mode in ("function_temp", "global"):
        raise UnsupportedError(f"a global variable in the storage class {pointer_type.storage}")
    decorations = _with_shared_by_members(context, inst.id, type.innermost)
    binding = decorations.get("Binding", (0,))[0]
    location: tuple[str, ...] = ()
    if mode in ("shader_in", "shader_out"):
        slot = _slot(context, mode, type, decorations)
        is_system = slot.startswith("SYSTEM_VALUE")
        mode, location = ("system", (slot,)) if is_system else (mode, (slot, "0", "0"))
    elif mode in ("uniform", "image", "ubo", "ssbo"):
        location = str(decorations.get("Location", ("~0",))[0]), "0", str(binding)

    access = access_of(decorations) if mode in ("image", "ssbo", "system") else ()
    interpolation = next((v for k, v in _INTERPOLATION.items() if k in decorations), "NONE")
    promises = {**decorations, "Restrict": ()} if "Aliased" not in decorations else decorations
    stated = access_of(promises) if mode == "ssbo" or type.innermost.image else ()
    qualifiers = [f"INTERP_MODE_{interpolation}", *(stated or ["none"])]
    if (image := type.innermost.image) and image_format(image.format):
        qualifiers.append(image_format(image.format))
    var = context.shader.new_variable(
        context.variable_names.claim(identifier(context.module.names.get(inst.id, ""))),
        context.types.nir(type),
        mode,
        location=location,
        qualifiers=tuple(qualifiers),
        prefixes=tuple(name.lower() for name in _PREFIXES if name in decorations),
        initializer=_initializer(context, inst, type) if mode in ("shared", "uniform") else None,
    )
    descriptor = Descriptor(decorations.get("DescriptorSet", (0,))[0], binding)
    root = descriptor if mode in ("ubo", "ssbo") else var
    context.globals[inst.id] = Pointer(root, type, mode, type, access=access)


def _initializer(context: Context, inst: Inst, type: SpvType) -> Constant | None:
    """The initial value of a variable that an invocation cannot set with stores of its own."""

    def convert(constant: Constant, type: SpvType) -> Constant:
        if constant.values:
            return Constant(constant.values, type.base, type.bit_size)
        parts = [convert(part, type.part(i)) for i, part in enumerate(constant.elements)]
        if type.kind == "matrix" and parts:
            column = type.part()
            values = [bits for part in parts for bits in part.values or (0,) * column.length]
            return Constant(tuple(values), column.base, column.bit_size)
        return Constant(elements=tuple(parts))

    if len(inst.operands) < 2:
        return None
    constant = context.constants[inst.operands[1]] or Constant()
    if constant.elements:
        type.parts()  # Refuses one that is too large to spell out.
    return convert(constant, type)


def _with_shared_by_members(context: Context, id: int, block: SpvType) -> Decorations:
    """A variable's decorations, and those that all its members have, as the first has them."""
    module = context.module
    count = block.length if block.kind == "struct" else 0
    members = [module.decorations((block.id, position)) for position in range(count)] or [{}]
    shared = {name: words for name, words in members[0].items() if all(name in m for m in members)}
    return {**shared, **module.decorations(id)}


def _slot(context: Context, mode: str, type: SpvType, decorations: Decorations) -> str:
    is_result = (context.stage, mode) == ("fragment", "shader_out")
    if "BuiltIn" in decorations:
        name = name_of("BuiltIn", decorations["BuiltIn"][0])
        if is_result and name in _RESULTS:
            return f"FRAG_RESULT_{_RESULTS[name]}"
        if mode == "shader_in" and name in _SYSTEM_VALUES:
            return f"SYSTEM_VALUE_{_SYSTEM_VALUES[name]}"
        if name not in _VARYINGS:
            raise UnsupportedError(f"the built-in {name}")
        return f"VARYING_SLOT_{_VARYINGS[name]}"

    is_attribute = (context.stage, mode) == ("vertex", "shader_in")
    family = "VERT_ATTRIB_GENERIC" if is_attribute else "VARYING_SLOT_VAR"
    slot = f"{'FRAG_RESULT_DATA' if is_result else family}{decorations.get('Location', (0,))[0]}"
    if decorations.get("Index", (0,))[0]:
        slot = "FRAG_RESULT_DUAL_SRC_BLEND"
    first = decorations.get("Component", (0,))[0]
    held = type.innermost
    return f"{slot}.{'xyzw'[first : first + held.length]}" if held.kind == "vector" else slot
