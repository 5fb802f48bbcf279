"""Works out, by structure, which nodes of one snapshot live on in another.

Instructions are aligned as a diff aligns lines (`alignment`). Then blocks follow from the ifs
and loops around them, and variables from the derefs that name them (`pairing`).
"""

from itertools import count

from nirlab.collector import without_collection
from nirlab.ir import Snapshot
from nirlab.tracing.matching.outline import Outlined
from nirlab.tracing.matching.pairing import pair
from nirlab.tracing.matching.relabelling import relabel

__all__ = ["Outlined", "match", "pair", "relabel"]


def match(before: Snapshot, after: Snapshot) -> Snapshot:
    """`after`, with the ids of `before` on the nodes that both have, and new ids on the rest."""
    with without_collection():
        known, fresh = pair(Outlined(before), Outlined(after)), count(before.next_id)
        ids = [0] + [known.get(id) or next(fresh) for id in range(1, after.next_id)]
        return relabel(after, ids, next(fresh))
