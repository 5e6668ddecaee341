"""Kernels on the bare adjacency structure: building it, restricting it, finding its components."""

from __future__ import annotations

from functools import partial
from operator import call
from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.kernel import inline_kernel, tiered_kernel
from cheeger.core.prefetch import AHEAD, prefetch
from cheeger.core.tasks import run_tasks
from cheeger.core.types import Csr, Floats, Indices, Integers, Mask

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_WORTH_A_THREAD = 1 << 20  # entries


def from_pairs(n: int, low: Indices, high: Indices, weights: Floats) -> Csr:
    """Build the adjacency of distinct pairs ``low < high``. Sorted pairs give sorted rows."""
    return from_keys(n, low.astype(np.int64) << 32 | high.astype(np.int64) << 1, weights)[0]


def from_keys(n: int, keys: Integers, weights: Floats | None) -> tuple[Csr, Floats]:
    """Return the adjacency of distinct `EdgeKeys`, and the weight of each loop."""
    size, loops = 2 * len(keys), np.zeros(n)
    csr = Csr(np.zeros(n + 2, np.int32), np.empty(size, np.int32), np.empty(size))
    if weights is None:  # half the scattered writes are spared, and a second thread helps
        steps = [partial(_spread, keys, np.empty(0), csr, loops), partial(csr.weights.fill, 1)]
        run_tasks(call, steps, None if size >= _WORTH_A_THREAD else 1)
    else:
        _spread(keys, weights, csr, loops)
    size = csr.indptr[n]
    return Csr(csr.indptr[:-1], csr.indices[:size], csr.weights[:size]), loops


@inline_kernel
def _ends(key: int) -> tuple[int, int]:
    return key >> 32, (key & 0xFFFFFFFF) >> 1


@tiered_kernel()
def _spread(keys: Integers, weights: Floats, csr: Csr, loops: Floats) -> None:
    """Enter each key in both its rows, with its weight unless `weights` is empty."""
    indptr, indices, entries = csr
    for key in keys:
        low, high = _ends(key)
        indptr[low + 2] += low != high
        indptr[high + 2] += low != high
    for v in range(2, len(indptr)):
        indptr[v] += indptr[v - 1]
    # indptr[v + 1] is the next free slot of row v. Only the rows of higher ends lie far apart.
    for row in range(len(keys)):
        if row + 2 * AHEAD < len(keys):
            prefetch(indptr, _ends(keys[row + 2 * AHEAD])[1] + 1)
            coming = indptr[_ends(keys[row + AHEAD])[1] + 1]
            prefetch(indices, coming)
            prefetch(entries, coming if len(weights) else 0)
        low, high = _ends(keys[row])
        if low == high:
            loops[low] = weights[row] if len(weights) else 1
            continue
        forward, back = indptr[low + 1], indptr[high + 1]
        indptr[low + 1], indptr[high + 1] = forward + 1, back + 1
        indices[forward], indices[back] = high, low
        if len(weights):
            entries[forward] = entries[back] = weights[row]


def row_of_entries(csr: Csr) -> Indices:
    """Return the vertex that each entry of `csr.indices` is a neighbour of."""
    return np.repeat(np.arange(len(csr.indptr) - 1, dtype=np.int32), np.diff(csr.indptr))


def to_pairs(csr: Csr) -> tuple[Indices, Indices, Floats]:
    """Return each edge once, as ``low < high`` with its weight."""
    rows = row_of_entries(csr)
    upper = np.flatnonzero(rows < csr.indices)  # positions select faster than a mask
    return rows[upper], csr.indices[upper], csr.weights[upper]


def to_matrix(csr: Csr) -> csr_array:
    """View the adjacency as a SciPy matrix. It shares the arrays, so never change it."""
    from scipy.sparse import csr_array

    n = len(csr.indptr) - 1
    return csr_array((csr.weights, csr.indices, csr.indptr), shape=(n, n))


def inverse_of(order: Indices) -> Indices:
    """Return the place of each vertex in `order`."""
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return place


