"""Intrinsics: how many sources each takes, and what a pass may do to it."""

from functools import cache
from typing import NamedTuple

from nirlab.ir.tables import read_table

_ROWS = read_table("intrinsics.txt")
INTRINSIC_NAMES = _ROWS.keys()


class IntrinsicInfo(NamedTuple):
    num_srcs: int
    has_result: bool
    can_eliminate: bool
    can_reorder: bool


@cache
def intrinsic_info(name: str) -> IntrinsicInfo | None:
    """What is known of the intrinsic, or None for one that nirlab does not know."""
    row = _ROWS.get(name)
    if row is None:
        return None
    num_srcs, flags = row.split()
    return IntrinsicInfo(int(num_srcs), "v" in flags, "e" in flags, "r" in flags)
