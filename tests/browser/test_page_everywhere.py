"""Looking around, odd shaders, logs and saving, on the exported page."""

from xml.etree import ElementTree

import pytest

import nirlab
from nirlab.ir.records import Source
from tests.browser.samples import LOOP, NASTY, PASSES, chain_of_ifs, loop, nest
from tests.browser.viewing import block, box, expect, has_class, press, titles, tree_node
from tests.corpus import CORPUS, needs_corpus


def test_pan_zoom_fit_and_full_screen(open_page):
    page = open_page(loop(), ())
    start = box(page, "b1")
    page.mouse.move(start["x"] - 60, start["y"])
    page.mouse.down()
    page.mouse.move(start["x"] - 20, start["y"] + 30)
    page.mouse.up()
    assert box(page, "b1")["y"] == pytest.approx(start["y"] + 30, abs=1)
    press(page, "+")
    assert box(page, "b1")["width"] == pytest.approx(start["width"] * 1.25, abs=1)
    press(page, "+", "+", "+", "s", "s", "f")
    canvas = page.locator(".nl-cfg .nl-canvas").bounding_box()
    assert (
        canvas["y"] < box(page, "b0")["y"] < box(page, "b6")["y"] < canvas["y"] + canvas["height"]
    )
    zoom = page.locator(".nl-main .nl-zoom").bounding_box()
    assert zoom["y"] + zoom["height"] <= canvas["y"]
    press(page, "F")
    expect(page.locator(".nl:fullscreen")).to_have_count(1)


def test_folding_by_mouse_and_by_keyboard(open_page):
    page = open_page(loop(), PASSES)
    page.locator(".nl-loop .nl-fold").click()
    expect(titles(page, "")).to_have_text(["b0", "b5", "b6"])
    press(page, "ArrowRight", step=1)
    expect(page.locator(".nl-folded")).to_have_text("loop  b1\N{EN DASH}b45 instructions~1")
    press(page, "n", "n")
    expect(page.locator(".nl-cfg .is-chosen")).to_contain_text("ishl")
    press(page, "K", "z")
    expect(page.locator(".nl-folded")).to_contain_text("if %5")


def test_a_long_block_is_abridged_until_it_is_asked_for(open_page):
    page = open_page(nirlab.example("gcd.nir"), ())
    expect(block(page, "b0").locator(".nl-row")).to_have_count(7)
    block(page, "b0").locator(".nl-cut").click()
    expect(block(page, "b0").locator(".nl-row")).to_have_count(36)


def test_the_keys_are_listed_and_both_themes_work(open_page):
    page = open_page(loop(), PASSES, look={"color_scheme": "dark"})
    expect(page.locator(".nl")).to_have_css("background-color", "rgb(20, 23, 28)")
    page.get_by_label("Light or dark").click()
    expect(page.locator(".nl")).to_have_css("background-color", "rgb(255, 255, 255)")
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Each use in turn")
    press(page, "Escape", "j", "j", "o")
    expect(page.locator(".nl-cfg .is-chosen")).to_contain_text("%0 = deref_var")


def test_several_functions(open_page):
    shader = loop()
    shader.entrypoint.clone("other")
    nirlab.get_pass("opt_dce")(shader)
    product = nirlab.Builder.before(shader.function("other").start_block.last)
    product.imul(*shader.function("other").start_block.instrs[1:3])
    page = open_page(shader, ["opt_dce"])
    expect(page.locator(".nl-cfg")).not_to_contain_text("imul")
    page.get_by_label("Function").select_option(label="other")
    expect(block(page, "b0")).to_contain_text("imul")
    page.get_by_label("Function").select_option(label="main")
    press(page, "ArrowRight", step=1)  # It goes to the function that the pass changed.
    expect(page.locator(".nl-cfg .is-removed")).to_contain_text("imul")


GOTOS = """
impl main {
    block b0:
    1 %0 = @load_front_face
    goto b1 if %0 else b2
    block b1:
    goto b2
    block b2:
    goto b1 if %0 else b3
    block b3:
}
"""


def test_gotos_are_laid_out_by_graphviz(open_page):
    page = open_page(GOTOS, ())
    expect(page.locator(".nl-cfg .nl-edge")).to_have_count(5)
    expect(page.locator(".nl-cfg .nl-edge.is-back")).to_have_count(1)
    block(page, "b1").locator(".nl-ref").click()
    expect(titles(page, ".is-selected")).to_have_text(["b2"])


def test_registers_are_shown_compactly(open_page):
    page = open_page(nirlab.example("swizzle.nir"), "optimize, convert_from_ssa, lower_vec_to_regs")
    press(page, "End", "]", "f")
    press(page, "l", "/")
    page.keyboard.type("decl_reg\n")
    expect(page.locator(".nl-listing .is-chosen")).to_contain_text(" r")
    press(page, "u", "g")
    expect(page.locator(".nl-inspector .nl-definition")).not_to_contain_text("_reg")


REGISTERS = """
impl main {
    block b0:
    32 %0 = @decl_reg (num_components=4, num_array_elems=0, bit_size=32, divergent=1)
    32x4 %1 = @load_frag_coord
    32x4 %2 = mov %1.zwzw
    @store_reg (%2, %0) (base=0, wrmask=xy, legacy_fsat=0)
    32x4 %3 = fneg %1
    @store_reg (%3, %0) (base=0, wrmask=z, legacy_fsat=0)
    32x4 %4 = fabs %3
}
"""


