"""Renumbering a large graph so that a pass over it stays in the processor's cache."""

import numpy as np

from cheeger.core.adjacency import breadth_first_order
from cheeger.core.types import Csr, Indices

_SMALLEST = 20_000
_NEAR = 2048


def local_order(csr: Csr) -> Indices | None:
    """Return an order that puts neighbours near each other, or None if the present one will do.

    It is breadth first, and then by degree within short stretches, so that a loop over a row can
    predict its own end.
    """
    n = len(csr.indptr) - 1
    if n < _SMALLEST or len(csr.indices) == 0:
        return None
    if np.mean(edge_spans(csr) <= _NEAR) > 0.9:
        return None
    order = breadth_first_order(csr)
    degrees = np.minimum(np.diff(csr.indptr), 255).astype(np.uint8)
    for first in range(0, n, _NEAR):
        stretch = order[first : first + _NEAR]
        stretch[:] = stretch[np.argsort(degrees[stretch], kind="stable")]
    return order


def edge_spans(csr: Csr, place: Indices | None = None) -> Indices:
    """Return how far apart the ends of some edges are numbered, or would be at these places."""
    sample = np.linspace(0, len(csr.indices) - 1, 1000).astype(np.int32)
    rows, columns = np.searchsorted(csr.indptr, sample, "right") - 1, csr.indices[sample]
    return np.abs(rows - columns if place is None else place[rows] - place[columns])
