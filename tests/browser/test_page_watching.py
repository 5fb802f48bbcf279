"""Stepping through passes and inside them, on the exported page."""

import nirlab
from tests.browser import samples
from tests.browser.samples import PASSES, loop
from tests.browser.viewing import (
    block,
    box,
    definition,
    expect,
    has_class,
    live,
    press,
    titles,
    tree_node,
)

MINUS = "\N{MINUS SIGN}"


def first_edit(trace, step, kind):
    return [event.kind for event in trace[step].events].index(kind)


def test_steps_mark_what_changed_with_a_sign(open_page):
    page = open_page(loop(), PASSES)
    expect(page.locator(".nl-step-name")).to_have_text(["input", *PASSES])
    press(page, "ArrowRight", step=1)
    expect(page.locator(".nl-cfg .is-removed")).to_have_text([f"{MINUS}%3 = load_const (0x1)"])
    expect(page.locator(".nl-cfg .is-changed")).to_have_text(["~%7 = ishl %4, %2 (0x1)"])
    page.get_by_label("Forward").click()
    expect(page.locator(".nl-sentence")).to_contain_text("no progress")
    expect(page.locator(".nl-cfg .is-removed")).to_have_count(0)
    expect(page.locator('.nl-step[data-step="2"]')).to_have_class(has_class("is-idle"))
    press(page, "Home", "i", "ArrowRight", "ArrowRight", step=3)
    expect(page.locator(".nl-analyses .nl-size div")).to_have_text(["9 instrs", "6 blocks"])
    bars = [bar.bounding_box()["height"] for bar in page.locator(".nl-bar").all()]
    assert bars[0] > bars[1] > bars[2] == bars[3]
    press(page, "i")
    expect(page.locator(".nl-bar")).to_have_count(5)
    bars = [bar.bounding_box()["height"] for bar in page.locator(".nl-bar").all()]
    assert bars[0] > bars[1] == bars[2] > bars[3]


def test_then_is_left_loops_are_framed_and_exits_are_below(open_page):
    page = open_page(loop(), ())
    frame = page.locator(".nl-loop > rect").bounding_box()
    assert box(page, "b2")["x"] + box(page, "b2")["width"] < box(page, "b3")["x"]
    assert box(page, "b0")["y"] < frame["y"] < box(page, "b1")["y"]
    assert box(page, "b4")["y"] < frame["y"] + frame["height"] < box(page, "b5")["y"]
    expect(page.locator(".nl-cfg .nl-edge text")).to_have_text(["then", "else"])
    expect(page.locator(".is-back .nl-line")).to_have_css("stroke-dasharray", "5px, 3px")


def test_edits_have_sentences_grouped_under_reasons(open_page):
    trace = nirlab.trace(loop(), PASSES)
    page = open_page(trace)
    press(page, "ArrowRight", "ArrowDown", step=1, edit=0)
    rewire = first_edit(trace, 1, "set_src")
    press(page, *["ArrowRight"] * rewire, edit=rewire)
    expect(page.locator(".nl-why")).to_contain_text(trace[1].edits[rewire].reason)
    expect(page.locator(".has-reason .nl-edit")).to_have_count(2)
    expect(page.locator(".nl-cfg .is-changed")).to_contain_text("ishl %4, %2")
    expect(page.locator(".nl-cfg .is-removed")).to_have_count(0)
    press(page, "ArrowRight")
    expect(page.locator(".nl-cfg .is-removed")).to_contain_text("%3 =")
    press(page, "ArrowLeft", "ArrowLeft")
    expect(block(page, "b4")).to_contain_text("ishl %4, %3")
    definition(page, "%7").click()
    page.get_by_role("button", name="Only %7").click()
    expect(page.locator(".nl-edit")).to_have_count(1)
    press(page, "ArrowUp", edit="")


def test_play_runs_to_the_end_and_stops(open_page):
    page = open_page(loop(), ["opt_cse", "opt_dce"])
    press(page, "Space", step=2)
    expect(page.locator(".nl-play path")).to_have_attribute("d", "M5 3l8 5-8 5z")


def test_a_built_value_has_no_number_until_it_is_inserted(open_page):
    trace = nirlab.trace(loop(), [samples.guards_the_shift])
    page = open_page(nirlab.explore(trace, step=1, edit=first_edit(trace, 1, "build")))
    expect(page.locator(".nl-tray code")).to_have_text("1 %? = ieq %7, %7")
    press(page, "ArrowRight")
    expect(page.locator(".nl-cfg .is-added")).to_have_text("+%10 = ieq %7, %7")
    expect(page.locator(".nl-tray")).to_be_hidden()


