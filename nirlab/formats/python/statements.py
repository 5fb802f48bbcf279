"""Compiles statements. Each that is compiled says whether control can go on past it."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from nirlab.formats.python.expressions import ExpressionCompiler, channels_of, unsupported
from nirlab.formats.python.operators import binary
from nirlab.formats.python.terms import (
    Items,
    Term,
    Typed,
    common_type,
    exactly,
    in_memory,
    parts,
    promote,
    read,
    store,
    swizzle,
    truth,
    type_of,
)
from nirlab.formats.python.types import INT, SubsetError, resized, type_named
from nirlab.formats.sizes import check_nesting
from nirlab.ir import Deref, Operand, Type, Variable

Place = tuple[Deref, list[int] | None]  # and the channels, if only some are meant


class FunctionCompiler(ExpressionCompiler):
    results: Sequence[Variable | Deref]
    breaks: list[bool]  # for each loop around here, whether anything leaves it
    depth = 0  # how many ifs are around here

    def compile(self, arguments: Sequence[Term], results: Sequence[Variable | Deref]) -> None:
        """An array among the `arguments` is shared with the caller, as in Python."""
        definition = self.definition
        self.results, self.breaks = results, []
        with self.at(definition.tree):
            for (name, type), term in zip(definition.params.items(), arguments, strict=True):
                if isinstance(term, Deref) and term.mode == "function_temp":
                    self.variables[name] = term
                else:
                    self.declare(name, type)
                    store(self.b, self.variable(name), term)
        if self.run(definition.tree.body) and results:
            cause = f"{definition.name} can reach its end from here without returning a value"
            raise definition.error(definition.tree.body[-1], cause)

    def run(self, statements: Sequence[ast.stmt]) -> bool:
        goes_on = True
        for statement in statements:
            if not goes_on:
                raise self.definition.error(statement, "this line can never run")
            with self.at(statement):
                goes_on = self.statement(statement)
        return goes_on

    def statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(ast.Call() as call):
                self.call(call)
            case ast.Expr(value):
                self.evaluate(value)
            case ast.Assign(targets, value):
                term = self.evaluate(value)
                if len(targets) > 1 and isinstance(value, (ast.List, ast.BinOp)):
                    _refuse_sharing(term, isinstance(term, Items))
                for target in targets:
                    self.assign(target, term)
            case ast.AnnAssign(ast.Name(name) as target, annotation, initial):
                given = self.evaluate(initial) if initial else None
                self.declare(name, type_named(self.definition.annotation(annotation)))
                if given is not None:
                    self.assign(target, given)
            case ast.AugAssign(target, op, value):
                place = deref, channels = self.place(target)
                old = read(self.b, deref)
                old = swizzle(old, channels) if channels and isinstance(old, Typed) else old
                new = binary(self.b, type(op), old, self.evaluate(value))
                if isinstance(target, ast.Name):
                    self.refuse_retyping(target.id, new)
                self.write(place, new)
            case ast.If():
                return self.branch(node)
            case ast.While(orelse=[_, *_]) | ast.For(orelse=[_, *_]):
                raise SubsetError("in a shader, a loop has no `else`")
            case ast.While():
                return self.while_loop(node)
            case ast.For():
                self.for_loop(node)
            case ast.Break() | ast.Continue():
                self.breaks[-1] |= isinstance(node, ast.Break)
                self.b.jump("break" if isinstance(node, ast.Break) else "continue")
                return False
            case ast.Return():
                self.return_(node)
                return False
            case _:
                raise unsupported(node)
        return True

    def declare(self, name: str, type: Type) -> None:
        if name not in self.variables:
            self.variables[name] = self.b.local(name, type)
        elif self.variables[name].type != type:
            raise SubsetError(f"{name} is {self.variables[name].type} already")

    def assign(self, target: ast.expr, term: Term) -> None:
        if isinstance(target, (ast.Tuple, ast.List)):
            items = parts(self.b, term)
            if len(items) != len(target.elts):
                raise SubsetError(f"{len(items)} values cannot go into {len(target.elts)} places")
            for part, item in zip(target.elts, items, strict=True):
                self.assign(part, item)
            return
        _refuse_sharing(term)
        if isinstance(target, ast.Name):
            if isinstance(self.variables.get(target.id), Deref):
                raise SubsetError(f"{target.id} is the caller's array: assign to its elements")
            if target.id not in self.variables:
                self.declare(target.id, type_of(term))
            self.refuse_retyping(target.id, term)
        self.write(self.place(target), term)

    def refuse_retyping(self, name: str, term: Term) -> None:
        held = self.variables[name].type
        if held == INT and type_of(term).base == "float":
            raise SubsetError(
                f"{name} is an int and cannot become a float: start it as one, such as 0.0, or "
                "keep it whole with int(...) or //"
            )

    def place(self, node: ast.expr) -> Place:
        with self.at(node):
            match node:
                case ast.Name(name) if not self.is_outside(node):
                    return self.variable(name), None
                case ast.Attribute(base, letters):
                    deref, outer = self.place(base)
                    type = resized(deref.type, len(outer)) if outer else deref.type
                    channels = channels_of(type, letters)
                    if len(set(channels)) < len(channels):
                        raise SubsetError(f".{letters} names a component twice")
                    return deref, [outer[c] for c in channels] if outer else channels
                case ast.Subscript(base, index) if not isinstance(base, ast.Attribute):
                    deref, channels_ = self.place(base)
                    type = resized(deref.type, 1) if channels_ else deref.type
                    position = self.index(self.evaluate(index), type)
                    if type.is_vector and isinstance(position, int):
                        return deref, [position]
                    return self.b.deref_array(deref, position), None
            raise SubsetError("a shader assigns only to its own variables and their parts")

    def write(self, place: Place, term: Term) -> None:
        deref, channels = place
        if channels is None:
            store(self.b, deref, term)
            return
        value = exactly(self.b, term, resized(deref.type, len(channels)))
        spread = [channels.index(c) if c in channels else 0 for c in range(deref.type.length)]
        self.b.store(deref, value.swizzled(spread), sorted(channels))

    def branch(self, node: ast.If) -> bool:
        """Each `elif` is an if inside the last else. A chain is too long to follow by recursion."""
        goes_on, outer_depth = False, self.depth
        with ExitStack() as chain:
            while True:
                self.depth += 1
                check_nesting(self.depth + len(self.breaks))
                with self.b.if_(self.condition(node.test)) as built:
                    built.set(notes=self.b.notes)
                    goes_on |= self.run(node.body)
                chain.enter_context(self.b.inside(built.else_body))
                if len(node.orelse) != 1 or not isinstance(node.orelse[0], ast.If):
                    break
                node = node.orelse[0]
                chain.enter_context(self.at(node))
            goes_on |= self.run(node.orelse)
        self.depth = outer_depth
        return goes_on

    @contextmanager
    def loop(self) -> Iterator[None]:
        self.breaks.append(False)
        with self.b.loop() as built:
            built.set(notes=self.b.notes)
            yield

    def break_unless(self, condition: Operand) -> None:
        with self.b.if_(condition) as built:
            built.set(notes=self.b.notes)
        with self.b.inside(built.else_body):
            self.b.jump("break")
        self.breaks[-1] = True

    def while_loop(self, node: ast.While) -> bool:
        with self.loop():
            if not (isinstance(node.test, ast.Constant) and node.test.value in (True, 1)):
                self.break_unless(self.condition(node.test))
            self.run(node.body)
        return self.breaks.pop()

    def for_loop(self, node: ast.For) -> None:
        """A hidden counter steps before the body, which may `continue` or assign the target."""
        b = self.b
        items: Deref | None = None
        match node.iter:
            case ast.Call(f, args, []) if self.is_outside(f) and self.outside(f) is range:
                bounds = [self.evaluate(argument) for argument in args]
            case _:
                iterable = self.evaluate(node.iter)
                if isinstance(iterable, Deref):
                    _refuse_rebinding(node)
                items = in_memory(b, "items", iterable)
                bounds = [items.type.length]
        if not 1 <= len(bounds) <= 3:
            raise SubsetError("range takes 1, 2 or 3 arguments")
        start, stop, step = [0, *bounds, 1] if len(bounds) == 1 else [*bounds, 1][:3]
        type = common_type([start, stop, step, 0])
        if type.base == "float" or type.length > 1 or step == 0:
            raise SubsetError("range takes integers, and a step that is not zero")
        counter = b.local(f"next_{getattr(node.target, 'id', 'item')}", type)
        b.store(counter, exactly(b, start, type))
        with self.loop():
            now = Typed(b.load(counter), type)
            self.break_unless(self.in_range(now, stop, step))
            add = f"{type.base[0]}add_sat" if _may_wrap(stop, step, type) else "iadd"
            b.store(counter, b.alu(add, now.operand, promote(b, step, type).operand))
            item = now if items is None else read(b, b.deref_array(items, now.operand))
            self.assign(node.target, item)
            self.run(node.body)
        self.breaks.pop()

    def in_range(self, now: Typed, stop: Term, step: Term) -> Operand:
        b = self.b
        if isinstance(step, int):
            return truth(b, binary(b, ast.Lt if step > 0 else ast.Gt, now, stop)).operand
        up = binary(b, ast.BitAnd, binary(b, ast.Gt, step, 0), binary(b, ast.Lt, now, stop))
        down = binary(b, ast.BitAnd, binary(b, ast.Lt, step, 0), binary(b, ast.Gt, now, stop))
        return truth(b, binary(b, ast.BitOr, up, down)).operand

    def return_(self, node: ast.Return) -> None:
        b, wanted = self.b, len(self.results)
        if node.value and not wanted:
            raise SubsetError(f"say what {self.definition.name} returns, as in `-> int`")
        terms = [self.evaluate(node.value)] if node.value else []
        terms = list(parts(b, terms[0])) if terms and wanted > 1 else terms
        if len(terms) != wanted:
            raise SubsetError(f"{self.definition.name} returns {wanted} values, not {len(terms)}")
        for result, term in zip(self.results, terms, strict=True):
            store(b, b.deref_var(result) if isinstance(result, Variable) else result, term)
        if node is not self.definition.tree.body[-1]:
            b.jump("return")


def _refuse_sharing(term: Term, is_shared: bool = False) -> None:
    """Python would give one list two names, and a variable cannot do that."""
    inner = term.terms if isinstance(term, Items) else ()
    if is_shared or any(isinstance(part, Deref) for part in (term, *inner)):
        raise SubsetError("two names cannot share an array in a shader: use .copy()")


def _may_wrap(stop: Term, step: Term, type: Type) -> bool:
    """Whether a long last stride could overflow, and so start the range again."""
    if isinstance(stop, int) and isinstance(step, int):
        return abs(stop) + abs(step) >= 1 << (type.bit_size - 1)
    return step not in (1, -1)


def _refuse_rebinding(loop: ast.For) -> None:
    """Python would go on through the old list, which a variable does not keep."""
    name, depth = _root(loop.iter)
    for node in ast.walk(loop):
        if isinstance(node, (ast.Name, ast.Subscript)) and isinstance(node.ctx, ast.Store):
            stored_name, stored_depth = _root(node)
            if stored_name == name and stored_depth <= depth:
                raise SubsetError("this loop assigns what it runs over: loop over a .copy()")


def _root(node: ast.expr) -> tuple[str, int]:
    """The name in `name[i][j]`, and how many indices follow it."""
    depth = 0
    while isinstance(node, ast.Subscript):
        node, depth = node.value, depth + 1
    return getattr(node, "id", ""), depth
