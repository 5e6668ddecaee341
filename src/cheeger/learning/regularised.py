"""The one system behind both learning tasks, (S + μL)β = Sy, and how far its answer can be off."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.result import Guarantee
from cheeger.core.rounding import EPSILON, power_of_two
from cheeger.core.types import Csr, Floats, Indices, Label, Mask
from cheeger.learning.faint import settle_faint
from cheeger.learning.refinement import refined
from cheeger.linalg.laplacian import apply_laplacian
from cheeger.linalg.solver import LaplacianSolver, tolerance

_PAUSE = 20
_RIGID = 1e15  # times the pull of a value: a heavier edge changes no answer, and stalls the solve


class Domain(NamedTuple):
    """A graph to learn on, which is within `epsilon` of the one that the user means.

    ``labels[i]`` is vertex ``places[i]`` of `csr`, and `place` finds the vertex of any label.
    """

    csr: Csr
    labels: tuple[Label, ...]
    places: Indices
    place: Callable[[Label], int]
    epsilon: float = 0.0
    guarantee: Guarantee = Guarantee.PROVED

    @property
    def n(self) -> int:
        """The number of vertices of `csr`, which may include isolated ones with no label."""
        return len(self.csr.indptr) - 1


class _Solved(NamedTuple):
    csr: Csr
    settings: tuple[float, ...]
    observed: Mask
    y: Floats
    unit: float
    beta: Floats
    bound: float | None


class Regulariser:
    """Solves one task again and again, each time from its last factor and its last solution."""

    def __init__(self, threads: int | None = None) -> None:
        self._threads = threads
        self._last: _Solved | None = None
        self._solver: LaplacianSolver | None = None
        self._pause = 0  # solves still to go before refining is tried again

    def solve(
        self, domain: Domain, observed: Mask, y: Floats, penalty: float, tol: float
    ) -> tuple[Floats, float | None]:
        """Return β for a block `y` that is 0 off `observed`, and the stability bound.

        The caller must change none of the arrays afterwards.
        """
        tol = tolerance(tol)
        last, settings = self._last, (penalty, tol, domain.epsilon, len(domain.labels))
        if penalty == 0 or not y.size:
            return y, 0.0
        if not 1e-200 < penalty < 1e100:
            raise InputError("the strength must be between 1e-200 and 1e100")
        if (
            last is not None
            and last.csr is domain.csr  # as after the deletion of an edge that was not kept
            and last.settings == settings
            and np.array_equal(last.observed, observed)
            and np.array_equal(last.y, y)
        ):
            return last.beta, last.bound
        unit = power_of_two(max(float(abs(y).max()), 1e-300))  # so nothing overflows or vanishes
        scaled, start = y / unit, None
        if last is not None and last.beta.shape[1] == y.shape[1] and last.unit < 1000 * unit:
            start = np.zeros_like(y)
            start[: len(last.beta)] = last.beta[: len(y)] / unit
        beta = self._solution(domain.csr, observed / penalty, scaled / penalty, start, tol)
        bound = None
        if domain.epsilon < 1:
            bound = unit * _stability(domain, observed, scaled, beta, penalty)
        if not observed.all():
            settle_faint(domain.csr, observed, 1 / penalty, beta, tol, self._threads)
        beta *= unit
        self._last = _Solved(domain.csr, settings, observed, y, unit, beta, bound)
        return beta, bound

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
            self._solver = LaplacianSolver(csr, shift, threads=self._threads)
        else:
            self._solver = self._solver.updated(csr, shift)
        return self._solver.solve(b, tol, start)


def _stability(domain: Domain, observed: Mask, y: Floats, beta: Floats, penalty: float) -> float:
    """Bound the distance, over the observed vertices, to the exact answer on the full graph."""
    csr, epsilon = domain.csr, domain.epsilon
    pull = penalty * apply_laplacian(csr, beta)
    size, spread = _norm(beta), np.ptp(beta) * math.sqrt(beta.shape[1])
    widest = int((csr.indptr[1:] - csr.indptr[:-1]).max())
    flows = penalty * widest * float(csr.weights.max(initial=0)) * math.sqrt(domain.n) * spread
    rounding = (widest + 8) * EPSILON * (flows + size + _norm(y))
    residual = _norm(y - observed[:, None] * beta - pull) + rounding
    if not observed[domain.places].all():  # the inverse then shrinks sums, but not lengths
        residual *= math.sqrt(domain.n)
    energy = float(np.vdot(beta, pull)) + size * (rounding + beta.size * EPSILON * _norm(pull))
    drift = epsilon * math.sqrt(max(energy, 0.0) / (4 * (1 - epsilon)))
    return (drift + residual) * (1 + (beta.size + 16) * EPSILON)


def _norm(block: Floats) -> float:
    return math.sqrt(np.vdot(block, block))
