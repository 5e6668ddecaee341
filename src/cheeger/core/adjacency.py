"""Kernels on the bare adjacency structure: building it, restricting it, finding its components."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Floats, Indices, Mask

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def from_pairs(n: int, low: Indices, high: Indices, weights: Floats) -> Csr:
    """Build the adjacency of distinct pairs ``low < high``. Sorted pairs give sorted rows."""
    size = 2 * len(low)
    csr = Csr(np.zeros(n + 2, np.int32), np.empty(size, np.int32), np.empty(size))
    _scatter_pairs(low, high, weights, csr)
    return csr._replace(indptr=csr.indptr[:-1])


@kernel
def _scatter_pairs(low: Indices, high: Indices, weights: Floats, csr: Csr) -> None:
    indptr, indices, entries = csr
    for edge in range(len(low)):
        indptr[low[edge] + 2] += 1
        indptr[high[edge] + 2] += 1
    for v in range(2, len(indptr)):
        indptr[v] += indptr[v - 1]
    # indptr[v + 1] is the next free slot of row v, and ends as the start of row v + 1.
    for edge in range(len(low)):
        for u, v in ((low[edge], high[edge]), (high[edge], low[edge])):
            slot = indptr[u + 1]
            indices[slot], entries[slot] = v, weights[edge]
            indptr[u + 1] = slot + 1


def row_of_entries(csr: Csr) -> Indices:
    """Return the vertex that each entry of `csr.indices` is a neighbour of."""
    return np.repeat(np.arange(len(csr.indptr) - 1, dtype=np.int32), np.diff(csr.indptr))


def to_pairs(csr: Csr) -> tuple[Indices, Indices, Floats]:
    """Return each edge once, as ``low < high`` with its weight."""
    rows = row_of_entries(csr)
    upper = rows < csr.indices
    return rows[upper], csr.indices[upper], csr.weights[upper]


def to_matrix(csr: Csr) -> csr_array:
    """View the adjacency as a SciPy matrix. It shares the arrays, so never change it."""
    from scipy.sparse import csr_array

    n = len(csr.indptr) - 1
    return csr_array((csr.weights, csr.indices, csr.indptr), shape=(n, n))


def induced(csr: Csr, vertices: Indices) -> Csr:
    """Return the edges among `vertices`, with ``vertices[i]`` renamed to i."""
    position = np.full(len(csr.indptr) - 1, -1, np.int32)
    position[vertices] = np.arange(len(vertices))
    low, high, weights = to_pairs(csr)
    low, high = position[low], position[high]
    kept = (low >= 0) & (high >= 0)
    return from_pairs(len(vertices), low[kept], high[kept], weights[kept])


def with_entries(csr: Csr, kept: Mask) -> Csr:
    """Return the same vertices with only the marked entries, which must include their mirrors."""
    places = np.flatnonzero(kept)
    indptr = places.searchsorted(csr.indptr).astype(np.int32)
    return Csr(indptr, csr.indices[places], csr.weights[places])


def row_sums(csr: Csr) -> Floats:
    """Return the weight of the edges at each vertex."""
    sums = np.zeros(len(csr.indptr) - 1)
    _add_rows(csr, sums)
    return sums


@kernel
def _add_rows(csr: Csr, sums: Floats) -> None:
    for v in range(len(sums)):
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            sums[v] += csr.weights[entry]


def components(csr: Csr) -> tuple[int, Indices]:
    """Count the components and number each vertex's, in the order of their first vertices."""
    component = np.full(len(csr.indptr) - 1, -1, np.int32)
    return _flood(csr, component, np.empty_like(component)), component


@kernel
def _flood(csr: Csr, component: Indices, queue: Indices) -> int:
    count = head = tail = 0
    for root in range(len(component)):
        if component[root] >= 0:
            continue
        component[root], queue[tail] = count, root
        tail += 1
        while head < tail < len(queue):
            v = queue[head]
            head += 1
            for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                u = csr.indices[entry]
                if component[u] < 0:
                    component[u], queue[tail] = count, u
                    tail += 1
        count += 1
    return count
