"""Keeps Python's cyclic garbage collector from walking a large shader again and again.

Left alone, it examines every new object twice on its way to the oldest generation. For a shader,
whose nodes all stay alive together, that takes longer than making them did.
"""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

_WORTH_AGEING = 5_000  # objects
_MOST_UNEXAMINED = 2_000_000  # objects, about 200 MB

# How many objects have been aged since the full collection with that number.
_unexamined: dict[int, int] = {}


@contextmanager
def _paused(finish: Callable[[], None]) -> Iterator[None]:
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        try:
            finish()
        finally:  # A collection is long enough to be interrupted.
            gc.enable()


def _collect_new_objects() -> None:
    if gc.get_count()[0] >= _WORTH_AGEING:
        gc.collect(0)


def _age_new_objects() -> None:
    global _unexamined
    made = gc.get_count()[0]
    if made < _WORTH_AGEING or gc.get_freeze_count() > _WORTH_AGEING:  # The program's own stay so.
        return
    latest = gc.get_stats()[-1]["collections"]
    aged = _unexamined.get(latest, 0) + made
    _unexamined = {latest: aged}
    # Python does not count aged objects towards its next full collection, so its rule, a quarter
    # of the heap, is applied here.
    if aged > _MOST_UNEXAMINED and aged > sys.getallocatedblocks() / 4:
        gc.collect()
    else:
        gc.freeze()
        gc.unfreeze()  # Together these move everything to the oldest generation, in one step.


# For work whose objects mostly outlive it.
without_collection = partial(_paused, _age_new_objects)
# For work that drops what it makes: one quick collection frees that before it can age.
collecting_afterwards = partial(_paused, _collect_new_objects)
