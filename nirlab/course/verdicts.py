"""What an exercise says about an answer."""

from dataclasses import dataclass
from html import escape

_STYLE = (
    "border-left: 0.4em solid {}; padding: 0.4em 0.8em; white-space: pre-wrap; "
    "font: var(--jp-content-font-size1, 14px) / 1.5 var(--jp-content-font-family, sans-serif)"
)


@dataclass(frozen=True)
class Verdict:
    """True if the answer is right, so `assert verdict, verdict` grades it.

    The `hint` is shown only for a wrong answer, and points the way without giving it away.
    """

    is_right: bool
    hint: str = ""

    def __bool__(self) -> bool:
        return bool(self.is_right)

    def __repr__(self) -> str:
        return "✓ Correct." if self else f"✗ Not yet. {self.hint}".rstrip()

    def _repr_html_(self) -> str:
        style = _STYLE.format("#2e9e55" if self else "#e08a00")
        return f'<div style="{style}">{escape(repr(self))}</div>'


RIGHT = Verdict(True)
UNANSWERED = Verdict(False, "Put your answer in place of the dots above.")
