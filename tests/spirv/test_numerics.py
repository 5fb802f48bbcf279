"""Built-in functions and matrices, against NumPy."""

import numpy as np
import pytest

import nirlab
from nirlab.formats.spirv import read_spirv
from tests.spirv.tools import compiled, needs_glslang, needs_tools, optimized

pytestmark = [needs_glslang, needs_tools]
LANES = 64
T = np.matrix_transpose


def dot(a, b):
    return np.vecdot(a, b)[:, None]


def unit(a):
    return a / np.sqrt(dot(a, a))


def refract(i, n, eta):
    k = 1 - eta**2 * (1 - dot(n, i) ** 2)
    return np.where(k < 0, 0, eta * i - (eta * dot(n, i) + np.sqrt(abs(k))) * n)


def smooth(t):
    return 3 * t.clip(0, 1) ** 2 - 2 * t.clip(0, 1) ** 3


def forms(module):
    """As glslang made it, after spirv-opt, and after nirlab's passes."""
    shader = read_spirv(module)
    return shader, read_spirv(optimized(module)), nirlab.trace(shader, "optimize").result


def check(expected, inputs, vector, prelude="", **tolerance):
    """`expected` maps GLSL expressions to results. `inputs` maps names to rows of vectors."""
    loads = "".join(f"{vector} {name} = src[id][{i}]; " for i, name in enumerate(inputs))
    stores = "".join(f"dst[id][{i}] = {vector}({code});\n" for i, code in enumerate(expected))
    module = compiled(f"""#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = {LANES}) in;
        layout(binding = 0) buffer Src {{ {vector} src[][{len(inputs)}]; }};
        layout(binding = 1) buffer Dst {{ {vector} dst[][{len(expected)}]; }};
        void main() {{ uint id = gl_LocalInvocationIndex; {loads} {prelude}\n{stores} }}""")
    src = np.stack(list(inputs.values()), axis=1)
    for shader in forms(module):
        dst = nirlab.run(shader, {0: src, 1: np.zeros((LANES, len(expected), 4), src.dtype)})
        for i, (code, wanted) in enumerate(expected.items()):
            wanted = np.broadcast_to(wanted, (LANES, 4)).astype(src.dtype)
            np.testing.assert_allclose(dst.buffers[1][:, i], wanted, err_msg=code, **tolerance)


def floats(count):
    return np.random.default_rng(7).uniform(-3, 3, (count, LANES, 4)).astype("f4")


