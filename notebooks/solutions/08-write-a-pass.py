"""Solutions to 08-write-a-pass.ipynb. Each part replaces the cell with that id."""


# %% masks
@instr_pass(preserves=Metadata.CONTROL_FLOW)
def mask_remainders(instr):
    divisors = instr.srcs[1].constant if instr.op == "umod" else None
    if divisors and all(divisor.bit_count() == 1 for divisor in divisors):
        b = Builder.before(instr)
        return b.iand(instr.srcs[0], b.const([d - 1 for d in divisors], instr.bit_size))
    return None


# %% unused
@function_pass(preserves=Metadata.CONTROL_FLOW)
def remove_unused_comparisons(impl):
    for instr in impl.instrs:
        # The uses include the conditions of ifs.
        if instr.op in ("ieq", "ine", "ilt", "ige") and not instr.uses:
            instr.remove()


# %% copies
@instr_pass(preserves=Metadata.CONTROL_FLOW)
def copies_to_moves(instr):
    if instr.op == "store_reg" and (copy := instr.srcs[0].value).op == "parallel_copy":
        # The group's loads come before all its stores, and so act as temporaries.
        instr.srcs[0].set(copy.srcs[0].value)


# %% undefs
@instr_pass(preserves=Metadata.CONTROL_FLOW)
def spread_undefs(instr):
    has_undef = any(src.value.op == "undefined" for src in instr.srcs)
    # With these, some choice of the undef gives any result. With ior, a set bit stays set.
    if has_undef and instr.op in ("ixor", "iadd", "isub"):
        return Builder.before(instr).undef(instr.bit_size, instr.num_components)
    return None


# %% floats
# -0.0 + 0.0 is 0.0.
float_rules = nirlab.rules_pass("""
    fneg(fneg(a)) -> a
    fadd(a, 0.0) ~> a
    fmul(a, 1.0) -> a
""")


# %% progress
@instr_pass(preserves=Metadata.CONTROL_FLOW)
def constants_to_the_right(instr):
    if instr.op != "iadd":
        return False
    first, second = instr.srcs
    if first.constant and not second.constant:
        instr.set_srcs([second, first])
        return True
    return False
