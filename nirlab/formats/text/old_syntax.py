"""Rewrites a line in the syntax of 2015 to 2023 as lines in today's.

    r0.yw = fadd.sat -r0.wx, ssa_1.yw

becomes a `@load_reg`, an `fneg`, the `fadd`, an `fsat` and a `@store_reg`. A line that is in
today's syntax already comes through unchanged, so dumps that mix the two can be read.
"""

from __future__ import annotations

import re
from itertools import count
from typing import NamedTuple

from nirlab.formats.text import old_names
from nirlab.formats.text.instructions import TEX_OPS, check_length, read_instr, split_list
from nirlab.formats.text.scope import TEMPORARY, Scope, UnreadableError
from nirlab.ir.opcodes import opcode
from nirlab.ir.records import InstrRecord
from nirlab.ir.types import glsl_type
from nirlab.ir.values import format_channels, parse_channels

OLD_MARKS = re.compile(
    r"ssa_\d|/\*|\bintrinsic |\bg?r\d+\b|-%|\babs\(|\.sat\b|pass_flags|= %\w+(?:;|$)|^call .*\w$"
)
_COMMENT = re.compile(r"/\*(.*?)\*/")
_SSA = re.compile(r"(?<![\w&>.@#])ssa_(?=\d+\b)")
_DIVERGENCE = r"(?:(?P<{}>con|div) +)?"
_REGISTER = r"(?P<register>g?r\d{1,9})(?:\[(?P<base>\d{1,9})(?: \+ (?P<indirect>.+))?\])?"
_SHAPE = (
    rf"{_DIVERGENCE.format('before')}(?:vec(?P<width>\d\d?)(?: +(?P<bits>\d\d?))?"
    rf"|(?P<size>\d\d?)(?:x(?P<times>\d\d?))?) +(?:\(packed\) )?{_DIVERGENCE.format('after')}"
)
_DECLARATION = re.compile(rf"decl_reg +{_SHAPE}{_REGISTER}")
_TO_VALUE = re.compile(rf"{_SHAPE}(?P<name>%\S+)")
_TO_REGISTER = re.compile(rf"(?:{_SHAPE}|(?:con|div) +)?{_REGISTER}(?:\.(?P<mask>[a-z]+))?")
_FROM_REGISTER = re.compile(_REGISTER)
_ALU_SOURCE = re.compile(
    r"(?P<negate>-)?(?P<abs>abs\()?(?P<value>%\w+|g?r\d+(?:\[.*\])?)(?: \([^()]*\))?"
    r"(?:\.(?P<swizzle>[a-z]+))?(?(abs)\))"
)
_INTRINSIC = re.compile(r"intrinsic +(\w+) *\(([^()]*)\)(?: *\(([^()]*)\)(?= *\())?(?: *\((.*)\))?")
_PATH_STEP = re.compile(r"\.(\w+)|\[(?:(\d+) \+ )?((?:[^\[\]]|\[[^\[\]]*\])+)\]")
_TEX_ITEM = re.compile(r"([^\s,][^,()]*?) \((texture|sampler)\)")


class _Result(NamedTuple):
    """Where an instruction's value goes."""

    start: str  # `32x4 %5 = `
    bit_size: int = 0
    width: int = 0
    channels: tuple[int, ...] = ()  # those that are written


