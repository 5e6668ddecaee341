"""Every cut of a small graph, by enumeration."""

import numpy as np

from cheeger.core.adjacency import to_pairs


def all_cuts(csr):
    """Return every subset as a row of a mask, and the weight that leaves each."""
    n = len(csr.indptr) - 1
    sides = (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(bool)
    low, high, weights = to_pairs(csr)
    return sides, (sides[:, low] != sides[:, high]) @ weights


def weight_leaving(csr, side):
    low, high, weights = to_pairs(csr)
    return weights[side[low] != side[high]].sum()


def some_masses(n, seed):
    """Return masses of 0 to 3, at least two of them positive."""
    masses = np.random.default_rng(seed).integers(0, 4, n).astype(float)
    masses[:2] += 1
    return masses
