"""File tests. Each fixture names its passes, and holds the shader before and after them.

Run with NIRLAB_UPDATE=1 to write what the passes give now, then read the difference.
"""

import os
import re
from pathlib import Path

import pytest

import nirlab
from nirlab.passes import PASS_NAMES
from nirlab.tracing.compare import compare

FIXTURES = sorted(Path(__file__).with_name("fixtures").glob("*.nir"))
DIVIDER = "// ---- after ----\n"


def passes_of(path):
    return re.findall(r"\w+", re.search(r"// passes: (.*)", path.read_text())[1])


def tidy(shader):
    text = re.sub(r" *// (preds|succs|&).*", "", str(shader))
    return "".join(f"{line}\n" for line in text.splitlines() if line.strip())


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_fixture(path):
    before, _, expected = path.read_text().partition(DIVIDER)
    shader = nirlab.parse(before)
    result = nirlab.trace(shader, passes_of(path)).result
    if os.environ.get("NIRLAB_UPDATE"):
        path.write_text(before + DIVIDER + (expected := tidy(result)))
    assert tidy(result) == expected
    comparison = compare(shader, result, strict=True)
    assert comparison.is_checked, comparison
    assert comparison.difference is None, comparison


def test_every_pass_has_a_fixture():
    assert {name for path in FIXTURES for name in passes_of(path)} == set(PASS_NAMES)
