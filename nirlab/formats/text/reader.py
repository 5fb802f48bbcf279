"""Reads the text of one shader into a snapshot."""

from __future__ import annotations

import itertools
import re
from typing import NamedTuple

from nirlab.analysis import require
from nirlab.errors import Fault, LimitError, NirlabError, ParseError
from nirlab.formats.text.body import BodyReader
from nirlab.formats.text.declarations import read_function, read_member, read_variable
from nirlab.formats.text.scope import Scope, UnreadableError
from nirlab.ir import Builder, Const, Cursor, Deref, Metadata, Shader, Snapshot, Variable
from nirlab.ir.records import BlockRecord, FunctionRecord, Header
from nirlab.ir.snapshot import without_collection
from nirlab.ir.types import Member

_HEADER_LINE = re.compile(r"([\w -]+): *(.*)")


def parse(text: str, source: str = "") -> Shader:
    """Read NIR text that holds one shader. `source` names the file in error messages."""
    with without_collection():
        return Shader(read_snapshot(text, source))


def read_snapshot(text: str, source: str = "", first_line: int = 1) -> Snapshot:
    if not isinstance(text, str):
        raise NirlabError(f"parse takes text, not {type(text).__name__}; load takes a path")
    lines = text.removeprefix("\ufeff").splitlines()
    reader = _ShaderReader()
    number = first_line
    try:
        with without_collection():
            for number, line in enumerate(lines, first_line):
                if line := line.strip():
                    reader.read(line.replace("\t", " "), number)
            return reader.finish()
    except (UnreadableError, LimitError) as error:
        problem = error if isinstance(error, UnreadableError) else UnreadableError(str(error))
        number = problem.line or number
        line = lines[number - first_line] if lines else ""
        column = max(line.find(problem.culprit), len(line) - len(line.lstrip())) + 1
        raise ParseError(problem.cause, number, column, line, source) from None


class _ShaderReader:
    def __init__(self) -> None:
        self.ids = itertools.count(1)
        self.info: list[tuple[str, str]] = []
        self.structs: list[tuple[str, list[Member]]] = []
        self.in_struct = False
        self.variables: dict[str, Variable] = {}
        self.functions: dict[str, FunctionRecord] = {}
        self.body: BodyReader | None = None
        self.unnamed_indices: dict[int, tuple[int, int]] = {}

    def read(self, line: str, number: int) -> None:
        body = self.body
        if body is None:
            self._read_outside_function(line)
            return
        body.scope.line = number
        if body.read(line):
            self.functions[body.declared.name] = body.finish()
            self.unnamed_indices |= body.scope.unnamed_indices
            self.body = None

    def _read_outside_function(self, line: str) -> None:
        if self.in_struct:
            self.in_struct = not line.startswith("}")
            if self.in_struct:
                self.structs[-1][1].append(read_member(line))
        elif line.startswith("decl_var "):
            var = read_variable(line, next(self.ids), "shader_temp")
            if self.variables.setdefault(var.name, var) is not var:
                raise UnreadableError(f"{var.name} is declared a second time", var.name)
        elif line.startswith("decl_function "):
            function = read_function(line, next(self.ids), next(self.ids))
            if self.functions.setdefault(function.name, function) is not function:
                raise UnreadableError(f"{function.name} is declared a second time", function.name)
        elif match := re.fullmatch(r"impl +(.*\S) *\{", line):
            self._open_function(match[1])
        elif match := re.fullmatch(r"struct (\S+) \{", line):
            self.structs.append((match[1], []))
            self.in_struct = True
        elif line.startswith("shader: MESA_SHADER_"):
            if self.functions:
                raise UnreadableError(
                    "a second shader starts here; open_log reads text with several"
                )
            self.info = [("shader", line.partition(" ")[2])]
        elif self.info and not self.variables and not self.functions:
            match = _HEADER_LINE.fullmatch(line)
            self.info.append((match[1], match[2]) if match else (line, ""))

    def _open_function(self, name: str) -> None:
        declared = self.functions.get(name)
        if declared is None:
            flags = ("entrypoint",) if name == "main" else ()
            declared = FunctionRecord(next(self.ids), name, (), flags, (), (), BlockRecord(0), 0)
        elif declared.body:
            raise UnreadableError(f"{name} is defined a second time", name)
        self.body = BodyReader(declared, Scope(self.ids, self.variables))

    def finish(self) -> Snapshot:
        if self.body is not None:
            raise UnreadableError(
                f"the text ends inside {self.body.declared.name}: a }} is missing"
            )
        if not any(function.body for function in self.functions.values()):
            raise UnreadableError(
                "there is no NIR function in this text: expected `impl main {`", "", 1
            )
        structs = tuple((name, tuple(members)) for name, members in self.structs)
        variables, functions = tuple(self.variables.values()), tuple(self.functions.values())
        snapshot = Snapshot(Header(tuple(self.info), structs), variables, functions, next(self.ids))
        return _bind_indices(snapshot, self.unnamed_indices) if self.unnamed_indices else snapshot


def _bind_indices(snapshot: Snapshot, wanted: dict[int, tuple[int, int]]) -> Snapshot:
    """Find the constants behind indices such as `[2]` where the nesting alone did not tell."""
    shader = Shader(snapshot)
    for impl in shader.impls:
        require(impl, Metadata.DOMINANCE)
        constants: dict[tuple[int, ...], list[Const]] = {}
        for instr in impl.instrs:
            if isinstance(instr, Const):
                constants.setdefault((instr.bit_size, *instr.values), []).append(instr)
            elif isinstance(instr, Deref) and instr.srcs and instr.srcs[-1].value.id in wanted:
                bit_size, bits = key = wanted[instr.srcs[-1].value.id]
                candidates = constants.setdefault(key, [])
                found = next(
                    (c for c in reversed(candidates) if c.block.dominates(instr.block)), None
                )
                if found is None:  # Text written by hand need not spell the constant out.
                    found = Builder(Cursor.before(instr)).const(bits, bit_size)
                    candidates.append(found)
                instr.srcs[-1].set(found)
    return shader.snapshot()


class Dump(NamedTuple):
    """A shader as far as its text goes."""

    snapshot: Snapshot
    notices: tuple[str, ...] = ()  # what was skipped or assumed, each with its line
    faults: tuple[Fault, ...] = ()  # what Mesa's validator wrote into the text
    is_partial: bool = False  # a fragment, or cut off


def read_dump(text: str, source: str = "", first_line: int = 1) -> Dump:
    return Dump(read_snapshot(text, source, first_line))
