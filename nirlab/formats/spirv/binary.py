"""From bytes to instructions, and from SPIR-V's numbers to its names."""

import struct
from array import array
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from nirlab.errors import LimitError, NirlabError
from nirlab.limits import MAX_INSTRUCTIONS

_MAGIC = 0x07230203
_HEADER_WORDS = 5
_LARGEST_MODULE = 64 * MAX_INSTRUCTIONS  # in bytes: room for each with its debug information
_NEWEST_MINOR_VERSION = 6


class DamagedError(NirlabError):
    """The module breaks a rule of SPIR-V."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the module is damaged: {cause}")


class UnsupportedError(NirlabError):
    """The module may well be valid, but nirlab cannot translate it."""

    def __init__(self, feature: str, advice: str = "") -> None:
        super().__init__(f"{feature} is not supported{advice and '. '}{advice}")


class Inst(NamedTuple):
    """A SPIR-V instruction."""

    op: str  # without the prefix "Op"
    type: int  # the id of the result's type, or 0
    id: int  # of the result, or 0
    operands: tuple[int, ...]
    offset: int  # in bytes, as `spirv-dis --offsets` shows it
    line: int = 0  # in the source


@cache
def _grammar() -> dict[str, dict[int, str]]:
    kinds: dict[str, dict[int, str]] = {}
    for row in Path(__file__).with_name("grammar.txt").read_text(encoding="utf-8").splitlines():
        if row.startswith("["):
            names = kinds[row.strip("[]")] = {}
        elif not row.startswith("#"):
            names.update({int(n): name for n, name in (word.split(":") for word in row.split())})
    return kinds


def name_of(kind: str, number: int) -> str:
    """What the specification calls a number: `name_of("BuiltIn", 0)` is "Position"."""
    return _grammar()[kind].get(number) or f"#{number}"


def read_string(words: Sequence[int]) -> tuple[str, Sequence[int]]:
    """The string that `words` start with, and the words after it."""
    text, end, _ = struct.pack(f"<{len(words)}I", *words).partition(b"\0")
    if not end:
        raise DamagedError("a string has no end")
    return text.decode(errors="replace"), words[len(text) // 4 + 1 :]


def read_words(data: bytes) -> Sequence[int]:
    if len(data) > _LARGEST_MODULE:
        raise LimitError(f"the module is larger than the limit of {_LARGEST_MODULE // 10**6} MB")
    words = array("I", data[: len(data) // 4 * 4])
    if _MAGIC not in words[:1]:
        words.byteswap()
    if _MAGIC not in words[:1]:
        raise NirlabError("this is not SPIR-V: it does not start with the magic number")
    if len(data) % 4 or len(words) < _HEADER_WORDS:
        raise DamagedError(f"{len(data)} bytes are not a header and a whole number of words")
    major, minor = words[1] >> 16, words[1] >> 8 & 0xFF
    if major != 1 or minor > _NEWEST_MINOR_VERSION:
        raise UnsupportedError(f"SPIR-V {major}.{minor}")
    return words


def split_instructions(words: Sequence[int]) -> Iterator[Inst]:
    start = _HEADER_WORDS
    while start < len(words):
        op, leading = _opcode(words[start] & 0xFFFF)
        first, end = start + 1 + leading, start + (words[start] >> 16)
        if end < first or end > len(words):
            fault = "is too short" if end < first else "runs past the end of the file"
            raise DamagedError(f"Op{op} at byte {4 * start:#x} {fault}")
        type = words[start + 1] if leading == 2 else 0
        yield Inst(op, type, words[first - 1] if leading else 0, (*words[first:end],), 4 * start)
        start = end


@cache
def _opcode(number: int) -> tuple[str, int]:
    """The instruction's name, and how many words its result's type and id take."""
    entry = name_of("Op", number)
    return entry.rstrip("="), entry.count("=")
