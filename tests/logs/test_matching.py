"""Matching by structure, against nirlab's own passes, whose true ids are known."""

import random
import re

import pytest

import nirlab
from nirlab.formats.text import read_dump
from nirlab.tracing.diff import diff
from nirlab.tracing.matching import match
from tests.logs.samples import GCD, function

NAMES = ["collatz.nir", "early_return.nir", "swizzle.nir", "unroll.nir", "textured.nir"]


def sizes(before, after):
    """How many nodes were added, removed, changed and moved from one text to the other."""
    old = read_dump(before).snapshot
    matched = match(old, read_dump(after).snapshot)
    assert str(nirlab.Shader(matched)) == str(nirlab.parse(after))
    return tuple(map(len, diff(old, matched)[:4]))


def renumbered(text, seed=0):
    numbers = random.Random(seed).sample(range(5000), 5000)
    return re.sub(r"(%|\bb|#)(\d+)\b", lambda found: f"{found[1]}{numbers[int(found[2])]}", text)


@pytest.mark.parametrize("name", NAMES)
def test_numbering_alone_is_no_change(name):
    text = str(nirlab.load(nirlab.example(name)))
    assert sizes(text, renumbered(text)) == (0, 0, 0, 0)


@pytest.mark.parametrize("name", NAMES[:3])
def test_each_single_edit_is_one_change(name):
    lines = str(nirlab.load(nirlab.example(name))).splitlines()
    text = "\n".join(lines)
    edits = 0
    for at, line in enumerate(lines):
        edited = re.sub(r"= [if](add|mul) ", "= odd ", line).replace("(0x00000001", "(0x00000077")
        if edited != line:
            edits += 1
            after = [*lines[:at], edited, *lines[at + 1 :]]
            assert sizes(text, renumbered("\n".join(after))) == (0, 0, 1, 0)
            after.insert(at, "32 %4999 = load_const (0x00000000)")
            assert sizes(text, renumbered("\n".join(after))) == (1, 0, 1, 0), line
    assert edits > 3


def test_a_change_does_not_spread_down_a_chain():
    chain = [f"32 %{number + 1} = iadd %{number}, %0" for number in range(300)]
    before = function("32 %0 = undefined", *chain)
    assert sizes(before, before.replace("iadd %150,", "imul %150,")) == (0, 0, 1, 0)
    assert sizes(before, before.replace("iadd %150, %0", "iadd %150, %7")) == (0, 0, 1, 0)


def test_a_moved_instruction_keeps_its_id():
    start, moved = ["1 %0 = undefined", "loop {"], "1 %1 = inot %0"
    end = ["if %1 {", "break", "}", "}"]
    assert sizes(function(*start, moved, *end), function(start[0], moved, start[1], *end)) == (
        0,
        0,
        0,
        1,
    )


def test_blocks_keep_their_ids_when_an_if_comes_before_them():
    after = GCD.replace("    loop {", "1 %900 = undefined\nif %900 {\n}\nblock b90:\nloop {")
    assert sizes(GCD, after.replace("phi b0:", "phi b90:")) == (5, 0, 2, 0)


@pytest.mark.parametrize("name", NAMES)
def test_inferred_diffs_are_about_as_small_as_the_true_ones(name):
    true = inferred = 0
    for step in nirlab.trace(nirlab.load(nirlab.example(name)), "optimize")[1:]:
        if step.progress:
            true += sum(map(len, diff(step.previous.snapshot, step.snapshot)[:4]))
            inferred += sum(sizes(str(step.previous.shader), str(step.shader)))
    assert 0.7 * true < inferred < 1.1 * true
