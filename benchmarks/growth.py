"""What ten times the input costs.

Each size of each job runs in a process of its own. In a shared one, new objects fill the holes that
other jobs left all over the heap, and the larger size alone pays for that in cache misses.

The two sizes are timed in turns, and the figure is the median of the rounds' ratios. The least time
of each would not do: on a shared machine, a short run finds a quiet moment more often than a long.
"""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from benchmarks.timing import allocated, seconds

ALLOWED = 13
_NOTICEABLE_SECONDS = 0.02  # Below this, a ratio is mostly noise.
NOTICEABLE_BYTES = 1 << 20
# Timing goes on until the rounds on one side of the goal lead by so many, after so many seconds.
_ENOUGH = ((5, 0), (2, 2), (0, 20))

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["nirlab.ui.page", "nirlab.checking", "nirlab.tracing.blame"])


class Job(NamedTuple):
    work: Callable[..., object]
    fresh: Callable[[], Any] | None = None  # makes each run's argument, untimed


class Cost(NamedTuple):
    ratio: float
    larger: float

    @classmethod
    def of(cls, rounds: list[list[float]]) -> Cost:
        ratios = [more / (less or 1) for less, more in rounds]
        return cls(median(ratios), median(more for _, more in rounds))


class Growth(NamedTuple):
    time: Cost
    memory: Cost


def measure_growth(make: Callable[[Any], Job], sizes: Iterable[object]) -> Growth:
    """`make` runs in the process for each of the two sizes. Its jobs are then timed in turns."""
    with _workers(make, sizes) as workers:
        return Growth(_time_growth(workers), Cost.of([_peaks(workers)]))


def measure_memory(make: Callable[[Any], Job], sizes: Iterable[object]) -> list[float]:
    with _workers(make, sizes) as workers:
        _round(workers)  # First use fills caches.
        return _peaks(workers)


@contextmanager
def _workers(
    make: Callable[[Any], Job], sizes: Iterable[object]
) -> Iterator[list[ProcessPoolExecutor]]:
    with ExitStack() as stack:
        workers = [
            stack.enter_context(ProcessPoolExecutor(1, _PROCESSES, _prepare, (make, size)))
            for size in sizes
        ]
        for started in [worker.submit(int) for worker in workers]:
            started.result()
        yield workers


def _time_growth(workers: list[ProcessPoolExecutor]) -> Cost:
    _round(workers[:1])  # What first use costs would make the smaller size look slow.
    rounds: list[list[float]] = []
    while True:
        rounds.append(_round(workers))
        if rounds[-1][-1] < _NOTICEABLE_SECONDS / 2:
            return Cost.of(rounds[-1:])
        lead = abs(sum(1 if more > ALLOWED * less else -1 for less, more in rounds))
        spent = sum(map(sum, rounds))
        if any(lead >= needed and spent >= time for needed, time in _ENOUGH):
            return Cost.of(rounds)


def _round(workers: list[ProcessPoolExecutor]) -> list[float]:
    return [worker.submit(_time).result() for worker in workers]


def _peaks(workers: list[ProcessPoolExecutor]) -> list[float]:
    return [peak.result() for peak in [worker.submit(_peak) for worker in workers]]


def report(title: str, measured: Mapping[str, Growth]) -> None:
    print(title)
    _summarize("time", {name: g.time for name, g in measured.items()}, _NOTICEABLE_SECONDS)
    _summarize("memory", {name: g.memory for name, g in measured.items()}, NOTICEABLE_BYTES)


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
