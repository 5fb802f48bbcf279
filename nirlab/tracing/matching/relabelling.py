"""Gives the nodes of a snapshot other ids."""

from collections.abc import Sequence

from nirlab.ir import Snapshot, Variable
from nirlab.ir.instrs import DerefAttrs
from nirlab.ir.records import BlockRecord, FunctionRecord, IfRecord, InstrRecord, NodeRecord


def relabel(snapshot: Snapshot, ids: Sequence[int], next_id: int) -> Snapshot:
    """`ids[n]` is the new id of the node whose id is `n`."""
    new_id = ids.__getitem__

    def variable(var: Variable) -> Variable:
        return Variable(ids[var.id], *var[1:])

    def instr(record: InstrRecord) -> InstrRecord:
        id, kind, op, attrs, bit_size, width, srcs, tags, number, notes = record
        if kind == "phi":
            tags = tuple([ids[tag] if isinstance(tag, int) else tag for tag in tags])
        elif kind == "jump":
            attrs = tuple(map(new_id, attrs))
        elif kind == "deref" and attrs.var is not None:
            attrs = DerefAttrs(attrs.mode, attrs.type, variable(attrs.var), *attrs[3:])
        if notes.origin:
            notes = notes._replace(origin=ids[notes.origin])
        srcs = tuple(map(new_id, srcs))
        fields = ids[id], kind, op, attrs, bit_size, width, srcs, tags, number, notes
        return tuple.__new__(InstrRecord, fields)

    def block(record: BlockRecord) -> BlockRecord:
        return BlockRecord(ids[record.id], tuple(map(instr, record.instrs)), record.notes)

    def node(record: NodeRecord) -> NodeRecord:
        if isinstance(record, BlockRecord):
            return block(record)
        if isinstance(record, IfRecord):
            return IfRecord(ids[record.id], ids[record.condition], record.notes)
        return record if isinstance(record, str) else record._replace(id=ids[record.id])

    def function(record: FunctionRecord) -> FunctionRecord:
        return record._replace(
            id=ids[record.id],
            locals=tuple(map(variable, record.locals)),
            body=tuple(map(node, record.body)),
            end_block=block(record.end_block),
            strays=tuple(map(instr, record.strays)),
        )

    variables = tuple(map(variable, snapshot.variables))
    functions = tuple(map(function, snapshot.functions))
    return Snapshot(snapshot.header, variables, functions, next_id)
