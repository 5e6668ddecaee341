import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import InputError, as_graph
from cheeger.core.run import Pacer, Run
from cheeger.linalg import davidson, eigen, householder
from cheeger.linalg.chebyshev import filter_subspace
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.linalg.laplacian import apply_laplacian
from cheeger.linalg.rayleigh import minimise_quotient
from cheeger.proofs.definite import dense_laplacian
from tests.oracles.linalg import FAMILIES, family, gap_is_at_least
from tests.strategies import graphs


@pytest.fixture(params=["jacobi", "factor"])
def either_preconditioner(request, monkeypatch):
    if request.param == "jacobi":
        monkeypatch.setattr(davidson, "_SMALL", 0)
        monkeypatch.setattr(davidson, "_FILTERED_FROM", 0)


def assert_eigenpairs(csr, masses, pairs):
    values, vectors, converged = pairs
    weighed = masses[:, None] * vectors
    assert converged
    np.testing.assert_allclose(vectors.T @ weighed, np.eye(len(values)), atol=1e-7)
    np.testing.assert_allclose(weighed.sum(axis=0), 0, atol=1e-7)
    np.testing.assert_allclose(apply_laplacian(csr, vectors), weighed * values, atol=1e-6)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("count", [1, 5])
def test_eigenvalues_match_lapack(name, count, either_preconditioner):
    csr = family(name)
    masses = np.random.default_rng(0).uniform(1, 2, len(csr.indptr) - 1) ** (count > 1)
    pairs = lowest_eigenpairs(csr, count, masses, run=Run())
    expected = np.linalg.eigvalsh(dense_laplacian(csr) / np.sqrt(np.outer(masses, masses)))
    np.testing.assert_allclose(pairs.values, expected[1 : count + 1], rtol=1e-7, atol=1e-11)
    assert_eigenpairs(csr, masses, pairs)


@pytest.mark.parametrize("normalized", [False, True])
def test_a_clustered_graph_with_a_tail_needs_no_factor(normalized, monkeypatch):
    monkeypatch.setattr(davidson, "_SMALL", 0)
    monkeypatch.setattr(davidson.System, "cholesky", None)
    graph = nx.planted_partition_graph(3, 120, 0.1, 0.005, seed=0)
    nx.add_path(graph, [0, *range(360, 368)])
    graph = as_graph(graph)
    masses = graph.degrees**normalized
    pairs = lowest_eigenpairs(graph.csr, 1, masses, run=Run())
    expected = np.linalg.eigvalsh(dense_laplacian(graph.csr) / np.sqrt(np.outer(masses, masses)))
    assert pairs.values == pytest.approx(expected[1:2], rel=1e-9)
    assert_eigenpairs(graph.csr, masses, pairs)


def test_every_copy_of_a_repeated_eigenvalue_is_found(either_preconditioner):
    csr = as_graph(nx.hypercube_graph(9)).csr
    np.testing.assert_allclose(lowest_eigenpairs(csr, 11, run=Run()).values, [2] * 9 + [4] * 2)


@pytest.mark.parametrize("name", ["grid", "expander"])
@pytest.mark.parametrize("terminals", [2, 4, 100])
def test_terminals_give_the_spectrum_of_the_schur_complement(
    name, terminals, either_preconditioner
):
    csr, held = family(name), np.random.default_rng(0).permutation(500) < terminals
    matrix = dense_laplacian(csr)
    inner = np.linalg.solve(matrix[~held][:, ~held], matrix[~held][:, held])
    expected = np.linalg.eigvalsh(matrix[held][:, held] - matrix[held][:, ~held] @ inner)[1:4]
    pairs = lowest_eigenpairs(csr, 3, held.astype(float), run=Run())
    np.testing.assert_allclose(pairs.values, expected)
    assert_eigenpairs(csr, held, pairs)


@given(graphs(), st.integers(1, 8), st.booleans(), st.randoms(use_true_random=True))
def test_the_second_eigenvalue_has_eight_digits_at_any_weights(graph, count, dense, random):
    csr, masses = as_graph(graph).csr, np.array([random.choice([0, 1, 1, 7.5]) for _ in graph])
    masses[:2] = 1
    with pytest.MonkeyPatch.context() as patch:
        if not dense:
            patch.setattr(eigen, "_dense", lambda *_: None)
        values = lowest_eigenpairs(csr, count, masses, run=Run()).values
    assert len(values) == min(count, np.count_nonzero(masses) - 1)
    assert gap_is_at_least(csr, masses, values[0] * (1 - 1e-8))
    assert not gap_is_at_least(csr, masses, values[0] * (1 + 1e-8) + 1e-300)


@pytest.mark.parametrize("link", [1e-6, 1e-12, 1e-15])
@pytest.mark.parametrize("size", [5, 130])
def test_a_faint_link_hides_neither_eigenvalue(size, link, either_preconditioner):
    graph = nx.barbell_graph(size, 0)
    graph.edges[size - 1, size]["weight"] = link
    values = lowest_eigenpairs(as_graph(graph).csr, 2, run=Run()).values
    np.testing.assert_allclose(values, [2 * link / size, size], rtol=1e-5)


def test_a_spent_budget_gives_the_best_so_far():
    csr = as_graph(nx.grid_2d_graph(130, 130)).csr
    values, vectors, converged = lowest_eigenpairs(csr, 2, run=Run(0))
    assert not converged
    assert (values >= 2 - 2 * np.cos(np.pi / 130)).all()
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1)


