"""Builds each vector in a register, by moves that write some of its channels.

    %2 = vec3 %0.y, %1, %0.x     =>    r0.xz = mov %0.yx
                                       r0.y = mov %1

Channels from the same value share a move. A vector that goes straight into a register is built
there; if it reads that register too, those channels move first, before any is overwritten.

Mesa now calls it `nir_lower_vec_to_regs`, and can have the arithmetic write the register itself.
"""

from nirlab.ir import Builder, Instr, Intrinsic, Metadata, Src, Undef, Value
from nirlab.ir.opcodes import COPY_OPS
from nirlab.passes.base import instr_pass
from nirlab.passes.lower_regs_to_ssa import is_plain_access


@instr_pass(preserves=Metadata.CONTROL_FLOW)
def lower_vec_to_movs(vec: Instr) -> None:
    """Replace each vecN by moves with write masks into a register."""
    if vec.op not in COPY_OPS or vec.op == "mov":
        return
    vec.impl.explain("{} is built in a register, a move for each value that it reads", vec)
    b, store = Builder.before(vec), _only_store(vec)
    register = store.srcs[1].value if store else b.decl_reg(vec.bit_size, vec.num_components)
    assert isinstance(register, Intrinsic)

    masks: dict[Value, list[int]] = {}
    for channel in store.write_mask if store else range(vec.num_components):
        if not isinstance(vec.srcs[channel].value, Undef):
            masks.setdefault(vec.srcs[channel].value, []).append(channel)
    for value in sorted(masks, key=lambda value: not _is_load_of(value, register)):
        # The move is as wide as the register. What its unwritten channels read does not matter.
        swizzle = [src.swizzle[0] if src.value is value else 0 for src in vec.srcs]
        b.store_reg(register, b.mov(Src(value, tuple(swizzle))), masks[value])

    if store:
        store.remove()
        vec.remove()
    else:
        vec.replace_with(b.load_reg(register))


def _only_store(vec: Instr) -> Intrinsic | None:
    store = vec.next
    if vec.use_count != 1 or not isinstance(store, Intrinsic) or store.op != "store_reg":
        return None
    return store if store.srcs[0].value is vec and is_plain_access(store.srcs[1]) else None


def _is_load_of(value: Value, register: Value) -> bool:
    return value.op == "load_reg" and value.srcs[0].value is register
