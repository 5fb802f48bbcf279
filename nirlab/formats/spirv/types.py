"""SPIR-V's types, and the GLSL types and struct layouts that stand for them in NIR."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import NamedTuple

from nirlab.errors import LimitError
from nirlab.formats.spirv.binary import DamagedError, Inst, UnsupportedError, name_of
from nirlab.formats.spirv.module import Decorations, Module
from nirlab.formats.spirv.names import Namespace, identifier
from nirlab.ir.types import Member, Type, array_type, glsl_type, vector_type
from nirlab.limits import MAX_TYPE_DEPTH, MAX_VALUE_PARTS

_LONGEST_ARRAY = 2**32 - 1
_WIDEST_MATRIX_STRIDE = 999_999
_DIMENSIONS = {"Rect": "2DRect", "SubpassData": ""} | {
    name: name for name in ("1D", "2D", "3D", "Cube", "Buffer")
}
# Where a type's name stands, NIR text could mistake these for a qualifier or an opaque type.
_RESERVED = re.compile(
    r"none|coherent|volatile|restrict|(read|write)only|reorderable|speculatable|(high|medium|low)p"
    r"|([rgba]\d|INTERP_|[iu]?(sampler|texture|image|subpass)|\d|\.).*"
)


class Image(NamedTuple):
    dim: str  # 1D, 2D, 3D, Cube, Rect, Buffer or SubpassData
    is_shadow: bool
    is_array: bool
    is_multisampled: bool
    is_storage: bool
    format: str
    texel: Type

    def glsl_type(self, noun: str) -> Type:
        """The type that calls this a sampler, a texture or an image."""
        prefix = self.texel.base[0] if self.texel.base != "float" else ""
        words = [prefix, "64" * (self.texel.bit_size == 64)]
        words += ["subpassInput" if self.dim == "SubpassData" else noun, _DIMENSIONS[self.dim]]
        words += ["MS" * self.is_multisampled, "Array" * self.is_array]
        return glsl_type("".join(words) + "Shadow" * (self.is_shadow and noun == "sampler"))


@dataclass(frozen=True, eq=False)
class SpvType:
    id: int
    # vector (scalars too), matrix, array, struct, pointer, image, sampler, sampled image, void,
    # or atomic_uint
    kind: str
    base: str = ""  # of a vector: float, int, uint or bool
    bit_size: int = 0  # if one SSA value holds it, as it does a physical pointer
    length: int = 0  # components, columns, elements or members; 0 if known only at run time
    inner: tuple[SpvType, ...] = ()  # the members, or the one type of the elements
    storage: str = ""  # of a pointer
    pointee: int = 0
    image: Image | None = None
    depth: int = 0
    size: int = 1  # how many vectors and other parts it has, at any depth

    @property
    def is_composite(self) -> bool:
        return self.kind in ("matrix", "array", "struct")

    @property
    def shape(self) -> tuple[int, int]:
        return self.bit_size, self.length

    def part(self, position: int = 0) -> SpvType:
        return self.inner[position if self.kind == "struct" else 0]

    def parts(self) -> Iterator[SpvType]:
        """The columns, elements or members, for code that takes the whole apart."""
        if self.size > MAX_VALUE_PARTS:
            raise LimitError(
                f"an array or struct that is used whole has {self.size:,} parts, "
                f"more than the limit of {MAX_VALUE_PARTS:,}"
            )
        if self.kind == "struct":
            return iter(self.inner)
        if not self.length:
            raise DamagedError("an array without a length is used whole")
        return repeat(self.inner[0], self.length)

    @property
    def innermost(self) -> SpvType:
        """The type without the arrays around it."""
        type = self
        while type.kind == "array":
            type = type.part()
        return type


class Types:
    """The module's types by id. `structs` gathers the structs that NIR types have named."""

    def __init__(self, module: Module, integer: Callable[[int], int]) -> None:
        self.structs: dict[str, tuple[Member, ...]] = {}
        self._module = module
        self._integer = integer  # the value of a constant
        self._types: dict[int, SpvType] = {}
        self._nir_types: dict[SpvType, Type] = {}
        self._struct_names = Namespace("_")

    def __getitem__(self, id: int) -> SpvType:
        if id not in self._types:
            raise DamagedError(f"%{id} is not a type")
        return self._types[id]

    def define(self, inst: Inst) -> None:
        if inst.op == "TypeForwardPointer":
            id, storage = inst.operands
            self._types.setdefault(id, _pointer(id, storage, 0))
        elif inst.op != "TypeFunction":  # A function's own instructions say all that this does.
            self._types[inst.id] = self._read(inst.op, inst.id, inst.operands)

    def pointee(self, pointer: SpvType) -> SpvType:
        # By id, since what a forward pointer points to is known only later.
        return self[self[pointer.id].pointee]

    def _read(self, op: str, id: int, operands: Sequence[int]) -> SpvType:
        match op:
            case "TypeVoid" | "TypeSampler":
                return SpvType(id, op.removeprefix("Type").lower())
            case "TypeBool":
                return SpvType(id, "vector", "bool", 1, 1)
            case "TypeInt" if operands[0] in (8, 16, 32, 64):
                return SpvType(id, "vector", "int" if operands[1] else "uint", operands[0], 1)
            case "TypeFloat" if operands in ((16,), (32,), (64,)):
                return SpvType(id, "vector", "float", operands[0], 1)
            case "TypeVector" | "TypeMatrix" if operands[1] in (2, 3, 4):
                return _row_of(id, op.removeprefix("Type").lower(), self[operands[0]], operands[1])
            case "TypeArray":
                return _composite(id, "array", self._array_length(operands[1]), self[operands[0]])
            case "TypeRuntimeArray":
                return _composite(id, "array", 0, self[operands[0]])
            case "TypeStruct":
                return _composite(id, "struct", len(operands), *[self[part] for part in operands])
            case "TypePointer":
                pointer = _pointer(id, operands[0], operands[1])
                if pointer.storage == "AtomicCounter":
                    self._types[-id] = _as_counters(self[pointer.pointee])
                    return replace(pointer, pointee=-id)
                return pointer
            case "TypeImage":
                return SpvType(id, "image", image=self._image(operands))
            case "TypeSampledImage":
                return SpvType(id, "sampled image", image=self[operands[0]].image)
        raise UnsupportedError(f"the type {' '.join([f'Op{op}', *map(str, operands[:8])])}")

    def _array_length(self, id: int) -> int:
        length = self._integer(id)
        if length < 1:
            raise DamagedError(f"an array has {length} elements")
        if length > _LONGEST_ARRAY:
            raise LimitError(f"an array has more than the limit of {_LONGEST_ARRAY:,} elements")
        return length

    def _image(self, operands: Sequence[int]) -> Image:
        texel, dimension, depth, is_array, is_multisampled, usage, format = operands[:7]
        dim = name_of("Dim", dimension)
        if dim not in _DIMENSIONS:
            raise UnsupportedError(f"the image dimension {dim}")
        flags = depth == 1, bool(is_array), bool(is_multisampled), usage == 2
        scalar = vector_type(self[texel].base, self[texel].bit_size)
        return Image(dim, *flags, name_of("ImageFormat", format), scalar)

    def nir(self, type: SpvType) -> Type:
        if type not in self._nir_types:
            is_struct = type.kind == "struct"
            self._nir_types[type] = self._struct(type) if is_struct else self._laid_out(type, {})
        return self._nir_types[type]

    def _laid_out(self, type: SpvType, layout: Decorations) -> Type:
        """The NIR type, as a member with these decorations. A matrix takes its layout from them."""
        if type.kind == "struct":
            return self.nir(type)
        if type.kind == "array":
            return array_type(self._laid_out(type.part(), layout), type.length)
        if type.kind == "matrix":
            return _matrix(type.length, self.nir(type.part()), layout)
        if type.bit_size:
            return vector_type(type.base or "uint", type.bit_size, type.length)
        if type.image:
            noun = "image" if type.image.is_storage else "texture"
            return type.image.glsl_type(noun if type.kind == "image" else "sampler")
        if type.kind in ("sampler", "atomic_uint"):
            return glsl_type(type.kind)
        if type.kind == "pointer":
            advice = "For HLSL, run spirv-opt --legalize-hlsl first"
            raise UnsupportedError("a variable that holds a pointer", advice)
        raise DamagedError("something has the type void")

    def _struct(self, type: SpvType) -> Type:
        module, names, members = self._module, Namespace("_"), []
        for position, part in enumerate(type.inner):
            layout = module.decorations((type.id, position))
            name = identifier(module.names.get((type.id, position)) or f"field{position}")
            member = Member(names.claim(name), self._laid_out(part, layout))
            if "Offset" in layout:
                strides = tuple(self._array_strides(part))
                member = member._replace(offset=layout["Offset"][0], array_strides=strides)
            members.append(member)
        name = identifier(module.names.get(type.id) or f"struct{type.id}")
        if glsl_type(name).kind != "named" or _RESERVED.fullmatch(name):
            name = f"struct_{name}"
        name = self._struct_names.claim(name)
        self.structs[name] = tuple(members)
        return glsl_type(name)

    def _array_strides(self, type: SpvType) -> Iterator[int]:
        while type.kind == "array" and "ArrayStride" in self._module.decorations(type.id):
            yield self._module.decorations(type.id)["ArrayStride"][0]
            type = type.part()


