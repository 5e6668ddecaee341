"""k-medoids with swaps: Schubert and Rousseeuw's FasterPAM, from several starts."""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices

_MOST_PASSES = 30
_GAIN = 1e-12  # of the loss: a swap must gain more than rounding could explain


class _Nearest(NamedTuple):
    """For each point: which medoid is nearest, how far it is, and how far the next nearest is."""

    medoid: Indices
    first: Floats
    second: Floats


def k_medoids(
    distances: Floats, k: int, restarts: int, rng: np.random.Generator, run: Run
) -> Indices:
    """Return k distinct points such that no single swap lowers the sum of distances to them."""
    n = len(distances)

    def attempt(rng: np.random.Generator) -> tuple[float, Indices]:
        order = rng.permutation(n).astype(np.int32)
        medoids, nearest = order[:k].copy(), _Nearest(np.empty_like(order), *np.empty((2, n)))
        for _ in range(_MOST_PASSES):
            if run.expired or not _swap(distances, order, medoids, nearest, np.empty(k)):
                break
        return float(distances[medoids].min(axis=0).sum()), np.sort(medoids)

    return min(run.map(attempt, rng.spawn(restarts)), key=lambda found: found[0])[1]


@kernel
def _swap(
    distances: Floats, order: Indices, medoids: Indices, nearest: _Nearest, changes: Floats
) -> bool:
    """Let each point in turn replace the medoid that it best replaces. Say whether any did."""
    loss, swapped = _assign(distances, medoids, nearest), False
    for candidate in order:
        # Replacing medoid m by the candidate changes the loss by shared + changes[m].
        shared, best = 0.0, 0
        for m in range(len(medoids)):
            changes[m] = 0
        for point in range(len(distances)):
            distance = distances[candidate, point]
            kept = min(distance, nearest.first[point])
            shared += kept - nearest.first[point]
            changes[nearest.medoid[point]] += min(distance, nearest.second[point]) - kept
        for m in range(len(medoids)):
            best = m if changes[m] < changes[best] else best
        if shared + changes[best] < -_GAIN * loss:
            medoids[best], swapped = candidate, True
            loss = _assign(distances, medoids, nearest)
    return swapped


@kernel
def _assign(distances: Floats, medoids: Indices, nearest: _Nearest) -> float:
    medoid, first, second = nearest
    for point in range(len(distances)):
        medoid[point], first[point], second[point] = 0, np.inf, np.inf
    for m in range(len(medoids)):
        row = distances[medoids[m]]
        for point in range(len(row)):
            medoid[point] = m if row[point] < first[point] else medoid[point]
            second[point] = min(second[point], max(first[point], row[point]))
            first[point] = min(first[point], row[point])
    loss = 0.0
    for distance in first:
        loss += distance
    return loss
