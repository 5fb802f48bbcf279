"""Random expressions whose values no correct pass can change.

Floats come in two kinds. Exact ones take any value, and every operation on them is marked exact.
Loose ones may be reassociated and fused, so they are kept to small numbers that never round.
"""

import math
from collections.abc import Callable
from random import Random

from nirlab.ir import Builder, Deref, Value, Variable

EXACT = ("exact", "inf", "nan", "sz")
ARRAY_LENGTH = 4

_INTS = (0, 0, 1, 1, 2, 3, 4, 5, 7, 8, 16, 31, 32, 255, -1, -1, -2, 1 << 31, (1 << 31) - 1)
_LOOSE_FLOATS = (0.0, 1.0, -1.0, 2.0, 0.5, 3.0)
_EXACT_FLOATS = (0.0, -0.0, 1.0, -1.0, 2.0, 0.1, 1e30, math.inf, math.nan)
_INT_UNARY = ("ineg", "inot", "iabs", "mov")
_INT_BINARY = ("iadd", "iadd", "iadd", "isub", "imul", "imul", "iand", "ior", "ixor")
_INT_RARE = ("ishl", "ishr", "ushr", "imin", "imax", "umin", "umax")
_INT_COMPARISONS = ("ieq", "ine", "ilt", "ige", "ult", "uge")
_FLOAT_UNARY = ("fneg", "fneg", "fabs", "fsat", "ffloor")
_FLOAT_BINARY = ("fadd", "fadd", "fsub", "fmul", "fmul", "fmin", "fmax")
_FLOAT_COMPARISONS = ("feq", "fneu", "flt", "fge")


