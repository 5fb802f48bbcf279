"""Broken passes, each with the kind of failure that it deserves and words that the report needs."""

from nirlab import (
    Builder,
    Cursor,
    Metadata,
    function_pass,
    get_pass,
    instr_pass,
    require,
    shader_pass,
)
from nirlab.checking import Kind
from nirlab.ir import Alu, Const, Instr, Phi, Undef
from nirlab.ir.cloning import clone
from nirlab.ir.control_flow import delete, extract, reinsert

BROKEN = []
KEEP = Metadata.CONTROL_FLOW


def fails(kind, *words):
    def register(broken):
        BROKEN.append((broken, kind, words))
        return broken

    return register


def is_constant(src, number):
    return src.constant is not None and set(src.constant) == {number}


@fails(Kind.CRASH, "IndexError", "instr.srcs[1]")
@instr_pass(preserves=KEEP)
def assumes_two_sources(instr):
    if isinstance(instr, Alu) and instr.srcs[1].constant == (12345,):
        instr.remove()


@fails(Kind.CRASH, "TypeError", "A `Builder` makes arithmetic")
@instr_pass(preserves=KEEP)
def multiplies_in_python(instr):
    return instr.srcs[0].value * 2 if instr.op == "imul" else None


@fails(Kind.CRASH, "given the whole shader")
def lacks_its_decorator(instr):
    return instr.op == "imul"


@fails(Kind.NO_PROGRESS, "The pass printed", "saw imul")
@instr_pass(preserves=KEEP)
def only_prints(instr):
    if instr.op == "imul":
        print("saw", instr.op)


@fails(Kind.CRASH, "exit()")
def exits(shader):
    raise SystemExit(0)


@fails(Kind.HANG, "broken.py, line")
@instr_pass(preserves=KEEP)
def follows_phis_for_ever(instr):
    while isinstance(instr, Phi):
        instr = instr.srcs[-1].value


@fails(Kind.INVALID_METADATA, "has not been computed")
@function_pass(preserves=KEEP)
def forgets_to_require(impl):
    return impl.start_block.idom is not None


@fails(Kind.INVALID_METADATA, "extracting control flow", "delete(node)")
@function_pass(preserves=Metadata.NONE)
def deletes_then_asks_dominance(impl):
    require(impl, Metadata.DOMINANCE)
    for node in impl.ifs[::-1]:
        is_empty = node.then_body.is_empty and node.else_body.is_empty
        if node.before.dominates(node.after) and is_empty and not node.after.phis:
            delete(node)


@fails(Kind.INVALID_IR, "conditions of ifs", "instr.remove()")
@instr_pass(preserves=KEEP)
def propagates_into_instructions_only(instr):
    if instr.op == "mov" and instr.srcs[0].tag is None:
        for use in instr.uses:
            if isinstance(use.user, Instr):
                use.set(instr.srcs[0].value)
        instr.remove()


@fails(Kind.CHANGED_RESULT, "instr.set(op=")
@instr_pass(preserves=KEEP)
def flips_a_comparison_that_an_if_reads(instr):
    users = [use.user for use in instr.uses if isinstance(use.user, Instr)]
    if instr.op == "ilt" and users and all(user.op == "inot" for user in users):
        instr.set(op="ige")
        for user in users:
            user.replace_with(instr)


@fails(Kind.INVALID_IR, "does not dominate")
@instr_pass(preserves=KEEP)
def skips_undefs_in_phis(instr):
    if isinstance(instr, Phi):
        values = {src.value for src in instr.srcs if not isinstance(src.value, Undef)}
        if len(values) == 1:
            instr.replace_with(values.pop())


@fails(Kind.INVALID_IR, "no edge to match")
@instr_pass(preserves=Metadata.NONE)
def restores_the_sources_of_a_removed_continue(instr):
    node = instr.block.owner
    if instr.op == "continue" and hasattr(node, "condition") and node.condition.constant == (0,):
        saved = [(phi, phi.srcs) for phi in instr.block.loop.header.phis]
        instr.remove()
        for phi, srcs in saved:
            phi.set_srcs(srcs)


