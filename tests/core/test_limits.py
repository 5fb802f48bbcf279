import pytest

import nirlab
from nirlab.limits import MAX_NESTING


def nested(depth):
    """Ifs and loops in turn, around a store to a variable that is read at the end."""
    opening = [
        "loop {\nif %1 {\nbreak\n}" if level % 2 else "if %1 {" for level in range(depth - 1)
    ]
    return "\n".join([
        "impl main {",
        "decl_var INTERP_MODE_NONE none uint x",
        "32 %0 = @load_subgroup_invocation",
        "1 %1 = @load_front_face",
        "32 %2 = deref_var &x (function_temp uint)",
        *opening,
        "if %1 {\n@store_deref (%2, %0) (wrmask=x, access=none)",
        *["}"] * depth,
        "32 %3 = @load_deref (%2) (access=none)",
        "@store_output (%3, %0) (base=0, wrmask=x)",
        "}",
    ])  # fmt: skip


def test_deep_nesting_needs_no_recursion():
    shader = nirlab.parse(nested(600))
    nirlab.require(shader.entrypoint, nirlab.Metadata.ALL)
    assert str(nirlab.deserialize(nirlab.serialize(shader))) == str(shader)
    trace = nirlab.trace(shader, ["lower_vars_to_ssa", "convert_from_ssa", "optimize"])
    assert len(trace[1].edits) > 600
    assert not trace.result.entrypoint.locals


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(nirlab.LimitError, match="limit"):
        nirlab.parse(nested(MAX_NESTING + 1))


def calling(*pairs):
    functions = [f"impl {name} {{\ncall {callee}\ncall {callee}\n}}" for name, callee in pairs]
    return nirlab.parse("\n".join([*functions, "impl leaf {\n@barrier\n}"]))


def test_inlining_is_bounded():
    names = ["main", *[f"f{level}" for level in range(40)], "leaf"]
    with pytest.raises(nirlab.LimitError, match="inlining would give"):
        nirlab.trace(calling(*zip(names, names[1:], strict=False)), "inline_functions")  # noqa: RUF007


def test_recursion_is_named():
    with pytest.raises(nirlab.PassError, match="recursion.*calls"):
        nirlab.trace(calling(("main", "odd"), ("odd", "even"), ("even", "odd")), "inline_functions")
