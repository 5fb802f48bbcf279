"""Runs each lesson as it is handed out, and again with its solutions."""

import re
import sys
from pathlib import Path

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from nirlab.course import Verdict, magics

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
LESSONS = sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb") if path.stem != "01-tour")


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it.
    yield InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    InteractiveShell.clear_instance()


def code_cells(lesson):
    notebook = nbformat.read(NOTEBOOKS / f"{lesson}.ipynb", 4)
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def exercises(cells):
    return [cell.id for cell in cells if "exercise" in cell.metadata.get("tags", ())]


def verdicts(shell, cells, solutions):
    """What the cell after each exercise ends with."""
    magics.register()
    results = []
    for cell in cells:
        outcome = shell.run_cell(solutions.get(cell.id, cell.source))
        outcome.raise_error()
        results.append(outcome.result)
    following = dict(zip([cell.id for cell in cells], results[1:], strict=False))
    found = {id: following[id] for id in exercises(cells)}
    assert found
    assert all(isinstance(verdict, Verdict) for verdict in found.values()), found
    return found


@pytest.mark.parametrize("lesson", LESSONS)
def test_as_handed_out_nothing_is_solved(lesson, shell, capsys):
    cells = code_cells(lesson)
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    assert [id for id, verdict in verdicts(shell, cells, {}).items() if verdict] == []
    assert "Traceback" not in capsys.readouterr().out  # A failure to display is only printed.


@pytest.mark.parametrize("lesson", LESSONS)
def test_the_solutions_are_right(lesson, shell):
    _, *parts = re.split(r"(?m)^# %% (.*)\n", (NOTEBOOKS / f"solutions/{lesson}.py").read_text())
    cells, solutions = code_cells(lesson), dict(zip(parts[::2], parts[1::2], strict=True))
    assert list(solutions) == exercises(cells)
    assert [verdict for verdict in verdicts(shell, cells, solutions).values() if not verdict] == []