def test_float_functions():
    x, y, z = floats(3)
    same = ["sin", "cos", "atan", "sinh", "cosh", "tanh", "asinh", "exp", "exp2", "radians"]
    same += ["degrees", "abs", "sign", "floor", "ceil", "trunc", "round"]
    plain = {name: getattr(np, name) for name in same} | {"roundEven": np.rint}
    x3, y3, whole = x[:, :3], y[:, :3], np.zeros((LANES, 1))
    expected = {f"{name}(x)": function(x) for name, function in plain.items()} | {
        "tan(x / 2.5)": np.tan(x / 2.5),
        "tanh(x * 99)": np.tanh(x * 99),
        "asin(x / 3)": np.arcsin(x / 3),
        "acos(x / 3)": np.arccos(x / 3),
        "acos(sign(x))": np.arccos(np.sign(x)),
        "atanh(x / 4)": np.arctanh(x / 4),
        "acosh(abs(x) + 1.1)": np.arccosh(abs(x) + 1.1),
        "atan(y, x)": np.arctan2(y, x),
        "atan(y, step(9, x))": np.sign(y) * np.pi / 2,
        "log(abs(x)) + log2(abs(y))": np.log(abs(x)) + np.log2(abs(y)),
        "sqrt(abs(x)) + inversesqrt(abs(y))": np.sqrt(abs(x)) + 1 / np.sqrt(abs(y)),
        "pow(abs(x), y)": abs(x) ** y,
        "fract(x)": x % 1,
        "mod(x, y)": x % y,
        "min(x, y) - max(y, z)": np.minimum(x, y) - np.maximum(y, z),
        "clamp(x, vec4(-1), abs(y))": x.clip(-1, abs(y)),
        "mix(x, y, z)": x + (y - x) * z,
        "mix(x, y, lessThanEqual(z, y))": np.where(z <= y, y, x),
        "step(x, y)": y >= x,
        "smoothstep(x, x + 2, y)": smooth((y - x) / 2),
        "fma(x, y, z)": x * y + z,
        "length(x) + length(y.x)": np.sqrt(dot(x, x)) + abs(y[:, :1]),
        "distance(x, y)": np.sqrt(dot(x - y, x - y)),
        "normalize(x)": unit(x),
        "cross(x.xyz, y.xyz), 0": np.hstack([np.cross(x3, y3), whole]),
        "faceforward(x, y, z)": np.where(dot(z, y) < 0, x, -x),
        "reflect(x, y)": x - 2 * dot(x, y) * y,
        "refract(normalize(x), normalize(y), 1.1)": refract(unit(x), unit(y), 1.1),
        "modf(x, w) + 10 * w": np.modf(x)[0] + 10 * np.modf(x)[1],
        "frexp(x, e) + 10 * e": np.frexp(x)[0] + 10 * np.frexp(x)[1],
        "ldexp(x, ivec4(y))": np.ldexp(x, y.astype(int)),
        "isinf(x / step(0, y))": y < 0,
        "isnan(sqrt(x))": x < 0,
        "any(greaterThan(x, y)), all(lessThan(x.xy, y.xy)), x == x, x != y": np.stack(
            [(x > y).any(1), (x < y)[:, :2].all(1), *np.ones((2, LANES))], axis=1
        ),
        "x[id % 4]": x[range(LANES), np.arange(LANES) % 4][:, None],
        "dvec4(x) * 1e100lf / 1e100lf": x,
        "f16vec4(x)": x.astype("f2"),
        "unpackHalf2x16(packHalf2x16(x.xy)), 0, 0": x.astype("f2") * [1, 1, 0, 0],
        "unpackUnorm4x8(packUnorm4x8(x))": np.rint(x.clip(0, 1) * 255) / 255,
        "unpackSnorm4x8(packSnorm4x8(x))": np.rint(x.clip(-1, 1) * 127) / 127,
    }
    check(expected, {"x": x, "y": y, "z": z}, "vec4", "vec4 w; ivec4 e;", rtol=2e-5, atol=2e-6)


def test_integer_functions():
    u, v = np.random.default_rng(8).integers(1, 2**32, (2, LANES, 4), "u4")
    s, t, wide = u.view("i4").astype("i8"), v.view("i4").astype("i8"), u.astype("u8")
    highest = np.vectorize(lambda n: int(n).bit_length() - 1)
    expected = {
        "u / (v >> 20 | 1) + u % v": u // (v >> 20 | 1) + u % v,
        "s / 1000": np.trunc(s / 1000).astype("i8"),
        "abs(s) + sign(t)": abs(s) + np.sign(t),
        "min(s, t) ^ ivec4(max(u, v))": np.minimum(s, t) ^ np.maximum(u, v),
        "clamp(s, -99999, 1 << 30)": s.clip(-99999, 1 << 30),
        "clamp(u, 99999u, 3u << 30)": u.clip(99999, 3 << 30),
        "s >> (v & 31)": s >> (v & 31),
        "~u >> (v & 31)": ~u >> (v & 31),
        "lessThan(s, t)": s < t,
        "greaterThanEqual(u, v)": u >= v,
        "bitCount(u)": np.bitwise_count(u),
        "findMSB(u)": highest(u),
        "findMSB(s)": highest(np.where(s < 0, ~s, s)),
        "findLSB(u)": highest(s & -s),
        "bitfieldExtract(u, 4, 9)": u >> 4 & 511,
        "bitfieldExtract(s, 4, 9)": ((s >> 4 & 511) ^ 256) - 256,
        "bitfieldInsert(u, v, 8, 8)": u & 0xFFFF00FF | (v & 255) << 8,
        "uaddCarry(u, v, c) ^ c": (u + v) ^ (wide + v >> 32),
        "usubBorrow(u, v, c) ^ c": (u - v) ^ (u < v),
        "high": wide * v >> 32,
        "signed_high": s * t >> 32,
        "u64vec4(u) * u64vec4(v) >> 17": wide * v >> 17,
        "i64vec4(s) >> 40": s >> 40,
        "i8vec4(s) + i16vec4(t)": s.astype("i1") + t.astype("i2"),
        "unpack8(u.x)": u[:, :1].copy().view("u1"),
        "unpack16(pack64(u.xy))": u[:, :2].copy().view("u2"),
        "pack16(u8vec2(u))": u[:, :2].astype("u1").view("u2"),
        "unpack8(uint16_t(u.x)).y": u[:, :1] >> 8 & 255,
        "unpackDouble2x32(packDouble2x32(u.zw)), u.xy": np.roll(u, 2, axis=1),
    }
    prelude = """ivec4 s = ivec4(u), t = ivec4(v), signed_high, low; uvec4 c, high;
        umulExtended(u, v, high, c); imulExtended(s, t, signed_high, low);"""
    check(expected, {"u": u, "v": v}, "uvec4", prelude, rtol=0)


