"""What the reader knows while it is inside one function: values, blocks and variables by name."""

import re
from collections.abc import Iterator
from itertools import tee

from nirlab.ir.records import NO_INDEX, InstrRecord, Tag
from nirlab.ir.values import IDENTITY, parse_channels
from nirlab.ir.variables import Variable

# A value, then perhaps a name or a swizzle, a constant's annotation, and a swizzle.
_OPERAND = re.compile(
    r"(%\w++)(\.[^\s,()]*+)?(?: *\(((?:[-+\d]|true|false|nan|inf)[^()]*)\))?(\.[a-z]+)?"
)
TEMPORARY = "%__"  # starts the name of a value that the text only implies

Notice = tuple[int, str]  # a line, and what was skipped or assumed there


class UnreadableError(Exception):
    """The line being read is wrong at `culprit`. The reader adds which line that is."""

    def __init__(self, cause: str, culprit: str = "", line: int = 0) -> None:
        self.cause = cause
        self.culprit = culprit
        self.line = line


class Scope:
    def __init__(
        self, ids: Iterator[int], variables: dict[str, Variable], notices: list[Notice], line: int
    ) -> None:
        # Ids and SSA indices run over much the same numbers, and each int object takes 32 bytes.
        self.shared_numbers: dict[int, int] = {}
        self.new_id = map(self.shared_numbers.setdefault, *tee(ids), strict=False).__next__
        self.line = line
        self.notices = notices
        self.globals = variables
        self.locals: dict[str, Variable] = {}
        self.records: dict[int, InstrRecord] = {}  # of the values defined so far
        self.operands: dict[str, tuple[int, Tag]] = {}  # by their text, so each is read once
        self.awaited: dict[str, int] = {}  # values used before their definition, and on which line
        self.annotations: dict[int, str] = {}  # the constants shown beside awaited values
        self.shared_tags: dict[tuple[Tag, ...], tuple[Tag, ...]] = {}
        self.sourceless: dict[tuple[str, str, str], InstrRecord] = {}  # by their text too
        self.block_ids: dict[str, int] = {}
        self.block_uses: dict[str, int] = {}  # the line that first names each block
        # The scalar constants in each open list, by bit size and bit pattern.
        self.constants: list[dict[tuple[int, int], int]] = [{}]
        self.unnamed_indices: dict[int, tuple[int, int]] = {}

    def notice(self, text: str) -> None:
        self.notices.append((self.line, text))

    def operand(self, text: str) -> tuple[int, Tag]:
        """The id of the value that `text` reads, and its swizzle."""
        known = self.operands.get(text)
        if known is not None:
            return known
        match = _OPERAND.fullmatch(text)
        if match is None:
            raise UnreadableError("expected a value, such as %5", text)
        name, suffix, constant, swizzle = match.groups("")
        if name not in self.operands:
            self.operands[name] = self.new_id(), None
            self.awaited[name] = self.line
        id = self.operands[name][0]
        record = self.records.get(id)
        if record is not None and record.notes.name and record.number != NO_INDEX:
            own = f".{record.notes.name}"
            suffix = suffix.removeprefix(own) if f"{suffix}.".startswith(f"{own}.") else suffix
        letters = (swizzle or suffix)[1:]
        try:
            channels = parse_channels(letters) if letters else None
        except ValueError:
            if record is None and not swizzle:
                return id, None  # The suffix is the name of a value that is defined further on.
            raise UnreadableError(f".{letters} is not a swizzle", text) from None
        if record is None:
            if constant:
                self.annotations[id] = constant
            return id, channels
        is_whole = channels == IDENTITY[record.num_components]
        self.operands[text] = known = id, None if is_whole else channels
        return known

    def define(self, name: str) -> int:
        """The id for the value that is being defined."""
        if name not in self.operands:
            id = self.new_id()
            self.operands[name] = id, None
            return id
        if self.awaited.pop(name, None) is None:
            raise UnreadableError(f"{name} is defined a second time", name)
        return self.operands[name][0]

    def block(self, label: str) -> int:
        """The id of the block called `label`, which may be further on."""
        if label not in self.block_ids:
            self.block_ids[label] = self.new_id()
            self.block_uses[label] = self.line
        return self.block_ids[label]

    def note_constant(self, id: int, record: InstrRecord) -> None:
        """If `record` is a scalar constant, the value `id` can serve as that index."""
        if record.kind == "const" and record.num_components == 1:
            self.constants[-1][record.bit_size, record.attrs[0]] = id

    def constant_index(self, bit_size: int, bits: int) -> int:
        """The text shows a constant index by its value. Find a `load_const` that holds it."""
        for visible in reversed(self.constants):
            if (bit_size, bits) in visible:
                return visible[bit_size, bits]
        id = self.new_id()
        self.unnamed_indices[id] = bit_size, bits
        return id


def printed_number(name: str) -> int:
    """The number in `%5`. A value with a name in its place gets one later."""
    digits = name[1:]
    return int(digits) if digits.isdecimal() and len(digits) < 10 else NO_INDEX
