"""The three ways to measure a cut, and the masses of vertices, each computed exactly."""

import math
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core.checks import hyperedges_of
from cheeger.core.graph import Graph
from cheeger.core.types import Mask


class Measure(StrEnum):
    """What a cut costs for each unit of its smaller side."""

    EDGE = "edge"
    """The weight that crosses, for each vertex."""
    CONDUCTANCE = "conductance"
    """The weight that crosses, for each unit of volume (the sum of degrees)."""
    VERTEX = "vertex"
    """The neighbours outside the set, for each vertex."""


@dataclass(frozen=True, eq=False)
class GivenMasses:
    """Masses in canonical order: floats, or else Python integers and fractions."""

    values: NDArray[Any]

    @cached_property
    def whole(self) -> bool:
        """Whether they are integers that floats add without rounding."""
        return self.values.dtype != object and self.denominator == 1 and self.values.sum() < 2**53

    @cached_property
    def denominator(self) -> int | None:
        """The least common denominator of integers or fractions; else None."""
        if self.values.dtype == object:
            return math.lcm(*{mass.denominator for mass in self.values})
        return None if (self.values % 1).any() else 1

    @cached_property
    def in_lowest_terms(self) -> tuple[NDArray[np.object_], Fraction]:
        """Integers with no common factor, and the unit that makes them exactly the masses."""
        distinct, places = np.unique(self.values, return_inverse=True)
        exact = list(map(Fraction, distinct.tolist()))
        common = math.lcm(*(mass.denominator for mass in exact))
        unit = Fraction(math.gcd(*(int(mass * common) for mass in exact)), common)
        return np.array([int(mass / unit) for mass in exact], object)[places], unit

    def of(self, side: Mask) -> Fraction:
        """Return the exact mass of a set."""
        return _sum(self.values[side], self.whole)


def cut_weight(graph: Graph, side: Mask) -> Fraction:
    """Return the weight of the edges that leave `side`, or the rows that meet it oddly."""
    rows = hyperedges_of(graph)
    odd = int(np.count_nonzero(rows.odd(side))) if rows else 0
    return exact_sum(graph, edge_weights(graph)[_leaving(graph, side)]) + odd


def volume(graph: Graph, side: Mask) -> Fraction:
    """Return the sum of the degrees in `side`."""
    if graph.integral and graph.big is None:
        return exact_sum(graph, graph.degrees[side])
    loops = graph.loops if graph.big is None else graph.big.loops
    edges = edge_weights(graph)[_starting_in(graph, side)]
    return exact_sum(graph, edges) + 2 * exact_sum(graph, loops[side])


def outside_neighbours(graph: Graph, side: Mask) -> int:
    """Count the vertices outside `side` that have a neighbour in it."""
    reached = np.zeros_like(side)
    reached[graph.csr.indices[_leaving(graph, side)]] = True
    return int(np.count_nonzero(reached))


def exact_sum(graph: Graph, weights: NDArray[Any]) -> Fraction:
    """Add some of the graph's weights with no rounding at all."""
    return _sum(weights, graph.integral)


def subset_sums(numbers: NDArray[Any]) -> NDArray[Any]:
    """Return the sum of each subset, at the index whose bits are its members."""
    sums = np.zeros(1, numbers.dtype)
    for number in numbers:
        sums = np.concatenate([sums, sums + number])
    return sums


def _sum(weights: NDArray[Any], whole: bool) -> Fraction:
    if weights.dtype == object:
        return Fraction(weights.sum())
    if whole:
        return Fraction(int(weights.sum()))
    # Each float is a 53-bit integer times a power of two. Thirds of those add without rounding.
    mantissas, exponents = np.frexp(weights)
    least = int(exponents.min(initial=0))
    total = 0
    for shift in (0, 18, 36):
        digits = np.ldexp(mantissas, 53).astype(np.int64) >> shift & (2**18 - 1)
        sums = np.bincount(exponents - least, digits)
        total += sum(int(sums[power]) << (int(power) + shift) for power in np.flatnonzero(sums))
    return Fraction(total, 2 ** (53 - least))


def edge_weights(graph: Graph) -> NDArray[Any]:
    """Return the exact weight of each entry."""
    return graph.csr.weights if graph.big is None else graph.big.edges


def _starting_in(graph: Graph, side: Mask) -> Mask:
    """Mark the entries in the rows of `side`."""
    return side.repeat(graph.csr.indptr[1:] - graph.csr.indptr[:-1])


def _leaving(graph: Graph, side: Mask) -> Mask:
    return _starting_in(graph, side) & ~side[graph.csr.indices]
