"""Back into SSA: registers become values and phis.

    %0 = @decl_reg
    @store_reg (%1, %0)          =>
    %2 = @load_reg (%0)
    %3 = ineg %2                       %3 = ineg %1

An undef appears only where a channel may be read before it is written.

Mesa calls it `nir_lower_reg_intrinsics_to_ssa`. It gives a partly written register an undef even
if the other channels are written before any read.
"""

from collections.abc import Iterable

from nirlab.analysis import require
from nirlab.ir import Function, Instr, Intrinsic, Metadata, Src
from nirlab.ir.builder import register_shape
from nirlab.passes.base import function_pass
from nirlab.passes.ssa_construction import Access, Slot, promote


@function_pass(preserves=Metadata.CONTROL_FLOW)
def lower_regs_to_ssa(impl: Function) -> bool:
    """Replace the loads and stores of registers by SSA values."""
    registers = [i for i in impl.instrs if isinstance(i, Intrinsic) and i.op == "decl_reg"]
    return promote_registers(impl, registers)


def promote_registers(impl: Function, registers: Iterable[Intrinsic]) -> bool:
    plain = [
        register
        for register in registers
        if not register.get("num_array_elems") and all(map(is_plain_access, register.uses))
    ]
    accesses: dict[Instr, Access] = {}
    for register in plain:
        slot = Slot(f"the register {register.label}", *register_shape(register))
        for user in [use.user for use in register.uses if isinstance(use.user, Intrinsic)]:
            is_store = user.op == "store_reg"
            accesses[user] = (
                Access(slot, user.srcs[0], user.write_mask) if is_store else Access(slot)
            )
    if accesses:
        require(impl, Metadata.DOMINANCE)
        promote(impl, accesses)
    for register in plain:
        impl.explain("the register {} is no longer needed", register)
        register.remove()
    return bool(plain)


def is_plain_access(use: Src) -> bool:
    """Whether `use` names the register of a direct load or store with no modifiers."""
    user = use.user
    return (
        isinstance(user, Intrinsic)
        and user.op in ("load_reg", "store_reg")
        and use is user.srcs[-1]
        and not any(value for key, value in user.attrs if key == "base" or "legacy" in key)
    )
