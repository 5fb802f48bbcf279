"""Small shaders for the tests of the core."""

import nirlab

# b0, then a loop of b1 to b7 with the if b2/b3 and the if b5/b6, then b8.
LOOP = """
impl main {
    32 %0 = load_const (0x0)
    32 %1 = load_const (0x1)
    32 %2 = @load_subgroup_invocation
    loop {
        32 %3 = phi b0: %0, b7: %8
        1 %4 = uge %3, %2
        if %4 {
            break
        }
        1 %5 = ieq %3, %1
        if %5 {
            32 %6 = iadd %3, %3
        }
        32 %7 = phi b5: %6, b6: %3
        32 %8 = iadd %7, %1
    }
    32 %9 = phi b2: %3
    @store_output (%9, %0) (base=0, wrmask=x)
}
"""


def loop_shader():
    """The shader, its function, and its values by index."""
    shader = nirlab.parse(LOOP)
    impl = shader.entrypoint
    return shader, impl, {instr.index: instr for instr in impl.instrs if instr.has_result}
