"""Fields are read-only from outside, so that no change to a shader goes unrecorded."""

from typing import NoReturn

from nirlab.errors import EditError

# For the edit primitives only, which emit an event first.
write = object.__setattr__


class ReadOnlyError(EditError, AttributeError):
    """An assignment to a field of the IR."""


class ReadOnly:
    __slots__ = ()

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise ReadOnlyError(
            f"{type(self).__name__}.{name} cannot be assigned, because every edit is recorded: "
            "use instr.set(...), src.set(...), instr.replace_with(...) or a Builder, "
            "and keep a pass's own data in a dict"
        )

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __reduce__(self) -> NoReturn:
        raise EditError("copy a shader with shader.clone(), and store it with nirlab.serialize")
