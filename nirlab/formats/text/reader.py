"""Reads the text of one shader into a snapshot.

`parse` wants a whole shader. `read_dump` also takes one that is cut off or broken, and lists what
it skipped or assumed.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from nirlab.collector import without_collection
from nirlab.errors import Fault, LimitError, NirlabError, ParseError
from nirlab.formats.sizes import check_instructions
from nirlab.formats.text import margins
from nirlab.formats.text.body import BodyReader
from nirlab.formats.text.declarations import read_function, read_impl, read_member, read_variable
from nirlab.formats.text.repairs import bind_indices, reconnect_phis
from nirlab.formats.text.scope import Notice, Scope, UnreadableError
from nirlab.ir import Shader, Snapshot, Variable
from nirlab.ir.records import BlockRecord, FunctionRecord, Header
from nirlab.ir.types import Member
from nirlab.limits import MAX_INSTRUCTIONS, MAX_SHADER_BYTES
from nirlab.progress import Progress

_HEADER_LINE = re.compile(r"([\w -]+): *(.*)")
_ANNOTATION = re.compile(r"(?:^| )error: (?=.{1,999}:\d+\)$)")
_RENAMED_KEYS = {
    "local-size": "workgroup_size",
    "workgroup-size": "workgroup_size",
    "shared-size": "shared_size",
}
_LINES_A_TICK = 1 << 13


class Dump(NamedTuple):
    """A shader as far as its text goes."""

    snapshot: Snapshot
    notices: tuple[str, ...] = ()  # what was skipped or assumed, each with its line
    faults: tuple[Fault, ...] = ()  # what Mesa's validator wrote into the text
    is_partial: bool = False  # a fragment, or cut off
    line: int = 1  # where it starts in its file


def parse(text: str, source: str = "") -> Shader:
    """Read NIR text that holds one shader. `source` names the file in error messages."""
    with without_collection():
        return Shader(read_dump(text, source, strict=True).snapshot)


def read_dump(text: str, source: str = "", first_line: int = 1, *, strict: bool = False) -> Dump:
    if not isinstance(text, str):
        raise NirlabError(f"parse takes text, not {type(text).__name__}; load takes a path")
    place = f"{source}: " if source else ""
    if len(text) > MAX_SHADER_BYTES:
        raise LimitError(f"{place}the text is past the limit of {MAX_SHADER_BYTES >> 20} MB")
    with without_collection():
        try:
            page = margins.read_page(_up_to_second_shader(text))
        except LimitError as error:
            raise LimitError(f"{place}{error}") from None
        reader = _ShaderReader(page, first_line, strict, "error: " in text)
        try:
            return reader.read()
        except LimitError as error:
            raise LimitError(f"{place}line {reader.number}: {error}") from None
        except UnreadableError as error:
            number = error.line or reader.number
            line = page.raw[number - first_line]
            cause = error.cause
            if "\0" in text[:1000]:
                cause = "this is not UTF-8 text: unpack it or, if it is UTF-16, save it as UTF-8"
            column = _column(line, page.lines[number - first_line], error.culprit)
            raise ParseError(cause, number, column, line, source) from None


def _up_to_second_shader(text: str) -> str:
    """What follows is not read anyway, and a whole log would take long to split into lines."""
    second = text.find(margins.HEADER, text.find("impl ") % (len(text) + 1))
    return text if second < 0 else text[:second] + text[second : second + 80].partition("\n")[0]


def _column(line: str, code: str, culprit: str) -> int:
    start = max(line.find(code[:8]), 0)
    for spelling in (culprit, culprit.replace("%", "ssa_")):
        if found := re.compile(re.escape(spelling[:80]) + r"(?!(?<=\d)\d)").search(line, start):
            return found.start() + 1
    return start + 1


class _ShaderReader:
    def __init__(self, page: margins.Page, first_line: int, strict: bool, annotated: bool) -> None:
        self.page = page
        self.first_line = self.number = first_line
        self.strict = strict
        self.annotated = annotated
        self.ids = itertools.count(1)
        self.info: list[tuple[str, str]] = []
        self.structs: list[tuple[str, list[Member]]] = []
        self.in_struct = False
        self.variables: dict[str, Variable] = {}
        self.functions: dict[str, FunctionRecord] = {}
        self.unnamed_indices: dict[int, tuple[int, int]] = {}
        self.notices: list[Notice] = []
        self.faults: list[Fault] = []
        self.skipped: list[list[int]] = []  # the first and last line of each run
        self.is_partial = False
        self.has_body = False
        self.instr_count = 0

    def read(self) -> Dump:
        lines, fragment = self.page.lines, self.page.fragment
        if len(lines) > MAX_INSTRUCTIONS:
            check_instructions(sum(" = " in line for line in lines))
        rows = enumerate(lines, self.first_line)
        for self.number, line in rows:
            if fragment and self.number - self.first_line == fragment.start:
                code = itertools.islice(rows, len(fragment) - 1)
                self._read_function("main", itertools.chain([(self.number, line)], code), True)
            elif not line or line.startswith(margins.FENCES):
                pass
            elif not self.in_struct and (opening := read_impl(line)):
                self._read_function(opening[0], rows, False, opening[1])
            elif margins.HEADER in line and self.has_body:
                if self.strict:
                    raise UnreadableError("a second shader starts here; open_log reads several")
                self.notices.append((self.number, "skipped another shader, from here on"))
                break
            else:
                try:
                    self._read_outside_function(line)
                except UnreadableError:
                    if self.strict or self._code_follows():
                        raise
                    self.in_struct = False
                    self._skip()
        return self._finish()

    def _read_outside_function(self, line: str) -> None:
        line = self._take_annotation(line, 0) if self.annotated else line
        if not line:
            pass
        elif self.in_struct:
            self.in_struct = not line.startswith("}")
            if self.in_struct:
                self.structs[-1][1].append(read_member(line))
        elif line.startswith("decl_var "):
            var = read_variable(line, next(self.ids), "shader_temp")
            if self.variables.setdefault(var.name, var) is not var:
                raise UnreadableError(f"{var.name} is declared a second time", var.name)
        elif line.startswith(("decl_function ", "decl_overload ")):
            function = read_function(line, next(self.ids), next(self.ids))
            if self.functions.setdefault(function.name, function) is not function:
                raise UnreadableError(f"{function.name} is declared a second time", function.name)
        elif (match := re.fullmatch(r"struct (\S+) \{", line)) and self._is_in_declarations():
            self.structs.append((match[1], []))
            self.in_struct = True
        elif margins.HEADER in line:
            self.info = [("shader", line[line.index(margins.HEADER) :].split()[1])]
            self.variables.clear()
            self.functions.clear()
        elif margins.starts_like_nir(line):
            if self.strict and not self.has_body:
                raise UnreadableError("this is in no function: `impl NAME {` is missing above it")
            self._skip()
        elif self.info and not self.functions and not self._is_foreign():
            match = _HEADER_LINE.fullmatch(line)
            key, value = match.groups() if match and match[2] else (line, "")
            self.info.append((_RENAMED_KEYS.get(key, key), value))
        elif not margins.belongs_to_log(line):
            self._skip()

    def _is_in_declarations(self) -> bool:
        """Not so in GLSL source that stands above or below the dump."""
        return not self.functions and bool(self.info or not self.page.has_header)

    def _is_foreign(self) -> bool:
        return self.number - self.first_line in self.page.foreign

    def _skip(self) -> None:
        lines, last = self.page.lines, self.skipped[-1] if self.skipped else None
        between = range(last[1] + 1, self.number) if last else ()
        if last and all(margins.belongs_to_log(lines[at - self.first_line]) for at in between):
            last[1] = self.number
        else:
            self.skipped.append([self.number, self.number])

    def _take_annotation(self, line: str, node: int) -> str:
        """Move what Mesa's validator wrote on a line to the faults."""
        found = _ANNOTATION.search(line)
        if found is None:
            return line
        self.faults.append(Fault(node, f"line {self.number}", f"Mesa: {line[found.end() :]}"))
        return line[: found.start()].rstrip()

    def _following(self) -> Iterator[str]:
        return filter(None, self.page.lines[self.number - self.first_line + 1 :])

    def _code_follows(self) -> bool:
        """Whether the dump goes on after this line. If not, this is where it was cut off."""
        for line in self._following():
            if margins.HEADER in line or line.startswith(margins.FENCES):
                break
            if line.startswith(("}", "decl_", "impl ")) or margins.starts_like_nir(line):
                return True
        return False

    def _read_function(
        self,
        name: str,
        rows: Iterator[tuple[int, str]],
        is_fragment: bool,
        parameters: tuple[str, ...] = (),
    ) -> None:
        declared = self.functions.get(name)
        if declared is None:
            flags = ("entrypoint",) if name == "main" else ()
            declared = FunctionRecord(next(self.ids), name, (), flags, (), (), BlockRecord(0), 0)
        elif declared.body:
            raise UnreadableError(
                f"{name} is defined a second time; open_log reads text with several dumps", name
            )
        scope = Scope(self.ids, self.variables, self.notices, self.number)
        body = BodyReader(declared, scope, is_fragment, self.strict)
        if is_fragment:
            scope.notice("this is a fragment: it was put in a function called main")
        for parameter in parameters:
            body.read(f"decl_var INTERP_MODE_NONE {parameter}")
            scope.notice(f"the parameter `{parameter}` was read as a local variable")
        if self._read_body(body, rows):
            self._check_closed_once()
        elif not is_fragment or body.open:
            if self.strict:
                raise UnreadableError(
                    f"the text ends inside {name}: a }} is missing (open_log opens a dump that is "
                    "cut off as far as it goes)"
                )
            body.is_partial = True
            scope.notice(f"the text is cut off: it stops here, inside {name}, perhaps in mid-line")
        self.functions[name] = body.finish(has_header=bool(self.info))
        self.unnamed_indices |= scope.unnamed_indices
        self.is_partial |= body.is_partial
        self.instr_count += len(scope.records)
        self.has_body = True

    def _read_body(self, body: BodyReader, rows: Iterator[tuple[int, str]]) -> bool:
        """Says whether the function was closed."""
        scope, read, annotated = body.scope, body.read, self.annotated
        with Progress("reading NIR", len(self.page.lines), "line") as progress:
            for number, line in rows:
                if not line:
                    continue
                if not number % _LINES_A_TICK:
                    progress.advance(_LINES_A_TICK)
                    check_instructions(self.instr_count + len(scope.records))
                last_read, scope.line = scope.line, number
                self.number = number
                try:
                    if annotated and (found := _ANNOTATION.search(line)):
                        if found.start():
                            read(line[: found.start()].rstrip())
                        self._take_annotation(line, body.latest_id)
                    elif read(line):
                        return True
                except UnreadableError as error:
                    scope.line = last_read
                    if not self._goes_on_after(line, error, body):
                        return False
        return False

    def _goes_on_after(self, line: str, error: UnreadableError, body: BodyReader) -> bool:
        """For a line that is not NIR: whether the function goes on, ends there, or is wrong."""
        if line.startswith(margins.FENCES):
            return False
        if self.strict:
            raise error
        if margins.ELISION.fullmatch(line):
            body.is_partial = True
            self.notices.append((self.number, "part of the function was left out here"))
            return True
        if margins.HEADER not in line and self._is_foreign() and not margins.looks_like_nir(line):
            self._skip()
            return True
        if margins.HEADER not in line and (body.is_fragment or self._code_follows()):
            raise error
        self._skip()
        return False

    def _check_closed_once(self) -> None:
        """A `}` too many would end the function early, and the rest would pass for prose."""
        lines = self.page.lines
        below = range(self.number - self.first_line + 1, len(lines))
        line = next((lines[position] for position in below if lines[position]), "")
        if margins.starts_like_nir(line) or line.startswith("} else"):
            raise UnreadableError("this } closes the function, but its code goes on below", "}")

    def _finish(self) -> Dump:
        awaits_body = any("entrypoint" in f.flags and not f.body for f in self.functions.values())
        if not self.strict and (awaits_body or (self.info and not self.has_body)):
            names = [name for name, f in self.functions.items() if not f.body]
            self._read_function(names[-1] if names else "main", iter(()), False)
        if not self.has_body:
            cause = "there is no NIR in this text: expected `impl main {` or instructions"
            if len(self.page.lines) == 1 and re.fullmatch(r"\S+\.\w+", self.page.lines[0]):
                cause = "this is a file's name, not NIR: `load` and `open_log` read files"
            raise UnreadableError(cause, "", self.number if self.info else self.first_line)
        structs = tuple((name, tuple(members)) for name, members in self.structs)
        variables, functions = tuple(self.variables.values()), tuple(self.functions.values())
        snapshot = Snapshot(Header(tuple(self.info), structs), variables, functions, next(self.ids))
        if self.is_partial:
            snapshot = reconnect_phis(snapshot)
        if self.unnamed_indices:
            snapshot = bind_indices(snapshot, self.unnamed_indices)
        notices = [(line, f"line {line}: {text}") for line, text in self.notices]
        for first, last in self.skipped:
            lines = f"lines {first}-{last}" if last > first else f"line {first}"
            start = self.page.lines[first - self.first_line][:60]
            notices.append((first, f"{lines}: skipped, as not part of the dump: {start}"))
        texts = tuple(text for _, text in sorted(notices, key=lambda notice: notice[0]))
        return Dump(snapshot, texts, tuple(self.faults), self.is_partial)