@fails(Kind.INVALID_IR, "extracted but not deleted")
@function_pass(preserves=Metadata.NONE)
def extracts_and_forgets(impl):
    for node in impl.ifs:
        if node.then_body.is_empty and node.else_body.is_empty and not node.after.phis:
            extract(node)


@fails(Kind.INVALID_IR, "as many components")
@instr_pass(preserves=KEEP)
def makes_a_scalar_zero(instr):
    if instr.op == "imul" and is_constant(instr.srcs[1], 0):
        instr.replace_with(Builder.before(instr).const(0, instr.bit_size))


@fails(Kind.CHANGED_RESULT, "iadd")
@instr_pass(preserves=KEEP)
def drops_a_swizzle(instr):
    if instr.op == "iadd" and is_constant(instr.srcs[1], 0):
        whole = instr.srcs[0].value
        instr.replace_with(whole if whole.num_components == instr.num_components else instr)


@fails(Kind.CHANGED_RESULT, "idiv", "= -")
@instr_pass(preserves=KEEP)
def shifts_to_divide(instr):
    if instr.op == "idiv" and is_constant(instr.srcs[1], 8):
        instr.replace_with(Builder.before(instr).ishr(instr.srcs[0], 3))


@fails(Kind.CHANGED_RESULT, "undefined")
@instr_pass(preserves=KEEP)
def folds_undef_and_false(instr):
    if instr.op == "iand" and isinstance(instr.srcs[0].value, Undef) and instr.bit_size == 1:
        instr.replace_with(instr.srcs[0].value)


@fails(Kind.CHANGED_RESULT, "nan")
@instr_pass(preserves=KEEP)
def negates_a_float_comparison(instr):
    if instr.op == "inot" and (inner := instr.srcs[0].value).op == "flt":
        instr.replace_with(Builder.before(inner).fge(*inner.srcs))


@fails(Kind.CHANGED_RESULT, "-0.0")
@instr_pass(preserves=KEEP)
def subtracts_from_zero(instr):
    if instr.op == "fsub" and is_constant(instr.srcs[0], 0):
        instr.replace_with(Builder.before(instr).fneg(instr.srcs[1]))


@fails(Kind.CHANGED_RESULT, "still running")
@instr_pass(preserves=Metadata.NONE)
def removes_breaks(instr):
    if instr.op == "break":
        instr.remove()


@fails(Kind.CHANGED_RESULT, "load_deref")
@function_pass(preserves=KEEP)
def reuses_a_load_across_a_store(impl):
    for block in impl.blocks:
        loads = {}
        for instr in block.instrs:
            if instr.op == "load_deref" and instr.srcs[0].value.op == "deref_var":
                instr.replace_with(loads.setdefault(instr.srcs[0].value.var, instr))


@fails(Kind.CHANGED_RESULT, "store_reg")
@function_pass(preserves=KEEP)
def copies_phis_one_by_one(impl):
    phis = [phi for block in impl.blocks for phi in block.phis]
    registers = {
        phi: Builder.before(phi).decl_reg(phi.bit_size, phi.num_components) for phi in phis
    }
    for phi in phis:
        for predecessor, value in phi.incoming.items():
            b = Builder(Cursor.before_jump(predecessor))
            b.store_reg(registers[phi], b.load_reg(registers[value]) if value in phis else value)
    for phi in phis:
        phi.replace_with(Builder.after(phi).load_reg(registers[phi]))


