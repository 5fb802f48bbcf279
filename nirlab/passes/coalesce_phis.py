"""Out of SSA, stage 2: put values in registers, and make as many copies as possible needless.

    b0:  %4 = parallel_copy %0         b0:  r0 = parallel_copy %0
    b1:  %2 = phi b0: %4, b4: %5       b1:
         %6 = parallel_copy %2   =>
         %3 = iadd %6, %1                   r0 = iadd r0, %1
    b4:  %5 = parallel_copy %3         b4:

A phi and its sources start as one set. The sets on the two sides of a copy merge unless they
interfere: unless one's value is defined while another's is live. Each set gets a register.

In Mesa this is a stage inside `nir_convert_from_ssa`.
"""

from nirlab.ir import (
    Builder,
    Cursor,
    Function,
    If,
    Instr,
    Intrinsic,
    Metadata,
    ParallelCopy,
    Phi,
    Value,
)
from nirlab.passes.base import function_pass
from nirlab.passes.isolate_phis import isolate
from nirlab.passes.merge_sets import MergeSets
from nirlab.passes.parallel_copies import simultaneous
from nirlab.passes.scaffolding import just_before


@function_pass(preserves=Metadata.CONTROL_FLOW)
def coalesce_phis(impl: Function) -> bool:
    """Replace the phis by registers, shared with the values that they are copied to and from."""
    return coalesce(impl)


def coalesce(impl: Function) -> bool:
    phis = [phi for block in impl.blocks for phi in block.phis]
    if not phis:
        return False
    isolate(impl)
    copies = [instr for instr in impl.instrs if isinstance(instr, ParallelCopy)]
    # These are better used where they are than kept in a register.
    sources = [copy.srcs[0].value for copy in copies]
    movable = [value for value in sources if value.kind not in ("const", "undef", "deref")]
    sets = MergeSets(impl, [*phis, *copies, *movable])
    for phi in phis:
        for src in phi.srcs:
            sets.merge(phi, src.value)
    for copy, source in zip(copies, sources, strict=True):
        if source in sets.of and not sets.interfere(copy, source):
            sets.merge(copy, source)
    _rewrite(impl, _assign_registers(impl, sets))
    return True


def _assign_registers(impl: Function, sets: MergeSets) -> dict[Value, Intrinsic]:
    registers: dict[Value, Intrinsic] = {}
    for value, found in sets.of.items():
        if value not in registers and isinstance(value, (Phi, ParallelCopy)):
            members = found.values
            names = ", ".join(["{}"] * min(len(members), 6)) + " and others" * (len(members) > 6)
            why = f"{names} never interfere, so they share a register"
            impl.explain(
                why if len(members) > 1 else "{} needs a register of its own", *members[:6]
            )
            register = Builder.before(value).decl_reg(value.bit_size, value.num_components)
            registers.update(dict.fromkeys(members, register))
    return registers


def _rewrite(impl: Function, registers: dict[Value, Intrinsic]) -> None:
    groups = [group for block in impl.blocks for group in simultaneous(block)]
    needless = {
        instr: None
        for instr, register in registers.items()
        if isinstance(instr, Phi)
        or (
            isinstance(instr, ParallelCopy)
            and (
                registers.get(instr.srcs[0].value) is register
                or instr.srcs[0].value.kind == "undef"
            )
        )
    }
    for group in groups:
        kept = [instr for instr in group if instr not in needless]
        for instr in kept:
            _load_sources(instr, Cursor.before(kept[0]), registers)
        for instr in reversed(kept):
            if instr in registers:
                impl.explain("{} is written to its register, {}", instr, registers[instr])
                Builder(Cursor.after(kept[-1]), instr).store_reg(registers[instr], instr)
    for node in impl.ifs:
        _load_sources(node, just_before(node.condition), registers)
    for instr in needless:
        impl.explain("{} has nothing to do: its register holds the right value already", instr)
        instr.remove()


def _load_sources(user: Instr | If, cursor: Cursor, registers: dict[Value, Intrinsic]) -> None:
    loads: dict[Intrinsic, Intrinsic] = {}
    for src in user.srcs:
        if register := registers.get(src.value):
            if register not in loads:
                user.impl.explain("{} is read from its register, {}", src.value, register)
                loads[register] = Builder(
                    cursor, user if isinstance(user, Instr) else src.value
                ).load_reg(register)
            src.set(loads[register])
