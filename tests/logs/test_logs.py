"""Logs: indexing, splitting into traces, and steps that are read on demand."""

import gzip
import io
import os
import random
import re
import subprocess
import sys
from functools import partial
from itertools import chain, zip_longest

import pytest

import nirlab
from nirlab import LimitError, NirlabError, ParseError
from nirlab.files import decode, read_bytes
from nirlab.formats.log import index, scan, store
from nirlab.formats.text import margins
from nirlab.tracing.diff import diff
from nirlab.tracing.logs import chain as chains
from nirlab.tracing.logs import open_log, read_log, trace_dumps, traces
from tests.corpus import over_corpus
from tests.logs.samples import GCD, GCD_LOG, function, operations

OTHER_LOG = decode(read_bytes(nirlab.example("miscompiled.log.gz")))


def dump(*ops, stage="VERTEX", header=""):
    lines = [f"32 %{number} = {op} %{number - 1}" for number, op in enumerate(ops, 1)]
    start = f"shader: MESA_SHADER_{stage}\n{header}decl_function main () (entrypoint)\n"
    return start + function("32 %0 = @load_vertex_id", *lines)


def outline(log):
    return [[(step.name, step.progress) for step in trace] for trace in log]


def zero_hashes(text):
    return re.sub(r"source_blake3: .*", "source_sha1: {0x00000000, 0x00000000}", text)


def pieces(log):
    """Each dump, with the pass names above it."""
    return re.findall(r"(?s).*?\n}\n\n(?!decl_function)", log)


def test_steps_are_named_as_in_the_log():
    (trace,) = read_log(GCD_LOG)
    lines = re.findall(r"(?m)^([a-z_0-9]+)\n(shader:)?", GCD_LOG)
    assert trace.earlier_passes == (lines[0][0],)
    assert outline([trace]) == [[(name, bool(dumped)) for name, dumped in lines[1:]]]
    assert (trace.stage, trace.line, trace.is_internal) == ("compute", 3, False)
    assert trace.line_count == pieces(GCD_LOG)[0].count("\n") - 3
    assert all(step.inferred and step.metadata is None for step in trace)
    assert not any(step.notices for step in trace[1:])


def test_nested_and_skipped_passes_and_application_output():
    text = f"a_0\n{dump()}outer\nskipping b_1\nOK\ninner\n{dump('ineg')}"
    text = text.replace("outer", "c_outer") + f"c_outer (finished)\nframe 1\n{dump('iabs')}d_3\n"
    expected = [("a_0", True), ("b_1", False), ("inner", True), ("c_outer", True), ("d_3", False)]
    (trace,) = read_log(text)
    assert outline([trace]) == [expected]
    assert "NIR_SKIP" in trace[1].notices[0]


@pytest.mark.parametrize("prepare", [str, zero_hashes])
def test_shaders_in_turn_or_interleaved(prepare):
    counts = [len(pieces(GCD_LOG)), len(pieces(OTHER_LOG))]
    log = read_log(prepare(GCD_LOG + OTHER_LOG + GCD_LOG))
    assert outline(log) == outline(read_log(text)[0] for text in (GCD_LOG, OTHER_LOG, GCD_LOG))
    fragment = pieces(OTHER_LOG.replace("_COMPUTE", "_FRAGMENT"))
    mixed = "".join(chain(*zip_longest(pieces(GCD_LOG), fragment, fillvalue="")))
    assert [trace.dump_count for trace in read_log(prepare(mixed))] == counts


def test_variant_with_the_same_hash_gets_its_own_trace():
    variant = "".join(pieces(GCD_LOG)[1:])
    counts = [trace.dump_count for trace in read_log(GCD_LOG + variant)]
    assert counts == [len(pieces(GCD_LOG)), len(pieces(variant))]


