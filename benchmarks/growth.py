"""What ten times the input costs.

Each size of each job runs in a process of its own. In a shared one, new objects fill the holes that
other jobs left all over the heap, and the larger size alone pays for that in cache misses.

The two sizes are timed in turns, and the figure is the median of the rounds' ratios. The least time
of each would not do: on a shared machine, a short run finds a quiet moment more often than a long.
"""

import multiprocessing
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from benchmarks.instructions import instruction_ratios
from benchmarks.timing import Job, allocated, seconds

ALLOWED = 13
NOTICEABLE_SECONDS = 0.02  # Below this, a ratio is mostly noise.
NOTICEABLE_BYTES = 1 << 20
# Timing goes on until the rounds on one side of the goal lead by so many, after so many seconds.
_ENOUGH = ((5, 0), (2, 2), (0, 20))

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["nirlab.ui.page", "nirlab.checking", "nirlab.tracing.blame"])


type Maker = Callable[[Any], Job]  # takes a size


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


def measure_growth(make: Maker, sizes: Sequence[object]) -> Growth:
    """`make` runs in the process for each of the two sizes. Its jobs are then timed in turns."""
    with _workers(make, sizes) as workers:
        return Growth(_time_growth(workers), Cost.of([_peaks(workers)]))


def measure_time(make: Maker, sizes: Sequence[object]) -> Cost:
    with _workers(make, sizes) as workers:
        return _time_growth(workers)


def measure_memory(make: Maker, sizes: Sequence[object]) -> list[float]:
    with _workers(make, sizes) as workers:
        _round(workers)  # First use fills caches.
        return _peaks(workers)


@contextmanager
def _workers(make: Maker, sizes: Sequence[object]) -> Iterator[list[ProcessPoolExecutor]]:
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
        if rounds[-1][-1] < NOTICEABLE_SECONDS / 2:
            return Cost.of(rounds[-1:])
        lead = abs(sum(1 if more > ALLOWED * less else -1 for less, more in rounds))
        spent = sum(map(sum, rounds))
        if any(lead >= needed and spent >= time for needed, time in _ENOUGH):
            return Cost.of(rounds)


def _round(workers: list[ProcessPoolExecutor]) -> list[float]:
    return [worker.submit(_time).result() for worker in workers]


def _peaks(workers: list[ProcessPoolExecutor]) -> list[float]:
    return [peak.result() for peak in [worker.submit(_peak) for worker in workers]]


def report(title: str, makers: Mapping[str, Maker], sizes: Sequence[object]) -> None:
    measured = {name: measure_growth(make, sizes) for name, make in makers.items()}
    times = {name: growth.time for name, growth in measured.items()}
    lines = summarize("time", times, NOTICEABLE_SECONDS)
    lines += recount(makers, sizes, times)
    lines += summarize("memory", {name: g.memory for name, g in measured.items()}, NOTICEABLE_BYTES)
    print(title, *lines, sep="\n  ", flush=True)


def misses(costs: Mapping[str, Cost], noticeable: float) -> list[str]:
    return [
        name for name, cost in costs.items() if cost.ratio > ALLOWED and cost.larger > noticeable
    ]


def summarize(what: str, costs: Mapping[str, Cost], noticeable: float) -> list[str]:
    ratios = {name: cost.ratio for name, cost in costs.items() if cost.larger > noticeable}
    if not ratios:
        return []
    worst = max(ratios, key=ratios.__getitem__)
    over = ", ".join(f"{name} {ratios[name]:.1f}" for name in misses(costs, noticeable))
    return [
        f"{what}: median {median(ratios.values()):.1f}, at worst {ratios[worst]:.1f} ({worst}); "
        f"over {ALLOWED}, of {len(ratios)}: {over or 'none'}"
    ]


def recount(
    makers: Mapping[str, Maker], sizes: Sequence[object], times: Mapping[str, Cost]
) -> list[str]:
    """For each time that misses the goal, how the machine instructions grow."""
    if not (names := misses(times, NOTICEABLE_SECONDS)):
        return []
    if not shutil.which("valgrind"):
        return ["instructions: not counted, since Valgrind is not installed"]
    ratios = instruction_ratios([[partial(makers[name], size) for size in sizes] for name in names])
    counted = [f"{name} {ratio:.1f}" for name, ratio in zip(names, ratios, strict=True)]
    return [f"instructions: {', '.join(counted)}"]


_job: Job  # of this process


def _prepare(make: Maker, size: object) -> None:
    global _job
    _job = make(size)


def _time() -> float:
    return seconds(_job.work, 1, _job.fresh)


def _peak() -> int:
    return allocated(_job.ready())[1]
