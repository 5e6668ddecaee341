from contextlib import suppress
from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import ConvergenceError, as_graph, resistance
from cheeger.core.adjacency import components, to_pairs
from cheeger.core.run import Run
from cheeger.linalg import resistances
from cheeger.linalg.hints import HINTS
from cheeger.linalg.resistances import exact_resistances, sketched_resistances
from cheeger.proofs.definite import dense_laplacian
from cheeger.proofs.random_currents import sketch_factors
from tests.oracles.linalg import FAMILIES, exact_solve, family
from tests.strategies import graphs

METHODS = {
    "dense": {"_DENSE_COST": 1e-9},
    "sparse": {"LARGEST_DENSE": 0, "_ORDERING_COST": 0, "_SOLVE_COST": 1e9},
    "solves": {"LARGEST_DENSE": 0, "_ORDERING_COST": 1e9},
}


def resistances_by(method, csr, pairs):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in METHODS[method].items():
            patch.setattr(resistances, name, value)
        return exact_resistances(csr, pairs, run=Run())


@given(graph=graphs(max_size=6))
def test_all_pairs_match_exact_arithmetic(graph):
    csr, n = as_graph(graph).csr, len(graph)
    inverse, component = [exact_solve(csr, row) for row in np.eye(n)], components(csr)[1]
    pairs = list(product(range(n), repeat=2))
    expected = [
        float(inverse[u][u] + inverse[v][v] - 2 * inverse[u][v])
        if component[u] == component[v]
        else np.inf
        for u, v in pairs
    ]
    for method in METHODS:
        np.testing.assert_allclose(resistances_by(method, csr, np.transpose(pairs)), expected, 1e-8)


@pytest.mark.parametrize("name", FAMILIES)
def test_edges_match_the_pseudoinverse(name):
    csr = family(name)
    inverse, (u, v, _) = np.linalg.pinv(dense_laplacian(csr), 1e-12, hermitian=True), to_pairs(csr)
    expected = inverse[u, u] + inverse[v, v] - 2 * inverse[u, v]
    for method in METHODS:
        np.testing.assert_allclose(resistances_by(method, csr, None), expected, 1e-7)


@pytest.mark.parametrize("name", ["weighted grid", "power law", "pieces"])
def test_a_sketch_has_the_stated_error(name):
    csr = family(name)
    ratios = exact_resistances(csr, run=Run()) / sketched_resistances(csr, columns=300, run=Run())
    least, most = sketch_factors(300, len(ratios))
    assert 0.5 < least < ratios.min() < ratios.max() < most < 2.2
    assert np.std(1 / ratios) == pytest.approx(np.sqrt(2 / 300), rel=0.15)


@pytest.mark.parametrize(
    "make", [nx.star_graph, nx.wheel_graph, lambda n: nx.complete_bipartite_graph(3, n)]
)
def test_a_hub_takes_linear_work(make):
    csr = as_graph(make(20_000)).csr
    assert HINTS.ordering(csr, 1000 * len(csr.indices), Run()) is not None
    assert exact_resistances(csr, run=Run()).sum() == pytest.approx(len(csr.indptr) - 2)


@pytest.mark.parametrize("seed", range(5))
def test_an_ordering_with_hubs_counts_its_columns_exactly(seed):
    graph, random = nx.gnm_random_graph(700, 300 + 150 * seed, seed), np.random.default_rng(seed)
    for hub in range(4):
        graph.add_edges_from((hub, v) for v in random.integers(4, 700, 500).tolist())
    order, starts, _ = HINTS.ordering(as_graph(graph).csr, np.inf, Run())
    left = dense_laplacian(as_graph(graph).csr) != 0
    for v, column in zip(order, np.diff(starts), strict=True):
        left[:, v] = False
        assert column == left[v].sum()
        left[left[v]] |= left[v]


def test_a_sketch_feels_a_faint_bridge():
    graph = nx.disjoint_union(*[nx.random_regular_graph(6, 1000, seed=0)] * 2)
    graph.add_edge(0, 1000, weight=1e-10)
    assert resistance(graph, [(0, 1000)], sketch=64) == pytest.approx(1e10, rel=0.7)
    graph.add_edge(0, 1000, weight=1e-40)
    with pytest.raises(ConvergenceError):
        resistance(graph, sketch=64)


@given(st.lists(st.sampled_from([1e150, 1, 1e-20, 1e-41, 1e-168, 1e-300]), min_size=7, max_size=7))
def test_any_weights_give_the_right_resistances_or_an_error(weights):
    graph = nx.house_x_graph()
    graph.remove_edge(0, 1)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    csr = as_graph(graph).csr
    z, edges = [exact_solve(csr, row) for row in np.eye(5)], np.transpose(to_pairs(csr)[:2])
    expected = [float(z[u][u] + z[v][v] - 2 * z[u][v]) for u, v in edges]
    with suppress(ConvergenceError):
        np.testing.assert_allclose(exact_resistances(csr, run=Run()), expected, 1e-6)


def test_a_sketch_depends_on_its_seed_alone():
    csr = as_graph(nx.cycle_graph(300)).csr
    one, two = (
        sketched_resistances(csr, columns=20, run=Run(threads=threads)) for threads in (1, 2)
    )
    assert np.array_equal(one, two)
    assert not np.array_equal(one, sketched_resistances(csr, columns=20, run=Run(seed=1)))
