"""What changed between two snapshots whose nodes share ids. Renumbering is not a change."""

from collections.abc import Hashable
from operator import attrgetter
from typing import NamedTuple

from nirlab.collector import without_collection
from nirlab.ir import Snapshot
from nirlab.ir.records import BlockRecord, IfRecord, InstrRecord, LoopRecord

_Record = InstrRecord | BlockRecord | IfRecord | LoopRecord
_ID = attrgetter("id")


class Diff(NamedTuple):
    """The ids of instructions, blocks, ifs and loops, in source order."""

    added: tuple[int, ...]
    removed: tuple[int, ...]
    changed: tuple[int, ...]  # another operation, other sources, or another condition
    moved: tuple[int, ...]  # instructions that are in another block now
    renumbered: dict[int, tuple[int, int]]  # the old index and the new

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.removed or self.changed or self.moved)


@without_collection()
def diff(before: Snapshot, after: Snapshot) -> Diff:
    old_nodes, new_nodes = _nodes(before), _nodes(after)
    # A block that did not change is mostly the very same record in both, and quick to compare.
    for key in [key for key, node in new_nodes.items() if old_nodes.get(key) == node]:
        del old_nodes[key], new_nodes[key]
    unmatched = {r.id: r for node in old_nodes.values() for r in (node, *_instrs(node))}
    added, changed, moved, renumbered = [], [], [], {}
    for node in new_nodes.values():
        were_here = dict.fromkeys(map(_ID, _instrs(old_nodes.get(node.id))))
        for record in (node, *_instrs(node)):
            key = record.id
            earlier = unmatched.pop(key, None)
            if earlier is None:
                added.append(key)
                continue
            if record is not node and key not in were_here:
                moved.append(key)
            if earlier == record:
                continue
            if meaning(earlier) != meaning(record):
                changed.append(key)
            numbers = getattr(earlier, "number", 0), getattr(record, "number", 0)
            if numbers[0] != numbers[1]:
                renumbered[key] = numbers
    return Diff(tuple(added), tuple(unmatched), tuple(changed), tuple(moved), renumbered)


def _nodes(snapshot: Snapshot) -> dict[int, _Record]:
    nodes = (node for function in snapshot.functions for node in function.body)
    return {node.id: node for node in nodes if not isinstance(node, str)}


def _instrs(node: _Record | None) -> tuple[_Record, ...]:
    return node.instrs if isinstance(node, BlockRecord) else ()


def meaning(record: _Record) -> Hashable:
    """Equal for two records of one node if and only if it has not changed."""
    if not isinstance(record, InstrRecord):
        return record.condition if isinstance(record, IfRecord) else None
    _, kind, op, attrs, bit_size, num_components, srcs, tags, _, _ = record
    if op == "deref_var":  # Mesa renames its variables from dump to dump.
        attrs = attrs._replace(var=attrs.var and attrs.var.id)
    operands = frozenset(zip(srcs, tags, strict=True)) if kind == "phi" else (srcs, tags)
    return op, attrs, bit_size, num_components, operands