@fails(Kind.CHANGED_RESULT, "loop")
@function_pass(requires=Metadata.LOOP_ANALYSIS, preserves=Metadata.NONE)
def peels_without_a_test(impl):
    for loop in impl.loops:
        if loop.info.trip_count == 0 and not loop.info.is_complex and not loop.after.phis:
            starts = {phi: phi.value_from(loop.before) for phi in loop.header.phis}
            first = clone(loop.body, starts)
            for block in first.body.blocks:
                if block.jump and not block.loop:
                    block.jump.remove()
            reinsert(first, Cursor.before(loop))
            for phi in starts:
                carried = phi.value_from(loop.body.last)
                phi.set_incoming(loop.before, first.copies.get(carried, carried))
            return True
    return False


@fails(Kind.FORGOTTEN_PRESERVE, "preserves=")
def never_preserves(shader):
    unused = [i for i in shader.entrypoint.instrs if isinstance(i, Const) and not i.uses]
    for instr in unused:
        instr.remove()
    return bool(unused)


@fails(Kind.WRONGLY_PRESERVED, "live_", "instr.remove()")
@instr_pass(preserves=Metadata.ALL)
def preserves_liveness(instr):
    if instr.can_eliminate and not instr.uses:
        instr.remove()


@fails(Kind.WRONGLY_PRESERVED, "block_index", "which is new")
@instr_pass(preserves=KEEP)
def adds_blocks(instr):
    if instr.op == "bcsel":
        b = Builder.before(instr)
        if instr.num_components == 1:
            yes, no = b.value(instr.srcs[1]), b.value(instr.srcs[2])
            with b.if_(instr.srcs[0]) as node:
                pass
            arms = {node.then_body.last: yes, node.else_body.last: no}
            instr.replace_with(b.phi(node.after, arms))


@fails(Kind.FALSE_PROGRESS)
@instr_pass(preserves=KEEP)
def sets_what_is_set(instr):
    if instr.op == "iadd":
        instr.set(op="iadd")
        return True
    return False


@fails(Kind.FALSE_PROGRESS)
@instr_pass(preserves=KEEP)
def undoes_its_own_edit(instr):
    if instr.op == "iadd":
        instr.set(op="isub")
        instr.set(op="iadd")


@fails(Kind.UNREPORTED_PROGRESS, "removed")
@function_pass(preserves=KEEP)
def reports_only_the_last(impl):
    for instr in impl.instrs:
        if progress := instr.can_eliminate and not instr.uses:
            instr.remove()
    return progress


@fails(Kind.NO_FIXED_POINT, "Every 2 runs")
@instr_pass(preserves=KEEP)
def swaps_operands(instr):
    if instr.op == "iadd":
        instr.set_srcs(instr.srcs[::-1])


@fails(Kind.NO_FIXED_POINT, "still made progress")
@instr_pass(preserves=KEEP)
def doubles_the_code(instr):
    if instr.op == "ineg":
        b = Builder.before(instr)
        instr.replace_with(b.ineg(b.ineg(b.ineg(instr.srcs[0]))))


ZEROS = {}


@fails(Kind.STALE_REFERENCE, "keep none")
@instr_pass(preserves=KEEP)
def caches_a_value(instr):
    if instr.op == "ineg" and (instr.bit_size, instr.num_components) == (32, 1):
        b = Builder.before(instr)
        key = instr.impl.shader, instr.id
        instr.replace_with(b.isub(ZEROS.setdefault(key, b.const(0)), instr.srcs[0]))


@fails(Kind.STALE_REFERENCE, "copy.entrypoint")
@shader_pass(preserves=Metadata.NONE)
def uses_what_it_gave_away(shader):
    copy = shader.clone()
    if get_pass("opt_dce")(copy):
        shader.replace(copy)
        copy.entrypoint.renumber()


@fails(Kind.NOT_COMPARED, "negate")
@instr_pass(preserves=KEEP)
def invents_an_opcode(instr):
    if instr.op == "ineg":
        instr.set(op="negate")


@fails(Kind.NO_PROGRESS, "nothing about it was tested")
@instr_pass(preserves=KEEP)
def misspells_the_opcode(instr):
    if instr.op == "add":
        instr.remove()
