"""What the view asks the kernel, and what it keeps of the answers."""

import pytest

from nirlab.ui.bundle import STATIC, bundle
from nirlab.ui.opening import open_tracks
from nirlab.ui.session import Session
from tests.browser.samples import loop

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


# A store with one panel, and a kernel that answers only the first of each batch.
_ORDER_OF_QUESTIONS = """async (moves) => {
    let batch, receive;
    const model = {
        get: (name) => ({ track: 0, step: 0 })[name] ?? null,
        on: (event, listener) => event === "msg:custom" && (receive = listener),
        send: (questions) => (batch = questions),
        set() {},
        save_changes() {},
    };
    const store = new Store(model, { offline: false });
    store.views.push({ update: () => store.scene && store.analysis("liveness") });
    store.update();
    const asked = [];
    for (const step of moves) {
        store.go({ step });
        asked.length = 0;
        while (!asked.at(-1)?.startsWith(`liveness,0,${step}`)) {
            for (let waits = 0; !batch && waits < 500; waits++)
                await new Promise((done) => setTimeout(done, 10));
            const questions = batch;
            batch = null;
            asked.push(String(questions[0]));
            await receive(questions, [new TextEncoder().encode(await answer(questions[0]))]);
        }
    }
    return asked;
}"""


@pytest.mark.parametrize(("moves", "is_ahead"), [([0], False), ([0, 1], True), ([2, 1], False)])
def test_who_outruns_the_kernel_gets_the_next_picture_before_the_panels(browser, moves, is_ahead):
    session = Session(open_tracks(loop(), "opt_cse, opt_dce, index_ssa_defs"))
    session.tracks[0].finish()
    with browser.new_page() as page:
        page.expose_function("answer", lambda question: session.answer(question).decode())
        script = f"{bundle(STATIC / 'store.js')}; window.Store = Store;"
        page.add_script_tag(content=script, type="module")
        page.wait_for_function("Boolean(window.Store)")
        asked = page.evaluate(_ORDER_OF_QUESTIONS, moves)
    assert (f"frame,0,{moves[-1] + 1}" in asked) == is_ahead, asked
