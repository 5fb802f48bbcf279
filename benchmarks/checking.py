"""`check` beside tracing the same shaders, `reduce` beside deleting lines, and how both grow."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import process_time

import nirlab
from benchmarks import shapes
from benchmarks.growth import report
from benchmarks.timing import Job, seconds
from nirlab import Builder, Cursor, Metadata, Shader, instr_pass
from nirlab.checking.checker import DEFAULT_SEEDS
from nirlab.checking.samples import FORMS, samples
from nirlab.ir import Instr


def trace_every_sample(name: str) -> None:
    for sample in samples(list(FORMS), range(DEFAULT_SEEDS)):
        nirlab.trace(Shader(sample.make()), name)


def has(op: str, shader: Shader) -> bool:
    return any(instr.op == op for impl in shader.impls for instr in impl.instrs)


def delete_lines(shader: Shader, predicate: Callable[[Shader], bool]) -> Shader:
    """Delta debugging on the text, as a reducer that knows nothing of NIR does it."""
    lines = str(shader).splitlines()
    length = len(lines)
    while length := length // 2:
        for start in reversed(range(0, len(lines), length)):
            fewer = lines[:start] + lines[start + length :]
            with suppress(nirlab.NirlabError):
                nirlab.validate(candidate := nirlab.parse("\n".join(fewer)))
                if predicate(candidate):
                    lines, shader = fewer, candidate
    return shader


@instr_pass(preserves=Metadata.CONTROL_FLOW)
def spoil_outputs(instr: Instr) -> None:
    if instr.op == "store_output":
        instr.srcs[0].set(Builder.before(instr).inot(instr.srcs[0].value))


def deep_nesting(size: int) -> Shader:
    """Ifs and loops in turn, 500 deep at the larger size. Unlike those in `shapes`, they end."""
    shader, b, value, var = shapes.start_with_sum()
    for depth in range(size // 40):
        for _ in range(12):
            b.store(var, b.iadd(b.load(var), value))
        with b.if_(b.ine(value, depth)) if depth % 2 else b.loop() as node:
            if depth % 2 == 0:
                b.jump("break")
        b.cursor = Cursor.before(node.bodies[0])
    b.cursor = Cursor.after(b.impl.body)
    shapes.output(b, b.load(var))
    return shader


def job(name: str, shape: Callable[[int], Shader], size: int) -> Job:
    raw = shape(size)
    ssa = nirlab.trace(raw, "lower_vars_to_ssa,opt_dce").result
    if name == "blame":
        spoiled = nirlab.trace(ssa, [spoil_outputs])
        assert nirlab.blame(spoiled).difference
        return Job(lambda: str(nirlab.blame(spoiled)))
    work: dict[str, Callable[[], object]] = {
        "run": partial(nirlab.run, raw, seed=0),
        "compare": partial(nirlab.compare, raw, ssa),
        "check": partial(nirlab.check, "lower_vars_to_ssa", [raw], forms=()),
        "reduce": partial(nirlab.reduce, ssa, partial(has, "store_output")),
    }
    return Job(work[name])


def main() -> None:
    trace_every_sample("opt_dce")  # The samples are made once for a process.
    print("| pass | check | tracing it on the same shaders | ratio |\n|---|---|---|---|")
    for name in ("opt_dce", "opt_algebraic", "opt_dead_cf", "lower_vars_to_ssa"):
        ours = seconds(partial(nirlab.check, name), 1)
        peer = seconds(partial(trace_every_sample, name), 1)
        print(f"| {name} | {ours:.2f} s | {peer:.2f} s | {ours / peer:.1f} |")

    print("\n| shader | reduce | deleting lines | times faster |\n|---|---|---|---|")
    for seed in range(3):
        shader, cells, times = nirlab.random_shader(seed, 30), [], []
        for shrink in (nirlab.reduce, delete_lines):
            start = process_time()
            small = shrink(shader, partial(has, "ixor"))
            times.append(process_time() - start)
            cells.append(f"{times[-1]:.2f} s, to {len(str(small).splitlines())} lines")
        lines = len(str(shader).splitlines())
        print(f"| {lines} lines | {' | '.join(cells)} | {times[1] / times[0]:.0f} |")

    print(f"\nThe cost of {shapes.SIZES[1]:,} instructions over that of {shapes.SIZES[0]:,}:")
    for shape in (
        shapes.one_huge_block,
        shapes.very_many_uses,
        shapes.many_blocks,
        deep_nesting,
    ):
        names = "run", "compare", "blame", "check", "reduce"
        report(shape.__name__, {name: partial(job, name, shape) for name in names}, shapes.SIZES)
