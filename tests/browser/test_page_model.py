"""The JavaScript's own logic against Python's, on random shaders."""

import json

import pytest

import nirlab
from benchmarks import shapes
from nirlab.ir.printer import format_operation
from nirlab.tracing.diff import diff
from nirlab.ui import facts
from nirlab.ui.bundle import STATIC, bundle
from nirlab.ui.frames import Framer
from nirlab.ui.opening import open_tracks
from nirlab.ui.session import Session


@pytest.fixture(scope="module")
def call(browser):
    """Calls a JavaScript function with the named modules' exports, and some data."""
    page = browser.new_page()
    names = "frame", "compare", "structure", "ranges"
    modules = {name: bundle(STATIC / f"{name}.js") for name in names}
    page.evaluate(
        """async (modules) => {
            for (const text of Object.values(modules)) {
                const url = URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
                Object.assign(window, await import(url));
            }
        }""",
        modules,
    )
    yield lambda code, data: page.evaluate(f"(it) => ({code})(JSON.parse(it))", json.dumps(data))
    page.close()


def session_of(seed):
    shader = shapes.wide_phis(14 * 20) if seed == "wide" else nirlab.random_shader(seed)
    session = Session(open_tracks(shader, "optimize, convert_from_ssa"))
    session.tracks[0].finish()
    return session, [i for i, step in enumerate(session.tracks[0].trace) if step.progress]


FIRST_WRONG_EDIT = """({ chunk, wanted }) => {
    const text = (frame) => JSON.stringify([...frame.places.keys()].map((id) => {
        const { label, succs, rows } = frame.blocks.get(id) ?? {};
        const row = frame.rows.get(id) ?? {};
        return [id, label, succs, rows, row.text, row.label, row.srcs, row.from];
    }));
    const start = Frame.from(chunk.frame);
    const isWrong = ([edit, frame]) =>
        text(start.patched(chunk.patches.slice(0, edit + 1))) !== text(Frame.from(frame));
    return wanted.find(isWrong)?.[0] ?? null;
}"""


