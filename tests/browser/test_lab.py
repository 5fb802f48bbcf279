"""The widgets in real JupyterLab."""

from pathlib import Path

import nirlab
from tests.browser.samples import LOOP, PASSES
from tests.browser.viewing import block, expect, has_class, live, press, titles, tree_node

TOUR = Path(__file__).parents[2] / "notebooks/01-tour.ipynb"
SETUP = f"import nirlab; loop = nirlab.parse({LOOP!r}); passes = {PASSES}"


def test_the_tour(open_notebook):
    notebook = open_notebook(TOUR)
    page = notebook.page
    notebook.command("notebook:run-all-cells")
    outputs = page.locator('.jp-OutputArea:has(.nl[data-kind="explorer"])')
    expect(outputs).to_have_count(3)
    gcd, dump, log = outputs.all()

    expect(gcd.locator(".nl-source")).to_contain_text("while b != 0")
    press(gcd, "ArrowRight")
    expect(gcd.locator(".nl-pass-name")).to_have_text("lower_vars_to_ssa")
    expect(block(gcd, "b1").locator(".is-added")).to_contain_text(["phi", "phi"])
    expect(gcd.locator(".nl-dominators .nl-validity")).to_have_text("● Valid")
    expect(tree_node(gcd, "b5")).to_be_visible()
    expect(live(gcd, "b1", "in")).to_have_count(2)
    expect(gcd.locator("img")).to_be_hidden()
    gcd.get_by_role("tab", name="Run").click()
    gcd.get_by_label("Inputs").fill("a=12, b=18")
    gcd.get_by_label("Inputs").press("Enter")
    expect(gcd.locator(".nl-results .nl-field", has_text="result")).to_contain_text("out = 6")

    press(dump, "PageDown", edit=2)
    press(dump, "End", "ArrowRight", edit="")
    expect(dump.locator(".nl-tally")).to_contain_text("blocks")

    log.get_by_role("button", name="Blame").click()
    expect(log.locator(".nl-blame summary")).to_contain_text("changes the results")
    expect(log.locator(".nl-cfg .is-chosen")).to_have_count(1)

    # Saved and opened again without its kernel, the notebook still has its pictures.
    notebook.command("docmanager:save")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.reload()
    still = page.get_by_alt_text("A still picture").first
    expect(still).to_be_visible()
    assert still.evaluate("image => image.naturalWidth") > 100


def test_python_and_the_views_keep_each_other_up_to_date(open_notebook):
    notebook = open_notebook()
    notebook.run(SETUP)
    output = notebook.run("explorer = nirlab.explore(loop, passes); explorer")
    cell_count = notebook.page.locator(".jp-Cell").count()
    press(output, "ArrowRight", step=1)  # The pass may not have run yet.
    press(output, "ArrowDown", "ArrowRight", "a", "d", "d", "x", "x", step=1, edit=1)
    assert notebook.page.locator(".jp-Cell").count() == cell_count  # JupyterLab got no key.
    tree_node(output, "b3").click()
    expect(titles(output, ".is-dominated")).to_have_text(["b4"])
    notebook.expect("explorer.step, explorer.edit, explorer.selected", "(1, 1, b3)")

    notebook.run("explorer.step = 'opt_dce'; explorer.selection = '%7'")
    press(output, step=3, edit="")
    expect(output.locator(".nl-cfg .is-chosen")).to_contain_text("%7 = ishl")

    press(output, "Escape", "Home", step=0)
    output.get_by_label("Apply a pass here").select_option("opt_dce")
    expect(output.locator(".nl-step-name")).to_have_text(["input", "opt_dce"])
    expect(output.get_by_label("Shader").locator("option")).to_have_count(2)
    texts = "['imul' in str(explorer.shader), '%3' in str(explorer.shader), len(explorer.trace)]"
    notebook.expect(texts, "[False, True, 2]")

    output.get_by_role("button", name="Blame").click()
    expect(output.locator(".nl-blame")).to_be_visible()
    notebook.run("explorer.track = 0")
    expect(output.locator(".nl-step-name")).to_have_count(5)
    expect(output.locator(".nl-blame")).to_have_count(0)  # It was about the other trace.

    output.locator(".nl-main").get_by_label("Save the graph").click()
    with notebook.page.expect_download() as saved:
        output.locator(".nl-main").get_by_role("button", name="DOT").click()
    assert "ishl" in saved.value.path().read_text()

    row = notebook.run(
        "from ipywidgets import HBox, link\n"
        "from nirlab.ui import CfgView, LivenessView\n"
        "trace = nirlab.trace(loop, passes); cfg, sets = CfgView(trace), LivenessView(trace)\n"
        "link((cfg, 'step'), (sets, 'step')); HBox([cfg, cfg.view('dominators'), sets])"
    )
    expect(live(row, "b1", "in")).to_have_text(["%1", "%3", "%4"])
    press(row, "ArrowRight", step=1)
    expect(live(row, "b1", "in")).to_have_text(["%1", "%2", "%4"])
    tree_node(row, "b4").click()
    expect(block(row, "b4")).to_have_class(has_class("is-selected"))
    boxes = [view.bounding_box() for view in row.locator(".nl").all()]
    assert len({box["y"] for box in boxes}) == 1
    assert all(box["width"] > 250 for box in boxes)

    expect(block(notebook.run("loop"), "b1")).to_contain_text("phi")
    notebook.command("apputils:change-theme", theme="JupyterLab Dark")
    expect(block(output, "b0").locator(".nl-card")).to_have_css("fill", "rgb(34, 39, 48)")


def test_pasting_dropping_and_interrupting(open_notebook):
    notebook = open_notebook()
    page = notebook.page
    output = notebook.run(f"{SETUP}; nirlab.explore()")
    output.locator("textarea").fill(LOOP.replace("%4, %1", "%4 %% %1"))
    output.get_by_role("button", name="Open").click()
    expect(output.locator(".nl-paste .nl-fault")).to_contain_text("line 15")
    output.locator("textarea").fill(LOOP)
    output.get_by_role("button", name="Open").click()
    expect(block(output, "b1")).to_contain_text("phi")

    log = list(nirlab.example("gcd.log.gz").read_bytes())
    dropped = page.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "mesa.log.gz"));
            return transfer;
        }""",
        log,
    )
    output.locator(".nl").dispatch_event("drop", {"dataTransfer": dropped})
    expect(output.get_by_label("Shader").locator("option:checked")).to_contain_text("compute")
    press(output, "ArrowRight")
    expect(output.locator(".nl-tag")).to_have_text("inferred")

    cell = notebook.add(
        "def spins(shader):\n"
        "    shader.entrypoint.blocks[4].last.remove()\n"
        "    print('spinning', flush=True)\n"
        "    while True: pass\n"
        "nirlab.explore(loop, ['opt_cse', spins], step=-1)"
    )
    page.evaluate("void jupyterapp.commands.execute('notebook:run-cell')")
    expect(cell.locator(".jp-OutputArea")).to_contain_text("spinning")
    notebook.command("notebook:interrupt-kernel")
    expect(cell.locator(".nl-note.is-error")).to_contain_text("interrupted")
    expect(cell.locator(".nl-traceback")).to_contain_text("in spins")
    expect(cell.locator(".nl-cfg .is-removed")).to_contain_text("imul")
