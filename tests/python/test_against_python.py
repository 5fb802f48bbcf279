"""Python itself is the oracle: the same text runs with and without the decorator."""

import itertools
import random

import pytest

import nirlab
from tests.python.compiling import both

PAIRS = list(itertools.product((-7, -2, 0, 3, 6), (-3, 1, 4)))
EXPRESSIONS = """
a // b; a % b; a / b; a ** 3 - b ** 2; -a + ~b; a << 2 | b >> 1; a & b ^ 5; 1 << abs(b)
a < b < 4; -3 <= a <= b != 1; a > b == 1; a >= b; not a; a and b; a or b; a and b - 1 or 9
a if a > b else b; (a < b) + (a < 0); (a < b) & (b > 1); (a < 0) < (b < 0); max(a, b, 0)
min([a, b]); sum((a, b, 1)); any([a, b - 1]); all([a, b - 1]); divmod(a, b)[0]; bool(a)
a * 0.5 // b; a * 0.5 % b; int(a * 0.7); round(a * 0.5); math.floor(a / b); math.ceil(a / b)
math.sqrt(abs(a)); math.exp(b); math.log(abs(b)); math.sin(a) * math.pi; abs(a * 1.5) ** 0.5
(a * 0.5) ** 2; [4, 5, 6, 7, 8][b]; (a, b)[-1]; len([a, b]); 2 ** 10 - 7 // -2 + a; a or 0.5
"""


@pytest.mark.parametrize("expression", EXPRESSIONS.strip().replace("\n", "; ").split("; "))
def test_expression(expression):
    compiled, python = both(f"@shader\ndef f(a: int, b: int) -> float:\n    return {expression}")
    nirlab.validate(compiled.shader)
    for pair in PAIRS:
        assert compiled(*pair) == pytest.approx(float(python(*pair)), rel=1e-5, abs=1e-6), pair


PROGRAMS = {
    "floor division at the ends of the range": """
        @shader
        def f(a: int, b: int) -> tuple[int, int]:
            low = -(2**31) + abs(a)
            return low // (b * 2 + 1), (2**31 - 1) % b
    """,
    "the target of a for belongs to the body": """
        @shader
        def f(a: int, b: int) -> tuple[int, int]:
            i = total = 0
            for i in range(a, 5, b):
                a += 1
                if i == 2:
                    continue
                i *= 2
                total += i
            return i, total
    """,
    "a stride past the largest int": """
        @shader
        def f(a: int, b: int) -> int:
            count = 0
            for i in range(2**31 - 20, 2**31 - 2 - abs(b), 7):
                count += 1
            return count
    """,
    "arrays are shared with a callee, and operands are skipped": """
        @shader
        def bump(xs: nirlab.array[int, 3], by: int = 1) -> bool:
            xs[-1] += by
            return xs[2] > 2

        @shader
        def f(a: int, b: int) -> nirlab.array[int, 3]:
            xs = [0] * 3
            old = xs.copy()
            if a > 0 and bump(xs, by=b) or bump(xs):
                xs[0] = 9
            xs[1] = 0 < a < bump(xs, 5) + 3
            xs[a % 3 - 3] += old[2] + 1
            return xs
    """,
    "sorting and tables": """
        TABLE = [[1, 2], [3, 4]]

        @shader
        def f(a: int, b: int) -> int:
            xs = [a, b, TABLE[a % 2][b % 2], -a]
            for i in range(len(xs) - 1, 0, -1):
                for j in range(i):
                    if xs[j] > xs[j + 1]:
                        xs[j], xs[j + 1] = xs[j + 1], xs[j]
            total = 0
            for x in xs:
                total = total * 10 + x
            return total
    """,
    "returns from loops, and several results": """
        @shader
        def split(n: int) -> tuple[int, bool]:
            while True:
                if n % 4 == 0:
                    return n, n > 0
                n += 1

        @shader
        def f(a: int, b: int) -> int:
            n, positive = split(a)
            if positive:
                return n
            elif b > 1:
                return split(b)[0]
            else:
                return -1
    """,
}


def agree(source, pairs):
    compiled, python = both(source)
    nirlab.validate(compiled.shader)
    assert str(nirlab.parse(str(compiled))) == str(compiled)
    optimized = compiled.using(nirlab.trace(compiled.shader, "optimize").result)
    for pair in pairs:
        expected = python(*pair)
        assert (compiled(*pair), optimized(*pair)) == (expected, expected), (source, pair)


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name):
    agree(PROGRAMS[name], PAIRS)


def random_expression(rng, depth=2):
    if not depth:
        return rng.choice(["a", "b", "c", "xs[a % 3 - 1]", str(rng.randint(-5, 9))])
    forms = [
        "{} + {}",
        "{} - {}",
        "{} * {}",
        "{} // ({} | 1)",
        "{} % ({} | 1)",
        "{} and {}",
        "{} or {}",
        "+({} < {} <= {})",
        "{} if {} else {}",
        "+(not {})",
        "{} ^ {}",
    ]
    operands = [random_expression(rng, rng.randrange(depth)) for _ in range(3)]
    return f"({rng.choice(forms).format(*operands)})"


def random_block(rng, depth, in_loop):
    lines = []
    for _ in range(rng.randint(1, 3)):
        x, y = random_expression(rng), random_expression(rng)
        targets = rng.sample(["a", "b", "c", "xs[b % 3]"], 2)
        kind = rng.choice(["assign", "jump", "if", "for", "while"][: 5 if depth else 2])
        if kind == "assign":
            lines.append(f"{targets[0]}, {targets[1]} = {x} % 50 - 20, {y} % 50")
        elif kind == "jump":
            jumps = [f"return {y}", *["break", "continue"] * 2 * in_loop]
            lines += [f"if {x} % 3 == 0:", f"    {rng.choice(jumps)}"]
        else:
            heads = {
                "if": [f"if {x}:", "else:"],
                "for": [f"for c in range({x} % 4, {y} % 5, {rng.choice([1, 2, -1])}):"],
                "while": [f"while fuel and {x}:\n    fuel -= 1"],
            }
            for head in heads[kind]:
                body = random_block(rng, depth - 1, in_loop or kind != "if")
                lines += [*head.split("\n"), *[f"    {line}" for line in body]]
    return lines


@pytest.mark.parametrize("seed", range(25))
def test_random_program(seed):
    rng = random.Random(seed)
    body = ["c, fuel, xs = 1, 6, [a, 2, b]", *random_block(rng, 3, False)]
    body.append("return a + 3 * b + 7 * c + sum(xs)")
    source = "@shader\ndef f(a: int, b: int) -> int:\n    " + "\n    ".join(body)
    agree(source, rng.sample(PAIRS, 4))
