"""Whiskers: the pieces that hang from the rest of a graph by one edge or a few."""

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Floats, Indices, Mask


def best_whisker(csr: Csr, masses: Floats, root: int) -> Mask:
    """Return the branch of a depth-first tree with the least cut / min(mass, rest).

    The branches include one side of every bridge in the component of `root`.
    """
    n = len(masses)
    rank, stack = np.full(n, -1, np.int32), np.empty((n, 2), np.int32)
    first, end = _search(csr, masses, masses.sum(), root, rank, stack, np.empty((n, 2)))
    return (first <= rank) & (rank < end)


@kernel
def _search(
    csr: Csr, masses: Floats, total: float, root: int, rank: Indices, stack: Indices, sums: Floats
) -> tuple[int, int]:
    """Rank the vertices in the order of the search, and return the best branch's range of ranks.

    `stack` holds each open vertex and its next entry, and `sums` its branch's cut and mass so far.
    Every edge joins a vertex to an ancestor: it enters the cut below, and leaves it above.
    """
    rank[root], stack[0, 0], stack[0, 1] = 0, root, csr.indptr[root]
    sums[0, 0] = sums[0, 1] = 0.0
    depth, ranked, least, best = 0, 1, np.inf, (0, 0)
    while True:
        v, entry = stack[depth, 0], stack[depth, 1]
        if entry < csr.indptr[v + 1]:
            u = csr.indices[entry]
            stack[depth, 1] += 1
            sums[depth, 0] += csr.weights[entry] * (1 if 0 <= rank[u] < rank[v] else -1)
            if rank[u] < 0:
                rank[u], ranked, depth = ranked, ranked + 1, depth + 1
                stack[depth, 0], stack[depth, 1] = u, csr.indptr[u]
                sums[depth, 0], sums[depth, 1] = 0.0, masses[u]
            continue
        if depth == 0:
            return best
        cut, mass = sums[depth, 0], sums[depth, 1]
        if 0 < cut < least * min(mass, total - mass):
            least, best = cut / min(mass, total - mass), (rank[v] + 0, ranked)
        depth -= 1
        sums[depth, 0] += cut
        sums[depth, 1] += mass
