"""Values that cross control flow go through variables, until `lower_vars_to_ssa` makes phis.

As in Mesa, a SPIR-V phi is a store at the end of each predecessor and a load in its place.
"""

from collections import defaultdict

from nirlab.analysis.dominance import dominator_tree
from nirlab.analysis.flow import BlockGraph
from nirlab.formats.spirv import memory
from nirlab.formats.spirv.context import Context, Pointer
from nirlab.formats.spirv.module import BasicBlock, Routine
from nirlab.ir import Builder, Cursor, If, Instr, Variable
from nirlab.ir.types import vector_type


class PhiVariables:
    def __init__(self, context: Context, routine: Routine) -> None:
        self._context = context
        self._places: dict[int, Pointer] = {}
        self._outgoing: defaultdict[int, list[tuple[Pointer, int]]] = defaultdict(list)
        for block in routine.blocks.values():
            for phi in block.phis:
                context.module.current = phi
                type = context.types[phi.type]
                var = context.local("phi", context.types.nir(type))
                self._places[phi.id] = place = memory.pointer_to(var, var.mode, type)
                for value, label in zip(phi.operands[::2], phi.operands[1::2], strict=True):
                    self._outgoing[label].append((place, value))

    def has_stores(self, block: BasicBlock) -> bool:
        return block.label in self._outgoing

    def load(self, block: BasicBlock) -> None:
        for phi in block.phis:
            self._context.begin(phi)
            self._context.results[phi.id] = memory.load(self._context, self._places[phi.id])

    def store(self, block: BasicBlock) -> None:
        """Store for every successor. For those that are not taken, a later store does over."""
        for place, value in self._outgoing.get(block.label, ()):
            memory.store(self._context, place, self._context.data(value))


def repair_dominance(context: Context) -> None:
    """Pass a value through a variable to each use that its definition does not dominate.

    A switch case that falls into the next dominates it in SPIR-V, but not as a row of ifs.
    """
    impl = context.b.impl
    tree, position = impl.derived(dominator_tree), impl.derived(BlockGraph).position
    users: list[Instr | If] = [*impl.instrs, *impl.ifs]
    stranded = [
        src
        for user in users
        for src in user.srcs
        if not tree.dominates(position[src.value.block], position[user.block])
    ]
    variables: dict[Instr, Variable] = {}
    for src in stranded:
        value, user = src.value, src.user
        if value not in variables:
            base = "bool" if value.bit_size == 1 else "uint"
            type = vector_type(base, value.bit_size, value.num_components)
            variables[value] = context.local("carried", type)
            _builder(Cursor.after(value), value).store(variables[value], value)
        src.set(_builder(Cursor.before(user), user).load(variables[value]))


def _builder(cursor: Cursor, beside: Instr | If) -> Builder:
    b = Builder(cursor)
    b.notes = b.notes._replace(line=beside.notes.line)
    return b
