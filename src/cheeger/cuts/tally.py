"""Adding up a vertex's edges by the label at their far end: the inner loop of coarsening."""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import inline_kernel, kernel
from cheeger.core.prefetch import prefetch
from cheeger.core.types import Csr, Floats, Indices
from cheeger.core.widening import unsigned


class Tally(NamedTuple):
    """One thread's scratch space: a weight for each label, and a list of labels."""

    weight: Floats
    labels: Indices


@kernel
def new_tally(n_labels: int) -> Tally:
    """Return a tally with every weight zero."""
    return Tally(np.zeros(n_labels), np.empty(n_labels + 1, np.int32))


@inline_kernel
def differs(first: int, second: int) -> float:
    """Return 1.0 if two labels differ, else 0.0. A comparison would compile to a branch."""
    return min(abs(float(first - second)), 1.0)


@inline_kernel
def gather_labels(csr: Csr, v: int, label: Indices, tally: Tally) -> int:
    """List the label of each neighbour of `v`, and count them. The loads all overlap."""
    start = csr.indptr[v]
    degree = csr.indptr[v + 1] - start
    for slot in range(degree):
        tally.labels[slot] = label[unsigned(csr.indices[unsigned(start + slot)])]
    return degree


@inline_kernel
def best_offer(csr: Csr, v: int, tally: Tally, best: int, worth: float) -> tuple[int, float]:
    """Add each edge of `v` to the weight of its gathered label, and find the greatest weight.

    Weights only grow, so the greatest running total is the greatest final one. It replaces `best`
    only if it exceeds `worth`.
    """
    start = csr.indptr[v]
    for slot in range(csr.indptr[v + 1] - start):
        far = unsigned(tally.labels[slot])
        offer = tally.weight[far] + csr.weights[unsigned(start + slot)]
        tally.weight[far] = offer
        if offer > worth:
            best, worth = far, offer
    return best, worth


@inline_kernel
def fetch_ahead(csr: Csr, vertices: Indices, position: int) -> None:
    """Start loading the rows that a loop over `vertices` will reach soon after `position`."""
    last = len(vertices) - 1
    prefetch(csr.indptr, vertices[unsigned(min(position + 8, last))])
    start = csr.indptr[unsigned(vertices[unsigned(min(position + 4, last))])]
    prefetch(csr.indices, start)
    prefetch(csr.indices, start + 16)
    prefetch(csr.weights, start)
    prefetch(csr.weights, start + 8)
    prefetch(csr.weights, start + 16)
