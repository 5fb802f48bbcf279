"""`patch` has to leave what `put` would, whatever was there before."""

import pytest

from nirlab.ui.bundle import STATIC, bundle


@pytest.fixture
def page(browser):
    page = browser.new_page()
    names = "build, element, h, patch, put"
    script = f"{bundle(STATIC / 'sketches.js')}; Object.assign(window, {{ {names} }});"
    page.add_script_tag(content=script, type="module")
    page.wait_for_function("Boolean(window.patch)")
    yield page
    page.close()


def test_random_trees_get_the_new_markup_and_the_new_handlers(page):
    faults, reused = page.evaluate("""() => {
        let seed = 1, reused = 0;
        const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
        const trees = (depth) => Array.from({ length: pick([0, 1, 2, 4]) }, () => {
            if (!depth || pick([0, 0, 1])) return pick(["a", "<b>", "", null]);
            const attributes = {
                "data-id": pick([null, 1, 2]),
                class: pick([null, "x", "y"]),
                onclick: pick([null, () => {}]),
                ...pick([{}, { title: "t" }, { hidden: true }, { hidden: false }]),
                ...pick([{}, { style: { top: "1px" } }, { style: { left: pick(["1px", "2px"]) } }]),
            };
            return h(pick(["div", "span", "span.z"]), attributes, trees(depth - 1));
        });
        const all = (root) => [...root.querySelectorAll("*")];
        const patched = element("div"), faults = [];
        for (let round = 0; round < 2000; round++) {
            const sketches = trees(pick([1, 3])), before = new Set(all(patched));
            const fresh = put(element("div"), sketches);
            patch(patched, sketches);
            const handlers = all(fresh).map((node) => node.onclick);
            const hasHandlers = all(patched).every((node, i) => node.onclick === handlers[i]);
            for (const node of all(patched)) if (!node.style.length) node.removeAttribute("style");
            if (!patched.isEqualNode(fresh) || !hasHandlers) faults.push(fresh.innerHTML);
            reused += all(patched).filter((node) => before.has(node)).length;
        }
        return [faults, reused];
    }""")
    assert faults == []
    assert reused > 100


def test_a_focused_button_stays_only_while_it_is_the_same(page):
    focused = page.evaluate("""() => {
        const draw = (text) => patch(document.body, h("button", {}, text));
        draw("Step inside").firstChild.focus();
        const holderAfter = (text) => draw(text) && document.activeElement.tagName;
        return ["Step inside", "Step out"].map(holderAfter);
    }""")
    assert focused == ["BUTTON", "BODY"]


def test_an_element_follows_its_key_and_a_spare_one_is_reused_without_its_hover(page):
    found = page.evaluate("""() => {
        const list = element("div");
        const item = (id) => h("i", { "data-id": id });
        const draw = (...ids) => [...patch(list, ids.map(item)).children];
        const old = draw(1, 2, 3);
        old[0].classList.add("is-lit");
        return draw(4, 3, 5).map((node) => [old.indexOf(node), node.className]);
    }""")
    assert found == [[0, ""], [2, ""], [-1, ""]]
