"""Replays events on a thawed snapshot, to reach any moment inside a pass."""

from typing import Any

from nirlab.ir import (
    NO_INDEX,
    Body,
    Function,
    Instr,
    Node,
    Shader,
    Snapshot,
    Src,
    surgery,
)
from nirlab.ir.events import ABOUT_METADATA, Event
from nirlab.ir.instrs import KINDS
from nirlab.ir.readonly import write
from nirlab.ir.records import BlockRecord, FunctionRecord, InstrRecord, NodeRecord


class Replay:
    """A private shader that follows events. It has no metadata."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.shader = Shader(snapshot)
        self.nodes: dict[int, Any] = {}  # all that have existed, by id
        # Blocks keep the labels that they had before the pass, and new ones take the next.
        self.labels: dict[int, str] = {}
        self._label_counts: dict[int, int] = {}
        self._learn_shader()

    def at(self, snapshot: Snapshot) -> Replay:
        """A replay as if just made of `snapshot`. It is this one, if a pass's edits led there."""
        if self.shader.snapshot()[:3] != snapshot[:3]:
            return Replay(snapshot)
        self.nodes.clear()
        self._learn_shader()
        return self

    def apply(self, event: Event) -> None:
        kind, function, subject, args, _ = event
        if kind not in ABOUT_METADATA:
            getattr(self, f"_{kind}")(self.nodes.get(function), subject, *args)

    def _learn_shader(self) -> None:
        self._label_counts.clear()
        for function in self.shader.functions:
            self._learn_function(function)

    def _learn_function(self, impl: Function) -> None:
        self.nodes[impl.id] = impl
        self._learn(impl.body)
        self._learn(impl.end_block.parent)

    def _learn(self, body: Body) -> None:
        for node in body.walk():
            if isinstance(node, Node):
                self._learn_node(node)

    def _learn_node(self, node: Any) -> None:
        self.nodes[node.id] = node
        self._spend(node.id)
        if hasattr(node, "instrs"):
            count = self._label_counts.get(node.impl.id, 0)
            self.labels[node.id], self._label_counts[node.impl.id] = f"b{count}", count + 1
            for instr in node.instrs:
                self.nodes[instr.id] = instr
                self._spend(instr.id)

    def _spend(self, id: int) -> None:
        journal = self.shader.journal
        journal.next_id = max(journal.next_id, id + 1)

    def _value(self, impl: Function, id: int) -> Instr:
        """A value that the pass made before recording began is known only by its id."""
        if id not in self.nodes:
            self._build(impl, id, InstrRecord(id, "undef", "undefined", None, 32, 1, (), ()))
        value: Instr = self.nodes[id]
        return value

    def _build(self, impl: Function, id: int, record: InstrRecord) -> None:
        srcs = map(Src, [self._value(impl, src) for src in record.srcs], record.tags, strict=True)
        shape = record.bit_size, record.num_components
        next_id = impl.journal.next_id
        instr = KINDS[record.kind](impl, record.op, srcs, record.attrs, *shape, record.notes)
        write(instr, "id", id)
        impl.journal.next_id = max(next_id, id + 1)
        self.nodes[id] = instr

    def _insert(self, impl: Function, id: int, block: int, following: int | None) -> None:
        self._value(impl, id)._attach(
            self.nodes[block], self.nodes[following] if following else None
        )

    def _remove(self, impl: Function, id: int) -> None:
        self.nodes[id]._detach()

    def _set_src(self, impl: Function, id: int, position: int, value: int, tag: Any) -> None:
        self.nodes[id].srcs[position]._assign(self._value(impl, value), tag)

    def _set_srcs(self, impl: Function, id: int, values: tuple[int, ...], tags: Any) -> None:
        self.nodes[id].set_srcs(
            map(Src, [self._value(impl, value) for value in values], tags, strict=True)
        )

    def _set_field(self, impl: Function, id: int, name: str, value: Any) -> None:
        self.nodes[id].set(**{name: value})

    def _build_region(self, impl: Function, id: int, records: tuple[NodeRecord, ...]) -> None:
        self._learn(surgery.build_region(impl, records, self.nodes))
        blocks = [record for record in records if isinstance(record, BlockRecord)]
        numbers = [i.number for block in blocks for i in block.instrs if i.number != NO_INDEX]
        write(impl, "next_index", max(impl.next_index, max(numbers, default=-1) + 1))

    def _split(self, impl: Function, id: int, first: int | None, new_id: int) -> None:
        self._learn_node(
            surgery.split(self.nodes[id], self.nodes[first] if first else None, new_id)
        )

    def _stitch(self, impl: Function, id: int, absorbed: int) -> None:
        surgery.stitch(self.nodes[id], self.nodes[absorbed])

    def _extract(self, impl: Function, id: int, last: int) -> None:
        surgery.extract(self.nodes[id], self.nodes[last])

    def _reinsert(self, impl: Function, id: int, previous: int) -> None:
        surgery.reinsert(self.nodes[id].parent, self.nodes[previous])

    def _delete(self, impl: Function, id: int) -> None:
        surgery.delete(self.nodes[id].parent)

    def _set_continue(self, impl: Function, id: int, first: int | None) -> None:
        surgery.set_continue(self.nodes[id], self.nodes[first].parent if first else None)

    def _renumber(self, impl: Function, id: int) -> None:
        impl.renumber()

    def _declare(self, impl: Function | None, id: int, var: Any) -> None:
        self.nodes[id] = self.shader.declare(var, impl)
        self._spend(id)

    def _undeclare(self, impl: Function | None, id: int) -> None:
        self.nodes[id] = (impl._locals if impl else self.shader._variables)[id]
        self.shader.undeclare(self.nodes[id], impl)

    def _add_function(self, impl: None, id: int, record: FunctionRecord) -> None:
        self._learn_function(self.shader.add_function(record))

    def _remove_function(self, impl: None, id: int) -> None:
        self.shader.remove_function(self.nodes[id])

    def _set_header(self, impl: None, id: int, name: str, value: Any) -> None:
        self.shader.set_header(**{name: value})

    def _replace(self, impl: None, id: int, snapshot: Snapshot) -> None:
        self.shader.replace(Shader(snapshot))
        self._learn_shader()
