"""Bounds on the p-Laplacian's second eigenvalue, the least Σ w|∇x|^p / min_c Σ m|x − c|^p.

The proofs are in docs/proofs/clustering.md.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from cheeger.core.adjacency import row_sums, to_pairs
from cheeger.core.graph import Graph
from cheeger.core.rounding import EPSILON, UNDERFLOW, power_of_two, round_up
from cheeger.core.types import Floats, Mask
from cheeger.proofs.bound import Bound
from cheeger.proofs.measures import cut_weight, volume

_SMALLEST_NORM = 1e-301  # above this, what underflow loses is within the slack


class PEigenproblem(NamedTuple):
    """A graph, an exponent p ≥ 1, and the measure m of each vertex: 1, or else its degree."""

    graph: Graph
    p: float
    normalized: bool
    masses: Floats

    @classmethod
    def of(cls, graph: Graph, p: float, normalized: bool) -> Self:
        """Pose the problem. An isolated vertex always has the measure 1."""
        return cls(
            graph, p, normalized, np.where(normalized & (graph.degrees > 0), graph.degrees, 1)
        )

    @property
    def tau(self) -> float:
        """The largest weight to other vertices per unit of measure, rounded up."""
        return float((row_sums(self.graph.csr) / self.masses).max()) * (1 + self._degree_error)

    def ratio(self, side: Mask) -> float:
        """Return the weight that leaves `side` per unit of the smaller measure, rounded up."""
        sizes = (volume(self.graph, s) if self.normalized else int(s.sum()) for s in (side, ~side))
        return round_up(cut_weight(self.graph, side) / (min(sizes) or 1))

    def from_gap(self, gap: Bound) -> Bound:
        """Turn a lower bound on the eigenvalue at p = 2 into one at p."""
        level = float(gap.value) * (1 - self._degree_error)
        lower = level if self.p == 2 else cheeger_inequality(level / 2, self.tau, self.p)
        return Bound(lower, gap.guarantee)

    @np.errstate(all="ignore")
    def quotient(self, x: Floats) -> Bound:
        """Bound the eigenvalue from above by the quotient of `x`, whose best c should be near 0."""
        p, masses, (low, high, weights) = self.p, self.masses, to_pairs(self.graph.csr)
        if not (np.isfinite(x).all() and x.min() < x.max()):
            return Bound(math.inf)
        x = x / power_of_two(np.abs(x).max())
        if (x[low] == x[high]).all():
            return Bound(0.0)
        slack, roots = 1e-12 + (len(x) + len(low)) * EPSILON, masses ** (1 / p)

        def falls_toward(c: float) -> bool:
            gaps = (x - c) / np.abs(x - c).max()
            pulls = masses / masses.max() * np.sign(gaps) * np.abs(gaps) ** (p - 1)
            return bool(-np.sign(c) * pulls.sum() > slack * np.abs(pulls).sum() + UNDERFLOW)

        if p == 1 and len(values := np.unique(x)) == 2:  # the best c is one of the values
            least = min(_norm(roots * (x - c), p) for c in values)
        else:
            reach = slack
            while reach < 4 and not (falls_toward(reach) and falls_toward(-reach)):
                reach *= 2
            least = _norm(roots * x, p) * (1 - slack) - reach * _norm(roots, p) * (1 + slack)
        seminorm = _norm(weights ** (1 / p) * (x[low] - x[high]), p)
        if not min(least, seminorm) > _SMALLEST_NORM:
            return Bound(math.inf)
        return Bound(max(float((seminorm / least * (1 + 4 * slack)) ** p), _SMALLEST_NORM))

    @property
    def _degree_error(self) -> float:
        return (self.graph.n_vertices + 4) * EPSILON


def cheeger_inequality(h: float, tau: float, p: float) -> float:
    """Return (2/τ)^(p−1)·(h/p)^p, rounded down, for a lower bound h on the Cheeger constant."""
    if not h > UNDERFLOW:
        return 0.0
    bound = h / p * (2 * h / (p * tau)) ** (p - 1) * (1 - 8 * p * EPSILON)
    return bound if bound > UNDERFLOW else 0.0


def _norm(values: Floats, p: float) -> np.float64:
    """Return the p-norm, scaled so that no power overflows."""
    largest = np.abs(values).max(initial=5e-324)
    return np.float64(largest * ((np.abs(values) / largest) ** p).sum() ** (1 / p))
