"""A function as one row of items, each described without ids or numbers."""

import re
from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property, lru_cache
from itertools import count
from operator import attrgetter

from nirlab.ir import Snapshot, Variable
from nirlab.ir.records import BlockRecord, FunctionRecord, IfRecord, InstrRecord, LoopRecord

Item = InstrRecord | IfRecord | LoopRecord | str
_OUTSIDE = "outside"  # the last item, which stands for any value that a broken shader has lost
_ID, _SRCS = attrgetter("id"), attrgetter("srcs")


@lru_cache(maxsize=4096)
def stem(name: str) -> str:
    """A variable's name without the number that the printer adds to tell namesakes apart."""
    return re.sub(r"[#@]\d+$", "", name)


class Outline:
    """The instructions, ifs, loops and marks in source order. Items are known by position.

    Three keys describe each item, from the least telling to the most: `own` is what it does,
    `near` adds what its sources do, and `deep` everything that it depends on.
    """

    def __init__(self, function: FunctionRecord) -> None:
        self.function = function
        self.items: list[Item] = []
        self.own: list[int] = []
        self.ids: list[int] = []  # 0 for a mark
        sources: list[tuple[int, ...]] = []
        for node in (*function.body, _OUTSIDE):
            if not isinstance(node, BlockRecord):
                self.items.append(node)
                self.own.append(hash(node if isinstance(node, str) else type(node)))
                self.ids.append(0 if isinstance(node, str) else node.id)
                sources.append((node.condition,) if isinstance(node, IfRecord) else ())
            elif instrs := node.instrs:
                self.items += instrs
                self.own += map(_describe, instrs)
                self.ids += map(_ID, instrs)
                sources += map(_SRCS, instrs)
        last = len(self.ids) - 1
        position = defaultdict(lambda: last, zip(self.ids, count())).__getitem__
        self.srcs = [tuple(map(position, ids)) for ids in sources]

    @cached_property
    def variables(self) -> dict[int, Variable]:
        """What each `deref_var` names."""
        return {
            at: item.attrs.var
            for at, item in enumerate(self.items)
            if type(item) is InstrRecord and item.op == "deref_var"
        }

    @cached_property
    def blocks(self) -> list[BlockRecord]:
        return [node for node in self.function.body if isinstance(node, BlockRecord)]

    @cached_property
    def roles(self) -> dict[int, tuple[int, str]]:
        """For each block, the if or loop that it opens or follows, and which of the two it does."""
        roles = {}
        enclosing: list[int] = []
        role: tuple[int, str] | None = self.function.id, "start"
        for node in self.function.body:
            if isinstance(node, BlockRecord):
                if role is not None:
                    roles[node.id] = role
                role = None
            elif isinstance(node, str):
                role = enclosing.pop() if node == "end" else enclosing[-1], node
            else:
                enclosing.append(node.id)
                role = node.id, "then" if isinstance(node, IfRecord) else "loop"
        return roles

    @cached_property
    def near(self) -> list[int]:
        own = self.own.__getitem__
        return [hash((key, *map(own, srcs))) for key, srcs in zip(self.own, self.srcs, strict=True)]

    @cached_property
    def deep(self) -> list[int]:
        keys = self.own.copy()  # A source from further on, as in a loop's phi, gives its own key.
        key_of = keys.__getitem__
        for at, srcs in enumerate(self.srcs):
            if srcs:
                keys[at] = hash((keys[at], *map(key_of, srcs)))
        return keys

    def operation(self, at: int) -> Hashable:
        item = self.items[at]
        return item.op if isinstance(item, InstrRecord) else self.own[at]

    def kind(self, at: int) -> Hashable:
        item = self.items[at]
        return item.num_components > 0 if isinstance(item, InstrRecord) else self.own[at]


class Outlined:
    """A snapshot made ready for matching. A dump in a log is matched twice, and outlined once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.outlines = {function.id: Outline(function) for function in snapshot.functions}


def _describe(instr: InstrRecord) -> int:
    _, kind, op, attrs, bit_size, width, _, tags, _, _ = instr
    if kind == "phi" or kind == "jump":  # Their tags and attrs are the ids of blocks.
        return hash((op, bit_size, width))
    if kind == "deref":
        attrs = attrs.mode, attrs.type.name, attrs.member, attrs.var and stem(attrs.var.name)
    return hash((op, attrs, bit_size, width, tags))
