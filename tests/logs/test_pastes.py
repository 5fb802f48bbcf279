"""Text as people paste it, and the errors for text that is wrong."""

import re

import pytest

import nirlab
from nirlab import LimitError, ParseError, limits
from nirlab.tracing.logs import read_log
from tests.corpus import over_corpus
from tests.logs.samples import ERAS, GCD, function, operations


def prefixed(prefix):
    return lambda text: "".join(
        prefix.format(n=number) + line for number, line in enumerate(text.splitlines(True), 8)
    )


PASTES = {
    "crlf and bom": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no indentation": lambda text: re.sub(r"(?m)^\s+", "", text),
    "no-break spaces": lambda text: text.replace("  ", " \xa0"),
    "blank lines": lambda text: text.replace("\n", " \n\n"),
    "spaced parentheses": lambda text: re.sub(r"\(([%s0][^()]*)\)", r"( \1 )", text),
    "prose and fence": lambda text: f"Why `32 %5 = iadd %1, %2`?\n```nir\n{text}```\nerror: no\n",
    "quoted twice": prefixed("> > "),
    "logger": prefixed("MESA: info: "),
    "logcat": prefixed("01-02 10:00:{n:02}.5 {n:5} I MESA    : "),
    "line numbers": prefixed("{n:4}  "),
    "colours": prefixed("\x1b[0;32m"),
    "source above": lambda text: (
        "struct Light {\n  vec3 at; float r;\n};\n" * ("shader:" in text) + text
    ),
    "back-end code": lambda text: text + "BB0\n\t v1: %5:v[0] = v_add_u32 1, %13:v[1]\n}\n",
}


@pytest.mark.parametrize("paste", PASTES)
@pytest.mark.parametrize("era", ERAS)
def test_paste_reads_as_the_clean_text(era, paste):
    clean, text = str(nirlab.parse(ERAS[era])), PASTES[paste](ERAS[era])
    assert str(nirlab.parse(text)) == clean
    (trace,) = read_log(text)
    assert str(trace.result) == clean


@over_corpus("pasted/*", "dumps/*")
def test_corpus_text_opens(path):
    (trace,) = nirlab.open_log(path)
    step = trace[-1]
    assert bool(step.faults) == (path.name == "validation_failure.txt")
    assert step.is_partial == (path.name in ("fragment.txt", "truncated.txt"))
    assert str(nirlab.parse(str(step.shader))) == str(step.shader)


def test_skipped_lines_are_listed():
    step = read_log("Hello,\n\nlook:\n" + function("32 %0 = undefined") + "\nBye\n")[0][0]
    assert [notice.partition(":")[0] for notice in step.notices] == ["lines 1-3", "line 8"]


def test_dump_cut_at_any_place_opens_as_far_as_it_goes():
    whole = len(operations(nirlab.parse(GCD)))
    for end in range(GCD.index("\n"), GCD.rindex("}"), 13):
        step = read_log(GCD[:end] + "\nSegmentation fault (core dumped)\n" * (end % 2))[0][0]
        assert step.is_partial
        assert any("cut off" in notice for notice in step.notices)
        kept = [line for line in operations(step.shader) if "outside_value" not in line]
        assert GCD[:end].count("\n    32") - 1 <= len(kept) <= whole
        with pytest.raises(ParseError):
            nirlab.parse(GCD[:end])


def test_any_run_of_lines_opens_as_a_fragment():
    lines = GCD.splitlines()
    first = next(at for at, line in enumerate(lines) if "block b0:" in line)
    for start in range(first, len(lines) - 6):
        for stop in range(start + 5, len(lines), 7):
            step = read_log("\n".join(lines[start:stop]))[0][0]
            assert step.is_partial
            printed = str(step.shader)
            for name in re.findall(r"%\d+ = ", "\n".join(lines[start:stop])):
                assert name in printed
            assert str(nirlab.parse(printed)) == printed


def test_outside_values_are_marked_and_sized():
    step = read_log("16x2 %5 = fadd %1, %2.zx\nif %3 {\n  64 %6 = ishl %7, %4 (0x3)\n}")[0][0]
    outside = [i for i in step.shader.entrypoint.instrs if i.op == "outside_value"]
    shapes = {i.index: (i.bit_size, i.num_components) for i in outside}
    assert shapes == {1: (16, 2), 2: (16, 3), 3: (1, 1), 7: (64, 1), 4: (32, 1)}
    assert outside[-1].notes.comment == "the constant 0x3"
    assert "line 2: %3 is not defined here; taken as 1x1" in step.notices
    assert not step.faults