def test_name_may_come_late_and_the_drivers_shaders_come_last():
    hashed = "source_blake3: {0x1}\n"
    text = dump(header="name: TTN1\n") + dump(stage="COMPUTE", header="internal: true\n")
    text += dump("ineg", header=hashed) + dump("iabs", header=hashed + "name: sky\n")
    text += dump("inot", header=hashed + "name: sea\n")
    log = read_log(text)
    found = [(trace.name, trace.dump_count, trace.is_internal) for trace in log]
    assert found == [("sky", 2, False), ("sea", 1, False), ("TTN1", 1, True), ("", 1, True)]
    assert log["sea"] is log[1]
    with pytest.raises(NirlabError, match="no shader"):
        log["mesh"]


@over_corpus("logs/gl_*", "logs/*driver*")
def test_corpus_log_splits_alike_without_hashes(path):
    log = open_log(path)
    own = [trace.stage for trace in log if not trace.is_internal]
    assert own == (["vertex", "fragment"] if "gl_" in path.name else ["compute"])
    assert len(log) == 161 + len(own)
    unhashed = read_log(zero_hashes(decode(read_bytes(path))))
    assert [trace.dump_count for trace in unhashed] == [trace.dump_count for trace in log]


@over_corpus("logs/gl_textured*", "logs/vk_[cegl]*", "logs/vk_reduce*")
def test_every_dump_of_a_corpus_log_is_valid(path):
    for trace in open_log(path)[:20]:
        assert not [fault for step in trace if step.progress for fault in step.faults]
        nirlab.validate(nirlab.trace(trace.result, "optimize").result)


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_failed_validation_is_the_last_step(gap):
    broken = dump("ineg", "iabs").replace("ineg %0", f"ineg %0{gap}error: it is wrong (v.c:1)")
    headline = "NIR validation failed after nir_bad in a.c:3"
    text = f"a_0\n{dump()}nir_bad\n{headline}\n1 errors:\n{broken}b_1\n{dump()}"
    failed, _ = read_log(text)
    assert outline([failed]) == [[("a_0", True), ("nir_bad", True)]]
    assert (failed.failed, failed[-1].error) == (True, headline)
    (fault,) = failed[-1].faults
    assert {i.id: i.op for i in failed.result.entrypoint.instrs}[fault.node] == "ineg"
    assert "it is wrong" in fault.message


def test_unreadable_dump_spoils_only_its_own_step():
    parts = [dump("ineg"), dump("ineg").replace("%0\n}", "?\n}"), dump("ineg", "iabs")]
    (trace,) = read_log("".join(f"pass_{n}\n{part}" for n, part in enumerate(parts)), "a.log")
    assert len(diff(trace[0].snapshot, trace[2].snapshot).added) == 1
    with pytest.raises(ParseError, match="a.log: line 13, column 14"):
        _ = trace[1].shader


def test_dumps_without_headers():
    body = "decl_overload main returning void\n" + function("vec1 ssa_0 = undefined")
    (trace,) = read_log(f"NIR (SSA form):\n{body}NIR (final form):\n{body}")
    assert [step.name for step in trace] == ["NIR (SSA form)", "NIR (final form)"]


def test_chunk_size_changes_nothing(monkeypatch):
    def described():
        return [[(s.name, s.line) for s in trace] for trace in read_log(GCD_LOG + OTHER_LOG)]

    expected = described()
    for module in (scan, store):
        monkeypatch.setattr(module, "CHUNK", 257)
    monkeypatch.setattr(store, "_COUNTED", 257)
    assert described() == expected


def test_a_jump_reads_one_dump_and_ids_agree_in_any_order(monkeypatch):
    def changes(trace):
        return [[*map(len, diff(s.previous.snapshot, s.snapshot)[:4])] for s in trace[1:]]

    expected = changes(read_log(GCD_LOG)[0])
    reads, read_dump = [], traces.read_dump
    monkeypatch.setattr(traces, "read_dump", lambda *args: reads.append(1) or read_dump(*args))
    monkeypatch.setattr(chains, "_KEPT_NODES", 1)
    (trace,) = read_log(GCD_LOG)
    assert (len(trace), len(reads)) == (len(expected) + 1, 0)
    nirlab.validate(trace[100].shader)
    assert len(reads) == 1
    assert trace[0].backlog > 0 == trace.reopened()[0].backlog
    assert changes(trace) == expected


