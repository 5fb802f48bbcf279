"""Reads the text between two dumps: the names of passes, and news of a failed validation."""

import re
from functools import lru_cache
from typing import NamedTuple

from nirlab.formats.text.margins import FENCES, PASS_LINE, margin_pattern, tidy

_FAILURE = re.compile(r"NIR validation failed(?: after (\w+(?:::\w+)*))?.*")
_TITLE = re.compile(r"(NIR .{1,70}?|(?:[Bb]efore|[Aa]fter) .{1,60}?):?")
_SHORT_GAP = 4096


class Named(NamedTuple):
    """A pass that the log names."""

    name: str
    skipped: bool = False  # because of NIR_SKIP
    finished: bool = False  # named a second time, after the passes that it ran itself


class Gap(NamedTuple):
    idle: tuple[Named, ...] = ()  # the passes that no dump follows
    author: Named | None = None  # the pass that made the next dump
    title: str = ""  # what the driver wrote above the next dump
    failure: str = ""  # the validator's headline


def read_gap(text: str, margin: str, before_dump: bool = True) -> Gap:
    """`text` runs from one dump's start to the next's. `margin` stands before each dump's lines."""
    text = text[text.rfind(f"\n{margin}}}") + 1 :]
    read = _read_lines if len(text) > _SHORT_GAP else _read_lines_once
    return read(text, margin, before_dump)


def _read_lines(text: str, margin: str, before_dump: bool) -> Gap:
    lines, margin = tidy(text).splitlines(), tidy(margin)
    if margin:
        strip = margin_pattern(margin).match
        lines = [line[found.end() :] if (found := strip(line)) else line for line in lines]
    lines = [line.rstrip() for line in lines if line.strip() and not line.startswith(FENCES)]
    passes: list[Named] = []
    for position, line in enumerate(lines, 1):
        if match := PASS_LINE.fullmatch(line):
            # An application may print single words too, but hardly right above a dump.
            is_above_dump = before_dump and position == len(lines)
            if (is_above_dump or "_" in line) and not line.isupper():
                passes.append(Named(match[2], bool(match[1]), bool(match[3])))
        elif before_dump and position >= len(lines) - 1 and (match := _FAILURE.search(line)):
            author = Named(match[1]) if match[1] else None
            if author and passes[-1:] and passes[-1].name == author.name:
                author = passes.pop()
            return Gap(tuple(passes), author, "", match[0].rstrip(":"))
    if not before_dump or not lines:
        return Gap(tuple(passes))
    if title := _TITLE.fullmatch(lines[-1].strip()):
        return Gap(tuple(passes), None, title[1])
    author = passes.pop() if passes and not passes[-1].skipped else None
    return Gap(tuple(passes), author)


# A driver runs the same passes on shader after shader.
_read_lines_once = lru_cache(maxsize=256)(_read_lines)
