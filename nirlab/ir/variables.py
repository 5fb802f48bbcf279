"""Variables and their initial values. Both are immutable, so snapshots share them."""

from typing import NamedTuple

from nirlab.ir.types import Type

READ_ONLY_MODES = frozenset({"system", "shader_in", "uniform", "ubo", "push_const", "constant"})


class Constant(NamedTuple):
    """An initial value. With neither `values` nor `elements` it is zero throughout."""

    values: tuple[int, ...] = ()  # a vector's bit patterns, or a matrix's column by column
    base: str = "uint"
    bit_size: int = 32
    elements: tuple[Constant, ...] = ()  # of an array or struct

    def part(self, whole: Type, position: int) -> Constant:
        """One element, member or column of this constant, whose type is `whole`."""
        if self.elements:
            return self.elements[position]
        rows = whole.element.length if whole.element else 0
        return self._replace(values=self.values[position * rows : (position + 1) * rows])

    def clone(self) -> Constant:
        return self._replace(elements=tuple(element.clone() for element in self.elements))


class Variable(NamedTuple):
    """Storage that derefs point into. Make one with `Shader.new_variable`."""

    id: int
    name: str
    mode: str  # function_temp, shader_temp, shader_in, shader_out, ssbo, shared, ...
    type: Type
    location: tuple[str, ...] = ()  # as printed: slot, driver location, binding
    initializer: Constant | None = None
    qualifiers: tuple[str, ...] = ("INTERP_MODE_NONE", "none")  # printed after the mode
    prefixes: tuple[str, ...] = ()  # printed before it: centroid, invariant, ...
    suffix: str = ""  # printed after the location
    declared: bool = True  # Mesa's dumps sometimes use a variable that they do not list

    def __hash__(self) -> int:
        return self.id

    def __str__(self) -> str:
        return self.name

    @property
    def binding(self) -> int | None:
        has_binding = len(self.location) == 3 and self.location[2].isdecimal()
        return int(self.location[2]) if has_binding else None
