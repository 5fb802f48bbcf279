"""The GLSL types of variables and derefs. An SSA value has only a bit size and a width."""

import re
from functools import lru_cache
from typing import NamedTuple

from nirlab.errors import LimitError
from nirlab.limits import MAX_TYPE_DEPTH

# A scalar's name, then the prefix of its vectors and matrices, its base and its bit size.
_SCALARS = {
    "float": ("", "float", 32),
    "double": ("d", "float", 64),
    "float16_t": ("f16", "float", 16),
    "int": ("i", "int", 32),
    "uint": ("u", "uint", 32),
    "bool": ("b", "bool", 1),
    **{f"int{bits}_t": (f"i{bits}", "int", bits) for bits in (8, 16, 64)},
    **{f"uint{bits}_t": (f"u{bits}", "uint", bits) for bits in (8, 16, 64)},
}
_BY_PREFIX = {prefix: name for name, (prefix, _, _) in _SCALARS.items()}
_BY_BASE = {(base, bits): name for name, (_, base, bits) in _SCALARS.items()}
_ARRAY = re.compile(r"([^\[]+)\[(\d{0,10})\]((?:\[\d{0,10}\])*)")
# Mesa appends an explicit layout to the name: mat4x16a0B has a stride of 16, and RM is row-major.
_VECTOR_OR_MATRIX = re.compile(
    r"(\w*?)(?:vec(16|[2-58])|mat([234])(?:x([234]))?)(?:x(\d{1,6})a\d+B(RM)?)?"
)


class Type(NamedTuple):
    """A type, made by `glsl_type` from the name that Mesa prints."""

    name: str
    kind: str  # vector (scalars too), matrix, array, or named (a struct, sampler or image)
    base: str = ""  # float, int, uint or bool, for a vector or matrix
    bit_size: int = 0
    length: int = 0  # components, columns or elements; 0 for an array sized at run time
    element: Type | None = None  # what indexing gives
    stride: int = 0  # bytes between a matrix's columns (or rows), where the name says
    row_major: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def is_vector(self) -> bool:
        """Whether one SSA value can hold it. A scalar is a vector of one."""
        return self.kind == "vector"


class Member(NamedTuple):
    """A struct's member. NIR text leaves these out unless asked, and never gives the layout."""

    name: str
    type: Type
    offset: int | None = None
    array_strides: tuple[int, ...] = ()  # outermost first


@lru_cache(maxsize=4096)
def glsl_type(name: str) -> Type:
    """The type called `name`, such as `vec3`, `mat4` or `Light[2]`."""
    if name in _SCALARS:
        _, base, bit_size = _SCALARS[name]
        return Type(name, "vector", base, bit_size, 1)
    if array := _ARRAY.fullmatch(name):
        if name.count("[") > MAX_TYPE_DEPTH:
            raise LimitError(f"an array has more than the limit of {MAX_TYPE_DEPTH} dimensions")
        stem, length, inner = array.groups()
        return Type(name, "array", length=int(length or 0), element=glsl_type(stem + inner))
    match = _VECTOR_OR_MATRIX.fullmatch(name)
    if match is None or match[1] not in _BY_PREFIX:
        return Type(name, "named")
    prefix, components, columns, rows, stride, row_major = match.groups()
    scalar = glsl_type(_BY_PREFIX[prefix])
    layout = int(stride or 0), bool(row_major)
    if components:
        return Type(name, "vector", scalar.base, scalar.bit_size, int(components), scalar, *layout)
    column = glsl_type(f"{prefix}vec{rows or columns}")
    return Type(name, "matrix", scalar.base, scalar.bit_size, int(columns), column, *layout)


def vector_type(base: str, bit_size: int, num_components: int = 1) -> Type:
    scalar = _BY_BASE[base, bit_size]
    return glsl_type(scalar if num_components == 1 else f"{_SCALARS[scalar][0]}vec{num_components}")


def array_type(element: Type, length: int) -> Type:
    stem, bracket, inner = element.name.partition("[")
    return glsl_type(f"{stem}[{length or ''}]{bracket}{inner}")
