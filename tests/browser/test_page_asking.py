"""Selecting, asking why, searching and running, on the exported page."""

import nirlab
from tests.browser import samples
from tests.browser.samples import PASSES, loop
from tests.browser.viewing import (
    block,
    definition,
    expect,
    has_class,
    live,
    press,
    titles,
    tree_node,
)


def field(page, name):
    return page.locator(f'.nl-inspector [data-field="{name}"]')


def test_an_operand_leads_to_its_definition_uses_and_history(open_page):
    page = open_page(loop(), PASSES)
    block(page, "b4").locator('.nl-value:text-is("%3")').click()
    expect(page.locator(".nl-cfg .is-chosen")).to_contain_text("%3 = load_const")
    expect(field(page, "uses").locator(".nl-chip")).to_have_text(["%7"])
    expect(live(page, "b1", "in").and_(page.locator(".is-selected"))).to_have_text("%3")
    expect(tree_node(page, "b0")).to_have_class(has_class("is-selected"))
    expect(field(page, "history")).to_contain_text("replaced by %2 in opt_cse (1)")
    press(page, "End", step=4)
    expect(page.locator(".nl-cfg .is-chosen")).to_contain_text("%2 = load_const")
    press(page, "Home", step=0)
    expect(page.locator(".nl-cfg .is-chosen")).to_contain_text("%3 = load_const")
    press(page, "u")
    expect(field(page, "history")).to_contain_text("rewritten by opt_cse")
    press(page, "u")
    definition(page, "%8").click()
    field(page, "history").get_by_role("button", name="removed by opt_dce").click()
    expect(page.locator(".nl-inspector")).to_contain_text("not in the shader at this point")


def test_several_values_can_be_pinned(open_page):
    page = open_page(loop(), ())
    for label in ("%1", "%4"):
        definition(page, label).click(modifiers=["Shift"])
    expect(page.locator(".nl-cfg .is-pin0")).to_have_text(["%1"] * 2)
    expect(page.locator(".nl-cfg .is-pin1")).to_have_text(["%4"] * 4)


def test_a_block_shades_its_dominators_what_it_dominates_and_its_frontier(open_page):
    page = open_page(loop(), ())
    tree_node(page, "b3").click()
    expect(titles(page, ".is-selected")).to_have_text(["b3"])
    for role, labels in (("dominator", ["b0"]), ("dominated", ["b4"]), ("frontier", ["b1"])):
        expect(titles(page, f".is-{role}")).to_have_text(labels)
        expect(block(page, labels[0]).locator(".nl-badge")).to_have_text(role)
    page.get_by_label("Ask about dominance").select_option(label="Does b3 dominate b5?")
    expect(page.locator(".nl-answer")).to_contain_text("the path b0 → b1 → b2 → b5 goes round it")
    expect(page.locator(".nl-cfg .nl-edge.is-on-path")).to_have_count(3)
    tree_node(page, "b4").click(modifiers=["Shift"])
    expect(page.locator(".nl-answer")).to_contain_text("b3 dominates b4")


def test_why_a_value_is_live(open_page):
    page = open_page(loop(), ())
    expect(live(page, "b4", "in")).to_have_text(["%1", "%3", "%4"])
    expect(live(page, "b4", "out")).to_have_text(["%1", "%3", "%7"])
    live(page, "b4", "out").filter(has_text="%3").click()
    expect(page.locator(".nl-answer")).to_have_text(
        "%3 is live out of b4: the path b4 → b1 → b3 → b4 leads to its use in "
        "%7 = ishl %4, %3 (0x1)."
    )
    live(page, "b0", "out").filter(has_text="%2").click()
    expect(page.locator(".nl-answer")).to_contain_text("b0 → b1 leads to its use in %4 = phi")
    expect(titles(page, ".is-on-path")).to_have_text(["b0", "b1"])


def test_live_ranges_and_pressure_stand_beside_the_listing(open_page):
    page = open_page(loop(), ())
    press(page, "l", "r")
    for text, values in (("%3 = load", ["%1", "%2", "%3"]), ("%5 = ige", ["%1", "%3", "%4", "%5"])):
        line = page.locator(".nl-line", has_text=text)
        expect(line.locator(".nl-pressure")).to_have_text(str(len(values)))
        bars = line.locator(".is-live").all()
        assert sorted(bar.get_attribute("data-help") for bar in bars) == values
    expect(page.locator(".nl-listing .nl-options")).to_contain_text("peak 4")


def test_live_ranges_say_how_many_bars_have_no_room(open_page):
    values = "".join(f"1 %{i} = @load_front_face\n" for i in range(30))
    uses = "".join(f"@terminate_if (%{i})\n" for i in range(30))
    page = open_page(f"impl main {{\nblock b0:\n{values}{uses}}}", ())
    press(page, "l", "r")
    expect(page.locator(".nl-listing .nl-options")).to_contain_text("peak 30; no room for 6 bars")


