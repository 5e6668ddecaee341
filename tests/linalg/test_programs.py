import os
import signal
import threading
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from cheeger.core.run import Run
from cheeger.linalg import programs
from cheeger.linalg.programs import LinearProgram, SolverStatus, solve_conic
from cheeger.proofs.duality import checked_dual_bound
from tests.oracles.linalg import exact

RANDOM = st.integers(0, 2**32).map(np.random.default_rng)


def largest_eigenvalue_program(n):
    """Minimise t such that tI − A is positive semidefinite."""
    half = np.random.default_rng(0).standard_normal((n, n))
    matrix, (columns, rows) = half + half.T, np.triu_indices(n)
    b = -matrix[rows, columns] * np.where(rows == columns, 1, np.sqrt(2))
    program = -(rows == columns).astype(float)[:, None], b, np.ones(1), {"s": [n]}
    return program, np.linalg.eigvalsh(matrix)[-1]


def packing_program(n):
    random = np.random.default_rng(0)
    program = LinearProgram(-random.random(n), 0, 1)
    program.add_rows(sp.random_array((n, n), density=10 / n, random_state=random), upper=1)
    return program


@pytest.fixture
def ctrl_c():
    timer = threading.Timer(0.15, os.kill, (os.getpid(), signal.SIGINT))
    yield timer.start
    timer.cancel()


@pytest.mark.parametrize("slice_work", [1e8, 1])
def test_a_semidefinite_program_is_solved_in_slices_and_warm_started(
    slice_work, monkeypatch, capfd
):
    monkeypatch.setattr(programs, "_SLICE_WORK", slice_work)
    program, value = largest_eigenvalue_program(12)
    cold = solve_conic(*program, tol=1e-7, run=Run())
    warm = solve_conic(*program, tol=1e-6, start=cold, run=Run())
    assert cold.status is warm.status is SolverStatus.OPTIMAL
    assert cold.value == pytest.approx(value) == -program[1] @ cold.y
    assert warm.iterations < cold.iterations / 2
    assert capfd.readouterr() == ("", "")


def test_an_infeasible_cone_program_says_so():
    found = solve_conic(
        np.array([[1.0], [-1]]), np.array([0.0, -1]), np.ones(1), {"l": 2}, run=Run()
    )
    assert found.status is SolverStatus.INFEASIBLE
    assert np.isfinite(found.x).all()


def test_the_budget_ends_either_solver():
    found = solve_conic(*largest_eigenvalue_program(60)[0], tol=1e-30, run=Run(0.05))
    assert found.status is SolverStatus.STOPPED
    assert np.isfinite(found.y).all()
    program = packing_program(300)
    stopped, solved = program.solve(Run(0)), program.solve(Run())
    assert (stopped.status, solved.status) == (SolverStatus.STOPPED, SolverStatus.OPTIMAL)
    assert program.bound(stopped.duals) <= solved.value


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_in_scs_ends_the_whole_run(threads, ctrl_c):
    program = largest_eigenvalue_program(60)[0]
    solve_conic(*program, max_iterations=1, run=Run())
    with Run(20, threads=threads) as run:
        ctrl_c()
        found = run.map(lambda _: solve_conic(*program, tol=1e-30, run=run.share()), range(2))
    assert run.interrupted
    assert all(
        point.status is SolverStatus.STOPPED and np.isfinite(point.y).all() for point in found
    )
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


def test_ctrl_c_in_highs_ends_the_run(ctrl_c):
    program = packing_program(6000)
    with Run(20) as run:
        ctrl_c()
        assert program.solve(run).status is SolverStatus.STOPPED
    assert run.interrupted


@given(RANDOM)
def test_a_changing_program_matches_fresh_solves(random):
    program = LinearProgram(random.standard_normal(4), -1, 2)
    for _ in range(4):
        program.add_rows(random.integers(-2, 3, (2, 4)), -3 * random.random(2), random.random(2))
        program.set_bounds(random.permutation(4)[:2], random.choice([-1, 1]), 1)
        program.remove_rows(np.flatnonzero(random.random(len(program.row_lower)) < 0.2))
        found, rows = program.solve(Run()), program.matrix.toarray()
        fresh = linprog(
            program.cost,
            np.vstack([rows, -rows]),
            np.append(program.row_upper, -program.row_lower),
            bounds=np.column_stack([program.lower, program.upper]),
        )
        if fresh.success:
            assert found.value == pytest.approx(fresh.fun) == program.bound(found.duals)
        else:
            assert found.status is SolverStatus.INFEASIBLE
            assert program.bound(found.duals) > 1e3


@given(RANDOM)
def test_any_duals_give_a_true_bound(random):
    def wide(*shape):
        return random.standard_normal(shape) * 10.0 ** random.integers(-8, 9, shape)

    cost, matrix, limits, duals = wide(3), wide(2, 3), wide(2), wide(2)
    lower, upper = np.sort(wide(2, 3), axis=0)
    bound = checked_dual_bound(cost, matrix, limits, np.inf, lower, upper, duals)
    y = exact(np.maximum(duals, 0))
    corners = exact(list(product(*zip(lower, upper, strict=True))))
    assert Fraction(bound) <= min(corners @ (exact(cost) - y @ exact(matrix))) + y @ exact(limits)


def test_useless_duals_and_boxes_give_weak_bounds():
    rows, cost = np.ones((1, 1)), np.ones(1)
    assert -1e-9 < checked_dual_bound(cost, rows, 0.5, 1, 0, 1, np.array([np.nan])) <= 0
    assert checked_dual_bound(cost, rows, 0.5, 1, -np.inf, 1, np.ones(1)) == -np.inf