def test_the_halves_of_a_split_move_apart_and_a_stitch_joins_them(open_page):
    trace = nirlab.trace(loop(), [samples.guards_the_shift, samples.drops_the_guard])
    split = first_edit(trace, 1, "split")
    explorer = nirlab.explore(trace, step=1, edit=split - 1)
    page = open_page(explorer, look={"reduced_motion": "no-preference"})
    whole = box(page, "b4")
    starts = page.evaluate("""() => {
        const key = new KeyboardEvent("keydown", { key: "ArrowRight" });
        document.querySelector(".nl").dispatchEvent(key);
        document.getAnimations().forEach((animation) => animation.pause());
        return document.querySelector(".nl-block.is-new .nl-card").getBoundingClientRect().y;
    }""")
    assert abs(starts - whole["y"]) < 2
    page.evaluate("document.getAnimations().forEach((animation) => animation.finish())")
    half = page.locator(".nl-block.is-new")
    expect(half).to_contain_text("imul")
    assert half.bounding_box()["y"] > box(page, "b4")["y"] + box(page, "b4")["height"]
    press(page, "ArrowUp", "ArrowRight", step=2)
    expect(block(page, "b4")).to_contain_text("imul")
    expect(page.locator(".nl-cfg .is-moved")).to_have_count(1)


def test_the_camera_stays_where_a_change_is_in_view(open_page):
    page = open_page(nirlab.example("gcd.nir"), "lower_vars_to_ssa")
    before = box(page, "b0")
    press(page, "ArrowRight", step=1)
    assert abs(box(page, "b0")["y"] - before["y"]) < 1


def test_the_selected_block_holds_still(open_page):
    explorer = nirlab.explore(nirlab.example("gcd.nir"), "lower_vars_to_ssa", selection="b1")
    page = open_page(explorer)
    expect(block(page, "b1")).to_have_class(has_class("is-selected"))
    before, above = box(page, "b1"), box(page, "b0")
    press(page, "ArrowRight", step=1)
    assert box(page, "b0")["y"] < above["y"] - 100
    assert abs(box(page, "b1")["y"] - before["y"]) < 1


def test_blocks_stay_where_they_are_when_a_line_above_them_goes(open_page):
    page = open_page(nirlab.explore(loop(), PASSES, step=1))
    before = {label: box(page, label) for label in ("b0", "b1", "b2", "b3", "b4")}
    press(page, "ArrowRight", step=2)
    assert box(page, "b0")["height"] < before["b0"]["height"]
    for label, was in before.items():
        assert abs(box(page, label)["y"] - was["y"]) < 1, label


def test_the_camera_goes_to_the_nearest_change_and_the_panels_follow(open_page):
    page = open_page(nirlab.explore(samples.chain_of_ifs(60), "opt_dce", selection="b150"))
    press(page, "Escape")
    before = box(page, "b150")
    press(page, "ArrowRight", step=1)
    expect(block(page, "b150").locator(".is-removed")).to_be_in_viewport()
    assert abs(box(page, "b150")["y"] - before["y"]) < 40
    home = page.locator(".nl-sets .is-home").get_attribute("data-block")
    expect(block(page, home)).to_be_in_viewport()
    expect(tree_node(page, home)).to_be_in_viewport()


def test_the_timeline_leads_to_the_edit_and_stale_results_can_be_overlaid(open_page):
    trace = nirlab.trace(loop(), ["opt_cse", "opt_copy_prop", samples.guards_the_shift, "opt_dce"])
    page = open_page(trace)
    cells = page.locator('.nl-column [data-analysis="dominance"]')
    states = ["invalid", "computed", "preserved", "invalidated", "invalid"]
    assert [cell.get_attribute("data-state") for cell in cells.all()] == states
    cells.nth(3).click()
    expect(page.locator(".nl-what")).to_contain_text("dominance")
    lost = [edit.kind == "invalidate" and "dominance" in edit.text for edit in trace[3].edits]
    press(page, step=3, edit=lost.index(True))
    press(page, "ArrowUp", edit="")
    expect(page.locator(".nl-dominators .nl-validity")).to_contain_text("Invalidated")
    page.locator(".nl-dominators").get_by_role("button", name="Overlay stale").click()
    expect(page.locator(".nl-dominators .nl-remark")).to_contain_text("3 unknown to it")
    press(page, "Home", "ArrowRight", step=1)
    expect(page.locator(".nl-dominators .nl-validity")).to_have_text("● Valid")


