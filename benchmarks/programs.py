"""One generated program, written in three IRs.

It is a chain of 32-bit integer operations. A tenth each are dead, duplicates, and foldable.
Ifs and loops nest three deep.
"""

import itertools
import random
from typing import NamedTuple

OPS = {"iadd": ("addi", "+"), "imul": ("muli", "*"), "ixor": ("xori", "^"), "isub": ("subi", "-")}
_CONSTANTS = 8
_RUN = 12  # operations between two pieces of control flow


class Operation(NamedTuple):
    result: str
    op: str
    a: str
    b: str


class Nest(NamedTuple):
    """An if whose else passes `entering` on, or a loop that carries it as `carried`."""

    is_loop: bool
    entering: str
    carried: str
    body: list[Operation | Nest]
    leaving: str
    result: str


class Program(NamedTuple):
    body: list[Operation | Nest]
    result: str


def generate(size: int, seed: int = 0) -> Program:
    rng, names = random.Random(seed), (f"v{n}" for n in itertools.count())
    count = 0

    def run(value: str, body: list[Operation | Nest]) -> str:
        nonlocal count
        other, start = "x", len(body)
        while len(body) - start < _RUN:
            op, kind = rng.choice(list(OPS)), rng.randrange(9)
            constants = [f"k{rng.randrange(_CONSTANTS)}" for _ in range(2)]
            operands = constants if kind == 0 else (value, other)
            body.append(made := Operation(next(names), op, *operands))
            if kind == 0:
                other = made.result
            elif kind == 1:
                body[-1] = made._replace(b=constants[0])  # Dead: nothing will use it.
            elif kind == 2:
                body.append(made._replace(result=next(names)))
                other, value = made.result, body[-1].result
            else:
                other, value = value, made.result
        body.append(Operation(next(names), "iadd", value, other))
        count += len(body) - start
        return body[-1].result

    def nest(value: str, body: list[Operation | Nest], depth: int) -> str:
        nonlocal count
        value = run(value, body)
        if depth == 0:
            return value
        is_loop, inner = rng.random() < 0.4, []
        carried = next(names) if is_loop else value
        leaving = nest(carried, inner, depth - 1)
        body.append(Nest(is_loop, value, carried, inner, leaving, next(names)))
        count += 2 + is_loop
        return run(body[-1].result, body)

    body: list[Operation | Nest] = []
    value = "x"
    while count < size:
        value = nest(value, body, 3)
    return Program(body, value)


def as_nir(program: Program) -> str:
    lines = ["impl main {", "32 %x = @load_subgroup_invocation"]
    lines += [f"32 %k{n} = load_const ({n + 2:#x})" for n in range(_CONSTANTS)]
    block = 0

    def write(body: list[Operation | Nest]) -> None:
        nonlocal block
        for item in body:
            if isinstance(item, Operation):
                lines.append(f"32 %{item.result} = {item.op} %{item.a}, %{item.b}")
                continue
            test = f"1 %c{item.result} = ilt %x, %{item.carried}"
            if item.is_loop:
                lines.extend(["loop {", "", test, f"if %c{item.result} {{", "break", "}"])
                phi_line, before, exit = len(lines) - 5, block, block + 2
                block += 4
                write(item.body)
                sources = f"b{before}: %{item.entering}, b{block}: %{item.leaving}"
                lines[phi_line] = f"32 %{item.carried} = phi {sources}"
                lines.extend(["}", f"32 %{item.result} = phi b{exit}: %{item.carried}"])
                block += 1
            else:
                lines.extend([test, f"if %c{item.result} {{"])
                block += 1
                write(item.body)
                sources = f"b{block}: %{item.leaving}, b{block + 1}: %{item.entering}"
                lines.extend(["}", f"32 %{item.result} = phi {sources}"])
                block += 2

    write(program.body)
    return "\n".join([*lines, f"@store_output (%{program.result}, %k0) (base=0, wrmask=x)", "}"])


def as_xdsl(program: Program) -> str:
    lines = ["func.func @main(%x: i32) -> i32 {"]
    lines += [f"%k{n} = arith.constant {n + 2} : i32" for n in range(_CONSTANTS)]

    def write(body: list[Operation | Nest]) -> None:
        for item in body:
            if isinstance(item, Operation):
                lines.append(f"%{item.result} = arith.{OPS[item.op][0]} %{item.a}, %{item.b} : i32")
                continue
            name = item.result
            if item.is_loop:
                lines.append(f"%{name} = scf.while (%h{name} = %{item.entering}) : (i32) -> i32 {{")
                lines.append(f"%c{name} = arith.cmpi sge, %x, %h{name} : i32")
                lines.extend(
                    [
                        f"scf.condition(%c{name}) %h{name} : i32",
                        "} do {",
                        f"^bb0(%{item.carried}: i32):",
                    ]
                )
            else:
                lines.append(f"%c{name} = arith.cmpi slt, %x, %{item.entering} : i32")
                lines.append(f"%{name} = scf.if %c{name} -> (i32) {{")
            write(item.body)
            lines.append(f"scf.yield %{item.leaving} : i32")
            lines.append(
                "}" if item.is_loop else f"}} else {{\nscf.yield %{item.entering} : i32\n}}"
            )

    write(program.body)
    return "\n".join([*lines, f"func.return %{program.result} : i32", "}"])


def as_ppci(program: Program) -> str:
    lines = ["module main;", "global function i32 main(i32 x) {", "start: {"]
    lines += [f"i32 k{n} = {n + 2};" for n in range(_CONSTANTS)]

    def write(body: list[Operation | Nest], block: str) -> str:
        for item in body:
            if isinstance(item, Operation):
                lines.append(f"i32 {item.result} = {item.a} {OPS[item.op][1]} {item.b};")
                continue
            head, inner, after = (f"{prefix}_{item.result}" for prefix in ("head", "in", "after"))
            lines.extend([f"jmp {head};", "}", f"{head}: {{", ""] if item.is_loop else [])
            phi_line = len(lines) - 1
            targets = f"{after} : {inner}" if item.is_loop else f"{inner} : {after}"
            lines.extend([f"cjmp x < {item.carried} ? {targets};", "}", f"{inner}: {{"])
            last = write(item.body, inner)
            lines.extend([f"jmp {head if item.is_loop else after};", "}", f"{after}: {{"])
            merged = f"phi {block}: {item.entering}, {last}: {item.leaving};"
            if item.is_loop:
                lines[phi_line] = f"i32 {item.carried} = {merged}"
            lines.append(
                f"i32 {item.result} = {f'phi {head}: {item.carried};' if item.is_loop else merged}"
            )
            block = after
        return block

    write(program.body, "start")
    return "\n".join([*lines, f"return {program.result};", "}", "}", ""])
