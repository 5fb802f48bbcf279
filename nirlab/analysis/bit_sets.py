"""Immutable sets as sparse bit vectors, for analyses that keep a set at every block.

A frozenset at each block would cost blocks times members. Here one word holds a thousand members,
empty words are left out, and a set shares the words that it has in common with those it came from.
"""

from collections.abc import Hashable, Iterable, Iterator, Set
from typing import Any

_WORD_BITS = 1024


class Universe[Name: Hashable]:
    """All that some sets may hold. Names that are used together should come close together."""

    def __init__(self, names: Iterable[Name]) -> None:
        self.names = list(dict.fromkeys(names))
        self.places = {name: divmod(number, _WORD_BITS) for number, name in enumerate(self.names)}
        self.empty = BitSet(self, {})

    def subset(self, names: Iterable[Name]) -> BitSet[Name]:
        """Those of `names` that are in the universe."""
        words: dict[int, int] = {}
        for word, bit in filter(None, map(self.places.get, names)):
            words[word] = words.get(word, 0) | 1 << bit
        return BitSet(self, words) if words else self.empty

    def is_like(self, other: Universe[Name]) -> bool:
        if self.names is not other.names and self.names == other.names:
            other.names = self.names  # Each block asks, so make the next answer quick.
        return self.names is other.names


class BitSet[Name: Hashable](Set[Name]):
    """`union` and `without` are the quick operations. Both take a set of the same universe."""

    __slots__ = ("_words", "universe")

    def __init__(self, universe: Universe[Name], words: dict[int, int]) -> None:
        self.universe = universe
        self._words = words

    def union(self, other: BitSet[Name]) -> BitSet[Name]:
        if not self._words or self is other:
            return other
        words = self._words
        for word, bits in other._words.items():
            if (joined := bits | (old := words.get(word, 0))) != old:
                words = words.copy() if words is self._words else words
                words[word] = joined
        return self if words is self._words else BitSet(self.universe, words)

    def without(self, other: BitSet[Name]) -> BitSet[Name]:
        words = self._words
        for word, bits in other._words.items():
            if common := bits & words.get(word, 0):
                words = words.copy() if words is self._words else words
                words[word] ^= common
                if not words[word]:
                    del words[word]
        return self if words is self._words else BitSet(self.universe, words)

    def __contains__(self, name: Any) -> bool:
        place = self.universe.places.get(name)
        return place is not None and self._words.get(place[0], 0) >> place[1] & 1 == 1

    def __iter__(self) -> Iterator[Name]:
        for word, bits in self._words.items():
            while bits:
                highest = bits.bit_length() - 1
                yield self.universe.names[word * _WORD_BITS + highest]
                bits ^= 1 << highest

    def __bool__(self) -> bool:
        return bool(self._words)

    def __len__(self) -> int:
        return sum(map(int.bit_count, self._words.values()))

    def __eq__(self, other: object) -> bool:
        if type(other) is BitSet and self.universe.is_like(other.universe):
            return self._words == other._words
        return super().__eq__(other)

    @classmethod
    def _from_iterable(cls, names: Iterable[Any]) -> frozenset[Any]:
        return frozenset(names)  # what the operators of any other set give
