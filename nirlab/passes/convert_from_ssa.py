"""Out of SSA: the three stages as one pass. The pipeline `out_of_ssa` shows them one by one.

    b0:  ...                           b0:  r0 = %0
    b1:  %2 = phi b0: %0, b4: %3 =>    b1:
         %3 = iadd %2, %1                   r0 = iadd r0, %1

Mesa's keeps each set in dominance order, so one walk over two sets shows whether they interfere.
"""

from nirlab.ir import Function, Metadata
from nirlab.passes.base import function_pass
from nirlab.passes.coalesce_phis import coalesce
from nirlab.passes.sequence_parallel_copies import sequence


@function_pass(preserves=Metadata.CONTROL_FLOW)
def convert_from_ssa(impl: Function) -> bool:
    """Replace the phis by registers: isolate them, coalesce, and sequence the copies."""
    return coalesce(impl) | sequence(impl)  # Coalescing isolates the phis first.
