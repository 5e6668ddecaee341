"""The sparsest cut and the throughput under a traffic matrix."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import cheeger
from cheeger.proofs.packing import pack
from tests import strategies
from tests.oracles import demands as oracle
from tests.oracles.expansion import cut, subsets

FRACTIONS = st.fractions(1, 9, max_denominator=7)
MODERATE = [strategies.UNIT, strategies.INTEGERS, strategies.REALS, FRACTIONS]
EXTREME = [strategies.TWELVE_DECADES, strategies.NEAR_TIES, strategies.HUGE]


@st.composite
def networks(draw, kinds):
    graph = draw(strategies.graphs(weights=kinds, max_size=8))
    pairs = st.permutations(list(graph)).map(lambda order: tuple(order[:2]))
    return graph, draw(st.dictionaries(pairs, draw(st.sampled_from(kinds)), min_size=1))


@settings(max_examples=25)
@given(networks(MODERATE + EXTREME))
def test_the_cut_is_that_of_brute_force(tmp_path_factory, network):
    graph, demands = network
    result, truth = cheeger.sparsest_cut(*network, time_limit=None), oracle.sparsest(*network)
    slack = 0 if isinstance(result.upper, Fraction) else 1e-15  # two directions add as floats
    assert result.exact
    assert result.throughput <= result.lower <= truth * (1 + Fraction(slack))
    assert oracle.ratio(graph, demands, result.cut) <= result.upper * (1 + slack)
    cheeger.save(result, file := tmp_path_factory.mktemp("demands") / "result.json")
    assert cheeger.verify(graph, file).valid


@settings(max_examples=25)
@given(networks(MODERATE))
def test_the_throughput_is_that_of_the_linear_program(network):
    result, truth = cheeger.sparsest_cut(*network, time_limit=None), oracle.throughput(*network)
    assert 0.999 * truth - 1e-9 <= result.throughput <= truth + 1e-9
    assert truth - 1e-9 <= result.most_throughput <= 1.001 * truth + 1e-9


@settings(max_examples=25)
@given(strategies.graphs(weights=[strategies.UNIT, strategies.INTEGERS], max_size=7))
def test_uniform_demands_give_the_cut_over_both_sizes(graph):
    n = len(graph)
    truth = min(cut(graph, side) / (len(side) * (n - len(side))) for side in subsets(list(graph)))
    for demands in (None, dict.fromkeys(combinations(graph, 2), 1)):
        assert cheeger.sparsest_cut(graph, demands, time_limit=None).upper == truth


def test_a_cut_can_be_proved_above_the_throughput():
    """Okamura and Seymour's example: every cut has room for the demands, and only 3/4 fit."""
    graph, pairs = nx.complete_bipartite_graph(2, 3), [(0, 1), (2, 3), (3, 4), (2, 4)]
    result = cheeger.sparsest_cut(graph, dict.fromkeys(pairs, 1), time_limit=None)
    assert result.lower == result.upper == 1
    assert 0.749 < result.throughput <= 0.75 <= result.most_throughput < 0.751
    assert len(result.saturated) == 6
    assert "0.75" in str(result)
    assert result.plot().get_xlabel() == "multiple of the demands"


def test_only_the_bottleneck_fills():
    result = cheeger.sparsest_cut(nx.barbell_graph(4, 0), time_limit=None)
    assert (result.saturated, result.capacity, result.separated) == (((3, 4),), 1, 16)


def test_every_form_of_demands_adds_both_directions(tmp_path):
    path, rows = nx.path_graph("cab"), [("c", "b", 2), ("b", "c", 2), ("c", "a", 1)]
    by_pair, arcs = {row[:2]: row[2] for row in rows}, nx.DiGraph()
    arcs.add_weighted_edges_from(rows, weight="demand")
    frame = pd.DataFrame(rows, columns=["source", "target", "demand"])
    frame.to_csv(file := tmp_path / "traffic.csv", index=False)
    matrix = np.array([[9, 1, 2], [0, 0, 0], [2, 0, 0]])
    forms = [by_pair, pd.Series(by_pair), {"c": {"b": 2, "a": 1}, "b": {"c": 2}}, arcs, frame, file]
    forms += [matrix, csr_array(matrix), pd.DataFrame(matrix, list("cab"), list("cab"))]
    forms.append(igraph.Graph.TupleList(rows, directed=True, weights=True))
    for demands in forms:
        assert cheeger.sparsest_cut(path, demands).upper == Fraction(1, 5), demands
    assert cheeger.sparsest_cut(path, 1 - np.eye(3)).upper == Fraction(1, 4)


def test_a_demand_between_components_has_no_throughput():
    graph = nx.Graph([(0, 1), (2, 3), (3, 4)])
    result = cheeger.sparsest_cut(graph, {(0, 1): 1, (1, 4): 2})
    assert (result.upper, result.throughput, result.exact, result.cut) == (0, 0, True, {0, 1})
    assert "No throughput is possible" in str(result)
    assert cheeger.sparsest_cut(graph, {(0, 1): 1, (2, 4): 2}).upper == Fraction(1, 2)


@pytest.mark.parametrize(
    ("demands", "message"),
    [
        ({(0, 9): 1}, "no vertex 9"),
        ({(0, 1): -1}, r"\(0, 1\) has -1, which is negative"),
        ({(0, 1): None}, "neither 0 nor a number"),
        ({(0, 1): 1e-300}, "neither 0 nor a number"),
        ({0: 1}, "pair of vertices"),
        ({(1, 1): 4, (0, 1): 0}, "no demand between"),
        (np.ones((2, 2)), "each of 3 vertices"),
        (nx.Graph([(0, 1, {"megabits": 3})]), "megabits"),
    ],
)
def test_bad_demands_are_named(demands, message):
    with pytest.raises(cheeger.InputError, match=message):
        cheeger.sparsest_cut(nx.path_graph(3), demands)


def test_a_walk_in_a_circle_is_refused():
    path = nx.path_graph(3)
    result = cheeger.sparsest_cut(path, {(0, 2): 1})
    circle = replace(result.flow, batches=(pack(np.array([1, 2], np.uint8)),))
    assert "does not lead to its root" in str(cheeger.verify(path, replace(result, flow=circle)))


def test_threads_and_groups_of_roots_do_not_change_the_answer(monkeypatch):
    monkeypatch.setattr("cheeger.expansion.demands.concurrent_flow._GROUP_WORK", 10_000)
    monkeypatch.setattr("cheeger.expansion.demands.finding._MOST_PASSES", 30)
    graph = nx.random_regular_graph(4, 24, seed=1)
    one, two = (cheeger.sparsest_cut(graph, time_limit=None, threads=count) for count in (1, 2))
    assert one.to_dict() == two.to_dict()
    assert one.throughput > 0.98 * one.most_throughput
    assert cheeger.verify(graph, one).valid


def test_the_command_reads_a_table_of_traffic(cli, tmp_path):
    (links := tmp_path / "links.csv").write_text("from,to,capacity\na,b,10\nb,c,4\n")
    (traffic := tmp_path / "traffic.csv").write_text("from,to,day,night\na,c,3,1\nc,a,3,0\n")
    stored = tmp_path / "result.json"
    out = cli(
        "sparsest-cut", links, "--demands", traffic, "--demand-column", "day", "-o", stored
    ).out
    assert "2/3" in out
    assert "fills 1 edge: b–c" in out
    assert "is valid" in cli("verify", links, stored).out
    refusal = cli("sparsest-cut", links, "--demands", traffic).err
    assert "no column 'demand'" in refusal
    assert "--demand-column" in refusal
