"""A frame: the shader at one moment, as the plain data that `static/frame.js` reads."""

from collections.abc import Hashable, Iterable, Sequence
from operator import sub
from typing import Any, NamedTuple

from nirlab.errors import EditError
from nirlab.ir import Block, Function, If, Instr, Intrinsic, Loop, Node, Phi, Shader
from nirlab.ir.builder import register_shape
from nirlab.ir.printer import (
    Labels,
    format_info,
    format_operation,
    format_phi_source,
    format_shape,
    format_variable,
)
from nirlab.ir.records import NO_INDEX, IfRecord, InstrRecord
from nirlab.ir.values import format_channels
from nirlab.tracing.diff import meaning

Data = dict[str, Any]
# Id, label, shape, text, sources, meaning, source line, and more by name or 0.
Row = tuple[Any, ...]


class _Printed(NamedTuple):
    """A function as the last frame had it. Most passes leave most of its rows alone."""

    labels: Labels
    records: dict[int, InstrRecord]
    rows: dict[int, Row]


class Framer:
    """Makes frames. Rows that mean the same get the same number, so a page can compare frames."""

    def __init__(self) -> None:
        self._meanings: dict[Hashable, int] = {}
        self._last: dict[int, _Printed] = {}  # by function

    def frame(
        self, shader: Shader, labels: Labels | None = None, loose: Iterable[Instr] = ()
    ) -> Data:
        """Inside a pass, `labels` names the blocks and `loose` holds what is in no block yet."""
        functions, blocks = [], []
        rows: list[Row] = []
        last, self._last = self._last, {}
        for impl in shader.impls:
            names = labels or impl.block_labels()
            blocks += [block_entry(block, names) for block in (*impl.blocks, impl.end_block)]
            rows += self._rows(impl, names, last.get(impl.id, _Printed({}, {}, {})))
            about = {"id": impl.id, "name": impl.name, "structured": impl.structured}
            declared = [format_variable(var) for var in impl.locals if var.declared]
            functions.append(
                {**about, "tree": flat_tree(impl), "end": impl.end_block.id, "locals": declared}
            )
        rows += [self.row(instr, labels or {}) for instr in loose]
        head = format_info(shader)
        head += [format_variable(var) for var in shader.variables if var.declared]
        entry = shader.entrypoint.id if functions else None
        return {
            "functions": functions,
            "entry": entry,
            "blocks": blocks,
            "columns": _columns(rows),
            "head": head,
        }

    def _rows(self, impl: Function, labels: Labels, last: _Printed) -> Iterable[Row]:
        """The function's instructions, ifs and loops, in source order."""
        blocks = (*impl.blocks, impl.end_block)
        records = {record.id: record for block in blocks for record in block.record().instrs}
        same = _printed_alike(records, last.records)
        renamed = () if labels == last.labels else ("phi", "jump")
        rows: dict[int, Row] = {}
        twins: dict[Hashable, Row] = {}  # Half of a fresh shader is the same constants and derefs.
        for block in blocks:
            for instr, record in zip(block.instrs, block.record().instrs, strict=True):
                if instr.id in same and same.issuperset(record.srcs) and instr.kind not in renamed:
                    rows[instr.id] = last.rows[instr.id]
                elif instr.op not in ("load_const", "deref_var"):
                    rows[instr.id] = self.row(instr, labels)
                else:
                    key = id(instr.attrs), instr.bit_size, instr.num_components, instr.notes
                    if key not in twins:
                        twins[key] = self.row(instr, labels)
                    rows[instr.id] = instr.id, instr.label, *twins[key][2:]
            if isinstance(block.next, (If, Loop)):
                rows[block.next.id] = self.row(block.next, labels)
        self._last[impl.id] = _Printed(dict(labels), records, rows)
        return rows.values()

    def row(self, node: Instr | If | Loop, labels: Labels) -> Row:
        notes = node.notes
        more: Data = {}
        label = shape = ""
        if isinstance(node, Instr):
            record = node.record()
            srcs = record.srcs
            if isinstance(node, Phi) and node.is_wide:  # The view puts it together.
                more["operands"] = [format_phi_source(src, labels) for src in node.srcs]
                label, text, means = node.label, node.op, meaning(record._replace(srcs=(), tags=()))
            else:
                (label, text, more), means = spell(node, labels), meaning(record)
            if node.num_components:
                shape = format_shape(node.bit_size, node.num_components)
            if node.kind == "phi":
                more["from"] = record.tags
        elif isinstance(node, If):
            srcs = (node.condition.value.id,)
            text, means = repr(node), meaning(IfRecord(node.id, srcs[0]))
        else:
            srcs, text, means = (), "loop", None
        if notes.divergence:
            shape = f"{notes.divergence} {shape}".rstrip()
        if notes.comment:
            text += f"  // {notes.comment}"
        if notes.origin:
            more["origin"] = notes.origin
        number = self._meanings.setdefault(means, len(self._meanings))
        return node.id, label, shape, text, srcs, number, notes.line, more or 0


