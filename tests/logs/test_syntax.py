"""Every era's syntax, read into the one IR."""

import re

import pytest

import nirlab
from nirlab.formats.text import read_dump
from tests.corpus import over_corpus
from tests.logs.samples import EARLY_2015, ERAS, FROM_2020, FROM_2023, TODAY, function, operations


@pytest.mark.parametrize("era", ERAS)
def test_sample_is_valid_and_prints_as_it_reads(era):
    shader = nirlab.parse(ERAS[era])
    nirlab.validate(shader)
    assert str(nirlab.parse(str(shader))) == str(shader)
    assert "ssa_" not in str(shader)


def test_what_nirlab_does_not_know_is_kept_through_optimisation():
    printed = str(nirlab.trace(nirlab.parse(TODAY), ["opt_dce", "opt_cse"]).result)
    for kept in (
        "frobnication level: 11\nUnhandled stage 5\n",
        "xfb(components=0..1 buffer=0, component=2)",
        "{ (0, 1), (-1, 2) } (offsets), 2D",
        "fwobble %1.uv.y, %3.w // exact, preserve:sz,nan",
        "inline (0, 0, 1) = { clamp, true, linear }",
        "pointer = &table",
        "coopmat<float16_t, SCOPE_SUBGROUP, 16, 16, A> tile",
        "(8x8x1) (preamble @setup)",
        "@call_indirect (%10, %8) (callee=random()",
    ):
        assert kept in printed


def test_hints_modes_and_float_controls():
    shader = nirlab.parse(TODAY)
    impl = shader.entrypoint
    assert impl.ifs[0].notes.comment == "don't flatten"
    assert impl.loops[0].notes[1:3] == ("div", "don't unroll")
    values = {instr.index: instr for instr in impl.instrs}
    assert values[6].attrs == ("exact", "inf")
    assert values[8].srcs[1].value is values[0]
    assert values[9].op == "deref_array_wildcard"
    assert values[7].var.mode == "shader_temp"
    assert {var.name: var.type.name for var in shader.variables}["counts"] == "uimage2D"


def test_variables_inside_instructions_become_derefs():
    lines = [re.sub(r"%\d+(\.r0)?", "%", line) for line in operations(nirlab.parse(EARLY_2015))]
    assert lines[3:9] == [
        "f2i32 %.y",
        "deref_var &weights (uniform vec4[4])",
        "load_const (0x00000001)",
        "iadd % (0x1), %",
        "deref_array &(*%)[%] (uniform vec4)  // &weights[%]",
        "@load_deref (%)",
    ]
    assert "tex % (coord), % (sampler_deref)" in lines
    assert lines[-4:] == [
        "@load_reg (%) (base=0, legacy_fabs=0, legacy_fneg=0)",
        "b32csel %.xxxx, %, %",
        "deref_var &gl_FragData[0] (shader_out vec4)",
        "@store_deref (%, %) (wrmask=xyzw)",
    ]


def test_four_letter_swizzles_are_read_by_channel():
    product = next(i for i in nirlab.parse(EARLY_2015).entrypoint.instrs if i.op == "fmul")
    assert [src.swizzle[1::2] for src in product.srcs] == [(2, 0), (1, 3)]
    assert product.next.write_mask == (1, 3)


def test_register_arrays_modifiers_and_indices():
    dump = read_dump(FROM_2020)
    instrs = list(nirlab.Shader(dump.snapshot).entrypoint.instrs)
    by_op = {instr.op: instr for instr in instrs}
    assert by_op["store_reg_indirect"].get("base") == 1
    assert by_op["store_reg_indirect"].write_mask == (1,)
    assert [src.value.op for src in by_op["iadd"].srcs] == ["ineg", "iabs"]
    assert by_op["iadd"].attrs == ("exact", "nsw")
    assert not by_op["load_deref"].can_eliminate
    assert dict(by_op["deref_cast"].attrs.layout)["align_mul"] == 4
    assert by_op["txf"].srcs[0].value.op == "load_reg"
    assert by_op["ine"].srcs[1].constant == (0,)
    assert "image_deref_load_legacy" in by_op
    assert dump.notices[0].startswith("line 24: today's image_deref_load takes 4 sources")


