"""The core against Mesa's own answers."""

import gzip
import json
import re
from collections import defaultdict

import numpy as np

import nirlab
from nirlab import Metadata
from nirlab.files import decode, read_bytes
from nirlab.ir.opcodes import opcode
from nirlab.ir.semantics import bits_dtype, undefined_where
from nirlab.tracing.replay import Replay
from tests.corpus import CORPUS, needs_corpus, over_corpus


def essentials(text):
    """The text without spacing, derived comments and the annotations of constants."""
    text = re.sub(r"// (preds|succs|&).*", "", text)
    text = re.sub(r"(%\d+) \((?:[-+\d]|true|false|nan|inf)[^()]*\)", r"\1", text)
    text = re.sub(r"(load_const \([^=)]*?)\)? = .*", r"\1)", text)
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


@over_corpus("shaders/*/*.nir", "dumps/*.nir", "large/*.nir.gz")
def test_dump_validates_and_prints_as_mesa_does(path):
    shader = nirlab.load(path)
    nirlab.validate(shader)
    printed = str(shader)
    assert essentials(printed) == essentials(decode(read_bytes(path)))
    assert str(nirlab.parse(printed)) == printed
    assert str(nirlab.deserialize(nirlab.serialize(shader))) == printed


@over_corpus("shaders/*/ssa.json", "shaders/*/opt.json")
def test_analyses_equal_mesas(path):
    impl = nirlab.load(path.with_suffix(".nir")).entrypoint
    nirlab.require(impl, Metadata.BLOCK_INDEX | Metadata.DOMINANCE | Metadata.LIVE_DEFS)
    constants = {instr.index for instr in impl.instrs if instr.op == "load_const"}
    for block, mesa in zip(impl.blocks, json.loads(path.read_text())["blocks"], strict=True):
        assert block.index == mesa["index"]
        assert [successor.index for successor in block.successors] == mesa["succs"]
        assert (block.idom and block.idom.index) == mesa["idom"]
        assert [join.index for join in block.frontier] == mesa["frontier"]
        for name in ("live_in", "live_out"):
            ours = {value.index for value in getattr(block, name)}
            assert ours - constants == set(mesa[name]) - constants


@over_corpus("shaders/*/raw.nir", "dumps/*.nir")
def test_replay_reaches_each_snapshot(path):
    for step in nirlab.trace(nirlab.load(path), "optimize")[1:]:
        if step.progress:
            replay = Replay(step.previous.snapshot)
            for event in step.events:
                replay.apply(event)
            assert replay.shader.snapshot()[:3] == step.snapshot[:3]


# These come from the C library, or round more than once, and Mesa works some out in 32 bits even
# for doubles. They may be off by 4 units in the last place of a float of at most 32 bits: the
# last place of the result or, where terms can cancel, of the largest source.
TRANSCENDENTAL = re.compile(r"f(sin|cos|pow|exp2|log2|rsq)")
COMPOUND = re.compile(r"f(lrp|dot\d|mod|rem)")


@needs_corpus
def test_opcodes_agree_with_mesas_constant_folder():
    wrong = defaultdict(list)
    with gzip.open(CORPUS / "fold.jsonl.gz") as lines:
        rows = [json.loads(line) for line in lines]
    for row in rows:
        op, output = row["op"], row["output"]
        sources = [np.array(src["values"], bits_dtype(src["bits"])) for src in row["inputs"]]
        ours, theirs = (
            nirlab.evaluate(op, *sources),
            np.array(output["values"], bits_dtype(output["bits"])),
        )
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), row
        with np.errstate(all="ignore"):
            undefined = undefined_where(opcode(op), sources)
            same = ours == theirs
            if opcode(op).output.base == "float":
                a, b = (array.view(f"f{array.itemsize}") for array in (ours, theirs))
                same |= np.isnan(a) & np.isnan(b)
                scale = np.abs(b)
                if COMPOUND.fullmatch(op):
                    scale = max(scale, *[np.abs(src.view(b.dtype)).max() for src in sources])
                if TRANSCENDENTAL.fullmatch(op) or COMPOUND.fullmatch(op):
                    narrow = np.asarray(scale, f"f{min(b.itemsize, 4)}")
                    same |= (np.abs(a - b) <= 4 * np.spacing(narrow)) | (
                        a.astype(narrow.dtype) == b
                    )
        # Calling a defined result undefined would let a wrong pass go unnoticed.
        if not row["undefined"] and (not same.all() or (undefined is not None and undefined.any())):
            wrong[op].append((row["inputs"], output, ours))
    assert not wrong, "\n".join(
        f"{op}, {len(cases)} times: {cases[0]}" for op, cases in wrong.items()
    )
