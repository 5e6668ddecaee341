import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import ConvergenceError, InputError, as_graph
from cheeger.core.errors import OutOfTimeError
from cheeger.core.run import Pacer, Run
from cheeger.linalg import solver as solver_module
from cheeger.linalg.conjugate_gradients import refined
from cheeger.linalg.laplacian import apply_laplacian
from cheeger.linalg.solver import LaplacianSolver
from cheeger.linalg.system import Preconditioning, System
from cheeger.proofs.definite import dense_laplacian
from tests.oracles.linalg import FAMILIES, exact_solve, family, weighted
from tests.strategies import graphs


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape)


@pytest.fixture
def factorings(monkeypatch):
    made, cholesky = [], System.cholesky
    monkeypatch.setattr(System, "cholesky", lambda *given: made.append(1) or cholesky(*given))
    return made


@given(graphs(), st.sampled_from([(), (0,), (1,), (2,), (9,), (19,)]))
def test_the_laplacian_is_that_of_networkx(graph, columns):
    csr, x = as_graph(graph).csr, noise(len(graph), *columns)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    expected = nx.laplacian_matrix(graph).toarray()
    np.testing.assert_allclose(dense_laplacian(csr), expected)
    for layout in (x, np.asfortranarray(x), x[::-1].copy()[::-1]):
        np.testing.assert_allclose(apply_laplacian(csr, layout), expected @ x, atol=1e-8)


@given(graphs(min_size=1), st.sampled_from([0, 0.3, 1]), st.booleans())
def test_small_systems_match_exact_arithmetic(graph, shifted, dense):
    csr, n = as_graph(graph).csr, len(graph)
    b, shift = noise(n), 0.25 * (np.random.default_rng(1).random(n) < shifted)
    with pytest.MonkeyPatch.context() as patch:
        if not dense:
            patch.setattr(solver_module, "ALWAYS_DENSE", 0)
            patch.setattr(solver_module, "LARGEST_DENSE", 0)
        x = LaplacianSolver(csr, shift, run=Run()).solve(b, 1e-12)
    expected = exact_solve(csr, b, shift).astype(float)
    assert np.linalg.norm(x - expected) <= 1e-6 * np.linalg.norm(expected)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("shifted", [0, 1, 1000])
def test_blocks_and_vectors_meet_the_tolerance(name, shifted):
    csr = family(name)
    n = len(csr.indptr) - 1
    shift, b = 0.01 * (np.arange(n) < shifted), noise(n, 9) * np.logspace(-8, 8, 9)
    b[:, 4] = 0
    matrix = dense_laplacian(csr) + np.diag(shift)
    expected = np.linalg.pinv(matrix, 1e-12, hermitian=True) @ b
    x = LaplacianSolver(csr, shift, run=Run()).solve(b, 1e-9)
    assert (
        np.linalg.norm(matrix @ (x - expected), axis=0) <= 2e-9 * np.linalg.norm(b, axis=0)
    ).all()
    assert (np.linalg.norm(x - expected, axis=0) <= 1e-6 * np.linalg.norm(expected, axis=0)).all()


@pytest.mark.parametrize("decades", [12, 16])
@pytest.mark.parametrize("n", [40, 2000])
def test_weights_of_any_range_keep_their_accuracy(n, decades):
    path = weighted(nx.path_graph(n), decades)
    b = np.zeros(n)
    b[[0, -1]] = -1, 1
    expected = np.cumsum([0] + [1 / weight for *_, weight in path.edges(data="weight")])
    x = LaplacianSolver(as_graph(path).csr, run=Run()).solve(b)
    np.testing.assert_allclose(x - x[0], expected, atol=1e-8 * expected[-1])


@pytest.mark.parametrize("size", [1e-250, 1e250])
def test_the_size_of_b_does_not_matter(size):
    solver, b = LaplacianSolver(family("expander"), run=Run()), noise(500)
    np.testing.assert_allclose(solver.solve(b * size) / size, solver.solve(b), atol=1e-7)


def test_a_constant_right_hand_side_gives_zero():
    assert np.abs(LaplacianSolver(family("grid"), run=Run()).solve(np.full(500, 0.1))).max() < 1e-25


