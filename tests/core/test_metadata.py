import pytest

import nirlab
from nirlab import Builder, Cursor, Metadata, MetadataError, PassError, require
from nirlab.ir import control_flow
from tests.core.shaders import loop_shader


def test_require_computes_only_what_is_missing():
    _, impl, _ = loop_shader()
    require(impl, Metadata.DOMINANCE)
    tree = impl.metadata(Metadata.DOMINANCE)
    require(impl, Metadata.ALL)
    assert impl.valid_metadata == Metadata.ALL
    assert impl.metadata(Metadata.DOMINANCE) is tree
    assert [instr.position for instr in impl.instrs] == list(range(12))


def test_preserve_keeps_only_what_it_is_given():
    shader, impl, _ = loop_shader()
    require(impl, Metadata.ALL)
    shader.preserve_all()
    assert impl.valid_metadata == Metadata.ALL
    impl.preserve(Metadata.BLOCK_INDEX)
    assert list(impl._results) == [Metadata.BLOCK_INDEX]
    impl.preserve(Metadata.ALL)
    assert impl.valid_metadata == Metadata.BLOCK_INDEX


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda impl, v: control_flow.extract(impl.ifs[1]), "extracting control flow"),
        (lambda impl, v: Builder.after(v[6]).jump("continue"), "adding a `continue`"),
        (lambda impl, v: impl.blocks[2].jump.remove(), "removing a `break`"),
        (lambda impl, v: impl.preserve(Metadata.NONE), r"preserve\(none\)"),
    ],
)
def test_reading_invalid_metadata_names_the_edit(edit, cause):
    _, impl, v = loop_shader()
    with pytest.raises(MetadataError, match="has not been computed"):
        _ = impl.start_block.index
    require(impl, Metadata.ALL)
    edit(impl, v)
    assert impl.valid_metadata == Metadata.NONE
    for name in ("index", "idom", "frontier", "live_in", "live_out"):
        with pytest.raises(MetadataError, match=cause):
            getattr(impl.start_block, name)


def test_a_step_keeps_its_metadata_and_looking_changes_nothing():
    trace = nirlab.trace(nirlab.load(nirlab.example("gcd.nir")), "lower_vars_to_ssa,opt_loop")
    shader = trace[1].shader
    str(shader), nirlab.validate(shader), trace[1].edits
    assert shader.entrypoint.valid_metadata == Metadata.CONTROL_FLOW
    assert shader.entrypoint.blocks[1].idom is shader.entrypoint.blocks[0]
    with pytest.raises(MetadataError, match="invalidated by .* in opt_loop"):
        _ = trace[2].shader.entrypoint.blocks[1].idom


def test_the_runner_sets_the_reset_flag():
    seen = []
    nirlab.trace(loop_shader()[0], lambda shader: seen.append(shader.entrypoint.valid_metadata))
    assert seen == [Metadata.NOT_PROPERLY_RESET]


def add_if(shader):
    impl = shader.entrypoint
    require(impl, Metadata.DOMINANCE)
    b = Builder(Cursor.after(impl.start_block))
    control_flow.insert_if(b.cursor, b.const(True))
    return impl


def forgetful(shader):
    add_if(shader)
    return True


def boastful(shader):
    add_if(shader).preserve(Metadata.ALL)
    return True


def modest(shader):
    add_if(shader).preserve(Metadata.NONE)
    return False


def idle(shader):
    shader.preserve_all()
    return True


@pytest.mark.parametrize(
    ("broken", "error", "cause"),
    [
        (forgetful, MetadataError, "forgetful made progress without saying what"),
        (boastful, MetadataError, "boastful says that it preserves block_index, dominance"),
        (modest, PassError, "modest changed the shader, but reported no progress"),
        (idle, PassError, "idle reported progress, but changed nothing"),
    ],
)
def test_the_runner_holds_a_pass_to_its_word(broken, error, cause):
    with pytest.raises(error, match=cause) as caught:
        nirlab.trace(loop_shader()[0], ["opt_dce", broken, "opt_cse"])
    assert [step.name for step in caught.value.trace] == ["input", "opt_dce", broken.__name__]


COUNTED = """
decl_var uniform INTERP_MODE_NONE none float[64] weights (0, 0, 0)
decl_var uniform INTERP_MODE_NONE none sampler2D[64] maps (1, 0, 0)
impl main {
    32 %start = load_const (START)
    32 %step = load_const (STEP)
    32 %end = load_const (END)
    loop {
        32 %i = phi b0: %start, b4: %next
        1 %done = TEST %i, %end
        if %done {
            break
        }
        BODY
        32 %next = UPDATE %i, %step
    }
}
"""
INDEXES_ARRAY = """32 %a = deref_var &weights (uniform float[64])
32 %e = deref_array &(*%a)[%i] (uniform float)
32 %w = @load_deref (%e) (access=none)"""
INDEXES_SAMPLER = """32 %a = deref_var &maps (uniform sampler2D[64])
32 %e = deref_array &(*%a)[%i] (uniform sampler2D)
32x4 %t = (float32)tex %e (texture_deref), %i (coord), 1D"""


def counted(start="0", step="1", end="4", test="ige", update="iadd", body=""):
    text = COUNTED
    blanks = ["START", "STEP", "END", "TEST", "UPDATE", "BODY"]
    for name, value in zip(blanks, [start, step, end, test, update, body], strict=True):
        text = text.replace(name, value)
    return nirlab.parse(text)


@pytest.mark.parametrize(
    ("loop", "count"),
    [
        ({}, 4),
        ({"start": "5"}, 0),
        ({"end": "1000", "step": "3"}, 334),
        ({"start": "9", "step": "-3", "end": "3", "test": "ilt"}, 3),
        ({"start": "1", "step": "3", "end": "20", "update": "imul"}, 3),
        ({"start": "0.0", "step": "0.1", "end": "1.0", "update": "fadd", "test": "fge"}, 10),
        ({"step": "2", "end": "5", "test": "ieq"}, None),
    ],
)
def test_trip_counts(loop, count):
    impl = counted(**loop).entrypoint
    require(impl, Metadata.LOOP_ANALYSIS)
    info = impl.loops[0].info
    assert info.trip_count == count
    assert [induction.phi.notes.name for induction in info.inductions] == ["i"]
    assert [terminator.node for terminator in info.terminators] == impl.ifs


@pytest.mark.parametrize(
    ("body", "options"),
    [
        (INDEXES_ARRAY, {"indirect_mask": ("uniform",)}),
        (INDEXES_SAMPLER, {"force_unroll_sampler_indirect": True}),
    ],
)
def test_loop_options_force_unrolling_and_a_fresh_analysis(body, options):
    filler = "\n".join(f"32 %f{n} = ineg %i" for n in range(40))
    shader = counted(end="30", body=f"{body}\n{filler}")
    impl = shader.entrypoint
    for given, is_forced in [({}, False), (options, True), ({}, False)]:
        require(impl, Metadata.LOOP_ANALYSIS, **given)
        assert impl.loops[0].info.force_unroll == is_forced
    unroll = nirlab.get_pass("opt_loop_unroll")
    assert not unroll(shader)
    assert unroll.with_options(**options)(shader)
    assert impl.loops == []
