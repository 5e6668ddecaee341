"""What a partition is worth, in floating point."""

from typing import NamedTuple

import numpy as np

from cheeger.core.graph import Graph
from cheeger.core.kernel import vector_kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Indices
from cheeger.cuts.coarsening import Level
from cheeger.cuts.tally import differs, unsigned
from cheeger.proofs.modularity import ModularityProblem

_SCORED_AT_ONCE = 1 << 16  # vertices: fixed, so that rounding is the same on any thread count
_SMALLEST = 2.0**-700  # degrees all below this are scaled up, or their products would underflow


class Objective(NamedTuple):
    """Which modularity to maximise. `total` is the graph's volume, and `limit` 0 means none."""

    total: float
    resolution: float
    limit: int = 0


def level_of(graph: Graph) -> Level:
    """Return a graph as the searches take it."""
    if not 0 < graph.degrees.max(initial=0) < _SMALLEST:
        return Level(graph.csr, graph.degrees)
    return Level(
        graph.csr._replace(weights=graph.csr.weights / _SMALLEST), graph.degrees / _SMALLEST
    )


def posed(problem: ModularityProblem) -> tuple[Level, Objective]:
    """Return a problem as the search takes it."""
    level = level_of(problem.graph)
    return level, Objective(float(level.volumes.sum()), float(problem.resolution), problem.limit)


def score(level: Level, community: Indices, objective: Objective, run: Run) -> float:
    """Return the modularity of a partition. With no edge at all, it is 0."""
    if not objective.total:
        return 0.0
    cuts = run.map(
        lambda v: _cut(level.csr, community, v, min(v + _SCORED_AT_ONCE, level.size)),
        range(0, level.size, _SCORED_AT_ONCE),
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
