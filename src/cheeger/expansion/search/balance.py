"""The limits that make a search for a ratio seek a bisection instead."""

import math
from fractions import Fraction

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.rounding import EPSILON
from cheeger.core.types import Indices
from cheeger.expansion.search.ordering import INFINITE, WINDOW, OrderedGraph
from cheeger.expansion.search.scaling import ScaledGraph


def balanced_limits(
    ordered: OrderedGraph, scaled: ScaledGraph, ratio: Fraction, share: Fraction
) -> Indices:
    """Return the limits of `CutLimits` for sides with at least this `share` of the mass.

    The cuts sought weigh less than `ratio` times that share's mass, at every size.
    """
    total, least = int(scaled.steps.sum()), share * Fraction(scaled.masses.sum())
    margin = (len(scaled.csr.weights) + len(scaled.masses) + 16) * Fraction(EPSILON)
    sizes, largest = np.arange(total + WINDOW), ratio * least * (1 + margin)
    error = np.abs(scaled.masses / scaled.unit - scaled.steps).sum() / 2
    error += abs(scaled.masses.sum() / scaled.unit - total) + 1e-6
    sought = np.minimum(sizes, total - sizes) >= float(least) / scaled.unit - error
    if scaled.whole:
        largest = Fraction(math.ceil(ratio * least) - 1)
    limits = np.full(len(sizes), math.floor(largest * Fraction(ordered.scale)) + 1)
    if scaled.whole:  # a cut has the parity of the degrees on one side
        degrees = row_sums(scaled.csr)
        for odd in (odd for odd in (0, 1) if not ((degrees - odd * scaled.steps) % 2).any()):
            lower = math.floor((largest - 1) * Fraction(ordered.scale)) + 1
            limits[(int(largest) - odd * sizes) % 2 == 1] = lower
    limits -= ordered.common * sizes * (total - sizes)
    return np.where(sought, limits, -INFINITE).astype(np.int32)[None]
