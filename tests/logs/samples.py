"""Texts in each era's syntax, written for these tests after what Mesa's printers do."""

# ruff: noqa: E501

import nirlab
from nirlab.files import decode, read_bytes

GCD_LOG = decode(read_bytes(nirlab.example("gcd.log.gz")))
GCD = str(nirlab.trace(nirlab.load(nirlab.example("gcd.nir")), "optimize").result)

TODAY = """\
shader: MESA_SHADER_FRAGMENT
name: GLSL4
frobnication level: 11
Unhandled stage 5
decl_var uniform INTERP_MODE_NONE none highp sampler2D image (0, 0, 0)
decl_var uniform INTERP_MODE_NONE none sampler inline (0, 0, 1) = { clamp, true, linear }
decl_var image INTERP_MODE_NONE non-uniform smem-amd r32_uint uimage2D counts (~0, 0, 2)
decl_var centroid shader_in INTERP_MODE_SMOOTH none float[2] clip (VARYING_SLOT_CLIP_DIST0.x, 1, 0) compact
decl_var  INTERP_MODE_NONE none vec2[2] table = { { 1.000000, 2.000000 }, { 0.500000, -1.000000 } }
decl_var  INTERP_MODE_NONE none uint64_t pointer = &table
decl_var  INTERP_MODE_NONE none coopmat<float16_t, SCOPE_SUBGROUP, 16, 16, A> tile
decl_function random( (32 return) (noinline)
decl_function main () (entrypoint) (8x8x1)

impl main {
    preamble @setup
    con block b0:  // preds:
    // 0x1a4 shader.frag:3:1
    con 32    %0 = load_const (0x00000001 = 0.000000)
    div 32x2  %1.uv = @load_widget_xyz (%0 (0x1)) (base=2, xfb(components=0..1 buffer=0, component=2))
    con 32    %2 = deref_var &image (uniform highp sampler2D)
    div 32x4  %3 = (float32)tg4 %2 (texture_deref), %1.uv (coord), 1 (gather_component), { (0, 1), (-1, 2) } (offsets), 2D
    div 32x4  %4 = (float32)tex (pre-dispatchable) %1.uv (coord), 0 (texture), 0 (sampler)
    div 32    %5 = fwobble %1.uv.y, %3.w // exact, preserve:sz,nan
    div 32    %6 = ffma %5, %5, %4.x // no-contract, preserve:inf
    con 32    %7 = deref_var &table (shader_temp vec2[2])
    con 32    %8 = deref_array &(*%7)[1] (shader_temp vec2)  // &table[1]
    con 32    %9 = deref_array &(*%7)[*] (shader_temp vec2)  // &table[*]
    con 32   %10 = deref_cast (uint *)%0 (0x1) (global|shared uint)  (ptr_stride=4, align_mul=0, align_offset=0)
    div 1    %11 = flt %6, %0 (0.000000)
                   call random( return %8
                   call random( (indirect %10) return %8
                   // succs: b1 b2
    if %11  // don't flatten {
        div block b1:  // preds: b0
        @terminate
        // succs: b3
    } else {
        div block b2:  // preds: b0, succs: b3
    }
    con block b3:  // preds: b1 b2, succs: b4
    div loop  // don't unroll {
        con block b4:  // preds: b3
        break
        // succs: b5
    }
    con block b5:  // preds: b4, succs: b6
    block b6:
}
"""

EARLY_2015 = """\
decl_var uniform  vec4[4] weights (0)
decl_var shader_in smooth vec4 color (1)
decl_var uniform  sampler2D image (2)
decl_var shader_out  vec4 gl_FragData[0] (0)
decl_overload main returning void

impl main {
\tdecl_reg vec4 /* sum */ r0
\tblock block_0:
\t/* preds: */
\t/* color */ vec4 ssa_0 = intrinsic load_var () (color) ()
\tvec1 ssa_1 = f2i /* color */ ssa_0.yyyy
\tvec4 ssa_2 = intrinsic load_var () (weights[1 + ssa_1]) ()
\tvec2 ssa_3 = fmov ssa_2.zwww
\tvec4 ssa_4 = tex ssa_3 (coord), image (sampler)
\t/* sum */ r0.yw = fmul ssa_4.xzzx, ssa_0
\tvec1 ssa_5 = fne r0.yyyy, ssa_0
\tvec4 ssa_6 = bcsel ssa_5.xxxx, r0, ssa_0
\tintrinsic store_var (ssa_6) (gl_FragData[0]) (15)
\t/* succs: block_1 */
\tblock block_1:
}
"""

FROM_2020 = """\
shader: MESA_SHADER_COMPUTE
local-size: 1, 1, 1
decl_var ssbo INTERP_MODE_NONE restrict Data  (~0, 0, 0)
decl_function main (0 params)

impl main {
\tdecl_reg vec2 32 r0[4]
\tdecl_reg vec1 32 r1
\tblock block_0:
\t/* preds: */
\tvec1 32 ssa_0 = load_const (0x00000001 /* 0.000000 */)
\tvec1 64 ssa_1 = deref_var & (ssbo Data)
\tvec1 64 ssa_2 = deref_cast (Data *)ssa_1 (ssbo Data)  /* ptr_stride=0, align_mul=4, align_offset=0 */
\tvec1 64 ssa_3 = deref_struct &ssa_2->first (ssbo uint) /* &((Data *)ssa_1)->first */
\tr1 = intrinsic load_deref (ssa_3) (4) /* access=4 */
\tr0[1 + r1].y = iadd!.nsw -ssa_0.x, abs(r0[2].x)
\tvec4 32 ssa_4 = (float32)txf r0[0] (coord), 0 (texture), 0 (sampler)
\tr0[3].y = fdot4 ssa_4, ssa_4.wzyx
\tvec1 1 ssa_5 = i2b1 r1
\t/* succs: block_1 block_2 */
\tif r1 /* flatten */ {
\t\tblock block_1:
\t\t/* preds: block_0 */
\t\tvec4 32 ssa_6 = intrinsic image_deref_load (ssa_3, ssa_4, ssa_0) (0) /* access=0 */
\t\t/* succs: block_3 */
\t} else {
\t\tblock block_2:
\t\t/* preds: block_0 */
\t\t/* succs: block_3 */
\t}
\tblock block_3:
\t/* preds: block_1 block_2 */
\t/* succs: block_4 */
\tblock block_4:
}
"""

FROM_2023 = """\
shader: MESA_SHADER_VERTEX
decl_function main (0 params)

impl main {
    decl_reg 32x2 r0
    block b0:  // preds:
    32x2  %0 = load_const (0x3f800000, 0x40000000) = (1.000000, 2.000000)
          r0 = fadd.sat -%0 (1.000000, 2.000000).yx, %0 (1.000000, 2.000000)
    32    %1 = fmul r0.y, abs(r0.x)
               @store_output (r0, %1) (base=0, wrmask=xy, component=0)
               // succs: b1
    block b1:
}
"""

ERAS = {"today": TODAY, "2015": EARLY_2015, "2020": FROM_2020, "2023": FROM_2023}


def operations(shader):
    """Each instruction as it is printed, without its size and result."""
    return [repr(instr).split(" = ", instr.has_result)[-1] for instr in shader.entrypoint.instrs]


def function(*lines):
    return "\n".join(["impl main {", *lines, "}", ""])
