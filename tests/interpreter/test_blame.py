import io
import json

import numpy as np
import pytest

import nirlab
from nirlab.cli import main
from nirlab.files import read_bytes
from nirlab.tracing.logs import read_log
from tests.corpus import over_corpus
from tests.interpreter.shaders import function_text

ADD, SUBTRACT = function_text("32 %9 = iadd %1, %2"), function_text("32 %9 = isub %1, %2")


@over_corpus("faults/*")
def test_planted_faults_are_found(path):
    report = nirlab.blame(path)
    assert report.step.name == path.name.split(".")[1]
    assert report.node in {instr.id for instr in report.step.shader.entrypoint.instrs}


@over_corpus("logs/vk_[cglrsu]*", "logs/gl_textured*")
def test_sound_logs_are_checked_and_not_accused(path):
    report = nirlab.blame(path, budget=20_000)
    assert report.step is None, str(report)
    assert len(report.checked) >= 0.8 * len(report.verdicts)


def test_the_counterexample_can_be_run_again():
    report = nirlab.blame(nirlab.example("miscompiled.log.gz"))
    found = report.difference
    before, after = (
        nirlab.run(step.shader, found.buffers, found.workgroups).buffers[1]
        for step in (report.step.previous, report.step)
    )
    assert found.bits in zip(before.tolist(), after.tolist(), strict=True)


def test_a_pass_of_the_users_is_blamed():
    @nirlab.function_pass
    def wrong_remainder(impl):
        next(instr for instr in impl.instrs if instr.op == "umod").set(op="usub_sat")
        impl.preserve(nirlab.Metadata.NONE)
        return True

    shader = nirlab.load(nirlab.example("gcd.nir"))
    trace = nirlab.trace(shader, ["lower_vars_to_ssa", wrong_remainder, "opt_dce"])
    assert nirlab.blame(trace, budget=2000).step is trace[2]


def test_a_dump_that_is_not_valid_is_blamed():
    broken = function_text("32 %9 = iadd %1, %3\n32 %3 = mov %2")
    report = nirlab.blame(read_log(f"nir_first\n{ADD}nir_second\n{broken}"))
    assert (report.step.name, report.difference) == ("nir_second", None)


@pytest.mark.parametrize(
    ("name", "dump"), [("nir_lower_blend", SUBTRACT), ("nir_cut", SUBTRACT[:-50])]
)
def test_some_differences_prove_nothing(name, dump):
    report = nirlab.blame(read_log(f"nir_first\n{ADD}{name}\n{dump}"))
    assert report.step is None
    assert report.unchecked[-1].step.name == name


@pytest.mark.parametrize(
    ("last", "status"), [(f"nir_b\n{SUBTRACT}", 1), (f"nir_b\n{ADD}", 0), ("", 2)]
)
def test_the_exit_status_tells(tmp_path, capsys, last, status):
    (tmp_path / "log").write_text(f"nir_a\n{ADD}{last}")
    assert main(["blame", str(tmp_path / "log")]) == status
    printed = capsys.readouterr().out
    assert printed.startswith("nir_b") == (status == 1)
    assert "verified" not in printed


def test_the_run_command(tmp_path, capsys):
    np.save(tmp_path / "src.npy", np.arange(32, dtype=np.uint32))
    gcd = str(nirlab.example("gcd.nir"))
    assert main(["run", gcd, "-b", f"0=@{tmp_path}/src.npy", "-b", "1=zeros:8", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["buffers"] == {"1": [1, 2, 1, 4, 1, 2, 1, 8]}
    assert main(["run", gcd]) == 2
    assert "--buffer 0=DATA" in capsys.readouterr().err
    assert main(["run", gcd, "-b", "0=1,,2"]) == 2
    assert "cannot read `1,,2`" in capsys.readouterr().err


def test_the_command_runs_the_steps_that_blame_names(capsys):
    log = str(nirlab.example("miscompiled.log.gz"))
    guilty, printed = nirlab.blame(log).index, []
    for step in (0, guilty - 1, guilty):
        assert main(["run", log, "--step", str(step), "--seed", "1"]) == 0
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1] != printed[2]
    assert main(["run", log]) == 2
    assert "--shader or --step" in capsys.readouterr().err


def test_a_log_may_be_piped(monkeypatch, capsys):
    data = read_bytes(nirlab.example("miscompiled.log.gz"))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert main(["blame", "-"]) == 1
    assert capsys.readouterr().out.startswith("nir_opt_peephole_select")


@pytest.mark.parametrize(("changed", "is_accused"), [("fmul %1, %1", False), ("fmin %2, %2", True)])
def test_the_linker_excuses_only_changes_next_to_a_varying(changed, is_accused):
    first = """shader: MESA_SHADER_FRAGMENT
name: GLSL1
impl main {
    32 %0 = load_const (0x0)
    32 %1 = @load_input (%0) (base=0, component=0, io location=VARYING_SLOT_VAR0 slots=1)
    32 %2 = fmul %1, %1
    32 %3 = fmin %2, %2
    @store_output (%3, %0) (base=0, wrmask=x, component=0, io location=FRAG_RESULT_DATA0 slots=1)
}
"""
    second = first.replace(changed, "fadd %2, %2" if is_accused else "fneg %1")
    log = read_log(f"nir_lower_io_to_scalar\n{first}nir_opt_dce\n{second}nir_opt_vectorize_io\n")
    report = nirlab.blame(log)
    assert (report.step is not None) == is_accused
    assert ("the linker" in str(report)) != is_accused
