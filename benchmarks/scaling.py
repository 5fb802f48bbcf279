"""What ten times the input costs, for each reader, analysis, pass, diff and export."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nirlab
from benchmarks import growth
from benchmarks.shapes import SHAPES, SIZES
from benchmarks.timing import Job
from nirlab import Metadata, Shader
from nirlab.collector import without_collection
from nirlab.ir import Snapshot
from nirlab.passes import PASS_NAMES
from nirlab.tracing.diff import diff
from nirlab.tracing.matching import match

type Shape = Callable[[int], Shader]

_ON_SHADERS: dict[str, Callable[[Shader], object]] = {
    "trace": nirlab.trace,
    "print": str,
    "validate": nirlab.validate,
    "clone": Shader.clone,
    "serialize": nirlab.serialize,
    **{str(flag): lambda s, f=flag: nirlab.require(s.entrypoint, f) for flag in Metadata.ALL},
    **{name: nirlab.get_pass(name) for name in PASS_NAMES},
}
OPERATIONS = ("parse", "deserialize", "diff", "match", "save", "load_trace", "export", *_ON_SHADERS)
# The form of the shader that an operation meets in a pipeline, where that is not SSA.
_FORMS = {
    **dict.fromkeys(
        ("trace", "lower_returns", "lower_vars_to_ssa", "remove_dead_variables"), "raw"
    ),
    "lower_regs_to_ssa": "registers",
}


def store_forms(shader: Shader, folder: Path) -> None:
    folder.mkdir()
    ssa = nirlab.trace(shader, "lower_vars_to_ssa,opt_dce").result
    registers = nirlab.trace(ssa, "convert_from_ssa").result
    for name, form in {"raw": shader, "ssa": ssa, "registers": registers}.items():
        (folder / name).write_bytes(nirlab.serialize(form))
    nirlab.trace(shader).save(folder / "trace")


@cache
def _read_form(folder: Path, name: str) -> Snapshot:
    return nirlab.deserialize((folder / name).read_bytes()).snapshot()


def job(operation: str, folder: Path) -> Job:
    form = partial(_read_form, folder)
    match operation:
        case "parse":
            return Job(partial(nirlab.parse, str(Shader(form("ssa")))))
        case "deserialize":
            return Job(partial(nirlab.deserialize, (folder / "ssa").read_bytes()))
        case "diff" | "match":
            return Job(partial(diff if operation == "diff" else match, form("raw"), form("ssa")))
        case "load_trace":
            return Job(partial(nirlab.load_trace, folder / "trace"))
        case "save":
            return Job(partial(nirlab.trace(Shader(form("raw"))).save, folder / "saved"))
        case "export":
            return Job(partial(nirlab.trace(Shader(form("raw"))).export, folder / "page.html"))
    return Job(_ON_SHADERS[operation], partial(Shader, form(_FORMS.get(operation, "ssa"))))


@without_collection()
def _link(size: int) -> object:
    chain: object = None
    for number in range(size):
        chain = [chain, [number], ([], [])]
    return chain


def _linear_job(size: int) -> Job:
    return Job(partial(_link, 4 * size))  # about as much memory as a shader and its records


_MAKERS = {name: partial(job, name) for name in OPERATIONS}


def _stored(shape: Shape, root: str, stretch: float = 1) -> list[Path]:
    sizes = [round(size * stretch) for size in SIZES]
    folders = [Path(root, f"{shape.__name__}-{size}") for size in sizes]
    for size, folder in zip(sizes, folders, strict=True):
        if not folder.exists():
            store_forms(shape(size), folder)
    return folders


def _time(shape: Shape, root: str) -> dict[str, growth.Cost]:
    folders = _stored(shape, root)
    times = {name: growth.measure_time(make, folders) for name, make in _MAKERS.items()}
    peer = growth.measure_time(_linear_job, SIZES).ratio
    lines = growth.summarize("time", times, growth.NOTICEABLE_SECONDS)
    lines.append(f"beside a loop that only makes linked lists: {peer:.1f}")
    print(shape.__name__, *lines, sep="\n  ", flush=True)
    return times


def _count(shape: Shape, times: dict[str, growth.Cost], root: str) -> list[str]:
    folders = _stored(shape, root)
    peaks = {name: [growth.measure_memory(make, folders)] for name, make in _MAKERS.items()}
    costs = {name: growth.Cost.of(pairs) for name, pairs in peaks.items()}
    lines = growth.recount(_MAKERS, folders, times)
    lines += growth.summarize("memory", costs, growth.NOTICEABLE_BYTES)
    # A dict doubles as it grows, so its memory is summed over sizes that span one doubling.
    for name in growth.misses(costs, growth.NOTICEABLE_BYTES):
        for stretch in (2 ** (1 / 3), 2 ** (2 / 3)):
            peaks[name].append(growth.measure_memory(_MAKERS[name], _stored(shape, root, stretch)))
        less, more = map(sum, zip(*peaks[name], strict=True))
        lines.append(f"memory of {name}, over three pairs of sizes: {more / less:.1f}")
    return [shape.__name__, *lines]


def main() -> None:
    with TemporaryDirectory() as root:
        times = [_time(shape, root) for shape in SHAPES]
        # Bytes and instructions do not depend on what else runs.
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            for lines in pool.map(partial(_count, root=root), SHAPES, times):
                print(*lines, sep="\n  ", flush=True)
