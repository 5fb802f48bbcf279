"""Solutions to 06-surgery-and-metadata.ipynb. Each part replaces the cell with that id."""


# %% dead-loops
@function_pass(preserves=Metadata.NONE)
def remove_dead_loops(impl):
    for loop in reversed(impl.loops):
        require(impl, Metadata.DOMINANCE)  # The last deletion threw it away.
        inside = loop.blocks
        instrs = [instr for block in inside for instr in block.instrs]
        visible = [instr for instr in instrs if instr.block.dominates(loop.after)]
        is_needed = any(use.block not in inside for value in visible for use in value.uses)
        is_pure = all(instr.can_eliminate or instr.op in ("break", "continue") for instr in instrs)
        if is_pure and not is_needed and not loop.after.phis:
            delete(loop)


# %% dead-jumps
@function_pass(preserves=Metadata.NONE)
def remove_dead_jumps(impl):
    for node in impl.ifs:
        first = node.then_body.first.first
        if node.condition.constant == (0,) and first and first.op in ("break", "continue"):
            delete(node.then_body)  # This drops the phi sources of the edge, too.


# %% equal-phis
@instr_pass(preserves=Metadata.CONTROL_FLOW)
def fold_equal_phis(instr):
    constants = {src.constant for src in instr.srcs}
    if instr.op == "phi" and len(constants) == 1 and None not in constants:
        # A new constant where the phi was dominates all that the phi did.
        instr.replace_with(nirlab.Builder.after(instr).const(constants.pop(), instr.bit_size))


# %% unrolling
@function_pass(requires=Metadata.LOOP_ANALYSIS, preserves=Metadata.NONE)
def unroll_one_loop(impl):
    for loop in impl.loops:
        info = loop.info
        if info.trip_count not in range(8) or info.is_complex or len(info.terminators) != 1:
            continue
        test = info.terminators[0]
        only_breaks = test.leaving_branch.first.instrs == (test.leaving_branch.last.jump,)
        is_do_while = test.staying_branch.is_empty and test.node.after is loop.body.last
        if not (only_breaks and is_do_while) or test.node.after.first or loop.after.phis:
            continue
        delete(test.node)
        values = {phi: phi.value_from(loop.before) for phi in loop.header.phis}
        for _ in range(info.trip_count + 1):  # The last of these ends in the test that fails.
            copy = clone(loop.body, values)
            reinsert(copy, Cursor.before(loop))
            carried = {phi: phi.value_from(loop.body.last) for phi in values}
            values = {phi: copy.copies.get(value, value) for phi, value in carried.items()}
        for original, last_copy in copy.copies.items():
            original.rewrite_uses(last_copy)
        delete(loop)
        return True
    return False


# %% on-a-clone
@shader_pass(preserves=Metadata.NONE)
def keep_if_simpler(shader):
    attempt = shader.clone()
    fold_true_ifs(attempt)
    if len(attempt.entrypoint.blocks) < len(shader.entrypoint.blocks):
        shader.replace(attempt)
        shader.entrypoint.renumber()  # The entry point is now the clone's.
