from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from cheeger import as_graph
from cheeger.core.adjacency import components, to_pairs
from cheeger.linalg import resistances
from cheeger.linalg.laplacian import dense_laplacian
from cheeger.linalg.resistances import exact_resistances, sketched_resistances
from cheeger.proofs.random_currents import sketch_factors
from tests.oracles.linalg import FAMILIES, exact_solve, family
from tests.strategies import graphs

METHODS = {
    "dense": {"_DENSE_ADVANTAGE": 1e9},
    "sparse": {"_LARGEST_DENSE": 0, "_ORDERING_COST": 0, "_INVERSION_COST": 1e-9},
    "solves": {"_LARGEST_DENSE": 0, "_ORDERING_COST": 1e9},
}


def resistances_by(method, csr, pairs):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in METHODS[method].items():
            patch.setattr(resistances, name, value)
        return exact_resistances(csr, pairs)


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
    ratios = exact_resistances(csr) / sketched_resistances(csr, columns=300)
    least, most = sketch_factors(300, len(ratios))
    assert 0.5 < least < ratios.min() < ratios.max() < most < 2.2
    assert np.std(1 / ratios) == pytest.approx(np.sqrt(2 / 300), rel=0.15)


def test_a_sketch_depends_on_its_seed_alone():
    csr = as_graph(nx.cycle_graph(300)).csr
    one, two = (sketched_resistances(csr, columns=20, threads=threads) for threads in (1, 2))
    assert np.array_equal(one, two)
    assert not np.array_equal(one, sketched_resistances(csr, columns=20, seed=None))
