"""Nested sets of every size, grown and shrunk greedily from one good set."""

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.kernel import tiered_kernel
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.core.widening import wide
from cheeger.cuts.heap import Heap, empty_heap, pop, push


def order_through(csr: Csr, side: Mask) -> Indices:
    """Order all vertices so that `side` is a prefix, and every prefix has a small cut."""
    return np.concatenate([_growth(csr, ~side)[::-1], _growth(csr, side)])


def _growth(csr: Csr, side: Mask) -> Indices:
    order = np.empty(np.count_nonzero(~side), np.int32)
    heap = empty_heap(len(csr.indices) // 2 + len(side) + 1)
    _grow(csr, row_sums(csr), side.copy(), np.zeros(len(side)), heap, order)
    return order


@tiered_kernel()
def _grow(csr: Csr, degrees: Floats, taken: Mask, ties: Floats, heap: Heap, order: Indices) -> None:
    """Take next the vertex with the greatest share of its weight in the set."""
    size = wide(0)
    for v in range(len(taken)):
        if not taken[v]:
            for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                ties[v] += csr.weights[entry] * taken[csr.indices[entry]]
            size = push(heap, size, -ties[v] / degrees[v] if degrees[v] else -1.0, v)
    for place in range(len(order)):
        while taken[heap.vertices[0]]:  # ties only grow, so an older entry is never the first
            size = pop(heap, size)
        v = order[place] = heap.vertices[0]
        taken[v] = True
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            u = wide(csr.indices[entry])
            if not taken[u]:
                ties[u] += csr.weights[entry]
                size = push(heap, size, -ties[u] / degrees[u], u)
