"""Edit events. Every change to a shader goes through a primitive that emits one.

Events name nodes by id and hold only frozen data, so they can be stored and replayed.

    kind             subject         args
    build            instruction     its record
    insert           instruction     block, the instruction that follows or None
    remove           instruction
    set_src          instr or if     position, value, tag
    set_srcs         instruction     values, tags
    set_field        any node        name, value
    build_region     first node      its records
    split            block           the first instruction to move or None, the new block
    stitch           block           the block that it absorbs
    extract          first node      last node
    reinsert         first node      the node that it follows
    delete           first node
    set_continue     loop            the first node of its new continue list, or None
    renumber         function
    require          function        flag
    invalidate       function        flags, cause
    preserve         function        flags
    declare          variable        the variable
    undeclare        variable
    add_function     function        its record
    remove_function  function
    set_header       0               name, value
    replace          0               a snapshot
"""

from collections import defaultdict
from typing import Any, NamedTuple

from nirlab.errors import StaleReferenceError

SHADER = 0  # Stands for the function, or the subject, in an event about the whole shader.
ABOUT_METADATA = frozenset({"require", "invalidate", "preserve"})


class Reason(NamedTuple):
    """Why the next edits are made. Each `{}` stands for a part: text, or a node's id."""

    template: str
    parts: tuple[int | str, ...]
    first_event: int  # tells apart two reasons that read the same


class Event(NamedTuple):
    kind: str
    function: int
    subject: int
    args: tuple[Any, ...]
    reason: Reason | None


class Journal:
    """Counts a shader's changes, and keeps its events while `events` is a list."""

    __slots__ = ("change_count", "changes", "events", "next_id", "pass_name", "reason")

    def __init__(self, next_id: int = 1) -> None:
        self.next_id = next_id
        self.change_count = 0
        self.changes: defaultdict[int, int] = defaultdict(int)  # by function
        self.events: list[Event] | None = None
        self.reason: Reason | None = None
        self.pass_name = ""

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def emit(
        self, kind: str, function: int, subject: int, args: tuple[Any, ...] = (), change: int = 1
    ) -> None:
        """Announce an edit that is about to be made. `change` is 0 if no output would show it."""
        self.change_count += change
        self.changes[function] += change
        if self.events is not None:
            self.events.append(tuple.__new__(Event, (kind, function, subject, args, self.reason)))


class ClosedJournal(Journal):
    """Refuses edits to the nodes that `Shader.replace` left behind."""

    __slots__ = ()

    def emit(
        self, kind: str, function: int, subject: int, args: tuple[Any, ...] = (), change: int = 1
    ) -> None:
        raise StaleReferenceError(
            "this is a stale reference: the node belonged to the shader before the shader was "
            "replaced (by a clone, say). Look the node up again, and keep none between passes"
        )
