"""Solving (L + diag(shift))x = b: factor once, solve often."""

from __future__ import annotations

from numbers import Real

import numpy as np

from cheeger.core.errors import InputError, whole_number
from cheeger.core.tasks import run_tasks, thread_count
from cheeger.core.types import Csr, Floats
from cheeger.linalg import lanes
from cheeger.linalg.gradients import Iteration
from cheeger.linalg.laplacian import as_block
from cheeger.linalg.pacing import Pacer, out_of_reach
from cheeger.linalg.system import Kind, Preconditioner, System

_ALWAYS_DENSE, _NEVER_DENSE = 150, 2500

# What the approximate factor costs, in Jacobi steps: to make, and to solve with.
_FACTORING, _FACTORED_SOLVE = 200, 120

_PATIENCE = {Kind.DENSE: 8, Kind.BORROWED: 100, Kind.CHOLESKY: 3000}


class LaplacianSolver:
    """Solves with L + diag(shift), by its pseudoinverse on components that have no shift.

    It starts with the cheapest preconditioner that may do, and keeps a better one once it has
    needed it. The answers do not depend on `threads`.
    """

    def __init__(
        self, csr: Csr, shift: Floats | None = None, *, seed: int = 0, threads: int | None = None
    ) -> None:
        n = len(csr.indptr) - 1
        self._system = System(csr, np.zeros(n) if shift is None else per_vertex(shift, n, "shift"))
        self._seed, self._threads = whole_number(seed, "seed"), thread_count(threads)
        self._preconditioner: Preconditioner | None = None
        self._credit = float(_FACTORING)  # Jacobi steps still to waste before factoring pays

    def solve(self, b: Floats, tol: float = 1e-8, start: Floats | None = None) -> Floats:
        """Solve for a vector or an (n, k) block, from `start` if given.

        Each column's residual is at most `tol` of its right-hand side, or else, where floats
        cannot hold such a solution, its error is at most `tol` of it.

        Raises
        ------
        ConvergenceError
            If that accuracy is out of reach; as `OutOfTimeError`, if an enclosing budget ends.
        """
        tol, block = tolerance(tol), as_block(b, self._system.n, "b")
        guess = None if start is None else as_block(start, len(block), "start")
        if guess is not None and guess.shape != block.shape:
            raise InputError(f"start has shape {np.shape(start)}, but b has {np.shape(b)}")
        solution = np.empty(block.shape)
        pending = lanes.panel_slices(block.shape[1]) if block.size else []
        preconditioner, pacer = self._first_choice(block.shape[1]), Pacer()

        def attempt(part: slice) -> int | None:
            iteration = Iteration(self._system, preconditioner, patience, pacer)
            x = self._solve_panel(
                iteration, block[:, part], None if guess is None else guess[:, part], tol
            )
            if x is None:
                return None
            solution[:, part] = x
            return iteration.steps

        while pending:
            jacobi_patience = _FACTORED_SOLVE + max(self._credit, 0) / len(pending)
            patience = _PATIENCE.get(preconditioner.kind, jacobi_patience)
            # One panel tries a doubtful preconditioner before the others spend time on it.
            trial = 1 if preconditioner.kind in (Kind.JACOBI, Kind.BORROWED) else len(pending)
            steps = run_tasks(attempt, pending[:trial], self._threads)
            if None not in steps:
                steps += run_tasks(attempt, pending[trial:], self._threads)
            self._credit -= sum(max(0, taken - _FACTORED_SOLVE) for taken in steps if taken)
            pending = [part for i, part in enumerate(pending) if steps[i : i + 1] in ([], [None])]
            if pending:
                preconditioner = self._better_than(preconditioner, tol)
        return solution.reshape(np.shape(b))

    def updated(self, csr: Csr, shift: Floats | None = None) -> LaplacianSolver:
        """Return a solver for a slightly changed matrix, which uses our factor while that works."""
        solver = LaplacianSolver(csr, shift, seed=self._seed, threads=self._threads)
        old, new = self._system, solver._system
        if (
            self._preconditioner is not None
            and self._preconditioner.kind is not Kind.JACOBI
            and old.n == new.n > _ALWAYS_DENSE
            and np.array_equal(old.floating, new.floating)
            and np.array_equal(old.component, new.component)
        ):
            solver._preconditioner = self._preconditioner._replace(kind=Kind.BORROWED)
        return solver

    def _first_choice(self, columns: int) -> Preconditioner:
        system, kept = self._system, self._preconditioner
        if kept is None or kept.kind is Kind.JACOBI:
            pays = system.n <= _NEVER_DENSE and system.n**3 <= 40 * columns * system.work
            if system.n > 0 and (system.n <= _ALWAYS_DENSE or pays):
                kept = system.dense()
        self._preconditioner = kept = kept or system.jacobi()
        return kept

    def _better_than(self, failed: Preconditioner, tol: float) -> Preconditioner:
        if failed.kind is Kind.CHOLESKY:
            raise out_of_reach("solve", tol)
        self._preconditioner = better = self._system.cholesky(self._seed, Pacer())
        return better

    def _solve_panel(
        self, iteration: Iteration, block: Floats, guess: Floats | None, tol: float
    ) -> Floats | None:
        b = lanes.to_panel(block)
        x = np.zeros_like(b) if guess is None else lanes.to_panel(guess)
        # Powers of two bring each column near 1 exactly, so that its square cannot overflow.
        largest = np.abs(b).max(axis=0)
        if not (np.isfinite(largest).all() and np.isfinite(x).all()):
            raise InputError("b and start must be finite")
        scale = np.ldexp(1.0, -np.frexp(largest)[1].clip(-1000, 1000))
        b *= scale
        self._system.centre(b)
        self._system.centre(b)  # the first pass leaves rounding error of the mean's size
        with np.errstate(all="ignore"):
            if guess is not None:
                x *= scale * b.any(axis=0)
                self._system.centre(x)
            if not iteration.improve(b, x, tol):
                return None
            x /= scale
        return lanes.columns_of(x, block.shape[1]) if np.isfinite(x).all() else None


def per_vertex(values: Floats | float, n: int, name: str) -> Floats:
    """Return a fresh array of n finite numbers of at least 0, from so many or from one."""
    try:
        array = np.broadcast_to(np.asarray(values, np.float64), n).copy()
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number, or one for each of {n:,} vertices") from None
    if not (np.isfinite(array).all() and (array >= 0).all()):
        raise InputError(f"{name} must be finite and at least 0")
    return array


def tolerance(tol: object) -> float:
    """Return `tol` as a number between 0 and 1."""
    if not (isinstance(tol, Real) and 0 < float(tol) < 1):
        raise InputError(f"tol must be above 0 and below 1, not {tol!r}")
    return float(tol)
