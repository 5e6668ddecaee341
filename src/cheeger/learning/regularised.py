"""The one system behind both learning tasks, (S + μL)β = Sy, and how far its answer can be off."""

from typing import NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.rounding import power_of_two
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats
from cheeger.learning.rescaling import solve_weakly_tied
from cheeger.linalg.conjugate_gradients import refined
from cheeger.linalg.solver import LaplacianSolver, tolerance
from cheeger.proofs.stability import RegularisedSystem

STRONGEST = 1e100  # times any weight, it is still a float

_PAUSE = 20
_RIGID = 1e15  # times the pull of a value: a heavier edge changes no answer, and stalls the solve


class _Solved(NamedTuple):
    system: RegularisedSystem
    tol: float
    unit: float
    beta: Floats


class Regulariser:
    """Solves one task again and again, each time from its last factor and its last solution."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._last: _Solved | None = None
        self._bounded: tuple[Floats, float, float] | None = None
        self._solver: LaplacianSolver | None = None
        self._pause = 0  # solves still to go before refining is tried again

    def solve(
        self, system: RegularisedSystem, tol: float, epsilon: float = 0.0
    ) -> tuple[Floats, float | None]:
        """Return β, and the stability bound for a graph that is within `epsilon` of the full one.

        The caller must change none of the arrays afterwards.
        """
        beta = self.solution(system, tol)
        if beta is system.y or not epsilon < 1:
            return beta, 0.0 if beta is system.y else None
        if self._bounded is None or self._bounded[0] is not beta or self._bounded[1] != epsilon:
            # With no error to hide in, leave room for a check that adds in another order.
            bound = float(system.error(beta, epsilon).value) * (1 if epsilon else 2)
            self._bounded = beta, epsilon, bound
        return beta, self._bounded[2]

    def solution(self, system: RegularisedSystem, tol: float) -> Floats:
        """Return β alone."""
        (csr, observed, y, penalty), last, tol = system, self._last, tolerance(tol)
        if penalty == 0 or not y.size:
            return y
        if not 1e-200 < penalty < STRONGEST:
            raise InputError("the strength must be between 1e-200 and 1e100")
        if (
            last is not None
            and last.system.csr is csr  # as after the deletion of an edge that was not kept
            and (last.system.penalty, last.tol) == (penalty, tol)
            and np.array_equal(last.system.observed, observed)
            and np.array_equal(last.system.y, y)
        ):
            return last.beta
        unit = power_of_two(max(float(abs(y).max()), 1e-300))  # so nothing overflows or vanishes
        start = None
        if last is not None and last.beta.shape[1] == y.shape[1] and last.unit < 1000 * unit:
            start = np.zeros_like(y)
            start[: len(last.beta)] = last.beta[: len(y)] / unit
        beta = self._solution(csr, observed / penalty, y / unit / penalty, start, tol)
        if np.diff(csr.indptr)[~observed].any():
            solve_weakly_tied(csr, observed, 1 / penalty, beta, tol, self.run)
        beta *= unit
        self._last = _Solved(system, tol, unit, beta)
        return beta

    def _solution(
        self, csr: Csr, shift: Floats, b: Floats, start: Floats | None, tol: float
    ) -> Floats:
        if self._pause:
            self._pause -= 1
        elif start is not None:
            if (beta := refined(csr, shift, b, start, tol)) is not None:
                return beta
            self._pause = _PAUSE
        if csr.weights.max(initial=0) > (rigid := _RIGID * shift.max()) > 0:
            csr = csr._replace(weights=np.minimum(csr.weights, rigid))
        if self._solver is None:
            self._solver = LaplacianSolver(csr, shift, run=self.run)
        else:
            self._solver = self._solver.updated(csr, shift)
        return self._solver.solve(b, tol, start)
