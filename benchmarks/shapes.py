"""Shaders of about `size` instructions, in shapes that tend to make a compiler quadratic."""

from contextlib import nullcontext

import nirlab
from benchmarks.programs import as_nir, generate
from nirlab import Builder, Cursor, Shader

SIZES = 2_000, 20_000


def start() -> tuple[Shader, Builder, nirlab.ir.Value]:
    shader = Shader()
    b = Builder(Cursor.after(shader.new_function("main", entrypoint=True).body))
    return shader, b, b.intrinsic("load_subgroup_invocation", num_components=1)


def start_with_sum() -> tuple[Shader, Builder, nirlab.ir.Value, nirlab.ir.Variable]:
    shader, b, value = start()
    var = b.local("sum", "uint")
    b.store(var, value)
    return shader, b, value, var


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
    shader, b, value, var = start_with_sum()
    for n in range(size // 12):
        with b.if_(b.const(True) if n % 3 == 0 else b.ilt(b.load(var), n)):
            b.store(var, b.iadd(b.load(var), value))
    output(b, b.load(var))
    return shader


def many_exits(size: int) -> Shader:
    shader, b, value, var = start_with_sum()
    with b.loop():
        for _ in range(size // 10):
            b.store(var, b.imul(b.load(var), value))
            with b.if_(b.ilt(b.load(var), value)):
                b.jump("break")
    output(b, b.load(var))
    return shader


def deep_nesting(size: int) -> Shader:
    """Ifs and loops in turn, 500 deep at the larger size."""
    shader, b, value, var = start_with_sum()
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


def many_variables(size: int) -> Shader:
    """All start from one value, and all are carried round one loop."""
    shader, b, value = start()
    variables = [b.local(f"v{n}", "uint") for n in range(size // 12)]
    for var in variables:
        b.store(var, value)
    with b.loop():
        with b.if_(b.ilt(b.load(variables[0]), value)):
            b.jump("break")
        for var in variables:
            b.store(var, b.imul(b.load(var), value))
    for var in variables:
        output(b, b.load(var))
    return shader


def many_functions(size: int) -> Shader:
    shader, b, _ = start()
    for n in range(size // 10):
        callee = shader.new_function(f"f{n}")
        result = shader.new_variable(f"result{n}", "uint", "shader_temp")
        inner = Builder(Cursor.after(callee.body))
        inner.store(result, inner.iadd(inner.intrinsic("load_sample_id", num_components=1), n))
        b.call(callee)
        output(b, b.load(result))
    return shader


def many_loops(size: int) -> Shader:
    """In a row, each short enough to unroll."""
    shader, b, value, var = start_with_sum()
    counter = b.local("i", "uint")
    for _ in range(size // 20):
        b.store(counter, b.const(0))
        with b.loop():
            with b.if_(b.ige(b.load(counter), 2)):
                b.jump("break")
            b.store(var, b.imul(b.load(var), value))
            b.store(counter, b.iadd(b.load(counter), 1))
    output(b, b.load(var))
    return shader


def _many_jumps(op: str, size: int) -> Shader:
    """Every third is never taken, and the others are taken on a negated condition."""
    shader, b, value, var = start_with_sum()
    with nullcontext() if op == "return" else b.loop():
        with b.if_(b.ult(1000, b.load(var))):
            b.jump("return" if op == "return" else "break")
        for n in range(size // 14):
            b.store(var, b.iadd(b.load(var), 1))
            with b.if_(b.inot(b.ine(b.load(var), 2 * n + 9)) if n % 3 else b.const(False)):
                output(b, b.iadd(value, n))
                b.jump(op)
    output(b, b.load(var))
    return shader


def many_decided_exits(size: int) -> Shader:
    return _many_jumps("break", size)


def many_continues(size: int) -> Shader:
    return _many_jumps("continue", size)


def many_returns(size: int) -> Shader:
    return _many_jumps("return", size)


def wide_phis(size: int) -> Shader:
    """Each of many breaks leaves other values in two variables, and one of them folds."""
    shader, b, value, var = start_with_sum()
    reason = b.local("reason", "uint")
    with b.loop():
        for n in range(size // 14):
            b.store(var, b.imul(b.load(var), value))
            b.store(reason, b.iadd(b.const(n), 1))
            with b.if_(b.ilt(b.load(var), n)):
                output(b, value)
                b.jump("break")
    output(b, b.iadd(b.load(var), b.load(reason)))
    return shader


def deep_decided_ifs(size: int) -> Shader:
    """In turn always true and negated, with code before and after each."""
    shader, b, value, var = start_with_sum()
    for depth in range(size // 40):
        for _ in range(3):
            b.store(var, b.imul(b.load(var), value))
        with b.if_(b.inot(b.flt(b.load(var), value)) if depth % 2 else b.const(True)) as node:
            pass
        for _ in range(3):
            b.store(var, b.ixor(b.load(var), value))
        b.cursor = Cursor.after(node.then_body)
    b.cursor = Cursor.after(b.impl.body)
    output(b, b.load(var))
    return shader


def deep_invariants(size: int) -> Shader:
    """Loops only, each with code that can leave them all."""
    shader, b, value, var = start_with_sum()
    for depth in range(size // 40):
        with b.loop() as loop:
            for n in range(4):
                b.store(var, b.imul(b.load(var), b.iadd(value, 4 * depth + n)))
            with b.if_(b.ilt(b.load(var), value)):
                b.jump("break")
        b.cursor = Cursor.after(loop.body)
    b.cursor = Cursor.after(b.impl.body)
    output(b, b.load(var))
    return shader


def ladder_of_exits(size: int) -> Shader:
    """A loop of `if ... break; else if ... break; else ...`."""
    shader, b, value, var = start_with_sum()
    with b.loop():
        for depth in range(size // 40):
            for _ in range(6):
                b.store(var, b.imul(b.load(var), value))
            with b.if_(b.ieq(b.load(var), depth)) as node:
                b.jump("break")
            b.cursor = Cursor.after(node.else_body)
    output(b, b.load(var))
    return shader


def long_lives(size: int) -> Shader:
    """Many variables, each live in every block, so that the live sets grow a hundredfold."""
    shader, b, value = start()
    variables = [b.local(f"v{n}", "uint") for n in range(size // 16)]
    for n, var in enumerate(variables):
        b.store(var, b.iadd(value, n))
    for n, var in enumerate(variables):
        with b.if_(b.ilt(value, n)):
            output(b, value)
            b.store(var, value)
    for var in variables:
        output(b, b.load(var))
    return shader


def exits_past_long_lives(size: int) -> Shader:
    """Many values, each live until the break that may carry it out of the loop."""
    shader, b, value, var = start_with_sum()
    values = [b.ixor(value, n + 1) for n in range(size // 8)]
    with b.loop():
        for each in values:
            b.store(var, each)
            with b.if_(b.ilt(each, value)):
                b.jump("break")
    output(b, b.load(var))
    return shader


def many_dead_ifs(size: int) -> Shader:
    """They do nothing, so the code between them ends up in one block."""
    shader, b, value = start()
    for n in range(size // 5):
        with b.if_(b.ilt(value, n)):
            b.ineg(value)
        output(b, value)
    return shader


SHAPES = (
    *(nested_three_deep, one_huge_block, very_many_uses, many_blocks, many_variables),
    *(many_functions, many_loops, many_exits, many_decided_exits, many_continues, many_returns),
    *(deep_nesting, deep_decided_ifs, deep_invariants, ladder_of_exits, long_lives, wide_phis),
    *(exits_past_long_lives, many_dead_ifs),
)
