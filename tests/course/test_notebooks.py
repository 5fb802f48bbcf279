"""Runs each lesson in a real kernel: as it is handed out, and with its solutions."""

import re
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.browser.driving import CHROMIUM

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
TOUR, *LESSONS = sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb"))
# What `check` has to say about each planted bug, by the id of its cell.
BUGS = {
    "dead-loops": ("read metadata that was not valid", "by extracting control flow"),
    "dead-jumps": ("left the shader invalid", "no edge to match"),
    "equal-phis": ("left the shader invalid", "does not dominate"),
    "unrolling": ("changed what a shader computes", "do-while"),
    "on-a-clone": ("used a stale reference",),
    "unused": ("left the shader invalid", "rejects `if "),
    "copies": ("changed what a shader computes", "parallel copies"),
    "undefs": ("changed what a shader computes", "now is undefined"),
    "floats": ("changed what a shader computes", "-0.0"),
    "progress": ("reported progress, but changed nothing",),
}


def read(lesson):
    return nbformat.read(NOTEBOOKS / f"{lesson}.ipynb", 4)


def exercises(notebook):
    """The cell that checks each exercise, by the exercise's id."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return {
        cell.id: following
        for cell, following in pairwise(cells)
        if "exercise" in cell.metadata.get("tags", ())
    }


def shown(cell):
    texts = [output.get("data", {}).get("text/plain", "") for output in cell.outputs]
    return " ".join(" ".join(texts).split())


@pytest.fixture
def execute(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))

    def execute(notebook):
        NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
        assert [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"] == []
        assert any("<img" in output.get("data", {}).get("text/html", "") for output in outputs)
        return exercises(notebook)

    return execute


def test_notebooks_are_stored_without_outputs_and_hold_every_bug():
    notebooks = [read(lesson) for lesson in (TOUR, *LESSONS)]
    assert not any(cell.get("outputs") for notebook in notebooks for cell in notebook.cells)
    assert set(BUGS) <= {id for notebook in notebooks for id in exercises(notebook)}


# With Chromium, the browser tests run the tour.
@pytest.mark.parametrize("lesson", LESSONS if CHROMIUM else [TOUR, *LESSONS])
def test_as_handed_out_nothing_is_solved(lesson, execute):
    for id, cell in execute(read(lesson)).items():
        text = shown(cell)
        assert "✗ Not yet." in text, id
        for words in BUGS.get(id, ()):
            assert words in text, id
        assert all(int(size) <= 25 for size in re.findall(r"instructions to (\d+)", text)), id


@pytest.mark.parametrize("lesson", LESSONS)
def test_the_solutions_are_right(lesson, execute):
    _, *parts = re.split(r"(?m)^# %% (.*)\n", (NOTEBOOKS / f"solutions/{lesson}.py").read_text())
    notebook, solutions = read(lesson), dict(zip(parts[::2], parts[1::2], strict=True))
    assert list(solutions) == list(exercises(notebook))
    for cell in notebook.cells:
        cell.source = solutions.get(cell.id, cell.source)
    for id, cell in execute(notebook).items():
        assert shown(cell).endswith("✓ Correct."), id
