"""What a partition is worth, in floating point."""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import vector_kernel
from cheeger.core.tasks import run_tasks
from cheeger.core.types import Csr, Indices
from cheeger.cuts.coarsening import Level
from cheeger.cuts.tally import differs, unsigned

_SCORED_AT_ONCE = 1 << 16  # vertices: fixed, so that rounding is the same on any thread count


class Objective(NamedTuple):
    """Which modularity to maximise. `total` is the graph's volume, and `limit` 0 means none."""

    total: float
    resolution: float
    limit: int = 0


def score(level: Level, community: Indices, objective: Objective, threads: int = 1) -> float:
    """Return the modularity of a partition."""
    starts = range(0, level.size, _SCORED_AT_ONCE)
    cuts = run_tasks(
        lambda v: _cut(level.csr, community, v, min(v + _SCORED_AT_ONCE, level.size)),
        starts,
        threads,
    )
    shares = level.volumes_of(community) / objective.total
    return 1 - sum(cuts) / objective.total - objective.resolution * float(np.square(shares).sum())


@vector_kernel
def _cut(csr: Csr, community: Indices, start: int, stop: int) -> float:
    cut = 0.0
    for v in range(start, stop):
        leaving, own = 0.0, community[v]
        for entry in range(np.uint64(csr.indptr[v]), np.uint64(csr.indptr[v + 1])):
            leaving += csr.weights[entry] * differs(community[unsigned(csr.indices[entry])], own)
        cut += leaving
    return cut
