"""The boundary Cheeger constant mod 2, by trying every set of columns."""

from fractions import Fraction

import numpy as np


def all_sets(n):
    return np.arange(2**n)[:, None] >> np.arange(n) & 1


def constant(matrix, measure="edge", terminals=None, masses=None):
    """Return the least |Hx mod 2| / mass(x) over the x with at most half of the mass."""
    n = matrix.shape[1]
    counted = np.isin(np.arange(n), range(n) if terminals is None else list(terminals))
    if measure == "conductance":
        masses = matrix.sum(axis=0)
        if (counted & (masses == 0)).any():
            return Fraction(0)
    exact = [
        Fraction(mass) for mass in ([1] * n if masses is None else np.asarray(masses).tolist())
    ]
    scale = max(mass.denominator for mass in exact)  # a power of two, for floats
    whole = np.array([int(mass * scale) for mass in exact], object if scale > 1 else int) * counted
    sets = all_sets(n)
    costs, sizes = (sets @ matrix.T % 2).sum(axis=1), sets @ whole
    light = (sizes > 0) & (2 * sizes <= whole.sum())
    pairs = set(zip(costs[light].tolist(), sizes[light].tolist(), strict=True))
    return min(Fraction(cost * scale, size) for cost, size in pairs)
