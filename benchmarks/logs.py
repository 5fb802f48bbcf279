"""Opening large logs, beside a plain loop over their lines; and how reading and matching grow.

With NIRLAB_CORPUS set, the corpus's logs are measured too.
"""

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
from benchmarks.growth import report
from benchmarks.timing import Job, seconds
from nirlab.files import read_bytes
from nirlab.tracing.logs import open_log, read_log
from nirlab.tracing.matching import match

_PEAK_MEMORY = """
import sys, nirlab
nirlab.open_log(sys.argv[1])[0].result
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def write_log(path: Path, sample: bytes, megabytes: int) -> None:
    """Copies of a real log, each with hashes of its own, as if there were many shaders."""
    with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as log:
        for copy in range((megabytes << 20) // len(sample) + 1):
            log.write(sample.replace(b"blake3: {0x", b"blake3: {0x%x" % copy))


def loop_over_lines(path: Path) -> None:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as lines:
        for _ in lines:
            pass


def measure_log(sample: Path, suffix: str, hashes: bool = True, megabytes: int = 200) -> None:
    text, repeats = read_bytes(sample), 3 if megabytes <= 200 else 1
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"large{suffix}")
        write_log(path, text if hashes else re.sub(rb"source_blake3: .*\n", b"", text), megabytes)
        plain = seconds(partial(loop_over_lines, path), repeats)
        ours = seconds(partial(open_log, path), repeats)
        log = open_log(path)
        sorting = seconds(lambda: log[0], 1)
        peak = int(subprocess.check_output([sys.executable, "-c", _PEAK_MEMORY, path])) >> 10
        print(
            f"{megabytes:,} MB of {sample.name} as {suffix}{'' if hashes else ', without hashes'}, "
            f"{len(log):,} shaders: opens in {ours:.2f} s, {ours / plain:.2f} times a line loop "
            f"({plain:.2f} s); {sorting:.2f} s more to sort for the picker; peak memory {peak} MB"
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
        if shape == "deep nesting" and number % 100 == 0:
            lines.append("if %c {")
            depth += 1
    return "\n".join([*lines, *"}" * (depth + 1)])


def in_old_syntax(text: str) -> str:
    text = re.sub(r"(?m)^(?=\d)", "vec1 ", text.replace("%c", "%999999999")).replace("%", "ssa_")
    text = text.replace("@load_subgroup_id", "intrinsic load_subgroup_id () ()")
    return text.replace("@", "intrinsic ")


def walk(text: str) -> object:
    return [step.snapshot for step in read_log(text)[0]]


def as_log(*dumps: str) -> str:
    header = "shader: MESA_SHADER_COMPUTE\nsource_blake3: {0x1}"
    return "nir_first\n" + "nir_next\n".join(f"{header}\n{dump}\n" for dump in dumps)


def job(name: str, shape: str, size: int) -> Job:
    texts = program(shape, size), program(shape, size, edited=True)
    if name == "old syntax":
        return Job(partial(nirlab.parse, in_old_syntax(texts[0])))
    if name == "match":
        return Job(partial(match, *[nirlab.parse(text).snapshot() for text in texts]))
    return Job(partial(walk, as_log(*texts, texts[0])))


def log_of_steps(count: int) -> str:
    return as_log(*[program("many blocks", 101, edited) for edited in (False, True)] * count)


def walking_job(count: int) -> Job:
    return Job(partial(walk, log_of_steps(count)))


def indexing_job(folder: str, count: int) -> Job:
    path = Path(folder, f"{count}.log")
    path.write_text(log_of_steps(count))
    return Job(partial(open_log, path))


def report_growth() -> None:
    shapes = "one block", "many blocks", "deep nesting", "one much-used value"
    for name in ("old syntax", "match", "three steps of a log"):
        report(name, {shape: partial(job, name, shape) for shape in shapes}, (5_000, 50_000))
    report("many steps", {"walking": walking_job}, (50, 500))
    with tempfile.TemporaryDirectory() as folder:
        report("many steps", {"indexing": partial(indexing_job, folder)}, (2_000, 20_000))


def main() -> None:
    samples = [Path(nirlab.example("gcd.log.gz"))]
    if corpus := os.environ.get("NIRLAB_CORPUS"):
        samples += [Path(corpus, "logs", f"gl_{name}.log.gz") for name in ("raymarch", "textured")]
    for sample in samples:
        measure_log(sample, ".log")
    measure_log(samples[0], ".log", hashes=False)
    measure_log(samples[-1], ".log.gz")
    measure_log(samples[-1], ".log.gz", megabytes=2048)
    report_growth()


if __name__ == "__main__":
    main()
