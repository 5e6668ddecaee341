"""What a profile measures at each size, and how sets and certificates bear on it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.adjacency import row_of_entries, row_sums
from cheeger.core.errors import one_of
from cheeger.core.graph import Graph
from cheeger.core.rounding import EPSILON, round_down
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Label, Mask
from cheeger.cuts.sweep import prefix_cuts
from cheeger.linalg.hints import HINTS
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.expansion import Problem, pose
from cheeger.proofs.measures import Measure

if TYPE_CHECKING:
    from cheeger.proofs.sizes import SizeBound


class Quantity(StrEnum):
    """What to minimise at each size: the weight of the cut, or one of the three ratios."""

    CUT = "cut"
    EDGE = "edge"
    CONDUCTANCE = "conductance"
    VERTEX = "vertex"


@dataclass(frozen=True, eq=False)
class ProfileProblem:
    """A quantity on the sets of 1, 2, ... terminals, up to half of them."""

    problem: Problem
    quantity: Quantity

    @classmethod
    def of(cls, graph: Graph, measure: str, terminals: Iterable[Label] | None) -> ProfileProblem:
        """State the profile that a user asks for."""
        quantity = one_of(Quantity, measure, "measure")
        ratio = Measure.EDGE if quantity is Quantity.CUT else quantity
        return cls(pose(graph, ratio, terminals), quantity)

    @cached_property
    def sizes(self) -> Indices:
        """The sizes."""
        return np.arange(1, np.count_nonzero(self.problem.counted) // 2 + 1, dtype=np.int32)

    @property
    def counts(self) -> Floats:
        """Each vertex's part in a size: 1 for a terminal."""
        return self.problem.counted.astype(np.float64)

    def size_of(self, side: Mask) -> int:
        """Count the terminals in a set."""
        return int(np.count_nonzero(side & self.problem.counted))

    def ratio(self, side: Mask) -> Fraction:
        """Return exactly the ratio that the search minimises at this set's size."""
        return self.problem.value(self.problem.lighter_side(side)) or Fraction(0)

    def from_ratio(self, ratio: Fraction, size: int) -> Fraction:
        """Return the quantity of a set with this ratio."""
        return ratio * size if self.quantity is Quantity.CUT else ratio

    def along(self, order: Indices) -> tuple[Indices, Floats]:
        """Return the size of each prefix of `order`, and its quantity, rounded up."""
        problem, sizes = self.problem, self.problem.counted[order].cumsum(dtype=np.int32)
        if problem.by_vertex:
            costs = self._neighbours_along(order)
        else:
            costs = prefix_cuts(problem.csr, order)
            if self._slack:  # the sum is compensated, so its error is of second order
                costs = costs * (1 + self._slack) + self._slack**2 * problem.csr.weights.sum()
                costs[prefix_cuts(problem.graph.unweighted().csr, order) == 0] = 0
        if self.quantity is Quantity.CUT:
            return sizes, costs
        masses = problem.masses[order]
        beyond = np.delete(problem.masses, order).sum()
        rest = np.append(masses[:0:-1].cumsum()[::-1], 0) + beyond
        lighter = np.minimum(masses.cumsum(), rest) * (1 - self._slack)
        ratios = np.divide(costs, lighter, out=np.zeros(len(order)), where=lighter > 0)
        return sizes, _rounded(ratios, costs, lighter, np.inf)

    def floor(self, constant: Fraction, by_size: Iterable[SizeBound]) -> Floats:
        """Bound the quantity at each size, given bounds on the constant and on cuts by count."""
        problem, sizes = self.problem, self.sizes.astype(np.float64)
        connected = Connectivity().check(problem, HINTS, Run())
        constant = problem.sharpen(max(constant, Fraction(connected.value)))
        shrink = 1 - self._slack - 16 * EPSILON
        shares, costs = sizes / np.count_nonzero(problem.counted), self._by_degrees()
        for half, extra in by_size:
            costs = np.maximum(costs, (float(half) + float(extra) * (1 - 2 * shares)) * sizes)
        masses = sizes
        if self.quantity is Quantity.CONDUCTANCE:
            heaviest = np.sort(problem.masses)[::-1].cumsum()[: len(sizes)]
            masses = np.minimum(heaviest, problem.masses.sum() / 2) * (1 + self._slack)
        else:
            costs = np.maximum(costs, float(constant) * sizes)
        costs = np.ceil(costs * shrink) if problem.integral else costs * shrink
        if self.quantity is Quantity.CUT:
            return costs
        if self.quantity is Quantity.CONDUCTANCE and problem.counted.all():
            # A volume is the cut and what lies inside, and c / (c + inside) grows with c.
            loops = 2 * np.sort(problem.graph.loops)[::-1].cumsum()[: len(sizes)]
            masses = np.minimum(masses, (costs + self._most_inside() + loops) * (1 + self._slack))
        ratios = np.divide(costs, masses, out=np.zeros(len(sizes)), where=masses > 0)
        return np.maximum(_rounded(ratios, costs, masses, 0.0), round_down(constant))

    @cached_property
    def _slack(self) -> float:
        """A relative error that covers any sum of weights: 0 where they add exactly."""
        problem = self.problem
        if problem.by_vertex or (problem.integral and problem.graph.big is None):
            return 0.0
        return (len(problem.csr.indices) + len(problem.counted) + 8) * EPSILON

    def _by_degrees(self) -> Floats:
        """Bound each cut by the least degrees of so many vertices, less all that fits inside."""
        problem, sizes = self.problem, self.sizes.astype(np.float64)
        if problem.by_vertex or not problem.counted.all():
            return np.zeros(len(sizes))
        least = np.sort(row_sums(problem.csr))[: len(sizes)].cumsum() * (1 - 2 * self._slack)
        return np.maximum(least - self._most_inside(), 0)

    def _most_inside(self) -> Floats:
        """Return twice the weight of a clique of each size, with the heaviest edges."""
        sizes = self.sizes.astype(np.float64)
        return sizes * (sizes - 1) * self.problem.csr.weights.max(initial=0) * (1 + 4 * EPSILON)

    def _neighbours_along(self, order: Indices) -> Floats:
        # A vertex is an outside neighbour from when the first one beside it joins until it joins.
        csr, end = self.problem.csr, len(order)
        joins = np.full(len(self.problem.counted), end)
        joins[order] = np.arange(end)
        reached = joins.copy()
        np.minimum.at(reached, row_of_entries(csr), joins[csr.indices])
        changes = np.bincount(reached, minlength=end + 1) - np.bincount(joins, minlength=end + 1)
        return changes[:end].cumsum(dtype=np.float64)


def _rounded(quotients: Floats, tops: Floats, bottoms: Floats, toward: float) -> Floats:
    """Move each quotient one float toward a limit, unless it is a whole number exactly."""
    whole = (quotients % 1 == 0) & (bottoms % 1 == 0) & (quotients * bottoms == tops)
    return np.where(
        (whole & (tops < 2**53)) | (tops == 0), quotients, np.nextafter(quotients, toward)
    )
