"""Where a member of a block lies in the data that the user gave."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from nirlab.interpreter.pointers import Structs, member_paths
from nirlab.interpreter.values import RunError, byte_size
from nirlab.ir.semantics import Array
from nirlab.ir.types import Type


class Leaf(NamedTuple):
    """A member's numbers as one array, with an axis for each index on the way to them."""

    path: tuple[str, ...]
    shape: tuple[int, ...]  # 0 for a length that is known only at run time
    base: str
    bit_size: int
    offset: int | None  # None unless the shader states the whole layout
    strides: tuple[int, ...]
    is_packed: bool  # False if a buffer might hold it padded or transposed

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"{self.base[0].replace('b', 'u')}{byte_size(self.bit_size)}")

    @property
    def size(self) -> int | None:
        return math.prod(self.shape) * self.dtype.itemsize or None


def find_leaf(type: Type, path: tuple[str, ...], structs: Structs) -> Leaf:
    shape: list[int] = []
    strides: list[int] = []
    stated: list[int] = []
    offsets: list[int | None] = []
    is_packed = True
    for name in (*path, None):
        while type.kind == "array" and type.element:
            shape.append(type.length)
            strides.append(stated.pop(0) if stated else 0)
            type = type.element
        if name is not None:
            member = structs[type.name][name]
            is_packed &= not shape
            offsets.append(member.offset)
            type, stated = member.type, list(member.array_strides)
    if type.kind == "named":
        raise RunError(f"a {type} holds no numbers to load or store")
    size, height = byte_size(type.bit_size), type.length
    if type.kind == "matrix" and type.element:
        height = type.element.length
        shape += (type.length, height)
        strides += (size, type.stride) if type.row_major else (type.stride, size)
        is_packed &= not type.row_major and type.stride in (0, height * size)
    elif height > 1:
        shape.append(height)
        strides.append(size)
    is_packed &= height != 3 or len(shape) == 1
    is_stated = path and None not in offsets and 0 not in strides
    offset = sum(filter(None, offsets)) if is_stated else None
    return Leaf(path, tuple(shape), type.base, type.bit_size, offset, tuple(strides), is_packed)


def members_wanted(block: Type, structs: Structs) -> str:
    """The dict that would give a block, with each member's type and shape in place of its data."""
    entries = []
    for path in member_paths(block, structs):
        leaf = find_leaf(block, path, structs)
        shape = "".join(f"[{length or ''}]" for length in leaf.shape)
        entries.append(f'"{".".join(path)}": {leaf.base}{shape}')
    return f"{{{', '.join(entries)}}}"


def convert(data: Any, dtype: np.dtype[Any], what: str) -> Array:
    """The user's numbers as an array of `dtype`, as long as that keeps their meaning."""
    try:
        array = np.asarray(data)
    except ValueError:
        raise RunError(f"the rows of {what} differ in length") from None
    if array.dtype.kind not in "buif":
        raise RunError(f"{what} must hold numbers of at most 64 bits")
    if dtype.kind != "f" and array.size:
        bits = 8 * dtype.itemsize
        if array.dtype.kind == "f" and not (np.isfinite(array) & (array == np.rint(array))).all():
            raise RunError(f"the shader takes {what} for integers, but it holds fractions")
        if not -(1 << bits - 1) <= int(array.min()) <= int(array.max()) < 1 << bits:
            raise RunError(f"{what} holds a number that does not fit in {bits} bits")
        array = array.astype(np.int64) if array.dtype.kind == "f" else array
    return array.astype(dtype)


def has_members(data: Any) -> bool:
    return isinstance(data, Mapping) or bool(isinstance(data, np.ndarray) and data.dtype.names)


def by_path(data: Any) -> dict[str, Any]:
    """Nested dicts, lists of them and structured arrays as one dict, keyed like "light.power"."""
    members, pending = {}, [("", data)]
    for prefix, part in pending:
        if isinstance(part, list) and part and all(isinstance(item, Mapping) for item in part):
            part = {name: [item.get(name) for item in part] for name in part[0]}
        if has_members(part):
            names = part if isinstance(part, Mapping) else part.dtype.names
            pending += [(f"{prefix}{name}.", part[name]) for name in names]
        else:
            members[prefix[:-1]] = part
    return members