def test_registers_beside_todays_values():
    ops = [instr.op for instr in nirlab.parse(FROM_2023).entrypoint.instrs]
    assert ops[2:9] == ["fneg", "fadd", "fsat", "store_reg", "load_reg", "fabs", "fmul"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("vec1 32 ssa_9 = flt ssa_0, ssa_0.y", "flt32 %0.x, %0.y"),
        ("vec1  1 ssa_9 = fne ssa_0.y, ssa_0.y", "fneu %0.y, %0.y"),
        ("vec1 32 div ssa_9 = ball_iequal2 ssa_0, ssa_0.zw", "b32all_iequal2 %0.xy, %0.zw"),
        ("vec1 64 ssa_9 = f2d ssa_0.w", "f2f64 %0.w"),
        ("vec2 32 ssa_9 = fddx ssa_0.zw", "fddx %0.zw"),
        ("vec1 64 ssa_9 = load_const (0x              1f /* 0.000000 */)",
         "load_const (0x000000000000001f = 31)"),
        ("32x4 ssa_9 = fabs ssa_0", "fabs %0"),
        ("vec4 32 ssa_9 = ssa_0", "parallel_copy %0"),
        ("32 %9 = fabs %0.x (pass_flags: 0x1)", "fabs %0.x"),
        ("vec4 32 ssa_9 = txl ssa_0 (coord), 1 (texture) 2 (sampler)",
         "txl %0 (coord), 1 (texture), 2 (sampler)"),
        ("intrinsic emit_vertex () (3) /* stream-id=3 */", "@emit_vertex (stream_id=3)"),
        ("intrinsic odd (ssa_0) (7, 8)", "@odd (%0) (7, 8)"),
        ("intrinsic odd (ssa_0) (wrmask=x /*1*/, xfb() /*0*/)", "@odd (%0) (wrmask=x, xfb())"),
    ],
)  # fmt: skip
def test_old_line(old, new):
    assert operations(nirlab.parse(function("32x4 %0 = undefined", old)))[-1] == new


def test_parallel_copies_on_registers_read_before_they_write():
    register = "@decl_reg (num_components=2, num_array_elems=0, bit_size=16, divergent=1)"
    declarations = [f"32 %{number} = {register}" for number in range(3)]
    copies = "*%0 = *%1; *%1 = *%0; *%2 = %3 (0x1, 0x2)"
    shader = nirlab.parse(function(*declarations, "16x2 %3 = load_const (1, 2)", copies))
    nirlab.validate(shader)
    instrs = list(shader.entrypoint.instrs)[4:]
    assert [i.op for i in instrs] == ["load_reg"] * 2 + ["parallel_copy"] * 3 + ["store_reg"] * 3
    assert [i.srcs[0].value.index for i in instrs[:2]] == [1, 0]
    assert [(i.srcs[0].value, i.srcs[1].value.index) for i in instrs[5:]] == [
        (copy, number) for number, copy in enumerate(instrs[2:5])
    ]


def test_a_name_is_not_a_swizzle():
    text = function("32x4 %w = undefined", "32x4 %1.x = undefined", "32x2 %2 = iadd %w.wx, %1.x.xy")
    *_, total = nirlab.parse(text).entrypoint.instrs
    assert [src.swizzle for src in total.srcs] == [(3, 0), (0, 1)]


@over_corpus("pasted/2021_registers_swap.txt")
def test_masked_writes_keep_their_meaning(path):
    registers, values = {}, {}
    for instr in nirlab.load(path).entrypoint.instrs:
        read = [[values[s.value][c] for c in s.swizzle] for s in instr.srcs if s.value in values]
        if instr.op == "store_reg":
            registers.update({channel: read[0][channel] for channel in instr.write_mask})
        elif instr.op == "load_reg":
            values[instr] = [registers[channel] for channel in range(4)]
        elif instr.op == "load_const":
            values[instr] = instr.values
        elif instr.kind == "alu":
            lanes = zip(*read, strict=True)
            values[instr] = [*next(lanes)] if instr.op == "vec4" else [sum(x) for x in lanes]
    assert read[0] == [2, 5, 1, 6]


@over_corpus("dumps/radv22_*.txt")
def test_no_instruction_of_an_old_dump_is_lost(path):
    shader = nirlab.load(path)
    nirlab.validate(shader)
    printed = re.findall(r"(?m)^\t+(?:vec\d.* ssa_\d+ = |intrinsic |break)", path.read_text())
    assert len(operations(shader)) == len(printed)
