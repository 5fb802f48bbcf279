import pytest
import tqdm.auto
import tqdm.notebook

from nirlab import progress


@pytest.fixture(autouse=True)
def notebook_bars_at_once(monkeypatch):
    monkeypatch.setattr(tqdm.auto, "tqdm", tqdm.notebook.tqdm)
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", -1)


def test_work_that_ends_early_is_not_shown_as_failed():
    with progress.Progress("Reading", 100) as work:
        work.advance(99)
        bar = work._bar.container.children[1]
    assert bar.bar_style != "danger"
