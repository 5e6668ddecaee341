"""How far β lies from the solution of (S + μL)β = Sy, over the vertices that S marks.

The proof is in docs/proofs/learning.md.
"""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.rounding import EPSILON, power_of_two
from cheeger.core.types import Csr, Floats, Mask
from cheeger.proofs.bound import Bound

_LOST_SQUARES = 1e-140  # of the largest value: more than all that underflows in a sum of squares


class RegularisedSystem(NamedTuple):
    """A graph, the marks S, a block y that is 0 off them, and the penalty μ ≥ 0."""

    csr: Csr
    observed: Mask
    y: Floats
    penalty: float

    def error(self, beta: Floats, epsilon: float = 0.0) -> Bound:
        """Bound the distance to the solution on any graph that ours is within `epsilon` < 1 of."""
        if not (np.isfinite(beta).all() and 0 <= epsilon < 1 and 0 <= self.penalty < math.inf):
            return Bound(math.inf)
        if self.penalty == 0 and np.array_equal(beta, self.y):
            return Bound(0.0)
        unit = power_of_two(max(abs(self.y).max(initial=1e-300), abs(beta).max(initial=0)))
        y, beta = np.ascontiguousarray(self.y / unit), np.ascontiguousarray(beta / unit)
        squares, energy, misfit, size = _sums(self.csr, self.observed, y, beta, self.penalty)
        # With unmarked vertices that have edges, the inverse shrinks sums but not lengths.
        marked = self.observed.all() or not np.diff(self.csr.indptr)[~self.observed].any()
        residual = math.sqrt(squares * (1 if marked else len(y)))
        drift = epsilon * math.sqrt(energy / (4 * (1 - epsilon))) if epsilon else 0.0
        trivial = math.sqrt(misfit) + math.sqrt(size)
        distance = residual + drift if residual + drift < trivial else trivial
        slack = 1 + (len(self.csr.indices) + beta.size + 16) * EPSILON
        return Bound(math.nextafter((distance * slack + _LOST_SQUARES) * unit, math.inf))

    def error_by_way_of(self, beta: Floats, hint: Floats) -> Bound:
        """Bound the distance to our own solution, given a `hint` that is nearer to it than β."""
        gaps = (beta - hint)[self.observed].ravel()
        distance = float(np.hypot.reduce(gaps)) + float(self.error(hint).value)
        return Bound(math.nextafter(distance * (1 + (len(gaps) + 4) * EPSILON), math.inf))


@kernel
def _sums(
    csr: Csr, observed: Mask, y: Floats, beta: Floats, penalty: float
) -> tuple[float, float, float, float]:
    """Return ‖r‖² with each residual raised by its rounding, μβᵀLβ, ‖S(y − β)‖² and ‖y‖²."""
    indptr, indices, weights = csr
    squares = energy = misfits = size = 0.0
    for v in range(len(y)):
        for column in range(y.shape[1]):
            here = beta[v, column]
            misfit = y[v, column] - here if observed[v] else 0.0
            outflow = gross = work = 0.0
            for entry in range(indptr[v], indptr[v + 1]):
                drop = here - beta[indices[entry], column]
                flow = penalty * weights[entry] * drop
                outflow, gross, work = outflow + flow, gross + abs(flow), work + flow * drop
            rounding = (indptr[v + 1] - indptr[v] + 8) * EPSILON * (gross + abs(misfit))
            residual = abs(misfit - outflow) + rounding
            squares, energy = squares + residual * residual, energy + work / 2
            misfits, size = misfits + misfit * misfit, size + y[v, column] * y[v, column]
    return squares, energy, misfits, size
