"""The explorer in real JupyterLab, from key press to paint, beside `dot -Tsvg`.

It needs Chromium and a system `dot`. The large shader and the log come from NIRLAB_CORPUS.
"""

import math
import os
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import nirlab
from nirlab.tracing.steps import Trace
from nirlab.ui import Explorer
from nirlab.ui.layout import to_dot
from tests.browser.driving import Notebook, chromium, jupyter_lab

VIEWPORT = {"width": 1280, "height": 900}
PAUSE_MS = 400  # between two key presses
_PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_FIRST_PICTURE = f"""async () => {{
    const start = performance.now(), count = document.querySelectorAll(".nl-cfg").length;
    jupyterapp.commands.execute("notebook:run-cell");
    while (!document.querySelectorAll(".nl-cfg")[count]?.querySelector(".nl-row")) {_PAINTED};
    {_PAINTED};
    return performance.now() - start;
}}"""
_PRESSES = f"""async (root, [key, most, pause]) => {{
    const times = [], place = () => `${{root.dataset.step}} ${{root.dataset.edit}}`;
    const atEnd = () => /^(\\d+) \\/ \\1$/.test(root.querySelector(".nl-position").textContent);
    while (times.length < most && (root.dataset.edit || !atEnd())) {{
        await new Promise((done) => setTimeout(done, pause));
        const start = performance.now(), before = place();
        root.dispatchEvent(new KeyboardEvent("keydown", {{ key }}));
        do {_PAINTED}; while (place() === before && !atEnd());
        times.push(performance.now() - start);
    }}
    return times;
}}"""
_BOXES = """() => {
    const cards = document.querySelectorAll(".nl-block:not(.is-leaving) .nl-card");
    const middle = ({ x, y, width }) => [x + width / 2, y];
    const entry = (card) => [card.dataset.id, middle(card.getBoundingClientRect())];
    return Object.fromEntries([...cards].map(entry));
}"""


def dot_milliseconds(path: Path) -> float:
    graph = Explorer(path, ()).graph()
    for _, _, data in graph.edges(data=True):
        data.clear()  # Labels on edges would make dot several times slower.
    lines = to_dot(graph).encode().splitlines()
    plain = b"\n".join(line for line in lines if b"ordering=" not in line)  # dot's own defaults
    start = perf_counter()
    subprocess.run(["dot", "-Tsvg"], input=plain, capture_output=True, check=True)
    return (perf_counter() - start) * 1000


def report(what: str, times: list[float], peer: float) -> None:
    middle, slow = statistics.median(times), sorted(times)[int(0.95 * (len(times) - 1) + 0.5)]
    print(
        f"  {what:24} median {middle:4.0f} ms, 95% within {slow:4.0f} ms, of {len(times):2}"
        f"; dot takes {peer / middle:.1f} times the median"
    )


def measure_widgets(notebook: Notebook, title: str, paths: list[Path]) -> None:
    peer = statistics.median(map(dot_milliseconds, paths))
    print(f"{title}: dot -Tsvg draws the CFG in {peer:.0f} ms")
    pooled: dict[str, list[float]] = {}
    for path in paths:
        for what, times in widget_times(notebook, path):
            pooled.setdefault(what, []).extend(times)
    for what, times in pooled.items():
        report(what, times, peer)


