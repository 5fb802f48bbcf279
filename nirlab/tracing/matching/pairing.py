"""Pairs functions, blocks and variables, given which instructions correspond."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from nirlab.ir import Snapshot, Variable
from nirlab.ir.records import BlockRecord, FunctionRecord, IfRecord, InstrRecord
from nirlab.ir.snapshot import without_collection
from nirlab.tracing.matching.alignment import align
from nirlab.tracing.matching.outline import Outline, stem

_Keyed = Iterable[tuple[Hashable, int]]


class _Pairs:
    def __init__(self) -> None:
        self.old_of: dict[int, int] = {}
        self.taken: set[int] = set()

    def add(self, old: int, new: int) -> None:
        if old not in self.taken and new not in self.old_of:
            self.old_of[new] = old
            self.taken.add(old)

    def add_by_vote(self, votes: Iterable[tuple[int, int]]) -> None:
        for (old, new), _ in Counter(votes).most_common():
            self.add(old, new)

    def add_by_key(self, olds: _Keyed, news: _Keyed) -> None:
        waiting: dict[Hashable, list[int]] = {}
        for key, old in reversed(list(olds)):
            if old not in self.taken:
                waiting.setdefault(key, []).append(old)
        for key, new in news:
            if new not in self.old_of and waiting.get(key):
                self.add(waiting[key].pop(), new)


def pair(before: Snapshot, after: Snapshot) -> dict[int, int]:
    """For each node of `after` that `before` has too, its id there."""
    pairs = _Pairs()
    pairs.add_by_key(*[[(f.name, f.id) for f in side.functions] for side in (before, after)])
    entries = [[f for f in side.functions if "entrypoint" in f.flags] for side in (before, after)]
    pairs.add_by_key(*[[(None, f.id) for f in functions] for functions in entries])
    old_functions = {function.id: function for function in before.functions}
    uses: list[tuple[int, int]] = []
    with without_collection():
        for function in after.functions:
            if function.id in pairs.old_of:
                uses += _pair_function(old_functions[pairs.old_of[function.id]], function, pairs)
    pairs.add_by_vote(uses)
    pairs.add_by_key(_variables(before), _variables(after))
    return pairs.old_of


def _variables(snapshot: Snapshot) -> Iterator[tuple[Hashable, int]]:
    for var in (*snapshot.variables, *[v for f in snapshot.functions for v in f.locals]):
        yield (stem(var.name), var.type.name), var.id


def _pair_function(
    old: FunctionRecord, new: FunctionRecord, pairs: _Pairs
) -> list[tuple[int, int]]:
    """Returns the two variables of each pair of `deref_var`s that may name the same one."""
    before, after = Outline(old), Outline(new)
    uses = []
    for was, now in align(before, after):
        if after.ids[now]:
            pairs.add(before.ids[was], after.ids[now])
        a, b = _variable(before.items[was]), _variable(after.items[now])
        if a and b and stem(a.name) == stem(b.name):
            uses.append((a.id, b.id))
    pairs.add(old.end_block.id, new.end_block.id)
    pairs.add_by_key(*[[(stray.number, stray.id) for stray in f.strays] for f in (old, new)])
    _pair_blocks(old, new, pairs)
    return uses


def _variable(item: object) -> Variable | None:
    return item.attrs.var if isinstance(item, InstrRecord) and item.op == "deref_var" else None


def _pair_blocks(old: FunctionRecord, new: FunctionRecord, pairs: _Pairs) -> None:
    """A block is known by the construct that it follows or opens, or else by what it holds."""
    old_roles, new_roles = _roles(old), _roles(new)

    def pair_by_role() -> None:
        news = [((pairs.old_of.get(of, -of), role), id) for id, (of, role) in new_roles.items()]
        pairs.add_by_key([(role, id) for id, role in old_roles.items()], news)

    pair_by_role()
    old_blocks, new_blocks = _blocks(old), _blocks(new)
    home = {instr.id: block.id for block in old_blocks for instr in block.instrs}
    pairs.add_by_vote(
        (home[pairs.old_of[instr.id]], block.id)
        for block in new_blocks
        if block.id not in pairs.old_of
        for instr in block.instrs
        if pairs.old_of.get(instr.id) in home
    )
    for id, (construct, role) in new_roles.items():
        old_construct, old_role = old_roles.get(pairs.old_of.get(id, 0), (0, ""))
        if role == old_role and role in ("then", "else", "loop"):
            pairs.add(old_construct, construct)
    pair_by_role()
    if not new.structured:
        pairs.add_by_key(
            *[[(None, block.id) for block in side] for side in (old_blocks, new_blocks)]
        )


def _blocks(function: FunctionRecord) -> list[BlockRecord]:
    return [node for node in function.body if isinstance(node, BlockRecord)]


def _roles(function: FunctionRecord) -> dict[int, tuple[int, str]]:
    """For each block, the if or loop that it opens or follows, and which of the two it does."""
    roles = {}
    enclosing: list[int] = []
    role: tuple[int, str] | None = function.id, "start"
    for node in function.body:
        if isinstance(node, BlockRecord):
            if role is not None:
                roles[node.id] = role
            role = None
        elif isinstance(node, str):
            role = enclosing.pop() if node == "end" else enclosing[-1], node
        else:
            enclosing.append(node.id)
            role = node.id, "then" if isinstance(node, IfRecord) else "loop"
    return roles