@pytest.mark.parametrize("seed", range(4))
def test_patches_reach_the_frame_of_each_edit(call, seed):
    session, steps = session_of(seed)
    session.chunk_size = 1 << 20
    for step in steps:
        count = len(session.step(0, step).events)
        edits = sorted({*range(0, count, 1 + count // 12), count - 1})
        chunk = {"frame": session.frame(0, step - 1), **session.chunk(0, step, 0)}
        wanted = [[edit, Framer().frame(*session.moment(0, step, edit))] for edit in edits]
        wrong = call(FIRST_WRONG_EDIT, {"chunk": chunk, "wanted": wanted})
        assert wrong is None, session.step(0, step).edits[wrong]


@pytest.mark.parametrize("shape", [shapes.deep_decided_ifs, shapes.ladder_of_exits])
def test_moved_code_is_not_sent_again(call, shape):
    session = Session(open_tracks(shape(240), "opt_dead_cf, opt_if, opt_loop"))
    session.tracks[0].finish()
    session.chunk_size, moves = 1 << 20, 0
    for step in (1, 2, 3):
        edits = range(len(session.step(0, step).events))
        chunk = {"frame": session.frame(0, step - 1), **session.chunk(0, step, 0)}
        moves += sum(type(p["tree"][3]) is int for p in chunk["patches"] if "tree" in p)
        wanted = [[edit, Framer().frame(*session.moment(0, step, edit))] for edit in edits]
        assert call(FIRST_WRONG_EDIT, {"chunk": chunk, "wanted": wanted}) is None
    assert moves >= 5


def test_a_wide_phi_is_patched_a_source_at_a_time(call):
    session, steps = session_of("wide")
    session.chunk_size, singly = 1 << 20, 0
    for step in steps[1:]:
        chunk = {"frame": session.frame(0, step - 1), **session.chunk(0, step, 0)}
        edits = [edit for edit, patch in enumerate(chunk["patches"]) if "operands" in patch]
        singly += len(edits)
        wanted = [[edit, Framer().frame(*session.moment(0, step, edit))] for edit in edits[::3]]
        assert call(FIRST_WRONG_EDIT, {"chunk": chunk, "wanted": wanted}) is None
        impl, labels = session.function(0, step, None, None)
        phis = {i.id: format_operation(i, labels) for i in impl.instrs if i.kind == "phi"}
        texts = "(it) => [...Frame.from(it).rows].map(([id, { text }]) => [id, text])"
        assert phis.items() <= dict(call(texts, session.frame(0, step))).items()
    assert singly >= 3 * 20


@pytest.mark.parametrize("seed", [*range(4), "wide"])
def test_marks_agree_with_the_diff(call, seed):
    session, steps = session_of(seed)
    for old, new in zip([0, *steps], steps[1:], strict=False):
        found = diff(session.step(0, old).snapshot, session.step(0, new).snapshot)
        kinds = ("moved", "changed", "added", "removed")
        wanted = {id: kind for kind in kinds for id in getattr(found, kind)}
        frames = [session.frame(0, old), session.frame(0, new)]
        marks = call("(frames) => [...compare(...frames.map(Frame.from)).marks]", frames)
        assert dict(marks) == wanted


BARS = """(liveness) => liveness.blocks.map(([, entry, exit]) =>
    Array.from({ length: exit + 1 - entry }, (_, offset) => [
        barsAt(liveness, entry + offset).map((value) => value?.id ?? 0),
        pressureOf(liveness).pressure[entry + offset],
    ]))"""


@pytest.mark.parametrize("passes", ["optimize", "optimize, convert_from_ssa"])
def test_bars_do_not_depend_on_the_order_of_points(call, passes, monkeypatch):
    reordered = 0
    for seed in range(25):
        impl = nirlab.trace(nirlab.random_shader(seed), passes).result.entrypoint
        answers = []
        for most_gaps in (0, 1 << 30):
            monkeypatch.setattr("nirlab.analysis.liveness._MOST_GAPS", most_gaps)
            answers.append(facts.liveness(impl))
        reordered += answers[0]["blocks"] != answers[1]["blocks"]
        assert call(BARS, answers[0]) == call(BARS, answers[1]), seed
    assert reordered >= 10


FLAWS = """({ data, folding }) => {
    const frame = Frame.from(data), flaws = [];
    for (const fn of frame.functions) {
        const size = (id) => ({ w: 60 + ((id * 37) % 200), h: 26 + ((id * 53) % 90) });
        const { leaves, edges } = layOut(frame, fn, (id) => id % folding === 1, size);
        const hits = ([x0, y0], [x1, y1], { x, y, w, h }) =>
            Math.max(x0, x1) > x + 1 && Math.min(x0, x1) < x + w - 1 &&
            Math.max(y0, y1) > y + 1 && Math.min(y0, y1) < y + h - 1;
        for (const a of leaves) {
            const corners = [[a.x, a.y], [a.x + a.w, a.y + a.h]];
            if (leaves.some((b) => a !== b && hits(...corners, b))) flaws.push(`box ${a.id}`);
        }
        for (const { points, kind, from } of edges) {
            const crosses = (leaf) => points.slice(1).some((to, i) => hits(points[i], to, leaf));
            if (leaves.some(crosses)) flaws.push(`${kind} edge from ${from.id}`);
        }
        const count = frame.blocksOf(fn).flatMap((block) => block.succs).length;
        if (folding === 1 && count !== edges.length) flaws.push("an edge is missing");
    }
    return flaws;
}"""


def test_no_box_overlaps_and_no_edge_crosses_a_box(call):
    for seed in range(40):
        data = Framer().frame(nirlab.random_shader(seed))
        for folding in (1, 3):
            assert call(FLAWS, {"data": data, "folding": folding}) == [], (seed, folding)
