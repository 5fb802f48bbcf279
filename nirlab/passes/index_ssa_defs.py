"""Removing a value leaves a gap in the numbers, and new values take numbers from the end.

    %3 = load_const (0x1)        %0 = load_const (0x1)
    %9 = ineg %3           =>    %1 = ineg %0
    %4 = iadd %9, %3             %2 = iadd %1, %0

In Mesa this is a helper function, and not a pass.
"""

from nirlab.ir import Function, Metadata
from nirlab.passes.base import function_pass


@function_pass(preserves=Metadata.ALL & ~Metadata.LIVE_DEFS)
def index_ssa_defs(impl: Function) -> bool:
    """Renumber the values from 0, in source order."""
    impl.explain("the values are renumbered in source order, which closes the gaps")
    return impl.renumber()
