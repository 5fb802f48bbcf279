"""What ten times the input costs.

Each size of each job runs in a process of its own. In a shared one, new objects fill the holes that
other jobs left all over the heap, and the larger size alone pays for that in cache misses.

A time that is over the goal gets more rounds, with the processor's caches both as they are and
emptied. The smaller size fits in them and the larger does not, which says nothing of the algorithm.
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
_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 7
_PATIENCE_SECONDS, _PATIENCE_WHEN_OVER = 2, 8
_MORE_THAN_THE_CACHES = 128 << 20

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["nirlab.ui.page", "nirlab.checking", "nirlab.tracing.blame"])


class Job(NamedTuple):
    work: Callable[..., object]
    fresh: Callable[[], Any] | None = None  # makes each run's argument, untimed


class Cost(NamedTuple):
    ratio: float
    larger: float
    cold_ratio: float | None = None  # with empty caches

    @classmethod
    def least(cls, rounds: list[list[float]]) -> Cost:
        less, more = map(min, zip(*rounds, strict=True))
        return cls(more / (less or 1), more)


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
        time = _time_growth(workers)
        peaks = [peak.result() for peak in [worker.submit(_peak) for worker in workers]]
    return Growth(time, Cost.least([peaks]))


def _time_growth(workers: list[ProcessPoolExecutor]) -> Cost:
    rounds = _rounds(workers, _PATIENCE_SECONDS)
    first = Cost.least(rounds)
    if first.ratio <= ALLOWED or first.larger < _NOTICEABLE_SECONDS:
        return first
    time = Cost.least(rounds + _rounds(workers, _PATIENCE_WHEN_OVER))
    if time.ratio <= ALLOWED:
        return time
    cold = Cost.least(_rounds(workers, _PATIENCE_WHEN_OVER, cold=True))
    return time._replace(cold_ratio=cold.ratio)


def _rounds(
    workers: list[ProcessPoolExecutor], patience: float, cold: bool = False
) -> list[list[float]]:
    rounds: list[list[float]] = []
    while len(rounds) < _MOST_ROUNDS:
        rounds.append([worker.submit(_time, cold).result() for worker in workers])
        if rounds[-1][-1] < _NOTICEABLE_SECONDS:
            break
        if len(rounds) >= _FEWEST_ROUNDS and sum(map(sum, rounds)) > patience:
            break
    return rounds


def report(title: str, measured: Mapping[str, Growth]) -> None:
    print(title)
    _summarize("time", {name: g.time for name, g in measured.items()}, _NOTICEABLE_SECONDS)
    _summarize("memory", {name: g.memory for name, g in measured.items()}, _NOTICEABLE_BYTES)


def _summarize(what: str, costs: Mapping[str, Cost], noticeable: float) -> None:
    ratios = {name: cost.ratio for name, cost in costs.items() if cost.larger > noticeable}
    if not ratios:
        return
    worst = max(ratios, key=ratios.__getitem__)
    over = ", ".join(_describe(name, costs[name]) for name in ratios if ratios[name] > ALLOWED)
    print(
        f"  {what}: median {median(ratios.values()):.1f}, at worst {ratios[worst]:.1f} ({worst}); "
        f"over {ALLOWED}, of {len(ratios)}: {over or 'none'}",
        flush=True,
    )


def _describe(name: str, cost: Cost) -> str:
    cold = f" ({cost.cold_ratio:.1f} cold)" if cost.cold_ratio else ""
    return f"{name} {cost.ratio:.1f}{cold}"


_job: Job  # of this process


def _prepare(make: Callable[[Any], Job], size: object) -> None:
    global _job
    _job = make(size)


def _time(cold: bool) -> float:
    return seconds(_job.work, 1, _job.fresh, _empty_caches if cold else None)


def _empty_caches() -> None:
    (b"x" * _MORE_THAN_THE_CACHES).find(b"y")


def _peak() -> int:
    return allocated(partial(_job.work, _job.fresh()) if _job.fresh else _job.work)[1]
