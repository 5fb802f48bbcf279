"""What the view keeps of the kernel's answers."""

import pytest

from nirlab.ui.bundle import STATIC, bundle

_STEP_THROUGH = """([length, needed]) => {
    const link = new Link({ on() {}, get() {} }, null);
    for (let step = 0; step < 100; step++) {
        link.startAfresh();
        for (let back = 0; back < needed; back++) link.peek("liveness", step - back);
        link.keep(["liveness", step], {}, length);
    }
    return [...Array(100).keys()].filter((step) => link.known("liveness", step));
}"""


@pytest.mark.parametrize(
    ("length", "needed", "kept"), [(1e3, 2, 48), (50e6, 2, 4), (50e6, 7, 7), (500e6, 1, 1)]
)
def test_old_answers_go_when_many_or_long_but_never_while_drawn(browser, length, needed, kept):
    with browser.new_page() as page:
        script = f"{bundle(STATIC / 'link.js')}; window.Link = Link;"
        page.add_script_tag(content=script, type="module")
        page.wait_for_function("Boolean(window.Link)")
        assert page.evaluate(_STEP_THROUGH, [length, needed]) == list(range(100 - kept, 100))
