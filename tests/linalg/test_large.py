"""What only large graphs reach: renumbering, threads within one vector, and a growing factor."""

import networkx as nx
import numpy as np
import pytest

from cheeger import as_graph
from cheeger.core.adjacency import induced
from cheeger.core.run import Pacer, Run
from cheeger.linalg import locality, system
from cheeger.linalg.approximate_cholesky import approximate_cholesky
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.linalg.laplacian import apply_laplacian
from cheeger.linalg.solver import LaplacianSolver
from cheeger.proofs.definite import dense_laplacian
from tests.oracles.linalg import family


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(locality, "_SMALLEST", 0)
    monkeypatch.setattr(locality, "_NEAR", 16)
    monkeypatch.setattr(system, "_WORK_OF_A_PART", 500)


def shuffled(name):
    csr = family(name)
    return induced(csr, np.random.default_rng(0).permutation(len(csr.indptr) - 1).astype(np.int32))


@pytest.mark.parametrize("name", ["weighted grid", "pieces"])
def test_a_renumbered_solve_is_right_at_any_thread_count(name):
    csr = shuffled(name)
    n = len(csr.indptr) - 1
    shift, b = 1.0 * (np.arange(n) == 7), apply_laplacian(csr, np.arange(n))
    one, three = (LaplacianSolver(csr, shift, run=Run(threads=threads)) for threads in (1, 3))
    x = one.solve(b, 1e-10)
    assert np.array_equal(x, three.solve(b, 1e-10))
    np.testing.assert_allclose(apply_laplacian(csr, x) + shift * x, b, atol=1e-3)
    x = one.updated(csr, 2 * shift).solve(b, 1e-10, start=x)
    np.testing.assert_allclose(apply_laplacian(csr, x) + 2 * shift * x, b, atol=1e-3)


@pytest.mark.parametrize("name", ["weighted grid", "pieces"])
def test_renumbered_eigenvectors_are_right_at_any_thread_count(name):
    csr = shuffled(name)
    one, three = (lowest_eigenpairs(csr, 4, run=Run(threads=threads)) for threads in (1, 3))
    assert np.array_equal(one.vectors, three.vectors)
    matrix = dense_laplacian(csr)
    np.testing.assert_allclose(one.values, np.linalg.eigvalsh(matrix)[1:5], atol=1e-11)
    np.testing.assert_allclose(matrix @ one.vectors, one.vectors * one.values, atol=1e-7)


def test_the_approximate_factor_is_right_on_average():
    csr, shift = as_graph(nx.wheel_graph(7)).csr, np.arange(7) / 7
    mean = np.zeros((7, 7))
    for seed in range(500):
        factor = approximate_cholesky(csr, shift, Pacer(Run(seed=seed)))
        for step, (start, stop) in enumerate(zip(factor.starts, factor.starts[1:], strict=False)):
            column = 1.0 * (np.arange(7) == factor.order[step])
            column[factor.heirs[start:stop]] = -factor.shares[start:stop]
            mean += np.outer(column, column) / factor.inverse_pivots[step] / 500
    np.testing.assert_allclose(mean, dense_laplacian(csr) + np.diag(shift), atol=0.05)
