"""What a partition is worth, in floating point.

The `volumes` of a level are one number for each vertex, or a row of them: its shares out and in,
times the graph's volume, and under constraints also its size and whether it is fixed.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cheeger.core.graph import Graph
from cheeger.core.kernel import inline_kernel, kernel, tiered_kernel, vector_kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.core.widening import unsigned
from cheeger.cuts.coarsening import Level
from cheeger.cuts.tally import differs
from cheeger.proofs.modularity import ModularityProblem

SIZE, FIXED = 2, 3
"""The columns of the volumes that constraints add."""

_SCORED_AT_ONCE = 1 << 16  # vertices: fixed, so that rounding is the same on any thread count
_SMALLEST = 2.0**-700  # degrees all below this are scaled up, or their products would underflow
_LARGEST_PENALTY = Fraction(10**100)  # beyond this, no edge is worth a pair


class Objective(NamedTuple):
    """What to maximise: the value of `proofs.modularity`, less a penalty for wrong sizes.

    Attributes
    ----------
    total, resolution
        The graph's volume, and the problem's penalty.
    limit, exactly
        The most communities, or 0 for any number; and whether none of them may be empty.
    size_penalty
        In units of weight, for each vertex by which a community misses `min_size` or `max_size`.
    inertia
        What a move must gain, as a part of what is at stake. By default it is just more than
        rounding, so that ties move nothing.
    """

    total: float
    resolution: float
    limit: int = 0
    exactly: bool = False
    min_size: float = 1.0
    max_size: float = np.inf
    size_penalty: float = 0.0
    inertia: float = 1e-13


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
    total = float(level.volumes.sum())
    if not problem.by_degree:
        out, into = problem.shares
        shares = out if out is into else np.column_stack([out, into])
        level = Level(level.csr, shares * (total or 1))
    penalty = min(problem.penalty, _LARGEST_PENALTY) if problem.potts else problem.resolution
    return level, Objective(total, float(penalty), problem.limit)


def in_columns(level: Level) -> Level:
    """Return a level as the kernels take it, with a row of volumes for each vertex."""
    return level if level.volumes.ndim > 1 else Level(level.csr, level.volumes.reshape(-1, 1))


@inline_kernel
def inward(volumes: Floats) -> int:
    """Return the column of the shares in, which is that of the shares out if they are the same."""
    return unsigned(volumes.shape[1] > 1)


@kernel
def violation(size: float, fixed: float, objective: Objective) -> float:
    """Return how many vertices a community is from an allowed size. Fixed ones never meet."""
    if fixed > 1:
        return np.inf
    short = max(objective.min_size - size, 0.0)
    return max(size - objective.max_size, short if objective.exactly else min(short, size))


def score(level: Level, community: Indices, objective: Objective, run: Run) -> float:
    """Return the value of a partition: −∞ if it breaks a constraint, and with no edge, 0."""
    if not objective.total:
        return 0.0
    level = in_columns(level)
    n = level.size
    cuts = (run.map if n > _SCORED_AT_ONCE else map)(
        lambda v: cut_weight(level.csr, community, v, min(v + _SCORED_AT_ONCE, n)),
        range(0, n, _SCORED_AT_ONCE),
    )
    volumes = level.volumes_of(community, objective.limit)
    return 1 - sum(cuts) / objective.total - null_term(volumes, objective)


@tiered_kernel()
def null_term(volumes: Floats, objective: Objective) -> float:
    """Return what communities of these volumes pay for the pairs inside them."""
    pairs = 0.0
    for c in range(len(volumes)):
        pairs += volumes[c, 0] / objective.total * (volumes[c, inward(volumes)] / objective.total)
        if volumes.shape[1] > SIZE and violation(volumes[c, SIZE], volumes[c, FIXED], objective):
            return np.inf
    return objective.resolution * pairs


@vector_kernel
def cut_weight(csr: Csr, community: Indices, start: int, stop: int) -> float:
    """Return the weight from a range of vertices to other communities than their own."""
    cut = 0.0
    for v in range(start, stop):
        leaving, own = 0.0, community[v]
        for entry in range(np.uint64(csr.indptr[v]), np.uint64(csr.indptr[v + 1])):
            leaving += csr.weights[entry] * differs(community[unsigned(csr.indices[entry])], own)
        cut += leaving
    return cut