def induced(csr: Csr, vertices: Indices) -> Csr:
    """Return the edges among `vertices`, with ``vertices[i]`` renamed to i."""
    return induced_with_boundary(csr, vertices)[0]


def induced_with_boundary(csr: Csr, vertices: Indices) -> tuple[Csr, Floats]:
    """Return the induced subgraph, and the weight from each of its vertices to all the rest.

    Only the rows of `vertices` are read. Sorted rows stay sorted if `vertices` is.
    """
    vertices, rank = np.asarray(vertices, np.int32), np.zeros(len(csr.indptr) - 1, np.int32)
    rank[vertices] = np.arange(1, len(vertices) + 1)
    size = int((csr.indptr[vertices + 1] - csr.indptr[vertices]).sum())
    inner = Csr(np.zeros(len(vertices) + 1, np.int32), np.empty(size, np.int32), np.empty(size))
    outside = np.zeros(len(vertices))
    used = _copy_rows(csr, vertices, rank, inner, outside)
    return Csr(inner.indptr, inner.indices[:used], inner.weights[:used]), outside


@tiered_kernel()
def _copy_rows(csr: Csr, vertices: Indices, rank: Indices, inner: Csr, outside: Floats) -> int:
    used = 0
    for row in range(len(vertices)):
        for entry in range(csr.indptr[vertices[row]], csr.indptr[vertices[row] + 1]):
            column = rank[csr.indices[entry]] - 1
            if column < 0:
                outside[row] += csr.weights[entry]
            else:
                inner.indices[used], inner.weights[used] = column, csr.weights[entry]
                used += 1
        inner.indptr[row + 1] = used
    return used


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


@tiered_kernel()
def _add_rows(csr: Csr, sums: Floats) -> None:
    for v in range(len(sums)):
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            sums[v] += csr.weights[entry]


def components(csr: Csr, within: Indices | None = None) -> tuple[int, Indices]:
    """Count the components and number each vertex's, in the order of their first vertices.

    With a group for each vertex in `within`, only the edges inside groups count.
    """
    n = len(csr.indptr) - 1
    return _search(csr, np.arange(n, dtype=np.int32), within)[:2]


def hops_from(csr: Csr, roots: int | Indices, within: Indices | None = None) -> Indices:
    """Return the fewest edges to each vertex from the first root that reaches it, or else -1.

    `within` is as for `components`.
    """
    return _search(csr, np.array(roots, np.int32, ndmin=1), within)[2]


def breadth_first_order(csr: Csr) -> Indices:
    """Return all the vertices, as a search from the first of each component meets them."""
    return _search(csr, np.arange(len(csr.indptr) - 1, dtype=np.int32), None)[3]


def _search(
    csr: Csr, roots: Indices, within: Indices | None
) -> tuple[int, Indices, Indices, Indices]:
    n = len(csr.indptr) - 1
    waiting = np.zeros(n, np.int32) if within is None else within.astype(np.int32)
    left = np.array([n]) if within is None else np.bincount(within)
    tree, hops, queue = np.full((3, n), -1, np.int32)
    return _breadth_first(csr, roots, waiting, left, tree, hops, queue), tree, hops, queue


@tiered_kernel()
def _breadth_first(
    csr: Csr,
    roots: Indices,
    waiting: Indices,
    left: Integers,
    tree: Indices,
    hops: Indices,
    queue: Indices,
) -> int:
    """Grow a tree inside its group from each root that no earlier tree reached, and count them.

    ``waiting[v]`` is the group of v until v is reached, and then -1. Once a group has no vertex
    `left` to reach, its remaining rows need no reading.
    """
    count = head = tail = 0
    for root in roots:
        group = waiting[root]
        if group < 0:
            continue
        waiting[root], tree[root], hops[root], queue[tail] = -1, count, 0, root
        tail += 1
        end = head + left[group]
        while head < tail < end:
            v = queue[head]
            head += 1
            for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                u = csr.indices[entry]
                if waiting[u] == group:
                    waiting[u], tree[u], hops[u], queue[tail] = -1, count, hops[v] + 1, u
                    tail += 1
        left[group], head = end - tail, tail
        count += 1
    return count
