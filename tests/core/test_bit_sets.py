"""Bit sets against Python's sets, in universes of one word, and of one and two levels."""

import random

import pytest

import nirlab
from benchmarks import shapes
from benchmarks.timing import allocated
from nirlab import Metadata
from nirlab.analysis.bit_sets import Universe


def subset(universe, names):
    return universe.empty.edited((), names)


@pytest.mark.parametrize("size", [1_024, 1_025, 3_000, 16_384, 20_000])
def test_operations_equal_those_of_sets(size):
    rng = random.Random(size)
    names = [f"v{n}" for n in range(size)]
    universe = Universe(names)
    pools = [names, names[1_020:1_030], names[::1_024], names[-3:]]
    for _ in range(60):
        a, b = (set(rng.choices(rng.choice(pools), k=rng.choice([0, 3, 200]))) for _ in "ab")
        x, y = subset(universe, [*a, "a stranger"]), subset(universe, b)
        assert sorted(x.differences(y)) == sorted(a ^ b)
        kept = list(b)[:2]
        edits = [(x.edited(b, kept), (a - b).union(kept)), (x.edited(a, ()), set())]
        for found, expected in [(x.union(y), a | b), (x.without(y), a - b), (x, a), (y, b), *edits]:
            assert sorted(found) == sorted(expected)
            assert (len(found), bool(found)) == (len(expected), bool(expected))
            assert found == subset(universe, expected)
        assert {name for name in (*names, "a stranger") if name in x} == a
        assert (x == y) == (a == b)
        assert x.union(y).without(y).without(x) == universe.empty


def test_sets_of_different_universes_compare_by_their_members():
    forwards, again, backwards = Universe("ab"), Universe("ab"), Universe("ba")
    assert subset(forwards, "a") == subset(again, "a") == subset(backwards, "a") == {"a"}
    assert subset(forwards, "a") != subset(again, "b")
    assert subset(forwards, "a") != subset(backwards, "b")


def test_live_sets_do_not_cost_values_times_blocks():
    def memory(size):
        impl = nirlab.trace(shapes.long_lives(size), "lower_vars_to_ssa").result.entrypoint
        return allocated(lambda: nirlab.require(impl, Metadata.LIVE_DEFS))[1]

    assert memory(4_000) < 5.2 * memory(1_000)


def test_a_set_that_differs_by_one_member_costs_little_however_large_it_is():
    def memory(size):
        universe = Universe(range(size))
        whole, one = subset(universe, range(size)), subset(universe, [size // 2])
        return allocated(lambda: whole.without(one))[0]

    assert memory(100_000) < 2 * memory(5_000)
