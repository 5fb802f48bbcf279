"""A frame: the shader at one moment, as the plain data that `static/frame.js` reads."""

from collections.abc import Hashable, Iterable, Sequence
from operator import sub
from typing import Any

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
from nirlab.ir.records import NO_INDEX, IfRecord
from nirlab.ir.values import format_channels
from nirlab.tracing.diff import meaning

Data = dict[str, Any]
# Id, label, shape, text, sources, meaning, source line, and more by name or 0.
Row = tuple[Any, ...]


class Framer:
    """Makes frames. Rows that mean the same get the same number, so a page can compare frames."""

    def __init__(self) -> None:
        self._meanings: dict[Hashable, int] = {}

    def frame(
        self, shader: Shader, labels: Labels | None = None, loose: Iterable[Instr] = ()
    ) -> Data:
        """Inside a pass, `labels` names the blocks and `loose` holds what is in no block yet."""
        functions, blocks, rows = [], [], []
        for impl in shader.impls:
            names = labels or impl.block_labels()
            blocks += [block_entry(block, names) for block in (*impl.blocks, impl.end_block)]
            rows += self.rows(impl, names)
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

    def rows(self, impl: Function, labels: Labels) -> list[Row]:
        """The function's instructions, ifs and loops, in source order."""
        rows = []
        twins: dict[Hashable, Row] = {}  # Half of a fresh shader is the same constants and derefs.
        for block in (*impl.blocks, impl.end_block):
            for instr in block.instrs:
                if instr.op not in ("load_const", "deref_var"):
                    rows.append(self.row(instr, labels))
                    continue
                key = id(instr.attrs), instr.bit_size, instr.num_components, instr.notes
                if key not in twins:
                    twins[key] = self.row(instr, labels)
                rows.append((instr.id, instr.label, *twins[key][2:]))
            if isinstance(block.next, (If, Loop)):
                rows.append(self.row(block.next, labels))
        return rows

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
