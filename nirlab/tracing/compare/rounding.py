"""Tells a wrong result from one that is only rounded differently.

No fixed tolerance can: a sum that cancels, or a comparison that tips over, turns one ulp into any
difference at all. So both shaders are run again with every inexact operation disturbed by far more
than its rounding. A difference stands only if the two ranges of results stay well apart.
"""

from collections.abc import Callable

import numpy as np

from nirlab.interpreter.state import State
from nirlab.interpreter.values import as_floats
from nirlab.ir.semantics import Array
from nirlab.tracing.compare.cells import Cells, contents

_MARGIN = 3  # how many times their own widths the ranges have to be apart


def beyond_rounding(
    differing: list[Cells], before: State, after: State, rerun: Callable[..., State], rounds: int
) -> list[Cells]:
    """The cells whose difference rounding cannot explain."""
    certain = [cells.only(cells.doubt == 0) for cells in differing]
    if any(len(cells.rows) for cells in certain):
        return [cells for cells in certain if len(cells.rows)]
    sides = before, after
    # For each group of cells and each side: the results so far, with a row for each run.
    suspects = [
        (cells, [contents(side, other, cells)[0][None] for side, other in (sides, sides[::-1])])
        for cells in differing
    ]
    for turn in range(2 * rounds):
        if not suspects:
            break
        side = turn % 2
        dispatch = before.lanes.dispatch
        is_needed = np.isin(dispatch, np.concatenate([dispatch[c.lanes] for c, _ in suspects]))
        disturbed, remaining = rerun(sides[side], after.skipped | ~is_needed, jitter=turn + 1), []
        for cells, seen in suspects:
            holder = before if cells.name in before.storage.results else after
            bits, is_undefined = contents(disturbed, holder, cells)
            seen[side] = np.vstack([seen[side], bits])
            stands = _apart(*seen) & ~(is_undefined & (side == 0))
            if stands.any():
                remaining.append((cells.only(stands), [results[:, stands] for results in seen]))
        suspects = remaining
    return [cells for cells, _ in suspects]


def are_far_apart(differing: list[Cells], before: State, after: State) -> bool:
    """Whether many of the cells differ in their upper half, which rounding seldom reaches."""
    count = 0
    for cells in differing:
        old, new = contents(before, after, cells)[0], contents(after, before, cells)[0]
        count += int(np.count_nonzero((old ^ new) >> 4 * cells.size))
    return 4 * count > sum(len(cells.rows) for cells in differing)


def _apart(old: Array, new: Array) -> Array:
    is_steady = (old == old[0]).all(axis=0) & (new == new[0]).all(axis=0)
    with np.errstate(all="ignore"):
        # Integers that are read as floats keep their order, which is all that is needed.
        a, b = ((as_floats(x) if x.itemsize > 1 else x).astype(np.float64) for x in (old, new))
        gap = np.maximum(b.min(axis=0) - a.max(axis=0), a.min(axis=0) - b.max(axis=0))
        widths = [np.where((x == x[0]).all(axis=0), 0, np.ptp(x, axis=0)) for x in (a, b)]
        is_far = gap > _MARGIN * (widths[0] + widths[1])
    nan_a, nan_b = np.isnan(a), np.isnan(b)
    only_one_is_nan = (nan_a.all(0) & ~nan_b.any(0)) | (nan_b.all(0) & ~nan_a.any(0))
    return np.asarray(is_steady | is_far | only_one_is_nan)
