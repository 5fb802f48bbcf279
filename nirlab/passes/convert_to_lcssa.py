"""Loop-closed SSA: a value leaves its loop only through a phi just after it.

    loop {                             loop {
        %1 = ...                           %1 = ...
        if %2 { break }          =>        if %2 { break }
    }                                  }
                                       %4 = phi b2: %1
    %3 = ineg %1                       %3 = ineg %4

A pass that then changes the loop has only those phis to keep right.

Mesa's can skip values that are invariant.
"""

from nirlab.analysis.flow import BlockGraph
from nirlab.ir import Builder, Cursor, Deref, Function, Loop, Metadata, Phi, Src
from nirlab.passes.base import function_pass
from nirlab.passes.scaffolding import rebuild_at_uses


@function_pass(requires=Metadata.DOMINANCE, preserves=Metadata.CONTROL_FLOW)
def convert_to_lcssa(impl: Function) -> bool:
    """Add a phi after each loop for every value of the loop that is used outside it."""
    graph = impl.derived(BlockGraph)
    progress = False
    for loop in impl.inside_out:
        if not isinstance(loop, Loop) or not loop.after.is_reachable:
            continue
        inside = range(loop.header.index, loop.after.index)
        exits = [graph.blocks[index] for index in graph.predecessors[loop.after.index]]
        # Only a value that dominates the exit can be used after it. Later values come first.
        block, phi = loop.after.idom, None
        while block is not None and block.index in inside:
            for value in reversed(block.instrs):
                outside = [
                    u for u in value.uses if u.block.index not in inside and u.block.is_reachable
                ]
                if outside and isinstance(value, Deref):
                    rebuild_at_uses(value, outside)
                elif outside:
                    impl.explain("{} is used after {}, so it leaves through a phi", value, loop)
                    b = Builder(Cursor.after(phi or loop), value)
                    srcs = [Src(value, exit.id) for exit in exits]
                    phi = b.build(Phi, "phi", srcs, None, value.bit_size, value.num_components)
                    for use in outside:
                        use.set(phi)
                progress |= bool(outside)
            block = block.idom
    return progress
