"""`open_page` opens an exported page, and `open_notebook` a notebook in real JupyterLab.

Both fail the test if the page throws, and skip it without Playwright or Chromium.
"""

import itertools
import shutil

import pytest

import nirlab
from tests.browser.driving import CHROMIUM, Notebook, chromium, jupyter_lab

VIEWPORT = {"width": 1200, "height": 900}
_numbers = itertools.count()


@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    api.expect.set_options(timeout=20_000)
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def lab(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with jupyter_lab(folder) as server:
        yield folder, server


@pytest.fixture
def open_page(browser, tmp_path):
    """Takes what `nirlab.export` takes, or a widget. The page may request nothing but itself."""
    pages, problems = [], []

    def open_page(thing, passes=None, *, look=None, **options):
        path = tmp_path / f"page{len(pages)}.html"
        if hasattr(thing, "session"):
            thing.export(path, **options)
        else:
            nirlab.export(thing, path, passes, **options)
        page = browser.new_page(
            **{"viewport": VIEWPORT, "reduced_motion": "reduce", **(look or {})}
        )
        pages.append(page)
        own = (path.as_uri(), "blob:", "data:")
        page.on("request", lambda it: it.url.startswith(own) or problems.append(it.url))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda it: it.type == "error" and problems.append(it.text))
        page.goto(path.as_uri())
        page.wait_for_selector(".nl:not(.is-empty), .nl.has-failed")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not problems


@pytest.fixture
def open_notebook(browser, lab):
    """Opens a copy of the notebook at a path, or with no path an empty one."""
    folder, server = lab
    notebooks, problems = [], []

    def open_notebook(source=None):
        path = folder / f"notebook{next(_numbers)}.ipynb"
        if source:
            shutil.copy(source, path)
        page = browser.new_page(viewport=VIEWPORT, reduced_motion="reduce")
        # Widgets' modules are loaded from blobs; JupyterLab's own errors are not ours.
        page.on("pageerror", lambda e: "blob:" in (e.stack or "") and problems.append(e.stack))
        notebooks.append(Notebook(page, server, path))
        notebooks[-1].path = path
        return notebooks[-1]

    yield open_notebook
    for notebook in notebooks:
        notebook.close()
    assert not problems
