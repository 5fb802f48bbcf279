"""What ten times the input costs, for each reader, analysis, pass, diff and export."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import nirlab
from benchmarks.shapes import SHAPES, SIZES
from benchmarks.timing import allocated, seconds
from nirlab import Metadata, Shader
from nirlab.collector import without_collection
from nirlab.passes import PASS_NAMES
from nirlab.tracing.diff import diff
from nirlab.tracing.matching import match

ALLOWED = 13
_NOTICEABLE_SECONDS = 0.02  # Below this, a ratio is mostly noise.
_NOTICEABLE_BYTES = 1 << 20
_ROUNDS, _PATIENCE_SECONDS = 3, 3

Job = tuple[Callable[[Shader], object], Callable[[], Shader]]  # the work, and what makes its input


def jobs(shader: Shader, folder: Path) -> dict[str, Job]:
    """Each operation, on the form of the shader that it meets in a pipeline."""
    folder.mkdir()
    raw = shader.snapshot()
    ssa = nirlab.trace(shader, "lower_vars_to_ssa,opt_dce")[-1].snapshot
    regs = nirlab.trace(Shader(ssa), "convert_from_ssa")[-1].snapshot
    text, data = str(Shader(ssa)), nirlab.serialize(Shader(ssa))
    optimized = nirlab.trace(shader)
    optimized.save(folder / "trace")

    def export(_: Shader) -> None:
        optimized.export(folder / "page.html")
        for step in optimized:
            vars(step).pop("edits", None)  # The next run has to put them in words too.

    work: dict[str, Callable[[Shader], object]] = {
        "parse": lambda _: nirlab.parse(text),
        "deserialize": lambda _: nirlab.deserialize(data),
        "diff": lambda _: diff(raw, ssa),
        "match": lambda _: match(raw, ssa),
        "save": lambda _: optimized.save(folder / "trace"),
        "load_trace": lambda _: nirlab.load_trace(folder / "trace"),
        "export": export,
        "trace": nirlab.trace,
        "print": str,
        "validate": nirlab.validate,
        "clone": Shader.clone,
        "serialize": nirlab.serialize,
        **{str(flag): lambda s, f=flag: nirlab.require(s.entrypoint, f) for flag in Metadata.ALL},
        **{name: nirlab.get_pass(name) for name in PASS_NAMES},
    }
    inputs = dict.fromkeys(("trace", "lower_vars_to_ssa", "remove_dead_variables"), raw)
    inputs["lower_regs_to_ssa"] = regs
    return {name: (do, partial(Shader, inputs.get(name, ssa))) for name, do in work.items()}


def time_ratio(small: Job, large: Job) -> tuple[float, float]:
    """The ratio of the best times, taken in turns; and the larger time."""
    rounds: list[tuple[float, float]] = []
    while len(rounds) < _ROUNDS and sum(map(sum, rounds)) < _PATIENCE_SECONDS:
        rounds.append((seconds(small[0], 1, small[1]), seconds(large[0], 1, large[1])))
    less, more = map(min, zip(*rounds, strict=True))
    return more / less, more


def memory_ratio(small: Job, large: Job) -> tuple[float, int]:
    less, more = (allocated(partial(do, make()))[1] for do, make in (small, large))
    return more / max(less, 1), more


def report(what: str, measured: dict[str, tuple[float, float]], noticeable: float) -> None:
    ratios = {name: ratio for name, (ratio, cost) in measured.items() if cost > noticeable}
    worst = max(ratios, key=ratios.__getitem__)
    over = ", ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items() if ratio > ALLOWED)
    print(
        f"  {what}: median {median(ratios.values()):.1f}, at worst {ratios[worst]:.1f} ({worst}); "
        f"over {ALLOWED}, of {len(ratios)}: {over or 'none'}",
        flush=True,
    )


def measure(shape: Callable[[int], Shader]) -> None:
    with TemporaryDirectory() as folder:
        small, large = (jobs(shape(size), Path(folder, str(size))) for size in SIZES)
        print(shape.__name__)
        times = {name: time_ratio(small[name], large[name]) for name in large}
        report("time", times, _NOTICEABLE_SECONDS)
        memory = {name: memory_ratio(small[name], large[name]) for name in large}
        report("memory", memory, _NOTICEABLE_BYTES)


@without_collection()
def plain_objects(size: int) -> object:
    """The peer: linear work in about the memory of a shader, so caches alone decide its ratio."""
    return [{"id": n, "name": str(n), "srcs": [[n], [n]], "uses": [(n, n)]} for n in range(size)]


def main() -> None:
    less, more = (seconds(partial(plain_objects, size), 20) for size in SIZES)
    print(f"making plain Python objects: {more / less:.1f}")
    for shape in SHAPES:
        measure(shape)
