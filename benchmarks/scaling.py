"""What ten times the input costs, on shapes that tend to make a compiler quadratic."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nirlab
from benchmarks.programs import as_nir, generate
from benchmarks.timing import allocated, seconds
from nirlab import Builder, Cursor, Metadata, Shader
from nirlab.passes import PASS_NAMES
from nirlab.tracing.diff import diff
from nirlab.tracing.matching import match

SIZES = 2_000, 20_000
ALLOWED = 13
_NOTICEABLE_SECONDS = 0.02  # Below this, a ratio is mostly noise.


def start() -> tuple[Shader, Builder, nirlab.ir.Value]:
    shader = Shader()
    b = Builder(Cursor.after(shader.new_function("main", entrypoint=True).body))
    return shader, b, b.intrinsic("load_subgroup_invocation", num_components=1)


def output(b: Builder, value: nirlab.ir.Value) -> None:
    b.intrinsic("store_output", value, b.const(0), indices={"base": 0, "wrmask": "x"})


def nested_three_deep(size: int) -> Shader:
    return nirlab.parse(as_nir(generate(size)))


def one_huge_block(size: int) -> Shader:
    shader, b, value = start()
    var = b.local("sum", "uint")
    for n in range(size // 6):
        b.store(var, b.iadd(value, n % 3))
        value = b.load(var)
    output(b, value)
    return shader


def very_many_uses(size: int) -> Shader:
    shader, b, value = start()
    copy = b.mov(value)
    for _ in range(size // 3):
        value = b.ixor(b.imul(copy, copy), b.iadd(value, copy))
    output(b, value)
    return shader


def many_blocks(size: int) -> Shader:
    """Ifs in a row that update a variable; every third is decided."""
    shader, b, value = start()
    var = b.local("sum", "uint")
    b.store(var, value)
    for n in range(size // 12):
        with b.if_(b.const(True) if n % 3 == 0 else b.ilt(b.load(var), n)):
            b.store(var, b.iadd(b.load(var), value))
    output(b, b.load(var))
    return shader


def many_exits(size: int) -> Shader:
    shader, b, value = start()
    var = b.local("sum", "uint")
    b.store(var, value)
    with b.loop():
        for _ in range(size // 10):
            b.store(var, b.imul(b.load(var), value))
            with b.if_(b.ilt(b.load(var), value)):
                b.jump("break")
    output(b, b.load(var))
    return shader


def deep_nesting(size: int) -> Shader:
    """Ifs and loops in turn, 500 deep at the larger size."""
    shader, b, value = start()
    var = b.local("sum", "uint")
    b.store(var, value)
    for depth in range(size // 40):
        for _ in range(6):
            b.store(var, b.imul(b.load(var), value))
        with b.if_(b.ilt(b.load(var), value)) if depth % 2 else b.loop() as node:
            if depth % 2 == 0:
                with b.if_(b.ilt(b.load(var), value)):
                    b.jump("break")
        b.cursor = Cursor.after(node.bodies[0])
    b.cursor = Cursor.after(b.impl.body)
    output(b, b.load(var))
    return shader


SHAPES = (nested_three_deep, one_huge_block, very_many_uses, many_blocks, many_exits, deep_nesting)


def costs(shader: Shader, page: Path) -> dict[str, float]:
    """Every reader, analysis and pass, each on the form that it meets in a pipeline."""
    raw = shader.snapshot()
    steps = nirlab.trace(shader, "lower_vars_to_ssa,opt_dce")
    ssa = steps[-1].snapshot
    regs = nirlab.trace(Shader(ssa), "convert_from_ssa")[-1].snapshot
    text, data = str(Shader(ssa)), nirlab.serialize(Shader(ssa))
    work: dict[str, Callable[[Shader], object]] = {
        "parse": lambda _: nirlab.parse(text),
        "deserialize": lambda _: nirlab.deserialize(data),
        "diff": lambda _: diff(raw, ssa),
        "match": lambda _: match(raw, ssa),
        "export": lambda _: nirlab.export(steps, page),
        "print": str,
        "validate": nirlab.validate,
        "clone": Shader.clone,
        "serialize": nirlab.serialize,
        **{
            str(flag): lambda s, flag=flag: nirlab.require(s.entrypoint, flag)
            for flag in Metadata.ALL
        },
        **{name: nirlab.get_pass(name) for name in PASS_NAMES},
    }
    inputs = {"lower_vars_to_ssa": raw, "remove_dead_variables": raw, "lower_regs_to_ssa": regs}
    return {
        name: seconds(do, 2, partial(Shader, inputs.get(name, ssa))) for name, do in work.items()
    }


def peak_memory(shader: Shader) -> int:
    return allocated(lambda: nirlab.trace(shader, "lower_vars_to_ssa,opt_dce,out_of_ssa"))[1]


def main() -> None:
    for shape in SHAPES:
        with TemporaryDirectory() as folder:
            small, large = (costs(shape(size), Path(folder, "page.html")) for size in SIZES)
        ratios = {
            name: large[name] / small[name] for name in large if large[name] > _NOTICEABLE_SECONDS
        }
        over = [f"{n} {r:.0f} ({large[n]:.2f} s)" for n, r in ratios.items() if r > ALLOWED]
        total = sum(large.values()) / sum(small.values())
        less, more = (peak_memory(shape(size)) for size in SIZES)
        print(f"{shape.__name__}: time {total:.1f}, memory {more / less:.1f}")
        print(f"  over {ALLOWED}: {', '.join(over) or 'none'}", flush=True)