def test_matrices():
    *columns, x = floats(5)
    m = np.stack(columns, axis=2).astype("f8") + 8 * np.eye(4)

    def first(rows):
        return np.pad(rows, [(0, 0), (0, 4 - rows.shape[1])])

    def times(matrix, width=4):
        return first((matrix @ x[:, :width, None])[..., 0])

    expected = {
        "m * x": times(m),
        "x * m": times(T(m)),
        "exactly": times(m),
        "(m * transpose(m) * 0.5) * x": times(m @ T(m) / 2),
        "matrixCompMult(m, m) * x": times(m * m),
        "mat2x4(m) * x.xy": times(m[:, :, :2], 2),
        "(mat2x3(m) * mat4x2(m)) * x, 0": times(m[:, :3, :2] @ m[:, :2]),
        "outerProduct(x, a.xy)[1]": x * columns[0][:, 1:2],
        "m[id % 4]": m[range(LANES), :, np.arange(LANES) % 4],
    }
    for n in (2, 3, 4):
        expected[f"determinant(mat{n}(m))"] = np.linalg.det(m[:, :n, :n])[:, None]
        code = f"inverse(mat{n}(m)) * vec{n}(x)" + ", 0" * (4 - n)
        expected[code] = times(np.linalg.inv(m[:, :n, :n]), n)
    prelude = "mat4 m = mat4(a, b, c, d) + mat4(8); precise vec4 exactly = m * x;"
    check(expected, dict(zip("abcdx", [*columns, x], strict=True)), "vec4", prelude, rtol=2e-4)


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        # In words: the matrix's entry, the array's element, and the inner struct's member.
        ("std430", [4 + 4 + 2, 12 + 2, 16 + 4 + 3]),
        ("std140", [4 + 4 + 2, 12 + 8, 24 + 4 + 3]),
        ("std140, row_major", [4 + 8 + 1, 16 + 8, 28 + 4 + 3]),
        ("scalar", [1 + 3 + 2, 7 + 2, 10 + 3 + 2]),
    ],
)
def test_buffers_keep_their_layout(layout, expected):
    module = compiled(f"""#version 450
        #extension GL_EXT_scalar_block_layout : require
        struct Inner {{ float a; vec2 b; }};
        layout(binding = 0, {layout}) buffer Src {{ float x; mat2x3 m; float f[3]; Inner s[2]; }};
        layout(binding = 1) buffer Dst {{ float dst[3]; }};
        void main() {{ Inner copy[2] = s; dst = float[](m[1].z, f[2], copy[1].b.y); }}""")
    for shader in forms(module):
        run = nirlab.run(shader, {0: np.arange(64, dtype="f4"), 1: np.zeros(3, "f4")})
        assert run.buffers[1].tolist() == expected


def test_specialisation_constants_take_their_defaults():
    shader = read_spirv(
        compiled("""#version 450
        layout(local_size_x = 3, local_size_x_id = 0) in;
        layout(constant_id = 1) const int N = -7;
        layout(constant_id = 2) const bool WIDE = true;
        const int M = WIDE ? N / 2 * -2 : 1;
        const ivec2 PAIR = ivec2(M, N).yx;
        layout(binding = 0) buffer Dst { int dst[M + 1]; };
        void main() { dst[M] = PAIR.x * int(gl_WorkGroupSize.x); }""")
    )
    assert shader.workgroup_size == (3, 1, 1)
    assert shader.structs["Dst"][0].type.name == "int[7]"
    assert nirlab.run(shader, {0: np.zeros(7, "i4")}).buffers[0][6] == -21


def test_precise_arithmetic_is_exact():
    shader = read_spirv(
        compiled("""#version 450
        layout(binding = 0) buffer B { float x, y, z; };
        void main() { precise float p = x * x + y; x = p; z = y / 3.0; }""")
    )
    exact = {instr.op: instr.exact for instr in shader.entrypoint.instrs if instr.kind == "alu"}
    assert exact == {"fmul": True, "fadd": True, "fdiv": False}
