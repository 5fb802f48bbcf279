"""Out of SSA, stage 3: order each group of parallel copies, so that none spoils another.

    r0 = parallel_copy r1              r2 = r0
    r1 = parallel_copy r0        =>    r0 = r1
                                       r1 = r2

In the text a group is its loads, then its copies, then its stores. Afterwards each move is one
load and one store, as a machine would do it.

In Mesa this is a stage inside `nir_convert_from_ssa`.
"""

from typing import cast

from nirlab.ir import Builder, Cursor, Function, Instr, Intrinsic, Metadata, ParallelCopy, Value
from nirlab.ir.builder import register_shape
from nirlab.passes.base import function_pass
from nirlab.passes.lower_regs_to_ssa import is_plain_access
from nirlab.passes.parallel_copies import sequence_copies, simultaneous


@function_pass(preserves=Metadata.CONTROL_FLOW)
def sequence_parallel_copies(impl: Function) -> bool:
    """Replace parallel copies by moves, with a temporary register for each cycle."""
    return sequence(impl)


def sequence(impl: Function) -> bool:
    groups = [
        g for block in impl.blocks for g in simultaneous(block) if isinstance(g[0], ParallelCopy)
    ]
    for group in groups:
        _sequence_group(group)
    return bool(groups)


def _register_of(instr: Instr | None, op: str) -> Intrinsic | None:
    """The register, if `instr` is a plain load or store of all of one."""
    if not isinstance(instr, Intrinsic) or instr.op != op or not is_plain_access(instr.srcs[-1]):
        return None
    register = instr.srcs[-1].value
    assert isinstance(register, Intrinsic)
    is_whole = op == "load_reg" or len(instr.write_mask) == register_shape(register)[1]
    return register if is_whole else None


def _sequence_group(group: list[Instr]) -> None:
    impl, members = group[0].impl, set(group)
    loads: dict[Instr, Intrinsic] = {}
    instr = group[0].prev
    while instr and (register := _register_of(instr, "load_reg")):
        loads[instr] = register
        instr = instr.prev
    stores: dict[Value, Instr] = {}
    instr = group[-1].next
    while instr and (register := _register_of(instr, "store_reg")):
        if instr.srcs[0].value not in members or register in stores:
            break
        stores[register] = instr
        instr = instr.next

    # A source is a register if it was loaded just now, and otherwise an SSA value.
    values = {target: store.srcs[0].value.srcs[0].value for target, store in stores.items()}
    copies = {target: loads.get(value, value) for target, value in values.items()}
    b = Builder(Cursor(group[0].block, instr), group[0])

    def new_temporary(register: Value) -> Value:
        assert isinstance(register, Intrinsic)
        impl.explain("the copies left form a cycle, so {} is saved first", register)
        return b.decl_reg(*register_shape(register))

    for target, source, breaks_cycle in sequence_copies(copies, new_temporary):
        assert isinstance(target, Intrinsic)
        if not breaks_cycle:
            impl.explain("no copy still has to read {}, so it can be written", target)
        is_register = isinstance(source, Intrinsic) and source.op == "decl_reg"
        b.store_reg(target, b.load_reg(cast(Intrinsic, source)) if is_register else source)

    impl.explain("the moves have replaced the parallel copies")
    for store in stores.values():
        store.remove()
    for copy in group:
        source = copy.srcs[0].value
        copy.replace_with(source)
        if source in loads and not source.use_count:
            source.remove()
