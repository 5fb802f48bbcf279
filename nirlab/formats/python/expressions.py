"""Compiles expressions."""

import ast
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from nirlab.formats.python.definition import Definition
from nirlab.formats.python.library import call_library, copy_array, is_in_library
from nirlab.formats.python.operators import binary, unary
from nirlab.formats.python.terms import (
    Items,
    Term,
    Typed,
    common_type,
    constant,
    convert,
    exactly,
    in_memory,
    parts,
    read,
    swizzle,
    temporary,
    truth,
    type_of,
)
from nirlab.formats.python.types import BOOL, INT, SubsetError, array_of, element_of
from nirlab.formats.sizes import check_instructions
from nirlab.ir import Builder, Cursor, Deref, Function, Operand, Type, Variable
from nirlab.ir.records import Notes

Later = Callable[[], Term]  # compiles an operand that may not be evaluated


class ExpressionCompiler:
    """`link` gives the NIR function for a callee; `offset` is how many lines come before."""

    def __init__(
        self,
        definition: Definition,
        impl: Function,
        link: Callable[[Definition], Function],
        offset: int,
    ) -> None:
        self.definition, self.link, self.offset = definition, link, offset
        self.b = Builder(Cursor.after(impl.body))
        self.b.flags = ("exact", "inf", "nan", "sz") if definition.exact else ()
        self.variables: dict[str, Variable | Deref] = {}

    @contextmanager
    def at(self, node: ast.stmt | ast.expr) -> Iterator[None]:
        """What is built or refused inside belongs to the line of `node`."""
        check_instructions(self.b.impl.shader.journal.next_id)
        outer, self.b.notes = self.b.notes, Notes(line=self.offset + node.lineno)
        with self.definition.at(node):
            yield
        self.b.notes = outer

    def evaluate(self, node: ast.expr) -> Term:
        with self.at(node):
            if self.is_outside(node):
                return constant(self.outside(node))
            return self._evaluate(node)

    def _evaluate(self, node: ast.expr) -> Term:
        b = self.b
        match node:
            case ast.Constant(value):
                return constant(value)
            case ast.Name(name):
                return read(b, self.variable(name))
            case ast.Tuple(items) | ast.List(items):
                return Items([self.evaluate(item) for item in items])
            case ast.UnaryOp(ast.Not(), operand):
                return Typed(b.inot(self.condition(operand)), BOOL)
            case ast.UnaryOp(op, operand):
                return unary(b, type(op), self.evaluate(operand))
            case ast.BinOp(ast.List() as items, ast.Mult(), count):
                return self.repeat(self.evaluate(items), self.evaluate(count))
            case ast.BinOp(left, op, right):
                return binary(b, type(op), self.evaluate(left), self.evaluate(right))
            case ast.Compare(left, ops, others):
                return self.compare(self.evaluate(left), ops, others)
            case ast.BoolOp(op, operands):
                return self.short_circuit(op, operands, self.evaluate)
            case ast.IfExp(test, yes, no):
                branches = (lambda: self.evaluate(yes)), (lambda: self.evaluate(no))
                return self.choose("choice", self.condition(test), *branches)
            case ast.Attribute(base, letters):
                vector = self.evaluate(base)
                channels = channels_of(type_of(vector), letters)
                assert isinstance(vector, Typed)
                return swizzle(vector, channels)
            case ast.Subscript(base, index):
                return self.subscript(self.evaluate(base), self.evaluate(index))
            case ast.Call():
                result = self.call(node)
                if result is None:
                    raise SubsetError(f"{ast.unparse(node.func)} returns nothing")
                return result
        raise unsupported(node)

    def is_outside(self, node: ast.expr) -> bool:
        """Whether it is a name, perhaps dotted, from outside the function."""
        while isinstance(node, ast.Attribute):
            node = node.value
        return isinstance(node, ast.Name) and node.id not in self.definition.local_names

    def outside(self, node: ast.expr) -> Any:
        first, *attributes = ast.unparse(node).split(".")
        if first not in self.definition.outside:
            raise SubsetError(f"{first} is not defined. Define it above this function")
        found = self.definition.outside[first]
        for attribute in attributes:
            if not hasattr(found, attribute):
                raise SubsetError(f"{ast.unparse(node)} is not defined")
            found = getattr(found, attribute)
        return found

    def variable(self, name: str) -> Deref:
        if name not in self.variables:
            raise SubsetError(f"{name} is read before any line assigns it")
        found = self.variables[name]
        return self.b.deref_var(found) if isinstance(found, Variable) else found

    def condition(self, node: ast.expr) -> Operand:
        """Only truth matters here, so the operands of `and` and `or` may differ in type."""
        with self.at(node):
            if not isinstance(node, ast.BoolOp):
                return truth(self.b, self.evaluate(node)).operand
            test = self.short_circuit(
                node.op, node.values, lambda n: Typed(self.condition(n), BOOL)
            )
            return truth(self.b, test).operand

    def choose(self, name: str, condition: Operand, yes: Later, no: Later) -> Term:
        """Evaluate one of two operands, into a variable called `name`."""
        b = self.b
        with b.if_(condition) as node:
            node.set(notes=b.notes)
            first = yes()
        with b.inside(node.else_body):
            second = no()
        type = common_type([first, second])
        variable = b.local(name, type)
        for body, term in zip(node.bodies, (first, second), strict=True):
            with b.inside(body):
                b.store(variable, exactly(b, term, type))
        return Typed(b.load(variable), type)

    def short_circuit(
        self, op: ast.boolop, operands: Sequence[ast.expr], evaluate: Callable[[ast.expr], Term]
    ) -> Term:
        if len(operands) == 1:
            return evaluate(operands[0])
        first = evaluate(operands[0])
        decided, rest = (lambda: first), (lambda: self.short_circuit(op, operands[1:], evaluate))
        test = truth(self.b, first).operand
        if isinstance(op, ast.And):
            return self.choose("and", test, rest, decided)
        return self.choose("or", test, decided, rest)

    def compare(self, left: Term, ops: Sequence[ast.cmpop], others: Sequence[ast.expr]) -> Term:
        """`a < b < c` is `a < b and b < c`, with b evaluated once."""
        right = self.evaluate(others[0])
        result = binary(self.b, type(ops[0]), left, right)
        if len(ops) == 1:
            return result
        test = truth(self.b, result)
        return self.choose(
            "and", test.operand, lambda: self.compare(right, ops[1:], others[1:]), lambda: test
        )

    def repeat(self, items: Term, count: Term) -> Term:
        """`[0] * 4`."""
        type = type_of(items)
        if not isinstance(count, int):
            raise SubsetError("an array's length must be a constant")
        if not element_of(type).is_vector:
            raise SubsetError("in Python these rows would all be one list: write each of them out")
        array_of(element_of(type), type.length * count)
        return Items(list(parts(self.b, items)) * count)

    def index(self, index: Term, of: Type) -> Operand | int:
        """As in Python, a negative index counts from the end."""
        if of.element is None:
            raise SubsetError(f"one {of} cannot be indexed")
        if type_of(index).base == "float" or type_of(index).element:
            raise SubsetError(f"an index must be an integer, and this is {type_of(index)}")
        if not isinstance(index, int):
            b, position = self.b, convert(self.b, index, INT).operand
            if type_of(index).base != "int":
                return position
            return b.bcsel(b.ilt(position, 0), b.iadd(position, of.length), position)
        if not -of.length <= index < of.length:
            raise SubsetError(f"{of} has no element {index}")
        return index % of.length

    def subscript(self, base: Term, index: Term) -> Term:
        b = self.b
        if isinstance(base, Items) and isinstance(index, int):
            if not -len(base.terms) <= index < len(base.terms):
                raise SubsetError(f"there are {len(base.terms)} items, so no item {index}")
            return base.terms[index]
        position = self.index(index, type_of(base))
        if isinstance(base, Typed) and isinstance(position, int):
            return swizzle(base, [position])
        return read(b, b.deref_array(in_memory(b, "table", base), position))

    def call(self, node: ast.Call) -> Term | None:
        name = ast.unparse(node.func)
        if not self.is_outside(node.func):
            if isinstance(node.func, ast.Attribute) and node.func.attr == "copy" and not node.args:
                return copy_array(self.b, self.evaluate(node.func.value))
            raise SubsetError(f"a shader cannot call {name}")
        if name == self.definition.name:
            raise SubsetError("a shader cannot call itself: GPUs have no stack. Use a loop")
        function = self.outside(node.func)
        callee = getattr(function, "definition", None)
        if not isinstance(callee, Definition) and not is_in_library(function):
            advice = ": decorate it with @nirlab.shader" if inspect.isfunction(function) else ""
            raise SubsetError(f"a shader cannot call {name}{advice}")
        arguments = [self.evaluate(argument) for argument in node.args]
        keywords = {word.arg or "**": self.evaluate(word.value) for word in node.keywords}
        if isinstance(callee, Definition):
            return self.call_shader(callee, arguments, keywords)
        if keywords:
            raise SubsetError(f"in a shader, {name} takes no keyword arguments")
        return call_library(self.b, function, name, arguments)

    def call_shader(
        self, callee: Definition, arguments: list[Term], keywords: dict[str, Term]
    ) -> Term | None:
        """Values are passed as they are; arrays and results by pointer."""
        b = self.b
        try:
            given = callee.signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise SubsetError(f"{callee.name}: {error}") from None
        operands = []
        for name, type in callee.params.items():
            default = callee.signature.parameters[name].default
            term = given[name] if name in given else constant(default)
            if type.is_vector:
                operands.append(exactly(b, term, type))
            elif isinstance(term, Deref) and term.type != type:
                raise SubsetError(f"{callee.name} takes {type} as {name}, not {term.type}")
            else:
                operands.append(term if isinstance(term, Deref) else temporary(b, name, type, term))
        places = [b.deref_var(b.local(f"{callee.name}_result", type)) for type in callee.results]
        b.call(self.link(callee), *places, *operands)
        results = [read(b, p) if p.type.is_vector else copy_array(b, p) for p in places]
        return Items(results) if len(results) > 1 else next(iter(results), None)


