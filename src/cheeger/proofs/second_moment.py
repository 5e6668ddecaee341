"""The second-moment certificate: both ends of the spectrum, and that cut weights are integers.

Let a <= λ₂ and λₙ <= b, so that (L − a)(b − L) is semidefinite beside the constants. Write a set of
s vertices as signs z = ±1, and let cᵥ be the weight that it cuts at v, so that (Lz)ᵥ = ±2cᵥ. Then

    Σ cᵥ² <= (a + b)·cut − ab·s(n − s)/n.

On each side the cᵥ add up to the cut. With real cᵥ, this is only the spectral bound. Integers
cannot all be equal, so their squares add up to more, which rules out the next few cuts.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.run import Run
from cheeger.proofs.definite import LARGEST_DENSE, dense_laplacian, least_eigenvalue_bound
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.second_eigenvalue import SecondEigenvalue

_MOST_STEPS = 1000  # past the spectral bound, for one size: stopping early is sound


@dataclass(frozen=True, eq=False)
class SecondMoment(LowerBound):
    """Estimates of the Laplacian's `second` and `largest` eigenvalues, which the check proves."""

    kind = "second-moment"
    argument = "both ends of the spectrum"

    second: float
    largest: float

    @staticmethod
    def suits(problem: ExpansionProblem) -> bool:
        """Say whether the weights are integers, all masses are the same, and the graph is small."""
        masses, graph = problem.masses, problem.graph
        whole = graph.integral and graph.big is None and problem.whole_masses
        return whole and len(masses) <= LARGEST_DENSE and bool((masses == masses[0]).all())

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        if not self.suits(problem):
            return Fraction(0)
        csr, ones = problem.csr, np.ones(len(problem.masses))
        second = SecondEigenvalue(self.second).check((csr, ones), hints, run).value
        largest = -least_eigenvalue_bound(-dense_laplacian(csr), run, -self.largest)
        return least_ratio(problem, Fraction(second), Fraction(largest))


def least_ratio(problem: ExpansionProblem, a: Fraction, b: Fraction) -> Fraction:
    """Return the least value of a cut that the inequality allows, for a problem that suits."""
    n, unit, least = len(problem.masses), int(problem.masses[0]), problem.least_mass
    parities = set((row_sums(problem.csr) % 2).tolist())
    best: Fraction | None = None
    for size in range(n // 2, max(1, math.ceil(least / unit)) - 1, -1):
        pairs, divisor = Fraction(size * (n - size), n), least or size * unit
        cut, step = math.ceil(a * pairs), 1
        if best is not None and cut >= best * divisor:
            continue
        if len(parities) == 1:  # a cut has the parity of the degrees on one side
            cut, step = cut + (cut - size * int(max(parities))) % 2, 2
        for _ in range(_MOST_STEPS):
            squares = _least_squares(cut, size) + _least_squares(cut, n - size)
            if squares <= (a + b) * cut - a * b * pairs:
                break
            cut += step
        if best is None or cut < best * divisor:
            best = Fraction(cut) / divisor
    return best or Fraction(0)


def _least_squares(total: int, count: int) -> int:
    """Return the least sum of squares of `count` integers with this total."""
    each, larger = divmod(total, count)
    return (count - larger) * each**2 + larger * (each + 1) ** 2