def test_a_value_that_is_only_stored_to_a_register_shares_the_line(open_page):
    page = open_page(REGISTERS, ())
    rows = block(page, "b0").locator(".nl-row")
    lines = ["r0.xy = mov %1.zwzw", "%3 = fneg %1", "r0.z = %3", "%4 = fabs %3"]
    assert [text.strip() for text in rows.all_text_contents()[2:]] == lines
    rows.nth(2).locator('.nl-value:text-is("%1")').click()
    expect(page.locator(".nl-cfg .is-chosen")).to_contain_text("@load_frag_coord")


def test_nesting_500_deep(open_page):
    page = open_page(nest(500), ["opt_dce"])
    press(page, "ArrowRight", step=1)
    expect(page.locator(".nl-cfg .is-removed")).to_be_in_viewport()
    expect(tree_node(page, "b500")).to_be_in_viewport()
    assert page.locator(".nl-loop.is-tinted").count() <= 3 < page.locator(".nl-loop").count()
    press(page, "l")
    expect(page.locator(".nl-listing .is-removed")).to_contain_text("inot")


def test_a_large_dominator_tree_opens_a_block_at_a_time(open_page):
    page = open_page(chain_of_ifs(20), ())
    names = page.locator(".nl-node:not(.is-leaving) .nl-name")
    expect(names).to_have_text(["b0", "b1", "b2", "b3"])
    tree_node(page, "b3").click()
    expect(names).to_have_text([f"b{i}" for i in range(7)])
    expect(page.locator(".nl-dominators .nl-remark")).to_have_text("The part around b3")


def test_a_log_has_a_picker_is_inferred_and_shows_no_metadata(open_page):
    log = nirlab.open_log(nirlab.example("gcd.log.gz"))
    page = open_page([log[0], log[0].reopened(), nirlab.trace(loop(), PASSES)])
    press(page, "ArrowRight", step=next(i for i, s in enumerate(log[0]) if i and s.progress))
    expect(page.locator(".nl-tag")).to_have_text("inferred")
    expect(page.locator(".nl-column .nl-cell")).to_have_count(0)
    expect(page.locator(".nl-legend")).to_contain_text("does not record")
    page.get_by_label("Shader").select_option("2")
    expect(page.locator(".nl-step-name").last).to_have_text("index_ssa_defs")
    expect(page.locator(".nl-column .nl-cell").first).to_be_visible()


def test_faults_and_notices_are_shown(open_page):
    page = open_page("Hello, look at this:\n" + LOOP.replace("(%9, %4)", "(%9, %7)"))
    expect(page.locator(".nl-cfg .is-faulty")).to_contain_text("!@store_deref")
    expect(page.locator(".nl-note.is-error")).to_contain_text("does not dominate b5")
    page.locator(".nl-notices summary").click()
    expect(page.locator(".nl-notices")).to_contain_text("line")


def test_hostile_names_stay_text_in_the_page_and_in_saved_pictures(open_page):
    shader = nirlab.parse(LOOP.replace(" n (", f" {NASTY} (").replace("&n ", f"&{NASTY} "))
    shader.set_header(source=Source("glsl", NASTY, NASTY))
    shader.entrypoint.clone(NASTY)

    def hostile(shader):
        raise ValueError(NASTY)

    hostile.__name__ = hostile.__doc__ = NASTY
    page = open_page(shader, [hostile])
    press(page, "End", "j", step=1)
    for view in (".nl-source", ".nl-inspector", ".nl-sentence", ".nl-note", ".nl-pickers"):
        expect(page.locator(view)).to_contain_text(NASTY)
    page.locator(".nl-main").get_by_label("Save the graph").click()
    with page.expect_download() as saved:
        page.locator(".nl-main").get_by_role("button", name="SVG").click()
    picture = ElementTree.parse(saved.value.path()).getroot()
    assert "&</script><img" in "".join(picture.itertext())
    press(page, "l")
    expect(page.locator(".nl-listing")).to_contain_text(NASTY)
    assert page.evaluate("[window.hacked ?? 0, document.images.length]") == [0, 0]


def test_the_dominator_tree_saves_as_png(open_page):
    page = open_page(loop(), ())
    expect(page.locator(".nl-node")).to_have_count(7)
    page.locator(".nl-upper").get_by_label("Save the graph").click()
    with page.expect_download() as saved:
        page.locator(".nl-upper").get_by_role("button", name="PNG").click()
    assert saved.value.path().read_bytes().startswith(b"\x89PNG")


@needs_corpus
def test_a_large_shader_opens_folded_around_what_changed(open_page):
    page = open_page(CORPUS / "large/ssa.nir.gz", ["opt_cse"])
    press(page, "f")
    assert 0 < page.locator(".nl-cfg .nl-folded").count() < 100
    press(page, "ArrowRight", "n", *["+"] * 9, "n", step=1)
    expect(page.locator(".nl-cfg .nl-block.is-home")).to_be_in_viewport()
    press(page, "]")
    expect(page.locator(".nl")).not_to_have_class(has_class("is-waiting"))
    assert page.locator(".nl-cfg .nl-block").count() < 300  # Only what is in view is drawn.
