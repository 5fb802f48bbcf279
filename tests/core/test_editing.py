import copy

import pytest

import nirlab
from nirlab import Builder, Cursor, EditError, Metadata
from nirlab.ir import NO_INDEX, Alu, Constant, Undef, control_flow
from nirlab.ir.cloning import clone, clone_range
from tests.core.shaders import loop_shader


def incoming(phi):
    return {
        repr(block): value.op if isinstance(value, Undef) else value.index
        for block, value in phi.incoming.items()
    }


def test_a_value_takes_its_index_when_it_is_inserted():
    shader, impl, v = loop_shader()
    first = Alu(impl, "ineg", [v[2]], (), 32, 1)
    second = Undef(impl, "undefined", (), None, 32, 1)
    assert first.index == second.index == NO_INDEX == 0xFFFFFFFF
    assert repr(first) == "32 %? = ineg %2"
    assert v[2].use_count == 1
    second.insert(Cursor.after(v[2]))
    first.insert(Cursor.after(v[2]))
    assert (second.index, first.index, v[2].use_count) == (10, 11, 2)
    second.remove()
    assert Builder.after(first).const(7).index == 12
    assert nirlab.get_pass("index_ssa_defs")(shader)
    assert [instr.index for instr in impl.instrs if instr.has_result] == list(range(12))
    assert not nirlab.get_pass("nir_index_ssa_defs")(shader)


def test_fields_are_read_only():
    shader, impl, v = loop_shader()
    for node, field in [
        (v[8], "op"),
        (v[8].srcs[0], "value"),
        (impl.start_block, "next"),
        (impl, "name"),
        (shader, "header"),
    ]:
        with pytest.raises(EditError, match="cannot be assigned"):
            setattr(node, field, None)
    with pytest.raises(EditError, match="clone"):
        copy.deepcopy(shader)


def test_a_write_that_changes_nothing_is_no_edit():
    shader, _, v = loop_shader()
    v[8].set(op="iadd")
    v[8].srcs[0].set(v[7])
    v[8].set_srcs(v[8].srcs)
    v[8].move(Cursor.after(v[7]))
    assert shader.journal.change_count == 0


def test_split_and_stitch_keep_the_phis_right():
    shader, impl, v = loop_shader()
    before, head = str(shader), v[8].block
    tail = control_flow.split(Cursor.before(v[7]))
    assert (v[7].block, v[8].block) == (head, tail)
    assert head.successors == (tail,)
    assert v[3].value_from(tail) is v[8]
    with pytest.raises(nirlab.ValidationError, match="not stitched"):
        nirlab.validate(shader)
    control_flow.stitch(head)
    assert str(shader) == before
    assert tail not in impl.blocks


def test_inserting_an_if_and_a_loop():
    shader, _, v = loop_shader()
    b = Builder.before(v[8])
    with b.if_(v[5]) as node:
        doubled = b.imul(v[7], 2)
    with b.inside(node.else_body), b.loop():
        b.jump("break")
    v[8].srcs[0].set(b.phi(node.after, {node.then_body.last: doubled, node.else_body.last: v[7]}))
    nirlab.validate(shader)
    assert incoming(v[3]) == {"b0": 0, "b12": 8}


def test_jumps_add_and_drop_phi_sources():
    shader, _, v = loop_shader()
    jump = Builder.after(v[6]).jump("break")
    assert incoming(v[7]) == {"b6": 3}
    assert incoming(v[9]) == {"b2": 3, "b5": "undefined"}
    nirlab.validate(shader)
    jump.remove()
    assert incoming(v[7]) == {"b5": "undefined", "b6": 3}
    assert incoming(v[9]) == {"b2": 3}
    nirlab.validate(shader)


def test_edges_agree_in_both_directions():
    impl = nirlab.load(nirlab.example("early_return.nir")).function("is_prime(u1;u1;")
    for block in (*impl.blocks, impl.end_block):
        assert block.predecessors == tuple(b for b in impl.blocks if block in b.successors)


def test_extracting_and_reinserting_gives_the_same_shader():
    shader, impl, v = loop_shader()
    before, loop = str(shader), impl.loops[0]
    region = control_flow.extract(Cursor.before(v[4]), Cursor.before(v[8]))
    assert len(impl.blocks) == 3
    control_flow.reinsert(region, Cursor.before(v[8]))
    assert str(shader) == before
    with pytest.raises(EditError, match="already"):
        control_flow.reinsert(region, Cursor.after(loop))


def test_a_cloned_range_brings_its_own_phi_sources():
    shader, _, v = loop_shader()
    region = clone_range(Cursor.before(v[4]), Cursor.before(v[5]))
    control_flow.reinsert(region, Cursor.after(v[8]))
    nirlab.validate(shader)
    assert incoming(v[9]) == {"b2": 3, "b8": 3}
    twin = region.copies[v[4]]
    assert (twin.op, twin.notes.origin) == ("uge", v[4].id)
    assert twin.id != v[4].id


def test_deleting_leaves_undefs_and_no_stale_sources():
    shader, impl, v = loop_shader()
    exit_test, diamond = impl.ifs
    control_flow.delete(diamond)
    assert isinstance(v[8].srcs[0].value, Undef)
    control_flow.delete(exit_test)
    assert v[9].srcs == ()
    nirlab.validate(shader)


