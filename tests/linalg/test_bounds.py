from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import as_graph
from cheeger.core.run import Pacer, Run
from cheeger.linalg import bounds
from cheeger.linalg.bounds import (
    gap_probably_exceeds,
    least_eigenvalue_bound,
    rayleigh_bound,
    spectral_gap_bound,
)
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.linalg.laplacian import dense_laplacian
from cheeger.linalg.ordering import Ordering, minimum_degree
from cheeger.proofs.lanczos import probable_largest_eigenvalue
from tests.oracles.linalg import FAMILIES, exact, family, gap_is_at_least, is_semidefinite
from tests.strategies import graphs


def half_ordered(csr, most_products, pacer, most_dense):
    order, starts, products = minimum_degree(csr, np.inf, pacer)
    return Ordering(order, starts[: len(order) // 2 + 1], products)


SPARSE = {"bounds._ALWAYS_DENSE": 0, "bounds.DENSE_ADVANTAGE": 1e-12}
METHODS = {
    "dense": {},
    "dense, in narrow panels": {"proofs.definite._PANEL_ROWS": 3},
    "sparse": {**SPARSE, "bounds.LARGEST_DENSE": 0},
    "sparse, then dense": {**SPARSE, "bounds.minimum_degree": half_ordered},
    "lanczos": {
        "bounds.LARGEST_DENSE": 0,
        "bounds._SPARSE_PRODUCTS": 0,
        "bounds._LANCZOS_WORK": 4e6,
    },
}


def bound_by(method, csr, masses, estimate):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in METHODS[method].items():
            patch.setattr("cheeger." + (name if "proofs" in name else f"linalg.{name}"), value)
        return spectral_gap_bound(csr, masses, estimate)


@st.composite
def nearly_singular(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, decades = random.integers(1, 7), random.choice([0, 6])
    half = random.standard_normal((n, n - 1)) * 10 ** random.uniform(-decades, decades, (n, 1))
    matrix = half @ half.T + random.choice([0, 1e-17, -1e-17, 1e-15, -1, 1]) * np.eye(n)
    return matrix * random.choice([1, 1e-150, 1e150, 1e-310])


@given(nearly_singular(), st.sampled_from([None, 0.0, 1e-9, -1.0, 1e300, np.nan]))
def test_a_least_eigenvalue_bound_is_true_whatever_the_estimate(matrix, estimate):
    bound, size = least_eigenvalue_bound(matrix, estimate), np.abs(matrix).max()
    assert is_semidefinite(exact(matrix) - Fraction(bound) * exact(np.eye(len(matrix))))
    if estimate is None:
        assert bound >= np.linalg.eigvalsh(matrix)[0] - 1e-12 * size - 1e-280


def test_both_triangles_count():
    for matrix in (np.array([[1.0, 4], [0, 1]]), np.array([[1.0, 0], [4, 1]])):
        assert least_eigenvalue_bound(matrix) <= -1


@pytest.mark.parametrize("entry", [np.nan, np.inf])
def test_a_matrix_that_is_not_finite_proves_nothing(entry):
    assert least_eigenvalue_bound(np.diag([1, entry])) == -np.inf


@pytest.mark.parametrize("method", METHODS)
@given(graph=graphs(), random=st.randoms(use_true_random=True))
def test_a_gap_bound_is_true_whatever_the_estimate(method, graph, random):
    csr, masses = as_graph(graph).csr, np.array([random.choice([0, 1, 1, 7.5]) for _ in graph])
    masses[:2] = 1
    value = lowest_eigenpairs(csr, 1, masses).values[0] or 1.0
    # The first levels tried are then λ₂ itself, to within rounding.
    near = [value / (1 - slack) * (1 + 2e-16) for slack in (1e-11, 1e-8, 1e-3)]
    for estimate in (*near, value, 3 * value, np.nan, -1.0, 1e308):
        assert gap_is_at_least(csr, masses, bound_by(method, csr, masses, estimate)[0])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", sorted(set(FAMILIES) - {"pieces"}))
def test_a_gap_bound_is_tight(method, name):
    csr = family(name)
    value = np.linalg.eigvalsh(dense_laplacian(csr))[1]
    bound, guarantee = bound_by(method, csr, None, value)
    if method != "lanczos":
        assert guarantee == "proved"
        assert 0.998 * value <= bound <= value
    elif name in ("grid", "expander", "power law", "star"):
        assert guarantee == "probable"
        assert 0.8 * value <= bound <= value
    else:
        assert 0 <= bound <= value


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("weight", [1e-320, 1e-305, 1e-150, 1e149])
def test_a_gap_bound_is_true_at_the_ends_of_the_range(method, weight):
    csr = as_graph(weight * (1 - np.eye(5))).csr
    masses = np.full(5, 4 * weight)
    for excess in 1 + np.array([1e-12, 1e-9, 1e-6, 1e-5, 1e-3 + 1e-5]):
        assert bound_by(method, csr, masses, 1.25 * excess)[0] <= 1.25
        assert not gap_probably_exceeds(csr, masses, 1.25 * excess)


def test_a_level_that_passes_narrowly_passes_again(monkeypatch):
    csr, masses = family("expander"), np.ones(500)
    value = np.linalg.eigvalsh(dense_laplacian(csr))[1]
    monkeypatch.setattr(bounds, "_LANCZOS_WORK", 0)
    levels = value * np.linspace(0.7, 1, 40, endpoint=False)
    passed = [level for level in levels if bounds._passes_lanczos(csr, masses, level, 60, None)]
    assert 0 < len(passed) < len(levels)
    assert all(gap_probably_exceeds(csr, masses, max(passed)) for _ in range(20))
    assert not gap_probably_exceeds(csr, masses, 1.001 * value)


def test_the_core_of_a_network_is_left_to_dense_code():
    csr = as_graph(nx.barabasi_albert_graph(5000, 4, seed=1)).csr
    order, starts, _ = minimum_degree(csr, 1e9, Pacer(), most_dense=4500)
    assert sorted(order) == list(range(5000))
    assert 100 < 5001 - len(starts) < 2500
    value = lowest_eigenpairs(csr, 1).values[0]
    for estimate, least in ((value, 0.998), (1.002 * value, 0.9)):
        bound, guarantee = spectral_gap_bound(csr, None, estimate)
        assert guarantee == "proved"
        assert least * value <= bound <= value


def test_a_spent_budget_stops_a_dense_factorisation():
    csr = as_graph(1 - np.eye(1000)).csr
    assert spectral_gap_bound(csr, None, 1000, run=Run(0)) == (0, "proved")


def test_only_components_with_mass_count():
    csr, masses = family("pieces"), np.arange(402) < 250
    value = 2 - 2 * np.cos(2 * np.pi / 250)
    assert spectral_gap_bound(csr, masses, value)[0] == pytest.approx(value, rel=1e-4)
    assert spectral_gap_bound(csr, None, value) == (0, "proved")


def test_a_spent_budget_proves_nothing_on_a_large_graph():
    csr = as_graph(nx.grid_2d_graph(150, 150)).csr
    assert spectral_gap_bound(csr, None, 4e-4, run=Run(0)) == (0, "proved")


@given(graphs(), st.sampled_from([0, 1, 1e8]))
def test_a_rayleigh_bound_is_above_the_gap(graph, offset):
    csr, masses = as_graph(graph).csr, np.ones(len(graph))
    upper = rayleigh_bound(csr, masses, lowest_eigenpairs(csr, 1).vectors[:, 0] + offset)
    assert upper == np.inf or not gap_is_at_least(csr, masses, upper)


def test_a_rayleigh_bound_sees_the_mean_of_tiny_masses():
    csr = as_graph(nx.path_graph(3)).csr
    assert 1e200 <= rayleigh_bound(csr, np.full(3, 1e-200), np.array([1, 1, 1.001])) < 2e200


SPECTRA = {
    "even": np.linspace(-1, 1, 5000),
    "hidden": np.append(np.linspace(-1, 0.999, 5000), 1),
    "two values": np.append(np.zeros(5000), 1),
    "one value": np.ones(3),
    "negative": np.linspace(-3, -1, 5000),
    "zero": np.zeros(5),
}


@pytest.mark.parametrize("name", SPECTRA)
@pytest.mark.parametrize("steps", [1, 10, 100, 400])
def test_lanczos_bounds_the_top_of_a_spectrum(name, steps):
    values = SPECTRA[name]
    bound = probable_largest_eigenvalue(values.__mul__, len(values), steps)
    assert bound >= values.max()
    if steps >= 100:
        assert bound <= values.max() + 2 * (10 / steps) ** 2


def test_lanczos_fails_no_more_often_than_stated():
    values = np.append(np.zeros(99), 1)
    found = [probable_largest_eigenvalue(values.__mul__, 100, 1, failure=0.25) for _ in range(300)]
    assert 0 < np.mean(np.array(found) < 1) < 0.35


def test_lanczos_allows_for_an_inexact_operator():
    values = np.append(np.zeros(99), 1)
    assert probable_largest_eigenvalue(lambda x: 0.999 * values * x, 100, error=1e-3) >= 1
    assert probable_largest_eigenvalue(lambda x: x * np.nan, 100) == np.inf
