"""Small shaders and passes whose every step can be worked out by eye."""

import nirlab
from nirlab import Builder, Metadata
from nirlab.ir.control_flow import delete

# b0 -> loop { b1 -> if { b2: break } else { b3 } -> b4 } -> b5. %3 repeats %2, and %8 is dead.
LOOP = """
shader: MESA_SHADER_FRAGMENT
decl_var shader_in INTERP_MODE_NONE none int n (VARYING_SLOT_VAR0.x, 0, 0)
decl_var shader_out INTERP_MODE_NONE none int result (FRAG_RESULT_DATA0.x, 0, 0)
decl_function main () (entrypoint)
impl main {
    block b0:
    32 %0 = deref_var &n (shader_in int)
    32 %1 = @load_deref (%0) (access=none)
    32 %2 = load_const (0x00000001)
    32 %3 = load_const (0x00000001)
    loop {
        block b1:
        32 %4 = phi b0: %2, b4: %7
        1 %5 = ige %4, %1
        if %5 {
            block b2:
            break
        } else {
            block b3:
        }
        block b4:
        32 %7 = ishl %4, %3
        32 %8 = imul %7, %7
    }
    block b5:
    32 %9 = deref_var &result (shader_out int)
    @store_deref (%9, %4) (wrmask=x, access=none)
    block b6:
}
"""
PASSES = ["opt_cse", "opt_copy_prop", "opt_dce", "index_ssa_defs"]
NASTY = "</script><img/src=x/onerror=window.hacked=1>\"'\\N&amp;"


def loop():
    return nirlab.parse(LOOP)


def chain_of_ifs(count):
    """b0, b3, b6 and so on each hold a dead value, and come before an empty if."""
    link = "block b{0}:\n1 %{1} = inot %0\nif %0 {{\nblock b{1}:\n}} else {{\nblock b{2}:\n}}\n"
    links = "".join(link.format(3 * i, 3 * i + 1, 3 * i + 2) for i in range(count))
    body = links.replace("b0:\n", "b0:\n1 %0 = @load_front_face\n", 1)
    return nirlab.parse(f"impl main {{\n{body}block b{3 * count}:\n}}")


def nest(depth):
    """Ifs and loops in turn, with a dead value in the innermost."""
    opening = ["if %0 {\n", "loop {\n"] * (depth // 2)
    closing = ["break\n}\n", "} else {\n}\n"] * (depth // 2)
    body = "".join(["1 %0 = @load_front_face\n", *opening, "1 %1 = inot %0\n", *closing])
    return nirlab.parse(f"impl main {{\n{body}}}")


@nirlab.function_pass(preserves=Metadata.NONE)
def guards_the_shift(impl):
    """Puts an if in the middle of b4."""
    nirlab.require(impl, Metadata.DOMINANCE | Metadata.LIVE_DEFS)
    product = next(instr for instr in impl.instrs if instr.op == "imul")
    impl.explain("{} needs a guard", product)
    b = Builder.before(product)
    with b.if_(b.ieq(product.srcs[0].value, product.srcs[0].value)):
        pass


@nirlab.function_pass(preserves=Metadata.NONE)
def drops_the_guard(impl):
    delete(impl.ifs[-1])


@nirlab.function_pass(requires=Metadata.DOMINANCE)
def only_requires_dominance(impl):
    return False


@nirlab.function_pass(preserves=Metadata.ALL)
def claims_too_much(impl):
    nirlab.require(impl, Metadata.LIVE_DEFS)
    test = next(instr for instr in impl.instrs if instr.op == "ige")
    test.srcs[1].set(impl.start_block.instrs[2])


@nirlab.instr_pass(preserves=Metadata.NONE)
def trips_half_way(instr):
    if instr.op == "imul":
        instr.remove()
    if instr.op == "store_deref":
        return instr.srcs[5]
    return None


@nirlab.instr_pass(preserves=Metadata.NONE)
def shifts_the_wrong_way(instr):
    if instr.op == "ishl":
        instr.set(op="iadd")
