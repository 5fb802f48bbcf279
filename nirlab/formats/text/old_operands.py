"""Where old text kept values: in registers, and in variables that an instruction named itself.

Today each of those takes instructions of its own, before or after the one at hand.
"""

import re
from itertools import count
from typing import NamedTuple

from nirlab.formats.text.instructions import check_length, read_instr
from nirlab.formats.text.scope import TEMPORARY, Scope, UnreadableError
from nirlab.ir.opcodes import BIT_SIZES, VECTOR_SIZES
from nirlab.ir.records import InstrRecord
from nirlab.ir.types import glsl_type
from nirlab.ir.values import format_channels, parse_channels

_DIVERGENCE = r"(?:(?P<{}>con|div) +)?"
_REGISTER = r"(?P<register>g?r\d{1,9}|\*%\w+)(?:\[(?P<base>\d{1,9})(?: \+ (?P<indirect>.+))?\])?"
_SHAPE = (
    rf"{_DIVERGENCE.format('before')}(?:vec(?P<width>\d\d?)(?: +(?P<bits>\d\d?))?"
    rf"|(?P<size>\d\d?)(?:x(?P<times>\d\d?))?) +(?:\(packed\) )?{_DIVERGENCE.format('after')}"
)
_DECLARATION = re.compile(rf"decl_reg +{_SHAPE}{_REGISTER}")
_TO_VALUE = re.compile(rf"{_SHAPE}(?P<name>%\S+)")
_TO_REGISTER = re.compile(rf"(?:{_SHAPE}|(?:con|div) +)?{_REGISTER}(?:\.(?P<mask>[a-z]+))?")
_FROM_REGISTER = re.compile(_REGISTER)
_PATH_STEP = re.compile(r"\.(\w+)|\[(?:(\d+) \+ )?((?:[^\[\]]|\[[^\[\]]*\])+)\]")


class Result(NamedTuple):
    """Where an instruction's value goes."""

    start: str  # `32x4 %5 = `
    bit_size: int = 0
    width: int = 0
    channels: tuple[int, ...] = ()  # those that are written


