"""Immutable sets as trees of bit vectors, for analyses that keep a set at every block.

A frozenset at each block would cost blocks times members. Here a set shares all of its tree with
those it came from, but for the paths to the words that differ.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from itertools import compress
from operator import is_not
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
        self.spans: tuple[int, ...] = ()  # from the root down, how many words a branch holds
        while (span := _BRANCHES ** len(self.spans)) * _WORD_BITS < len(self.names):
            self.spans = span, *self.spans

    @property
    def empty(self) -> BitSet[Name]:
        return BitSet(self, 0)  # Kept here, it would make a cycle that holds on to every name.

    def is_like(self, other: Universe[Name]) -> bool:
        if self.names is not other.names and self.names == other.names:
            other.names = self.names  # Each block asks, so make the next answer quick.
        return self.names is other.names


class BitSet[Name: Hashable](Set[Name]):
    """Its own methods are the quick operations. They take sets of the same universe."""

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

    def edited(self, removed: Iterable[Name], added: Iterable[Name]) -> BitSet[Name]:
        """Names that are not in the universe are ignored."""
        universe, tree = self.universe, self._tree
        masks: dict[int, list[int]] = {}  # by word, the bits to clear and the bits to set
        for side, names in enumerate((removed, added)):
            for word, bit in filter(None, map(universe.places.get, names)):
                masks.setdefault(word, [0, 0])[side] |= 1 << bit
        for word, (cleared, set_) in masks.items():
            tree = _edited(tree, universe.spans, word, cleared, set_)
        return self if tree is self._tree else BitSet(universe, tree)

    def differences(self, other: BitSet[Name]) -> Iterator[Name]:
        """What is in just one of the two."""
        names = self.universe.names
        for word, bits in self._words(other._tree):
            while bits:
                highest = bits.bit_length() - 1
                yield names[word * _WORD_BITS + highest]
                bits ^= 1 << highest

    def __contains__(self, name: Any) -> bool:
        place, tree = self.universe.places.get(name), self._tree
        if place is None:
            return False
        for span in self.universe.spans:
            tree = tree and tree[place[0] // span % _BRANCHES]
        return bool(tree >> place[1] & 1)

    def __iter__(self) -> Iterator[Name]:
        return self.differences(self.universe.empty)

    def __bool__(self) -> bool:
        return bool(self._tree)

    def __len__(self) -> int:
        return sum([bits.bit_count() for _, bits in self._words()])

    def __eq__(self, other: object) -> bool:
        if type(other) is BitSet and self.universe.is_like(other.universe):
            return bool(self._tree == other._tree)
        return super().__eq__(other)

    def _words(self, other: _Tree = 0) -> list[tuple[int, int]]:
        """By word, the bits in which this differs from `other`."""
        level = [] if self._tree is other else [(0, self._tree, other)]
        for span in self.universe.spans:
            level = [
                (first + place * span, a and a[place], b and b[place])
                for first, a, b in level
                for place in compress(_PLACES, map(is_not, a or _BARE, b or _BARE, strict=True))
            ]
        return [(word, a ^ b) for word, a, b in level]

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


def _edited(tree: _Tree, spans: tuple[int, ...], word: int, cleared: int, set_: int) -> _Tree:
    if not spans:
        return tree if (bits := tree & ~cleared | set_) == tree else bits
    place, branches = word // spans[0] % _BRANCHES, tree or _BARE
    branch = _edited(branches[place], spans[1:], word, cleared, set_)
    if branch is branches[place]:
        return tree
    tree = _with_branch(branches, place, branch)
    return tree if branch or tree != _BARE else 0


def _by_branch(operation: Callable[[_Tree, _Tree], _Tree], a: _Tree, b: _Tree) -> _Tree:
    for place in compress(_PLACES, b):
        if (branch := operation(a[place], b[place])) is not a[place]:
            a = _with_branch(a, place, branch)
    return 0 if a == _BARE else a


def _with_branch(tree: _Tree, place: int, branch: _Tree) -> _Tree:
    return (*tree[:place], branch, *tree[place + 1 :])
