"""Drives Chromium and a real JupyterLab. The tests and the explorer's benchmark both use it."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
_STARTUP_SECONDS = 120
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
_PANEL = "window.jupyterapp?.shell.currentWidget"


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        yield browser
        browser.close()


@contextmanager
def jupyter_lab(folder):
    """Serves `folder` on localhost with settings of its own. Yields the address, and the token."""
    home, token = folder / ".jupyter", secrets.token_hex(16)
    for name, settings in _SETTINGS.items():
        path = home / "config/lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    places = {"JUPYTER_CONFIG_DIR": "config", "JUPYTER_RUNTIME_DIR": "run", "IPYTHONDIR": "ipython"}
    environment = {**os.environ, **{name: str(home / place) for name, place in places.items()}}
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        *("--port=0", "--expose-app-in-browser", "--LabApp.extension_manager=readonly"),
    ]
    with (home / "server.log").open("w") as log:
        options = {"cwd": folder, "env": {**environment, "JUPYTER_TOKEN": token}}
        server = subprocess.Popen(command, stdout=log, stderr=log, **options)
    try:
        deadline = time.monotonic() + _STARTUP_SECONDS
        while not (found := [p for p in home.glob("run/jpserver-*.json") if p.stat().st_size]):
            is_starting = server.poll() is None and time.monotonic() < deadline
            assert is_starting, (home / "server.log").read_text()
            time.sleep(0.1)
        yield json.loads(found[0].read_text())["url"], token
    finally:
        server.terminate()
        server.wait()


class Notebook:
    """A notebook that is open in JupyterLab, with its kernel started."""

    def __init__(self, page, server, path):
        self.page = page
        if not path.exists():
            nbformat.write(nbformat.v4.new_notebook(metadata=_kernel()), path)
        address, token = server
        page.set_default_timeout(_STARTUP_SECONDS * 1000)
        page.goto(f"{address}lab/workspaces/{path.stem}/tree/{path.name}?token={token}")
        self.wait_for_kernel()
        page.evaluate("jupyterapp.shell.collapseLeft()")

    def wait_for_kernel(self):
        kernel = f"{_PANEL}?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus === 'connected'")
        self.page.evaluate(f"{kernel}.requestKernelInfo().then(() => null)")

    def command(self, name, **arguments):
        script = "([name, args]) => jupyterapp.commands.execute(name, args).then(() => null)"
        self.page.evaluate(script, [name, arguments])

    def add(self, code):
        """Appends a cell and makes it the active one. Returns its locator."""
        script = f"""source => {{
            const {{ content }} = {_PANEL};
            content.model.sharedModel.addCell({{ cell_type: "code", source }});
            return (content.activeCellIndex = content.widgets.length - 1);
        }}"""
        return self.page.locator(".jp-Notebook .jp-Cell").nth(self.page.evaluate(script, code))

    def run(self, code):
        """Runs code in a new cell, and returns the locator of its output."""
        cell = self.add(code)
        self.command("notebook:run-cell")
        cell.scroll_into_view_if_needed()
        return cell.locator(".jp-OutputArea")

    def evaluate(self, expression):
        """The `repr` of a Python expression, without touching the notebook."""
        script = f"""async value => {{
            const request = {{ code: "", silent: true, user_expressions: {{ value }} }};
            const reply = await {_PANEL}.sessionContext.session.kernel.requestExecute(request).done;
            const result = reply.content.user_expressions.value;
            return result.data?.["text/plain"] ?? result.evalue;
        }}"""
        return self.page.evaluate(script, expression)

    def expect(self, expression, wanted):
        """Waits until an expression's `repr` is `wanted`: a view tells Python after it paints."""
        deadline = time.monotonic() + 20
        while (found := self.evaluate(expression)) != wanted and time.monotonic() < deadline:
            self.page.wait_for_timeout(100)
        assert found == wanted, found

    def close(self):
        self.page.evaluate(f"{_PANEL}.sessionContext.shutdown()")
        self.page.close()


def _kernel():
    return {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
