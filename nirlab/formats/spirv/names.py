"""A module may call things anything. NIR text tells them apart by name, and has to read back."""

import re
from collections import Counter

_LONGEST = 200
_NOT_IN_A_NAME = re.compile(r"[^\w.]", re.ASCII)
_NOT_IN_A_SIGNATURE = re.compile(r"[^\w.(;@-]", re.ASCII)


def identifier(name: str) -> str:
    return _NOT_IN_A_NAME.sub("_", name[:_LONGEST])


def signature(name: str) -> str:
    """A function's name, which glslang spells like `shade(vf3;f1;`."""
    return _NOT_IN_A_SIGNATURE.sub("_", name[:_LONGEST])


class Namespace:
    """Hands out each name once, and numbers the repeats. The empty name is always numbered."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._taken = {""}
        self._repeats: Counter[str] = Counter()

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            name = f"{wanted}{self._separator}{self._repeats[wanted] + bool(wanted)}"
            self._repeats[wanted] += 1
        self._taken.add(name)
        return name