def test_words_explain_themselves(open_page):
    page = open_page(loop(), PASSES)
    tooltip = page.get_by_role("tooltip")
    for target, words in (
        ('[data-word="ishl"]', "ishl: "),
        ('[data-word="@load_deref"]', "Reads what a pointer points to"),
        ('[data-word="dominance"]', "The dominator tree"),
        ('.nl-step[data-step="1"]', nirlab.get_pass("opt_cse").summary),
    ):
        expect(page.locator('.nl-step[data-step="4"] .nl-growth')).to_have_text("~")
        expect(page.locator(".nl-bar")).to_have_count(5)
        page.locator(target).hover()
        expect(tooltip).to_contain_text(words)
    live(page, "b1", "in").first.hover()
    expect(tooltip).to_have_text("Why is this live here?")


def test_search_finds_values_opcodes_and_passes(open_page):
    page = open_page(loop(), PASSES)
    for query, found in (("%4", "%4 = phi"), ("imul", "%8 = imul")):
        press(page, "/")
        page.keyboard.type(f"{query}\n")
        expect(page.locator(".nl-cfg .is-chosen")).to_contain_text(found)
    press(page, "/")
    page.keyboard.type("dce\n")
    press(page, step=3)


def test_a_run_shows_the_path_and_the_values(open_page):
    page = open_page(loop(), (), inputs={"n": 5})
    expect(block(page, "b1").locator(".nl-badge")).to_have_text("ran 4\N{MULTIPLICATION SIGN}")
    definition(page, "%4").click()
    expect(field(page, "values")).to_contain_text("1, 2, 4, 8")
    page = open_page(loop(), (), inputs={"n": 0})
    expect(titles(page, ".is-not-run")).to_have_text(["b3", "b4"])
    expect(page.locator(".nl-edge.is-taken")).to_have_count(4)


def test_blame_selects_the_first_value_that_differs(open_page):
    page = open_page(loop(), ["opt_cse", samples.shifts_the_wrong_way, "opt_dce"], blame=True)
    page.get_by_role("button", name="Blame").click()
    expect(page.locator(".nl-blame summary")).to_contain_text("shifts_the_wrong_way (step 2)")
    expect(page.locator(".nl-cfg .is-chosen")).to_contain_text("%7 = iadd")


def test_blame_can_be_stopped_and_started_again(open_page):
    page = open_page(loop(), ["opt_cse", samples.shifts_the_wrong_way], blame=True)
    page.evaluate("""() => {
        for (const name of ["Blame", "Stop"]) {
            [...document.querySelectorAll("button")].find((it) => it.textContent === name).click();
        }
    }""")
    # Questions are answered in turn, so the verdict has come by the time that the edits have.
    press(page, "ArrowRight", "ArrowDown", step=1, edit=0)
    expect(page.locator(".nl-note")).to_have_count(0)
    page.get_by_role("button", name="Blame").click()
    expect(page.locator(".nl-blame summary")).to_contain_text("shifts_the_wrong_way")


@nirlab.shader
def halve(n: int) -> int:
    while n > 9:
        n = n >> 1
    return n


def test_source_lines_are_linked_to_instructions_through_the_passes(open_page):
    page = open_page(halve)
    press(page, "End")
    page.locator('.nl-cfg [data-word="ishr"]').click()
    expect(page.locator(".nl-source .is-chosen")).to_contain_text("        n = n >> 1")
    page.locator(".nl-source .nl-row", has_text="while").click()
    expect(page.locator(".nl-cfg .is-same-line", has_text="ilt")).to_have_count(1)
    expect(page.locator(".nl-source .is-chosen")).to_contain_text("while")


def test_the_listing_says_what_it_compares_with(open_page):
    page = open_page(loop(), PASSES)
    chosen = page.get_by_label("Compare with").locator("option:checked")
    press(page, "l", "ArrowRight", step=1)
    expect(chosen).to_have_text("Against the step before")
    press(page, "ArrowDown", step=1, edit=0)
    expect(chosen).to_have_text("Against the edit before")


def test_the_heading_of_the_live_sets_cuts_through_no_row(open_page):
    page = open_page(nirlab.load(nirlab.example("dead_loop.nir")), ())
    page.set_viewport_size({"width": 1280, "height": 660})
    cut = """(table) => {
        const edge = table.querySelector("th").getBoundingClientRect().bottom;
        const rows = [...table.querySelectorAll("[data-block]")];
        const isCut = ({ top, bottom }) => top < edge - 2 && bottom > edge + 2;
        return [table.scrollTop > 0, rows.some((row) => isCut(row.getBoundingClientRect()))];
    }"""
    for label in ("b9", "b10", "b11"):
        page.locator(f'.nl-sets [data-block="{label}"] th .nl-chip').dispatch_event("click")
        expect(page.locator(".nl-sets .is-home")).to_have_attribute("data-block", label)
        assert page.locator(".nl-sets").evaluate(cut) == [True, False]
