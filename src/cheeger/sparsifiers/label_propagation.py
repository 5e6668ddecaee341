"""Groups of vertices that few edges leave. Proving each group alone is much the quicker."""

import numpy as np

from cheeger.core.edges import EdgeList
from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Indices

_SWEEPS = 3
_LEAVING_A_VERTEX = 1.0  # these edges are all kept, beside ten or so a vertex within the group


def loose_groups(edges: EdgeList, run: Run) -> Indices:
    """Number groups of vertices so that each is left by at most about one edge a vertex."""
    run.require_time()
    csr, group = edges.csr(), np.arange(edges.n, dtype=np.int32)
    order = np.random.default_rng(0).permutation(group)
    for _ in range(_SWEEPS):
        _join_majority(csr, order, group, np.zeros(edges.n, np.int32))
    del csr
    while True:
        run.require_time()
        merged = _merge_crowded(edges, group)
        if merged is None:
            return group
        group = merged


@kernel
def _join_majority(csr: Csr, order: Indices, group: Indices, votes: Indices) -> None:
    """Move each vertex to the commonest group among its neighbours. `votes` is all 0."""
    for v in order:
        best = group[v]
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            candidate = group[csr.indices[entry]]
            votes[candidate] += 1
            if votes[candidate] > votes[best]:
                best = candidate
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            votes[group[csr.indices[entry]]] = 0
        group[v] = best


def _merge_crowded(edges: EdgeList, group: Indices) -> Indices | None:
    """Join each group that too many edges leave to the one that most of them reach, if any."""
    from scipy.sparse import coo_array

    n, near, far = edges.n, group[edges.low], group[edges.high]
    crossing = near != far
    between = coo_array((np.ones(crossing.sum()), (near[crossing], far[crossing])), (n, n)).tocsr()
    between = (between + between.T).tocsr()
    sizes = np.bincount(group, minlength=n)
    crowded = np.flatnonzero(between.sum(axis=1) > _LEAVING_A_VERTEX * sizes).astype(np.int32)
    if not len(crowded):
        return None
    partner = np.ravel(between[crowded].argmax(axis=1)).astype(np.int32)
    return EdgeList(n, crowded, partner, np.ones(len(crowded))).components()[1][group]
