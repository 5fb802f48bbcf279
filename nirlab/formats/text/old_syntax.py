"""Rewrites a line in the syntax of 2015 to 2023 as lines in today's.

    r0.yw = fadd.sat -r0.wx, ssa_1.yw

becomes a `@load_reg`, an `fneg`, the `fadd`, an `fsat` and a `@store_reg`. A line that is in
today's syntax already comes through unchanged, so dumps that mix the two can be read.
"""

import re

from nirlab.formats.text import old_names
from nirlab.formats.text.instructions import TEX_OPS, check_length, split_list
from nirlab.formats.text.old_operands import Operands, Result, read_channels
from nirlab.formats.text.scope import Scope, UnreadableError
from nirlab.ir.opcodes import opcode
from nirlab.ir.records import InstrRecord
from nirlab.ir.values import format_channels

_COMMENT = re.compile(r"/\*((?:(?!/\*).)*?)\*/")
_SSA = re.compile(r"(?<![\w&>.@#])ssa_(?=\d+\b)|(?<=&)ssa_(?=\d+(?:->|\[))")
_ALU_SOURCE = re.compile(
    r"(?P<negate>-)?(?P<abs>abs\()?(?P<value>%\w+|g?r\d+(?:\[.*\])?)(?: \([^()]*\))?"
    r"(?:\.(?P<swizzle>[a-z]+))?(?(abs)\))"
)
_INTRINSIC = re.compile(r"intrinsic +(\w+) *\(([^()]*)\)(?: *\(([^()]*)\)(?= *\())?(?: *\((.*)\))?")
_SATURATE = re.compile(r"\.sat\b")
_SCALAR_ALU = re.compile(
    r"vec1 +(\d\d?) (con |div |)ssa_(\d+) = (\w+)(!?) (ssa_\d+(?:, ssa_\d+)*+)"
)
_TEX_ITEM = re.compile(r"([^\s,][^,()]*?) \((texture|sampler)\)")