def channels_of(type: Type, letters: str) -> list[int]:
    if not type.is_vector or type.length == 1:
        raise SubsetError(f"{type} has no .{letters}: only vectors have components")
    for names in ("xyzw"[: type.length], "rgba"[: type.length]):
        if len(letters) <= 4 and all(letter in names for letter in letters):
            return [names.index(letter) for letter in letters]
    raise SubsetError(f"{type} has no .{letters}: pick up to four of {'xyzw'[: type.length]}")


_CONSTRUCTS: dict[type, str] = {
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), "comprehensions"),
    **dict.fromkeys((ast.FunctionDef, ast.Lambda), "inner functions"),
    **dict.fromkeys((ast.Try, ast.Raise, ast.Assert), "exceptions"),
    **dict.fromkeys((ast.Import, ast.ImportFrom), "imports"),
    ast.Dict: "dictionaries",
    ast.Set: "sets",
    ast.Slice: "slices",
    ast.JoinedStr: "strings",
    ast.NamedExpr: "`:=`",
    ast.Starred: "`*` unpacking",
    ast.ClassDef: "classes",
    ast.Delete: "`del`",
    ast.TypeAlias: "`type` statements",
    ast.TemplateStr: "strings",
}


def unsupported(node: ast.AST) -> SubsetError:
    what = _CONSTRUCTS.get(type(node), f"`{type(node).__name__.lower()}`")
    return SubsetError(f"a shader has no {what}")
