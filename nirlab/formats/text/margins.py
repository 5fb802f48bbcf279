"""Finds NIR in text as people paste it: among other lines, and behind a prefix on each."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from nirlab.errors import LimitError
from nirlab.limits import MAX_INSTRUCTIONS

# These two are long and not always needed, so they are left for `re` to compile on first use.
# The start of a line that can only be NIR, from inside a function.
_CODE = (
    r"(?<![\w%.])(?:(?:(?:con|div) +)?(?:1|8|16|32|64)(?:x\d+)? +(?:%\w+|ssa_\d+)(?:\.\S+)? *= "
    r"|vec\d+ +(?:\d+ +)?(?:(?:con|div) +)?ssa_\d+ += |(?:(?:con|div) +)?block (?:b|block_)\d+:"
    r"|@[a-z]\w+ \( ?%\w|intrinsic \w+ \(|r\d+(?:\.[xyzw]+)? = \w+\S* -?(?:abs\()?(?:ssa_|r)\d"
    r"|if +(?:%\w+|ssa_\d+) .{0,60}\{|(?:(?:con|div) +)?loop +\{\s*$|decl_reg vec)"
)
# Lines that are NIR if they touch such a line.
_NEIGHBOUR = (
    r"\}(?: *(?:else|continue) *\{)?$|//|/\*|decl_var |error: |@[a-z]\w+(?: \(.*\))?$|g?r\d\S* = "
    r"|(?:break|continue|return|halt)$|(?:goto b|call \S+ .*%|if .*\{$|(?:con |div )?loop .*\{$)|$"
)
_FUNCTION = re.compile(r"impl +\S[^\n{]{0,999}\{ *$", re.MULTILINE)
_VALIDATOR_LINE = re.compile(r"NIR validation failed|\d+ (?:additional )?errors:")
# Spaces inside parentheses. A function from SPIR-V may be called `random(`, so names are spared.
_SPACED = re.compile(r"((?:impl|call|decl_function) +\S++)|\( +|(?<! ) +\)")
_HEAD = 300  # No prefix is longer than this.
_MOST_LINES = 5 * MAX_INSTRUCTIONS

FENCES = ("```", "~~~")
HEADER = "shader: MESA_SHADER_"
PASS_LINE = re.compile(r"(skipping )?([A-Za-z_][\w:]*(?<!:))( \(finished\))?")
ELISION = re.compile(r"[\[(<]? ?(?:\.{3,}|…|snip(?:ped)?) ?[\])>]?")


class Page(NamedTuple):
    """Text made ready for reading. Positions count lines from 0."""

    raw: list[str]
    lines: list[str]  # without prefix and indentation
    foreign: frozenset[int]  # lines that lack the prefix, so something else wrote them
    fragment: range | None  # where the code is, if no `impl` line opens it
    has_header: bool


def looks_like_nir(line: str) -> bool:
    return re.search(_CODE, line[:_HEAD]) is not None


def starts_like_nir(line: str) -> bool:
    return bool(line) and re.match(_CODE, line[:_HEAD]) is not None


def belongs_to_log(line: str) -> bool:
    """Whether a line between dumps is empty, names a pass, or comes from Mesa's validator."""
    is_pass = "_" in line and PASS_LINE.fullmatch(line)
    return not line or bool(is_pass or _VALIDATOR_LINE.match(line))


@lru_cache(maxsize=64)
def margin_pattern(margin: str) -> re.Pattern[str]:
    """Matches the prefixes that are like this one. Times and thread numbers may differ."""
    parts = re.split(r"\d+", margin.strip()[-_HEAD:])
    words = [r"\s*+".join(map(re.escape, part.split())) for part in parts]
    return re.compile(r"\s*+" + r"\s*+\d++\s*+".join(words) + " ?")


def read_page(text: str) -> Page:
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = re.sub(r"\r*\n|\r", "\n", text)
    text = text.removesuffix("\n")
    if len(text) > _MOST_LINES and text.count("\n") >= _MOST_LINES:
        raise LimitError(f"the text is past the limit of {_MOST_LINES:,} lines")
    raw = text.split("\n")
    tidied = tidy(text)
    lines = raw if tidied == text else tidied.split("\n")
    margin = _function_margin(tidied)
    is_fragment = margin is None
    if margin is None:
        margin = _fragment_margin(lines)
    foreign = []
    if margin.strip():
        strip, lines = margin_pattern(margin).match, lines.copy()
        for position, line in enumerate(lines):
            if prefix := strip(line):
                lines[position] = line[prefix.end() :]
            else:
                foreign.append(position)
    lines = list(map(str.strip, lines))
    fragment = _find_fragment(lines) if is_fragment else None
    return Page(raw, lines, frozenset(foreign), fragment, HEADER in tidied)


def tidy(text: str) -> str:
    """Undo what terminals, browsers and formatters do to spacing."""
    text = text.replace("\t", " ").replace("\xa0", " ").replace("\u200b", "")
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[\d;]*[mK]", "", text)  # colours
    if "( " in text:
        text = _SPACED.sub(lambda found: found[1] or found[0].strip(), text)
    return text


def _function_margin(text: str) -> str | None:
    """What stands before `impl`; None if no line opens a function."""
    function = _FUNCTION.search(text)
    if function is None:
        return None
    return text[text.rfind("\n", 0, function.start()) + 1 : function.start()]


def _fragment_margin(lines: list[str]) -> str:
    """The commonest prefix of code. Prose that quotes an instruction is outvoted."""
    found = (re.search(_CODE, line[:_HEAD]) for line in lines)
    margins = (code.string[: code.start()].partition("/*")[0] for code in found if code)
    votes = Counter(re.sub(r"\d+", "0", " ".join(margin.split())) for margin in margins)
    return max(votes, key=lambda margin: (votes[margin], -len(margin)), default="")


def _find_fragment(lines: list[str]) -> range | None:
    code = [position for position, line in enumerate(lines) if starts_like_nir(line)]
    if not code:
        return None
    start, stop = code[0], code[-1] + 1
    while start and re.match(_NEIGHBOUR, lines[start - 1][:_HEAD]):
        start -= 1
    while stop < len(lines) and re.match(_NEIGHBOUR, lines[stop][:_HEAD]):
        stop += 1
    return range(start, stop)
