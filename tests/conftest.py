import os

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is installed, as in CI, a skip means that a test did not really run."""
    report = yield
    if report.skipped and os.environ.get("NIRLAB_NO_SKIPS") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"skipped although NIRLAB_NO_SKIPS is set: {report.longrepr}"
    return report
