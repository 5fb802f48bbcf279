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
from itertools import compress

from nirlab.ir import Deref, Function, Instr, Intrinsic, Metadata, Src, Variable
from nirlab.ir.printer import format_path
from nirlab.passes.base import function_pass
from nirlab.passes.ssa_construction import Access, Slot, promote

# Member names and indices, from the variable down. None is an index that is not constant.
Path = tuple[str | int | None, ...]


class _Parts:
    """Some parts of a variable."""

    def __init__(self) -> None:
        # By which of their steps are known. There are few such patterns, however many parts.
        self._known: defaultdict[tuple[bool, ...], set[Path]] = defaultdict(set)

    def add(self, path: Path) -> None:
        pattern = tuple(step is not None for step in path)
        self._known[pattern].add(tuple(compress(path, pattern)))

    def may_hold(self, path: Path) -> bool:
        return any(tuple(compress(path, key)) in parts for key, parts in self._known.items())


@function_pass(requires=Metadata.DOMINANCE, preserves=Metadata.CONTROL_FLOW)
def lower_vars_to_ssa(impl: Function) -> bool:
    """Replace the loads and stores of local variables by SSA values."""
    direct: list[tuple[Intrinsic, Deref, Variable, Path]] = []
    # The parts of each variable that are reached in any other way have to stay in memory.
    pinned: defaultdict[Variable, _Parts] = defaultdict(_Parts)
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
            own = Slot(format_path(deref), data.bit_size, data.num_components)
            slots[var, path] = None if pinned[var].may_hold(path) else own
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