class Upgrader:
    def __init__(self, scope: Scope, prologue: list[InstrRecord]) -> None:
        self.scope = scope
        self.operands = Operands(scope, prologue)
        self.global_is_temporary = False  # as it was until 2019

    def upgrade(self, line: str) -> list[str]:
        if line.startswith(("block ", "}", "//", "decl_var ", "/* preds:", "/* succs:")):
            return [] if line[0] == "/" else [line]
        if (scalar := _SCALAR_ALU.fullmatch(line)) and (today := self._scalar_alu(scalar)):
            return [today]
        check_length(line)
        self.operands.start_line()
        comments = [comment.strip() for comment in _COMMENT.findall(line)]
        line = _SSA.sub("%", _COMMENT.sub("", line).partition(" (pass_flags: ")[0].strip())
        if not line or self.operands.read_declaration(line):
            return []
        if condition := re.fullmatch(r"if +(\S.*?) *\{", line):
            hint = f" // {comments[-1]}" if comments else ""
            lines = [f"if {self.operands.value(condition[1])}{hint} {{"]
        elif re.search(r"= (?:\*?%\w+(?: \([^()]*\))?|g?r\d+)(?:;|$)", line):
            copies = [copy.partition(" = ") for copy in line.removeprefix("pcopy: ").split("; ")]
            lines = [
                f"{self.operands.result(to).start}parallel_copy {self.operands.value(of)}"
                for to, _, of in copies
            ]
        else:
            target, equals, operation = line.partition(" = ")
            result = self.operands.result(target.strip()) if equals else Result("")
            lines = [self._operation(result, operation.strip() if equals else line, comments)]
        return [*self.operands.before, *lines, *self.operands.after]

    def _scalar_alu(self, match: re.Match[str]) -> str:
        """A short cut for the commonest line, where only the spelling has changed."""
        bits, divergence, number, op, exact, sources = match.groups()
        sources = sources.replace("ssa_", "%")
        shapes = [self.operands.shape_of(source) or (0, 0) for source in sources.split(", ")]
        is_same = old_names.alu_op(op, int(bits), shapes[0][0]) == (op, False)
        if is_same and all(width == 1 for _, width in shapes):
            return f"{divergence}{bits} %{number} = {op}{exact} {sources}"
        return ""

    def _operation(self, result: Result, text: str, comments: list[str]) -> str:
        word, _, rest = text.partition(" ")
        if word == "intrinsic":
            return self._intrinsic(result, text, comments)
        if word.startswith("deref_"):
            text = self._deref(text, comments)
        elif word == "load_const":  # For some years, 64 bits were padded with spaces.
            text = re.sub("0x +", "0x", text)
        elif word in TEX_OPS or word.startswith("("):
            items = _TEX_ITEM.sub(self._texture, rest).replace("comparitor", "comparator")
            text = f"{word} {items}"
        elif word == "call" and "%" not in rest:
            callee, _, arguments = rest.partition(" ")
            paths = [path.removeprefix("returning ") for path in split_list(arguments)]
            text = f"call {callee} {', '.join(map(self.operands.pointer, paths))}"
        elif result.width and re.match(r" *-?(?:abs\()?(?:%|g?r\d)", rest) and word[0] != "@":
            return self._alu(result, word, rest)
        if re.search(r"\bg?r\d", text):
            text = re.sub(
                r"(?<![\w&>.@#%=])g?r\d+(?:\[[^\]]*\])?(?![\w@#-])",
                lambda found: self.operands.value(found[0]),
                text,
            )
        return result.start + text

    def _alu(self, result: Result, word: str, rest: str) -> str:
        rest, _, comment = rest.partition("//")
        old_op, flags = re.split(r"(?=[!.]|$)", word, maxsplit=1)
        sources = list(map(_match_source, split_list(rest)))
        values = [self.operands.value(source["value"]) for source in sources]
        first_size = (self.operands.shape_of(values[0]) or (result.bit_size, 0))[0]
        op, compares_to_zero = old_names.alu_op(old_op, result.bit_size, first_size)
        signature = opcode(op)
        operands = []
        for position, (source, value) in enumerate(zip(sources, values, strict=True)):
            wanted = signature.inputs[position:][:1] if signature else ()
            is_float = wanted[0].base == "float" if wanted and op != "mov" else old_op[:1] == "f"
            fixed_width = wanted[0].num_components if wanted else 0
            swizzle = read_channels(source["swizzle"])
            if wanted or len(result.channels) == len(swizzle):
                swizzle = _spread(swizzle, fixed_width, result)
            operands.append(self._alu_source(source, value, swizzle, is_float, result))
        if compares_to_zero:
            zero = self.operands.emit((first_size, 1), "load_const (0x0)")
            operands.append(f"{zero}.{'x' * result.width}")
        text = f"{op}{_SATURATE.sub('', flags)} {', '.join(operands)}"
        text += f" //{comment}" if comment else ""
        width = (signature and signature.output.num_components) or result.width
        if width != result.width:  # A dot product, say, that goes to one channel of a register.
            spread = [min(channel, width - 1) for channel in range(result.width)]
            narrow = self.operands.emit((result.bit_size, width), text)
            text = f"mov {narrow}.{format_channels(spread, width)}"
        if _SATURATE.search(flags):
            unclamped = self.operands.emit((result.bit_size, result.width), text)
            text = f"fsat{'!' * ('!' in flags)} {unclamped}"
        return result.start + text

    def _alu_source(
        self, source: re.Match[str], value: str, swizzle: tuple[int, ...], is_float: bool,
        result: Result,
    ) -> str:  # fmt: skip
        shape = self.operands.shape_of(value)
        bits, width = shape or (max(result.bit_size, 32), len(swizzle) or 1)
        if swizzle and (shape or source["swizzle"]):
            value += f".{format_channels(swizzle, width)}"
        for modifier, name in (("abs", "abs"), ("negate", "neg")):
            if source[modifier]:
                op = ("f" if is_float else "i") + name
                value = self.operands.emit((bits, len(swizzle) or width), f"{op} {value}")
        return value

    def _intrinsic(self, result: Result, text: str, comments: list[str]) -> str:
        match = _INTRINSIC.fullmatch(text)
        if match is None:
            raise UnreadableError("expected `intrinsic NAME (sources) (indices)`", "intrinsic")
        op, sources, variables, numbers = match.groups("")
        operands = [
            *map(self.operands.pointer, split_list(variables)),
            *map(self.operands.value, split_list(sources)),
        ]
        call = old_names.intrinsic(op, len(operands), split_list(numbers), comments)
        if call.offset is not None:
            operands.append(self.operands.emit((32, 1), f"load_const ({call.offset})"))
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
        return f"{self.operands.pointer(path)} ({role}_deref),"


def _match_source(text: str) -> re.Match[str]:
    if match := _ALU_SOURCE.fullmatch(text):
        return match
    raise UnreadableError("expected a source, such as ssa_5.xy or -abs(r0)", text)


def _spread(swizzle: tuple[int, ...], fixed_width: int, result: Result) -> tuple[int, ...]:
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
