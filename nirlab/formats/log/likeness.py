"""How alike two dumps are, for shaders that have no hash to go by.

A pass leaves most kinds of line as they were, and another shader does not.
"""

import re
from typing import NamedTuple

SAMPLE_BYTES = 1 << 17
# Header lines that a shader, once it has them, keeps to the end.
LOWERED = b"flrp_lowered"
_LASTING = re.compile(rb"size: [1-9]\d*, \d+, \d+")


class Sample(NamedTuple):
    lasting_facts: frozenset[bytes]
    lines: frozenset[bytes]  # of the functions, without numbers or spacing


def without_gap(text: bytes) -> bytes:
    """A dump without what follows it."""
    return text[: text.rfind(b"\n}") + 1] or text


def take_sample(text: bytes) -> Sample:
    head, _, body = without_gap(text).partition(b"impl ")
    facts = _LASTING.findall(head) + [LOWERED] * (LOWERED in head)
    lines = body.translate(None, b"0123456789 \t\r").split(b"\n")
    return Sample(frozenset(facts), frozenset(lines))


def likeness(old: Sample, new: Sample) -> float:
    """From 0, if `new` cannot have come from `old`, to 1."""
    if not old.lasting_facts <= new.lasting_facts:
        return 0
    return 2 * len(old.lines & new.lines) / (len(old.lines) + len(new.lines))
