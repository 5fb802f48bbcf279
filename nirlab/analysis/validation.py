"""The validator. It changes nothing, metadata included. A valid shader keeps these invariants:

1. Every list starts and ends with a block, and no two blocks stand side by side. In a function
   made of gotos, every block ends in a jump instead.
2. Phis come first in their block, with one source for each predecessor and no other.
3. Every source belongs to one user, and is in the use list of a value in the same function.
   Nothing outside the function is in a use list.
4. A definition dominates its uses; a phi uses a source at the end of its predecessor.
5. Every value has an index of its own, and a bit size and a width that NIR allows.
6. An if's condition is a scalar.
7. Each instruction fits its operation (`signatures`).
"""

from __future__ import annotations

from functools import cached_property

from nirlab.analysis.dominance import DominatorTree
from nirlab.analysis.flow import BlockGraph
from nirlab.analysis.signatures import CHECKS
from nirlab.errors import Fault, NirlabError, ValidationError
from nirlab.ir import Block, Function, If, Instr, Node, Phi, Shader, Src
from nirlab.ir.opcodes import BIT_SIZES, VECTOR_SIZES
from nirlab.ir.printer import format_instr
from nirlab.ir.snapshot import without_collection


def validate(shader: Shader) -> None:
    """Raise a `ValidationError` that lists every broken invariant, if there is one."""
    if faults := find_faults(shader):
        raise ValidationError(faults)


def find_faults(shader: Shader) -> list[Fault]:
    if not isinstance(shader, Shader):
        raise NirlabError(f"only a shader can be validated, not {type(shader).__name__}")
    with without_collection():
        return [fault for impl in shader.impls for fault in _Validator(impl).run()]


class _Validator:
    def __init__(self, impl: Function) -> None:
        self.impl = impl
        self.graph = BlockGraph(impl)
        self.tree = DominatorTree(self.graph)
        self.faults: list[Fault] = []
        self.indices: set[int] = set()
        self.unmatched_uses = 0

    @cached_property
    def labels(self) -> dict[int, str]:
        return self.impl.block_labels()

    def complain(self, node: Instr | Node, message: str) -> None:
        if isinstance(node, Instr):
            place = f"{self.name(node.parent)}: {format_instr(node, self.labels)}"
        else:
            place = self.name(node) if isinstance(node, Block) else repr(node)
        self.faults.append(Fault(node.id, f"{self.impl.name}, {place}", message))

    def name(self, block: Block | None) -> str:
        return self.labels.get(block.id if block else 0, "a block outside the function")

    def run(self) -> list[Fault]:
        for block in self.impl.blocks:
            self.check_place(block)
            self.check_block(block)
        if self.impl.end_block.first is not None:
            self.complain(self.impl.end_block.first, "the end block must stay empty")
        if self.unmatched_uses:
            self.find_outside_users()
        return self.faults

    def check_place(self, block: Block) -> None:
        if not self.impl.structured:
            if block.jump is None:
                self.complain(block, "in a function made of gotos, a block must end in a jump")
        elif isinstance(block.next, Block):
            self.complain(block, f"it was split from {self.name(block.next)} and not stitched")

    def check_block(self, block: Block) -> None:
        earlier: set[Instr] = set()
        for instr in block.instrs:
            for complaint in CHECKS[instr.kind](instr):
                self.complain(instr, complaint)
            if isinstance(instr, Phi):
                self.check_phi(instr, block)
            else:
                self.check_sources(instr, block, earlier)
            if instr.num_components:
                self.check_value(instr)
            earlier.add(instr)
        if isinstance(block.next, If):
            self.check_sources(block.next, block, earlier)
            if block.next.condition.num_components != 1:
                self.complain(block.next, "the condition is not a scalar")

    def check_value(self, value: Instr) -> None:
        self.unmatched_uses += len(value._uses)
        if value.index in self.indices or value.index >= self.impl.next_index:
            self.complain(value, f"the index of {value.label} is taken, or was never given out")
        self.indices.add(value.index)
        if value.bit_size not in BIT_SIZES or value.num_components not in VECTOR_SIZES:
            self.complain(value, f"NIR has no {value.bit_size}x{value.num_components} values")

    def check_sources(self, user: Instr | If, block: Block, earlier: set[Instr]) -> None:
        self.unmatched_uses -= len(user.srcs)
        for src in user.srcs:
            value = src.value
            if src.user is not user or src.slot < 0:
                self.complain(user, f"its source {src!r} belongs to another instruction too")
            elif not value.num_components:
                self.complain(user, f"it uses `{value!r}`, which gives no value")
            elif value.parent is not block:
                self.check_dominance(src, block)
            elif value not in earlier:
                self.complain(user, f"{value.label} is used before it is defined")

    def check_dominance(self, src: Src, block: Block) -> None:
        value, position = src.value, self.graph.position
        if value.parent is None or value.parent not in position:
            self.complain(
                src.user, f"{value.label} was removed from the function, or never inserted"
            )
        elif not self.tree.dominates(position[value.parent], position[block]):
            self.complain(
                src.user,
                f"{value.label} is defined in {self.name(value.parent)}, "
                f"which does not dominate {self.name(block)}",
            )

    def check_phi(self, phi: Phi, block: Block) -> None:
        graph = self.graph
        self.unmatched_uses -= len(phi.srcs)
        if phi.prev is not None and not isinstance(phi.prev, Phi):
            self.complain(phi, "a phi must come before the other instructions of its block")
        predecessors = [graph.blocks[i] for i in graph.predecessors[graph.position[block]]]
        missing: dict[object, Block] = {predecessor.id: predecessor for predecessor in predecessors}
        for src in phi.srcs:
            if src.user is not phi:
                self.complain(phi, f"its source {src!r} belongs to another instruction too")
            elif predecessor := missing.pop(src.tag, None):
                self.check_dominance(src, predecessor)
            else:
                origin = self.name(src.block if isinstance(src.tag, int) else None)
                self.complain(phi, f"it has a source from {origin} with no edge to match")
        for predecessor in missing.values():
            self.complain(phi, f"it has no source for its predecessor {self.name(predecessor)}")

    def find_outside_users(self) -> None:
        inside = {*self.impl.instrs, *self.impl.ifs}
        for value in self.impl.instrs:
            for src in value.uses:
                if src.user not in inside:
                    self.complain(
                        value, f"`{src.user!r}` uses it, and was extracted but not deleted"
                    )
