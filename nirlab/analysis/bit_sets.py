"""Immutable sets as trees of bit vectors, for analyses that keep a set at every block.

A frozenset at each block would cost blocks times members. Here a set shares all of its tree with
those it came from, but for the paths to the words that differ.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from itertools import compress
from typing import Any

_WORD_BITS = 1024
_BRANCHES = 16
_PLACES, _BARE = range(_BRANCHES), (0,) * _BRANCHES

# 0 if it is empty, and otherwise a word or a tuple of trees. Every word is at the same depth.
type _Tree = Any


class Universe[Name: Hashable]:
    """All that some sets may hold. Names that are used together should come close together."""

    def __init__(self, names: Iterable[Name]) -> None:
        self.names = list(dict.fromkeys(names))
        self.places = {name: divmod(number, _WORD_BITS) for number, name in enumerate(self.names)}
        self.spans: list[int] = []  # from the root down, how many words a branch holds
        while (span := _BRANCHES ** len(self.spans)) * _WORD_BITS < len(self.names):
            self.spans.insert(0, span)

    @property
    def empty(self) -> BitSet[Name]:
        return BitSet(self, 0)  # Kept here, it would make a cycle that holds on to every name.

    def subset(self, names: Iterable[Name]) -> BitSet[Name]:
        """Those of `names` that are in the universe."""
        level: dict[int, _Tree] = {}
        for word, bit in filter(None, map(self.places.get, names)):
            level[word] = level.get(word, 0) | 1 << bit
        if not level:
            return self.empty
        for _ in self.spans:
            below, level = level, {}
            for number, tree in below.items():
                parent, place = divmod(number, _BRANCHES)
                level[parent] = _with_branch(level.get(parent, _BARE), place, tree)
        return BitSet(self, level[0])

    def is_like(self, other: Universe[Name]) -> bool:
        if self.names is not other.names and self.names == other.names:
            other.names = self.names  # Each block asks, so make the next answer quick.
        return self.names is other.names


class BitSet[Name: Hashable](Set[Name]):
    """`union` and `without` are the quick operations. Both take a set of the same universe."""

    __slots__ = ("_tree", "universe")

    def __init__(self, universe: Universe[Name], tree: _Tree) -> None:
        self.universe = universe
        self._tree = tree

    def union(self, other: BitSet[Name]) -> BitSet[Name]:
        if not self._tree:
            return other
        tree = _union(self._tree, other._tree)
        return self if tree is self._tree else BitSet(self.universe, tree)

    def without(self, other: BitSet[Name]) -> BitSet[Name]:
        tree = _without(self._tree, other._tree)
        return self if tree is self._tree else BitSet(self.universe, tree)

    def __contains__(self, name: Any) -> bool:
        place, tree = self.universe.places.get(name), self._tree
        if place is None:
            return False
        for span in self.universe.spans:
            tree = tree and tree[place[0] // span % _BRANCHES]
        return bool(tree >> place[1] & 1)

    def __iter__(self) -> Iterator[Name]:
        for word, bits in self._words():
            while bits:
                highest = bits.bit_length() - 1
                yield self.universe.names[word * _WORD_BITS + highest]
                bits ^= 1 << highest

    def __bool__(self) -> bool:
        return bool(self._tree)

    def __len__(self) -> int:
        return sum([bits.bit_count() for _, bits in self._words()])

    def __eq__(self, other: object) -> bool:
        if type(other) is BitSet and self.universe.is_like(other.universe):
            return bool(self._tree == other._tree)
        return super().__eq__(other)

    def _words(self) -> list[tuple[int, int]]:
        level = [(0, self._tree)] if self._tree else []
        for span in self.universe.spans:
            level = [
                (first + place * span, tree[place])
                for first, tree in level
                for place in compress(_PLACES, tree)
            ]
        return level

    @classmethod
    def _from_iterable(cls, names: Iterable[Any]) -> frozenset[Any]:
        return frozenset(names)  # what the operators of any other set give


def _union(a: _Tree, b: _Tree) -> _Tree:
    """Like `_without`, it returns `a` itself if that is the answer."""
    if a is b or not (a and b):
        return a or b
    if type(a) is int:
        return a if (joined := a | b) == a else joined
    return _by_branch(_union, a, b)


def _without(a: _Tree, b: _Tree) -> _Tree:
    if a is b or not (a and b):
        return 0 if a is b else a
    if type(a) is int:
        return a ^ common if (common := a & b) else a
    return _by_branch(_without, a, b)


def _by_branch(operation: Callable[[_Tree, _Tree], _Tree], a: _Tree, b: _Tree) -> _Tree:
    for place in compress(_PLACES, b):
        if (branch := operation(a[place], b[place])) is not a[place]:
            a = _with_branch(a, place, branch)
    return 0 if a == _BARE else a


def _with_branch(tree: _Tree, place: int, branch: _Tree) -> _Tree:
    return (*tree[:place], branch, *tree[place + 1 :])
