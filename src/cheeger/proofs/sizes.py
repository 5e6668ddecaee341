"""From a bound on the cuts of each size to a bound on the constant."""

import math
from abc import abstractmethod
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats
from cheeger.proofs.bound import Bound
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound

SIZES_TRIED = 200
"""So many sizes are rounded one by one, from the half down. Smaller ones share one bound."""


class SizeBound(NamedTuple):
    """A set with a share x <= 1/2 of the mass has cut / mass >= `half` + `extra` * (1 - 2x)."""

    half: Fraction = Fraction(0)
    extra: Fraction = Fraction(0)

    def ratio(self, share: Fraction) -> Fraction:
        """Return the bound on cut / mass for the sets with this share of the mass."""
        return self.half + self.extra * (1 - 2 * share)


class BoundBySize(LowerBound):
    """A certificate that bounds the cuts of each size, for any masses on the vertices."""

    @abstractmethod
    def by_size(self, csr: Csr, masses: Floats, hints: Hints, run: Run) -> SizeBound:
        """Return the bound that holds for exactly these weights and masses."""

    def from_sizes(self, problem: ExpansionProblem, bound: SizeBound) -> Bound:
        """Return what `check` does, given what `by_size` returns for the problem's own graph."""
        return self.as_bound(problem, _least_ratio(problem, bound))

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        return _least_ratio(problem, self.by_size(problem.csr, problem.masses, hints, run))


def _least_ratio(problem: ExpansionProblem, bound: SizeBound) -> Fraction:
    """Return the least ratio over all sizes, with each cut rounded up where that is valid."""
    if least := problem.least_mass:  # the bound on a cut is concave, so it is least at an end
        total = problem.total_mass
        ends = min(bound.ratio(least / total), bound.half * total / (2 * least))
        return for_exact_graph(problem, ends * (1 - 8 * Fraction(EPSILON)))
    if not problem.whole_masses:
        return for_exact_graph(problem, bound.half)
    if problem.integral and problem.graph.big is None:
        return _least_whole_ratio(problem, bound)
    return for_exact_graph(problem, bound.ratio(problem.total_mass // 2 / problem.total_mass))


def _least_whole_ratio(problem: ExpansionProblem, bound: SizeBound) -> Fraction:
    # A cut has the parity of the weight at its set's vertices, since inner edges count twice.
    total, degrees = int(problem.total_mass), row_sums(problem.csr).astype(np.int64)
    always_even = not (degrees & 1).any()
    like_mass = not ((degrees - problem.masses.astype(np.int64)) & 1).any()
    ratios: list[Fraction] = []
    for size in range(total // 2, 0, -1):
        ratio = bound.ratio(Fraction(size, total))  # it holds for all smaller sizes too
        if ratios and (ratio >= ratios[-1] or len(ratios) == SIZES_TRIED):
            return min(ratio, ratios[-1])
        cut = math.ceil(ratio * size)
        if always_even or like_mass:
            cut += (cut - (0 if always_even else size)) % 2
        ratios.append(min([Fraction(cut, size), *ratios[-1:]]))
    return ratios[-1]


def for_exact_graph(problem: ExpansionProblem, bound: Fraction) -> Fraction:
    """Lower a bound by what rounding may have done to the problem's weights and masses."""
    return bound * (1 - (int(np.diff(problem.csr.indptr).max()) + 2) * Fraction(EPSILON))
