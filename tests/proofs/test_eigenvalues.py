import os
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import as_graph
from cheeger.core.adjacency import row_sums
from cheeger.core.errors import OutOfTimeError
from cheeger.core.run import Run
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.linalg.hints import HINTS
from cheeger.proofs import second_eigenvalue
from cheeger.proofs.definite import dense_laplacian, least_eigenvalue_bound
from cheeger.proofs.hints import Ordering
from cheeger.proofs.inertia import count_negative
from cheeger.proofs.lanczos import ceiling, probable_largest_eigenvalue
from cheeger.proofs.second_eigenvalue import SecondEigenvalue, rayleigh_bound
from tests.oracles.linalg import FAMILIES, exact, family, gap_is_at_least, is_semidefinite
from tests.strategies import graphs


class HalfOrdered:
    def ordering(self, csr, most_products, run, most_dense):
        order, starts, products = HINTS.ordering(csr, np.inf, run)
        return Ordering(order, starts[: len(order) // 2 + 1], products)


SPARSE = {"second_eigenvalue.DENSE_ADVANTAGE": 1e-12}
METHODS = {
    "dense": {},
    "dense, in narrow panels": {"definite._PANEL_ROWS": 3},
    "sparse": {**SPARSE, "second_eigenvalue.LARGEST_DENSE": 0},
    "sparse, then dense": SPARSE,
    "lanczos": {
        "second_eigenvalue.LARGEST_DENSE": 0,
        "second_eigenvalue._LARGEST_FACTOR": 0,
        "second_eigenvalue._LANCZOS_WORK": 4e6,
    },
}


def spectral_gap_bound(csr, masses, estimate, hints=HINTS, run=None):
    masses = np.ones(len(csr.indptr) - 1) if masses is None else masses.astype(float)
    return SecondEigenvalue.find(csr, masses, estimate, hints, run or Run())[1]


def gap_probably_exceeds(csr, masses, level):
    return SecondEigenvalue(level, proved=False).check((csr, masses), HINTS, Run()).value > 0


def bound_by(method, csr, masses, estimate):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in METHODS[method].items():
            patch.setattr(f"cheeger.proofs.{name}", value)
        hints = HalfOrdered() if method == "sparse, then dense" else HINTS
        return spectral_gap_bound(csr, masses, estimate, hints)


@st.composite
def nearly_singular(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, decades = random.integers(1, 7), random.choice([0, 6])
    half = random.standard_normal((n, n - 1)) * 10 ** random.uniform(-decades, decades, (n, 1))
    matrix = half @ half.T + random.choice([0, 1e-17, -1e-17, 1e-15, -1, 1]) * np.eye(n)
    return matrix * random.choice([1, 1e-150, 1e150, 1e-310])


@given(nearly_singular(), st.sampled_from([None, 0.0, 1e-9, -1.0, 1e300, np.nan]))
def test_a_least_eigenvalue_bound_is_true_whatever_the_estimate(matrix, estimate):
    bound, size = least_eigenvalue_bound(matrix, Run(), estimate), np.abs(matrix).max()
    assert is_semidefinite(exact(matrix) - Fraction(bound) * exact(np.eye(len(matrix))))
    if estimate is None:
        assert bound >= np.linalg.eigvalsh(matrix)[0] - 1e-12 * size - 1e-280


def test_both_triangles_count():
    for matrix in (np.array([[1.0, 4], [0, 1]]), np.array([[1.0, 0], [4, 1]])):
        assert least_eigenvalue_bound(matrix, Run()) <= -1


@pytest.mark.parametrize("entry", [np.nan, np.inf])
def test_a_matrix_that_is_not_finite_proves_nothing(entry):
    assert least_eigenvalue_bound(np.diag([1, entry]), Run()) == -np.inf


@pytest.mark.parametrize("method", METHODS)
@given(graph=graphs(), random=st.randoms(use_true_random=True))
def test_a_gap_bound_is_true_whatever_the_estimate(method, graph, random):
    csr, masses = as_graph(graph).csr, np.array([random.choice([0, 1, 1, 7.5]) for _ in graph])
    masses[:2] = 1
    value = lowest_eigenpairs(csr, 1, masses, run=Run()).values[0] or 1.0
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
    monkeypatch.setattr(second_eigenvalue, "_LANCZOS_WORK", 0)
    levels = value * np.linspace(0.7, 1, 40, endpoint=False)
    passed = [t for t in levels if second_eigenvalue._passes_lanczos(csr, masses, 60, Run(), t)]
    assert 0 < len(passed) < len(levels)
    assert all(gap_probably_exceeds(csr, masses, max(passed)) for _ in range(20))
    assert not gap_probably_exceeds(csr, masses, 1.001 * value)


def test_the_core_of_a_network_is_left_to_dense_code():
    csr = as_graph(nx.barabasi_albert_graph(5000, 4, seed=1)).csr
    order, starts, _ = HINTS.ordering(csr, 1e9, Run(), most_dense=4500)
    assert sorted(order) == list(range(5000))
    assert 100 < 5001 - len(starts) < 2500
    value = lowest_eigenpairs(csr, 1, run=Run()).values[0]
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
    upper = rayleigh_bound(csr, masses, lowest_eigenpairs(csr, 1, run=Run()).vectors[:, 0] + offset)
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
    bound = probable_largest_eigenvalue(values.__mul__, len(values), steps, Run(), error=1e-15)
    assert bound >= values.max()
    if steps >= 100:
        assert bound <= values.max() + 2 * (10 / steps) ** 2


def test_lanczos_fails_no_more_often_than_stated():
    values, run = np.append(np.zeros(99), 1), Run(threads=1)
    run.failure_share = lambda: 0.25
    found = [probable_largest_eigenvalue(values.__mul__, 100, 1, run, error=0) for _ in range(300)]
    assert 0 < np.mean(np.array(found) < 1) < 0.35


def test_lanczos_allows_for_an_inexact_operator():
    values = 0.999 * np.append(np.zeros(99), 1)
    assert probable_largest_eigenvalue(values.__mul__, 100, 200, Run(), error=1e-3) >= 1
    assert probable_largest_eigenvalue(lambda x: x * np.nan, 100, 9, Run(), error=0) == np.inf


@given(st.integers(0, 2**32), st.sampled_from([1e-100, 1, 1e100]))
def test_a_ceiling_holds_in_exact_arithmetic(seed, unit):
    random = np.random.default_rng(seed)
    alphas, betas = unit * random.normal(size=4), unit * 10 ** random.uniform(-18, 0, 4)
    level, pivots = Fraction(ceiling(alphas, betas, 1e-7, 0)), [np.inf]
    for alpha, beta in zip(exact(alphas)[::-1], exact(betas)[::-1], strict=True):
        pivots.append(level - alpha - (beta**2 / pivots[-1] if len(pivots) > 1 else 0))
    assert min(pivots) > 0
    assert np.prod(exact(betas)) / np.prod(pivots[1:]) < 1e-7


@given(graphs(), st.floats(-1, 3), st.sampled_from([1, -1]))
def test_negative_eigenvalues_are_counted(graph, level, sign):
    csr = as_graph(graph).csr
    degrees, csr = row_sums(csr) + 1, csr._replace(weights=sign * csr.weights)
    ordering = HINTS.ordering(csr, np.inf, Run())
    count = count_negative(csr, level * degrees, 1e-7 * degrees, ordering, Run())
    adjacency = np.diag(row_sums(csr)) - dense_laplacian(csr)
    values = level - np.linalg.eigvalsh(adjacency / np.sqrt(np.outer(degrees, degrees)))
    assert count is None or (values < -2e-7).sum() <= count <= (values < 2e-7).sum()
    assert count == 0 or level < 1.1


def test_a_bad_ordering_proves_nothing():
    csr, ones = family("grid"), np.ones(500)
    good = order, starts, _ = HINTS.ordering(csr, np.inf, Run())
    assert count_negative(csr, 5 * ones, ones, good, Run()) == 0
    for field in ({"order": order // 2}, {"starts": starts // 2}, {"starts": starts[::-1].copy()}):
        assert count_negative(csr, 5 * ones, ones, good._replace(**field), Run()) is None


def test_a_check_that_runs_out_of_time_says_so():
    problem = as_graph(nx.cycle_graph(9000)).csr, np.ones(9000)
    with pytest.raises(OutOfTimeError):
        SecondEigenvalue(1e-7, proved=False).check(problem, HINTS, Run(0))


UNCOMPILED = """
import networkx as nx, numpy as np, cheeger
from cheeger.core.run import Run
from cheeger.linalg.hints import HINTS
from cheeger.proofs import second_eigenvalue as module

csr, ones = cheeger.as_graph(nx.petersen_graph()).csr, np.ones(10)
assert np.allclose(HINTS.solver(csr, ones, Run())(np.ones((10, 3)), 1e-8), 1)
for module.DENSE_ADVANTAGE, module.LARGEST_DENSE, proved in (1, 10, 1), (1e-9, 0, 1), (1, 0, 0):
    assert module.SecondEigenvalue(1.99, proved).check((csr, ones), HINTS, Run()).value > 1.98
"""


def test_each_test_runs_with_the_compiler_off():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", UNCOMPILED], env=environment, check=True)
