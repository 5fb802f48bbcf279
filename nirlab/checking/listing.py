"""A shader's code alone, with the lines that matter marked."""

import re
from collections.abc import Mapping, Set
from typing import NamedTuple

from nirlab.ir import Block, Function, Loop, Shader, Snapshot
from nirlab.ir.printer import format_instr

MAX_LINES = 60
_INDENT = "    "
_CLOSINGS = {"else": "} else {", "continue": "} continue {", "end": "}"}
_USUAL_INDEX = r"(?:legacy_\w+=0|num_array_elems=0|divergent=1|\w*access=none|align_\w+=\d+)"
_CLUTTER = re.compile(rf", {_USUAL_INDEX}|(?<=\(){_USUAL_INDEX}(?:, {_USUAL_INDEX})*(?:, )?")


def without_clutter(text: str) -> str:
    """Drop the indices of intrinsics that have their usual values."""
    return _CLUTTER.sub("", text).replace(" ()", "")


class Line(NamedTuple):
    text: str
    mark: str = ""  # added, removed, changed or faulty


def listing(snapshot: Snapshot, marks: Mapping[int, str], named: Set[str]) -> list[Line]:
    """`marks` is by node id. An empty block shows only if it is `named`, or a phi names it.

    A long shader is cut down to the part around its first mark.
    """
    impls = Shader(snapshot).impls
    lines = []
    for impl in impls:
        lines += [Line(f"impl {impl.name}:")] if len(impls) > 1 else []
        lines += [Line(without_clutter(text), marks.get(id, "")) for id, text in _rows(impl, named)]
    if len(lines) <= MAX_LINES:
        return lines or [Line("(no instructions)")]
    marked = [position for position, line in enumerate(lines) if line.mark == "faulty"]
    marked += [position for position, line in enumerate(lines) if line.mark]
    start = max(0, min([*marked, 0][0] - MAX_LINES // 2, len(lines) - MAX_LINES))
    hidden = start, len(lines) - start - MAX_LINES
    above, below = ([Line(f"... {count} more lines")] if count else [] for count in hidden)
    return above + lines[start : start + MAX_LINES] + below


def _rows(impl: Function, named: Set[str]) -> list[tuple[int, str]]:
    labels, depth = impl.block_labels(), 0
    sources = {src.tag for block in impl.blocks for phi in block.phis for src in phi.srcs}
    rows: list[tuple[int, str]] = []
    for node in impl.body.walk():
        indent = _INDENT * depth
        if isinstance(node, str):
            if rows[-1][1].endswith(_CLOSINGS["else"]):
                rows.pop()
            rows.append((0, _INDENT * (depth - 1) + _CLOSINGS[node]))
            depth -= node == "end"
        elif isinstance(node, Block):
            has_company = node.first and len(impl.blocks) > 1
            if has_company or node.id in sources or labels[node.id] in named:
                rows.append((0, f"{indent}block {labels[node.id]}:"))
            rows += [(instr.id, indent + format_instr(instr, labels)) for instr in node.instrs]
        else:
            rows.append(
                (node.id, indent + ("loop {" if isinstance(node, Loop) else f"{node!r} {{"))
            )
            depth += 1
    return rows
