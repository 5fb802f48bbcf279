"""How many machine instructions a job runs, counted by Valgrind.

Unlike time, this does not depend on caches or on the host's load, so it tells work that grows from
memory that gets slower. It takes about 16 times as long as the job.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from benchmarks.timing import Job

_VALGRIND = "valgrind", "-q", "--tool=cachegrind", "--cache-sim=no", "--branch-sim=yes"


def instruction_ratios(pairs: Sequence[Sequence[Callable[[], Job]]]) -> list[float]:
    """For each pair of job makers, the second's instructions over the first's."""
    with TemporaryDirectory() as folder:
        command = [*_VALGRIND, f"--cachegrind-out-file={folder}/%p", f"--log-file={os.devnull}"]
        command += [sys.executable, "-m", "benchmarks.instructions", folder]
        output = subprocess.check_output(command, input=pickle.dumps(pairs))
    return [float(line) for line in output.split()]


def _fork(work: Callable[[], object]) -> int:
    if not (child := os.fork()):
        try:
            _kept = work()  # Freeing the result is not timed either.
            os._exit(0)
        finally:
            os._exit(1)
    if os.waitpid(child, 0)[1]:
        raise SystemExit("a job failed under Valgrind")
    return child


def _count(job: Job, folder: str) -> int:
    """A forked process starts with its parent's count, and writes its own as it ends."""
    work = job.ready()
    gc.collect()
    files = [Path(folder, str(_fork(each))) for each in (int, work)]
    idle, busy = (int(file.read_text().rpartition("summary:")[2].split()[0]) for file in files)
    return busy - idle


if __name__ == "__main__":
    tqdm.monitor_interval = 0  # Its thread would make forking unsafe.
    for smaller, larger in pickle.load(sys.stdin.buffer):
        (job := smaller()).ready()()  # First use imports, and fills caches.
        less, more = map(partial(_count, folder=sys.argv[1]), (job, larger()))
        print(more / less, flush=True)
