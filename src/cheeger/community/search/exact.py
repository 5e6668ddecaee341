"""The best partition of a tiny graph, by dynamic programming over its subsets."""

import numpy as np

from cheeger.community.search.objective import FIXED, SIZE, Objective, in_columns, inward, violation
from cheeger.core.kernel import kernel
from cheeger.core.types import Floats, Indices
from cheeger.cuts.coarsening import Level

_MOST_STEPS = 300_000  # about as long as the few cycles that this replaces


def is_tiny(level: Level, objective: Objective) -> bool:
    """Whether trying every partition is as quick as searching."""
    return level.size < 20 and max(objective.limit - 1, 1) * 3 ** (level.size - 1) < 2 * _MOST_STEPS


def best_partition(level: Level, objective: Objective) -> Indices:
    """Return a partition of the greatest value, up to rounding. The constraints must allow one."""
    subsets, community = 2**level.size, np.zeros(level.size, np.int32)
    best = np.zeros((objective.limit or 2, subsets))
    _tabulate(in_columns(level), objective, best, np.zeros(best.shape, np.int32), community)
    return community


@kernel
def _tabulate(
    level: Level, objective: Objective, best: Floats, first: Indices, community: Indices
) -> None:
    """``best[k, s]`` is the most that the set with the bits of s is worth in k + 1 parts or fewer.

    ``first[k, s]`` is the part that holds its lowest vertex. With no limit, row 1 has none, and
    with an exact one, fewer parts will not do.
    """
    (csr, masses), whole, fewer = level, best.shape[1] - 1, int(objective.limit > 0)
    inside, volume = np.zeros(whole + 1), np.zeros((whole + 1, masses.shape[1]))
    for v in range(len(community)):
        for rest in range(1 << v):
            s = rest | 1 << v
            inside[s] = inside[rest]
            for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                inside[s] += 2 * csr.weights[entry] * (rest >> csr.indices[entry] & 1)
            for column in range(masses.shape[1]):
                volume[s, column] = volume[rest, column] + masses[v, column]
            pairs = volume[s, 0] / objective.total * volume[s, inward(masses)]
            best[0, s] = inside[s] / objective.total - objective.resolution * (
                pairs / objective.total
            )
            first[0, s] = s
            if masses.shape[1] > SIZE and violation(volume[s, SIZE], volume[s, FIXED], objective):
                best[0, s] = -np.inf
    for k in range(1, len(best)):
        for half in range(1, whole // 2 + 2):  # vertex 0 is in the first part, so in no remainder
            s = min(2 * half, whole)
            most, chosen, rest = -np.inf if objective.exactly else best[0, s], s, s & (s - 1)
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
