"""The `shader` decorator, and the function that it makes."""

import functools
import sys
from collections.abc import Callable
from typing import Any, overload

import numpy as np

from nirlab.errors import NirlabError
from nirlab.formats.python.compiler import compile_shader, input_names, output_names
from nirlab.formats.python.definition import Definition
from nirlab.formats.python.types import dtype_of, shape_of, to_python
from nirlab.ir import Shader, Type
lazy from nirlab import interpreter
lazy from nirlab.ui import show


class ShaderFunction:
    """A Python function as NIR. Calling it runs the NIR; `__wrapped__` is the Python."""

    def __init__(self, function: Callable[..., Any], definition: Definition) -> None:
        functools.update_wrapper(self, function, updated=())
        self.definition = definition
        self._snapshot = compile_shader(definition).snapshot()

    @property
    def shader(self) -> Shader:
        """A fresh copy of the NIR."""
        return Shader(self._snapshot)

    def __str__(self) -> str:
        return str(self.shader)

    def __repr__(self) -> str:
        return f"<shader function {self.definition.name}>"

    def _ipython_display_(self) -> None:
        show(self.shader)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.using(self.shader)(*args, **kwargs)

    def using(self, shader: Shader) -> Callable[..., Any]:
        """The same call, through a later form of the shader: `gcd.using(trace.result)(12, 18)`."""
        return functools.partial(_call, self.definition, shader)


def _call(definition: Definition, shader: Shader, /, *args: Any, **kwargs: Any) -> Any:
    try:
        bound = definition.signature.bind(*args, **kwargs)
    except TypeError as error:
        raise NirlabError(f"{definition.name}: {error}") from None
    bound.apply_defaults()
    inputs = {
        input: _argument(f"{definition.name}: {name}", bound.arguments[name], type)
        for input, (name, type) in zip(
            input_names(definition), definition.params.items(), strict=True
        )
    }
    run = interpreter.run(shader, inputs=inputs)
    if any(np.any(run.undefined[name]) for name in output_names(definition)):
        raise NirlabError(
            f"{definition.name}: the result is undefined for these arguments. It may depend on an "
            "index out of range, a variable that was never assigned, or a float too large for an "
            "integer"
        )
    results = [
        to_python(np.reshape(run.outputs[name], shape_of(type)), type)
        for name, type in zip(output_names(definition), definition.results, strict=True)
    ]
    return tuple(results) if len(results) > 1 else next(iter(results), None)


def _argument(what: str, value: Any, type: Type) -> Any:
    given, dtype = np.array(value, dtype=object), dtype_of(type)
    allowed = {"b": (bool, np.bool_), "f": (int, float, np.integer, np.floating, np.bool_)}
    kinds = allowed.get(dtype.kind, (int, np.integer, np.bool_))
    if given.shape != shape_of(type) or not all(isinstance(part, kinds) for part in given.flat):
        raise NirlabError(f"{what} must be {type}, and {value!r} is not")
    try:
        with np.errstate(over="ignore"):
            numbers = [part.item() if isinstance(part, np.generic) else part for part in given.flat]
            return np.array(numbers, dtype).reshape(given.shape)
    except OverflowError:
        raise NirlabError(f"{what} must be {type}, and {value!r} does not fit") from None


@overload
def shader(function: Callable[..., Any], /, *, exact: bool = False) -> ShaderFunction: ...
@overload
def shader(*, exact: bool = False) -> Callable[[Callable[..., Any]], ShaderFunction]: ...
def shader(function: Callable[..., Any] | None = None, /, *, exact: bool = False) -> Any:
    """Compile an annotated function to NIR.

    With `exact=True`, passes must keep its float results, NaNs and signed zeros included.
    """
    if function is None:
        return functools.partial(shader, exact=exact)
    # Annotations may name the caller's locals, which a closure does not capture.
    return ShaderFunction(function, Definition(function, sys._getframe(1).f_locals, exact))
