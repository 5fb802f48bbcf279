"""Both sides of every algebraic rule, evaluated on edge values."""

import itertools

import numpy as np
import pytest

import nirlab
from nirlab import Builder, Cursor, Shader
from nirlab.checking.rule_shaders import rule_shaders
from nirlab.ir import Const, Src
from nirlab.ir.bits import to_bits
from nirlab.ir.opcodes import opcode
from nirlab.ir.semantics import bits_dtype
from nirlab.passes import rewriting
from nirlab.passes.opt_algebraic import algebraic_rules
from nirlab.passes.rules import Call, parse_rules, variables

FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -3.25, 0.1, 1e4, np.inf, -np.inf, np.nan]


def edge_values(base, bits):
    if base == "float":
        return [to_bits(float(number), bits) for number in FLOATS]
    top = 1 << (bits - 1)
    return sorted(
        {to_bits(number, bits) for number in (0, 1, 2, 3, 8, 31, 33, -1, -2, top, top - 1)}
    )


def shared_size(signature, bits, free):
    if signature.inputs[0].base == "bool" and not signature.inputs[0].bit_size:
        return 1
    return free if signature.output.bit_size else bits


def infer_types(pattern, base, bits, free, types):
    """Give each variable a type. `free` is the size where the signatures leave it open."""
    if isinstance(pattern, str):
        known = types.setdefault(pattern, (base, bits))
        types[pattern] = ("float" if "float" in (base, known[0]) else base, known[1])
        return known[1] == bits
    if not isinstance(pattern, Call):
        return True
    signature = opcode(pattern.op)
    shared = shared_size(signature, bits, free)
    return (
        signature.output.bit_size in (0, bits)
        and not any(type.base == "float" and shared < 16 for type in signature.inputs)
        and all(
            infer_types(part, type.base, type.bit_size or shared, free, types)
            for part, type in zip(pattern.operands, signature.inputs, strict=True)
        )
    )


def build(b, pattern, values, bits, free):
    if isinstance(pattern, str):
        return values[pattern]
    if not isinstance(pattern, Call):
        return b.const(pattern, bits)
    signature = opcode(pattern.op)
    shared = shared_size(signature, bits, free)
    pairs = zip(pattern.operands, signature.inputs, strict=True)
    return b.alu(pattern.op, *[build(b, p, values, t.bit_size or shared, free) for p, t in pairs])


def value_of(instr, inputs):
    if isinstance(instr, Const):
        return np.array(instr.values, bits_dtype(instr.bit_size))
    if instr.op == "load_uniform":
        return inputs[instr.get("name")]
    return nirlab.evaluate(instr.op, *[value_of(src.value, inputs) for src in instr.srcs])


def trials(rule):
    """Apply the rule at each bit size and for each constant. Yields the values before and after."""
    signature = opcode(rule.left.op)
    sizes = [(signature.output.bit_size or size, size) for size in (1, 8, 16, 32, 64)]
    for bits, free in dict.fromkeys([*sizes, (1, 32)]):
        types = {}
        if not infer_types(rule.left, signature.output.base, bits, free, types):
            continue
        constants = [name for name in variables(rule.left) if name.isupper()]
        varying = [name for name in variables(rule.left) if name.islower()]
        grid = zip(*itertools.product(*[edge_values(*types[n]) for n in varying]), strict=True)
        inputs = {
            n: np.array(column, bits_dtype(types[n][1]))
            for n, column in zip(varying, grid, strict=True)
        }
        for chosen in itertools.product(*[edge_values(*types[name]) for name in constants]):
            shader = Shader()
            b = Builder(Cursor.after(shader.new_function("main").body))
            values = {
                name: b.const(c, types[name][1]) for name, c in zip(constants, chosen, strict=True)
            }
            for name in varying:
                values[name] = b.intrinsic(
                    "load_uniform",
                    bit_size=types[name][1],
                    num_components=1,
                    indices={"name": name},
                )
            store = b.intrinsic("store_output", build(b, rule.left, values, bits, free))
            before = value_of(store.srcs[0].value, inputs)
            if nirlab.rules_pass(rule.text)(shader):
                is_float = signature.output.base == "float" or "float" in [
                    t[0] for t in types.values()
                ]
                after = value_of(store.srcs[0].value, inputs)
                tame = [
                    np.isfinite(v.view(f"f{v.itemsize}"))
                    for n, v in inputs.items()
                    if types[n][0] == "float"
                ]
                sides = np.broadcast_arrays(before, after)
                yield (
                    [s.view(f"f{bits // 8}") if is_float and bits > 1 else s for s in sides],
                    np.all(tame, 0),
                )


def is_identical(before, after):
    same = before.tobytes() == after.tobytes()
    if same or before.dtype.kind != "f":
        return same
    equal = (before == after) & (np.signbit(before) == np.signbit(after))
    return bool((equal | (np.isnan(before) & np.isnan(after))).all())


@pytest.mark.parametrize("rule", algebraic_rules(), ids=lambda rule: rule.name)
def test_both_sides_agree(rule):
    results = list(trials(rule))
    assert results, "the rule never applied"
    for (before, after), finite in results:
        if rule.is_exact:
            assert is_identical(before, after)
        else:
            ordinary = finite & np.isfinite(before) & np.isfinite(after)
            np.testing.assert_allclose(before[ordinary] * 1.0, after[ordinary] * 1.0, rtol=4e-3)


@pytest.mark.parametrize(
    "text", ["fadd(a, 0.0) -> a", "fmul(a, 0.0) -> 0.0", "idiv(a, 2) -> ishr(a, 1)"]
)
def test_the_edge_values_expose_wrong_rules(text):
    assert not all(is_identical(*sides) for sides, _ in trials(parse_rules(text)[0]))


def test_names_are_unique():
    names = [rule.name for rule in algebraic_rules()]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("iadd(a, 0)", "expected a rule"),
        ("iadd(a) -> a", "takes 2 sources"),
        ("plus(a, 0) -> a", "not an opcode"),
        ("iadd(a, 0) -> b", "b is not on the left"),
        ("iadd(a, 0) -> a if odd(a)", "no condition odd"),
        ("a + 0 -> a", "not an opcode, a variable or a number"),
    ],
)
def test_a_bad_rule_is_explained(text, cause):
    with pytest.raises(nirlab.ParseError, match=f"line 2.*{cause}"):
        nirlab.rules_pass(f"# mine\n{text}")


def test_the_quick_look_at_the_sources_hides_no_match():
    matches = 0
    shaders = [shader for rule in algebraic_rules() for shader in rule_shaders(rule)]
    by_op = rewriting._by_op(algebraic_rules())
    for instr in [instr for shader in shaders for instr in shader.entrypoint.instrs]:
        for rule, needs in by_op.get(instr.op, ()):
            if any(rewriting._match(rule.left, Src(instr), {}, frozenset())):
                matches += 1
                assert needs <= rewriting._traits(instr), rule.name
    assert matches > 1_000


def test_a_chain_of_constants_collapses_in_one_run():
    shader = Shader()
    b = Builder(Cursor.after(shader.new_function("main", entrypoint=True).body))
    start = total = b.intrinsic("load_subgroup_invocation", num_components=1)
    for _ in range(50):
        total = b.iadd(total, 3)
    store = b.intrinsic("store_output", total, b.const(0), indices={"base": 0, "wrmask": "x"})
    assert nirlab.get_pass("opt_algebraic")(shader)
    left, right = store.srcs[0].value.srcs
    assert (left.value, right.constant) == (start, (150,))
