"""Textures become `tex` instructions, and storage images become intrinsics."""

from collections.abc import Sequence

from nirlab.formats.spirv import memory
from nirlab.formats.spirv.binary import DamagedError, Inst, UnsupportedError
from nirlab.formats.spirv.composites import channels
from nirlab.formats.spirv.context import (
    Context,
    Data,
    Pointer,
    as_parts,
    as_pointer,
    handles,
    part_of,
)
from nirlab.formats.spirv.types import Image, SpvType
from nirlab.formats.spirv.variables import image_format
from nirlab.ir import Operand, Src, Tex, Value, glsl_type
from nirlab.ir.bits import as_signed
from nirlab.ir.instrs import TexAttrs

# The optional operands, in the order of their bits: the roles of the ids that each brings.
_OPTIONAL = {
    0x1: ("bias",),
    0x2: ("lod",),
    0x4: ("ddx", "ddy"),
    0x8: ("offset",),
    0x10: ("offset",),
    0x20: ("offsets",),
    0x40: ("ms_index",),
    0x80: ("min_lod",),
    0x100: ("scope",),
    0x200: ("scope",),
}
_WITHOUT_IDS = 0x7C00  # private and volatile texels, sign extension and a hint to the cache
_AXES = {"1D": 1, "Buffer": 1, "2D": 2, "Rect": 2, "SubpassData": 2, "3D": 3, "Cube": 3}
_DIM_NAMES = {"Buffer": "Buf", "SubpassData": "Subpass"}
_QUERIES = {"Size": "txs", "SizeLod": "txs", "Levels": "query_levels", "Samples": "texture_samples"}
_READS = ["Fetch", "Gather", "DrefGather"] + [
    f"Sample{projection}{comparison}{lod}Lod"
    for projection in ("", "Proj")
    for comparison in ("", "Dref")
    for lod in ("Implicit", "Explicit")
]


def _optional_operands(words: Sequence[int]) -> dict[str, int]:
    mask, *ids = words or (0,)
    if unknown := mask & ~sum(_OPTIONAL) & ~_WITHOUT_IDS:
        raise UnsupportedError(f"the image operand {unknown:#x}")
    roles = [role for bit, brought in _OPTIONAL.items() if mask & bit for role in brought]
    return {role: id for role, id in zip(roles, ids, strict=True) if role != "scope"}


def _described(place: Pointer) -> Image:
    if place.type.image is None:
        raise DamagedError("an operand is not an image")
    return place.type.image


def _dim_name(image: Image) -> str:
    return _DIM_NAMES.get(image.dim, image.dim) + "-MSAA" * image.is_multisampled


def _type_name(type: SpvType) -> str:
    return f"{type.base}{type.bit_size}"


def _tex(
    context: Context,
    op: str,
    handle: Data,
    sources: dict[str, Operand],
    result: SpvType,
    width: int,
    details: Sequence[str] = (),
) -> Value:
    b = context.b
    places = list(map(as_pointer, handle if isinstance(handle, tuple) else [handle]))
    image, derefs, remarks = _described(places[0]), {}, [*details]
    for role, place in zip(("texture", "sampler"), places, strict=False):
        wanted = image.glsl_type(role) if role == "texture" else glsl_type(role)
        chain = memory.deref(context, place)
        if chain.type != wanted:
            chain = b.deref_cast(chain, place.mode, wanted)
        derefs[f"{role}_deref"] = chain
        if not place.is_uniform:
            remarks.append(f"{role} non-uniform")
    remarks.sort(key=lambda remark: remark == "sparse")
    srcs = [Src(b.value(operand), role) for role, operand in (derefs | sources).items()]
    attrs = TexAttrs(_type_name(result), (*remarks, _dim_name(image)))
    return b.build(Tex, op, srcs, attrs, result.bit_size, width)


def _texel(context: Context, result: Value, type: SpvType) -> Data:
    """The channels that the instruction gives. A sparse read has its residency code after them."""
    is_sparse = type.kind == "struct"
    texel = context.b.value(result.swizzled(range((type.part(1) if is_sparse else type).length)))
    return (
        (context.resize(context.b.value(channels(result)[-1]), 32), texel) if is_sparse else texel
    )


@handles("SampledImage")
def _combine(context: Context, inst: Inst) -> Data:
    image, sampler = (as_pointer(context.data(id)) for id in inst.operands)
    return image, sampler


@handles("Image")
def _separate(context: Context, inst: Inst) -> Data:
    return as_parts(context.data(inst.operands[0]))[0]


