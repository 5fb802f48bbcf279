"""Every error that a user can cause is a `NirlabError`."""

from collections.abc import Sequence
from typing import NamedTuple

_FAULTS_SHOWN = 20
_LINE_WIDTH = 160


class NirlabError(Exception):
    """Something is wrong with the input or the request; the message says what and where."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows these lines in place of a traceback through nirlab's insides.
        return [f"{type(self).__name__}: {self}"]


class ParseError(NirlabError):
    """Text that cannot be read. `line` and `column` count from 1."""

    def __init__(self, cause: str, line: int, column: int, text: str, source: str = "") -> None:
        self.cause = cause
        self.line = line
        self.column = column
        self.text = text
        self.source = source
        start = max(0, column - _LINE_WIDTH // 2) if len(text) > _LINE_WIDTH else 0
        shown = text[start : start + _LINE_WIDTH].replace("\t", " ")
        place = f"{source}: " if source else ""
        caret = " " * (column - 1 - start) + "^"
        super().__init__(f"{place}line {line}, column {column}: {cause}\n  {shown}\n  {caret}")


class Fault(NamedTuple):
    """One broken invariant, against the node with the id `node`."""

    node: int
    place: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}\n    {self.message}"


class ValidationError(NirlabError):
    """A shader breaks NIR's invariants; `faults` lists every one."""

    def __init__(self, faults: Sequence[Fault], after: str = "") -> None:
        self.faults = tuple(faults)
        lines = [f"the shader is not valid{f' after {after}' if after else ''}:"]
        lines += [f"  {fault}" for fault in faults[:_FAULTS_SHOWN]]
        if len(faults) > _FAULTS_SHOWN:
            lines.append(f"  and {len(faults) - _FAULTS_SHOWN} more")
        super().__init__("\n".join(lines))


class EditError(NirlabError):
    """An edit that cannot be made."""


class StaleReferenceError(EditError):
    """A node or a shader was used after `Shader.replace` left it behind."""


class MetadataError(NirlabError):
    """Metadata was read while it was invalid, or a pass misreported what it preserves."""


class PassError(NirlabError):
    """A pass broke its contract with the runner."""


class LimitError(NirlabError):
    """The input is past one of the limits in `nirlab.limits`."""
