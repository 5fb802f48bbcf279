"""The manual's examples run, and its links lead somewhere."""

import linecache
import re
import shutil
from pathlib import Path

import pytest

import nirlab
from nirlab.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    blocks = examples(page)
    if re.search(r"\.(comp|frag|vert)\b", "".join(blocks)) and not shutil.which("glslangValidator"):
        pytest.skip("glslang is not installed")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for number, code in enumerate(blocks, 1):
        name = f"<{page.name}, example {number}>"
        # `@nirlab.shader` reads its function's source.
        linecache.cache[name] = (len(code), None, code.splitlines(True), name)
        exec(compile(code, name, "exec"), namespace)


def test_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(nirlab.example("gcd.nir"), tmp_path)
    commands = re.findall(
        r"^\$ nirlab (.*)", (ROOT / "docs/command-line.md").read_text(), re.MULTILINE
    )
    assert [main(command.split()) for command in commands] == [0] * len(commands)
    assert (tmp_path / "gcd.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
