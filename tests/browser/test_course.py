"""The algorithms, step by step: what is drawn at each step."""

import pytest

import nirlab
from nirlab.course import watch, watch_copies

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

TWO_DOORS = {"A": ["B", "C"], "B": ["D"], "C": ["E"], "D": ["E"], "E": ["D"]}
LOOP = {"B0": ["B1"], "B1": ["B2", "B3"], "B2": ["B1"]}
CODE = {"B0": "i = 0", "B1": "if i < n", "B2": "i = i + 1", "B3": "return i"}


@pytest.fixture
def play(browser, tmp_path):
    page, problems = browser.new_page(reduced_motion="reduce"), []
    path = tmp_path / "film.html"
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))

    def play(widget):
        widget.export(path)
        page.goto(path.as_uri())
        page.wait_for_selector(".nc-node")
        return page

    yield play
    page.close()
    assert not problems


def press(page, key, times=1):
    for _ in range(times):
        page.keyboard.press(key)


def with_role(page, role):
    return page.locator(f'.nc-graph [data-role="{role}"] .nc-name')


def code_of(page, node):
    return page.locator(f'.nc-graph [data-node="{node}"] .nc-code')


def row(page, name):
    return page.locator(f'.nc-table tbody tr:has(th:text-is("{name}")) td')


def test_clicking_a_node_shades_its_dominators_and_frontier(play):
    page = play(nirlab.explore(list(zip("ABBCD", "BCDEE", strict=True)), entry="A"))
    page.locator('.nc-graph [data-node="C"]').click()
    expect(with_role(page, "input")).to_have_text(["A", "B"])
    expect(with_role(page, "result")).to_have_text(["E"])
    expect(page.locator(".nc-graph .nc-lit")).to_have_attribute("data-to", "E")
    page.locator(".nc-table th", has_text="B").click()
    expect(with_role(page, "within")).to_have_text(["C", "D", "E"])


def test_a_wrong_guess_in_the_tree_is_corrected_and_can_be_stepped_back_to(play):
    page = play(watch(TWO_DOORS, "dominators"))
    into_e = page.locator('.nc-tree .nl-edge[data-to="E"]')
    expect(into_e).to_have_count(0)
    expect(page.locator(".is-back")).to_have_count(0)  # Neither door dominates the other.
    press(page, "ArrowRight", 7)
    expect(page.locator(".nc-say")).to_contain_text("changes from C to A")
    expect(into_e).to_have_attribute("data-from", "A")
    expect(row(page, "E")).to_have_text(["C", "A", "", ""])
    press(page, "ArrowLeft")
    expect(into_e).to_have_attribute("data-from", "C")


def test_each_tab_ends_with_its_answer(play):
    page = play(watch(LOOP, code=CODE))
    expect(page.locator(".is-back")).to_have_attribute("data-from", "B2")
    for tab, node, cells in [
        ("Frontiers", "B2", ["B1"]),
        ("Liveness", "B2", ["i", "i", "i, n", "i, n"]),
        ("Phis", "B1", ["∅", "B1", "i"]),
        ("Renaming", "n", ["n₀"]),
    ]:
        page.get_by_role("button", name=tab).click()
        expect(page.locator(".nc-count")).to_contain_text("0 /")
        press(page, "End")
        expect(row(page, node)).to_have_text(cells)
    expect(code_of(page, "B1")).to_have_text(["i₂ = φ(i₁, i₃)", "if i₂ < n₀"])


def test_playing_a_swap_to_its_end(play):
    page = play(watch_copies({"a": "b", "b": "a"}))
    page.clock.install()
    press(page, " ")
    page.clock.run_for(20_000)
    expect(page.locator(".nc-table td")).to_have_text(["tmp1 = a", "a = b", "b = tmp1"])
    expect(code_of(page, "b")).to_have_text(["old a"])
    expect(page.locator(".nc-spent")).to_have_count(2)


def test_a_shader_s_code_stays_inside_its_boxes(play):
    page = play(watch(nirlab.example("gcd.nir"), "renaming"))
    press(page, "End")
    expect(code_of(page, "b1").first).to_contain_text("= phi b0:")
    overflowing = """nodes => nodes.filter(node =>
        node.getBBox().width > node.querySelector(".nc-frame").getBBox().width ||
        node.getBBox().height > node.querySelector(".nc-frame").getBBox().height).length"""
    assert page.locator("[data-node]").evaluate_all(overflowing) == 0


def test_names_stay_text(play):
    names = ["</script>", "<img src=x onerror=alert(1)>", 'a"b\\n']
    page = play(watch([names[:2], names[1:]], code={names[0]: "x = <b>"}))
    expect(page.locator(".nc-graph .nc-name")).to_have_text(names)
    expect(page.locator(".nc img, .nc-stage b")).to_have_count(0)


def test_in_jupyterlab_keys_and_python_both_move_it(open_notebook):
    notebook = open_notebook()
    output = notebook.run(f"from nirlab.course import watch\nw = watch({LOOP}, code={CODE})\nw")
    output.get_by_role("button", name="Liveness").click()
    press(notebook.page, "ArrowRight")
    expect(with_role(output, "current")).to_have_text(["B3"])
    expect(output.locator(".nc-note")).to_have_text("Worklist: B2, B1, B0")
    expect(output.locator("img")).to_be_hidden()
    # The kernel hears of the keys a little after the page has drawn them.
    assert any(notebook.evaluate("w.tab, w.step") == "(3, 1)" for _ in range(200))
    notebook.run("w.tab = 5; w.step = -1")
    expect(code_of(output, "B3")).to_have_text(["return i₂"])