def test_fragment_may_use_pointers_from_outside():
    text = " * 32 %5 = deref_array &(*%4)[1] (ssbo uint)\n * @store_deref (%5, %1) (wrmask=x)\n"
    step = read_log(text + " * 32 %6 = @load_deref (%2) (access=4)\n")[0][0]
    assert not step.faults
    assert "@load_deref" in str(nirlab.trace(step.shader, "optimize").result)


def test_each_fenced_fragment_opens():
    log = read_log("Was:\n```\n32 %1 = ineg %0\n```\nNow:\n```\n32 %1 = iabs %0\n```\n")
    assert [operations(trace.result)[-1] for trace in log] == ["ineg %0", "iabs %0"]


def test_lines_left_out_or_written_by_others():
    text = "> impl main {\n> 32 %1 = undefined\nAudio: ok\n> [...]\n> 32 %9 = iadd %1, %8\n> }"
    step = read_log(text)[0][0]
    assert step.is_partial
    assert [notice[:6] for notice in step.notices] == ["line 3", "line 4", "line 5"]
    with pytest.raises(ParseError, match="line 3"):
        nirlab.parse(text)


def test_a_value_that_a_pass_lost_is_a_fault():
    step = read_log("shader: MESA_SHADER_VERTEX\n" + function("32 %1 = ineg %0"))[0][0]
    assert [fault.node for fault in step.faults] == [next(step.shader.entrypoint.instrs).id]
    assert not step.is_partial


@pytest.mark.parametrize(
    ("line", "culprit", "cause"),
    [
        ("32 %1 = iadd %0, 7", "7", "expected a value"),
        ("33 %1 = ineg %0", "33", "no values of size 33"),
        ("32 %0 = ineg %0", "%0", "defined a second time"),
        ("32 %1 = ineg %0.q", "%0.q", "not a swizzle"),
        ("8 %1 = load_const (0x100)", "0x100", "does not fit in 8 bits"),
        ("@store_output (%0, %0) (wrmask=q)", "wrmask", "not a write mask"),
        ("Warning: something happened", "Warning", "expected an instruction"),
        ("} else {", "else", "no if is open"),
        ("32 %1 = phi b7: %0", "b7", "no block called b7"),
        ("vec1 32 ssa_1 = iadd ssa_0, ?", "?", "expected a source"),
        ("vec1 32 ssa_0 = ineg ssa_0", "ssa_0", "defined a second time"),
        ("decl_var", "decl_var", "expected"),
        ("decl_var INTERP_MODE_NONE none vec3 v = { 1.0, 2.0 }", "{", "does not fit a vec3"),
    ],
)
@pytest.mark.parametrize("read", [nirlab.parse, read_log])
def test_error_names_line_column_and_cause(read, line, culprit, cause):
    text = prefixed("> ")(function("\t32 %0 = undefined", f"\t{line}", "\t32 %2 = undefined"))
    with pytest.raises(ParseError, match=cause) as caught:
        read(text, "mail.txt")
    error = caught.value
    assert (error.line, error.column) == (3, 4 + line.index(culprit))
    headline, shown, caret = str(error).splitlines()
    assert headline.startswith(f"mail.txt: line 3, column {error.column}: ")
    assert shown[caret.index("^") :].startswith(culprit)
    assert line in shown


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no NIR"),
        ("Dear list,\nit is slow.", "no NIR"),
        ("shaders/gcd.nir", "file's name"),
        (GCD.encode("utf-16").decode(errors="replace"), "UTF-16"),
        (GCD + GCD, "second shader"),
        (function("32 %1 = ineg %0"), "%0 is used but never defined"),
        (function("}", "32 %0 = undefined"), "goes on below"),
        ("32 %0 = undefined\n" + function(), "in no function"),
        ("32 %0 = undefined\n}\n", "start is missing"),
    ],
    ids=lambda value: value[:20].encode("ascii", "ignore").replace(b"\0", b"").decode(),
)
def test_parse_drops_nothing(text, cause):
    with pytest.raises(ParseError, match=cause):
        nirlab.parse(text)


def test_limits():
    def nested(depth):
        return function(*["loop {"] * depth, *["break", "}"] * depth)

    assert len(nirlab.parse(nested(limits.MAX_NESTING)).entrypoint.loops) == limits.MAX_NESTING
    with pytest.raises(LimitError, match=f"line {limits.MAX_NESTING + 2}: .* nested deeper"):
        nirlab.parse(nested(limits.MAX_NESTING + 1))
    with pytest.raises(LimitError, match="instructions"):
        nirlab.parse(function("1 %0 = x\n" * (limits.MAX_INSTRUCTIONS + 1)))
