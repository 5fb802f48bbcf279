import json
import os
import subprocess
import sys

import numpy as np
import pytest

import nirlab
from nirlab import Builder, Metadata, instr_pass
from nirlab.interpreter import RunError, allowance
from tests.interpreter.shaders import compute, text

ARRAY = "decl_var {mode} INTERP_MODE_NONE none uint[{length}] {name}"


def storing_at_the_end(mode, length, names="a"):
    lines = [f"32 %last = load_const ({length - 1:#x})"]
    for name in names:
        lines += [
            f"32 %{name} = deref_var &{name} ({mode} uint[{length}])",
            f"32 %{name}_end = deref_array &(*%{name})[%last] ({mode} uint)",
            f"@store_deref (%{name}_end, %last) (wrmask=x)",
        ]
    header = "\n".join(ARRAY.format(mode=mode, length=length, name=name) for name in names)
    return text("\n".join(lines), header=header)


HUGE = "\n".join(ARRAY.format(mode="shader_temp", length=10**8, name=name) for name in "ab")
COPY = """32 %a = deref_var &a (shader_temp uint[100000000])
32 %b = deref_var &b (shader_temp uint[100000000])
@copy_deref (%a, %b)"""
# Each is a shader, how many invocations run it, and words of the refusal.
REFUSED = {
    "invocations": (text(""), 1 << 21, "limit of 1,048,576"),
    "workgroup": (text("", header="workgroup_size: 65535, 65535, 65535"), 0, "limit of 1,048,576"),
    "array times lanes": (storing_at_the_end("shader_temp", 3_500_000), 64, "limit of 1024 MB"),
    "shared": (storing_at_the_end("shared", 250_000_000), 1, "limit of 1024 MB"),
    "output": (storing_at_the_end("shader_out", 2_000_000_000), 1, "limit of 1024 MB"),
    "initializer": (text("", header=f"{HUGE} = null"), 1, "limit of 65,536 vectors"),
    "copy": (text(COPY, header=HUGE), 1, "limit of 65,536 vectors"),
    "calls": (text("call main"), 1, "limit of 10,000"),
    "steps": (text("loop {\n}"), 1, "budget of 20,000"),
}
CAPPED = """
import contextlib, io, json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
import nirlab
from nirlab.cli import main

messages = {}
for name, (path, count) in json.load(sys.stdin).items():
    shader, options = nirlab.load(path), {"invocations": count or None, "budget": 20_000}
    messages[name] = said = [nirlab.compare(shader, shader, **options).reason]
    try:
        nirlab.run(shader, **options)
    except nirlab.NirlabError as error:
        said.append(str(error))
    with contextlib.redirect_stderr(io.StringIO()) as printed:
        assert main(["run", path, "--budget=20000", *[f"-n{count}"] * bool(count)]) == 2
    said.append(printed.getvalue())
print(json.dumps(messages))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_refusals_fit_under_a_cap_on_memory(tmp_path):
    jobs = {}
    for number, (name, (source, count, _)) in enumerate(REFUSED.items()):
        (path := tmp_path / f"{number}.nir").write_text(source)
        jobs[name] = str(path), count
    done = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input=json.dumps(jobs),
        capture_output=True,
        text=True,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
    )
    assert done.returncode == 0, done.stderr
    for name, (comparing, running, command) in json.loads(done.stdout).items():
        words = REFUSED[name][2]
        assert words in running
        assert words in command
        assert ("20,000 steps" if name == "steps" else words) in comparing


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(allowance, "MAX_RUN_BYTES", 4 << 20)


def test_variables_count_together(little_memory):
    assert nirlab.run(nirlab.parse(storing_at_the_end("shader_temp", 200_000))).invocations == 1
    with pytest.raises(nirlab.LimitError, match="with b"):
        nirlab.run(nirlab.parse(storing_at_the_end("shader_temp", 200_000, "ab")))


def test_values_count_only_while_they_are_needed(little_memory):
    chain = "\n".join(f"32 %{n + 1} = iadd %{n}, %1" for n in range(200, 500))
    shader = compute(f"32 %200 = mov %2\n{chain}\n@store_ssbo (%500, %0, %3) (wrmask=x)")
    given = {"buffers": {0: np.zeros(8192, np.uint32)}, "invocations": 8192}
    assert nirlab.run(shader, **given).buffers[0].tolist() == list(range(300, 8492))
    with pytest.raises(nirlab.LimitError, match="recorded values"):
        nirlab.run(shader, **given, record=True)


def test_only_the_part_of_a_buffer_that_is_read_counts(little_memory):
    shader = compute("32 %4 = @load_ssbo (%0, %3)\n@store_ssbo (%4, %1, %3) (wrmask=x)")
    buffers = {0: np.arange(4 << 20, dtype=np.uint32), 1: np.zeros(4, np.uint32)}
    assert nirlab.run(shader, buffers).buffers[1].tolist() == [0, 1, 2, 3]


def test_a_machine_that_runs_out_gives_a_refusal(monkeypatch):
    monkeypatch.setattr(allowance, "MAX_RUN_BYTES", 1 << 62)
    with pytest.raises(nirlab.LimitError, match="this machine"):
        nirlab.run(nirlab.parse(storing_at_the_end("shader_temp", 1 << 30)), invocations=1 << 20)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"budget": "many"}, "budget takes"),
        ({"budget": 0}, "budget takes"),
        ({"bufers": {}}, "bufers"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(RunError, match=words):
        nirlab.compare(compute(""), compute(""), **options)


@instr_pass(preserves=Metadata.CONTROL_FLOW)
def subtracts(instr):
    if instr.op == "iadd":
        return Builder.before(instr).isub(*instr.srcs)
    return None


def test_deep_nesting_needs_no_recursion():
    levels = [("if %4 {", "}"), ("loop {", "break\n}")] * 250
    shader = compute(
        "\n".join([
            "1 %4 = ine %2, %1",
            *[opening for opening, _ in levels],
            "32 %5 = iadd %2, %1\n@store_ssbo (%5, %0, %3) (wrmask=x)",
            *[closing for _, closing in reversed(levels)],
        ])
    )  # fmt: skip
    assert nirlab.run(shader, {0: np.zeros(4, np.uint32)}).buffers[0].tolist() == [1, 0, 3, 4]
    assert "was 1 and now is -1" in str(nirlab.blame(nirlab.trace(shader, [subtracts])))
    report = nirlab.check(subtracts, [shader], forms=())
    assert report.kind == "changed result"
    assert not report.shader.entrypoint.loops
