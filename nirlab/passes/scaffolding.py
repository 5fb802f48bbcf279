"""Temporary registers, for passes that rearrange control flow.

Phis and dominance make it hard to move code. So a pass parks the values concerned in registers,
moves the code freely, and lets SSA construction put back the phis that the new shape needs.
"""

from collections.abc import Iterable

from nirlab.analysis import require
from nirlab.ir import (
    Block,
    Builder,
    Const,
    Cursor,
    Deref,
    Function,
    If,
    Instr,
    Intrinsic,
    Metadata,
    Phi,
    Src,
    Value,
)
from nirlab.ir.cloning import clone_instr
from nirlab.passes.lower_regs_to_ssa import promote_registers


class Scaffolding:
    def __init__(self, impl: Function) -> None:
        self.impl = impl
        self.registers: list[Intrinsic] = []

    def _register_for(self, value: Value) -> Intrinsic:
        self.registers.append(Builder.before(value).decl_reg(value.bit_size, value.num_components))
        return self.registers[-1]

    def park_phis(self, block: Block) -> None:
        """Replace each phi by stores in the predecessors and a load."""
        phis, start = block.phis, Cursor.after_phis(block)
        registers = []
        for phi in phis:
            self.impl.explain("{} waits in a register while the control flow changes", phi)
            registers.append(self._register_for(phi))
            phi.rewrite_uses(Builder(start, phi).load_reg(registers[-1]))
        for phi, register in zip(phis, registers, strict=True):
            for src in phi.srcs:
                if src.value.op != "undefined":
                    Builder(Cursor.before_jump(src.block), phi).store_reg(register, src.value)
            phi.remove()

    def park_escaping(self, blocks: Iterable[Block]) -> None:
        """Leave no use, outside `blocks`, of a value that they define."""
        inside = dict.fromkeys(blocks)
        for value in reversed([instr for block in inside for instr in block.instrs]):
            self._park(value, [use for use in value.uses if use.block not in inside])

    def repair_dominance(self) -> None:
        """Give a path to each use that its definition no longer dominates."""
        self.impl.invalidate(Metadata.ALL, "rearranging control flow")
        require(self.impl, Metadata.DOMINANCE)
        for value in reversed(list(self.impl.instrs)):
            self._park(value, [use for use in value.uses if not value.block.dominates(use.block)])

    def _park(self, value: Value, uses: list[Src]) -> None:
        if not uses:
            return
        if isinstance(value, (Deref, Const)):
            rebuild_at_uses(value, uses)
            return
        self.impl.explain("{} waits in a register while the control flow changes", value)
        register = self._register_for(value)
        Builder.after(value).store_reg(register, value)
        for use in uses:
            use.set(Builder(just_before(use), value).load_reg(register))

    def take_down(self) -> None:
        """Turn the registers back into SSA values."""
        if self.registers:
            self.impl.invalidate(Metadata.ALL, "rearranging control flow")
            promote_registers(self.impl, self.registers)


def just_before(use: Src) -> Cursor:
    """The last place where the value for `use` can be computed."""
    user: Instr | If = use.user
    return Cursor.before_jump(use.block) if isinstance(user, (Phi, If)) else Cursor.before(user)


def rebuild_at_uses(value: Value, uses: list[Src]) -> None:
    """Give each use its own copy of `value`. A deref must not pass through a phi."""
    value.impl.explain("{} is made again where it is used", value)
    for use in uses:
        use.set(clone_instr(value).insert(just_before(use)))
