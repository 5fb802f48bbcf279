"""`nirlab opt` on small files, beside importing NumPy. NIRLAB_CORPUS adds the corpus's."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

import nirlab
from nirlab.files import read_bytes

ALLOWED = 1.5
_MOST_LINES = 300
# An installed package has its bytecode, whatever this shell says about writing any.
_ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}


def cost(*command: str | Path) -> float:
    start = perf_counter()
    subprocess.run(command, check=True, env=_ENVIRONMENT, stdout=subprocess.DEVNULL)
    return perf_counter() - start


def measure(title: str, paths: dict[str, Path]) -> None:
    program, ratios, slowest = Path(sys.executable).with_name("nirlab"), {}, 0.0
    for name, path in paths.items():
        pairs = [
            (cost(program, "opt", path), cost(sys.executable, "-c", "import numpy"))
            for _ in range(21)
        ]
        ours, numpy = map(median, zip(*pairs, strict=True))
        ratios[name], slowest = ours / numpy, max(slowest, ours)
    over = ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items() if ratio > ALLOWED)
    print(
        f"{len(paths)} {title}: median {median(ratios.values()):.2f} times, at worst "
        f"{max(ratios.values()):.2f} and {slowest * 1e3:.0f} ms; over {ALLOWED}: {over or 'none'}"
    )


def main() -> None:
    examples = sorted(nirlab.example("gcd.nir").parent.glob("*.nir"))
    measure("examples", {path.stem: path for path in examples})
    if corpus := os.environ.get("NIRLAB_CORPUS"):
        paths = sorted(Path(corpus).glob("shaders/*/raw.nir*"))
        small = [path for path in paths if read_bytes(path).count(b"\n") <= _MOST_LINES]
        measure("shaders of the corpus", {path.parent.name: path for path in small})