class Operands:
    """Remembers one function's registers."""

    def __init__(self, scope: Scope, prologue: list[InstrRecord]) -> None:
        self.scope = scope
        self.prologue = prologue
        self.registers: dict[str, tuple[int, int]] = {}
        self.numbers = count()
        self.has_assumed_size = False
        # For the line at hand: what goes before and after it, and the values made for it.
        self.before: list[str] = []
        self.after: list[str] = []
        self.shapes: dict[str, tuple[int, int]] = {}
        self.loaded: dict[str, str] = {}

    def start_line(self) -> None:
        self.before, self.after, self.shapes, self.loaded = [], [], {}, {}

    def read_declaration(self, line: str) -> bool:
        """Says whether the line declares a register."""
        match = _DECLARATION.fullmatch(line)
        if match:
            self._declare(match["register"], self._shape(match), int(match["base"] or 0))
        return match is not None

    def _shape(self, match: re.Match[str]) -> tuple[int, int]:
        if match["width"] and not match["bits"] and not self.has_assumed_size:
            self.has_assumed_size = True
            self.scope.notice("the text gives no bit sizes, so every value has 32 bits")
        return int(match["bits"] or match["size"] or 32), int(match["width"] or match["times"] or 1)

    def _declare(self, register: str, shape: tuple[int, int], length: int) -> None:
        sizes = f"num_components={shape[1]}, num_array_elems={length}, bit_size={shape[0]}"
        line = f"32 %{register} = @decl_reg ({sizes}, divergent=1)"
        self.prologue.append(read_instr(line, self.scope))
        self.registers[register] = shape

    def _temporary(self, shape: tuple[int, int]) -> str:
        name = f"{TEMPORARY}{next(self.numbers)}"
        self.shapes[name] = shape
        return name

    def emit(self, shape: tuple[int, int], operation: str) -> str:
        name = self._temporary(shape)
        self.before.append(f"{shape[0]}x{shape[1]} {name} = {operation}")
        return name

    def _record(self, value: str) -> InstrRecord | None:
        return self.scope.records.get(self.scope.operands.get(value, (0,))[0])

    def shape_of(self, value: str) -> tuple[int, int] | None:
        record = self._record(value)
        return (record.bit_size, record.num_components) if record else self.shapes.get(value)

    def _access(self, match: re.Match[str]) -> tuple[tuple[int, int], str, str]:
        """A register's shape, the suffix of the intrinsic that reaches it, and its sources."""
        register = match["register"]
        if register[0] == "*":  # In a parallel copy of recent Mesa: a `@decl_reg`.
            return self._declared_shape(register[1:]), "", register[1:]
        if register not in self.registers:
            self.scope.notice(f"{register} is not declared here; taken as 32x4")
            self._declare(register, (32, 4), 0)
        if not match["indirect"]:
            return self.registers[register], "", f"%{register}"
        if match["indirect"].count("[") > 8:
            raise UnreadableError("these registers are nested too deeply", register)
        offset = self.value(match["indirect"])
        return self.registers[register], "_indirect", f"%{register}, {offset}"

    def _declared_shape(self, name: str) -> tuple[int, int]:
        record = self._record(name)
        sizes = dict(record.attrs) if record and record.op == "decl_reg" else {}
        bits, width = sizes.get("bit_size"), sizes.get("num_components")
        if bits in BIT_SIZES and width in VECTOR_SIZES:
            return bits, width
        self.scope.notice(f"the register {name} is not declared here; taken as 32x1")
        return 32, 1

    def value(self, text: str) -> str:
        """A source as an SSA value: a register is loaded first."""
        match = _FROM_REGISTER.fullmatch(text)
        if match and text not in self.loaded:
            shape, suffix, sources = self._access(match)
            indices = f"base={match['base'] or 0}, legacy_fabs=0, legacy_fneg=0"
            self.loaded[text] = self.emit(shape, f"@load_reg{suffix} ({sources}) ({indices})")
        return self.loaded.get(text, text)

    def result(self, text: str) -> Result:
        if match := _TO_VALUE.fullmatch(text):
            bits, width = self._shape(match)
            start = f"{match['before'] or match['after'] or ''} {bits}x{width} {match['name']} = "
            return Result(start.lstrip(), bits, width, tuple(range(width)))
        match = _TO_REGISTER.fullmatch(text)
        if match is None:
            raise UnreadableError("expected a result, such as `vec1 32 ssa_5` or `r0.xy`", text)
        (bits, width), suffix, sources = self._access(match)
        channels = read_channels(match["mask"]) or tuple(range(width))
        if not channels or max(channels) >= min(width, 16):
            raise UnreadableError(f"{match['register']} has {width} components", text)
        value = self._temporary((bits, width))
        mask = format_channels(channels, width)
        indices = f"base={match['base'] or 0}, wrmask={mask}, legacy_fsat=0"
        self.after.append(f"@store_reg{suffix} ({value}, {sources}) ({indices})")
        return Result(f"{bits}x{width} {value} = ", bits, width, channels)

    def pointer(self, path: str) -> str:
        """Until 2018 an instruction held a whole path, such as `lights[1 + ssa_4].color`."""
        check_length(path)
        scope = self.scope
        cuts = [len(path), *[step.start() for step in re.finditer(r"[.\[]", path)][::-1]]
        found = (
            (cut, scope.locals.get(path[:cut]) or scope.globals.get(path[:cut])) for cut in cuts
        )
        cut, var = next((pair for pair in found if pair[1]), (cuts[-1], None))
        mode, type = (var.mode, var.type) if var else ("shader_temp", glsl_type("unknown"))
        if var is None:
            scope.notice(f"{path[:cut]} is not declared here; taken as a temporary")
        pointer = self.emit((32, 1), f"deref_var &{path[:cut]} ({mode} {type})")
        while cut < len(path):
            step = _PATH_STEP.match(path, cut)
            if step is None:
                raise UnreadableError("expected a member or an index", path[cut:])
            member, offset, index = step.groups()
            type = (not member and type.element) or glsl_type("unknown")
            if member:
                link = f"deref_struct &{pointer}->{member}"
            else:
                index = self.value(index)
                if offset:
                    constant = self.emit((32, 1), f"load_const ({offset})")
                    index = self.emit((32, 1), f"iadd {constant}, {index}")
                link = f"deref_array &(*{pointer})[{index}]"
            pointer, cut = self.emit((32, 1), f"{link} ({mode} {type})"), step.end()
        return pointer


def read_channels(letters: str | None) -> tuple[int, ...]:
    try:
        return parse_channels(letters) if letters else ()
    except ValueError:
        raise UnreadableError(f".{letters} names no channels", f".{letters}") from None
