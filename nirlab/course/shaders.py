"""A shader's function as a flow graph."""

import os
from typing import Any

from nirlab.analysis.flow import BlockGraph, FlowGraph
from nirlab.analysis.liveness import Summary, summarize
from nirlab.course.brief import block_lines, is_implied
from nirlab.course.graphs import Graph
from nirlab.course.promotion import ShaderPromotion
from nirlab.errors import NirlabError
from nirlab.formats.loading import load
from nirlab.formats.text import parse
from nirlab.ir import Block, Function, Instr, Shader
from nirlab.tracing.steps import Trace
from nirlab.ui.frames import value_label


class ShaderGraph(Graph):
    """The nodes are b0, b1, ..., and the variables are the SSA values and registers.

    The end block is always empty, so it is left out.
    """

    def __init__(self, impl: Function) -> None:
        self.impl = impl
        whole, labels, end = BlockGraph(impl), impl.block_labels(), len(impl.blocks)
        super().__init__(
            [labels[block.id] for block in impl.blocks],
            FlowGraph([[to for to in targets if to != end] for targets in whole.successors[:end]]),
            [_by_label(summary) for summary in summarize(whole)[:end]],
            [block_lines(block, labels) for block in impl.blocks],
        )
        if source := impl.shader.header.source:
            text = source.text.splitlines()
            self.sketch = [_source_lines(block, text) for block in impl.blocks]

    def phis(self, kind: str = "pruned") -> dict[Any, set[str]]:
        """The local variables for which `lower_vars_to_ssa` puts a phi in each block."""
        if kind != "pruned":
            raise NirlabError("in a shader, phis go where lower_vars_to_ssa puts them: pruned")
        run, found = ShaderPromotion(self.impl), dict[int, set[str]]()
        for phi, variable in run.phis.items():
            found.setdefault(run.node(phi.block), set()).add(variable)
        return {self.nodes[node]: found[node] for node in sorted(found)}


def function_of(thing: Any) -> Function | None:
    """The function meant by a shader, a path, NIR text, a step, a trace or a Python shader."""
    if isinstance(thing, Function):
        return thing
    if isinstance(thing, str) and "\n" in thing:
        thing = parse(thing)
    elif isinstance(thing, (str, os.PathLike)):
        thing = load(thing)
    elif isinstance(thing, Trace):
        thing = thing.result
    shader = thing if isinstance(thing, Shader) else getattr(thing, "shader", None)
    return shader.entrypoint if isinstance(shader, Shader) else None


def _source_lines(block: Block, text: list[str]) -> list[str]:
    numbers = sorted({instr.notes.line for instr in block.instrs if instr.kind != "jump"})
    lines = [text[number - 1].strip() for number in numbers if 0 < number <= len(text)]
    return lines or ([block.jump.op] if block.jump else [])


def _by_label(summary: Summary[Instr]) -> Summary[str]:
    defs = {value for value in summary.defs if not is_implied(value)}
    sets = summary.uses, defs, summary.phis, summary.phi_uses
    return Summary(*[{value_label(value) for value in values} for values in sets])
