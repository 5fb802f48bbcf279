"""A shader: a header, variables and functions."""

import re
from typing import Any, NoReturn

from nirlab.collector import without_collection
from nirlab.errors import EditError, NirlabError, StaleReferenceError
from nirlab.ir.events import SHADER, ClosedJournal, Journal
from nirlab.ir.function import Function
from nirlab.ir.metadata import Metadata
from nirlab.ir.readonly import ReadOnly, write
from nirlab.ir.records import BlockRecord, FunctionRecord, Header, Param, Snapshot
from nirlab.ir.snapshot import freeze_function, thaw_function
from nirlab.ir.types import Member, Type, glsl_type
from nirlab.ir.variables import Variable
lazy from nirlab.ir.printer import format_shader
lazy from nirlab.ui import show

_CONTENTS = ("header", "_variables", "_functions", "_names")


class Shader(ReadOnly):
    """`Shader()` is empty; `Shader(snapshot)` brings a frozen one back to life."""

    __slots__ = (*_CONTENTS, "journal", "__weakref__")
    header: Header
    journal: Journal
    _variables: dict[int, Variable]
    _functions: dict[str, Function]
    _names: set[str]  # of all variables, which the text tells apart by name alone

    def __init__(self, snapshot: Snapshot | None = None) -> None:
        header, variables, functions, next_id = snapshot or Snapshot(Header(), (), (), 1)
        write(self, "journal", Journal(next_id))
        write(self, "header", header)
        write(self, "_variables", {var.id: var for var in variables})
        write(self, "_names", {var.name for var in variables})
        write(self, "_functions", {})
        with without_collection():
            for record in functions:
                self._thaw(record)

    def __str__(self) -> str:
        return format_shader(self)

    def __repr__(self) -> str:
        count = sum(len(block.instrs) for impl in self.impls for block in impl.blocks)
        return f"<{self.stage or 'NIR'} shader of {count} instructions>"

    def _ipython_display_(self) -> None:
        show(self)

    def __getattr__(self, name: str) -> NoReturn:
        if name in (*_CONTENTS, "journal"):
            raise StaleReferenceError(
                "this shader was given to replace(), which took everything in it"
            )
        raise AttributeError(f"a shader has no attribute {name!r}", name=name, obj=self)

    @property
    def is_as_thawed(self) -> bool:
        """Whether it has been neither edited nor given to `replace` since it was made."""
        try:
            return not self.journal.change_count
        except EditError:
            return False

    @property
    def info(self) -> dict[str, str]:
        """The header's lines, as printed."""
        return dict(self.header.info)

    @property
    def stage(self) -> str:
        """vertex, fragment, compute, ..., or "" if the header does not say."""
        return self.info.get("shader", "").removeprefix("MESA_SHADER_").lower()

    @property
    def workgroup_size(self) -> tuple[int, int, int]:
        sizes = re.findall(r"\d{1,9}", self.info.get("workgroup_size", ""))
        x, y, z, *_ = *map(int, sizes), 1, 1, 1
        return x, y, z

    @property
    def structs(self) -> dict[str, tuple[Member, ...]]:
        """The members of the struct types whose definitions are known."""
        return dict(self.header.structs)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables that are not local to a function."""
        return tuple(self._variables.values())

    @property
    def functions(self) -> tuple[Function, ...]:
        return tuple(self._functions.values())

    @property
    def impls(self) -> tuple[Function, ...]:
        """The functions that have a body."""
        return tuple(function for function in self._functions.values() if function.is_defined)

    @property
    def entrypoint(self) -> Function:
        """The function marked as the entry point; failing that, `main` or the first."""
        impls = self.impls
        if not impls:
            raise NirlabError("the shader has no function with a body")
        return max(impls, key=lambda impl: ("entrypoint" in impl.flags, impl.name == "main"))

    def function(self, name: str) -> Function:
        if name not in self._functions:
            raise NirlabError(f"the shader has no function called {name}")
        return self._functions[name]

    def snapshot(self, *, strays: bool = False) -> Snapshot:
        """Freeze the shader. `strays` also keeps values that are used but in no block."""
        with without_collection():
            functions = tuple([freeze_function(function, strays) for function in self.functions])
        return Snapshot(self.header, self.variables, functions, self.journal.next_id)

    def clone(self) -> Shader:
        """An independent copy with the same ids and numbers and, as in NIR, no metadata."""
        with without_collection():
            return Shader(self.snapshot())

    def replace(self, other: Shader) -> None:
        """Take over everything in `other`, which cannot be used afterwards."""
        if other is self:
            return
        journal = self.journal
        journal.next_id = max(journal.next_id, other.journal.next_id)
        recorded = (other.snapshot(),) if journal.events is not None else ()
        journal.emit("replace", SHADER, SHADER, recorded)
        for function in self.functions:
            write(function, "journal", ClosedJournal())
        for name in _CONTENTS:
            write(self, name, getattr(other, name))
        for name in (*_CONTENTS, "journal"):
            object.__delattr__(other, name)
        for function in self.functions:
            write(function, "shader", self)
            write(function, "journal", journal)

    def preserve_all(self) -> None:
        """End a pass that left the metadata of every function valid."""
        for impl in self.impls:
            impl.preserve(Metadata.ALL)

    def set_header(self, **fields: Any) -> None:
        """Change `info`, `structs` or `source`."""
        for name, value in fields.items():
            if getattr(self.header, name) != value:
                self.journal.emit("set_header", SHADER, SHADER, (name, value))
                write(self, "header", self.header._replace(**{name: value}))

    def new_variable(
        self, name: str, type: Type | str, mode: str, impl: Function | None = None, **fields: Any
    ) -> Variable:
        """Declare a variable: in `impl`, or without one in the shader."""
        type = glsl_type(type) if isinstance(type, str) else type
        return self.clone_variable(Variable(0, name, mode, type, **fields), impl)

    def clone_variable(self, var: Variable, impl: Function | None = None) -> Variable:
        """Declare a variable like `var`, with an id and a name of its own."""
        id, name = self.journal.new_id(), var.name
        taken = self._names
        while name in taken:
            name = f"{var.name.partition('#')[0]}#{id}" if name == var.name else f"{name}'"
        return self.declare(var._replace(id=id, name=name), impl)

    def declare(self, var: Variable, impl: Function | None = None) -> Variable:
        """List `var` in `impl` or the shader, in place of any variable there with its id."""
        table = impl._locals if impl else self._variables
        if table.get(var.id) != var:
            self.journal.emit("declare", impl.id if impl else SHADER, var.id, (var,))
            table[var.id] = var
            self._names.add(var.name)
        return var

    def undeclare(self, var: Variable, impl: Function | None = None) -> None:
        table = impl._locals if impl else self._variables
        if var.id not in table:
            raise EditError(f"{var} is not declared in {impl.name if impl else 'the shader'}")
        self.journal.emit("undeclare", impl.id if impl else SHADER, var.id)
        self._names.discard(table.pop(var.id).name)

    def new_function(
        self, name: str, params: tuple[Param, ...] = (), *, entrypoint: bool = False
    ) -> Function:
        """Add a function whose body is one empty block."""
        id, start, end = (self.journal.new_id() for _ in range(3))
        flags = ("entrypoint",) if entrypoint else ()
        body = (BlockRecord(start),)
        return self.add_function(
            FunctionRecord(id, name, params, flags, (), body, BlockRecord(end), 0)
        )

    def add_function(self, record: FunctionRecord) -> Function:
        if record.name in self._functions:
            raise EditError(f"the shader has a function called {record.name} already")
        self.journal.emit("add_function", SHADER, record.id, (record,))
        return self._thaw(record)

    def remove_function(self, function: Function) -> None:
        self.journal.emit("remove_function", SHADER, self.function(function.name).id)
        del self._functions[function.name]
        self._names.difference_update(var.name for var in function.locals)

    def _thaw(self, record: FunctionRecord) -> Function:
        self._functions[record.name] = function = thaw_function(record, self)
        self._names.update(var.name for var in record.locals)
        return function
