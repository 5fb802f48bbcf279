"""What Python has no oracle for: sized types, vectors, source lines and refusals."""

import math
import runpy

import numpy as np
import pytest

import nirlab
from nirlab import array, ivec2, uint, uint8, vec3, vec4
from nirlab.formats import sizes
from tests.python.compiling import run_cell


def test_sized_types_wrap_and_convert():
    @nirlab.shader
    def f(a: uint8, b: np.int16, c: uint) -> tuple[uint8, int, uint, nirlab.float16, bool]:
        wide: nirlab.int64 = nirlab.int64(b) << 40
        return a + 200, int(wide >> 39), c >> 1, nirlab.float16(b) / 3, c > 5

    assert f(100, -7, 2**32 - 1) == (44, -14, 2**31 - 1, float(np.float16(-7 / 3)), True)


def test_vectors_and_swizzles():
    @nirlab.shader
    def f(v: vec3, i: int) -> tuple[vec4, float, ivec2, bool]:
        old = v
        v.zx = v.xy * 2
        v.g += 1
        v[i] = -v[i]
        x, _, z = old
        return vec4(v.zyx, 1), old @ old, ivec2(x, z) // 2, any(old > 2.5)

    assert f(vec3(1, 2, 3), 1) == ((2, -3, 4, 1), 14, (0, 1), True)
    nirlab.validate(f.shader)


def test_array_parameters_and_annotations_from_an_enclosing_function():
    size, row = 2, array[int, 2]

    @nirlab.shader
    def f(m: array[row, 2], scale: "float" = 0.5) -> array[float, 2]:  # noqa: UP037
        sums: float[2] = [0] * size
        for i in range(size):
            sums[i] = sum(m[i]) * scale
        return sums

    assert f([[1, 2], [3, 4]]) == [1.5, 3.5]


def test_exact_floats_survive_the_optimiser():
    @nirlab.shader(exact=True)
    def f(x: float) -> float:
        return x * 0.0

    assert all(instr.exact for instr in f.shader.entrypoint.instrs if instr.op == "fmul")
    assert math.isnan(f.using(nirlab.trace(f.shader, "optimize").result)(math.inf))


def test_instructions_point_at_their_source_lines_in_every_function():
    cell = run_cell("""
        @shader
        def double(n: int) -> int:
            return n * 2

        @shader
        def f(a: int) -> int:
            a = (double(a)
                 + (a % 3))
            return a
    """)
    shader = cell["f"].shader
    lines = shader.header.source.text.splitlines()
    found = {i.op: lines[i.notes.line - 1].strip() for impl in shader.impls for i in impl.instrs}
    assert (found["imul"], found["imod"]) == ("return n * 2", "+ (a % 3))")
    assert all(instr.notes.line for impl in shader.impls for instr in impl.instrs)


def test_each_shader_is_fresh_and_later_changes_outside_do_not_reach_it():
    cell = run_cell("""
        K = 2
        @shader
        def f(a: int) -> int:
            return a * K
        K = 3
        @shader
        def g(a: int) -> int:
            return f(a) + K
    """)
    assert cell["f"].shader is not cell["f"].shader
    assert (cell["f"](5), cell["g"](5)) == (10, 13)


REFUSED = {
    "print(a)": "cannot call print",
    "a = 'one'": "no str",
    "a = 0.5": "cannot become a float",
    "a = [i for i in range(3)]": "no comprehensions",
    "a = f(a)": "cannot call itself",
    "a = missing": "missing is not defined",
    "a = math.tau_": "math.tau_ is not defined",
    "a = b; b = 1": "b is read before",
    "a = a + nirlab.uint(a)": "int and uint do not mix",
    "a = a * 2**31": "does not fit in int",
    "a = a ** a": "positive constant",
    "a = 9**9**9": "too large",
    "a = a << 32": "cannot be shifted",
    "a = 1 // 0": "cannot be computed",
    "a = a in (1, 2)": "no `is` or `in`",
    "a = a.x": "only vectors",
    "a = nirlab.ivec2(a).z": "no .z",
    "a = nirlab.ivec3(a, a)": "2 components",
    "a = abs(a, a)": "does not take 2",
    "a, b = 1, 2, 3": "3 values cannot go into 2",
    "xs = [0] * a": "must be a constant",
    "xs = [0] * 10**9": "from 1 to 4096",
    "xs = []": "cannot be empty",
    "xs = [[0] * 2] * 2": "one list",
    "xs = [1, 2]; ys = xs": "use .copy()",
    "xs = ys = [1, 2]": "use .copy()",
    "xs = [1, 2]; xs[2] = 0": "no element 2",
    "xs = [1, 2]; a = xs[:1]": "no slices",
    "xs = [1, 2]; xs += xs": "is an array",
    "xs = [1, 2]; xs.append(3)": "cannot call xs.append",
    "if nirlab.vec2(a): pass": "any() or all()",
    "for i in range(0.5): pass": "range takes integers",
    "for i in range(0, 5, 0): pass": "not zero",
    "for x in a: pass": "has no parts",
    "assert a": "no exceptions",
    "global g": "no `global`",
    "b: str": "str is not a shader type",
    "return": "returns 1 values, not 0",
    "return 0.5": "float where int is needed",
    "return 1; a = 2": "can never run",
}


