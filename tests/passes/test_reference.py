"""docs/pass-reference.md is made from the passes. Run with NIRLAB_UPDATE=1 to write it again."""

import os
import re
import sys
from pathlib import Path

import nirlab
from nirlab import Metadata
from nirlab.passes import PASS_NAMES
from tests.passes.test_fixtures import DIVIDER, FIXTURES, passes_of

PAGE = Path(__file__).parents[2] / "docs" / "pass-reference.md"
OPENING = """# Pass reference

This page is made from the text at the top of each file in `nirlab/passes/`. A pass that makes no
progress preserves everything. For pipelines and options, see [Passes](passes.md).
"""


def required_on_the_way():
    """What each pass is seen to require when it runs on its fixtures."""
    required = dict.fromkeys(PASS_NAMES, Metadata.NONE)
    for path in FIXTURES:
        shader = nirlab.parse(path.read_text().partition(DIVIDER)[0])
        for name in passes_of(path):
            step = nirlab.trace(shader, name)[1]
            shader = nirlab.Shader(step.snapshot)
            for event in step.events:
                required[name] |= event.args[0] if event.kind == "require" else Metadata.NONE
    return required


def section(name, required):
    found = nirlab.get_pass(name)
    text = sys.modules[found.body.__module__].__doc__.strip()
    example = re.compile(r"\n\n((?:    .*\n)+)")
    text = example.sub(lambda match: f"\n\n```\n{re.sub('(?m)^    ', '', match[1])}```\n", text)
    return f"## {name}\n\n{text}\n\nRequires: {required}. Preserves: {found.preserves}.\n"


def test_the_reference_is_current():
    required = required_on_the_way()
    page = "\n".join([OPENING, *[section(name, required[name]) for name in PASS_NAMES]])
    if os.environ.get("NIRLAB_UPDATE"):
        PAGE.write_text(page)
    assert PAGE.read_text() == page
