"""Copying code. Every copy gets a new id, and notes which node it came from."""

from collections.abc import Mapping
from typing import cast

from nirlab.errors import EditError
from nirlab.ir import surgery
from nirlab.ir.control_flow import Region, extract, find_exits, reinsert
from nirlab.ir.cursor import Cursor
from nirlab.ir.function import Function
from nirlab.ir.instrs import Deref, Phi
from nirlab.ir.readonly import write
from nirlab.ir.records import BlockRecord, IfRecord, InstrRecord, NodeRecord, Notes
from nirlab.ir.snapshot import freeze_body
from nirlab.ir.tree import Block, Body, If, Node
from nirlab.ir.values import Instr, Src, Value
from nirlab.ir.variables import Variable
lazy from nirlab.ir.shader import Shader


def clone_instr(instr: Instr, replacements: Mapping[Value, Value] | None = None) -> Instr:
    """A copy that is in no block yet, and reads `replacements[value]` in place of `value`."""
    srcs = [Src((replacements or {}).get(src.value, src.value), src.tag) for src in instr.srcs]
    shape = instr.bit_size, instr.num_components
    return type(instr)(instr.impl, instr.op, srcs, instr.attrs, *shape, _noted(instr))


def clone_range(begin: Cursor, end: Cursor) -> Region:
    """A copy of the code between two cursors of one list."""
    head = begin.block
    anchor = begin.following.prev if begin.following else head.last
    original = extract(begin, end)
    copy = clone(original)
    reinsert(original, Cursor(head, anchor.next if anchor else head.first))
    return copy


def clone(
    code: Region | Body,
    replacements: Mapping[Value, Value] | None = None,
    into: Function | None = None,
    variables: Mapping[Variable, Variable] | None = None,
) -> Region:
    """A copy of a region or a list, to be reinserted in its function or in `into`.

    An instruction in `replacements` is left out, and the copy reads its replacement instead; a
    loop header's phis must be. `variables` swaps the variables that derefs point to.
    """
    body = code.body if isinstance(code, Region) else code
    impl = into or body.first.impl
    copies = dict(replacements or {})
    if any(phi not in copies for phi in body.first.phis):
        raise EditError("to clone a list that starts with phis, give a replacement for each")
    nodes = [node for node in body.walk() if isinstance(node, Node)]
    blocks = [node for node in nodes if isinstance(node, Block)]
    instrs = [instr for block in blocks for instr in block.instrs if instr not in copies]
    ids = {node.id: impl.journal.new_id() for node in nodes + instrs}

    values: dict[int, Value] = {}
    for user in cast("list[Instr | If]", instrs + [n for n in nodes if isinstance(n, If)]):
        for src in user.srcs:
            if src.value in copies or src.value.id not in ids:
                value = copies.get(src.value, src.value)
                if value.impl is not impl:
                    impl.refuse_foreign(value)
                values[value.id] = value
                ids[src.value.id] = value.id

    records = {instr.id: _copy_record(instr, impl, ids, variables or {}) for instr in instrs}
    renamed = tuple(_copy_node(record, ids, records) for record in freeze_body(body))
    region = Region(surgery.build_region(impl, renamed, values), copies=copies)
    copies.update((instr, values[ids[instr.id]]) for instr in instrs)

    exits = code.exits if isinstance(code, Region) else find_exits(body.first, body.last)
    for block, phis in exits.items() if impl is body.first.impl else ():
        twin = impl.blocks_by_id[ids[block.id]]
        region.exits[twin] = [phi for phi in phis if phi.parent is not None]
        for phi in region.exits[twin]:
            value = phi.value_from(block)
            phi.set_incoming(twin, copies.get(value, value))
    return region


def clone_function(function: Function, shader: Shader, name: str | None) -> Function:
    """Add a copy of `function` to `shader`. Variables that are not its own are shared by name."""
    if not function.is_defined or not function.structured:
        raise EditError(
            f"only a function with a structured body can be cloned, not {function.name}"
        )
    if name is None:
        taken = any(other.name == function.name for other in shader.functions)
        name = f"{function.name}#{shader.journal.next_id}" if taken else function.name
    copy = shader.new_function(name, function.params)
    variables = {var: shader.clone_variable(var, copy) for var in function.locals}
    if shader is not function.shader:
        known = {var.name: var for var in shader.variables}
        for instr in function.instrs:
            if isinstance(instr, Deref) and (var := instr.attrs.var) and var not in variables:
                variables[var] = known.get(var.name) or shader.clone_variable(var)
    reinsert(clone(function.body, None, copy, variables), Cursor.after(copy.body))
    return copy


def _noted(node: Instr | BlockRecord) -> Notes:
    return node.notes._replace(origin=node.id)


def _copy_record(
    instr: Instr, impl: Function, ids: dict[int, int], variables: Mapping[Variable, Variable]
) -> InstrRecord:
    id, kind, op, attrs, bit_size, num_components, srcs, tags, number, _ = instr.record()
    if num_components:
        number = impl.next_index
        write(impl, "next_index", number + 1)
    if isinstance(instr, Phi):
        tags = tuple([ids.get(tag, tag) for tag in cast("tuple[int, ...]", tags)])
    elif op == "deref_var" and attrs.var in variables:
        attrs = attrs._replace(var=variables[attrs.var], mode=variables[attrs.var].mode)
    srcs = tuple([ids[src] for src in srcs])
    shape = bit_size, num_components
    return InstrRecord(ids[id], kind, op, attrs, *shape, srcs, tags, number, _noted(instr))


def _copy_node(
    record: NodeRecord, ids: dict[int, int], instrs: dict[int, InstrRecord]
) -> NodeRecord:
    if isinstance(record, str):
        return record
    if isinstance(record, BlockRecord):
        kept = tuple([instrs[instr.id] for instr in record.instrs if instr.id in instrs])
        return BlockRecord(ids[record.id], kept, _noted(record))
    if isinstance(record, IfRecord):
        record = record._replace(condition=ids[record.condition])
    return record._replace(id=ids[record.id], notes=record.notes._replace(origin=record.id))
