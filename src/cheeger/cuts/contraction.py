"""Contraction: merging groups of vertices, so that every cut between groups keeps its weight."""

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Indices


def contract(csr: Csr, group: Indices, count: int) -> Csr:
    """Return the graph on the groups 0 to ``count - 1``, with unsorted rows.

    The edges between two groups add, and those inside a group vanish. This suits many small
    contractions; the community search has a threaded one for huge graphs, with more set-up.
    """
    merged = Csr(np.zeros(count + 1, np.int32), *map(np.empty_like, csr[1:]))
    first, slot = np.full((2, count), -1, np.int32)
    following = np.empty_like(group)
    _chain_members(group, first, following)
    used = _merge_rows(csr, group, first, following, slot, merged)
    return Csr(merged.indptr, merged.indices[:used], merged.weights[:used])


@kernel
def _chain_members(group: Indices, first: Indices, following: Indices) -> None:
    for v in range(len(group) - 1, -1, -1):
        following[v], first[group[v]] = first[group[v]], v


@kernel
def _merge_rows(
    csr: Csr, group: Indices, first: Indices, following: Indices, slot: Indices, merged: Csr
) -> int:
    # slot[g] is g's latest entry in `merged`, which is in this row unless it precedes the row.
    used = 0
    for row in range(len(first)):
        v, start = first[row], used
        while v >= 0:
            for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                other = group[csr.indices[entry]]
                if slot[other] >= start:
                    merged.weights[slot[other]] += csr.weights[entry]
                elif other != row:
                    slot[other], merged.indices[used] = used, other
                    merged.weights[used] = csr.weights[entry]
                    used += 1
            v = following[v]
        merged.indptr[row + 1] = used
    return used
