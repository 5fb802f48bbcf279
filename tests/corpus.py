"""The reference corpus of real Mesa output, which the variable NIRLAB_CORPUS points to."""

import os
from pathlib import Path

import pytest

CORPUS = Path(os.environ["NIRLAB_CORPUS"]) if os.environ.get("NIRLAB_CORPUS") else None
needs_corpus = pytest.mark.skipif(CORPUS is None, reason="NIRLAB_CORPUS is not set")


def over_corpus(*patterns):
    """Run a test once for each corpus file that matches, as its `path` argument."""
    if CORPUS is None:
        return pytest.mark.parametrize("path", [pytest.param(None, marks=needs_corpus)])
    paths = [path for pattern in patterns for path in sorted(CORPUS.glob(pattern))]
    assert paths, f"nothing in {CORPUS} matches {patterns}"
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(CORPUS)))
