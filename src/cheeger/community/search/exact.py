"""The best partition of a tiny graph, by dynamic programming over its subsets."""

import numpy as np

from cheeger.community.search.objective import Objective
from cheeger.core.kernel import kernel
from cheeger.core.types import Floats, Indices
from cheeger.cuts.coarsening import Level

_MOST_STEPS = 300_000  # about as long as the few cycles that this replaces


def is_tiny(level: Level, objective: Objective) -> bool:
    """Whether trying every partition is as quick as searching."""
    return level.size < 20 and max(objective.limit - 1, 1) * 3 ** (level.size - 1) < 2 * _MOST_STEPS


def best_partition(level: Level, objective: Objective) -> Indices:
    """Return a partition of the greatest modularity, up to rounding."""
    subsets, community = 2**level.size, np.zeros(level.size, np.int32)
    best = np.zeros((objective.limit or 2, subsets))
    _tabulate(level, objective, best, np.zeros(best.shape, np.int32), community)
    return community


@kernel
def _tabulate(
    level: Level, objective: Objective, best: Floats, first: Indices, community: Indices
) -> None:
    """``best[k, s]`` is the most that the set with the bits of s is worth in k + 1 parts or fewer.

    ``first[k, s]`` is the part that holds its lowest vertex. With no limit, row 1 has none.
    """
    csr, whole, fewer = level.csr, best.shape[1] - 1, int(objective.limit > 0)
    for s in range(whole + 1):
        inside = volume = 0.0
        for v in range(len(community)):
            if s >> v & 1:
                volume += level.volumes[v]
                for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                    inside += csr.weights[entry] * (s >> csr.indices[entry] & 1)
        share = volume / objective.total
        best[0, s], first[0, s] = inside / objective.total - objective.resolution * share**2, s
    for k in range(1, len(best)):
        for half in range(1, whole // 2 + 2):  # vertex 0 is in the first part, so in no remainder
            s = min(2 * half, whole)
            most, chosen, rest = best[0, s], s, s & (s - 1)
            while rest:
                worth = best[0, s ^ rest] + best[k - fewer, rest]
                if worth > most:
                    most, chosen = worth, s ^ rest
                rest = (rest - 1) & s & (s - 1)
            best[k, s], first[k, s] = most, chosen
    k, part = len(best) - 1, 0
    while whole:
        for v in range(len(community)):
            community[v] += part * (first[k, whole] >> v & 1)
        whole, k, part = whole ^ first[k, whole], k - fewer, part + 1
