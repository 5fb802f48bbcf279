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
_WORTH_WEIGHING = 200_000  # objects; weighing the heap takes time that grows with it
_MOST_UNEXAMINED = 2_000_000  # objects, about 200 MB

_unweighed = 0  # how many objects have been aged since the heap was weighed
_lightest = 0  # the fewest objects that it has had since it was last collected here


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
    global _unweighed, _lightest
    made = gc.get_count()[0]
    if made < _WORTH_AGEING or gc.get_freeze_count() > _WORTH_AGEING:  # The program's own stay so.
        return
    gc.freeze()
    gc.unfreeze()  # Together these move everything to the oldest generation, in one step.
    _unweighed += made
    if _unweighed < _WORTH_WEIGHING:
        return
    # Python does not count aged objects towards its next full collection. One takes seconds beside
    # a large shader, so here it waits until the heap has doubled.
    _unweighed, weight = 0, sys.getallocatedblocks()
    _lightest = min(_lightest or weight, weight)
    if weight - _lightest > max(_MOST_UNEXAMINED, _lightest):
        gc.collect()
        _lightest = sys.getallocatedblocks()


# For work whose objects mostly outlive it.
without_collection = partial(_paused, _age_new_objects)
# For work that drops what it makes: one quick collection frees that before it can age.
collecting_afterwards = partial(_paused, _collect_new_objects)