def test_renumbering_shows_old_and_new_and_is_no_change(open_page):
    page = open_page(nirlab.explore(loop(), PASSES, step=-1))
    expect(block(page, "b4")).to_contain_text("%7→%5 = ishl %3, %2")
    expect(page.locator(".nl-cfg .nl-sign")).to_have_count(0)
    assert page.locator(".nl-gaps").get_attribute("d").count("z") == 3
    expect(page.locator(".nl-number-pair").last).to_have_attribute("data-help", "%9 → %6")
    press(page, "l")
    expect(page.locator(".nl-listing .nl-old")).to_have_text(["%4→", "%5→", "%7→", "%9→"])


def test_a_pass_that_wrongly_preserves_shows_red(open_page):
    page = open_page(nirlab.explore(loop(), [samples.claims_too_much], step=1))
    expect(page.locator('.nl-column [data-state="wrong"]')).to_have_text("!")
    expect(page.locator(".nl-note.is-error")).to_contain_text("says that it preserves live_defs")
    page.locator(".nl-liveness").get_by_role("button", name="Overlay stale").click()
    expect(live(page, "b1", "in").and_(page.locator("del"))).to_have_text("%1")


def test_a_pass_that_raises_is_shown_up_to_there_with_its_traceback(open_page):
    page = open_page(loop(), ["opt_cse", samples.trips_half_way])
    press(page, "End", step=2)
    expect(page.locator(".nl-note.is-error summary")).to_contain_text("IndexError")
    expect(page.locator(".nl-traceback")).to_contain_text("return instr.srcs[5]")
    expect(page.locator(".nl-traceback")).not_to_contain_text("runner.py")
    expect(page.locator(".nl-cfg .is-removed")).to_contain_text("imul")


def test_the_listing_compares_any_two_steps(open_page):
    page = open_page(loop(), PASSES)
    press(page, "End", "l", step=4)
    page.get_by_label("Compare with").select_option("0")
    expect(page.locator(".nl-listing .is-removed")).to_contain_text(["%3 = load_const", "imul"])
    expect(page.locator(".nl-listing .is-replaced")).to_contain_text("%7 = ishl %4, %3")
    expect(page.locator(".nl-listing .is-changed")).to_contain_text("%5 = ishl %3, %2")
    press(page, "x")
    old, new = (
        page.locator(f".nl-listing .is-{m}").bounding_box() for m in ("replaced", "changed")
    )
    assert old["y"] == new["y"]
    assert old["x"] < new["x"]


def test_two_pipelines_show_where_they_part(open_page):
    page = open_page(loop(), ["opt_cse", "opt_dce"], versus=["opt_cse", "index_ssa_defs"])
    page.get_by_role("button", name="step 2, opt_dce").click()
    expect(page.locator(".nl-listing .nl-options")).to_contain_text("pipeline B, step 2")
    expect(page.locator(".nl-listing .nl-sign:not(:empty)")).to_have_text([MINUS])
    expect(page.locator(".nl-listing .is-removed")).to_contain_text("imul")
    page.get_by_label("Shader").select_option(label="pipeline B")
    press(page, "g")
    expect(titles(page, "")).to_have_count(7)
    expect(page.locator(".nl-step-name").last).to_have_text("index_ssa_defs")


def test_scrolling_the_renumbering_strip_reaches_its_last_value(open_page):
    explorer = nirlab.explore(nirlab.example("early_return.nir"), step=-1)
    page, count = open_page(explorer), explorer.trace.result.entrypoint.next_index
    expect(page.locator(".nl-number-pair").first).to_be_visible()
    assert page.locator(".nl-number-pair").count() < count
    page.locator(".nl-strip").evaluate("(strip) => (strip.scrollLeft = strip.scrollWidth)")
    expect(page.locator(".nl-number-pair")).to_have_count(count)


def test_the_timeline_skips_idle_passes_unless_they_compute_something(open_page):
    passes = ["opt_undef", samples.only_requires_dominance, "opt_undef", "opt_dce"]
    page = open_page(nirlab.trace(loop(), passes))
    labels = page.locator(".nl-column .nl-step-label")
    expect(labels).to_have_count(5)
    press(page, "ArrowRight", "i", step=1)
    expect(page.locator(".nl-column[aria-current] .nl-step-label")).to_have_text("1 opt_undef")
    press(page, "Home", step=0)
    expect(labels).to_have_text(["0 input", "2 only_requires_dominance", "4 opt_dce"])
