"""What `check` returns, as text and as HTML."""

import re
import textwrap
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

from nirlab.checking.listing import Line
from nirlab.checking.trial import Kind
from nirlab.errors import NirlabError
from nirlab.ir import Shader
from nirlab.tracing.compare import Difference
from nirlab.tracing.narration import Edit
from nirlab.tracing.steps import Trace
lazy from nirlab.ui import explore

_WIDTH = 96
_SIGNS = {"": " ", "added": "+", "removed": "-", "changed": "~", "faulty": "!"}
_TINTS = {
    "added": "#2ea04333",
    "removed": "#f8514933",
    "changed": "#d2992233",
    "faulty": "#f8514966",
}
_CODE = "font-family:var(--jp-code-font-family,monospace);font-size:var(--jp-code-font-size,13px)"
_PANEL = (
    f"{_CODE};line-height:1.45;white-space:pre;overflow-x:auto;padding:6px 0;border-radius:4px;"
    "background:#8881"
)


class Section(NamedTuple):
    title: str
    lines: list[Line]


@dataclass(repr=False)
class Report:
    """True if the pass passed. Otherwise it explains the first failure."""

    name: str
    tried: int = 0  # shaders
    changed: int = 0  # those on which the pass made progress
    compared: int = 0  # those of them whose results could be compared
    kind: Kind | None = None
    headline: str = ""
    explanation: str = ""
    advice: str = ""
    found_in: str = ""
    shader: Shader | None = None  # the input that fails, shrunk
    trace: Trace | None = None  # from that input to the run that failed
    edits: list[Edit] = field(default_factory=list)  # the guilty ones
    error: BaseException | None = None  # what the pass raised
    counterexample: Difference | None = None  # for a changed result
    evidence: list[Section] = field(default_factory=list)
    listings: list[Section] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.kind is None

    def __bool__(self) -> bool:
        return self.passed

    def assert_passed(self) -> None:
        """For a test: raise an `AssertionError` that holds the whole report."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(str(self))

    def explore(self) -> Any:
        """Step through the failure, edit by edit."""
        if self.trace is None:
            raise NirlabError(f"there is no failing shader to explore: {self._title}")
        return explore(self.trace, step=len(self.trace) - 1)

    @property
    def _title(self) -> str:
        return f"{self.name} {self.headline}."

    def __repr__(self) -> str:
        parts = [f"{'PASSED' if self else 'FAILED'}: {self._title}", _wrapped(self.explanation)]
        for title, lines in self.evidence + self.listings:
            rows = [f"  {_SIGNS[line.mark]} {line.text}" for line in lines]
            parts.append("\n".join([f"{title}:", *rows]))
        parts += map(_wrapped, (self.advice, self.found_in))
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        colour, sign = ("#2ea043", "✓") if self else ("#e5534b", "✗")
        listings = "".join(map(_panel, self.listings))
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="border-left:4px solid {colour};'
            'padding:4px 14px;line-height:1.5;display:flex;flex-direction:column;gap:8px">'
            f'<div style="font-size:1.15em;font-weight:600"><span style="color:{colour}">{sign}'
            f"</span> {escape(self._title)}</div>{_prose(self.explanation)}"
            f"{''.join(map(_panel, self.evidence))}"
            + (
                listings
                and f'<div style="display:flex;flex-wrap:wrap;gap:8px 16px">{listings}</div>'
            )
            + f"{_prose(self.advice)}{_prose(self.found_in, 'opacity:.7')}</div>"
        )


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def _prose(text: str, style: str = "") -> str:
    marked = re.sub("`([^`]+)`", rf'<code style="{_CODE}">\1</code>', escape(text))
    return text and f'<div style="max-width:52em;{style}">{marked}</div>'


def _panel(section: Section) -> str:
    rows = "".join(
        f'<div style="padding:0 8px;background:{_TINTS.get(line.mark, "none")}">'
        f"{_SIGNS[line.mark]} {escape(line.text)}</div>"
        for line in section.lines
    )
    return (
        '<div style="flex:1 1 auto;min-width:0;max-width:100%">'
        f'<div style="font-weight:600">{escape(section.title)}</div><div style="{_PANEL}">'
        f'<div style="min-width:max-content">{rows}</div></div></div>'
    )
