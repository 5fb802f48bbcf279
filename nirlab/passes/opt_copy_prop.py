"""Copy propagation: read a value from where it was made, not from a copy.

    %1 = mov %0.zw
    %2 = vec2 %0.x, %0.y   =>
    %3 = fadd %1, %2.yx          %3 = fadd %0.zw, %0.yx

Arithmetic can swizzle, so it can look through any copy whose channels it takes from one value.
Other users need the whole of a value, in order.

Mesa's works the same way.
"""

from nirlab.ir import Alu, Function, Metadata, Src
from nirlab.ir.opcodes import COPY_OPS, vec_op
from nirlab.passes.base import function_pass


@function_pass(preserves=Metadata.CONTROL_FLOW)
def opt_copy_prop(impl: Function) -> bool:
    """Make the users of a mov or a vec read the original."""
    progress = False
    for copy in impl.instrs:
        if copy.op in COPY_OPS and isinstance(copy, Alu):
            progress |= _propagate(copy)
    return progress


def _propagate(copy: Alu) -> bool:
    # For each channel of the copy, the value and the channel that it came from.
    channels = [(src.value, channel) for src in copy.srcs for channel in src.swizzle]
    progress = False
    copy.impl.explain("{} is a copy, so its users read the original", copy)
    for use in copy.uses:
        user = use.user
        values, swizzle = zip(*[channels[channel] for channel in use.swizzle], strict=True)
        if all(value is values[0] for value in values):
            original = Src(values[0], swizzle)
            if isinstance(user, Alu):
                use.set(original)
            elif original.tag is None:
                use.set(original.value)
            else:
                continue
        elif isinstance(user, Alu) and user.op == "mov":
            user.set(op=vec_op(len(values)))
            user.set_srcs([Src(value, (i,)) for value, i in zip(values, swizzle, strict=True)])
        else:
            continue
        progress = True
    if progress and not copy.use_count:
        copy.remove()
    return progress
