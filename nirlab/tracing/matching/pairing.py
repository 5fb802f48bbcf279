"""Pairs functions, blocks and variables, given which instructions correspond."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from nirlab.ir import Snapshot
from nirlab.ir.records import BlockRecord
from nirlab.tracing.matching.alignment import align
from nirlab.tracing.matching.outline import Outline, Outlined, stem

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


def pair(old: Outlined, new: Outlined) -> dict[int, int]:
    """For each node of `new` that `old` has too, its id there."""
    pairs, sides = _Pairs(), (old.snapshot, new.snapshot)
    pairs.add_by_key(*[[(f.name, f.id) for f in side.functions] for side in sides])
    entries = [[f for f in side.functions if "entrypoint" in f.flags] for side in sides]
    pairs.add_by_key(*[[(None, f.id) for f in functions] for functions in entries])
    uses: list[tuple[int, int]] = []
    for id, outline in new.outlines.items():
        if id in pairs.old_of:
            uses += _pair_function(old.outlines[pairs.old_of[id]], outline, pairs)
    pairs.add_by_vote(uses)
    pairs.add_by_key(*map(_variables, sides))
    return pairs.old_of


def _variables(snapshot: Snapshot) -> Iterator[tuple[Hashable, int]]:
    for var in (*snapshot.variables, *[v for f in snapshot.functions for v in f.locals]):
        yield (stem(var.name), var.type.name), var.id


def _pair_function(old: Outline, new: Outline, pairs: _Pairs) -> list[tuple[int, int]]:
    """Returns the two variables of each pair of `deref_var`s that may name the same one."""
    partners, old_ids, sides = align(old, new), old.ids, (old.function, new.function)
    found = {id: old_ids[was] for id, was in zip(new.ids, partners, strict=True) if id and was >= 0}
    pairs.old_of |= found
    pairs.taken.update(found.values())
    pairs.add(*[function.end_block.id for function in sides])
    pairs.add_by_key(*[[(stray.number, stray.id) for stray in f.strays] for f in sides])
    _pair_blocks(old, new, pairs)
    named = [(old.variables.get(partners[now]), var) for now, var in new.variables.items()]
    return [(a.id, b.id) for a, b in named if a and stem(a.name) == stem(b.name)]


def _pair_blocks(old: Outline, new: Outline, pairs: _Pairs) -> None:
    """A block is known by the construct that it follows or opens, or else by what it holds."""
    old_of, old_roles = pairs.old_of, old.roles
    by_role = {role: id for id, role in old_roles.items()}

    def pair_by_role(blocks: list[BlockRecord]) -> list[BlockRecord]:
        """Returns those that are left."""
        for block in blocks:
            construct, role = new.roles.get(block.id, (0, ""))
            if partner := by_role.get((old_of.get(construct, 0), role)):
                pairs.add(partner, block.id)
        return [block for block in blocks if block.id not in old_of]

    left = pair_by_role(new.blocks)
    free = [block for block in old.blocks if block.id not in pairs.taken]
    home = {instr.id: block.id for block in free for instr in block.instrs}
    pairs.add_by_vote(
        (home[old_of[instr.id]], block.id)
        for block in left
        for instr in block.instrs
        if old_of.get(instr.id) in home
    )
    for block in left:
        construct, role = new.roles.get(block.id, (0, ""))
        old_construct, old_role = old_roles.get(old_of.get(block.id, 0), (0, ""))
        if role == old_role and role in ("then", "else", "loop"):
            pairs.add(old_construct, construct)
    left = pair_by_role(left)
    if not new.function.structured:
        pairs.add_by_key(*[[(None, block.id) for block in side] for side in (free, left)])
