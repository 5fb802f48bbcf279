"""Reads the lines that declare variables, functions and struct members."""

import re

from nirlab.formats.text.scope import UnreadableError
from nirlab.ir.bits import to_bits
from nirlab.ir.records import BlockRecord, FunctionRecord, Param
from nirlab.ir.types import Member, Type, glsl_type
from nirlab.ir.variables import Constant, Variable
from nirlab.limits import MAX_TYPE_DEPTH

_PREFIX = re.compile(r"bindless|centroid|sample|patch|invariant|per_\w+|ray_query|fb_fetch_output")
_QUALIFIER = (
    r"(?:none|coherent|volatile|restrict|readonly|writeonly|reorderable|speculatable|atomic|sparse"
    r"|[a-z]+(?:-[a-z]+)+|(?:high|medium|low)p|[rgbaRGBA]\d\w*_[a-zA-Z]{4,}|PIPE_FORMAT_\w+)"
)
_MODES = r"shader_in|shader_out|uniform|system|ssbo|ubo|shared|centroid|sample|invariant"
TYPE = r"[^\s()<]++(?:<[^>]*>[^\s()]*)?"  # A cooperative matrix's name has spaces in it.
_VARIABLE = re.compile(
    rf"decl_var +(?P<mode>(?:\w+ +){{0,12}}?(?=INTERP_)|(?:(?:{_MODES}) +)*+)"
    rf"(?P<qualifiers>(?:(?:INTERP_\w+|smooth|flat|noperspective) +)?(?:{_QUALIFIER} +)*+)"
    rf"(?P<type>{TYPE}) *+(?P<name>.*?)"
    r"(?:(?<= )\((?P<location>[^(),]*, [^()]*|[A-Z_\d]+)\) ?(?P<suffix>\w*))?"
)
_FUNCTION = re.compile(
    r"decl_(?:function|overload) +(\S+) *(?:\(([^()]*)\)((?: +\([^()]+\))*)|(.*))"
)
_OLD_PARAM = re.compile(r"(?:in|out|inout|returning) +\S+")
_IMPL = re.compile(r"impl +([^\s{]+) *+([^{]*)\{")
_LONGEST_DECLARATION = 2000  # without its initializer
_PARAM = re.compile(r"(\d{1,2})(?:x(\d{1,2}))? ?(.*)")
_MEMBER = re.compile(
    rf"({TYPE}) ([^;]*); *(?:// offset=(\d{{1,10}})(?: strides=(\d{{1,10}}(?:,\d{{1,10}})*))?)?"
)


def read_variable(line: str, id: int, unnamed_mode: str = "function_temp") -> Variable:
    line, _, initial = line.partition(" = ")
    match = _VARIABLE.fullmatch(line) if len(line) < _LONGEST_DECLARATION else None
    if match is None or match["type"].startswith("INTERP_"):
        raise UnreadableError("expected `decl_var MODE INTERP_MODE_NONE ACCESS TYPE NAME`")
    words = match["mode"].split()
    mode = words.pop() if words and not _PREFIX.fullmatch(words[-1]) else unnamed_mode
    type, suffix = glsl_type(match["type"]), match["suffix"] or ""
    if re.match(r"&|\{ (?:none|clamp|repeat|coopmat)", initial):  # Not numbers: kept as text.
        suffix, initial = f"{suffix} = {initial}".lstrip(), ""
    return Variable(
        id,
        match["name"].strip(),
        "ssbo" if mode == "shader_storage" else mode,
        type,
        tuple(match["location"].split(", ")) if match["location"] else (),
        _read_initializer(initial, type) if initial else None,
        tuple(_interpolation_first(match["qualifiers"].split())),
        tuple(words),
        suffix,
    )


def _interpolation_first(qualifiers: list[str]) -> list[str]:
    first, *rest = qualifiers or ["NONE"]
    if first in ("smooth", "flat", "noperspective", "NONE"):
        return [f"INTERP_MODE_{first.upper()}", *rest]
    if first.startswith("INTERP_"):
        return [first.replace("_QUALIFIER_", "_MODE_"), *rest]
    return ["INTERP_MODE_NONE", *qualifiers]


def read_number(word: str, bit_size: int) -> int:
    """The bit pattern of `0x1f`, `-3`, `1.5` or `true`."""
    try:
        if word in ("true", "false"):
            return to_bits(-(word == "true"), bit_size)
        if not _is_integer(word):
            if bit_size < 16:
                raise ValueError(word)
            return to_bits(float(word), bit_size)
        number = int(word, 16 if "x" in word else 10)
    except ValueError, OverflowError:
        raise UnreadableError(f"expected a {bit_size}-bit number, not `{word}`", word) from None
    if not -(1 << bit_size) < 2 * number < 2 << bit_size and number != -(1 << bit_size - 1):
        raise UnreadableError(f"{word} does not fit in {bit_size} bits", word)
    return to_bits(number, bit_size)


