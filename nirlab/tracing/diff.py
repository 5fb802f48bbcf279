"""What changed between two snapshots whose nodes share ids. Renumbering is not a change."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from nirlab.collector import without_collection
from nirlab.ir import Snapshot
from nirlab.ir.records import BlockRecord, IfRecord, InstrRecord, LoopRecord

_Record = InstrRecord | BlockRecord | IfRecord | LoopRecord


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
    # A block that did not change is the very same record in both, so it need not be opened.
    old_nodes, new_nodes = list(_nodes(before)), list(_nodes(after))
    shared = {id(node) for node in old_nodes} & {id(node) for node in new_nodes}
    old, new = _contents(old_nodes, shared), _contents(new_nodes, shared)
    changed, moved, renumbered = [], [], {}
    for key, (record, block) in new.items():
        if key not in old:
            continue
        earlier, earlier_block = old[key]
        if meaning(earlier) != meaning(record):
            changed.append(key)
        if block != earlier_block:
            moved.append(key)
        numbers = getattr(earlier, "number", 0), getattr(record, "number", 0)
        if numbers[0] != numbers[1]:
            renumbered[key] = numbers
    added = tuple(key for key in new if key not in old)
    removed = tuple(key for key in old if key not in new)
    return Diff(added, removed, tuple(changed), tuple(moved), renumbered)


def _nodes(snapshot: Snapshot) -> Iterator[_Record]:
    return (node for f in snapshot.functions for node in f.body if not isinstance(node, str))


def _contents(nodes: list[_Record], skipped: set[int]) -> dict[int, tuple[_Record, int]]:
    """Each record by id, with the id of the block that holds it."""
    contents: dict[int, tuple[_Record, int]] = {}
    for node in nodes:
        if id(node) not in skipped:
            contents[node.id] = node, 0
            if isinstance(node, BlockRecord):
                contents.update({instr.id: (instr, node.id) for instr in node.instrs})
    return contents


def meaning(record: _Record) -> Hashable:
    """Equal for two records of one node if and only if it has not changed."""
    if not isinstance(record, InstrRecord):
        return record.condition if isinstance(record, IfRecord) else None
    _, kind, op, attrs, bit_size, num_components, srcs, tags, _, _ = record
    if op == "deref_var":  # Mesa renames its variables from dump to dump.
        attrs = attrs._replace(var=attrs.var and attrs.var.id)
    operands = frozenset(zip(srcs, tags, strict=True)) if kind == "phi" else (srcs, tags)
    return op, attrs, bit_size, num_components, operands
