"""What `optimize` leaves of each corpus shader, beside what Mesa's loop leaves."""

import os
from pathlib import Path

import nirlab


def size(shader: nirlab.Shader) -> tuple[int, int]:
    impls = shader.impls
    return sum(len(list(impl.instrs)) for impl in impls), sum(len(impl.loops) for impl in impls)


def sizes(corpus: Path) -> dict[str, tuple[int, ...]]:
    """For each shader and in total: our instructions and loops, then Mesa's."""
    rows: dict[str, tuple[int, ...]] = {}
    for folder in sorted((corpus / "shaders").iterdir()):
        ours = nirlab.trace(nirlab.load(folder / "raw.nir"), validate=False).result
        rows[folder.name] = *size(ours), *size(nirlab.load(folder / "opt.nir"))
    return {**rows, "total": tuple(map(sum, zip(*rows.values(), strict=True)))}


def main() -> None:
    if "NIRLAB_CORPUS" not in os.environ:
        print("skipped: NIRLAB_CORPUS is not set")
        return
    print(f"{'':14}{'instructions':>16}{'Mesa':>6}{'ratio':>7}{'loops':>7}{'Mesa':>6}")
    for name, (ours, loops, mesa, mesa_loops) in sizes(Path(os.environ["NIRLAB_CORPUS"])).items():
        print(f"{name:14}{ours:16}{mesa:6}{ours / mesa:7.2f}{loops:7}{mesa_loops:6}")