@pytest.mark.parametrize("line", REFUSED)
def test_what_is_outside_the_subset_is_an_error_at_its_line(line):
    with pytest.raises(nirlab.ParseError) as caught:
        run_cell(f"x = 1\n@shader\ndef f(a: int) -> int:\n    a += 1\n    {line}\n    return a")
    assert REFUSED[line] in caught.value.cause
    assert (caught.value.line, caught.value.text.strip()) == (5, line)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def f(a): pass", "a needs a type"),
        ("def f(a: list[int]): pass", "nirlab.array"),
        ("def f(*a: int): pass", "fixed number"),
        ("def f(a: int): return a", "-> int"),
        ("async def f(a: int): pass", "plain function"),
        ("def f(a: int) -> int:\n if a: return 1", "without returning"),
        ("def f(a: int) -> int: return " + "+".join("a" * 600), "nests too deeply"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_functions(source, cause):
    with pytest.raises(nirlab.NirlabError, match=cause):
        run_cell(f"@shader\n{source}")


def test_a_function_without_source():
    with pytest.raises(nirlab.NirlabError, match=r"Put the function in a \.py file"):
        exec("@nirlab.shader\ndef f(a: int): pass")


@pytest.mark.parametrize("arguments", [(), (1, 2), (1.5,), ("1",), ([1],), (None,), (2**31,)])
def test_bad_arguments(arguments):
    f = run_cell("@shader\ndef f(a: int) -> int: return a")["f"]
    with pytest.raises(nirlab.NirlabError, match=r"^f: "):
        f(*arguments)


@pytest.mark.parametrize("index", [3, -4])
def test_an_index_out_of_range_is_an_error(index):
    @nirlab.shader
    def read(i: int) -> int:
        return [1, 2, 3][i]

    @nirlab.shader
    def write(i: int) -> int:
        items = [1, 2, 3]
        items[i] = 9
        return items[0]

    @nirlab.shader
    def component(i: int) -> int:
        return nirlab.ivec3(1, 2, 3)[i]

    assert (read(-1), write(-3), component(-2)) == (3, 9, 2)
    for function in (read, write, component):
        with pytest.raises(nirlab.NirlabError, match="index out of range"):
            function(index)


def test_a_result_that_was_never_assigned_is_an_error():
    f = run_cell("@shader\ndef f(a: int) -> int:\n if a: x = 7\n return x")["f"]
    assert f(1) == 7
    with pytest.raises(nirlab.NirlabError, match="undefined"):
        f(0)


@pytest.mark.parametrize(
    ("start", "newline", "indent"), [("\ufeff", "\r\n", "\t"), ("", "\n", "  ")]
)
def test_a_file_as_any_editor_saves_it(tmp_path, start, newline, indent):
    lines = ["import nirlab", "if True:", "\t@nirlab.shader", "\tdef f(é: int) -> int:", "# margin"]
    path = tmp_path / "program.py"

    def load(last):
        path.write_bytes((start + newline.join([*lines, last]).replace("\t", indent)).encode())
        return runpy.run_path(str(path))["f"]

    assert load("\t\treturn é + 1")(2) == 3
    with pytest.raises(nirlab.ParseError, match="program.py: line 6") as caught:
        load("\t\treturn é + 'text'")
    assert caught.value.text[caught.value.column - 1 :] == "'text'"


def test_a_long_elif_chain():
    arms = "".join(f"    elif a == {n}:\n        return {2 * n}\n" for n in range(1, 500))
    source = f"@shader\ndef f(a: int) -> int:\n    if a == 0:\n        a = 7\n{arms}    return a"
    ifs = run_cell(source)["f"].shader.entrypoint.ifs
    assert [node.notes.line for node in ifs] == list(range(3, 1003, 2))
    assert ifs[-1].parent is ifs[-2].else_body


@pytest.mark.parametrize(
    ("limit", "body"),
    [
        ("MAX_INSTRUCTIONS", "x = [0] * 3; y = x.copy(); a = y[a]"),
        ("MAX_NESTING", "if a: pass" + "\n    elif a: pass" * 10),
    ],
)
def test_a_function_past_a_limit(limit, body, monkeypatch):
    monkeypatch.setattr(sizes, limit, 10)
    with pytest.raises(nirlab.LimitError, match="limit of 10"):
        run_cell(f"@shader\ndef f(a: int):\n    {body}")


def test_a_huge_table_is_refused_before_it_is_unfolded():
    doubled, endless = [1], []
    endless.append(endless)
    for _ in range(40):
        doubled = [doubled, doubled]
    for table in (doubled, endless, np.broadcast_to(1, (10**5, 10**5))):
        with pytest.raises(nirlab.ParseError, match="at most 4096 numbers"):
            run_cell("@shader\ndef f(a: int) -> int:\n    return TABLE[a]", TABLE=table)


@pytest.mark.parametrize("line", ["rows = [[5, 6]]", "rows[0] = [5, 6]"])
def test_a_loop_cannot_replace_the_row_that_it_runs_over(line):
    source = """
        @shader
        def f(a: int) -> int:
            rows = [[1, 2]]
            for item in rows[0]:
                a += item
                {}
            return a
    """
    assert run_cell(source.format("rows[0][1] = 6"))["f"](0) == 7
    with pytest.raises(nirlab.ParseError, match="what it runs over"):
        run_cell(source.format(line))