def _is_integer(word: str) -> bool:
    return word.lstrip("+-").isdecimal() or "x" in word


def _read_initializer(text: str, whole: Type) -> Constant:
    type = whole
    while type.kind == "array" and type.element:
        type = type.element
    open_lists: list[list[Constant | str]] = [[]]
    for word in re.findall(r"[{}]|[^\s,{}]+", text):
        if word == "{" and len(open_lists) <= 2 * MAX_TYPE_DEPTH:
            open_lists.append([])
        elif word == "}" and len(open_lists) > 1:
            items = open_lists.pop()
            open_lists[-1].append(_constant(items, type))
        else:
            open_lists[-1].append(Constant() if word == "null" else word)
    if len(open_lists) > 1 or len(open_lists[0]) != 1 or isinstance(open_lists[0][0], str):
        raise UnreadableError("the braces of this initializer do not match", text)
    if not _fits(open_lists[0][0], whole):
        raise UnreadableError(f"this initializer does not fit a {whole}", text)
    return open_lists[0][0]


def _fits(constant: Constant, type: Type) -> bool:
    """Recursion is safe here: types and initializers have a limited depth."""
    if type.kind == "named" or not (constant.values or constant.elements):
        return True
    if type.kind == "array" and type.element:
        is_complete = len(constant.elements) == type.length or not type.length
        return is_complete and all(_fits(part, type.element) for part in constant.elements)
    rows = type.element.length if type.kind == "matrix" and type.element else 1
    # Of a 64-bit integer vector, Mesa prints only the first component.
    is_abridged = type.bit_size == 64 and type.base != "float" and len(constant.values) == 1
    return len(constant.values) == type.length * rows or is_abridged


def _constant(items: list[Constant | str], leaf: Type) -> Constant:
    words = [item for item in items if isinstance(item, str)]
    if not words:
        return Constant(elements=tuple(item for item in items if isinstance(item, Constant)))
    if len(words) < len(items):
        raise UnreadableError("a list holds numbers or lists, not both", words[0])
    base, bit_size = leaf.base, leaf.bit_size
    if not base:  # A struct's member, whose type shows only in how it is printed.
        first = words[0]
        base = "bool" if first in ("true", "false") else "uint" if _is_integer(first) else "float"
        by_digits = {4: 8, 6: 16, 18: 64}.get(len(first), 32)
        bit_size = {"bool": 1, "uint": by_digits, "float": 32}[base]
    return Constant(tuple(read_number(word, bit_size) for word in words), base, bit_size)


def read_function(line: str, id: int, end_id: int) -> FunctionRecord:
    match = _FUNCTION.fullmatch(line)
    old_params = match[4].split(", ") if match and match[4] else []
    if match is None or not all(map(_OLD_PARAM.fullmatch, old_params)):
        raise UnreadableError("expected `decl_function NAME (PARAMETERS)`")
    name, listed, flags = match[1], match[2], re.findall(r"\(([^()]+)\)", match[3] or "")
    if listed is None:
        params = [Param() for word in old_params if word != "returning void"]
    elif counted := re.fullmatch(r"(\d{1,3}) params", listed):
        params, listed = [Param()] * int(counted[1]), None
    else:
        params = [_read_param(word.strip()) for word in listed.split(",") if word.strip()]
    if listed is None and name == "main" and "entrypoint" not in flags:
        flags.append("entrypoint")  # Old text does not mark it.
    return FunctionRecord(id, name, tuple(params), tuple(flags), (), (), BlockRecord(end_id), 0)


def _read_param(word: str) -> Param:
    param = _PARAM.fullmatch(word)
    if param is None:
        raise UnreadableError("expected a parameter, such as `32x3 position`", word)
    return Param(int(param[1]), int(param[2] or 1), param[3])


def read_impl(line: str) -> tuple[str, tuple[str, ...]] | None:
    """For a line that opens a function: its name, and the `TYPE NAME`s that old text lists."""
    match = _IMPL.fullmatch(line)
    if match is None:
        return None
    params = [word.strip().removeprefix("returning ") for word in match[2].split(",")]
    return match[1], tuple(filter(None, params))


def read_member(line: str) -> Member:
    match = _MEMBER.fullmatch(line)
    if match is None:
        raise UnreadableError("expected a struct's member, `TYPE NAME;`")
    type, name, offset, strides = match.groups()
    steps = tuple(map(int, strides.split(","))) if strides else ()
    return Member(name, glsl_type(type), int(offset) if offset else None, steps)
