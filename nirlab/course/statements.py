"""A textbook's statements, such as `b = a + 1`: only which variables they read and write."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nirlab.errors import NirlabError

_ASSIGNMENT = re.compile(r"(\w+(?:\s*,\s*\w+)*)(\s*(?::=|<-|←|=(?!=))\s*)(.*)")
_LABEL = re.compile(r"(?:\w+:(?!=)\s*)?")
# What may write a variable, but not at the start of its statement.
_HIDDEN_WRITE = re.compile(r"\w\s*(?::=|←|[-+*/%&|^]?=(?!=))|\+\+|--")
_UPDATE = re.compile(r"(\w+)\s*([-+*/%&|^]|//|<<|>>)=\s*(.*)")
# A word that is not a label after goto, and not the name of a function.
_WORD = re.compile(r"\bgoto\s+\w+|\b([^\W\d]\w*)\b(?!\()")
_KEYWORDS = re.compile("if|then|else|while|do|return|print|and|or|not|mod|true|false", re.I)


class Mention(NamedTuple):
    variable: str
    is_def: bool = False


Statement = tuple[str | Mention, ...]  # its text, piece by piece


def parse_code(code: str | Iterable[str]) -> list[Statement]:
    """Statements are separated by semicolons or lines."""
    is_list = isinstance(code, Iterable) and not isinstance(code, str)
    text = "\n".join(map(str, code)) if is_list else str(code)
    return [_parse(line.strip()) for line in re.split(r"[;\n]", text) if line.strip()]


def from_sets(uses: Sequence[str], defs: Sequence[str]) -> list[Statement]:
    """A block of which only this is known: it reads `uses`, and then it writes `defs`."""
    sets = ("use ", uses, False), ("def ", defs, True)
    return [(word, *_listed(names, is_def)) for word, names, is_def in sets if names]


def mentions(statement: Statement) -> list[tuple[int, Mention]]:
    """Each variable with its position, in the order of execution: reads before writes."""
    found = [(at, piece) for at, piece in enumerate(statement) if isinstance(piece, Mention)]
    return sorted(found, key=lambda pair: pair[1].is_def)


def format_statement(statement: Statement) -> str:
    return "".join(piece if isinstance(piece, str) else piece.variable for piece in statement)


def _parse(whole: str) -> Statement:
    line = _LABEL.sub("", whole, count=1)
    pieces: list[str | Mention] = [whole.removesuffix(line)]
    if update := _UPDATE.fullmatch(line):
        name, op, rest = update.groups()
        line = f"{name} = {name} {op} {rest if rest.isalnum() else f'({rest})'}"
    if assignment := _ASSIGNMENT.fullmatch(line):
        targets, sign, line = assignment.groups()
        pieces += [*_listed(re.findall(r"\w+", targets), True), sign]
    if _HIDDEN_WRITE.search(line):
        raise _unclear(whole)
    end = 0
    for word in _WORD.finditer(line):
        if word[1] and not _KEYWORDS.fullmatch(word[1]):
            if end and line[end : word.start()].isspace():  # as in `read x`
                raise _unclear(whole)
            pieces += [line[end : word.start()], Mention(word[1])]
            end = word.end()
    return (*pieces, line[end:])


def _unclear(line: str) -> NirlabError:
    return NirlabError(
        f"cannot tell what `{line}` reads and writes. Write statements such as `x = read()` "
        "and `if x == 0`, or give uses and defs in place of code"
    )


def _listed(names: Sequence[str], is_def: bool) -> list[str | Mention]:
    return [piece for name in names for piece in (", ", Mention(name, is_def))][1:]
