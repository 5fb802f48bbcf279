"""One line of help for each word that the views show."""

from functools import cache
from pathlib import Path

from nirlab.analysis.metadata import ANALYSES
from nirlab.ir.intrinsics import INTRINSIC_NAMES, intrinsic_info
from nirlab.ir.semantics import MEANINGS
from nirlab.passes import PASS_NAMES, get_pass


@cache
def glossary() -> dict[str, str]:
    """Intrinsics are listed with their `@`, and passes without their `nir_`."""
    lines = Path(__file__).with_name("glossary.txt").read_text(encoding="utf-8").splitlines()
    entries = [line.split(": ", 1) for line in lines if line and not line.startswith("#")]
    return {
        **{f"@{name}": _describe_intrinsic(name) for name in INTRINSIC_NAMES},
        **{word: help for words, help in entries for word in words.split()},
        **{op: meaning.help for op, meaning in MEANINGS.items()},
        **{name: get_pass(name).summary for name in PASS_NAMES},
        **{str(flag): analysis.help for flag, analysis in ANALYSES.items()},
    }


def _describe_intrinsic(name: str) -> str:
    """What the table knows, for the many intrinsics that have no line of their own."""
    info = intrinsic_info(name)
    assert info is not None
    if not info.can_eliminate:
        return "An intrinsic with effects: it is never removed or reordered."
    if info.can_reorder:
        return "An intrinsic without effects: it may be removed, merged or moved."
    return "An intrinsic that reads changing state: it may be removed if unused, but not moved."