class RandomValues:
    """Builds expressions over the variables in `readable`, which are listed by kind."""

    def __init__(self, builder: Builder, rng: Random) -> None:
        self.b = builder
        self.rng = rng
        self.readable: dict[str, list[Variable]] = {}
        self._seeds = [rng.getrandbits(32) for _ in range(2)]

    def of_kind(self, kind: str) -> Value:
        """A value to store in a variable of that kind."""
        if kind == "loose":
            return self.b.fmin(self.b.fmax(self.b.ffloor(self.loose()), -16.0), 16.0)
        makers: dict[str, Callable[[], Value]] = {
            "int": self.integer,
            "bool": self.boolean,
            "vector": self.vector,
            "exact": self.exact,
        }
        return makers[kind]()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def load(self, kind: str) -> Value:
        return self.b.load(self.rng.choice(self.readable[kind]))

    def element(self) -> Deref:
        array = self.b.deref_var(self.rng.choice(self.readable["array"]))
        if self.chance(0.7):
            return self.b.deref_array(array, self.rng.randrange(ARRAY_LENGTH))
        return self.b.deref_array(array, self.b.iand(self.load("int"), ARRAY_LENGTH - 1))

    def integer(self, depth: int = 2) -> Value:
        b, pick, roll = self.b, self.rng.choice, self.rng.random()
        if depth == 0 or roll < 0.12:
            return self._integer_leaf()
        if roll < 0.2:
            return self._repeated()
        if roll < 0.3:
            return b.alu(pick(_INT_UNARY), self.integer(depth - 1))
        if roll < 0.36:
            return b.bcsel(self.boolean(depth - 1), *self._pair(self.integer, depth))
        if roll < 0.4:
            return b.b2i32(self.boolean(depth - 1))
        if roll < 0.45:
            op = pick(("udiv", "umod", "idiv", "irem", "imod"))
            return b.alu(op, self.integer(depth - 1), pick((1, 2, 3, 4, 8, 10)))
        if roll < 0.52 and "loose" in self.readable:
            return b.f2i32(self.loose(depth - 1))
        ops = _INT_RARE if roll < 0.64 else _INT_BINARY
        return b.alu(pick(ops), *self._pair(self.integer, depth))

    def _integer_leaf(self) -> Value:
        roll = self.rng.random()
        if roll < 0.3:
            return self.b.const(self.rng.choice(_INTS))
        if roll < 0.4 and "vector" in self.readable:
            return self.b.mov(self.load("vector").swizzled([self.rng.randrange(4)]))
        if roll < 0.5 and "array" in self.readable:
            return self.b.load(self.element())
        return self.load("int")

    def _repeated(self) -> Value:
        """One of a few expressions that come up again and again."""
        outer, self.rng = self.rng, Random(self.rng.choice(self._seeds))
        value = self.b.alu(self.rng.choice(_INT_BINARY), self.load("int"), self._integer_leaf())
        self.rng = outer
        return value

    def _pair(self, make: Callable[[int], Value], depth: int) -> tuple[Value, Value]:
        first = make(depth - 1)
        second = first if self.chance(0.12) else make(self.rng.randrange(depth))
        return (second, first) if self.chance(0.3) else (first, second)

    def boolean(self, depth: int = 2) -> Value:
        b, pick, roll = self.b, self.rng.choice, self.rng.random()
        if roll < 0.08:
            return b.const(self.chance(0.5))
        if roll < 0.2 and "bool" in self.readable:
            return self.load("bool")
        if depth == 0 or roll < 0.4:
            # Unlike a comparison of two arbitrary numbers, this goes both ways often.
            return b.alu(pick(("ieq", "ine")), b.iand(self.load("int"), pick((1, 2, 3, 4))), 0)
        if roll < 0.5:
            return b.inot(self.boolean(depth - 1))
        if roll < 0.62:
            return b.alu(pick(("iand", "ior", "ixor")), *self._pair(self.boolean, depth))
        if roll < 0.7 and "loose" in self.readable:
            return b.alu(pick(_FLOAT_COMPARISONS), *self._pair(self.loose, depth))
        if roll < 0.8 and "exact" in self.readable:
            return self.exactly(pick(_FLOAT_COMPARISONS), *self._pair(self.exact, depth))
        return b.alu(pick(_INT_COMPARISONS), *self._pair(self.integer, depth))

    def vector(self, depth: int = 2) -> Value:
        b, rng, roll = self.b, self.rng, self.rng.random()
        if depth == 0 or roll < 0.25:
            return b.mov(self.load("vector").swizzled(rng.choices(range(4), k=4)))
        if roll < 0.35:
            return b.const(rng.choices(_INTS, k=4))
        if roll < 0.6:
            whole = self.load("vector")
            parts = [
                whole.swizzled([rng.randrange(4)]) if self.chance(0.6) else self.integer(0)
                for _ in range(4)
            ]
            return b.vec4(*parts)
        first, second = self._pair(self.vector, depth)
        other = second.swizzled(rng.choices(range(4), k=rng.choice((1, 4))))
        return b.alu(rng.choice(_INT_BINARY), first, other)

    def loose(self, depth: int = 2) -> Value:
        b, pick, roll = self.b, self.rng.choice, self.rng.random()
        if depth == 0 or roll < 0.1:
            if self.chance(0.4):
                return b.const(pick(_LOOSE_FLOATS))
            return self.load("loose") if self.chance(0.7) else self.small_float(self.load("int"))
        if roll < 0.35:
            return b.alu(pick(_FLOAT_UNARY), self.loose(depth - 1))
        if roll < 0.45:
            return b.ffma(*self._pair(self.loose, depth), self.loose(0))
        return b.alu(pick(_FLOAT_BINARY), *self._pair(self.loose, depth))

    def small_float(self, integer: Value) -> Value:
        return self.b.u2f32(self.b.iand(integer, 15))

    def exact(self, depth: int = 2) -> Value:
        pick, roll = self.rng.choice, self.rng.random()
        if depth == 0 or roll < 0.1:
            return self.b.const(pick(_EXACT_FLOATS)) if self.chance(0.4) else self.load("exact")
        if roll < 0.3:
            return self.exactly(pick(_FLOAT_UNARY), self.exact(depth - 1))
        return self.exactly(pick(_FLOAT_BINARY), *self._pair(self.exact, depth))

    def exactly(self, op: str, *operands: Value) -> Value:
        self.b.flags = EXACT
        value = self.b.alu(op, *operands)
        self.b.flags = ()
        return value
