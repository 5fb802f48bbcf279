import pytest

import nirlab
from nirlab.tracing.compare import compare
from tests.interpreter.shaders import COUNT_DOWN, compute, function, shader

ZERO, TENTH = "32 %3 = load_const (0x0)\n", "32 %3 = load_const (0.1)\n"
BIG = "32 %3 = load_const (100000.0)\n"

ALLOWED = {
    "fusing": ("32 %3 = fmul %1, %2\n32 %9 = fadd %3, %1", "32 %9 = ffma %1, %2, %1"),
    "cancelling": (f"{BIG}32 %4 = fadd %1, %3\n32 %9 = fsub %4, %3", "32 %9 = mov %1"),
    "times zero": (f"{ZERO}32 %9 = fmul %1, %3", f"{ZERO}32 %9 = mov %3"),
    "tipping a floor": (
        f"{TENTH}32 %4 = fmul %1, %3\n32 %5 = fdiv %4, %3\n32 %9 = ffloor %5",
        "32 %9 = ffloor %1",
    ),
    "tipping an equality": (
        f"{BIG}32 %4 = fadd %1, %3\n32 %5 = fsub %4, %3\n1 %6 = feq %5, %1\n32 %9 = b2f32 %6",
        "32 %9 = load_const (1.0)",
    ),
    "select to fmin": ("1 %3 = flt %1, %2\n32 %9 = bcsel %3, %1, %2", "32 %9 = fmin %1, %2"),
    "choosing for an undef": (
        "32 %3 = undefined\n1 %4 = flt %1, %2\n32 %9 = bcsel %4, %3, %2",
        "32 %9 = mov %2",
    ),
}
WRONG = {
    "another constant": (
        f"{TENTH}32 %9 = fmul %1, %3",
        "32 %3 = load_const (0.1001)\n32 %9 = fmul %1, %3",
    ),
    "equal operands": (
        "1 %3 = flt %1, %2\n32 %9 = b2f32 %3",
        "1 %3 = fge %2, %1\n32 %9 = b2f32 %3",
    ),
    "fusing exact floats": (
        "32 %3 = fmul! %1, %2\n32 %9 = fadd! %3, %1",
        "32 %9 = ffma! %1, %2, %1",
    ),
    "becoming undefined": (f"{ZERO}32 %9 = mov %3", "32 %9 = undefined"),
}


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("name", ALLOWED)
def test_what_a_compiler_may_do(name, strict):
    comparison = compare(*(function(body, "float") for body in ALLOWED[name]), strict=strict)
    assert comparison.is_checked
    assert comparison.difference is None, str(comparison)


@pytest.mark.parametrize("name", WRONG)
def test_what_it_may_not(name):
    assert compare(*(function(body, "float") for body in WRONG[name]), strict=True).difference


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{ZERO}32 %9 = fadd! %1, %3", "32 %9 = mov %1"),
        ("1 %3 = feq! %1, %1\n32 %9 = b2f32 %3", "32 %9 = load_const (1.0)"),
    ],
)
def test_only_strict_tries_nan_and_negative_zero(before, after):
    shaders = function(before, "float"), function(after, "float")
    assert compare(*shaders).difference is None
    assert str(compare(*shaders, strict=True).difference.inputs["a[0]"]) in ("nan", "-0.0")


def test_a_large_integer_may_skip_its_trip_through_a_float():
    comparison = compare(function("32 %3 = i2f32 %1\n32 %9 = f2i32 %3"), function("32 %9 = mov %1"))
    assert comparison.is_checked
    assert comparison.difference is None


def test_the_counterexample_is_true():
    before = function("32 %3 = iadd %1, %2\n32 %9 = imul %3, %3")
    after = before.clone()
    add = next(instr for instr in after.entrypoint.instrs if instr.op == "iadd")
    add.set(op="isub")
    difference = compare(before, after).difference
    a, b = (int(difference.inputs[name]) for name in ("a[0]", "b[0]"))
    assert (difference.before, difference.after) == ((a + b) ** 2, (a - b) ** 2)
    assert difference.node == add.id


def test_given_inputs_are_used():
    shaders = function("32 %9 = iadd %1, %2"), function("32 %9 = ior %1, %2")
    assert compare(*shaders, inputs={"a": [1, 2], "b": 4}).difference is None
    assert compare(*shaders, inputs={"a": [1, 4], "b": 4}).difference.invocation == 1