@pytest.mark.parametrize("count", [40, 2000])
def test_a_spent_budget_stops_a_search_for_many(count):
    values, vectors, converged = lowest_eigenpairs(
        as_graph(nx.cycle_graph(2100)).csr, count, run=Run(0)
    )
    assert not converged
    assert vectors.shape == (2100, count)
    assert (values >= 2 - 2 * np.cos(2 * np.pi / 2100)).all()


def test_an_eigenvector_found_twice_is_no_convergence():
    graph = nx.Graph()
    graph.add_weighted_edges_from([(0, 1, 1), (1, 2, 1e150), (1, 3, 1), (1, 4, 1e150)])
    values, _, converged = lowest_eigenpairs(as_graph(graph).csr, 4, run=Run())
    assert not converged or values[2] > 1e149


def test_masses_of_any_range_give_as_many_vectors_as_asked():
    csr, masses = as_graph(nx.path_graph(5)).csr, np.array([1e150, 1e150, 1e-300, 1e-300, 1e-300])
    assert np.isfinite(lowest_eigenpairs(csr, 4, masses, run=Run()).vectors).sum() == 20


def test_too_many_eigenvectors_are_refused():
    with pytest.raises(InputError, match="at most 12,500"):
        lowest_eigenpairs(as_graph(nx.empty_graph(20_000)).csr, 13_000, run=Run())


def test_an_eigenvalue_may_repeat_across_blocks(monkeypatch):
    monkeypatch.setattr(davidson, "_WIDEST_BLOCK", 4)
    csr = as_graph(nx.hypercube_graph(9)).csr
    pairs = lowest_eigenpairs(csr, 14, run=Run())
    np.testing.assert_allclose(pairs.values, [2] * 9 + [4] * 5)
    assert_eigenpairs(csr, np.ones(512), pairs)


@given(graphs(min_size=2), st.integers(1, 5), st.integers(1, 9))
def test_the_reduction_in_steps_agrees_with_lapack(graph, panel, count):
    matrix, count = dense_laplacian(as_graph(graph).csr), min(count, len(graph))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(householder, "_ONE_CALL", 0)
        patch.setattr(householder, "_PANEL", panel)
        values, vectors = householder.least_dense_eigenpairs(matrix.copy(), count, Run())
    error = 1e-12 * matrix.max()
    np.testing.assert_allclose(values, np.linalg.eigvalsh(matrix)[:count], atol=error)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=error)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(count), atol=1e-12)


@pytest.mark.parametrize("tol", [1e-2, 1e-6])
def test_a_weakly_tied_vertex_does_not_hide_a_lower_smooth_eigenvector(tol):
    n = 30_000
    graph = nx.path_graph(n)
    graph.add_edge(n // 2, n, weight=1e-6)
    values = lowest_eigenpairs(as_graph(graph).csr, 1, tol=tol, run=Run()).values
    np.testing.assert_allclose(values, 2 - 2 * np.cos(np.pi / n), rtol=1e-3)


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("count", [2, 4])
def test_a_few_clusters_need_only_the_filter(count, normalized):
    graph = as_graph(nx.planted_partition_graph(5, 80, 0.2, 0.002, seed=0))
    masses, run = graph.degrees**normalized, Run()
    system = davidson.System(graph.csr, np.zeros(400), run)
    rows, converged = filter_subspace(system, masses, np.zeros((count, 400)), 1e-8, 50, Pacer(run))
    expected = np.linalg.eigvalsh(dense_laplacian(graph.csr) / np.sqrt(np.outer(masses, masses)))
    assert_eigenpairs(graph.csr, masses, (expected[1 : count + 1], rows.T, converged))


def test_the_filter_gives_up_on_a_narrow_gap():
    run = Run()
    system = davidson.System(as_graph(nx.cycle_graph(2000)).csr, np.zeros(2000), run)
    assert not filter_subspace(system, np.ones(2000), np.zeros((3, 2000)), 1e-2, 150, Pacer(run))[1]


@pytest.mark.parametrize("share", [1e-4, 1e-5])
def test_descent_with_a_loose_tolerance_leaves_a_higher_eigenvector(share):
    graph = nx.planted_partition_graph(2, 150, 0.1, 0.0005, seed=0)
    nx.add_path(graph, [0, 300])
    csr, run = as_graph(graph).csr, Run()
    values, vectors = np.linalg.eigh(dense_laplacian(csr))
    x = vectors[:, 2] + share * vectors[:, 1]
    system = davidson.System(csr, np.zeros(301), run)
    assert minimise_quotient(system, np.ones(301), x, 1e-3, Pacer(run))
    assert x @ apply_laplacian(csr, x) / (x @ x) == pytest.approx(values[1], rel=1e-5)


def test_eigenvalues_far_apart_converge_from_every_start():
    graph = nx.gnp_random_graph(390, 0.04, seed=0)
    graph.add_weighted_edges_from([(0, 390, 1e-5), (390, 391, 1)])
    nx.add_path(graph, [1, *range(392, 399)])
    nx.add_path(graph, [2, *range(399, 404)])
    csr = as_graph(graph).csr
    expected = np.linalg.eigvalsh(dense_laplacian(csr))[1:7]
    for seed in range(6):
        pairs = lowest_eigenpairs(csr, 6, run=Run(seed=seed))
        assert pairs.converged
        np.testing.assert_allclose(pairs.values, expected, rtol=1e-6)
