"""One constant to be found: a graph, a measure and the vertices that count toward a side's size."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from cheeger.core.graph import Graph
from cheeger.core.types import Csr, Floats, Mask
from cheeger.cuts.measures import Measure, cut_weight, outside_neighbours, volume


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise cost(S) / mass(S) over the sets with 0 < mass(S) <= total mass / 2.

    Attributes
    ----------
    counted
        The terminals, in canonical order: the vertices that have mass.
    """

    graph: Graph
    measure: Measure
    counted: Mask

    @property
    def csr(self) -> Csr:
        """The graph's edges."""
        return self.graph.csr

    @cached_property
    def masses(self) -> Floats:
        """Each vertex's mass: 1 or its degree (a rounded sum), and 0 unless it is counted."""
        if self.measure is Measure.CONDUCTANCE:
            return self.graph.degrees * self.counted
        return self.counted.astype(np.float64)

    @cached_property
    def total_mass(self) -> Fraction:
        """The exact mass of the whole graph."""
        return self.mass(self.counted)

    @property
    def integral(self) -> bool:
        """Whether every cost and every mass is an integer."""
        return self.measure is Measure.VERTEX or self.graph.integral

    def mass(self, side: Mask) -> Fraction:
        """Return the exact mass of a set."""
        if self.measure is Measure.CONDUCTANCE:
            return volume(self.graph, side & self.counted)
        return Fraction(int(np.count_nonzero(side & self.counted)))

    def cost(self, side: Mask) -> Fraction:
        """Return the exact weight that leaves a set, or the number of its outside neighbours."""
        if self.measure is Measure.VERTEX:
            return Fraction(outside_neighbours(self.graph, side))
        return cut_weight(self.graph, side)

    def lighter_side(self, side: Mask) -> Mask:
        """Return `side`, or its complement if `side` has more than half of the mass."""
        return side if 2 * self.mass(side) <= self.total_mass else ~side

    def value(self, side: Mask) -> Fraction | None:
        """Return cost / mass of a set, or None unless it has some mass and at most half."""
        mass = self.mass(side)
        return self.cost(side) / mass if 0 < 2 * mass <= self.total_mass else None

    def sharpen(self, bound: Fraction) -> Fraction:
        """Raise a lower bound on the constant to the next value that a cut could have."""
        if not self.integral or bound <= 0:
            return max(bound, Fraction(0))
        return _next_fraction(bound, max(1, math.floor(self.total_mass / 2)))


def _next_fraction(bound: Fraction, largest_denominator: int) -> Fraction:
    """Return the least fraction from `bound` up with a denominator of at most the given one."""
    nearest = bound.limit_denominator(largest_denominator)
    if nearest >= bound:
        return nearest
    # The fraction c/d that follows a/b in a Farey sequence has bc - ad = 1, with d largest.
    a, b = nearest.as_integer_ratio()
    d = largest_denominator - (largest_denominator + pow(a, -1, b)) % b
    return Fraction((1 + a * d) // b, d)
