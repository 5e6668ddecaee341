"""Solving (L + diag(shift))x = b: factor once, solve often."""

from __future__ import annotations

import sys
from itertools import zip_longest
from numbers import Real
from typing import NamedTuple

import numpy as np

from cheeger.core.errors import InputError, out_of_reach
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.linalg import panels
from cheeger.linalg.conjugate_gradients import ConjugateGradients
from cheeger.linalg.laplacian import as_block, magnified
from cheeger.linalg.locality import local_order
from cheeger.linalg.system import Preconditioner, Preconditioning, System
from cheeger.proofs.definite import ALWAYS_DENSE, LARGEST_DENSE

# What the approximate factor costs, in Jacobi steps: to make, and to solve with.
_FACTORING, _FACTORED_SOLVE = 100, 100

_PATIENCE = {
    Preconditioning.DENSE: 8,
    Preconditioning.BORROWED: 100,
    Preconditioning.CHOLESKY: 3000,
}


class _Setup(NamedTuple):
    """A preconditioner, and the system that it is for: ours, renumbered if there is an `order`."""

    system: System
    order: Indices | None
    preconditioner: Preconditioner


class LaplacianSolver:
    """Solves with L + diag(shift), by its pseudoinverse on components that have no shift.

    It starts with the cheapest preconditioner that may do, and keeps a better one once it has
    needed it. The answers do not depend on the threads. A solver that outlives its `run` may
    be given another.
    """

    def __init__(self, csr: Csr, shift: Floats | None = None, *, run: Run) -> None:
        self.run = run
        self._n = n = len(csr.indptr) - 1
        shift = per_vertex(0.0 if shift is None else shift, n, "shift")
        csr, self._unit = magnified(csr, shift.max(initial=0))
        self.system = System(csr, shift / self._unit, run)
        self._setup = _Setup(self.system, None, self.system.jacobi())
        self._credit = float(_FACTORING)  # Jacobi steps still to waste before factoring pays

    def solve(self, b: Floats, tol: float = 1e-8, start: Floats | None = None) -> Floats:
        """Solve for a vector or an (n, k) block, from `start` if given.

        Each column's residual is at most `tol` of its right-hand side, or else, where floats
        cannot hold such a solution, its error is at most `tol` of it.

        Raises
        ------
        ConvergenceError
            If that accuracy is out of reach; as `OutOfTimeError`, if the run ends.
        """
        tol, block = tolerance(tol), as_block(b, self._n, "b")
        guess = None if start is None else as_block(start, self._n, "start")
        if guess is not None and guess.shape != block.shape:
            raise InputError(f"start has shape {guess.shape}, but b has {block.shape}")
        if self._unit != 1:
            if self._unit * sys.float_info.max < np.abs(block).max(initial=0) < np.inf:
                raise out_of_reach("solve", tol)
            block = block / self._unit
        solution, pacer = np.empty(block.shape), Pacer(self.run)
        pending = panels.panel_slices(block.shape[1]) if block.size else []
        setup = self._first_choice(block.shape[1])

        def attempt(part: slice) -> int | None:
            iteration = ConjugateGradients(setup.system, setup.preconditioner, patience, pacer)
            rows = slice(None) if setup.order is None else setup.order
            x = iteration.solve(
                block[rows, part], None if guess is None else guess[rows, part], tol
            )
            if x is None:
                return None
            solution[rows, part] = x
            return iteration.steps

        while pending:
            kind, setup.system.run = setup.preconditioner.kind, self.run
            patience = _PATIENCE.get(kind, _FACTORED_SOLVE + max(self._credit, 0) / len(pending))
            # One panel tries a doubtful preconditioner before the others spend time on it.
            trial = (
                1 if kind in (Preconditioning.JACOBI, Preconditioning.BORROWED) else len(pending)
            )
            steps = self.run.map(attempt, pending[:trial])
            if None not in steps:
                steps += self.run.map(attempt, pending[trial:])
            self._credit -= sum(max(0, taken - _FACTORED_SOLVE) for taken in steps if taken)
            pending = [part for part, taken in zip_longest(pending, steps) if taken is None]
            if pending and kind is Preconditioning.CHOLESKY:
                raise out_of_reach("solve", tol)
            if pending:
                self._setup = setup = self._factored(setup, pacer)
        return solution.reshape(np.shape(b))

    def updated(self, csr: Csr, shift: Floats | None = None) -> LaplacianSolver:
        """Return a solver for a slightly changed matrix, which uses our factor while that works."""
        solver = LaplacianSolver(csr, shift, run=self.run)
        (old, order, preconditioner), new = self._setup, solver._setup.system
        if preconditioner.kind is not Preconditioning.JACOBI and old.n == new.n > ALWAYS_DENSE:
            new = new if order is None else new.renumbered(order)
            if all(
                map(np.array_equal, (old.floating, old.component), (new.floating, new.component))
            ):
                solver._setup = _Setup(
                    new, order, preconditioner._replace(kind=Preconditioning.BORROWED)
                )
        return solver

    def _first_choice(self, columns: int) -> _Setup:
        system, n = self._setup.system, self._n
        pays = n <= LARGEST_DENSE and n**3 <= 40 * columns * system.work
        if self._setup.preconditioner.kind is Preconditioning.JACOBI and (
            0 < n <= ALWAYS_DENSE or pays
        ):
            self._setup = self._setup._replace(preconditioner=system.dense())
        return self._setup

    def _factored(self, setup: _Setup, pacer: Pacer) -> _Setup:
        system, order, _ = setup
        if order is None and (order := local_order(system.csr)) is not None:
            system = system.renumbered(order)
        return _Setup(system, order, system.cholesky(pacer))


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
