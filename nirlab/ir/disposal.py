"""Frees a shader that nobody else has seen, at once.

Nodes refer to each other, so a dropped shader otherwise waits for a full garbage collection. That
costs several times as much, and stops everything meanwhile.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from nirlab.ir.readonly import write
from nirlab.ir.records import Snapshot
from nirlab.ir.shader import Shader
from nirlab.ir.tree import If
from nirlab.ir.values import join


@contextmanager
def borrowed(snapshot: Snapshot) -> Iterator[Shader]:
    """A shader of which no node may be kept."""
    shader = Shader(snapshot)
    yield shader
    dispose(shader)


def dispose(shader: Shader) -> None:
    """Cut every reference that leads down or forwards, which leaves no cycle."""
    for impl in shader.functions:
        for block in (*impl.blocks, impl.end_block):
            for instr in block.instrs:
                write(instr, "next", None)
                write(instr, "srcs", ())
                instr._uses.clear()
            if isinstance(block.next, If):
                write(block.next, "srcs", ())
            if block.prev is not None:
                write(block.prev, "next", None)
            if block.next is None:
                join(block.parent, None, None)
                write(block.parent, "owner", None)
            write(block, "next", None)
            join(block, None, None)
            block._touch()
        write(impl.body, "owner", None)
        for name in ("blocks_by_id", "end_block", "_derived", "_results"):
            write(impl, name, None)
    shader._functions.clear()
