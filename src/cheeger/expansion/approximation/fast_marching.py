"""Smoothed distances, by fast marching on the graph's eikonal equation.

A vertex's distance d solves Σ max(0, d − dᵤ − (1 − s)ℓᵤ) / ℓᵤ = s over its neighbours u, for a
*softness* s. As s nears 0 that is Dijkstra's distance, whose shortest paths merge into a few narrow
valleys. With more, a vertex gains from each way that it has, and the valleys fill up.

Buckets take the place of a heap. One holds the distances whose floats begin with the same bits, so
its width is a fixed share of the distance, whatever the scale of the lengths.
"""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import inline_kernel, kernel
from cheeger.core.prefetch import prefetch
from cheeger.core.types import Csr, Floats, Indices
from cheeger.core.widening import unsigned

_EXPONENTS = 2048


class Ranking(NamedTuple):
    """Vertices in `order` of their `distance` from a root, and the room to find that in.

    Attributes
    ----------
    parallel
        The length of a vertex's ways so far, taken in parallel like resistances.
    heads, links
        Each bucket's newest push, or 0; and each push's vertex, and the one before it.
    """

    distance: Floats
    parallel: Floats
    order: Indices
    heads: Indices
    links: Indices


def empty_ranking(csr: Csr) -> Ranking:
    """Return the room for any region of a graph. No vertex is in the region yet."""
    n = len(csr.indptr) - 1
    heads = np.zeros(_EXPONENTS << _precision(n), np.int32)
    links = np.empty((len(csr.indices) + 2, 2), np.int32)
    return Ranking(np.full(n, math.nan), np.empty(n), np.empty(n, np.int32), heads, links)


@kernel
def _precision(size: int) -> int:
    """Return the bits of a distance that count: more give shorter paths, and more empty buckets."""
    return min(12, max(6, int(math.log2(size)) - 3))


@inline_kernel
def _bucket(distance: float, shift: int) -> int:
    return int(np.float64(distance).view(np.int64) >> shift)


@kernel
def rank_by_distance(
    csr: Csr, lengths: Floats, ranking: Ranking, root: int, size: int, softness: float
) -> int:
    """Order the vertices that `root` reaches in a region of this size, and count them.

    Distances must start infinite in the region, and NaN outside it. Each vertex but the root comes
    after some neighbour.
    """
    distance, parallel, order, heads, links = ranking
    shift, shortest = 52 - _precision(size), math.inf
    for entry in range(csr.indptr[root], csr.indptr[root + 1]):
        shortest = min(shortest, lengths[entry])
    distance[root], v, current = 0.0, unsigned(root), _bucket(shortest, shift)
    count = pushes = pops = 0
    while True:
        reach = distance[v]
        if count == 0 or _bucket(reach, shift) == current:  # or else it came in an earlier bucket
            order[count] = v
            count += 1
            for entry in range(unsigned(csr.indptr[v]), unsigned(csr.indptr[v + 1])):
                u = unsigned(csr.indices[entry])
                before, length = distance[u], lengths[entry]
                near = reach + (1 - softness) * length
                if near < before:
                    if before == math.inf:
                        further, parallel[u] = reach + length, length
                    else:
                        share = length / (length + parallel[u])
                        further = min(before, near + (before - near) * share)  # it may round up
                        parallel[u] *= share
                    distance[u], bucket = further, unsigned(_bucket(further, shift))
                    if bucket < _bucket(before, shift):
                        pushes += 1
                        links[unsigned(pushes), 0], links[unsigned(pushes), 1] = u, heads[bucket]
                        heads[bucket] = pushes
                        prefetch(csr.indices, csr.indptr[u])
                        prefetch(lengths, csr.indptr[u])
        if pops == pushes:
            return count
        while heads[unsigned(current)] == 0:
            current += 1
        push, pops = unsigned(heads[unsigned(current)]), pops + 1
        v, heads[unsigned(current)] = unsigned(links[push, 0]), links[push, 1]
