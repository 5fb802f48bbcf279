"""A cache for things as large as a shader."""

from collections import OrderedDict
from collections.abc import Callable, Hashable


class Recent[T]:
    """The values used last: up to a total number of nodes, but at least `fewest` of them."""

    def __init__(self, nodes: int, fewest: int, drop: Callable[[T], None] | None = None) -> None:
        self._room = nodes
        self._fewest = fewest
        self._drop = drop
        self._entries: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()

    def get(self, key: Hashable) -> T | None:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key: Hashable, value: T, nodes: int) -> T:
        self.make_room(nodes)
        self._entries[key] = value, nodes
        self._room -= nodes
        return value

    def make_room(self, nodes: int) -> None:
        while self._room < nodes and len(self._entries) >= self._fewest:
            _, (oldest, its_nodes) = self._entries.popitem(last=False)
            self._room += its_nodes
            if self._drop:
                self._drop(oldest)
