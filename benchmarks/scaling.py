"""What ten times the input costs, for each reader, analysis, pass, diff and export."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nirlab
from benchmarks.growth import ALLOWED, NOTICEABLE_BYTES, Job, measure_growth, measure_memory, report
from benchmarks.shapes import SHAPES, SIZES
from nirlab import Metadata, Shader
from nirlab.collector import without_collection
from nirlab.ir import Snapshot
from nirlab.passes import PASS_NAMES
from nirlab.tracing.diff import diff
from nirlab.tracing.matching import match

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


def job(operation: str, folder: Path) -> Job:
    def form(name: str) -> Snapshot:
        return nirlab.deserialize((folder / name).read_bytes()).snapshot()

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


@contextmanager
def _stored(shape: Callable[[int], Shader], stretch: float = 1) -> Iterator[list[Path]]:
    with TemporaryDirectory() as root:
        folders = [Path(root, str(size)) for size in SIZES]
        for size, folder in zip(SIZES, folders, strict=True):
            store_forms(shape(round(size * stretch)), folder)
        yield folders


def measure(shape: Callable[[int], Shader]) -> None:
    with _stored(shape) as folders:
        measured = {name: measure_growth(partial(job, name), folders) for name in OPERATIONS}
    report(shape.__name__, measured)
    peer = measure_growth(_linear_job, SIZES).time.ratio
    print(f"  beside a loop that only makes linked lists: {peer:.1f}", flush=True)
    over = {
        name: [[more / ratio, more]]
        for name, (_, (ratio, more)) in measured.items()
        if ratio > ALLOWED and more > NOTICEABLE_BYTES
    }
    # A dict doubles as it grows, so its memory is summed over sizes that span one doubling.
    for stretch in (2 ** (1 / 3), 2 ** (2 / 3)) if over else ():
        with _stored(shape, stretch) as folders:
            for name, peaks in over.items():
                peaks.append(measure_memory(partial(job, name), folders))
    for name, peaks in over.items():
        less, more = map(sum, zip(*peaks, strict=True))
        print(f"  memory of {name}, over three pairs of sizes: {more / less:.1f}", flush=True)


def main() -> None:
    for shape in SHAPES:
        measure(shape)
