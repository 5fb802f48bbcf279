"""`patch` has to leave what `put` would, whatever was there before."""

import pytest

from nirlab.ui.bundle import STATIC, bundle


@pytest.fixture
def page(browser):
    page = browser.new_page()
    for name, exports in (("dom.js", "h, put"), ("patching.js", "patch")):
        script = f"{bundle(STATIC / name)}; Object.assign(window, {{ {exports} }});"
        page.add_script_tag(content=script, type="module")
    page.wait_for_function("Boolean(window.h && window.patch)")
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
            };
            return h(pick(["div", "span"]), attributes, trees(depth - 1));
        });
        const all = (root) => [...root.querySelectorAll("*")];
        const patched = h("div"), faults = [];
        for (let round = 0; round < 2000; round++) {
            const fresh = put(h("div"), trees(pick([1, 3]))), before = new Set(all(patched));
            const markup = fresh.innerHTML, handlers = all(fresh).map((node) => node.onclick);
            patch(patched, [...fresh.childNodes]);
            const hasHandlers = all(patched).every((node, i) => node.onclick === handlers[i]);
            if (patched.innerHTML !== markup || !hasHandlers) faults.push(markup);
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
