"""Freezing nodes into records, and thawing records into nodes."""

from collections.abc import Iterable
from typing import Any, cast

from nirlab.ir.function import Function
from nirlab.ir.instrs import KINDS
from nirlab.ir.readonly import write
from nirlab.ir.records import (
    BlockRecord,
    FunctionRecord,
    IfRecord,
    InstrRecord,
    LoopRecord,
    NodeRecord,
)
from nirlab.ir.tree import Block, BlockFields, Body, If, Loop, Node
from nirlab.ir.values import Instr, InstrFields, Src, SrcFields, join
lazy from nirlab.ir.shader import Shader


def freeze_body(body: Body) -> tuple[NodeRecord, ...]:
    records: list[NodeRecord] = []
    for node in body.walk():
        if type(node) is str:
            records.append(node)
        elif isinstance(node, Block):
            records.append(node._record or node.record())
        elif isinstance(node, If):
            records.append(IfRecord(node.id, node.srcs[0].value.id, node.notes))
        elif isinstance(node, Loop):
            records.append(LoopRecord(node.id, node.notes))
    return tuple(records)


def freeze_function(impl: Function, strays: bool = False) -> FunctionRecord:
    return FunctionRecord(
        impl.id,
        impl.name,
        impl.params,
        impl.flags,
        impl.locals,
        freeze_body(impl.body),
        impl.end_block.record(),
        impl.next_index,
        impl.structured,
        _strays(impl) if strays else (),
    )


def _strays(impl: Function) -> tuple[InstrRecord, ...]:
    present = set(impl.instrs)
    users: list[Instr | If] = [*impl.instrs, *impl.ifs]
    used = dict.fromkeys(src.value for user in users for src in user.srcs)
    return tuple(
        value.record()._replace(srcs=(), tags=()) for value in used if value not in present
    )


class _BlockTable(dict[int, Block]):
    """A broken shader's phi may name a block that is gone. An empty one then stands in."""

    def __init__(self, impl: Function) -> None:
        self.impl = impl

    def __missing__(self, id: int) -> Block:
        return thaw_body([BlockRecord(id)], self.impl, {}).first


def thaw_function(record: FunctionRecord, shader: Shader) -> Function:
    impl = Function()
    for name in ("id", "name", "params", "flags", "structured", "next_index"):
        write(impl, name, getattr(record, name))
    for name in ("_derived", "_results", "_invalidated_by"):
        write(impl, name, {})
    write(impl, "blocks_by_id", _BlockTable(impl))
    write(impl, "shader", shader)
    write(impl, "journal", shader.journal)
    write(impl, "_locals", {var.id: var for var in record.locals})
    values: dict[int, Instr] = {}
    for stray in record.strays:
        values[stray.id] = _stray(impl, stray)
    write(impl, "body", thaw_body(record.body, impl, values, impl))
    write(impl, "end_block", thaw_body([record.end_block], impl, values, impl).first)
    return impl


def thaw_body(
    records: Iterable[NodeRecord],
    impl: Function,
    values: dict[int, Instr],
    owner: Function | None = None,
) -> Body:
    """Make nodes of `records`. `values` holds, by id, the values from outside, and gets the new."""
    root = body = Body(owner)
    early: list[Src] = []
    conditions: list[tuple[If, int]] = []
    for record in records:
        node: Node
        if isinstance(record, str):
            construct = cast("If | Loop", body.owner)
            if record == "continue":
                write(construct, "continue_body", Body(construct))
            body = construct.parent if record == "end" else construct.bodies[1]
            continue
        if isinstance(record, BlockRecord):
            node = _thaw_block(record, impl, body, values, early)
        else:
            node = If() if isinstance(record, IfRecord) else Loop()
            write(node, "id", record.id)
            write(node, "notes", record.notes)
            write(node, "impl", impl)
            write(node, "parent", body)
            write(node, "next", None)
        join(body, body.last, node)
        write(body, "last", node)
        if body.first is node:
            write(node, "prev", None)
        if isinstance(node, If):
            conditions.append((node, cast(IfRecord, record).condition))
            write(node, "else_body", Body(node))
            write(node, "then_body", body := Body(node))
        elif isinstance(node, Loop):
            write(node, "continue_body", None)
            write(node, "body", body := Body(node))
    for src in early:
        id = cast(int, src.value)
        write(src, "value", values.get(id) or _missing(impl, id, values))
        src._link()
    for node, condition in conditions:
        src = Src(values.get(condition) or _missing(impl, condition, values), None, node)
        write(node, "srcs", (src,))
        src._link()
    return root


def _thaw_block(
    record: BlockRecord, impl: Function, body: Body, values: dict[int, Instr], early: list[Src]
) -> Block:
    """Each instruction is finished in one visit: a large shader does not stay in the cache.

    `early` gets the sources whose values come later, as in a loop's phi. They hold ids until then.
    """
    block: Any = BlockFields()
    block.id, block.notes, block.impl, block.parent = record.id, record.notes, impl, body
    block.next = block.first = None
    previous: Any = None
    for frozen in record.instrs:
        instr: Any = InstrFields()
        (instr.id, _, instr.op, instr.attrs, instr.bit_size, instr.num_components,
         ids, tags, instr.index, instr.notes) = frozen  # fmt: skip
        instr.impl = impl
        instr.parent = block
        instr.prev = previous
        instr.next = None
        instr._uses = []
        instr._record = frozen
        instr.srcs = ()
        if ids:
            srcs: list[Src] = []
            for id in ids:
                src: Any = SrcFields()
                src.user = instr
                src.tag = tags[len(srcs)]
                value: Any = values.get(id, id)
                src.value = value
                if value is id:
                    early.append(src)
                else:
                    uses = value._uses
                    src.slot = slot = len(uses)
                    if slot == 2:  # Few values have more, and `append` would make room for eight.
                        write(value, "_uses", uses + [src])
                    else:
                        uses += (src,)
                src.__class__ = Src
                srcs.append(src)
            instr.srcs = tuple(srcs)
        if previous is None:
            block.first = instr
        else:
            previous.next = instr
            previous.__class__ = KINDS[previous._record.kind]
        values[instr.id] = previous = instr
    if previous is not None:
        previous.__class__ = KINDS[previous._record.kind]
    block.last, block._instrs, block._record = previous, None, record
    block.__class__ = Block
    impl.blocks_by_id[record.id] = block
    return block  # type: ignore[no-any-return]


def _stray(impl: Function, record: InstrRecord) -> Instr:
    """A value that a broken shader uses but does not hold. Only its name and size matter."""
    stand_in = record._replace(kind="undef", op="undefined", attrs=None, srcs=(), tags=())
    stray = _thaw_block(BlockRecord(0, (stand_in,)), impl, Body(None), {}, []).instrs[0]
    del impl.blocks_by_id[0]
    write(stray, "parent", None)
    return stray


def _missing(impl: Function, id: int, values: dict[int, Instr]) -> Instr:
    values[id] = _stray(impl, InstrRecord(id, "undef", "undefined", None, 32, 1, (), ()))
    return values[id]
