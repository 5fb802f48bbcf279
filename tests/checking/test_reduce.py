import shlex
import sys

import pytest

import nirlab
from nirlab.checking import reducer
from nirlab.cli import main
from nirlab.ir import Shader
from tests.corpus import CORPUS, needs_corpus

GCD = nirlab.example("gcd.nir")


def ops(shader):
    return [instr.op for impl in shader.impls for instr in impl.instrs]


def python_command(code):
    return shlex.join([sys.executable, "-S", "-c", f"import sys; {code}"])


@pytest.mark.parametrize("seed", range(4))
def test_shrinks_a_random_shader_to_a_few_lines(seed):
    shader = nirlab.random_shader(seed, size=30)
    text = str(shader)

    def has_a_sum_in_a_loop(candidate):
        nirlab.validate(candidate)
        instrs = [instr for impl in candidate.impls for instr in impl.instrs]
        return any(instr.op == "iadd" and instr.block.loop for instr in instrs)

    small = nirlab.reduce(shader, has_a_sum_in_a_loop)
    assert has_a_sum_in_a_loop(small)
    assert len(ops(small)) <= 4
    assert str(shader) == text


def test_candidates_are_valid_copies():
    seen = []

    def wrecks_its_argument(candidate):
        seen.append(nirlab.validate(candidate))
        found = "umod" in ops(candidate)
        for instr in candidate.entrypoint.instrs:
            instr.remove()
        return found

    assert ops(nirlab.reduce(GCD, wrecks_its_argument)) == ["load_const", "umod"]
    assert len(seen) > 5


def test_an_invalid_shader_shrinks_too():
    shader = nirlab.load(GCD)
    next(instr for instr in shader.entrypoint.instrs if instr.op == "umod").set(bit_size=16)

    def is_rejected(candidate):
        try:
            nirlab.validate(candidate)
        except nirlab.ValidationError as error:
            return "umod needs" in str(error)
        return False

    assert len(ops(nirlab.reduce(shader, is_rejected))) <= 3


@needs_corpus
def test_a_shader_of_gotos_shrinks():
    shader = nirlab.open_log(next((CORPUS / "dumps").glob("*goto*")))[0].result
    small = nirlab.reduce(shader, lambda candidate: "goto_if" in ops(candidate))
    assert len(ops(small)) < len(ops(shader)) / 2


def test_an_interrupt_keeps_the_smallest_so_far():
    def impatient(candidate):
        impatient.calls += 1
        if impatient.calls > 8:
            raise KeyboardInterrupt
        return "umod" in ops(candidate)

    impatient.calls = 0
    with pytest.raises(KeyboardInterrupt) as caught:
        nirlab.reduce(GCD, impatient)
    assert "umod" in ops(caught.value.shader)
    assert len(ops(caught.value.shader)) < len(ops(nirlab.load(GCD)))


@pytest.mark.parametrize(
    ("shader", "predicate", "words"),
    [(GCD, lambda _: False, "not interesting"), (GCD, "grep", "function"), (3, bool, "shader")],
)
def test_refusals(shader, predicate, words):
    with pytest.raises(nirlab.NirlabError, match=words):
        nirlab.reduce(shader, predicate)


def test_command_by_exit_status(tmp_path):
    output = tmp_path / "small shader.nir"
    command = python_command("sys.exit('umod' not in open(sys.argv[1]).read())")
    assert main(["reduce", str(GCD), "-c", command, "-o", str(output)]) == 0
    assert ops(nirlab.load(output)) == ["load_const", "umod"]


def test_command_by_what_it_prints(capsys):
    command = python_command("sys.exit(open(sys.argv[1]).read())") + " {}"
    assert main(["reduce", str(GCD), "-c", command, "--prints", "= ine"]) == 0
    assert ops(nirlab.parse(capsys.readouterr().out)) == ["load_const", "ine"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-c", python_command("sys.exit('no luck')")], "no luck"),
        (["-c", python_command("import time; time.sleep(60)"), "--timeout", "0.1"], "more than"),
        (["-c", "./no-such-program"], "cannot run"),
        (["-c", "'unclosed"], "cannot read the command"),
        (["-c", ""], "give a command"),
    ],
)
def test_command_refusals(options, words, capsys, tmp_path):
    output = tmp_path / "small.nir"
    assert main(["reduce", str(GCD), "-o", str(output), *options]) == 2
    assert words in capsys.readouterr().err
    assert not output.exists()


def test_a_long_chain_takes_few_attempts(monkeypatch):
    chain = "\n".join(f"32 %{n + 1} = imul %{n}, %0" for n in range(500))
    shader = nirlab.parse(
        f"32 %0 = @load_subgroup_invocation\n{chain}\n@store_output (%500, %0) (base=0, wrmask=x)"
    )
    thawed = []
    monkeypatch.setattr(reducer, "Shader", lambda snapshot: thawed.append(1) or Shader(snapshot))
    assert len(ops(nirlab.reduce(shader, lambda small: "store_output" in ops(small)))) <= 3
    assert len(thawed) < 500


def test_variables_go_even_if_a_function_that_is_never_called_has_to_stay():
    shader = nirlab.parse(
        "impl main {\ndecl_var INTERP_MODE_NONE none uint x\n}\nimpl spare {\n@barrier\n}"
    )
    assert not nirlab.reduce(shader, lambda small: "barrier" in ops(small)).entrypoint.locals
