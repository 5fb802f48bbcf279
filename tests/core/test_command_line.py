import os
import subprocess
import sys

import pytest

import nirlab
from nirlab.cli import main
from nirlab.cli.lab import copy_notebooks, shipped_notebooks

GCD = nirlab.example("gcd.nir")


def test_opt_reads_standard_input():
    command = [sys.executable, "-m", "nirlab", "opt", "-", "-p", "lower_vars_to_ssa,opt_dce"]
    printed = subprocess.check_output(command, input=GCD.read_text(), text=True)
    assert printed == str(nirlab.trace(nirlab.load(GCD), ["lower_vars_to_ssa", "opt_dce"]).result)


def test_opt_prints_utf_8_in_any_locale():
    text = GCD.read_text().replace("main", "größte").encode()
    command = [sys.executable, "-m", "nirlab", "opt", "-"]
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    assert "impl größte".encode() in subprocess.check_output(command, input=text, env=environment)


def test_opt_can_print_a_log(tmp_path):
    assert (
        main(["opt", str(GCD), "-p", "opt_cse,opt_cse,opt_dce", "--log", "-o", f"{tmp_path}/log"])
        == 0
    )
    (trace,) = nirlab.open_log(tmp_path / "log")
    assert [(step.name, step.progress) for step in trace[1:3]] == [
        ("opt_cse", True),
        ("opt_cse", False),
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.nir"], "cannot read missing.nir: No such file"),
        ([str(GCD), "-p", "nothing_of_the_kind"], "there is no pass called"),
        ([str(GCD), "-o", "no/such/folder/out.nir"], "cannot write"),
    ],
)
def test_errors_name_the_cause(arguments, cause, capsys):
    assert main(["opt", *arguments]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_behind_standard_output_is_named():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "nirlab", "opt", str(GCD)]
        ran = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ran.returncode, ran.stderr) == (2, "nirlab: [Errno 28] No space left on device\n")


def test_a_failed_run_leaves_the_output_file_alone(tmp_path):
    output = tmp_path / "out.nir"
    output.write_text("good")
    assert main(["opt", str(GCD), "-p", "nothing_of_the_kind", "-o", str(output)]) == 2
    assert output.read_text() == "good"
    assert list(tmp_path.iterdir()) == [output]


def test_lab_refreshes_only_untouched_notebooks(tmp_path):
    originals = [tmp_path / f"{name}.ipynb" for name in ("edited", "untouched", "deleted", "own")]
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "own.ipynb").write_text("there before")
    for release in ("first", "second", "third"):
        for original in originals:
            original.write_text(release)
        copies = copy_notebooks(originals, folder)
        if release == "first":
            copies[0].write_text("my work")
            copies[2].unlink()
    assert [copy.read_text() for copy in copies] == ["my work", "third", "third", "there before"]


def test_the_tour_comes_first():
    assert shipped_notebooks()[0].name == "01-tour.ipynb"
