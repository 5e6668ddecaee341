"""Refinement: annealing whole pieces of the graph between clusters, then smoothing by diffusion.

The *even* search maximises the likelihood of a planted partition, which favours clusters of like
volume. A *loose* one charges less for unlike volumes, and wins if it cuts much less. The *sparse*
one minimises the mean conductance, and wins only if its cuts are far cleaner, as they are for well
separated clusters of very different sizes. Where clusters leak so much that small pieces mix them
up, the lowest eigenvectors offer one more answer.
"""

import math

import numpy as np

from cheeger.clustering.annealing import Annealer, lift
from cheeger.clustering.moves import Cost, finest_level, tally, total_cost
from cheeger.core.adjacency import row_sums
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.cuts.coarsening import Level
from cheeger.linalg.diffusion import RandomWalk
from cheeger.linalg.eigen import lowest_eigenpairs

_BASE_SIZE = 2000  # restarts run on a level of at most about this many vertices
_EVEN_RESTARTS, _OTHER_RESTARTS = 8, 3
_LOOSE_PRICE = 2  # of entropy, in units of the cut
_WORTH_UNEVENNESS = 0.8  # the cut must fall to this share
_LEAKY = 0.2  # above this mean conductance, a neighbourhood says little about its cluster
_MOST_EIGENVECTORS, _ROUGH = 50, 1e-3
_WALK_STEPS, _WALK_COLUMNS = 4, 32


def refine(csr: Csr, labels: Indices, floor: float, rng: np.random.Generator, run: Run) -> Indices:
    """Return a better partition into the same number of clusters."""
    n, k, fine = len(labels), int(labels.max()) + 1, finest_level(csr)
    annealer, size = Annealer(k, rng, run), max(min(_BASE_SIZE, n // 4), 30 * k, 200)
    levels, pieces = annealer.coarsen(fine, np.zeros_like(labels), size)
    if run.expired:
        return labels
    start, edges = lift(pieces, labels, k), len(csr.indices) // 2
    found, cost = _compare_searches(annealer, levels[-1], start, floor / n, edges)
    found = annealer.uncoarsen(levels, pieces, found, cost)
    if pieces and not run.expired:
        found = annealer.cycle(fine, found, None, cost)
    best = min((found, labels), key=lambda choice: total_cost(fine, choice, cost))
    clusters = fine.coarsened(best)
    if _leaving(clusters) > _LEAKY and k <= _MOST_EIGENVECTORS:
        # Annealing finds such cuts even in a random graph, so it must be far likelier to stand.
        rival = _spectral(annealer, fine, floor)
        if rival is not None and _information(fine.coarsened(rival)) > _information(clusters) / 2:
            best = rival
    return _smooth(fine, best, run)


def _compare_searches(
    annealer: Annealer, level: Level, start: Indices, floor: float, edges: int
) -> tuple[Indices, Cost]:
    """Return the even, loose or sparse partition, with the cost that it minimises."""
    k = annealer.k
    modularity, conductance = Cost(1.0, square=1.0, floor=floor), Cost(0.0, 1 / k, floor=floor)
    cost = _likelihood(_cut(level, annealer.cycle(level, None, None, modularity)), k, floor)
    found = annealer.search(level, [start], cost, _EVEN_RESTARTS)
    sparse = annealer.search(level, [start, found], conductance, _OTHER_RESTARTS)

    def loosened(labels: Indices, restarts: int) -> tuple[Indices, Cost]:
        cheaper = cost._replace(entropy=min(cost.entropy, _LOOSE_PRICE * _cut(level, labels)))
        return annealer.search(level, [sparse, labels], cheaper, restarts), cheaper

    # The loose cut must be well below the even one, and by three standard errors.
    loose = loosened(found, 0)[0]
    lower, higher = _cut(level, loose) * edges, _cut(level, found) * edges
    if lower < min(_WORTH_UNEVENNESS * higher, higher - 3 * math.sqrt(lower + higher)):
        found, cost = loosened(loose, _OTHER_RESTARTS)
    return (sparse, conductance) if _cleaner(level, sparse, found) else (found, cost)


def _cut(level: Level, labels: Indices) -> float:
    """Return the share of the weight that lies between clusters."""
    return float(tally(level, labels).boundaries.sum())


def _likelihood(cut: float, k: int, floor: float) -> Cost:
    """Return the negative log-likelihood, scaled, of a planted partition that cuts so much."""
    cut = max(cut, 1e-3)
    contrast = max((1 - cut) * (k - 1) / cut, 1.05)
    return Cost(cut=1.0, entropy=1 / math.log(contrast), floor=floor)


def _spectral(annealer: Annealer, level: Level, floor: float) -> Indices | None:
    """Return k-means on the lowest eigenvectors, annealed, unless it finds only outliers."""
    from sklearn.cluster import k_means
    from threadpoolctl import threadpool_limits

    k, rng, run = annealer
    rows = lowest_eigenpairs(level.csr, k - 1, level.volumes, tol=_ROUGH, run=run).vectors
    if run.expired:
        return None
    with threadpool_limits(1):  # or the order of its sums would depend on the threads
        labels = k_means(rows, k, n_init=3, random_state=rng.integers(2**31))[1]
    if np.bincount(labels, minlength=k).min() < max(floor, 1):
        return None
    cost = _likelihood(_cut(level, labels), k, floor / len(labels))
    return annealer.anneal(level, labels, cost, 0.1, 5)


def _cleaner(level: Level, sparse: Indices, even: Indices) -> bool:
    """Say whether the sparse partition is the likelier, or else has far cleaner cuts.

    For that, the odds of leaving a cluster must halve, and fall by more than exp(entropy)² does.
    """
    first, second = level.coarsened(sparse), level.coarsened(even)
    if _information(first) > _information(second):
        return True
    share = min(0.5, math.exp(2 * (_entropy(first.volumes) - _entropy(second.volumes))))
    fewer, more = _leaving(first), _leaving(second)
    return fewer * (1 - more) < share * more * (1 - fewer)


def _leaving(clusters: Level) -> float:
    """Return the mean conductance of the clusters."""
    return float(np.mean(row_sums(clusters.csr) / clusters.volumes))


def _information(clusters: Level) -> float:
    """Return the mutual information of the clusters at the two ends of a random edge."""
    inside = clusters.volumes - row_sums(clusters.csr)
    return 2 * _entropy(clusters.volumes) - _entropy(inside) - _entropy(clusters.csr.weights)


def _entropy(chances: Floats) -> float:
    return -float(chances[chances > 0] @ np.log(chances[chances > 0]))


def _smooth(level: Level, labels: Indices, run: Run) -> Indices:
    """Give each vertex the cluster that a short walk from it most often ends in."""
    if run.expired:
        return labels
    walk, k = RandomWalk(level.csr, lazy=True), int(labels.max()) + 1
    smoothed, highest = labels.copy(), np.zeros(len(labels))
    # Without this pull, large clusters would wear small ones away.
    pull = np.bincount(labels, level.volumes) ** -0.5
    for first in range(0, k, _WALK_COLUMNS):
        if run.expired:
            return labels
        clusters = np.arange(first, min(first + _WALK_COLUMNS, k))
        chances = walk.average((labels[:, None] == clusters) * pull[clusters], _WALK_STEPS)
        higher = chances.max(axis=1) > highest
        smoothed[higher] = first + chances[higher].argmax(axis=1)
        highest = np.maximum(highest, chances.max(axis=1))
    return smoothed if len(np.unique(smoothed)) == k else labels
