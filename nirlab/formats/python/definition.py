"""A Python function as the compiler needs it: its syntax, its signature and the names it sees."""

import ast
import builtins
import inspect
import re
import textwrap
from annotationlib import Format
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import LazyImportType
from typing import Any

from nirlab.errors import NirlabError, ParseError
from nirlab.formats.python.types import SubsetError, array, result_types, type_named
from nirlab.ir import Type

_CELL = re.compile(r"ipykernel_\d+|<ipython-input")


class Definition:
    """Outside names keep the meaning that they had when the function was decorated."""

    def __init__(
        self, function: Callable[..., Any], scope: Mapping[str, Any], exact: bool = False
    ) -> None:
        if not inspect.isfunction(function) or function.__name__ == "<lambda>":
            raise NirlabError(f"a shader is made of a function written with def, not {function!r}")
        try:
            lines, self.first_line = inspect.getsourcelines(function.__code__)
        except OSError:
            raise NirlabError(
                f"@nirlab.shader reads the source of {function.__name__}, and Python kept none, as "
                "with exec, python -c and the plain prompt. Put the function in a .py file, or "
                "define it in a notebook or IPython"
            ) from None
        self.name, self.exact, self.lines = function.__name__, exact, lines
        self.file = function.__code__.co_filename
        self.text = textwrap.dedent("".join(lines)).rstrip() + "\n"
        self.tree = self._parse()
        code = function.__code__
        self.local_names = {*code.co_varnames, *code.co_cellvars}
        visible = ChainMap(_closure(function), function.__globals__, vars(builtins))
        mentioned = [node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)]
        self.outside = {name: _resolved(visible[name]) for name in mentioned if name in visible}
        self.signature = inspect.signature(
            function, follow_wrapped=False, annotation_format=Format.STRING
        )
        self._visible: Mapping[str, Any] = visible.new_child(dict(scope))
        self.params = self._params()
        with self.at(self.tree.returns or self.tree):
            self.results = result_types(self.tree.returns and self.annotation(self.tree.returns))
        self._visible = self.outside

    def _parse(self) -> ast.FunctionDef:
        # An indented function is parsed under a line of its own, which keeps its columns true.
        indented = self.lines[0][0].isspace()
        tree: Any = ast.parse("if 1:\n" * indented + "".join(self.lines)).body[0]
        tree = ast.increment_lineno(tree.body[0], -1) if indented else tree
        if not isinstance(tree, ast.FunctionDef):
            raise self.error(tree, "a shader is a plain function written with def")
        return tree

    def _params(self) -> dict[str, Type]:
        arguments, params = self.tree.args, {}
        if starred := arguments.vararg or arguments.kwarg:
            raise self.error(starred, "a shader takes a fixed number of parameters")
        for param in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs):
            if param.annotation is None:
                raise self.error(param, f"{param.arg} needs a type, as in `{param.arg}: int`")
            with self.at(param.annotation):
                params[param.arg] = type_named(self.annotation(param.annotation))
        return params

    def annotation(self, node: ast.expr) -> Any:
        """What an annotation means. `int[4]` is short for `array[int, 4]`."""
        match node:
            case ast.Constant(value=str(text)):
                try:
                    return self.annotation(ast.parse(text, mode="eval").body)
                except SyntaxError:
                    raise SubsetError(f"{text!r} is not a type") from None
            case ast.Subscript(value=base, slice=key) if not isinstance(key, ast.Tuple):
                if type(length := self.annotation(key)) is int:
                    return array[self.annotation(base), length]
        try:
            code = compile(ast.Expression(node), self.file, "eval")
            return _resolved(eval(code, {}, self._visible))
        except (NameError, AttributeError, TypeError) as error:
            raise SubsetError(f"this is not a type: {error}") from None

    def error(self, node: Any, cause: str) -> ParseError:
        text = self.lines[node.lineno - 1].rstrip("\r\n")
        column = len(text.encode()[: node.col_offset].decode()) + 1
        source = self.name if _CELL.search(self.file) else self.file
        return ParseError(cause, self.first_line + node.lineno - 1, column, text, source)

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        """Blame `node` for whatever is refused inside."""
        try:
            yield
        except SubsetError as error:
            raise self.error(node, str(error)) from None


def _resolved(value: Any) -> Any:
    """A module's dictionary holds a stand-in for each lazy import that it has not used yet."""
    return value.resolve() if isinstance(value, LazyImportType) else value


def _closure(function: Any) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # The enclosing function has not assigned it yet.
            continue
    return found
