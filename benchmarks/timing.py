"""How every benchmark measures."""

import gc
import tracemalloc
from collections.abc import Callable
from functools import partial
from time import process_time
from typing import Any, NamedTuple


class Job(NamedTuple):
    work: Callable[..., object]
    fresh: Callable[[], Any] | None = None  # makes each run's argument, untimed

    def ready(self) -> Callable[[], object]:
        """One run."""
        return partial(self.work, self.fresh()) if self.fresh else self.work


def seconds(
    work: Callable[..., object], repeats: int = 3, fresh: Callable[[], Any] | None = None
) -> float:
    """The least processor time of some runs. `fresh` makes each run's argument, untimed."""
    times = []
    for _ in range(repeats):
        arguments = [fresh()] if fresh else []
        gc.collect()
        start = process_time()
        result = work(*arguments)
        times.append(process_time() - start)
        del result, arguments
    return min(times)


def allocated(work: Callable[[], object]) -> tuple[int, int]:
    """The bytes that the result of `work` holds on to, and the most that it needed."""
    gc.collect()
    tracemalloc.start()
    result = work()
    gc.collect()
    sizes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return sizes
