"""A function as one row of items, each described without ids or numbers."""

from __future__ import annotations

import re
from collections.abc import Hashable
from functools import cached_property, lru_cache

from nirlab.ir.records import BlockRecord, FunctionRecord, IfRecord, InstrRecord, LoopRecord

Item = InstrRecord | IfRecord | LoopRecord | str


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
        self.items: list[Item] = []
        self.own: list[int] = []
        self.ids: list[int] = []  # 0 for a mark
        sources: list[tuple[int, ...]] = []
        for node in function.body:
            if isinstance(node, BlockRecord):
                self.items += node.instrs
                self.own += map(hash, map(_describe, node.instrs))
                self.ids += [instr.id for instr in node.instrs]
                sources += [instr.srcs for instr in node.instrs]
            else:
                self.items.append(node)
                self.own.append(hash(node if isinstance(node, str) else type(node)))
                self.ids.append(0 if isinstance(node, str) else node.id)
                sources.append((node.condition,) if isinstance(node, IfRecord) else ())
        position = {id: at for at, id in enumerate(self.ids)}
        self.srcs = [[position[id] for id in ids if id in position] for ids in sources]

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


def _describe(instr: InstrRecord) -> Hashable:
    _, kind, op, attrs, bit_size, width, _, tags, _, _ = instr
    if kind == "phi" or kind == "jump":  # Their tags and attrs are the ids of blocks.
        return op, bit_size, width
    if kind == "deref":
        attrs = attrs.mode, attrs.type.name, attrs.member, attrs.var and stem(attrs.var.name)
    return op, attrs, bit_size, width, tags