def test_impossible_edits_are_refused():
    shader, impl, v = loop_shader()
    before = str(shader)
    other = loop_shader()[2]
    for edit, cause in [
        (lambda: Builder.after(v[2]).jump("break"), "needs a loop"),
        (lambda: Builder.before(v[2]).jump("return"), "must be the last"),
        (lambda: control_flow.extract(Cursor.before(v[8]), Cursor.before(v[4])), "in order"),
        (lambda: control_flow.extract(Cursor.before(v[2]), Cursor.before(v[4])), "one list"),
        (lambda: control_flow.stitch(impl.start_block), "nothing to stitch"),
        (lambda: clone(impl.loops[0].body), "starts with phis"),
        (lambda: v[8].srcs[0].set(other[7]), "another function or shader"),
        (lambda: v[8].insert(Cursor.before(v[2])), "in a block already"),
        (lambda: v[1].set(attrs=[2]), "cannot have attrs"),
        (lambda: v[1].set(attrs=(1.5,)), "cannot have attrs"),
        (lambda: v[2].set(attrs=(1, 2)), "cannot have attrs"),
        (lambda: v[8].set(op=None), "cannot have op"),
        (lambda: v[8].replace_with(3), "only be replaced by a value"),
        (lambda: Builder.before(v[8]).iadd(v[1]), "takes 2 sources"),
    ]:
        with pytest.raises(EditError, match=cause):
            edit()
    assert str(shader) == before


def test_a_clone_is_independent_and_keeps_ids():
    shader, impl, v = loop_shader()
    nirlab.require(impl, Metadata.DOMINANCE)
    twin = shader.clone()
    assert twin.snapshot() == shader.snapshot()
    v[8].set(op="isub")
    assert "isub" not in str(twin)
    assert twin.entrypoint.valid_metadata == Metadata.NONE


def test_snapshots_share_what_did_not_change():
    shader, _, v = loop_shader()
    old = shader.snapshot().functions[0].body
    v[6].set(op="imul")
    new = shader.snapshot().functions[0].body
    changed = [(a, b) for a, b in zip(old, new, strict=True) if a != b]
    assert [b.instrs[0].op for _, b in changed] == ["imul"]
    assert old[0] is new[0]


def test_cloning_a_function_a_variable_and_a_constant():
    shader = nirlab.load(nirlab.example("early_return.nir"))
    original = shader.function("is_prime(u1;u1;")
    twin = original.clone("twin")
    assert [i.op for i in twin.instrs] == [i.op for i in original.instrs]
    assert not {var.id for var in twin.locals} & {var.id for var in original.locals}
    var = shader.clone_variable(shader.variables[0])
    assert (var.type, var.mode) == (shader.variables[0].type, shader.variables[0].mode)
    nirlab.validate(nirlab.parse(str(shader)))
    elsewhere = nirlab.Shader()
    nirlab.load(nirlab.example("gcd.nir")).entrypoint.clone(shader=elsewhere)
    nirlab.validate(elsewhere)
    constant = Constant(elements=(Constant((1, 2)), Constant((3, 4))))
    assert constant.clone() == constant


def test_replace_takes_over_everything():
    shader, _, v = loop_shader()
    other = nirlab.load(nirlab.example("early_return.nir"))
    text = str(other)
    shader.replace(other)
    assert str(shader) == text
    assert all(function.shader is shader for function in shader.functions)
    with pytest.raises(EditError, match="given to replace"):
        str(other)
    with pytest.raises(EditError, match="stale reference"):
        v[8].remove()


def test_a_continue_list_takes_over_the_back_edge():
    shader = nirlab.load(nirlab.example("gcd.nir"))
    before, loop = str(shader), shader.entrypoint.loops[0]
    step = control_flow.add_continue_list(loop).first
    assert (loop.body.last.successors, step.successors) == ((step,), (loop.header,))
    nirlab.validate(shader)
    control_flow.remove_continue_list(loop)
    assert str(shader) == before


def test_a_region_cannot_go_inside_itself():
    _, impl, v = loop_shader()
    region = control_flow.extract(impl.loops[0])
    with pytest.raises(nirlab.EditError, match="inside itself"):
        control_flow.reinsert(region, Cursor.after(v[6]))


@pytest.mark.parametrize(("following", "inserts"), [(2, 0), (60, 30)])
def test_straight_code_is_spliced_in_unless_more_would_have_to_move_aside(following, inserts):
    shader = nirlab.Shader()
    impl = shader.new_function("main", entrypoint=True)
    b = Builder(Cursor.after(impl.body))
    values = [b.const(n) for n in range(31 + following)]
    region = control_flow.extract(Cursor.before(values[0]), Cursor.after(values[29]))
    nirlab.require(impl, Metadata.INSTR_INDEX)
    events = shader.journal.events = []
    after = control_flow.reinsert(region, Cursor.after(values[30]))
    assert list(impl.instrs) == [values[30], *values[:30], *values[31:]]
    assert (after.block, after.following) == (impl.start_block, values[31])
    assert sum(event.kind == "insert" for event in events) == inserts
    assert not impl.valid_metadata & Metadata.INSTR_INDEX
