"""Dominance and liveness against networkx, on graphs with unreachable and irreducible parts."""

import random

import networkx as nx
import pytest

import nirlab
from nirlab import Metadata
from nirlab.analysis.dominance import DominatorTree, frontier_steps
from nirlab.analysis.flow import FlowGraph, finish
from nirlab.analysis.liveness import Summary, liveness_steps


def random_graph(rng):
    size = rng.randint(1, 14)
    successors = [rng.sample(range(size), rng.randint(0, min(3, size))) for _ in range(size)]
    return FlowGraph(successors), nx.DiGraph(dict(enumerate(successors)))


@pytest.mark.parametrize("seed", range(10))
def test_dominance_equals_networkx(seed):
    rng = random.Random(seed)
    for _ in range(40):
        graph, oracle = random_graph(rng)
        tree = DominatorTree(graph)
        idoms = {node: idom for node, idom in nx.immediate_dominators(oracle, 0).items() if node}
        assert {node: idom for node, idom in enumerate(tree.idoms) if idom is not None} == idoms
        # With an entry of its own, every version of networkx agrees about edges back to node 0.
        oracle.add_edge("entry", 0)
        theirs = nx.dominance_frontiers(oracle, "entry")
        for node, frontier in enumerate(finish(frontier_steps(graph, tree.idoms))):
            assert frontier == sorted(theirs.get(node, ()))
        for a in range(len(graph)):
            reached = nx.descendants(nx.restricted_view(oracle, [a], []), "entry")
            assert [b for b in range(len(graph)) if not tree.dominates(a, b)] == sorted(reached)


@pytest.mark.parametrize("seed", range(10))
def test_a_name_is_live_where_a_path_leads_to_a_use(seed):
    rng = random.Random(seed)
    for _ in range(20):
        graph, oracle = random_graph(rng)
        summaries = [
            Summary(
                set(rng.sample("abcd", rng.randint(0, 1))),
                set(rng.sample("abcd", rng.randint(0, 2))),
            )
            for _ in oracle
        ]
        sets = finish(liveness_steps(graph, summaries))
        for name in "abcd":
            cut = [edge for edge in oracle.edges if name in summaries[edge[0]].defs]
            paths = nx.restricted_view(oracle, [], cut)
            users = {node for node in oracle if name in summaries[node].uses}
            live = users.union(*[nx.ancestors(paths, node) for node in users])
            assert {node for node in oracle if name in sets[node].live_in} == live
            live_out = {node for node in oracle if live.intersection(oracle[node])}
            assert {node for node in oracle if name in sets[node].live_out} == live_out


def test_a_register_is_live_while_its_contents_may_be_read():
    impl = nirlab.parse("""
    impl main {
        32 %0 = @decl_reg (num_components=2, num_array_elems=0, bit_size=32)
        32x2 %1 = load_const (0x1, 0x2)
        1 %2 = @load_front_face
        if %2 {
            @store_reg (%1, %0) (base=0, wrmask=xy)
        } else {
            @store_reg (%1, %0) (base=0, wrmask=x)
        }
        32x2 %3 = @load_reg (%0) (base=0)
    }""").entrypoint
    nirlab.require(impl, Metadata.LIVE_DEFS)
    assert [[value.index for value in block.live_in] for block in impl.blocks] == [
        [],
        [1],
        [0, 1],
        [0],
    ]


def test_liveness_visits_each_node_of_a_deep_nest_a_few_times():
    depth = 100  # Each loop's header reads a value of its own.
    headers = [[n + 1] for n in range(depth)]
    latches = [[depth - 1 - n, depth + n + 1] for n in range(depth)]
    graph = FlowGraph([*headers, *latches, []])
    summaries = [Summary({n} if n < depth else set(), set()) for n in range(len(graph))]
    steps = list(liveness_steps(graph, summaries))
    assert len({node: sets for node, sets, _ in steps}[depth].live_in) == depth
    assert len(steps) <= 3 * len(graph)