def _printed_alike(now: dict[int, InstrRecord], before: dict[int, InstrRecord]) -> set[int]:
    """The values that a user would quote as it did before. A deref is quoted with its path."""
    same: set[int] = set()
    for id, record in now.items():
        if before.get(id) is record and (record.kind != "deref" or same.issuperset(record.srcs)):
            same.add(id)
    return same


def _columns(rows: list[Row]) -> list[Any]:
    """Rows as columns, with numbers as differences, which makes a page a third smaller."""
    ids, labels, shapes, texts, srcs, meanings, lines, more = (
        zip(*rows, strict=True) if rows else [()] * 8
    )
    near = [used and [id - src for src in used] for id, used in zip(ids, srcs, strict=True)]
    return [differences(ids), labels, shapes, texts, near, differences(meanings), lines, more]


def differences(numbers: Sequence[int]) -> list[int]:
    return list(map(sub, numbers, (0, *numbers), strict=False))


def block_entry(block: Block, labels: Labels, with_rows: bool = True) -> list[Any]:
    instrs = [instr.id for instr in block.instrs] if with_rows else None
    return [block.id, labels.get(block.id, "b?"), successor_ids(block), block.notes.origin, instrs]


def successor_ids(block: Block) -> list[int]:
    """Half way through an edit of control flow, an edge may lead nowhere."""
    try:
        return [successor.id for successor in block.successors if successor is not None]
    except EditError, KeyError:
        return []


def flat_tree(impl: Function) -> list[int | str]:
    """The ids of the blocks, ifs and loops in source order, with the marks between them."""
    return [node if isinstance(node, str) else node.id for node in impl.body.walk()]


def find_node(shader: Shader, id: int | None) -> Instr | Node | None:
    for impl in shader.impls:
        nodes: list[Instr | Node] = [*impl.instrs, *impl.blocks, *impl.ifs, *impl.loops]
        for node in (*nodes, impl.end_block):
            if node.id == id:
                return node
    return None


def value_label(value: Instr) -> str:
    """A register goes by the number of its declaration."""
    if value.op != "decl_reg":
        return value.label
    return f"r{'?' if value.index == NO_INDEX else value.index}"


def spell(instr: Instr, labels: Labels) -> tuple[str, str, Data]:
    """What a view shows to the left of the `=` and to its right, and more for its row."""
    label, text = instr.label if instr.num_components else "", format_operation(instr, labels)
    if instr.op.endswith("_reg") and isinstance(instr, Intrinsic):
        return _register_form(instr, label, text)
    return label, text, {}


def _register_form(instr: Intrinsic, label: str, text: str) -> tuple[str, str, Data]:
    """`r0.xy = %3` for a store, and `%4 = r0` for a load, unless that would hide something."""
    if instr.op == "decl_reg":
        return value_label(instr), text, {}
    register = instr.srcs[-1].value if instr.srcs else None
    is_plain = not any(value for key, value in instr.attrs if key != "wrmask")
    if not (isinstance(register, Intrinsic) and register.op == "decl_reg" and is_plain):
        return label, text, {}
    name = value_label(register)
    if register.get("num_array_elems"):
        name += "[0]"
    if instr.op == "load_reg":
        return label, name, {}
    width = register_shape(register)[1]
    if len(instr.write_mask) != width:
        name += f".{format_channels(instr.write_mask, width)}"
    return label, f"{name} = {instr.srcs[0].value.label}", {"writes": register.id}