class Upgrader:
    """Remembers one function's registers."""

    def __init__(self, scope: Scope, prologue: list[InstrRecord]) -> None:
        self.scope = scope
        self.prologue = prologue
        self.registers: dict[str, tuple[int, int]] = {}
        self.numbers = count()
        self.has_assumed_size = False
        self.global_is_temporary = False
        # For the line at hand: what goes before and after it, and the values made for it.
        self.before: list[str] = []
        self.after: list[str] = []
        self.shapes: dict[str, tuple[int, int]] = {}
        self.loaded: dict[str, str] = {}

    def upgrade(self, line: str) -> list[str]:
        if line.startswith(("block ", "}", "//", "decl_var ", "/* preds:", "/* succs:")):
            return [] if line[0] == "/" else [line]
        check_length(line)
        self.before, self.after, self.shapes, self.loaded = [], [], {}, {}
        comments = [comment.strip() for comment in _COMMENT.findall(line)]
        line = _SSA.sub("%", _COMMENT.sub("", line).partition(" (pass_flags: ")[0].strip())
        if not line:
            return []
        if declaration := _DECLARATION.fullmatch(line):
            length = int(declaration["base"] or 0)
            self._declare(declaration["register"], self._shape(declaration), length)
            return []
        if condition := re.fullmatch(r"if +(\S.*?) *\{", line):
            hint = f" // {comments[-1]}" if comments and line.startswith("if") else ""
            lines = [f"if {self._value(condition[1])}{hint} {{"]
        elif re.search(r"= (?:%\w+|g?r\d+)(?:;|$)", line):
            copies = [copy.partition(" = ") for copy in line.removeprefix("pcopy: ").split("; ")]
            lines = [
                f"{self._result(to).start}parallel_copy {self._value(of)}" for to, _, of in copies
            ]
        else:
            target, equals, operation = line.partition(" = ")
            result = self._result(target.strip()) if equals else _Result("")
            lines = [self._operation(result, operation.strip() if equals else line, comments)]
        return [*self.before, *lines, *self.after]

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

    def _emit(self, shape: tuple[int, int], operation: str) -> str:
        name = self._temporary(shape)
        self.before.append(f"{shape[0]}x{shape[1]} {name} = {operation}")
        return name

    def _shape_of(self, value: str) -> tuple[int, int] | None:
        record = self.scope.records.get(self.scope.operands.get(value, (0,))[0])
        return (record.bit_size, record.num_components) if record else self.shapes.get(value)

    def _access(self, match: re.Match[str]) -> tuple[tuple[int, int], str, str]:
        """A register's shape, the suffix of the intrinsic that reaches it, and its sources."""
        register = match["register"]
        if register not in self.registers:
            self.scope.notice(f"{register} is not declared here; taken as 32x4")
            self._declare(register, (32, 4), 0)
        if not match["indirect"]:
            return self.registers[register], "", f"%{register}"
        if match["indirect"].count("[") > 8:
            raise UnreadableError("these registers are nested too deeply", register)
        return (
            self.registers[register],
            "_indirect",
            f"%{register}, {self._value(match['indirect'])}",
        )

    def _value(self, text: str) -> str:
        """A source as an SSA value: a register is loaded first."""
        match = _FROM_REGISTER.fullmatch(text)
        if match and text not in self.loaded:
            shape, suffix, sources = self._access(match)
            indices = f"base={match['base'] or 0}, legacy_fabs=0, legacy_fneg=0"
            self.loaded[text] = self._emit(shape, f"@load_reg{suffix} ({sources}) ({indices})")
        return self.loaded.get(text, text)

    def _result(self, text: str) -> _Result:
        if match := _TO_VALUE.fullmatch(text):
            bits, width = self._shape(match)
            start = f"{match['before'] or match['after'] or ''} {bits}x{width} {match['name']} = "
            return _Result(start.lstrip(), bits, width, tuple(range(width)))
        match = _TO_REGISTER.fullmatch(text)
        if match is None:
            raise UnreadableError("expected a result, such as `vec1 32 ssa_5` or `r0.xy`", text)
        (bits, width), suffix, sources = self._access(match)
        channels = _channels(match["mask"]) or tuple(range(width))
        if not channels or max(channels) >= min(width, 16):
            raise UnreadableError(f"{match['register']} has {width} components", text)
        value = self._temporary((bits, width))
        mask = format_channels(channels, width)
        indices = f"base={match['base'] or 0}, wrmask={mask}, legacy_fsat=0"
        self.after.append(f"@store_reg{suffix} ({value}, {sources}) ({indices})")
        return _Result(f"{bits}x{width} {value} = ", bits, width, channels)

    def _operation(self, result: _Result, text: str, comments: list[str]) -> str:
        word, _, rest = text.partition(" ")
        if word == "intrinsic":
            return self._intrinsic(result, text, comments)
        if word.startswith("deref_"):
            text = self._deref(text, comments)
        elif word in TEX_OPS or word.startswith("("):
            text = f"{word} {_TEX_ITEM.sub(self._texture, rest)}".replace(
                "comparitor", "comparator"
            )
        elif word == "call" and "%" not in rest:
            callee, _, arguments = rest.partition(" ")
            paths = [path.removeprefix("returning ") for path in split_list(arguments)]
            text = f"call {callee} {', '.join(map(self._pointer, paths))}"
        elif result.width and re.match(r" *-?(?:abs\()?(?:%|g?r\d)", rest) and word[0] != "@":
            return self._alu(result, word, rest)
        if re.search(r"\bg?r\d", text):
            text = re.sub(
                r"(?<![\w&>.@#%=])g?r\d+(?:\[[^\]]*\])?(?![\w@#-])",
                lambda found: self._value(found[0]),
                text,
            )
        return result.start + text

    def _alu(self, result: _Result, word: str, rest: str) -> str:
        rest, _, comment = rest.partition("//")
        old_op, flags = re.split(r"(?=[!.]|$)", word, maxsplit=1)
        matches = [_ALU_SOURCE.fullmatch(text) or text for text in split_list(rest)]
        sources = [match for match in matches if not isinstance(match, str)]
        for text in (match for match in matches if isinstance(match, str)):
            raise UnreadableError("expected a source, such as ssa_5.xy or -abs(r0)", text)
        values = [self._value(source["value"]) for source in sources]
        first_size = (self._shape_of(values[0]) or (result.bit_size, 0))[0]
        op, compares_to_zero = old_names.alu_op(old_op, result.bit_size, first_size)
        signature = opcode(op)
        operands = []
        for position, (source, value) in enumerate(zip(sources, values, strict=True)):
            wanted = signature.inputs[position:][:1] if signature else ()
            is_float = wanted[0].base == "float" if wanted and op != "mov" else old_op[:1] == "f"
            fixed_width = wanted[0].num_components if wanted else 0
            swizzle = _channels(source["swizzle"])
            if wanted or len(result.channels) == len(swizzle):
                swizzle = _spread(swizzle, fixed_width, result)
            operands.append(self._alu_source(source, value, swizzle, is_float, result))
        if compares_to_zero:
            zero = self._emit((first_size, 1), "load_const (0x0)")
            operands.append(f"{zero}.{'x' * result.width}")
        text = f"{op}{flags.replace('.sat', '')} {', '.join(operands)}"
        text += f" //{comment}" if comment else ""
        width = (signature and signature.output.num_components) or result.width
        if width != result.width:  # A dot product, say, that goes to one channel of a register.
            spread = [min(channel, width - 1) for channel in range(result.width)]
            text = (
                f"mov {self._emit((result.bit_size, width), text)}.{format_channels(spread, width)}"
            )
        if ".sat" in flags:
            text = f"fsat{'!' * ('!' in flags)} {self._emit((result.bit_size, result.width), text)}"
        return result.start + text

    def _alu_source(
        self, source: re.Match[str], value: str, swizzle: tuple[int, ...], is_float: bool,
        result: _Result,
    ) -> str:  # fmt: skip
        shape = self._shape_of(value)
        bits, width = shape or (max(result.bit_size, 32), len(swizzle) or 1)
        if swizzle and (shape or source["swizzle"]):
            value += f".{format_channels(swizzle, width)}"
        for modifier, name in (("abs", "abs"), ("negate", "neg")):
            if source[modifier]:
                op = ("f" if is_float else "i") + name
                value = self._emit((bits, len(swizzle) or width), f"{op} {value}")
        return value

    def _intrinsic(self, result: _Result, text: str, comments: list[str]) -> str:
        match = _INTRINSIC.fullmatch(text)
        if match is None:
            raise UnreadableError("expected `intrinsic NAME (sources) (indices)`", "intrinsic")
        op, sources, variables, numbers = match.groups("")
        operands = [
            *map(self._pointer, split_list(variables)),
            *map(self._value, split_list(sources)),
        ]
        call = old_names.intrinsic(op, len(operands), split_list(numbers), comments)
        if call.offset is not None:
            operands.append(self._emit((32, 1), f"load_const ({call.offset})"))
        if call.notice:
            self.scope.notice(call.notice)
        text = f"@{call.op} ({', '.join(operands)})" if operands else f"@{call.op}"
        text += f" ({', '.join(call.indices)})" if call.indices else ""
        return f"{result.start}{text} // {call.remark}" if call.remark else result.start + text

    def _deref(self, text: str, comments: list[str]) -> str:
        if named := re.match(r"deref_var &(\S*) \(global ", text):
            var = self.scope.globals.get(named[1])
            self.global_is_temporary = var is not None and var.mode == "shader_temp"
        if self.global_is_temporary:
            text = text.replace(" (global ", " (shader_temp ")
        text = re.sub(r" \((?:local|function) ", " (function_temp ", text)
        text = text.replace(" (shader_storage ", " (ssbo ")
        return text + "".join(f" ({layout})" for layout in comments if "stride=" in layout)

    def _texture(self, item: re.Match[str]) -> str:
        """Until 2018 a texture or sampler could be a variable, and no comma followed it."""
        path, role = item.groups()
        if path[0].isdigit():
            return f"{item[0]},"
        return f"{self._pointer(path)} ({role}_deref),"

    def _pointer(self, path: str) -> str:
        """Until 2018 an instruction held a whole path, such as `lights[1 + ssa_4].color`."""
        scope = self.scope
        cuts = [len(path), *[step.start() for step in re.finditer(r"[.\[]", path)][::-1]]
        found = (
            (cut, scope.locals.get(path[:cut]) or scope.globals.get(path[:cut])) for cut in cuts
        )
        cut, var = next((pair for pair in found if pair[1]), (cuts[-1], None))
        mode, type = (var.mode, var.type) if var else ("shader_temp", glsl_type("unknown"))
        if var is None:
            scope.notice(f"{path[:cut]} is not declared here; taken as a temporary")
        pointer = self._emit((32, 1), f"deref_var &{path[:cut]} ({mode} {type})")
        while cut < len(path):
            step = _PATH_STEP.match(path, cut)
            if step is None:
                raise UnreadableError("expected a member or an index", path[cut:])
            member, offset, index = step.groups()
            type = (not member and type.element) or glsl_type("unknown")
            if member:
                link = f"deref_struct &{pointer}->{member}"
            else:
                index = self._value(index)
                if offset:
                    constant = self._emit((32, 1), f"load_const ({offset})")
                    index = self._emit((32, 1), f"iadd {constant}, {index}")
                link = f"deref_array &(*{pointer})[{index}]"
            pointer, cut = self._emit((32, 1), f"{link} ({mode} {type})"), step.end()
        return pointer


def _channels(letters: str | None) -> tuple[int, ...]:
    try:
        return parse_channels(letters) if letters else ()
    except ValueError:
        raise UnreadableError(f".{letters} names no channels", f".{letters}") from None


def _spread(swizzle: tuple[int, ...], fixed_width: int, result: _Result) -> tuple[int, ...]:
    """The swizzle for every channel of the result. The text lists only those that are written."""
    used = tuple(range(fixed_width)) or result.channels
    if not swizzle:
        read = dict(zip(used, used, strict=True))
    elif len(swizzle) == len(used):
        read = dict(zip(used, swizzle, strict=True))
    elif len(swizzle) == 4 and max(used) < 4:  # Early in 2015, all four were listed.
        read = {channel: swizzle[channel] for channel in used}
    else:
        raise UnreadableError(f"this swizzle should name {len(used)} channels")
    return tuple(
        read.get(channel, read[used[0]]) for channel in range(fixed_width or min(result.width, 16))
    )
