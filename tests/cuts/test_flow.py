import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import as_graph
from cheeger.core.adjacency import induced, row_of_entries
from cheeger.core.run import Run
from cheeger.cuts.flow import max_flow, mirror_entries
from cheeger.cuts.improve import improve_by_flow
from tests.oracles.cuts import all_cuts, some_masses, weight_leaving
from tests.strategies import graphs


@given(graphs(), st.integers(0, 99))
def test_flow_is_feasible_and_meets_the_least_cut(graph, seed):
    random, n = np.random.default_rng(seed), len(graph)
    csr = induced(as_graph(graph).csr, random.permutation(n).astype(np.int32))  # unsorted rows
    balance = random.normal(size=n) * random.choice([0, 1, 10], n)
    flows, excess, stranded, complete = max_flow(csr, balance)
    sides, cuts = all_cuts(csr)
    least = (cuts - sides @ balance).min()
    assert complete
    assert (abs(flows) <= csr.weights).all()
    assert (flows[mirror_entries(csr)] == -flows).all()
    assert balance - np.bincount(row_of_entries(csr), flows, n) == pytest.approx(excess, abs=1e-9)
    assert weight_leaving(csr, stranded) - balance[stranded].sum() == pytest.approx(least, abs=1e-9)
    assert excess[excess > 0].sum() == pytest.approx(-least, abs=1e-9)


def test_flow_agrees_with_networkx_and_stops_when_told():
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 20))
    random = np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: random.random() for edge in graph.edges}, "weight")
    csr, balance = as_graph(graph).csr, np.zeros(400)
    balance[[21, 378]] = 9, -np.inf
    expected = nx.maximum_flow_value(graph, 21, 378, "weight")
    assert weight_leaving(csr, max_flow(csr, balance).stranded) == pytest.approx(expected)
    assert not max_flow(csr, balance, Run(0)).complete
    assert not max_flow(csr, balance, passes=0).complete


@given(graphs(), st.integers(0, 99))
def test_improvement_finds_the_best_subset(graph, seed):
    csr, masses = as_graph(graph).csr, some_masses(len(graph), seed)
    side = np.random.default_rng(seed).random(len(graph)) < 0.7
    side[0] = True
    sides, cuts = all_cuts(csr)
    subsets = ~(sides & ~side).any(axis=1) & (sides @ masses > 0)
    improved = improve_by_flow(csr, masses, side)
    assert not (improved & ~side).any()
    assert weight_leaving(csr, improved) / masses[improved].sum() == pytest.approx(
        (cuts[subsets] / (sides @ masses)[subsets]).min(), 1e-9, 0
    )


def test_improvement_ends_though_the_ratio_is_rounded_up_coarsely():
    graph = nx.Graph([(0, 1, {"weight": 3 * 5e-324}), (1, 2, {"weight": 1.0})])
    side = np.array([True, False, False])
    for mass in (0.8, 1.75, 1.9, 2.0):
        masses = np.array([mass, 9, 9])
        assert improve_by_flow(as_graph(graph).csr, masses, side).tolist() == side.tolist()
