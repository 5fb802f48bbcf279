"""Into SSA: local variables become values and phis.

    @store_deref (&x, %0)
    if %1 {                            if %1 {
        @store_deref (&x, %2)    =>
    }                                  }
    %3 = @load_deref (&x)              %4 = phi b1: %2, b2: %0

Each vector inside an array or a struct is promoted on its own, so long as every access that
could touch it names it by constant indices. The derefs stay behind for `opt_dce`.

Mesa's turns each load into a `mov`, and lowers copies itself. This one uses the value directly,
and leaves a variable that is copied whole or indexed by component.
"""

from collections import defaultdict

from nirlab.ir import Deref, Function, Instr, Intrinsic, Metadata, Src, Variable
from nirlab.ir.printer import format_path
from nirlab.passes.base import function_pass
from nirlab.passes.ssa_construction import Access, Slot, promote

# Member names and indices, from the variable down. None is an index that is not constant.
Path = tuple[str | int | None, ...]


@function_pass(requires=Metadata.DOMINANCE, preserves=Metadata.CONTROL_FLOW)
def lower_vars_to_ssa(impl: Function) -> bool:
    """Replace the loads and stores of local variables by SSA values."""
    direct: list[tuple[Intrinsic, Deref, Variable, Path]] = []
    # The parts of each variable that are reached in any other way have to stay in memory.
    pinned: defaultdict[Variable, set[Path]] = defaultdict(set)
    for deref in impl.instrs:
        if not isinstance(deref, Deref) or not (var := deref.var) or var.mode != "function_temp":
            continue
        path = tuple(_selector(step) for step in deref.path[1:])
        if var.initializer is not None:
            pinned[var].add(())
        for use in deref.uses:
            if _is_step(use):
                continue
            if deref.base and deref.base.type.is_vector:
                pinned[var].add(path[:-1])
            elif isinstance(use.user, Intrinsic) and _is_plain_access(use) and None not in path:
                direct.append((use.user, deref, var, path))
            else:
                pinned[var].add(path)

    slots: dict[tuple[Variable, Path], Slot | None] = {}
    accesses: dict[Instr, Access] = {}
    for instr, deref, var, path in direct:
        stored = instr.srcs[1] if instr.op == "store_deref" else None
        if (var, path) not in slots:
            data = stored or instr
            is_pinned = any(_may_overlap(path, other) for other in pinned[var])
            own = Slot(format_path(deref), data.bit_size, data.num_components)
            slots[var, path] = None if is_pinned else own
        if slot := slots[var, path]:
            accesses[instr] = Access(slot, stored, instr.write_mask if stored else ())
    if accesses:
        promote(impl, accesses)
    return bool(accesses)


def _selector(step: Deref) -> str | int | None:
    if step.op == "deref_struct":
        return step.attrs.member
    index = step.srcs[1].constant if step.op == "deref_array" else None
    return index[0] if index else None


def _is_step(use: Src) -> bool:
    user = use.user
    return (
        isinstance(user, Deref)
        and user.op in ("deref_array", "deref_struct")
        and use is user.srcs[0]
    )


def _is_plain_access(use: Src) -> bool:
    user, deref = use.user, use.value
    return (
        isinstance(user, Intrinsic)
        and user.op in ("load_deref", "store_deref")
        and use is user.srcs[0]
        and isinstance(deref, Deref)
        and deref.type.is_vector
    )


def _may_overlap(path: Path, other: Path) -> bool:
    return all(theirs in (None, mine) for mine, theirs in zip(path, other, strict=False))
