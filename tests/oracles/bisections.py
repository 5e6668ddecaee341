"""The minimum bisection by trying every set, in exact arithmetic."""

import math
from fractions import Fraction

from tests.oracles.expansion import cut, mass, subsets


def balanced(graph, side, imbalance=0, masses=None):
    """`masses` is None, a set of terminals or a mapping."""
    total, own = (mass(graph, part, "edge", masses) for part in (graph, side))
    whole = not isinstance(masses, dict) or all(each % 1 == 0 for each in masses.values())
    most = (1 + Fraction(str(imbalance))) * (math.ceil(total / 2) if whole else total / 2)
    return 0 < own < total and max(own, total - own) <= most


def minimum(graph, imbalance=0, masses=None):
    """The least weight, or None if no set meets the balance."""
    sides = (side for side in subsets(list(graph)) if balanced(graph, side, imbalance, masses))
    return min((cut(graph, side) for side in sides), default=None)
