"""What a pass is. The decorators here handle NIR's ritual: require, edit, preserve."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, overload

from nirlab.analysis import require
from nirlab.collector import without_collection
from nirlab.errors import NirlabError, PassError
from nirlab.ir import Builder, Function, Instr, Metadata, Shader, Src

Body = Callable[..., bool | Instr | Src | None]


@dataclass(frozen=True)
class Pass:
    """Call it on a shader. It edits the shader in place, and returns whether it made progress."""

    name: str
    body: Body
    scope: str  # what `body` is called with: the shader, each function, or each instr
    requires: Metadata = Metadata.NONE
    preserves: Metadata | None = None  # None: `body` calls preserve itself
    options: dict[str, Any] = field(default_factory=dict, hash=False)

    def __repr__(self) -> str:
        return f"<pass {self.name}>"

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.body) or "").partition("\n")[0]

    def with_options(self, **options: Any) -> Pass:
        """The same pass, with keyword arguments for its body."""
        try:
            inspect.signature(self.body, annotation_format=Format.STRING).bind(None, **options)
        except TypeError as error:
            raise NirlabError(f"{self.name} {error}") from None
        return replace(self, options={**self.options, **options})

    def __call__(self, shader: Shader) -> bool:
        if not isinstance(shader, Shader):
            raise NirlabError(f"{self.name} takes a shader, not {type(shader).__name__}")
        journal = shader.journal
        outer_name, journal.pass_name = journal.pass_name, self.name
        try:
            with without_collection():
                targets = (shader,) if self.scope == "shader" else shader.impls
                return sum(self._run(target) for target in targets) > 0
        finally:
            journal.pass_name, journal.reason = outer_name, None

    def _run(self, target: Shader | Function) -> bool:
        for impl in _impls(target) if self.requires else ():
            require(impl, self.requires)
        journal = target.journal
        changes = journal.change_count
        reported: object
        if isinstance(target, Function) and self.scope == "instr":
            reported = self._visit_instrs(target)
        else:
            reported = self.body(target, **self.options)
        progress = (
            journal.change_count > changes if reported is None else self._as_progress(reported)
        )
        for impl in _impls(target):
            if not progress:
                impl.preserve(Metadata.ALL)
            elif self.preserves is not None:
                impl.preserve(self.preserves)
        return progress

    def _as_progress(self, outcome: object) -> bool:
        # A count of edits is a fair way to report progress, but for one instruction a number
        # is more likely meant as its replacement.
        is_number = self.scope == "instr" and type(outcome) in (int, float)
        if is_number or isinstance(outcome, (Shader, Function, Iterator)):
            also = ", or the value that replaces the instruction" * (self.scope == "instr")
            raise PassError(
                f"{self.name} returned {outcome!r}; a pass returns True, False or None{also}"
            )
        return bool(outcome)

    def _visit_instrs(self, impl: Function) -> bool | None:
        journal, body, options = impl.journal, self.body, self.options
        claims_progress = False
        for instr in impl.instrs:
            journal.reason = None
            outcome = body(instr, **options)
            if isinstance(outcome, (Instr, Src)):
                _replace(instr, outcome)
            elif outcome is not None and self._as_progress(outcome):
                claims_progress = True
        return claims_progress or None


def _impls(target: Shader | Function) -> tuple[Function, ...]:
    return target.impls if isinstance(target, Shader) else (target,)


def _replace(instr: Instr, operand: Instr | Src) -> None:
    if operand is not instr:
        new = Builder.before(instr).value(operand)
        if instr.impl.journal.reason is None:
            instr.impl.explain("{} is replaced by {}", instr, new)
        instr.replace_with(new)


class _Decorator:
    """Makes a pass of a function, with or without `requires` and `preserves`."""

    def __init__(self, scope: str) -> None:
        self.scope = scope

    @overload
    def __call__(self, body: Body, /) -> Pass: ...
    @overload
    def __call__(
        self, /, *, requires: Metadata = ..., preserves: Metadata | None = ...
    ) -> Callable[[Body], Pass]: ...
    def __call__(
        self,
        body: Body | None = None,
        /,
        *,
        requires: Metadata = Metadata.NONE,
        preserves: Metadata | None = None,
    ) -> Pass | Callable[[Body], Pass]:
        if not isinstance(requires, Metadata) or not isinstance(preserves, Metadata | None):
            raise NirlabError("requires and preserves take flags, such as Metadata.CONTROL_FLOW")

        def decorate(body: Body) -> Pass:
            if not callable(body):
                raise NirlabError(f"a pass is made of a function; write preserves={body!r}")
            return Pass(body.__name__, body, self.scope, requires, preserves)

        return decorate if body is None else decorate(body)


# The function returns whether it made progress, or None to have that worked out from its edits.
# One that takes an instruction may instead return the value that replaces it.
shader_pass = _Decorator("shader")
function_pass = _Decorator("function")
instr_pass = _Decorator("instr")
