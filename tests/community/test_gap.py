from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.community import rank
from tests.oracles import community as oracle
from tests.strategies import graphs


@given(graphs(), st.sampled_from([0, 0.25, 0.5, 0.9]), st.booleans())
def test_the_threshold_rank_counts_eigenvalues(graph, tau, absolute):
    values = oracle.walk_eigenvalues(graph)
    excess = (np.abs(values) if absolute else values) - tau
    least, most = (np.count_nonzero(excess > tie) for tie in (1.01e-7, 0.99e-7))
    assert least <= cheeger.threshold_rank(graph, tau, absolute=absolute) <= most


@pytest.mark.parametrize("products", [0, 1e9])
@pytest.mark.parametrize("tau", [0.5, 0.97])
def test_sparse_methods_give_the_same_rank(monkeypatch, products, tau):
    monkeypatch.setattr(rank, "ALWAYS_DENSE", 100)
    monkeypatch.setattr(rank, "_SPARSE_PRODUCTS", products)
    graph = nx.disjoint_union(nx.grid_2d_graph(18, 18), nx.caveman_graph(30, 3))
    expected = np.count_nonzero(oracle.walk_eigenvalues(graph) > tau + 1e-9)
    assert cheeger.threshold_rank(graph, tau) == expected


@pytest.mark.parametrize("tau", [0, 0.5])
@pytest.mark.parametrize(
    "graph", [nx.grid_2d_graph(24, 24, periodic=True), nx.barabasi_albert_graph(400, 2, seed=1)]
)
def test_eigenvalues_at_the_threshold_do_not_upset_the_factorisation(monkeypatch, graph, tau):
    monkeypatch.setattr(rank, "ALWAYS_DENSE", 100)
    expected = np.count_nonzero(oracle.walk_eigenvalues(graph) > tau + 1e-9)
    with monkeypatch.context() as patch:
        patch.setattr(rank, "LARGEST_DENSE", 100)
        assert cheeger.threshold_rank(graph, tau) == expected
    monkeypatch.setattr(rank, "_TIE", 1e-9)  # now the factors are wrong, and that must be noticed
    assert cheeger.threshold_rank(graph, tau) == expected


def test_every_component_counts_at_the_highest_threshold():
    assert cheeger.threshold_rank(nx.caveman_graph(7, 3), 1 - 1e-9) == 7
    with pytest.raises(cheeger.InputError, match="tau"):
        cheeger.threshold_rank(nx.caveman_graph(7, 3), 1 - 1e-10)


def test_a_rank_that_is_out_of_time_raises():
    with pytest.raises(cheeger.ConvergenceError, match="at least"):
        cheeger.threshold_rank(nx.cycle_graph(900), 0.5, time_limit=0)


def _dust_beside_two_cliques():
    return nx.disjoint_union(nx.barbell_graph(30, 0), nx.caveman_graph(8, 4))


@pytest.mark.parametrize(
    ("graph", "epsilon", "verdict", "case"),
    [
        (nx.caveman_graph(200, 5), 0.01, "high", "II(b)"),
        (oracle.matched_cliques(40, 12), 0.05, "high", "II(b)"),
        (nx.caveman_graph(3, 30), 0.34, "high", "I"),
        (nx.barbell_graph(20, 0), 0.05, "between", "I"),
        (_dust_beside_two_cliques(), 0.05, "between", "II(a)"),
    ],
)
def test_each_case_finds_a_split_that_decides(graph, epsilon, verdict, case):
    gap = cheeger.modularity_gap(graph, epsilon)
    assert (gap.verdict, gap.case, gap.decided_by) == (verdict, case, f"case {case}")
    halves = [gap.side, set(graph) - gap.side]
    assert epsilon < gap.split_modularity == pytest.approx(nx.community.modularity(graph, halves))
    assert (gap.peeled_sets > 0) == (case != "I")
    assert gap.directions == (None if case == "II(b)" else "net")
    assert cheeger.verify(graph, gap)


def test_enumeration_after_peeling_separates_the_large_cliques():
    gap = cheeger.modularity_gap(_dust_beside_two_cliques(), 0.05)
    assert gap.side & set(range(60)) in (set(range(30)), set(range(30, 60)))


def test_a_net_over_too_few_eigenvectors_is_not_called_a_net():
    gap = cheeger.modularity_gap(nx.cycle_graph(100), 0.05, leak=1e-6)
    assert (gap.case, gap.peeled_sets, gap.directions) == ("II(a)", 0, "part of a net")


def test_without_edges_nothing_is_peeled():
    gap = cheeger.modularity_gap(nx.empty_graph(3))
    assert (gap.verdict, gap.case) == ("low", "I")


@pytest.mark.filterwarnings("error")
def test_a_component_too_light_for_floats_does_no_harm():
    graph = nx.cycle_graph(40)
    nx.set_edge_attributes(graph, 1e-300, "weight")
    graph.add_weighted_edges_from([("a", "b", 1e150), ("b", "c", 0.5)])
    assert cheeger.modularity_gap(graph).verdict == "low"
    assert cheeger.communities(graph, bound=True).upper < 1e-9


def test_the_complement_of_a_cubic_graph_is_low(tmp_path):
    graph = nx.complement(nx.random_regular_graph(3, 120, seed=1))
    gap = cheeger.modularity_gap(graph, 0.02)
    assert (gap.verdict, gap.case, gap.decided_by) == ("low", "I", "bound")
    assert gap.upper <= 0.02
    cheeger.save(gap, tmp_path / "gap.json")
    assert cheeger.verify(graph, tmp_path / "gap.json")
    assert not cheeger.verify(graph, replace(gap, lower=0.5))
    assert "low" in gap.plot().get_title()


def test_a_matching_that_connects_the_cliques_costs_more_than_the_note_allows():
    found = cheeger.communities(oracle.matched_cliques(12, 4), bound=True)
    assert found.upper <= 1 - 2 / 72**0.5 + 1 / 72 < 1 - 1 / 12


@pytest.mark.parametrize("graph", [nx.petersen_graph(), nx.caveman_graph(5, 4)])
def test_two_communities_reach_half_of_the_optimum(graph):
    halves = cheeger.communities(graph, max_communities=2)
    assert halves.modularity >= cheeger.communities(graph, bound=True).upper / 2


@given(graphs(max_size=7), st.sampled_from([0.01, 0.2, 0.45]))
def test_a_verdict_never_rules_out_the_truth(graph, epsilon):
    gap, best = cheeger.modularity_gap(graph, epsilon), oracle.best_modularity(graph)
    assert gap.lower <= best <= gap.upper
    assert gap.verdict != "undecided"
    assert best > gap.epsilon or gap.verdict == "low"
    assert best < 1 - gap.epsilon or gap.verdict == "high"


@pytest.mark.parametrize("option", [{"epsilon": 0.5}, {"epsilon": 0}, {"tau": 1}, {"leak": -1}])
def test_bad_constants_are_refused(option):
    with pytest.raises(cheeger.InputError, match=next(iter(option))):
        cheeger.modularity_gap(nx.path_graph(4), **option)
