"""The ten bugs of lessons 6 and 8. The course's tests see to it that their solutions pass."""

import ast
from pathlib import Path

import nbformat
import pytest

import nirlab
from nirlab.checking import Kind

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
SURGERY, WRITING = "06-surgery-and-metadata", "08-write-a-pass"
BUGS = [
    (SURGERY, "remove_dead_loops", Kind.INVALID_METADATA, "by extracting control flow"),
    (SURGERY, "remove_dead_jumps", Kind.INVALID_IR, "no edge to match"),
    (SURGERY, "fold_equal_phis", Kind.INVALID_IR, "does not dominate"),
    (SURGERY, "unroll_one_loop", Kind.CHANGED_RESULT, "do-while"),
    (SURGERY, "keep_if_simpler", Kind.STALE_REFERENCE, "stale reference"),
    (WRITING, "remove_unused_comparisons", Kind.INVALID_IR, "rejects `if "),
    (WRITING, "copies_to_moves", Kind.CHANGED_RESULT, "parallel copies"),
    (WRITING, "spread_undefs", Kind.CHANGED_RESULT, "now is undefined"),
    (WRITING, "float_rules", Kind.CHANGED_RESULT, "-0.0"),
    (WRITING, "constants_to_the_right", Kind.FALSE_PROGRESS, "changed nothing"),
]


def definitions(lesson):
    """Runs a lesson's imports and the definitions of its passes, and nothing else."""
    namespace = {}
    for cell in nbformat.read(NOTEBOOKS / f"{lesson}.ipynb", 4).cells:
        is_exercise = "exercise" in cell.metadata.get("tags", ())
        for node in ast.parse(cell.source).body if cell.cell_type == "code" else ():
            is_pass = isinstance(node, ast.FunctionDef) and "_pass(" in ast.unparse(node)
            if is_exercise or is_pass or isinstance(node, (ast.Import, ast.ImportFrom)):
                exec(compile(ast.Module([node], []), "<cell>", "exec"), namespace)
    return namespace


@pytest.mark.parametrize(("lesson", "name", "kind", "words"), BUGS, ids=[bug[1] for bug in BUGS])
def test_each_bug_is_caught_for_its_own_reason(lesson, name, kind, words):
    report = nirlab.check(definitions(lesson)[name])
    assert report.kind is kind
    assert words in " ".join(str(report).split())
    assert report.trace[0].size[0] <= 25