@handles(*[f"Image{sparse}{name}" for sparse in ("", "Sparse") for name in _READS])
def _sample(context: Context, inst: Inst) -> Data:
    handle, coordinate, *rest = inst.operands
    image = context.type_of(handle).image
    if image is None:
        raise DamagedError(f"%{handle} is not an image")
    is_gather, is_fetch = inst.op.endswith("Gather"), inst.op.endswith("Fetch")
    place, count = context.value(coordinate), _AXES[image.dim] + image.is_array
    sources: dict[str, Operand] = {"coord": place.swizzled(range(count))}
    details, component = [], 0
    if "Proj" in inst.op:
        sources["projector"] = place.swizzled([count])
    if "Dref" in inst.op:
        sources["comparator"] = context.value(rest.pop(0))
    elif is_gather:
        component = context.integer(rest.pop(0))
    optional = _optional_operands(rest)
    if is_gather:
        details.append(f"{component} (gather_component)")
    if "offsets" in optional:
        details += _gather_offsets(context, optional.pop("offsets"))
    sources |= {role: context.value(id) for role, id in optional.items()}

    if is_fetch:
        op = "txf_ms" if image.is_multisampled else "txf"
    else:
        by_source = {"bias": "txb", "lod": "txl", "ddx": "txd"}
        op = "tg4" if is_gather else next((by_source[r] for r in sources if r in by_source), "tex")
    type, is_sparse = context.types[inst.type], "Sparse" in inst.op
    width = (1 if "Dref" in inst.op and not is_gather else 4) + is_sparse
    texel = type.part(1) if is_sparse else type
    details += ["sparse"] * is_sparse
    result = _tex(context, op, context.data(handle), sources, texel, width, details)
    return _texel(context, result, type)


def _gather_offsets(context: Context, id: int) -> list[str]:
    """Mesa prints `{ (0, 1), (2, 3), ... } (offsets)`, which is four of the details."""
    pairs = []
    for position in range(4):
        constant = part_of(context.constants[id], position)
        x, y = constant.values if constant and constant.values else (0, 0)
        pairs.append(f"({as_signed(x, 32)}, {as_signed(y, 32)})")
    return [f"{{ {pairs[0]}", *pairs[1:3], f"{pairs[3]} }} (offsets)"]


@handles("ImageSparseTexelsResident")
def _is_resident(context: Context, inst: Inst) -> Data:
    codes = context.values(inst.operands)
    return context.b.intrinsic("is_sparse_texels_resident", *codes, bit_size=1, num_components=1)


@handles("ImageQueryLod")
def _query_lod(context: Context, inst: Inst) -> Data:
    handle, coordinate = inst.operands
    sources: dict[str, Operand] = {"coord": context.value(coordinate)}
    return _tex(context, "lod", context.data(handle), sources, context.types[inst.type], 2)


@handles(*[f"ImageQuery{name}" for name in _QUERIES])
def _query(context: Context, inst: Inst) -> Data:
    name, type = inst.op.removeprefix("ImageQuery"), context.types[inst.type]
    place = as_pointer(context.data(inst.operands[0]))
    lods = context.values(inst.operands[1:])
    if not _described(place).is_storage:
        sources: dict[str, Operand] = {"lod": lods[0]} if lods else {}
        return _tex(context, _QUERIES[name], place, sources, type, type.length)
    if name.startswith("Size"):
        name, lods = "Size", lods or [context.b.const(0)]
    return image_intrinsic(context, name.lower(), place, lods, type.shape)


def image_intrinsic(
    context: Context,
    name: str,
    place: Pointer,
    operands: Sequence[Operand],
    shape: tuple[int, int] = (0, 0),
    **indices: str,
) -> Value:
    image = _described(place)
    common = {
        "image_dim": _dim_name(image),
        "image_array": str(image.is_array).lower(),
        "format": image_format(image.format) or "none",
        "access": memory.access(place),
    }
    return context.b.intrinsic(
        f"image_deref_{name}",
        memory.deref(context, place),
        *operands,
        bit_size=shape[0],
        num_components=shape[1],
        indices=common | indices,
    )


def padded(context: Context, vector: Value) -> Value:
    """Image intrinsics take four channels, whatever the image has."""
    if vector.num_components == 4:
        return vector
    filler = [context.b.undef(vector.bit_size)] * (4 - vector.num_components)
    return context.b.vec([*channels(vector), *filler])


def _sample_and_lod(context: Context, words: Sequence[int]) -> tuple[Value, Value]:
    given = {role: context.value(id) for role, id in _optional_operands(words).items()}
    sample, lod = given.pop("ms_index", None), given.pop("lod", None)
    if given:
        raise UnsupportedError(f"a storage image's {next(iter(given))}")
    return sample or context.b.undef(), lod or context.b.const(0)


@handles("ImageRead", "ImageSparseRead")
def _read(context: Context, inst: Inst) -> Data:
    image, coordinate, *rest = inst.operands
    type, is_sparse = context.types[inst.type], "Sparse" in inst.op
    texel = type.part(1) if is_sparse else type
    operands = padded(context, context.value(coordinate)), *_sample_and_lod(context, rest)
    name, shape = "sparse_load" if is_sparse else "load", (texel.bit_size, texel.length + is_sparse)
    place = as_pointer(context.data(image))
    result = image_intrinsic(context, name, place, operands, shape, dest_type=_type_name(texel))
    return _texel(context, result, type)


@handles("ImageWrite")
def _write(context: Context, inst: Inst) -> None:
    image, coordinate, texel, *rest = inst.operands
    where, what = (padded(context, context.value(id)) for id in (coordinate, texel))
    sample, lod = _sample_and_lod(context, rest)
    place, type = as_pointer(context.data(image)), _type_name(context.type_of(texel))
    image_intrinsic(context, "store", place, (where, sample, what, lod), src_type=type)


@handles("ImageTexelPointer")
def _texel_pointer(context: Context, inst: Inst) -> Data:
    image, coordinate, sample = inst.operands
    where = padded(context, context.value(coordinate))
    return memory.pointer(context, image), where, context.value(sample)
