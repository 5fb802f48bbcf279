"""What ten times the input costs.

Each size of each job runs in a process of its own. In a shared one, new objects fill the holes that
other jobs left all over the heap, and the larger size alone pays for that in cache misses.
"""

import multiprocessing
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from benchmarks.timing import allocated, seconds

ALLOWED = 13
_NOTICEABLE_SECONDS = 0.02  # Below this, a ratio is mostly noise.
_NOTICEABLE_BYTES = 1 << 20
_FEWEST_ROUNDS, _MOST_ROUNDS, _PATIENCE_SECONDS = 2, 7, 2

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["nirlab.ui.page", "nirlab.checking", "nirlab.tracing.blame"])


class Job(NamedTuple):
    work: Callable[..., object]
    fresh: Callable[[], Any] | None = None  # makes each run's argument, untimed


class Cost(NamedTuple):
    ratio: float
    larger: float


class Growth(NamedTuple):
    time: Cost
    memory: Cost


def measure_growth(make: Callable[[Any], Job], sizes: Iterable[object]) -> Growth:
    """`make` runs in the process for each of the two sizes. Its jobs are then timed in turns."""
    with ExitStack() as stack:
        workers = [
            stack.enter_context(ProcessPoolExecutor(1, _PROCESSES, _prepare, (make, size)))
            for size in sizes
        ]
        for started in [worker.submit(int) for worker in workers]:
            started.result()
        rounds: list[list[float]] = []
        while len(rounds) < _FEWEST_ROUNDS or (
            len(rounds) < _MOST_ROUNDS and sum(map(sum, rounds)) < _PATIENCE_SECONDS
        ):
            rounds.append([worker.submit(_time).result() for worker in workers])
        peaks = [peak.result() for peak in [worker.submit(_peak) for worker in workers]]
    times = map(min, zip(*rounds, strict=True))
    return Growth(*[Cost(more / (less or 1), more) for less, more in (times, peaks)])


def report(title: str, measured: Mapping[str, Growth]) -> None:
    print(title)
    _summarize("time", {name: g.time for name, g in measured.items()}, _NOTICEABLE_SECONDS)
    _summarize("memory", {name: g.memory for name, g in measured.items()}, _NOTICEABLE_BYTES)


def _summarize(what: str, costs: Mapping[str, Cost], noticeable: float) -> None:
    ratios = {name: cost.ratio for name, cost in costs.items() if cost.larger > noticeable}
    if not ratios:
        return
    worst = max(ratios, key=ratios.__getitem__)
    over = ", ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items() if ratio > ALLOWED)
    print(
        f"  {what}: median {median(ratios.values()):.1f}, at worst {ratios[worst]:.1f} ({worst}); "
        f"over {ALLOWED}, of {len(ratios)}: {over or 'none'}",
        flush=True,
    )


_job: Job  # of this process


def _prepare(make: Callable[[Any], Job], size: object) -> None:
    global _job
    _job = make(size)


def _time() -> float:
    return seconds(_job.work, 1, _job.fresh)


def _peak() -> int:
    return allocated(partial(_job.work, _job.fresh()) if _job.fresh else _job.work)[1]
