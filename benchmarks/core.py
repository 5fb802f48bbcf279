"""The core beside xDSL and ppci, the cost of recording, and the command's start-up."""

import io
import statistics
import sys
from typing import Any

import nirlab
from benchmarks.programs import Program, as_nir, as_ppci, as_xdsl, generate
from benchmarks.timing import allocated, seconds
from nirlab.passes.pipelines import Passes, plan, schedule

COLUMNS = ("parse", "print", "validate", "clone", "DCE", "CSE", "fold")
UNCHECKED = {"validate": False, "check_metadata": False, "check_progress": False}


def mesa_text(program: Program) -> str:
    """The program as Mesa would print it: numbered values, labelled blocks, comments."""
    shader = nirlab.parse(as_nir(program))
    for instr in shader.entrypoint.instrs:
        instr.set(notes=instr.notes._replace(name=""))
    return str(shader)


def time_nirlab(text: str, repeats: int) -> list[float]:
    def fresh() -> nirlab.Shader:
        return nirlab.parse(text)

    passes = [nirlab.get_pass(name) for name in ("opt_dce", "opt_cse", "opt_constant_folding")]
    on_shader = [str, nirlab.validate, nirlab.Shader.clone, *passes]
    return [seconds(fresh, repeats), *[seconds(work, repeats, fresh) for work in on_shader]]


def xdsl_context() -> Any:
    from xdsl.context import Context
    from xdsl.dialects import arith, builtin, func, scf

    context = Context()
    for dialect in (builtin.Builtin, arith.Arith, func.Func, scf.Scf):
        context.load_dialect(dialect)
    return context


def parse_xdsl(text: str) -> Any:
    from xdsl.parser import Parser

    return Parser(xdsl_context(), text).parse_module()


def time_xdsl(text: str, repeats: int) -> list[float]:
    from xdsl.transforms.common_subexpression_elimination import CommonSubexpressionEliminationPass
    from xdsl.transforms.constant_fold_interp import ConstantFoldInterpPass
    from xdsl.transforms.dead_code_elimination import DeadCodeEliminationPass

    module = parse_xdsl(text)
    passes = [
        DeadCodeEliminationPass(),
        CommonSubexpressionEliminationPass(),
        ConstantFoldInterpPass(),
    ]
    return [
        seconds(lambda: parse_xdsl(text), repeats),
        *[seconds(work, repeats) for work in (module.__str__, module.verify, module.clone)],
        *[
            seconds(lambda copy, p=p: p.apply(xdsl_context(), copy), repeats, module.clone)
            for p in passes
        ],
    ]


def compare_with_peers(size: int) -> None:
    from ppci.irutils import read_module

    program = generate(size)
    text, repeats = mesa_text(program), 5 if size <= 10_000 else 1
    count = sum(1 for _ in nirlab.parse(text).entrypoint.instrs)
    ours, theirs = time_nirlab(text, max(repeats, 3)), time_xdsl(as_xdsl(program), min(repeats, 3))
    ratios = [peer / own for own, peer in zip(ours, theirs, strict=True)]
    print(f"\n{f'{count:,} instructions':<24}", *[f"{column:>9}" for column in COLUMNS])
    for label, times in (("nirlab, us each", ours), ("xDSL, us each", theirs)):
        print(f"{label:<24}", *[f"{time / count * 1e6:9.2f}" for time in times])
    print(f"{'xDSL / nirlab':<24}", *[f"{ratio:9.1f}" for ratio in ratios])
    print(f"geometric mean: {statistics.geometric_mean(ratios):.1f}")
    flat = as_ppci(program)
    ppci = seconds(lambda: read_module(io.StringIO(flat)), repeats)
    print(f"parse, ppci / nirlab: {ppci / ours[0]:.1f}")
    if size == 10_000:
        own, _ = allocated(lambda: nirlab.parse(text))
        peer, _ = allocated(lambda: parse_xdsl(as_xdsl(program)))
        print(f"bytes an instruction: nirlab {own // count}, xDSL {peer // count}")


def run_unrecorded(shader: nirlab.Shader, passes: Passes) -> None:
    pending = schedule(plan(passes), lambda: sum(len(b.instrs) for b in shader.entrypoint.blocks))
    try:
        current = next(pending)
        while True:
            current = pending.send(current(shader))
    except StopIteration:
        pass


def measure_recording() -> None:
    text = mesa_text(generate(10_000))

    def fresh() -> nirlab.Shader:
        return nirlab.parse(text)

    bare = seconds(lambda shader: run_unrecorded(shader, "optimize"), 3, fresh)
    recorded = seconds(lambda shader: nirlab.trace(shader, "optimize", **UNCHECKED), 3, fresh)
    checked = seconds(lambda shader: nirlab.trace(shader, "optimize"), 3, fresh)
    print(f"\noptimize, recorded / unrecorded: {recorded / bare:.2f}")
    print(f"the same with every check after each pass: {checked / bare:.2f}")

    @nirlab.function_pass(preserves=nirlab.Metadata.NONE)
    def stir(impl: Any) -> None:
        """Change one instruction in a hundred, so that every step has something to store."""
        sums = [instr for instr in impl.instrs if instr.op in ("iadd", "isub")]
        for instr in sums[impl.journal.change_count % 47 :: 47]:
            instr.set(op="isub" if instr.op == "iadd" else "iadd")

    shader = fresh()
    held, _ = allocated(lambda: nirlab.trace(shader, [stir] * 200, **UNCHECKED))
    print(f"200 steps over 10,000 instructions, each with progress: {held / 1e6:.0f} MB")


def main() -> None:
    sys.setrecursionlimit(100_000)  # for the peers
    for size in (1_000, 10_000, 100_000):
        compare_with_peers(size)
    measure_recording()
