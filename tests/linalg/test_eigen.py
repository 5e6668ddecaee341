import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import ConvergenceError, as_graph
from cheeger.core.run import Run
from cheeger.linalg import davidson, eigen
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.linalg.laplacian import apply_laplacian, dense_laplacian
from tests.oracles.linalg import FAMILIES, family, gap_is_at_least
from tests.strategies import graphs


@pytest.fixture(params=["jacobi", "factor"])
def either_preconditioner(request, monkeypatch):
    if request.param == "jacobi":
        monkeypatch.setattr(davidson, "_SMALL", 0)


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
    pairs = lowest_eigenpairs(csr, count, masses)
    expected = np.linalg.eigvalsh(dense_laplacian(csr) / np.sqrt(np.outer(masses, masses)))
    np.testing.assert_allclose(pairs.values, expected[1 : count + 1], rtol=1e-7, atol=1e-11)
    assert_eigenpairs(csr, masses, pairs)


def test_every_copy_of_a_repeated_eigenvalue_is_found(either_preconditioner):
    csr = as_graph(nx.hypercube_graph(9)).csr
    np.testing.assert_allclose(lowest_eigenpairs(csr, 11).values, [2] * 9 + [4] * 2)


@pytest.mark.parametrize("name", ["grid", "expander"])
@pytest.mark.parametrize("terminals", [2, 4, 100])
def test_terminals_give_the_spectrum_of_the_schur_complement(
    name, terminals, either_preconditioner
):
    csr, held = family(name), np.random.default_rng(0).permutation(500) < terminals
    matrix = dense_laplacian(csr)
    inner = np.linalg.solve(matrix[~held][:, ~held], matrix[~held][:, held])
    expected = np.linalg.eigvalsh(matrix[held][:, held] - matrix[held][:, ~held] @ inner)[1:4]
    pairs = lowest_eigenpairs(csr, 3, held.astype(float))
    np.testing.assert_allclose(pairs.values, expected)
    assert_eigenpairs(csr, held, pairs)


@given(graphs(), st.integers(1, 8), st.booleans(), st.randoms(use_true_random=True))
def test_the_second_eigenvalue_has_eight_digits_at_any_weights(graph, count, dense, random):
    csr, masses = as_graph(graph).csr, np.array([random.choice([0, 1, 1, 7.5]) for _ in graph])
    masses[:2] = 1
    with pytest.MonkeyPatch.context() as patch:
        if not dense:
            patch.setattr(eigen, "_dense", lambda *_: None)
        values = lowest_eigenpairs(csr, count, masses).values
    assert len(values) == min(count, np.count_nonzero(masses) - 1)
    assert gap_is_at_least(csr, masses, values[0] * (1 - 1e-8))
    assert not gap_is_at_least(csr, masses, values[0] * (1 + 1e-8) + 1e-300)


@pytest.mark.parametrize("link", [1e-6, 1e-12, 1e-15])
@pytest.mark.parametrize("size", [5, 130])
def test_a_faint_link_hides_neither_eigenvalue(size, link, either_preconditioner):
    graph = nx.barbell_graph(size, 0)
    graph.edges[size - 1, size]["weight"] = link
    values = lowest_eigenpairs(as_graph(graph).csr, 2).values
    np.testing.assert_allclose(values, [2 * link / size, size], rtol=1e-5)


def test_a_spent_budget_gives_the_best_so_far_or_raises():
    csr = as_graph(nx.grid_2d_graph(130, 130)).csr
    values, vectors, converged = lowest_eigenpairs(csr, 2, run=Run(0))
    assert not converged
    assert (values >= 2 - 2 * np.cos(np.pi / 130)).all()
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1)
    with Run(0), pytest.raises(ConvergenceError):
        lowest_eigenpairs(csr, 2)


@pytest.mark.parametrize("tol", [1e-2, 1e-6])
def test_a_weakly_tied_vertex_does_not_hide_a_lower_smooth_eigenvector(tol):
    n = 30_000
    graph = nx.path_graph(n)
    graph.add_edge(n // 2, n, weight=1e-6)
    values = lowest_eigenpairs(as_graph(graph).csr, 1, tol=tol).values
    np.testing.assert_allclose(values, 2 - 2 * np.cos(np.pi / n), rtol=1e-3)