def test_a_loop_that_stops_ending_differs_but_one_that_starts_does_not():
    ending, endless = (function(COUNT_DOWN.format(step=step)) for step in (1, 0))
    assert compare(ending, endless, budget=2000).difference.kind == "endless"
    assert compare(endless, ending, budget=2000).difference is None


def test_a_race_may_go_either_way():
    stores = [f"1 %4 = {op} %2, %1\nif %4 {{\n{{}}\n}} else {{\n{{}}\n}}" for op in ("ult", "uge")]
    first, second = "@store_ssbo (%1, %1, %0) (wrmask=x)", "@store_ssbo (%101, %1, %0) (wrmask=x)"
    before = stores[0].replace("{}", first, 1).replace("{}", second)
    after = stores[1].replace("{}", second, 1).replace("{}", first)
    comparison = compare(compute(before), compute(after))
    assert comparison.is_checked
    assert comparison.difference is None


def test_a_lost_store_differs():
    store = "@store_ssbo (%2, %1, %3) (wrmask=x)"
    assert "left unwritten" in str(compare(compute(store), compute("")))


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        ("32 %9 = @load_vendor_thing (%1)", "starts to use @load_vendor_thing"),
        ("32 %9 = vendor_add %1, %2", "no defined results"),
    ],
)
def test_what_is_not_modelled_is_not_checked(after, reason):
    comparison = compare(function("32 %9 = iadd %1, %2"), function(after))
    assert comparison.difference is None
    assert reason in comparison.reason


def test_inputs_hit_the_constants_that_are_compared_with():
    body = "32 %3 = load_const (0x12345)\n1 %4 = ieq %1, %3\n32 %9 = bcsel %4, {}, %2"
    difference = compare(function(body.format("%1")), function(body.format("%2"))).difference
    assert difference.inputs["a[0]"] == 0x12345


def test_scattered_device_addresses_take_little_memory():
    def storing(op):
        return function(
            f"64 %5 = pack_64_2x32_split %1, %2\n32 %9 = {op} %1, %2\n"
            "@store_global (%9, %5) (wrmask=x)"
        )

    runs = compare(storing("iadd"), storing("isub")).difference.runs
    assert 0 < sum("global" in name for name in runs[0].state.storage.memories) < 10


def test_shaders_that_were_read_separately_are_matched_first():
    trace = nirlab.open_log(nirlab.example("miscompiled.log.gz"))[0]
    guilty = nirlab.blame(trace).step
    before, after = (nirlab.parse(str(step.shader)) for step in (guilty.previous, guilty))
    first = nirlab.compare(before, after).difference.first
    assert "= phi" in first.earlier_text
    assert "= bcsel" in first.text


@pytest.mark.parametrize("name", ["data", "pushed", "uniform_grid"])
def test_a_race_is_seen_whatever_the_buffer_is_called(name):
    def last_store_by(op):
        body = f"""
            32 %1 = load_const (0x1)
            32 %2 = @load_local_invocation_index
            32 %3 = deref_var &{name} (ssbo uint)
            1 %4 = {op} %2, %1
            if %4 {{
                @store_deref (%3, %2) (wrmask=x)
            }} else {{
                @store_deref (%3, %2) (wrmask=x)
            }}"""
        header = f"workgroup_size: 2, 1, 1\ndecl_var ssbo INTERP_MODE_NONE none uint {name}"
        return shader(body, header=header)

    comparison = compare(last_store_by("ult"), last_store_by("uge"))
    assert comparison.is_checked
    assert comparison.difference is None


def test_equal_bytes_of_another_size_are_not_taken_for_the_same_value():
    body = "1 %3 = ilt %1, %2\n8 %4 = b2i8 %3\n1 %5 = inot %3\n8 %6 = inot %4\n32 %9 = {}"
    after = function("1 %3 = ilt %1, %2\n32 %4 = b2i32 %3\n32 %9 = inot %4")
    assert str(compare(function(body.format("i2i32 %6")), after)).endswith("results agree")


def test_an_invalid_shader_is_not_checked():
    broken = compute("if %4 {\n}\n1 %4 = ieq %2, %1\n@store_ssbo (%2, %1, %3) (wrmask=x)")
    assert "is not valid" in compare(compute(""), broken).reason
