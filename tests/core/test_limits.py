import subprocess
import sys
import zlib

import pytest

import nirlab
from nirlab.ir import serialize
from nirlab.limits import MAX_NESTING
from tests.core.shaders import LOOP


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


def test_recursion_is_named():
    with pytest.raises(nirlab.PassError, match="recursion.*calls"):
        nirlab.trace(calling(("main", "odd"), ("odd", "even"), ("even", "odd")), "inline_functions")


def test_a_long_chain_of_calls_copies_each_body_once():
    count = 2_000
    links = [f"impl f{n} {{\n@barrier\ncall f{n + 1}\n}}" for n in range(count)]
    shader = nirlab.parse("\n".join([*links, f"impl f{count} {{\n@barrier\n}}"]))
    step = nirlab.trace(shader, "inline_functions")[-1]
    assert [instr.op for instr in step.shader.entrypoint.instrs] == ["barrier"] * (count + 1)
    assert step.snapshot.next_id < 3 * shader.snapshot().next_id


def chain(count):
    lines = [f"32 %{n} = iadd %{n - 1}, %0" for n in range(1, count - 1)]
    last = f"@store_output (%{count - 2}, %0) (base=0, wrmask=x)"
    return "\n".join(["impl main {", "32 %0 = @load_subgroup_invocation", *lines, last, "}"])


def test_half_a_million_instructions():
    trace = nirlab.trace(nirlab.parse(chain(500_000)), "opt_dce")
    assert str(trace.result).count(" = iadd ") == 499_998


def blanks(megabytes, **options):
    compressor = zlib.compressobj(1, **options)
    pieces = [compressor.compress(b" " * (1 << 20)) for _ in range(megabytes)]
    return b"".join(pieces) + compressor.flush()


def doubling_calls():
    functions = [f"impl f{n} {{\ncall f{n + 1}\ncall f{n + 1}\n}}" for n in range(40)]
    return "\n".join(["impl main {\ncall f0\n}", *functions, "impl f40 {\n@barrier\n}"]).encode()


TOO_MUCH = {
    "deep.nir": (lambda: b"impl main {\n" + b"loop {\n" * 1_000_000, "limit of 1,000"),
    "long.nir": (lambda: chain(1_000_002).encode(), "limit of 1,000,000 instructions"),
    "calls.nir": (doubling_calls, "inlining would give"),
    "type.nir": (lambda: LOOP.replace("{", f"{{\ndecl_var int{'[2]' * 99} a", 1).encode(), "of 32"),
    "big.nir.gz": (lambda: blanks(300, wbits=31), "256 MB"),
    "big.nirshader": (
        lambda: serialize.magic("shader") + b"\1\0" + blanks(1025),
        "1024 MB unpacked",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
@pytest.mark.parametrize("name", TOO_MUCH)
def test_refusals_fit_in_a_gigabyte(name, tmp_path):
    import resource

    content, cause = TOO_MUCH[name]
    (tmp_path / name).write_bytes(content())
    done = subprocess.run(
        [sys.executable, "-m", "nirlab", "opt", tmp_path / name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_trace_that_would_not_open_is_not_saved(tmp_path, monkeypatch):
    (path := tmp_path / "kept").write_text("as it was")
    monkeypatch.setattr(serialize, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(nirlab.LimitError, match="this trace is past the limit"):
        nirlab.trace(nirlab.parse(LOOP)).save(path)
    assert path.read_text() == "as it was"
