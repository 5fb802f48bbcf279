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

from collections.abc import Container, Iterable
from functools import cached_property
from itertools import pairwise, starmap
from operator import attrgetter, lt

from nirlab.analysis.dominance import dominator_tree
from nirlab.analysis.flow import BlockGraph
from nirlab.analysis.signatures import CHECKS
from nirlab.collector import without_collection
from nirlab.errors import Fault, NirlabError, ValidationError
from nirlab.ir import Block, Function, If, Instr, Node, Phi, Shader, Src
from nirlab.ir.opcodes import BIT_SIZES, VECTOR_SIZES
from nirlab.ir.printer import format_instr

_INDEX, _SRCS, _USES, _WIDTH = map(attrgetter, ("index", "srcs", "_uses", "num_components"))
_SHARED = "its source {!r} belongs to another instruction too"


def validate(shader: Shader) -> None:
    """Raise a `ValidationError` that lists every broken invariant, if there is one."""
    if faults := find_faults(shader):
        raise ValidationError(faults)


def find_faults(shader: Shader) -> list[Fault]:
    if not isinstance(shader, Shader):
        raise NirlabError(f"only a shader can be validated, not {type(shader).__name__}")
    with without_collection():
        return [fault for impl in shader.impls for fault in Validator(impl).run()]


class Validator:
    """Checks one function. It is good for as long as the control flow stays as it is."""

    def __init__(self, impl: Function) -> None:
        self.impl = impl
        self.graph = impl.derived(BlockGraph)
        self.tree = impl.derived(dominator_tree)
        self.faults: list[Fault] = []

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

    def run(self, suspects: Iterable[Instr] | None = None) -> list[Fault]:
        """The faults, in source order. With `suspects`, only their signatures are checked."""
        blocks = self.impl.blocks
        instrs = [instr for block in blocks for instr in block.instrs]
        self.check_signatures(instrs if suspects is None else suspects)
        for block in blocks:
            self.check_place(block)
            self.check_users(block)
        if self.impl.end_block.first is not None:
            self.complain(self.impl.end_block.first, "the end block must stay empty")
        self.check_indices([*filter(_WIDTH, instrs)])
        self.check_use_lists(instrs)
        if self.faults:
            nodes = [node for block in blocks for node in (block, *block.instrs, block.next)]
            order = {node.id: position for position, node in enumerate(nodes) if node}
            self.faults.sort(key=lambda fault: order.get(fault.node, len(nodes)))
        return self.faults

    def check_signatures(self, instrs: Iterable[Instr]) -> None:
        for instr in instrs:
            for complaint in CHECKS[instr.kind](instr):
                self.complain(instr, complaint)
            width = instr.num_components
            if width and (instr.bit_size not in BIT_SIZES or width not in VECTOR_SIZES):
                self.complain(instr, f"NIR has no {instr.bit_size}x{width} values")

    def check_place(self, block: Block) -> None:
        if not self.impl.structured:
            if block.jump is None:
                self.complain(block, "in a function made of gotos, a block must end in a jump")
        elif isinstance(block.next, Block):
            self.complain(block, f"it was split from {self.name(block.next)} and not stitched")

    def check_users(self, block: Block, only: Container[Instr | If] | None = None) -> None:
        """That the block's instructions, and the if after it, can see the values that they use."""
        earlier: dict[Instr | If, None] = {}  # A large set takes up to four times the room.
        users: tuple[Instr | If, ...] = block.instrs
        if isinstance(block.next, If):
            users = (*users, block.next)
            if block.next.condition.num_components != 1:
                self.complain(block.next, "the condition is not a scalar")
        for user in users:
            if only is not None and user not in only:
                pass
            elif type(user) is Phi:
                self.check_phi(user, block)
            else:
                for src in user.srcs:
                    value = src.value
                    if src.user is not user or src.slot < 0:
                        self.complain(user, _SHARED.format(src))
                    elif not value.num_components:
                        self.complain(user, f"it uses `{value!r}`, which gives no value")
                    elif value in earlier:
                        pass
                    elif value.parent is block:
                        self.complain(user, f"{value.label} is used before it is defined")
                    else:
                        self.check_dominance(src, block)
            earlier[user] = None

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
        if phi.prev is not None and not isinstance(phi.prev, Phi):
            self.complain(phi, "a phi must come before the other instructions of its block")
        predecessors = [graph.blocks[i] for i in graph.predecessors[graph.position[block]]]
        missing: dict[object, Block] = {predecessor.id: predecessor for predecessor in predecessors}
        for src in phi.srcs:
            if src.user is not phi:
                self.complain(phi, _SHARED.format(src))
            elif predecessor := missing.pop(src.tag, None):
                self.check_dominance(src, predecessor)
            else:
                origin = self.name(src.block if isinstance(src.tag, int) else None)
                self.complain(phi, f"it has a source from {origin} with no edge to match")
        for predecessor in missing.values():
            self.complain(phi, f"it has no source for its predecessor {self.name(predecessor)}")

    def check_indices(self, values: list[Instr]) -> None:
        ordered, limit = sorted(map(_INDEX, values)), self.impl.next_index
        if all(starmap(lt, pairwise([*ordered, limit]))):
            return
        indices = set(ordered)
        for value in values:
            if value.index not in indices or value.index >= limit:
                self.complain(value, f"the index of {value.label} is taken, or was never given out")
            indices.discard(value.index)

    def check_use_lists(self, instrs: list[Instr]) -> None:
        ifs = self.impl.ifs
        if sum(map(len, map(_USES, instrs))) == sum(map(len, map(_SRCS, instrs))) + len(ifs):
            return
        inside = {*instrs, *ifs}
        for value in instrs:
            for src in value.uses:
                if src.user not in inside:
                    self.complain(
                        value, f"`{src.user!r}` uses it, and was extracted but not deleted"
                    )
