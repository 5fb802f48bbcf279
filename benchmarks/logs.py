"""Opening large logs, beside a plain loop over their lines; and how reading and matching grow.

With NIRLAB_CORPUS set, the corpus's logs are measured too.
"""

from __future__ import annotations

import gzip
import os
import random
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import nirlab
from benchmarks.timing import seconds
from nirlab.files import read_bytes
from nirlab.tracing.logs import open_log
from nirlab.tracing.matching import match

LOG_BYTES = 200 << 20
_PEAK_MEMORY = """
import sys, nirlab
nirlab.open_log(sys.argv[1])[0].result
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def write_log(path: Path, sample: bytes) -> None:
    """Copies of a real log, each with hashes of its own, as if there were many shaders."""
    with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as log:
        for copy in range(LOG_BYTES // len(sample) + 1):
            log.write(sample.replace(b"blake3: {0x", b"blake3: {0x%x" % copy))


def loop_over_lines(path: Path) -> None:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as lines:
        for _ in lines:
            pass


def measure_log(sample: Path, suffix: str, hashes: bool = True) -> None:
    text = read_bytes(sample)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"large{suffix}")
        write_log(path, text if hashes else re.sub(rb"source_blake3: .*\n", b"", text))
        plain, ours = seconds(partial(loop_over_lines, path)), seconds(partial(open_log, path))
        listed = seconds(lambda: open_log(path)[0])
        peak = int(subprocess.check_output([sys.executable, "-c", _PEAK_MEMORY, path])) >> 10
        print(
            f"200 MB of {sample.name} as {suffix}{'' if hashes else ', without hashes'}, "
            f"{len(open_log(path)):,} shaders: opens in "
            f"{ours:.2f} s, {ours / plain:.2f} times a line loop ({plain:.2f} s); sorted for the "
            f"picker in {listed:.2f} s, {listed / plain:.2f} times; peak memory {peak} MB"
        )


def program(shape: str, size: int, edited: bool = False) -> str:
    """About `size` instructions. The edited one has another opcode in every hundredth."""
    choose = random.Random(size)
    lines = ["impl main {", "32 %0 = @load_subgroup_id", "1 %c = ine %0, %0"]
    depth = 0
    for number in range(1, size):
        op = choose.choice(["iadd", "imul", "ixor", "iand"])
        earlier = (
            0 if shape == "one much-used value" else choose.randrange(max(number - 9, 0), number)
        )
        lines.append(f"32 %{number} = {op} %{number - 1}, %{earlier}")
        if edited and number % 100 == 0:
            lines[-1] = lines[-1].replace(op, "ior")
        if shape == "many blocks" and number % 4 == 0:
            lines += ["if %c {", f"@store_shared (%{number}, %0) (base=0, wrmask=x)", "}"]
        if shape == "deep nesting" and number % 200 == 0:
            lines.append("if %c {")
            depth += 1
    return "\n".join([*lines, *"}" * (depth + 1)])


def measure_growth(shape: str) -> None:
    rows = []
    for size in (10_000, 100_000):
        before, after = nirlab.parse(program(shape, size)), nirlab.parse(program(shape, size, True))
        count = sum(len(block.instrs) for block in before.entrypoint.blocks)
        parsing = seconds(partial(nirlab.parse, str(before)))
        matching = seconds(partial(match, before.snapshot(), after.snapshot()))
        rows.append((parsing, matching, count))
    (parsing, matching, count), large = rows
    print(
        f"{shape}: parse {parsing / count * 1e6:.1f} µs an instruction, {large[0] / parsing:.1f} "
        f"times as long for ten times the size; match {matching / count * 1e6:.1f} µs, "
        f"{large[1] / matching:.1f} times"
    )


def main() -> None:
    samples = [Path(nirlab.example("gcd.log.gz"))]
    if corpus := os.environ.get("NIRLAB_CORPUS"):
        samples += [Path(corpus, "logs", f"gl_{name}.log.gz") for name in ("raymarch", "textured")]
    for sample in samples:
        measure_log(sample, ".log")
    measure_log(samples[0], ".log", hashes=False)
    measure_log(samples[-1], ".log.gz")
    for shape in ("one block", "many blocks", "deep nesting", "one much-used value"):
        measure_growth(shape)


if __name__ == "__main__":
    main()