def test_the_thread_count_changes_nothing():
    csr, b = as_graph(nx.grid_2d_graph(60, 60)).csr, noise(3600, 40)
    one, three = (LaplacianSolver(csr, run=Run(threads=threads)).solve(b) for threads in (1, 3))
    assert np.array_equal(one, three)


def test_an_expander_is_never_factored(factorings):
    LaplacianSolver(family("expander"), run=Run()).solve(noise(500))
    assert not factorings


def test_one_factor_serves_later_solves_and_a_slightly_changed_matrix(factorings):
    csr, b = family("weighted grid"), noise(500)
    solver = LaplacianSolver(csr, run=Run())
    x = solver.solve(b)
    np.testing.assert_allclose(solver.solve(b, 1e-6, start=x), x, atol=1e-12)
    changed = csr._replace(weights=csr.weights * 1.5)
    np.testing.assert_allclose(solver.updated(changed).solve(b, start=x), x / 1.5, atol=1e-6)
    assert len(factorings) == 1


@pytest.mark.parametrize("name", ["path", "expander", "pieces"])
def test_an_update_to_any_matrix_is_still_right(name):
    solver, csr = LaplacianSolver(family("weighted grid"), run=Run()), family(name)
    solver.solve(noise(500))
    b = apply_laplacian(csr, noise(len(csr.indptr) - 1))
    np.testing.assert_allclose(apply_laplacian(csr, solver.updated(csr).solve(b)), b, atol=1e-6)


def test_the_approximate_factor_is_exact_on_a_tree():
    csr = as_graph(weighted(nx.random_labeled_tree(200, seed=0), 2)).csr
    shift, b, x = np.linspace(0, 1, 200), noise(200), np.empty(200)
    System(csr, shift, Run()).cholesky(Pacer(Run())).apply(b, x, np.empty(1))
    np.testing.assert_allclose(apply_laplacian(csr, x) + shift * x, b, atol=1e-12)


def test_a_solve_that_does_not_converge_raises(monkeypatch):
    monkeypatch.setitem(solver_module._PATIENCE, Preconditioning.CHOLESKY, 2)
    with pytest.raises(ConvergenceError, match="tolerance 1e-08"):
        LaplacianSolver(family("weighted grid"), run=Run()).solve(noise(500))


def test_a_solution_beyond_floats_raises():
    with pytest.raises(ConvergenceError):
        LaplacianSolver(family("path"), run=Run()).solve(np.linspace(-1e307, 1e307, 500))


def test_a_spent_budget_stops_a_long_solve_but_not_a_short_one():
    assert LaplacianSolver(family("grid"), run=Run(0)).solve(noise(500)).any()
    solver = LaplacianSolver(as_graph(nx.grid_2d_graph(130, 130)).csr, run=Run(0))
    with pytest.raises(OutOfTimeError):
        solver.solve(noise(130**2, 16))
    solver.run = Run()
    assert solver.solve(noise(130**2, 16)).any()


def test_many_short_solves_add_up_against_the_budget():
    with pytest.raises(OutOfTimeError):
        LaplacianSolver(as_graph(nx.path_graph(3000)).csr, run=Run(0)).solve(noise(3000, 2000))


def test_a_near_start_is_refined_or_given_up():
    csr, shift, b = family("expander"), np.ones(500), noise(500, 2)
    x = np.linalg.solve(dense_laplacian(csr) + np.eye(500), b)
    np.testing.assert_allclose(refined(csr, shift, b, x + 0.01 * b, 1e-10), x, atol=1e-9)
    assert refined(family("path"), 1e-9 * shift, b, x, 1e-10) is None
    assert refined(csr, shift, b * np.nan, x, 1e-10) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"b": np.zeros(3)}, "one row for each of 500"),
        ({"b": np.full(500, np.nan)}, "finite"),
        ({"b": np.zeros(500), "tol": 0}, "tol must be"),
        ({"b": np.zeros(500), "start": np.zeros((500, 2))}, "start has shape"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        LaplacianSolver(family("path"), run=Run()).solve(**options)