def pick_member(members: Mapping[str, Any], path: tuple[str, ...], what: str) -> Any:
    """`members` is what `by_path` gives."""
    try:
        return members[".".join(path)]
    except KeyError:
        cause = f"lacks the member {'.'.join(path)}" if path else "has no members"
        raise RunError(f"{what} {cause}") from None


class Given:
    """A copy of one buffer of the user's. The views into it can be written."""

    def __init__(self, data: Any, name: str) -> None:
        self.name = name
        self.assumption = ""
        self.data: Any
        if isinstance(data, (bytes, bytearray, memoryview)):
            self.data = np.frombuffer(data, np.uint8).copy()
        elif isinstance(data, np.ndarray):
            self.data = np.array(data, data.dtype.newbyteorder("="), order="C")
        else:
            self.data = by_path(data) if isinstance(data, Mapping) else data

    @property
    def _is_plain_numbers(self) -> bool:
        """A list, or an array of the types that NumPy picks unasked, holds values and no layout."""
        return not isinstance(self.data, np.ndarray) or self.data.dtype in (
            float,
            int,
            bool,
            object,
        )

    def raw(self, dtype: np.dtype[Any]) -> Array:
        """The bytes, for a shader that addresses them by offset and first uses them as `dtype`."""
        if isinstance(self.data, Mapping):
            raise RunError(f"the shader addresses {self.name} by offset: give it as an array")
        if self._is_plain_numbers:
            self.data = convert(self.data, dtype, self.name)
            self.assumption = f"{self.name} was given without a type, and is taken for {dtype}"
        return np.asarray(self.data.reshape(-1).view(np.uint8))

    def view(self, leaf: Leaf, block: Type, structs: Structs) -> Array:
        dotted = ".".join(leaf.path)
        what = f"{dotted} in {self.name}" if dotted else self.name
        if has_members(self.data):
            return self._by_name(leaf, what)

        def has_several() -> bool:
            return len(list(member_paths(block, structs))) > 1

        def refusal(cause: str) -> RunError:
            wanted = members_wanted(block, structs)
            return RunError(f"{cause}. Give the members by name, as in {wanted}")

        if self._is_plain_numbers:
            if has_several():
                raise refusal(f"{self.name} has several members")
            self.data = convert(self.data, leaf.dtype, what)
        data = self.data.reshape(-1).view(np.uint8)
        if leaf.offset is not None:
            return _strided(data, leaf, leaf.offset, what)
        if has_several() or not leaf.is_packed or leaf.size not in (None, len(data)):
            raise refusal(f"the shader does not give the layout of {self.name}")
        if leaf.size is None:
            self.assumption = (
                f"the shader does not give the layout of {self.name}: "
                f"{dotted or 'its array'} is taken to start at byte 0, with no padding"
            )
        element = math.prod(leaf.shape[1:]) * leaf.dtype.itemsize
        return _shaped(data[: len(data) // element * element].view(leaf.dtype), leaf, what)

    def _by_name(self, leaf: Leaf, what: str) -> Array:
        if not isinstance(self.data, dict):
            self.data = by_path(self.data)
        member = pick_member(self.data, leaf.path, self.name)
        view = _shaped(convert(member, leaf.dtype, what), leaf, what)
        self.data[".".join(leaf.path)] = view
        return view


def _shaped(array: Array, leaf: Leaf, what: str) -> Array:
    try:
        return array.reshape([length or -1 for length in leaf.shape])
    except ValueError:
        wanted = " x ".join(str(length or "n") for length in leaf.shape) or "1"
        raise RunError(f"{what} needs {wanted} numbers, not {array.size}") from None


def _strided(data: Array, leaf: Leaf, offset: int, what: str) -> Array:
    steps = zip(leaf.shape, leaf.strides, strict=True)
    end = offset + leaf.dtype.itemsize + sum(max(n - 1, 0) * stride for n, stride in steps)
    if end > len(data):
        raise RunError(f"{what} ends at byte {end}, but only {len(data)} bytes were given")
    shape = [n or (len(data) - end) // leaf.strides[0] + 1 for n in leaf.shape]
    return np.ndarray(shape, leaf.dtype, data.data, offset, leaf.strides)
