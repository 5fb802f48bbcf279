"""The types that a Python shader's annotations can name."""

from typing import Any, TypeAliasType, get_args, get_origin

import numpy as np

from nirlab.errors import NirlabError
from nirlab.ir.types import Type, array_type, glsl_type, vector_type

INT, UINT, FLOAT, BOOL = map(glsl_type, ("int", "uint", "float", "bool"))
MAX_ARRAY_SIZE = 4096
_BUILT_IN = {int: INT, float: FLOAT, bool: BOOL}
_BASES = {"i": "int", "u": "uint", "f": "float"}


class SubsetError(NirlabError):
    """Something that a shader cannot do. The compiler adds the line."""


class ShaderType:
    """An annotation. Calling it converts a number, or builds a vector."""

    def __init__(self, type: Type) -> None:
        self.type = type

    def __repr__(self) -> str:
        return self.type.name

    def __call__(self, *parts: Any) -> Any:
        flat = np.concatenate([np.ravel(part) for part in parts or [0]])
        shape = shape_of(self.type)
        if flat.size not in (1, np.prod(shape)):
            raise NirlabError(f"{self} takes 1 or {np.prod(shape):.0f} numbers, not {flat.size}")
        return to_python(np.resize(flat, shape).astype(dtype_of(self.type)), self.type)


class _Family:
    """`array[int, 4]` or `vector[float16, 3]`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __getitem__(self, key: Any) -> ShaderType:
        if not isinstance(key, tuple) or len(key) != 2 or type(key[1]) is not int:
            raise SubsetError(f"write {self.name}[int, 4]: the element's type, then the length")
        element, length = type_named(key[0]), key[1]
        if self.name == "array":
            return ShaderType(array_of(element, length))
        if not element.is_vector or element.length != 1 or length not in (2, 3, 4):
            raise SubsetError("a vector holds 2, 3 or 4 scalars")
        return ShaderType(resized(element, length))


array, vector = _Family("array"), _Family("vector")


def _unaliased(annotation: object) -> object:
    seen = []
    while isinstance(annotation, TypeAliasType) and annotation not in seen:
        seen.append(annotation)
        try:
            annotation = annotation.__value__
        except (NameError, AttributeError, TypeError, RecursionError) as error:
            raise SubsetError(f"{seen[-1]} is not a type: {error}") from None
    return annotation


def find_type(thing: object) -> Type | None:
    thing = _unaliased(thing)
    if isinstance(thing, ShaderType):
        return thing.type
    if not isinstance(thing, type):
        return None
    if issubclass(thing, np.number) and thing.__name__[-1].isdigit():
        dtype = np.dtype(thing)
        if dtype.kind in _BASES and dtype.itemsize <= 8:
            return vector_type(_BASES[dtype.kind], dtype.itemsize * 8)
    return _BUILT_IN.get(thing)


def type_named(annotation: object) -> Type:
    found = find_type(annotation)
    if found is None:
        name = getattr(annotation, "__name__", repr(annotation))
        raise SubsetError(
            f"{name} is not a shader type. Use int, float, bool, one of nirlab's such as "
            "nirlab.uint or nirlab.vec3, or nirlab.array[int, 4]"
        )
    return found


def result_types(annotation: object) -> tuple[Type, ...]:
    annotation = _unaliased(annotation)
    if get_origin(annotation) is not tuple:
        return () if annotation is None else (type_named(annotation),)
    if len(get_args(annotation)) < 2:
        raise SubsetError("a tuple of results needs at least two types")
    return tuple(map(type_named, get_args(annotation)))


def array_of(element: Type, length: int) -> Type:
    if not 0 < length * np.prod(shape_of(element), dtype=object) <= MAX_ARRAY_SIZE:
        raise SubsetError(f"an array holds from 1 to {MAX_ARRAY_SIZE} numbers")
    return array_type(element, length)


def resized(type: Type, length: int) -> Type:
    return vector_type(type.base, type.bit_size, length)


def element_of(type: Type) -> Type:
    return type.element or type


def shape_of(type: Type) -> tuple[int, ...]:
    """The shape of the NumPy array that holds one value."""
    shape = []
    while type.element is not None:
        shape.append(type.length)
        type = type.element
    return tuple(shape)


def dtype_of(type: Type) -> np.dtype[Any]:
    while type.element is not None:
        type = type.element
    return np.dtype("bool" if type.base == "bool" else f"{type.base}{type.bit_size}")


def to_python(values: Any, type: Type) -> Any:
    """A number, a tuple for a vector, or a list for an array."""
    if type.element is None:
        return values.item()
    parts = [to_python(part, type.element) for part in values]
    return tuple(parts) if type.is_vector else parts
