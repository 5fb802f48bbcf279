"""What the translation knows: what each id stands for, and where the next instruction goes.

A vector is one SSA value. A matrix, an array or a struct is a tuple of its parts. Constants and
pointers become instructions anew wherever they are used.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from nirlab.formats.sizes import check_instructions
from nirlab.formats.spirv.binary import DamagedError, Inst, UnsupportedError
from nirlab.formats.spirv.module import Module
from nirlab.formats.spirv.names import Namespace, identifier
from nirlab.formats.spirv.types import SpvType, Types
from nirlab.ir import Builder, Constant, Function, Instr, Shader, Type, Value, Variable
from nirlab.ir.bits import as_signed
from nirlab.ir.records import Notes


class Descriptor(NamedTuple):
    """Where a uniform or storage block is bound."""

    set: int
    binding: int


@dataclass(frozen=True)
class Pointer:
    """A place in memory. An image or a sampler is known by the place that holds it."""

    root: Variable | Descriptor | Value  # a value is an address, to be cast
    root_type: SpvType
    mode: str
    type: SpvType  # of what it points to
    steps: tuple[int | Value, ...] = ()
    access: tuple[str, ...] = ()
    is_uniform: bool = True  # whether all invocations pick the same descriptor


# A sampled image is an image and a sampler; a texel's pointer, an image, a place and a sample.
type Data = Value | Pointer | tuple[Data, ...]
Handler = Callable[["Context", Inst], "Data | None"]

HANDLERS: dict[str, Handler] = {}


def handles(*ops: str) -> Callable[[Handler], Handler]:
    """Register how to translate some instructions. The handler returns the result, if any."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(ops, handler))
        return handler

    return register


class Context:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.shader = Shader()
        self.stage = ""
        self.types = Types(module, self.integer)
        self.constants: dict[int, Constant | None] = {}  # None is undefined
        self.globals: dict[int, Pointer] = {}
        self.functions: dict[int, Function] = {}
        self.float_flags: tuple[str, ...] = ()  # what the execution modes ask of all arithmetic
        self.has_source = False
        self.folded = 0  # how many instructions have been built only to evaluate constants
        self.variable_names = Namespace("#")
        self.b: Builder
        self.results: dict[int, Data] = {}  # in the function that is being translated

    def begin(self, inst: Inst) -> None:
        """Put what is built, and what goes wrong, from now on down to `inst`."""
        self.module.current = inst
        if self.has_source and inst.line != self.b.notes.line:
            self.b.notes = Notes(line=inst.line)
        check_instructions(self.shader.journal.next_id)

    def translate(self, inst: Inst) -> None:
        self.begin(inst)
        if inst.op not in HANDLERS:
            raise UnsupportedError(f"the instruction Op{inst.op}")
        self.b.flags = self.float_flags
        if "NoContraction" in self.module.decorations(inst.id):
            self.add_flags("exact")
        result = HANDLERS[inst.op](self, inst)
        self.b.flags = ()
        if result is not None:
            if inst.op != "ImageTexelPointer":
                check_fit(result, self.types[inst.type])
            if "NonUniform" in self.module.decorations(inst.id):
                result = _non_uniform(result)
            self.results[inst.id] = result

    def add_flags(self, *flags: str) -> None:
        """Flag the rest of the arithmetic that the current instruction becomes."""
        self.b.flags = tuple(sorted({*self.b.flags, *flags}))

    def local(self, name: str, type: Type | str) -> Variable:
        return self.b.local(self.variable_names.claim(identifier(name)), type)

    def type_of(self, id: int) -> SpvType:
        if id not in self.module.definitions:
            raise DamagedError(f"%{id} is not defined")
        return self.types[self.module.definitions[id].type]

    def data(self, id: int) -> Data:
        check_instructions(self.shader.journal.next_id)
        if (found := self.results.get(id) or self.globals.get(id)) is not None:
            return found
        if id in self.constants:
            return self.materialize(self.constants[id], self.type_of(id))
        if id in self.results:  # An empty struct.
            return ()
        raise DamagedError(f"%{id} is used, but has no value here")

    def value(self, id: int) -> Value:
        return as_value(self.data(id))

    def values(self, ids: tuple[int, ...]) -> list[Value]:
        return [self.value(id) for id in ids]

    def integer(self, id: int) -> int:
        """The value of a constant."""
        type = self.type_of(id)
        if id not in self.constants or type.base not in ("int", "uint") or type.length > 1:
            raise DamagedError(f"%{id} is not an integer constant")
        (bits,) = (self.constants[id] or Constant()).values or (0,)
        return as_signed(bits, type.bit_size) if type.base == "int" else bits

    def materialize(self, constant: Constant | None, type: SpvType) -> Data:
        if type.is_composite:
            return tuple(
                self.materialize(part_of(constant, position), part)
                for position, part in enumerate(type.parts())
            )
        if not type.bit_size:
            raise UnsupportedError(f"a null or undefined {type.kind}")
        if constant is None:
            return self.b.undef(*type.shape)
        return self.b.const(constant.values or (0,) * type.length, type.bit_size)

    def resize(self, value: Value, bit_size: int, kind: str = "u") -> Value:
        """Convert a value of one kind (u, i or f) to a bit size, unless it has it already."""
        if value.bit_size == bit_size:
            return value
        return self.b.alu(f"{kind}2{kind}{bit_size}", value)


def _non_uniform(data: Data) -> Data:
    """Compilers differ in what they decorate: the pointer, the image or the sampled image."""
    if isinstance(data, tuple):
        return tuple(map(_non_uniform, data))
    return replace(data, is_uniform=False) if isinstance(data, Pointer) else data


def part_of(constant: Constant | None, position: int) -> Constant | None:
    """A part of a composite constant. The parts of a null or undefined one are like the whole."""
    return constant.elements[position] if constant and constant.elements else constant


def as_value(data: Data) -> Value:
    if not isinstance(data, Instr):
        if isinstance(data, Pointer):
            raise UnsupportedError(
                "a pointer, an image or a sampler that is copied or chosen like a value",
                "For HLSL, run spirv-opt --legalize-hlsl first",
            )
        raise DamagedError("an operand is a composite, where a scalar or a vector is needed")
    return data


def as_parts(data: Data) -> tuple[Data, ...]:
    if not isinstance(data, tuple):
        raise DamagedError("an operand is not a composite")
    return data


def as_pointer(data: Data) -> Pointer:
    if not isinstance(data, Pointer):
        raise DamagedError("an operand is not a pointer, an image or a sampler")
    return data


def leaves(data: Data) -> Iterator[Value | Pointer]:
    if isinstance(data, tuple):
        for part in data:
            yield from leaves(part)
    else:
        yield data


def check_fit(data: Data, type: SpvType) -> None:
    """Check a result against the type that the module gives it. Its parts were checked before."""
    if isinstance(data, tuple):
        fits = len(data) == type.length if type.is_composite else type.kind == "sampled image"
    elif isinstance(data, Pointer):
        fits = type.kind in ("pointer", "image", "sampler")
    else:
        fits = (data.bit_size, data.num_components) == type.shape
    if not fits:
        raise DamagedError(f"a value does not fit its type, %{type.id}")
