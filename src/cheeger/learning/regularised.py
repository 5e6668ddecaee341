"""The one system behind both learning tasks, (S + μL)β = Sy, and how far its answer can be off."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import components
from cheeger.core.errors import InputError
from cheeger.core.result import Guarantee
from cheeger.core.rounding import EPSILON
from cheeger.core.types import Csr, Floats, Indices, Label, Mask
from cheeger.linalg.laplacian import apply_laplacian
from cheeger.linalg.solver import LaplacianSolver, tolerance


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

    def reached_from(self, sources: Mask) -> Mask:
        """Mark the vertices that share a component with a source."""
        if sources.all():
            return sources
        count, component = components(self.csr)
        return (np.bincount(component[sources], minlength=count) > 0)[component]


class _Solved(NamedTuple):
    csr: Csr
    settings: tuple[float, ...]
    observed: Mask
    y: Floats
    solver: LaplacianSolver
    beta: Floats
    bound: float | None


class Regulariser:
    """Solves one task again and again, each time from its last factor and its last solution."""

    def __init__(self, threads: int | None = None) -> None:
        self._threads = threads
        self._last: _Solved | None = None

    def solve(
        self, domain: Domain, observed: Mask, y: Floats, penalty: float, tol: float
    ) -> tuple[Floats, float | None]:
        """Return β for a block `y` that is 0 off `observed`, and the stability bound.

        The caller must change none of the arrays afterwards.
        """
        last, settings = self._last, (penalty, tolerance(tol), domain.epsilon, len(domain.labels))
        if penalty == 0 or not y.size:
            return y, 0.0
        if not 1e-100 < penalty < 1e100:
            raise InputError("the strength must be between 1e-100 and 1e100, or 0")
        start = None
        if last is None:
            solver = LaplacianSolver(domain.csr, observed / penalty, threads=self._threads)
        elif (
            last.csr is domain.csr  # as after the deletion of an edge that was not kept
            and last.settings == settings
            and np.array_equal(last.observed, observed)
            and np.array_equal(last.y, y)
        ):
            return last.beta, last.bound
        else:
            solver = last.solver.updated(domain.csr, observed / penalty)
            if last.beta.shape[1] == y.shape[1]:
                start = np.zeros_like(y)
                start[: len(last.beta)] = last.beta[: len(y)]
        beta = solver.solve(y / penalty, tol, start)
        bound = _stability(domain, observed, y, beta, penalty)
        self._last = _Solved(domain.csr, settings, observed, y, solver, beta, bound)
        return beta, bound


def _stability(
    domain: Domain, observed: Mask, y: Floats, beta: Floats, penalty: float
) -> float | None:
    """Bound the distance, over the observed vertices, to the exact answer on the full graph."""
    csr, epsilon = domain.csr, domain.epsilon
    if epsilon >= 1:
        return None
    unit = max(float(abs(y).max()), 1e-300)  # so that no square overflows or vanishes
    unit = math.ldexp(1.0, math.frexp(unit)[1] - 1)
    y, beta = y / unit, beta / unit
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
    return (drift + residual) * (1 + (beta.size + 16) * EPSILON) * unit


def _norm(block: Floats) -> float:
    return math.sqrt(np.vdot(block, block))