def test_files_plain_compressed_and_cut(tmp_path):
    expected = outline(read_log(GCD_LOG))
    (tmp_path / "a.log").write_bytes(b"\xef\xbb\xbf" + GCD_LOG.replace("\n", "\r\n").encode())
    assert outline(open_log(tmp_path / "a.log")) == expected
    assert outline(open_log(nirlab.example("gcd.log.gz"))) == expected
    assert outline(read_log(re.sub("(?m)^", "> ", GCD_LOG))) == expected
    packed = gzip.compress(GCD_LOG.encode())
    (tmp_path / "cut.gz").write_bytes(packed[: len(packed) // 2])
    log = open_log(tmp_path / "cut.gz")
    assert "cut off" in log.notices[0]
    assert 1 < log[0].dump_count < len(pieces(GCD_LOG))


def test_file_that_grows_still_opens_and_one_rewritten_is_refused(tmp_path):
    path = tmp_path / "a.log"
    path.write_text(GCD_LOG)
    (trace,) = open_log(path)
    path.write_text(GCD_LOG + "more\n")
    nirlab.validate(trace.result)
    path.write_text(OTHER_LOG * 2)
    with pytest.raises(NirlabError, match="overwritten"):
        _ = trace[0].shader


def test_refusals(tmp_path, monkeypatch):
    with pytest.raises(NirlabError, match="cannot read"):
        open_log(tmp_path / "missing.log")
    with pytest.raises(NirlabError, match="debug build"):
        read_log("frame done\n" * 300_000)
    (tmp_path / "cr.log").write_text(GCD_LOG, newline="\r")
    with pytest.raises(NirlabError, match="LF or CRLF"):
        open_log(tmp_path / "cr.log")
    monkeypatch.setattr(store, "MAX_LOG_BYTES", 1000)
    with pytest.raises(LimitError, match="limit"):
        store.store_stream(io.BytesIO(GCD_LOG.encode()), "a pipe")
    monkeypatch.delattr(store, "store_stream")  # A file is refused before any of it is copied.
    with pytest.raises(LimitError, match="limit"):
        open_log(nirlab.example("gcd.log.gz"))


@pytest.mark.parametrize("cut", [0, 100])
@pytest.mark.parametrize("size", [1 << 16, 3 << 20])
def test_a_log_that_was_measured_first_is_then_read_from_its_start(
    size, cut, tmp_path, monkeypatch
):
    data = random.Random(0).randbytes(size)
    packed = gzip.compress(data, 1)
    (tmp_path / "a.gz").write_bytes(packed[: len(packed) - cut])
    monkeypatch.setattr(store, "MAX_LOG_BYTES", 2 * size)
    found = store.store_file(tmp_path / "a.gz")
    assert found.size >= size - cut
    assert found.read(0, size) == data[: found.size]
    assert bool(found.notices) == bool(cut)


@pytest.mark.parametrize(
    ("module", "limit", "unit"),
    [
        (index, "_MOST_DUMPS", "dumps"),
        (index, "_MOST_SHADERS", "shaders"),
        (margins, "_MOST_LINES", "lines"),
    ],
)
def test_counts_are_limited(module, limit, unit, monkeypatch):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(LimitError, match=f" 2 {unit}"):
        _ = read_log("".join(dump("ineg", header=f"name: n{n}\n") for n in range(5)))[0].result


def test_long_output_after_a_dump_is_left_on_disk(monkeypatch):
    monkeypatch.setattr(traces, "MAX_SHADER_BYTES", 3 << 20)
    chatter = f"frame = 1 {'.' * 500}\n" * 8000
    (trace,) = read_log(f"nir_a\n{dump('ineg')}{chatter}nir_b\n{dump('ineg', 'iabs')}")
    assert [operations(step.shader)[-1] for step in trace] == ["ineg %0", "iabs %1"]
    assert "more bytes" in trace[0].notices[-1]


def test_a_long_dump_is_read_whole_or_refused(monkeypatch):
    lines = [f"32 %{number} = undefined {' ' * 1000}" for number in range(4000)]
    text = dump("ineg") + "nir_b\n" + dump().replace("32 %0 = @load_vertex_id", "\n".join(lines))
    assert len(operations(read_log(text)[-1].result)) == 4000
    monkeypatch.setattr(traces, "MAX_SHADER_BYTES", 3 << 20)
    with pytest.raises(LimitError, match="line 8: this dump is past the limit of 3 MB"):
        _ = read_log(text)[-1].result


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_full_temporary_folder_is_named(monkeypatch):
    monkeypatch.setattr(store.tempfile, "TemporaryFile", partial(open, "/dev/full", "wb"))
    with pytest.raises(NirlabError, match="cannot copy .* TMPDIR"):
        open_log(nirlab.example("gcd.log.gz"))


def test_deeply_nested_dumps_are_matched():
    def nested(op):
        ifs = ["if %1 {"] * 900
        return "nir_a\n" + function("1 %1 = @load_front_face", *ifs, "@barrier", op, *"}" * 900)

    before, after = trace_dumps([nested(""), nested("@demote")])
    changes = diff(before.snapshot, after.snapshot)
    assert (len(changes.added), len(changes.removed), after.faults) == (1, 0, ())


def test_trace_of_separate_dumps(tmp_path):
    (tmp_path / "before.nir").write_text(dump("ineg"))
    trace = trace_dumps([tmp_path / "before.nir", dump("ineg", "iabs"), nirlab.parse(dump("ineg"))])
    assert [step.name for step in trace] == ["before.nir", "dump 2", "dump 3"]
    assert diff(trace[0].snapshot, trace[2].snapshot).is_empty
    assert operations(trace_dumps({"a": GCD, "b": dump("iabs")})["b"].shader)[-1] == "iabs %0"


def test_log_trace_can_be_saved(tmp_path):
    (trace,) = read_log(GCD_LOG)
    trace.save(tmp_path / "saved")
    loaded = nirlab.load_trace(tmp_path / "saved")
    assert outline([loaded]) == outline([trace])
    assert str(loaded.result) == str(trace.result)
    assert loaded[-1].inferred


def test_nirlabs_own_log_opens():
    path = nirlab.example("collatz.nir")
    command = [sys.executable, "-m", "nirlab", "opt", path, "--log"]
    (trace,) = read_log(subprocess.check_output(command, text=True))
    own = nirlab.trace(nirlab.load(path), "optimize")
    assert outline([trace]) == outline([own])
    assert str(trace.result) == str(own.result)


def test_titled_dumps_without_hashes_go_by_name_and_title():
    title = "NIR shader before instruction selection:\n"
    early, late = (
        dump("iadd", header="name: fill\n"),
        dump("fmin", "fmax", "ixor", "ior", "ishl", header="name: fill\n"),
    )
    assert [trace.dump_count for trace in read_log(early + title + late)] == [2]
    alike = title + dump("iadd", "imul") + title + dump("iadd", "isub")
    assert [trace.dump_count for trace in read_log(alike)] == [1, 1]


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_an_endless_line_is_refused_in_less_memory_than_it_takes(tmp_path):
    path = tmp_path / "endless.log.gz"
    path.write_bytes(gzip.compress(dump().encode()) + gzip.compress(b"x" * (1 << 20)) * 300)
    command = ["sh", "-c", 'ulimit -d 250000 && exec "$@"', "sh", sys.executable, "-m", "nirlab"]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([*command, "blame", path], capture_output=True, env=environment)
    assert done.stderr.endswith(b"line 1: this dump is past the limit of 256 MB\n")
