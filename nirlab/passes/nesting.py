"""How deep code lies, for the passes that move it deeper."""

from collections import Counter
from collections.abc import Collection, Container

from nirlab.ir import Block, Construct, Function
from nirlab.limits import MAX_NESTING

# Each if that takes in the rest of its list adds a level. More make a staircase that no one reads.
MOST_SUNK_IN_A_LIST = 64


def depths(impl: Function, sinking: Container[Construct] = ()) -> dict[Block, int]:
    """The ifs and loops around each block, once what follows each of `sinking` is a level down."""
    depth = dict.fromkeys(impl.blocks, 0)
    for block in impl.blocks:
        if isinstance(node := block.next, Construct):
            for body in node.bodies:
                depth[body.first] = depth[block] + 1
            depth[node.after] = depth[block] + (node in sinking)
    return depth


def with_room_to_sink(impl: Function, nodes: Collection[Construct]) -> set[Construct]:
    """Those of `nodes` for which the rest of their list may move a level down."""
    in_list = Counter(node.parent for node in nodes)
    chosen = {node for node in nodes if in_list[node.parent] <= MOST_SUNK_IN_A_LIST}
    return chosen if chosen and max(depths(impl, chosen).values()) <= MAX_NESTING else set()