def _composite(id: int, kind: str, length: int, *inner: SpvType) -> SpvType:
    depth = 1 + max([part.depth for part in inner], default=0)
    if depth > MAX_TYPE_DEPTH:
        raise LimitError(f"a type is nested deeper than the limit of {MAX_TYPE_DEPTH}")
    size = 1 + sum(part.size for part in inner) * (1 if kind == "struct" else length)
    return SpvType(id, kind, length=length, inner=inner, depth=depth, size=size)


def _as_counters(type: SpvType) -> SpvType:
    """To SPIR-V, OpenGL's atomic counters are integers in a storage class of their own."""
    if type.kind == "array":
        return replace(type, inner=(_as_counters(type.part()),))
    return SpvType(type.id, "atomic_uint")


def _row_of(id: int, kind: str, part: SpvType, length: int) -> SpvType:
    """A vector of scalars, or a matrix of columns."""
    if kind == "vector" and part.base and part.length == 1:
        return SpvType(id, kind, part.base, part.bit_size, length, (part,))
    if kind == "matrix" and part.base == "float" and part.length > 1:
        return _composite(id, kind, length, part)
    raise DamagedError(f"a {kind} cannot be made of %{part.id}")


def _pointer(id: int, storage_class: int, pointee: int) -> SpvType:
    storage = name_of("StorageClass", storage_class)
    bit_size = 64 if storage == "PhysicalStorageBuffer" else 0
    return SpvType(id, "pointer", "", bit_size, 1, storage=storage, pointee=pointee)


def _matrix(columns: int, column: Type, layout: Decorations) -> Type:
    prefix, _, rows = column.name.partition("vec")
    name = f"{prefix}mat{columns}" + (f"x{rows}" if column.length != columns else "")
    if "MatrixStride" in layout:
        stride = layout["MatrixStride"][0]
        if stride > _WIDEST_MATRIX_STRIDE:
            raise UnsupportedError(f"a matrix stride of {stride} bytes")
        name += f"x{stride}a0B" + "RM" * ("RowMajor" in layout)
    return glsl_type(name)
