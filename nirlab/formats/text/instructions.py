"""Reads one instruction into a record."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from nirlab.formats.text.declarations import TYPE, read_number
from nirlab.formats.text.scope import TEMPORARY, Scope, UnreadableError, printed_number
from nirlab.ir.instrs import DerefAttrs, Indices, TexAttrs
from nirlab.ir.opcodes import BIT_SIZES, OPCODE_NAMES, VECTOR_SIZES
from nirlab.ir.records import NO_INDEX, NO_NOTES, InstrRecord, Notes, Tag
from nirlab.ir.types import glsl_type
from nirlab.ir.values import parse_channels
from nirlab.ir.variables import Variable

# The kind, the operation, its attrs, and its sources' ids and tags.
Operation = tuple[str, str, Any, tuple[int, ...], tuple[Tag, ...]]

_RESULT = re.compile(r"(?:(con|div) +)?(\d[\dx]*) +(%\w+)(?:\.(\S+))? *= *(\S.*)")
_SHAPES = {
    f"{bits}{suffix}": (bits, width)
    for bits in BIT_SIZES
    for width in VECTOR_SIZES
    for suffix in ([f"x{width}"] if width > 1 else ["", "x1"])
}
_ALU = re.compile(r"([a-z]\w*)(!?)((?:\.n[su]w)*)(!?)")
_INTRINSIC = re.compile(
    r"@(\w+) *+(?:\((%(?:[^()]++|\([^()]*+\))*+|)\))? *+(?:\((?![-%]|g?r\d+\b|ssa_|abs\()(.*)\))?"
)
_DEREF = re.compile(rf"(.*?) \(([\w|]*) (?:(?:high|medium|low)p )?({TYPE})\)(?: +\((.*)\))?")
_DEREF_STEP = re.compile(
    r"\(.* \*\)(?P<cast>%.+)|&(?P<struct>%\S+?)->(?P<member>.+)"
    r"|&(?:\(\*(?P<array>%[^\s()]+)\)|(?P<pointer>%[^\s\[]+))\[(?P<index>.+)\]"
)
_TEX = re.compile(r"(?:\((\w+)\))?(\w+) *(.*)")
_TEX_SOURCE = re.compile(r"(%.*) \((\w+)\)")
_CONSTANT = re.compile(r"\(([^()]*)\)(?: *=.*)?")
_GOTO = re.compile(r"(\w+)(?: if (.+) else (\w+))?")
_VOLATILE = 4  # Until 2023 `access` was a number. Its other bits have moved over the years.
_LONGEST_LINE = 2000  # Only a phi or a call can need more.
# Until 2019 no type stood before a texture operation, so its name has to give it away.
TEX_OPS = (
    *("tex", "txb", "txl", "txd", "txf", "txf_ms", "txf_ms_fb", "txf_ms_mcs", "txs", "lod", "tg4"),
    *("query_levels", "texture_samples", "samples_identical"),
)
_OPCODES = {name: name for name in OPCODE_NAMES}  # so that instructions share their names


def read_instr(line: str, scope: Scope) -> InstrRecord:
    """Most lines need no regular expression, and reading them without one takes half as long."""
    words = line.split(None, 4)
    if len(words) < 5 or words[2] != "=" or words[0] not in _SHAPES:
        return _read_any(line, scope)
    shape, name, _, op, rest = words
    operands, digits = scope.operands, name[1:]
    if name[0] != "%" or not digits.isdecimal() or len(digits) > 9 or name in operands:
        return _read_any(line, scope)
    number = int(digits)
    number = scope.shared_numbers.get(number, number)
    if op in _OPCODES:  # Arithmetic, if it reads values as earlier lines did.
        known = [*map(operands.get, rest.split(", "))]
        if None in known:
            return _read_any(line, scope)
        id = scope.new_id()
        bit_size, width = _SHAPES[shape]
        srcs, tags = zip(*known)  # noqa: B905 (the keyword would cost a tenth of the time)
        tags = scope.shared_tags.setdefault(tags, tags)
        fields = (id, "alu", _OPCODES[op], (), bit_size, width, srcs, tags, number, NO_NOTES)
    elif twin := scope.sourceless.get((shape, op, rest)):
        id = scope.new_id()
        fields = (id, *twin[1:8], number, twin.notes)
        scope.note_constant(id, twin)
    else:
        record = _read_any(line, scope)
        if not record.srcs:
            scope.sourceless[shape, op, rest] = record
        return record
    operands[name] = id, None
    scope.records[id] = record = tuple.__new__(InstrRecord, fields)
    return record


def check_length(line: str) -> None:
    if len(line) > _LONGEST_LINE and not re.search(r"= phi |^call ", line[:100]):
        raise UnreadableError(f"no instruction is longer than {_LONGEST_LINE} characters")


def _read_any(line: str, scope: Scope) -> InstrRecord:
    comment = ""
    if "//" in line:
        line, _, comment = line.partition("//")
        line, comment = line.rstrip(), comment.strip()
    if len(line) > _LONGEST_LINE:
        check_length(line)
    result = _RESULT.fullmatch(line)
    if result is None:
        divergence, name, debug_name, text, bit_size, width = "", "", "", line, 0, 0
    else:
        divergence, shape, name, debug_name, text = result.groups("")
        if shape not in _SHAPES:
            raise UnreadableError(f"NIR has no values of size {shape}", shape)
        bit_size, width = _SHAPES[shape]

    word, _, rest = text.partition(" ")
    reader = _READERS.get(word) or _READERS.get(word[:1], _read_alu)
    kind, op, attrs, srcs, tags = reader(word, rest.lstrip(), bit_size, scope)
    if (kind in ("jump", "call")) == bool(name) and kind != "intrinsic":
        raise UnreadableError(
            f"{op} gives no value" if name else f"{op} needs a result: `32 %5 = {op} ...`", word
        )
    if comment and kind == "alu":
        attrs, comment = _read_float_controls(attrs, comment)
    elif kind == "deref":
        comment = ""

    notes = (
        Notes(debug_name, divergence, comment) if debug_name or divergence or comment else NO_NOTES
    )
    id, number = (scope.define(name), printed_number(name)) if name else (scope.new_id(), NO_INDEX)
    if name and number == NO_INDEX and not name.startswith(TEMPORARY):
        notes = notes._replace(name=name[1:])
    record = tuple.__new__(
        InstrRecord, (id, kind, op, attrs, bit_size, width, srcs, tags, number, notes)
    )
    scope.records[id] = record
    scope.note_constant(id, record)
    return record


def split_list(text: str) -> list[str]:
    """The items of a list, whose commas inside parentheses do not count."""
    if "," not in text:
        return [text.strip()] if text else []
    if "(" not in text:
        return [item.strip() for item in text.split(",")]
    items, pieces, depth = [], [], 0
    for piece in text.split(","):
        pieces.append(piece)
        depth += piece.count("(") - piece.count(")")
        if depth <= 0:
            items.append(",".join(pieces).strip())
            pieces, depth = [], 0
    return [*items, ",".join(pieces).strip()] if pieces else items


def _whole(text: str, scope: Scope) -> int:
    """A source that cannot take a swizzle."""
    id, swizzle = scope.operand(text)
    if swizzle is not None and id in scope.records:
        raise UnreadableError("only arithmetic can swizzle a source; put a mov before this", text)
    return id


def _read_alu(word: str, rest: str, bit_size: int, scope: Scope) -> Operation:
    op, flags = _opcode_and_flags(word)
    if not rest or not bit_size:
        raise UnreadableError("expected an instruction, such as `32 %5 = iadd %3, %4`", word)
    srcs, tags = zip(*map(scope.operand, split_list(rest)), strict=True)
    return "alu", op, flags, srcs, tags


@lru_cache(maxsize=1024)
def _opcode_and_flags(word: str) -> tuple[str, tuple[str, ...]]:
    match = _ALU.fullmatch(word)
    if match is None:
        raise UnreadableError("expected an instruction, such as `32 %5 = iadd %3, %4`", word)
    exact = ["exact"] if match[2] or match[4] else []
    return match[1], tuple(sorted({*exact, *match[3].split(".")[1:]}))


@lru_cache(maxsize=256)
def _read_float_controls(flags: tuple[str, ...], comment: str) -> tuple[tuple[str, ...], str]:
    """Move `exact` and `preserve:sz,inf,nan` from the comment to the flags."""
    control = r"exact\b|no-(?:contract|reassoc|transform)|preserve:(?:(?:sz|inf|nan),?)+"
    controls = re.match(rf"(?:(?:{control})[ ,/]*)*", comment)
    assert controls is not None
    found = re.findall(r"exact|sz|inf|nan", controls[0])
    # Each of these is a part of exact. Taking it for the whole is the safe reading.
    parts = re.findall(r"no-\w+", controls[0])
    remark = ", ".join(filter(None, [*parts, comment[controls.end() :]]))
    return tuple(sorted({*flags, *found, *["exact" for _ in parts]})), remark


def _read_const(word: str, rest: str, bit_size: int, scope: Scope) -> Operation:
    return "const", word, _constant_values(rest, bit_size or 32), (), ()


@lru_cache(maxsize=4096)
def _constant_values(text: str, bit_size: int) -> tuple[int, ...]:
    match = _CONSTANT.fullmatch(text)
    if match is None:
        raise UnreadableError("expected the constant's value in parentheses", text)
    return tuple(
        [read_number(item.partition("=")[0].strip(), bit_size) for item in match[1].split(",")]
    )


def _read_plain(word: str, rest: str, bit_size: int, scope: Scope) -> Operation:
    srcs = tuple([_whole(text, scope) for text in split_list(rest)])
    if len(srcs) != (word == "parallel_copy"):
        raise UnreadableError(f"{word} cannot have {len(srcs)} sources", rest)
    return "undef" if word == "undefined" else word, word, None, srcs, (None,) * len(srcs)


def _read_intrinsic(word: str, rest: str, bit_size: int, scope: Scope) -> Operation:
    match = _INTRINSIC.fullmatch(f"{word} {rest}")
    if match is None:
        raise UnreadableError("expected `@name (sources) (indices)`", rest or word)
    op, sources, indices = match.groups("")
    srcs = tuple([_whole(text, scope) for text in split_list(sources)])
    return "intrinsic", op, _read_indices(indices), srcs, (None,) * len(srcs)


@lru_cache(maxsize=4096)
def _read_indices(text: str) -> Indices:
    indices: list[tuple[str, int | str | None]] = []
    for item in split_list(text.strip()):
        key, equals, value = item.partition("=")
        if "/*" in item:
            raise UnreadableError("an index cannot hold a comment", "/*")
        if key == "wrmask":
            try:
                parse_channels(value)
            except ValueError:
                raise UnreadableError(f"{value} is not a write mask", item) from None
        is_number = re.fullmatch(r"0|-?[1-9][0-9]{0,19}", value)
        if key == "access" and is_number and int(value) & _VOLATILE:
            value, is_number = f"{value}|volatile", None
        indices.append((key, int(value) if is_number else value if equals else None))
    return tuple(indices)


def _read_deref(word: str, rest: str, bit_size: int, scope: Scope) -> Operation:
    match = _DEREF.fullmatch(rest)
    if match is None:
        raise UnreadableError("expected a pointer, then `(MODE TYPE)`", rest or word)
    pointer, mode, type_name, layout = match.groups("")
    attrs = _deref_attrs(mode, type_name, layout)
    if word == "deref_var" and pointer.startswith("&"):
        name = pointer[1:]
        var = scope.locals.get(name) or scope.globals.get(name)
        if var is None:
            table = scope.locals if mode == "function_temp" else scope.globals
            table[name] = var = Variable(scope.new_id(), name, mode, attrs.type, declared=False)
        return "deref", word, DerefAttrs(mode, attrs.type, var), (), ()
    step = _DEREF_STEP.fullmatch(pointer)
    base = step and step[{"deref_cast": "cast", "deref_struct": "struct"}.get(word, "array")]
    if step is None or word == "deref_var" or not (base := base or step["pointer"]):
        raise UnreadableError(f"this is not a pointer that {word} can give", pointer)
    srcs = [_whole(base, scope)]
    if step["member"]:
        attrs = DerefAttrs(mode, attrs.type, None, step["member"])
    elif (index := step["index"]) and index.startswith("%"):
        srcs.append(_whole(index, scope))
    elif index == "*":
        word = "deref_array_wildcard"
    elif index:
        srcs.append(scope.constant_index(bit_size or 32, read_number(index, bit_size or 32)))
    return "deref", word, attrs, tuple(srcs), (None,) * len(srcs)


@lru_cache(maxsize=1024)
def _deref_attrs(mode: str, type_name: str, layout: str) -> DerefAttrs:
    return DerefAttrs(mode, glsl_type(type_name), layout=_read_indices(layout))


def _read_tex(word: str, rest: str, bit_size: int, scope: Scope) -> Operation:
    match = _TEX.fullmatch(f"{word} {rest}".replace(" (pre-dispatchable)", "_prefetch"))
    if match is None:
        raise UnreadableError("expected a texture operation, such as `(float32)tex ...`", word)
    srcs, roles, details = [], [], []
    for item in filter(None, split_list(match[3])):
        if source := _TEX_SOURCE.fullmatch(item):
            srcs.append(_whole(source[1], scope))
            roles.append(source[2])
        elif re.match(r"%|ssa_|g?r\d", item):
            raise UnreadableError("expected a source and its role, such as `%3 (coord)`", item)
        else:
            details.append(item)
    return "tex", match[2], TexAttrs(match[1] or "", tuple(details)), tuple(srcs), tuple(roles)


def _labelled_sources(text: str, scope: Scope) -> tuple[tuple[int, ...], list[str]]:
    srcs, labels = [], []
    for item in split_list(text):
        label, percent, value = item.partition("%")
        if not percent:
            raise UnreadableError("expected a value, such as %5", item)
        labels.append(label.rstrip(": "))
        srcs.append(_whole(percent + value, scope))
    return tuple(srcs), labels


def _read_phi(word: str, rest: str, bit_size: int, scope: Scope) -> Operation:
    srcs, labels = _labelled_sources(rest, scope)
    if not all(labels):
        raise UnreadableError("each source of a phi names its block, as in `b0: %5`", rest)
    return "phi", word, None, srcs, tuple(map(scope.block, labels))


def _read_call(word: str, rest: str, bit_size: int, scope: Scope) -> Operation:
    callee, _, arguments = rest.partition(" ")
    if indirect := re.match(r"\(indirect (%\S+)(?: \(\w+\))?\) *", arguments):
        word = "call_indirect"
        arguments = f"{indirect[1]}, {arguments[indirect.end() :]}".rstrip(", ")
    srcs, labels = _labelled_sources(arguments, scope)
    if word != "call":  # Passes must not inline these, so they become intrinsics with effects.
        return "intrinsic", word, (("callee", callee),), srcs, (None,) * len(srcs)
    return "call", word, callee, srcs, tuple([label or None for label in labels])


def _read_jump(word: str, rest: str, bit_size: int, scope: Scope) -> Operation:
    if word != "goto":
        if rest:
            raise UnreadableError(f"nothing can follow `{word}`", rest)
        return "jump", word, (), (), ()
    match = _GOTO.fullmatch(rest)
    if match is None:
        raise UnreadableError("expected `goto b1` or `goto b1 if %5 else b2`", rest or word)
    if match[2] is None:
        return "jump", word, (scope.block(match[1]),), (), ()
    targets = scope.block(match[1]), scope.block(match[3])
    return "jump", "goto_if", targets, (_whole(match[2], scope),), (None,)


# By the operation's first word, or its first character. Anything else is arithmetic.
_READERS: dict[str, Callable[[str, str, int, Scope], Operation]] = {
    "load_const": _read_const,
    "undefined": _read_plain,
    "parallel_copy": _read_plain,
    "@": _read_intrinsic,
    "(": _read_tex,
    "phi": _read_phi,
    **dict.fromkeys(TEX_OPS, _read_tex),
    "call": _read_call,
    **{
        f"cmat_call_{op}": _read_call
        for op in (
            "reduce",
            "reduce_finish",
            "reduce_2x2",
            "per_element",
            "tensor_load",
            "tensor_store",
        )
    },
    **dict.fromkeys(("break", "continue", "return", "halt", "abort", "goto"), _read_jump),
    **{
        f"deref_{step}": _read_deref
        for step in ("var", "array", "array_wildcard", "ptr_as_array", "struct", "cast")
    },
}
