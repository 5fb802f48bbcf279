"""Seeded random compute shaders, in the raw form that a front end gives.

Each one ends, and is free of races and undefined behaviour: every loop has a counter that nothing
else writes, every invocation has its own words of output, and no variable is read before it is
written. A seed uses only some of the features, so that the ones that it has meet often.
"""

import math
from collections.abc import Callable
from random import Random

from nirlab.checking.random_values import ARRAY_LENGTH, RandomValues
from nirlab.errors import LimitError, NirlabError
from nirlab.ir import Builder, Cursor, Deref, Function, Shader, Value, Variable, glsl_type
from nirlab.ir.records import Param
from nirlab.limits import MAX_RANDOM_STATEMENTS

WORKGROUP_SIZE = 8
OUTPUT_WORDS = 16  # for each invocation

_MAX_DEPTH = 4
_MAX_LOOP_DEPTH = 2
_TYPES = {
    "int": "uint",
    "bool": "bool",
    "vector": "uvec4",
    "loose": "float",
    "exact": "float",
    "array": f"uint[{ARRAY_LENGTH}]",
}
_OUTPUT_WORD = {"vector": 0, "array": 4, "int": 8, "bool": 11, "loose": 12, "exact": 13}
_SPARE_WORDS = (14, 15)


def random_shader(seed: int, size: int = 12) -> Shader:
    """A compute shader of about `size` statements. The same arguments give the same shader.

    Invocation i reads the words i to i + 7 of binding 0, and writes the words 16i to 16i + 15
    of binding 1.
    """
    if not isinstance(seed, int) or not isinstance(size, int) or size < 0:
        raise NirlabError(f"a random shader's seed and size are whole numbers, not {seed, size}")
    if size > MAX_RANDOM_STATEMENTS:
        raise LimitError(f"a random shader has at most {MAX_RANDOM_STATEMENTS:,} statements")
    rng, shader = Random(seed), Shader()
    shader.set_header(
        info=(
            ("shader", "MESA_SHADER_COMPUTE"),
            ("name", f"random_{seed}"),
            ("workgroup_size", f"{WORKGROUP_SIZE}, 1, 1"),
            ("num_ssbos", "2"),
        )
    )
    main = shader.new_function("main", entrypoint=True)
    callees: list[Function] = []
    for number in range(rng.choice((0, 0, 0, 1, 1, 2)) if size > 4 else 0):
        params = (Param(name="return"), Param(name="x"), Param(name="y"))
        callee = shader.new_function(f"helper{number}", params)
        _Writer(callee, rng, callees, size // 4).write_callee()
        callees = [*callees, callee]
    _Writer(main, rng, callees, size).write_main()
    return shader


class _Writer:
    """Fills one function with statements."""

    def __init__(self, impl: Function, rng: Random, callees: list[Function], size: int) -> None:
        self.b = Builder(Cursor.after(impl.body))
        self.rng = rng
        self.values = RandomValues(self.b, rng)
        self.chance = self.values.chance
        self.callees = callees
        self.budget = size
        self.depth = 0
        self.writable: dict[str, list[Variable]] = {}
        # For each loop that is open, what to do before a continue; None if it can have none.
        self.loops: list[Callable[[], object] | None] = []
        self.output_offset: Value | None = None  # only the entry point writes output
        self.declared = 0

    def write_main(self) -> None:
        b, values = self.b, self.values
        id = b.mov(b.intrinsic("load_global_invocation_id", num_components=3).swizzled("x"))
        self.output_offset = b.imul(id, 4 * OUTPUT_WORDS)
        input_offset, binding = b.imul(id, 4), b.const(0)

        def read(word: int, width: int = 1) -> Value:
            offset = b.iadd(input_offset, 4 * word) if word else input_offset
            indices = _buffer_indices("readonly")
            return b.intrinsic("load_ssbo", binding, offset, num_components=width, indices=indices)

        for word in range(2):
            self.variable("int", read(word))
        self.variable("int", b.const(self.rng.randrange(3)) if self.chance(0.6) else id)
        starts: dict[str, Callable[[], Value]] = {
            "bool": values.boolean,
            "vector": lambda: read(4, 4),
            "loose": lambda: values.small_float(read(2)),
            "exact": lambda: read(3),
        }
        for kind, start in starts.items():
            if self.chance(0.4):
                self.variable(kind, start())
        if self.chance(0.25):
            self.array()
        if self.callees:
            self.call()
        while self.budget > 0:
            self.statement()
        self.write_results()

    def write_callee(self) -> None:
        for position in (1, 2):
            self.variable("int", self.b.load(self.parameter(position)))
        while self.budget > 0:
            self.statement()
        self.b.store(self.parameter(2), self.values.load("int"))
        self.leave()

    def parameter(self, position: int) -> Deref:
        pointer = self.b.intrinsic("load_param", num_components=1, indices={"param_idx": position})
        return self.b.deref_cast(pointer, "function_temp", glsl_type("uint"))

    def local(self, stem: str, kind: str = "int", start: Value | None = None) -> Variable:
        self.declared += 1
        var = self.b.local(f"{stem}{self.declared}", _TYPES[kind])
        if start is not None:
            self.b.store(var, start)
        return var

    def variable(self, kind: str, start: Value) -> None:
        var = self.local(kind, kind, start)
        self.writable.setdefault(kind, []).append(var)
        self.values.readable.setdefault(kind, []).append(var)

    def array(self) -> None:
        var = self.local("array", "array")
        for index in range(ARRAY_LENGTH):
            self.b.store(self.b.deref_array(self.b.deref_var(var), index), self.values.integer(0))
        self.values.readable["array"] = [var]

    def target(self) -> Variable:
        return self.rng.choice(self.writable["int"])

    def write(self, word: int, value: Value) -> None:
        b = self.b
        assert self.output_offset is not None
        indices = {"wrmask": "xyzw"[: value.num_components], **_buffer_indices("none")}
        offset = b.iadd(self.output_offset, 4 * word)
        b.intrinsic("store_ssbo", value, b.const(1), offset, indices=indices)

    def write_results(self) -> None:
        b = self.b
        for kind, variables in self.values.readable.items():
            for word, var in enumerate(variables, _OUTPUT_WORD[kind]):
                if kind == "array":
                    parts = [b.deref_array(b.deref_var(var), i) for i in range(ARRAY_LENGTH)]
                    self.write(word, b.vec([b.load(part) for part in parts]))
                elif self.chance(0.9):  # The rest is dead code.
                    self.write(word, self.as_words(kind, b.load(var)))

    def as_words(self, kind: str, value: Value) -> Value:
        """Bits that do not depend on which NaN it is, or on the sign of a loose zero."""
        if kind == "exact":
            return self.b.bcsel(self.values.exactly("fneu", value, value), math.nan, value)
        conversion = {"bool": "b2i32", "loose": "f2i32"}.get(kind)
        return self.b.alu(conversion, value) if conversion else value

    def statements(self) -> None:
        self.depth += 1
        for position in range(self.rng.choice((1, 1, 2, 2, 3))):
            if self.budget > 0:
                self.statement()
            elif position == 0:
                self.assign()
        self.depth -= 1

    def statement(self) -> None:
        self.budget -= 1
        may_nest = self.depth < _MAX_DEPTH
        may_loop = may_nest and len(self.loops) < _MAX_LOOP_DEPTH
        weights: dict[Callable[[], None], float] = {
            self.assign: 7,
            self.swap: 2 if self.loops else 0.5,
            self.copy: 1,
            self.unused: 0.7,
            self.store_element: 2 * ("array" in self.values.readable),
            self.report: 0.7 * (self.output_offset is not None),
            self.call: 1.5 * bool(self.callees),
            self.branch: 3.5 * may_nest,
            self.set_in_one_branch: 0.6 * may_nest,
            self.jump_out: 2.5 if self.loops else 0.4,
            self.counted_loop: 1.3 * may_loop,
            self.do_while: 0.8 * may_loop,
            self.data_loop: 0.8 * may_loop,
        }
        self.rng.choices(list(weights), list(weights.values()))[0]()

    def assign(self) -> None:
        kind = self.rng.choice(["int", *self.writable])
        var, value = self.rng.choice(self.writable[kind]), self.values.of_kind(kind)
        if kind == "int" and self.chance(0.5):  # Or most of what came before would be dead.
            value = self.b.alu(self.rng.choice(("iadd", "ixor")), self.b.load(var), value)
        is_partial = kind == "vector" and self.chance(0.5)
        mask = sorted(self.rng.sample(range(4), self.rng.randint(1, 3))) if is_partial else None
        self.b.store(var, value, mask)

    def swap(self) -> None:
        ints = self.writable["int"]
        variables = self.rng.sample(ints, self.rng.randint(2, len(ints)))
        values = [self.b.load(var) for var in variables]
        for var, value in zip(variables, values[1:] + values[:1], strict=True):
            self.b.store(var, value)

    def copy(self) -> None:
        self.b.store(self.target(), self.values.integer(0))

    def unused(self) -> None:
        self.values.integer()

    def store_element(self) -> None:
        self.b.store(self.values.element(), self.values.integer(1))

    def report(self) -> None:
        self.write(self.rng.choice(_SPARE_WORDS), self.values.integer(1))

    def call(self) -> None:
        b = self.b
        result = self.local("result")
        x, y = (self.local("param", start=self.values.integer(1)) for _ in range(2))
        b.call(self.rng.choice(self.callees), *map(b.deref_var, (result, x, y)))
        b.store(self.target(), b.iadd(b.load(result), b.load(y)))

    def branch(self) -> None:
        with self.b.if_(self.values.boolean()) as node:
            if self.chance(0.9):
                self.statements()
        if self.chance(0.5):
            with self.b.inside(node.else_body):
                self.statements()

    def set_in_one_branch(self) -> None:
        """In SSA form, this is a phi with an undef that is never used."""
        b, var, condition = self.b, self.local("maybe"), self.values.boolean(1)
        with b.if_(condition):
            b.store(var, self.values.integer(1))
        self.assign()
        with b.if_(condition):
            b.store(self.target(), b.load(var))

    def jump_out(self) -> None:
        with self.b.if_(self.values.boolean(1)) as node:
            pass
        with self.b.inside(node.then_body if self.chance(0.7) else node.else_body):
            if self.chance(0.4):
                self.assign()
            if not self.loops or self.chance(0.15):
                self.leave()
            elif (step := self.loops[-1]) and self.chance(0.5):
                step()
                self.b.jump("continue")
            else:
                self.b.jump("break")

    def leave(self) -> None:
        if self.output_offset is None:
            self.b.store(self.parameter(0), self.values.integer(1))
        else:
            self.report()
        self.b.jump("return")

    def loop_body(self, counter: Variable, before_continue: Callable[[], object] | None) -> None:
        self.loops.append(before_continue)
        self.values.readable["int"].append(counter)
        self.statements()
        self.values.readable["int"].pop()
        self.loops.pop()

    def break_unless(self, condition: Value) -> None:
        is_inverted = self.chance(0.5)
        with self.b.if_(self.b.inot(condition) if is_inverted else condition) as node:
            pass
        with self.b.inside(node.then_body if is_inverted else node.else_body):
            self.b.jump("break")

    def counting(self) -> tuple[Variable, Callable[[], Value], Callable[[Value], Value]]:
        """A counter, what steps it, and a test that fails after a few steps."""
        b, rng = self.b, self.rng
        start, stride = rng.choice((0, 0, 0, 1, -2, 7)), rng.choice((1, 1, 1, 2, 3, -1))
        limit = start + stride * rng.choice((0, 1, 2, 2, 3, 3, 4, 5))
        counter = self.local("i", start=b.const(start))
        low, high = (0, 1) if stride > 0 else (1, 0)
        is_strict = self.chance(0.7)

        def step() -> Value:
            stepped = b.iadd(b.load(counter), stride)
            b.store(counter, stepped)
            return stepped

        def test(value: Value) -> Value:
            pair = value, limit
            return b.ilt(pair[low], pair[high]) if is_strict else b.ige(pair[high], pair[low])

        return counter, step, test

    def counted_loop(self) -> None:
        b, (counter, step, test) = self.b, self.counting()
        with b.loop():
            if self.chance(0.5):
                self.break_unless(test(b.load(counter)))
                self.loop_body(counter, step)
            else:
                with b.if_(test(b.load(counter))) as node:
                    self.loop_body(counter, step)
                with b.inside(node.else_body):
                    b.jump("break")
            step()
        if self.chance(0.2):
            b.store(self.target(), b.load(counter))

    def do_while(self) -> None:
        counter, step, test = self.counting()
        with self.b.loop():
            self.loop_body(counter, None)
            old, new = self.b.load(counter), step()
            self.break_unless(test(new if self.chance(0.7) else old))

    def data_loop(self) -> None:
        b = self.b
        op, mask = self.rng.choice((("ushr", 15), ("isub", 3)))
        counter = self.local("n", start=b.iand(self.values.load("int"), mask))
        with b.loop():
            self.break_unless(b.ine(b.load(counter), 0))
            b.store(counter, b.alu(op, b.load(counter), 1))
            self.loop_body(counter, lambda: None)


def _buffer_indices(access: str) -> dict[str, int | str]:
    return {"access": access, "align_mul": 4, "align_offset": 0}
