"""Aligns the items of two outlines.

It works like a patience diff, in a fixed number of rounds. Each round pairs the items whose key
is unique within a gap, and those pairs cut the gap into smaller ones. Later rounds use weaker
keys, so an instruction that only depends on a changed one still finds its partner.
"""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable

from nirlab.tracing.matching.outline import Outline

_Key = Callable[[int], Hashable]
_Gap = tuple[list[int], list[int]]  # positions without a partner: in the old outline, in the new
_UNPAIRED = -1


def align(old: Outline, new: Outline) -> list[int]:
    """For each position in `new`, the one in `old` that corresponds to it, or -1."""
    if _differ_in_one_item_at_most(old, new):
        return [at if old.kind(at) == new.kind(at) else _UNPAIRED for at in range(len(new.own))]
    return _Aligner(old, new).run()


def _differ_in_one_item_at_most(old: Outline, new: Outline) -> bool:
    if len(old.own) != len(new.own):
        return False
    rows = zip(old.own, new.own, old.srcs, new.srcs, strict=True)
    return sum(a != b or a_srcs != b_srcs for a, b, a_srcs, b_srcs in rows) <= 1


class _Aligner:
    def __init__(self, old: Outline, new: Outline) -> None:
        self.old, self.new = old, new
        self.forward = [_UNPAIRED] * len(old.own)
        self.backward = [_UNPAIRED] * len(new.own)
        self.gaps: list[_Gap] = [(list(range(len(old.own))), list(range(len(new.own))))]
        self.users = [now for now, srcs in enumerate(new.srcs) if srcs]  # of what has no partner
        self.unpaired: Iterable[int] = range(len(new.own))
        self.unpaired_in_last_look = len(new.own)  # at the gaps

    def run(self) -> list[int]:
        old, new = self.old, self.new
        deep = old.deep.__getitem__, new.deep.__getitem__
        near = old.near.__getitem__, new.near.__getitem__
        own = old.own.__getitem__, new.own.__getitem__
        self.anchor(*deep, may_move=True)
        self.follow_sources(*deep)
        self.anchor(*deep)
        self.anchor(*near)
        self.follow_users()
        self.follow_sources(*near)
        for keys in (deep, near, own):
            self.trim(*keys)
            self.anchor(*keys)
        self.follow_sources(*own)
        self.follow_users()
        for keys in (near, own):
            self.in_order(*keys)
        self.pair_rewritten()
        return self.backward

    def join(self, was: int, now: int) -> None:
        self.forward[was], self.backward[now] = now, was

    def open_gaps(self) -> list[_Gap]:
        """Take the gaps that still have items on both sides."""
        forward, backward, gaps = self.forward, self.backward, []
        if (unpaired := backward.count(_UNPAIRED)) == self.unpaired_in_last_look:
            return self.gaps
        for gap in self.gaps:
            olds = [at for at in gap[0] if forward[at] < 0]
            if olds and (news := [at for at in gap[1] if backward[at] < 0]):
                # New lists in every round would scatter the many small gaps over the heap.
                gaps.append(gap if (olds, news) == gap else (olds, news))
        self.gaps, self.unpaired_in_last_look = gaps, unpaired
        return gaps

    def still_unpaired(self) -> list[int]:
        backward = self.backward
        self.unpaired = [now for now in self.unpaired if backward[now] < 0]
        return self.unpaired

    def anchor(self, old_key: _Key, new_key: _Key, may_move: bool = False) -> None:
        """Pair the items whose key occurs once on each side of a gap, and cut the gap there."""
        forward, backward = self.forward, self.backward
        smaller: list[_Gap] = []
        for gap in self.open_gaps():
            olds, news = gap
            if set(map(old_key, olds)).isdisjoint(map(new_key, news)):
                smaller.append(gap)
                continue
            in_old, in_new = _once(olds, old_key), _once(news, new_key)
            pairs = [(in_old[key], j) for key, j in in_new.items() if key in in_old]
            in_order = _longest_ascending(pairs)
            for i, j in pairs if may_move else in_order:
                forward[olds[i]], backward[news[j]] = news[j], olds[i]
            old_start = new_start = 0
            for i, j in [*in_order, (len(olds), len(news))]:
                if old_start < i and new_start < j:
                    smaller.append((olds[old_start:i], news[new_start:j]))
                old_start, new_start = i + 1, j + 1
        self.gaps = smaller

    def trim(self, old_key: _Key, new_key: _Key) -> None:
        """Pair equal items from both ends of each gap."""
        for olds, news in self.open_gaps():
            for direction in (1, -1):
                for was, now in zip(olds[::direction], news[::direction], strict=False):
                    if old_key(was) != new_key(now) or not self.are_free(was, now):
                        break
                    self.join(was, now)

    def in_order(self, old_key: _Key, new_key: _Key) -> None:
        """Within a gap, pair the first with the first of each key, and so on."""
        for olds, news in self.open_gaps():
            waiting: dict[Hashable, list[int]] = {}
            for was in reversed(olds):
                waiting.setdefault(old_key(was), []).append(was)
            for now in news:
                if queue := waiting.get(new_key(now)):
                    self.join(queue.pop(), now)

    def are_free(self, was: int, now: int) -> bool:
        return self.forward[was] < 0 and self.backward[now] < 0

    def follow_sources(self, old_key: _Key, new_key: _Key) -> None:
        """Partners read partners: this tells one `load_const (0x0)` from the next."""
        forward, backward = self.forward, self.backward
        old_srcs, new_srcs = self.old.srcs, self.new.srcs
        is_settled = set(self.still_unpaired()).isdisjoint
        self.users = [now for now in self.users if not is_settled(new_srcs[now])]
        pending = [now for now in reversed(self.users) if backward[now] >= 0]
        while pending:
            user = pending.pop()
            for was, now in zip(old_srcs[backward[user]], new_srcs[user], strict=False):
                if backward[now] < 0 and forward[was] < 0 and old_key(was) == new_key(now):
                    self.join(was, now)
                    pending.append(now)

    def follow_users(self) -> None:
        """Pair the instructions that do the same to the same values, wherever they are."""
        old, new, backward = self.old, self.new, self.backward
        waiting: dict[Hashable, list[int]] = {}
        for was in reversed([at for at, now in enumerate(self.forward) if now < 0]):
            if old.srcs[was]:
                waiting.setdefault((old.own[was], *old.srcs[was]), []).append(was)
        for now in self.still_unpaired():
            if srcs := new.srcs[now]:
                queue = waiting.get((new.own[now], *[backward[src] for src in srcs]))
                if queue:
                    self.join(queue.pop(), now)

    def pair_rewritten(self) -> None:
        """What stands in the same place and has the same user, or operation, was changed."""
        old, new = self.old, self.new
        places = self.open_gaps()
        old_place = {at: place for place, (olds, _) in enumerate(places) for at in olds}
        new_place = {at: place for place, (_, news) in enumerate(places) for at in news}
        self.follow_sources(lambda at: old_place.get(at, -1), lambda at: new_place.get(at, -2))
        self.in_order(old.operation, new.operation)


def _once(positions: list[int], key: _Key) -> dict[Hashable, int]:
    """Where in the list each key stands that occurs only once."""
    places: dict[Hashable, int] = {}
    for place, found in enumerate(map(key, positions)):
        places[found] = -1 if found in places else place
    return {found: place for found, place in places.items() if place >= 0}


def _longest_ascending(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs that do not cross. They come sorted by their second members."""
    if pairs == sorted(pairs):
        return pairs
    tops: list[int] = []
    top_places: list[int] = []
    below: list[int] = []
    for place, (value, _) in enumerate(pairs):
        pile = bisect_left(tops, value)
        below.append(top_places[pile - 1] if pile else -1)
        tops[pile : pile + 1] = [value]
        top_places[pile : pile + 1] = [place]
    chain, place = [], top_places[-1]
    while place >= 0:
        chain.append(pairs[place])
        place = below[place]
    return chain[::-1]
