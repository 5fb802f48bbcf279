"""The interpreter beside plain Python and NumPy, and blame beside reading the same log."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import nirlab
from benchmarks.timing import seconds
from nirlab.interpreter import run
from nirlab.ir.semantics import Array
from nirlab.tracing.blame import blame
from nirlab.tracing.logs import open_log


def gcd_in_python(src: Array, count: int) -> list[int]:
    numbers, results = src.tolist(), []
    for index in range(count):
        a, b = numbers[index] + 1, numbers[index + 16] + 1
        while b:
            a, b = b, a % b
        results.append(a)
    return results


def read_every_step(path: Path) -> None:
    for trace in open_log(path):
        if not trace.is_internal:
            for step in trace:
                if step.progress:
                    _ = step.faults


def beside(
    label: str, ours: Callable[[], object], peer: Callable[[], object], repeats: int
) -> None:
    mine, theirs = seconds(ours, repeats), seconds(peer, repeats)
    print(f"| {label} | {mine * 1e3:,.1f} ms | {theirs * 1e3:,.2f} ms | {mine / theirs:.1f} |")


def main() -> None:
    gcd = nirlab.trace(nirlab.load(nirlab.example("gcd.nir")), "optimize").result
    print("| gcd | nirlab.run | a Python loop | ratio |\n|---|---|---|---|")
    for count in (8, 512, 32_768, 524_288):
        src = np.random.default_rng(0).integers(0, 1 << 30, count + 16, np.uint32)
        ours = partial(run, gcd, {0: src, 1: np.zeros(count, np.uint32)}, count // 8)
        assert ours().buffers[1].tolist() == gcd_in_python(src, count)
        beside(f"{count:,} invocations", ours, partial(gcd_in_python, src, count), 3)

    logs = [Path(nirlab.example("gcd.log.gz"))]
    if corpus := os.environ.get("NIRLAB_CORPUS"):
        names = ("vk_sort", "vk_random_04", "gl_textured", "gl_raymarch")
        logs += [Path(corpus, "logs", f"{name}.log.gz") for name in names]
    print("\n| log | blame | reading and validating it | ratio |\n|---|---|---|---|")
    for path in logs:
        beside(path.name, partial(blame, path), partial(read_every_step, path), 1)