def widget_times(notebook: Notebook, path: Path) -> Iterator[tuple[str, list[float]]]:
    firsts = []
    for _ in range(3):
        notebook.command("notebook:clear-all-cell-outputs")
        cell = notebook.add(f"explorer = nirlab.explore({str(path)!r}); explorer")
        cell.scroll_into_view_if_needed()
        notebook.page.wait_for_timeout(1500)
        firsts.append(notebook.page.evaluate(_FIRST_PICTURE))
    yield "first picture", firsts
    root = cell.locator(".nl")
    root.scroll_into_view_if_needed()
    steps = ["ArrowRight", 40, PAUSE_MS]
    yield "steps, while passes run", root.evaluate(_PRESSES, steps)
    notebook.evaluate("explorer.trace")
    root.press("Home")
    notebook.page.wait_for_timeout(3000)
    yield "steps, afterwards", root.evaluate(_PRESSES, steps)
    busiest = "max(range(len(explorer.trace)), key=lambda i: len(explorer.trace[i].events))"
    notebook.run(f"explorer.step = {busiest}; explorer.edit = 0")
    root.scroll_into_view_if_needed()
    notebook.page.wait_for_selector('.nl[data-edit="0"]')
    yield "edits in a pass", root.evaluate(_PRESSES, ["ArrowRight", 25, PAUSE_MS // 2])


def block_moves(browser: Any, folder: Path, trace: Trace, engine: str) -> list[float | None]:
    """For each block in view that survives a pass, how far it moves; None if it leaves the view."""
    Explorer(trace, engine=engine).export(folder / "page.html")
    page = browser.new_page(viewport=VIEWPORT, reduced_motion="reduce")
    page.goto((folder / "page.html").as_uri())
    page.wait_for_selector(".nl-block")
    moves: list[float | None] = []
    for index, step in enumerate(trace):
        if index and step.progress:
            before = page.evaluate(_BOXES)
            page.keyboard.press("Shift+ArrowRight")
            page.wait_for_selector(f'.nl[data-step="{index}"]')
            after = page.evaluate(_BOXES)
            blocks = [b for impl in step.shader.impls for b in (*impl.blocks, impl.end_block)]
            for id in [str(block.id) for block in blocks if str(block.id) in before]:
                moves.append(math.dist(before[id], after[id]) if id in after else None)
    page.close()
    return moves


def measure_movement(browser: Any, folder: Path, what: str, traces: list[Trace]) -> None:
    """On screen, beside the same view of a fresh Graphviz layout."""
    print(f"A visible block that survives a pass, in {what}")
    for step in [step for trace in traces for step in trace if step.events]:
        step.events = ()  # The insides of the passes would only slow the export down.
    for engine in ("tree", "dot"):
        moves = [move for trace in traces for move in block_moves(browser, folder, trace, engine)]
        seen = [move for move in moves if move is not None]
        print(
            f"  {engine:4} moves {statistics.mean(seen):3.0f} px on average, median "
            f"{statistics.median(seen):3.0f}; of {len(moves)}, "
            f"{sum(move < 1 for move in seen) / len(moves):.0%} stay still and "
            f"{1 - len(seen) / len(moves):.0%} leave the view"
        )


def movement_samples(corpus: Path | None) -> Iterator[tuple[str, list[Trace]]]:
    names = ("collatz", "dead_loop", "early_return", "invariant", "unroll")
    yield "lessons", [nirlab.trace(nirlab.load(nirlab.example(f"{n}.nir"))) for n in names]
    yield "random shaders", [nirlab.trace(nirlab.random_shader(seed)) for seed in range(10, 16)]
    if corpus:
        names = ("gcd", "early_return", "swizzle", "unroll", "collatz_print_options")
        logs = [nirlab.open_log(corpus / f"logs/vk_{name}.log.gz") for name in names]
        yield "Mesa's logs", [max(log, key=len) for log in logs]


def measure_page(browser: Any, folder: Path, log: Path) -> None:
    path = folder / "log.html"
    trace = max((t for t in nirlab.open_log(log) if t.stage == "fragment"), key=len)
    start = perf_counter()
    nirlab.export(trace, path)
    written = perf_counter() - start
    page = browser.new_page(viewport=VIEWPORT)
    page.goto(path.as_uri(), wait_until="commit")
    page.wait_for_selector(".nl-row")
    opened = page.evaluate(f"async () => {{ {_PAINTED}; return performance.now(); }}")
    print(
        f"The page for {log.name}'s fragment shader ({len(trace)} steps): "
        f"{path.stat().st_size / 1e6:.1f} MB, written in {written:.1f} s, opens in {opened:.0f} ms"
    )
    page.close()


def main() -> None:
    corpus = Path(os.environ["NIRLAB_CORPUS"]) if os.environ.get("NIRLAB_CORPUS") else None
    lessons = sorted(nirlab.example("gcd.nir").parent.glob("*.nir"))
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        with jupyter_lab(folder) as server:
            notebook = Notebook(browser.new_page(viewport=VIEWPORT), server, folder / "a.ipynb")
            # Imports are paid once a kernel, and are not counted.
            notebook.run("import nirlab; nirlab.explore(nirlab.example('gcd.nir'))")
            notebook.page.wait_for_selector(".nl-row")
            measure_widgets(notebook, "The examples", lessons)
            if corpus:
                measure_widgets(notebook, "The large shader", [corpus / "large/ssa.nir.gz"])
            notebook.close()
        for what, traces in movement_samples(corpus):
            measure_movement(browser, folder, what, traces)
        if corpus:
            measure_page(browser, folder, corpus / "logs/gl_raymarch.log.gz")


if __name__ == "__main__":
    main()
