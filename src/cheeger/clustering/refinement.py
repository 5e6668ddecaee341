"""Refinement: annealing whole pieces of the graph between clusters, then smoothing by diffusion.

The *even* search maximises the likelihood of a planted partition, which favours clusters of like
volume. A *loose* one charges less for unlike volumes, and wins if it cuts much less. The *sparse*
one minimises the mean conductance, and wins only if its cuts are far cleaner, as they are for well
separated clusters of very different sizes. Where clusters leak so much that small pieces mix them
up, the lowest eigenvectors offer one more answer.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from cheeger.clustering.job import Job
from cheeger.clustering.moves import (
    Cost,
    Level,
    finest_level,
    gather,
    merged,
    renumber,
    settle,
    tally,
    total_cost,
)
from cheeger.core.adjacency import row_sums
from cheeger.core.run import Run
from cheeger.core.tasks import run_tasks
from cheeger.core.types import Floats, Indices
from cheeger.linalg.diffusion import RandomWalk
from cheeger.linalg.eigen import lowest_eigenpairs

_BASE_SIZE = 2000  # restarts run on a level of at most about this many vertices
_GROWTH = 24  # a piece holds at most so many average vertices of the level below
_PIECES = 4  # for each cluster, on the coarsest level
_EVEN_RESTARTS, _OTHER_RESTARTS = 8, 3
_LOOSE_PRICE = 2  # of entropy, in units of the cut
_WORTH_UNEVENNESS = 0.8  # the cut must fall to this share
_SWEEP_WORK, _SEARCH_WORK = 400_000, 60_000  # dense levels get fewer sweeps, and fewer restarts
_LEAKY = 0.2  # above this mean conductance, a neighbourhood says little about its cluster
_MOST_EIGENVECTORS, _ROUGH = 50, 1e-3
_WALK_STEPS, _WALK_COLUMNS = 4, 32


class _Ladder(NamedTuple):
    """Ever coarser levels: ``pieces[i]`` maps the vertices of ``levels[i]`` to the next level's."""

    levels: list[Level]
    pieces: list[Indices]

    @classmethod
    def build(cls, level: Level, fences: Indices, size: int, job: Job) -> Self:
        """Merge vertices with the same fence, until about `size` are left and never below k."""
        ladder, resolution = cls([level], []), len(fences) / 24
        while len(fences) > size and resolution > 0.1 and not job.run.expired:
            ceiling = min(_GROWTH / len(fences), 0.5 / job.k)
            pieces = gather(level, fences, Cost(1.0, square=resolution, ceiling=ceiling), job.rng)
            count = int(pieces.max()) + 1
            if count < job.k:
                break
            if count <= 0.85 * len(pieces):
                level, fences = merged(level, pieces), _of_pieces(pieces, fences)
                ladder.levels.append(level)
                ladder.pieces.append(pieces)
            elif count <= 2 * (fences.max() + 1):
                break
            resolution = min(resolution / 3, count / 6)
        return ladder

    def lift(self, labels: Indices, k: int) -> Indices:
        """Carry a partition to the top level, where every one of k clusters gets a vertex."""
        for pieces in self.pieces:
            labels = _of_pieces(pieces, labels)
        for lost in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
            labels[np.bincount(labels)[labels].argmax()] = lost
        return labels

    def descend(self, labels: Indices, cost: Cost, job: Job) -> Indices:
        """Carry a partition down from the top level, improving it on each."""
        for level, pieces in zip(self.levels[-2::-1], self.pieces[::-1], strict=True):
            sweeps = min(20, _SWEEP_WORK // _work(level))
            labels = _anneal(level, labels[pieces], cost, 0.15, sweeps, job)
        return labels


def refine(job: Job, labels: Indices) -> Indices:
    """Return a better partition into the same number of clusters."""
    fine = finest_level(job.csr)
    size = max(min(_BASE_SIZE, job.n // 4), 30 * job.k, 200)
    ladder = _Ladder.build(fine, np.zeros_like(labels), size, job)
    if job.run.expired:
        return labels
    found, cost = _compare_searches(ladder.levels[-1], ladder.lift(labels, job.k), job)
    found = ladder.descend(found, cost, job)
    if ladder.pieces and not job.run.expired:
        found = _cycle(fine, found, None, cost, job)
    best = min((found, labels), key=lambda choice: total_cost(fine, choice, cost))
    clusters = merged(fine, best)
    if _leaving(clusters) > _LEAKY and job.k <= _MOST_EIGENVECTORS:
        # Annealing finds such cuts even in a random graph, so it must be far likelier to stand.
        rival = _spectral(fine, job)
        if rival is not None and _information(merged(fine, rival)) > _information(clusters) / 2:
            best = rival
    return _smooth(fine, best, job.run)


def _compare_searches(level: Level, start: Indices, job: Job) -> tuple[Indices, Cost]:
    """Return the even, loose or sparse partition, with the cost that it minimises."""
    floor = job.floor / job.n
    modularity, conductance = Cost(1.0, square=1.0, floor=floor), Cost(0.0, 1 / job.k, floor=floor)
    cost = _likelihood(_cut(level, _cycle(level, None, None, modularity, job)), job)
    found = _search(level, [start], cost, _EVEN_RESTARTS, job)
    sparse = _search(level, [start, found], conductance, _OTHER_RESTARTS, job)

    def loosened(labels: Indices, restarts: int) -> tuple[Indices, Cost]:
        cheaper = cost._replace(entropy=min(cost.entropy, _LOOSE_PRICE * _cut(level, labels)))
        return _search(level, [sparse, labels], cheaper, restarts, job), cheaper

    if _cuts_much_less(level, loose := loosened(found, 0)[0], found, job):
        found, cost = loosened(loose, _OTHER_RESTARTS)
    return (sparse, conductance) if _cleaner(level, sparse, found) else (found, cost)


def _cuts_much_less(level: Level, first: Indices, second: Indices, job: Job) -> bool:
    """Say whether the first cut is well below the second, and by three standard errors."""
    lower, higher = (_cut(level, labels) * len(job.csr.indices) / 2 for labels in (first, second))
    return lower < min(_WORTH_UNEVENNESS * higher, higher - 3 * math.sqrt(lower + higher))


def _cut(level: Level, labels: Indices) -> float:
    """Return the share of the weight that lies between clusters."""
    return float(tally(level, labels).boundaries.sum())


def _likelihood(cut: float, job: Job) -> Cost:
    """Return the negative log-likelihood, scaled, of a planted partition that cuts so much."""
    cut = max(cut, 1e-3)
    contrast = max((1 - cut) * (job.k - 1) / cut, 1.05)
    return Cost(cut=1.0, entropy=1 / math.log(contrast), floor=job.floor / job.n)


def _spectral(level: Level, job: Job) -> Indices | None:
    """Return k-means on the lowest eigenvectors, annealed, unless it finds only outliers."""
    from sklearn.cluster import k_means
    from threadpoolctl import threadpool_limits

    rows = lowest_eigenpairs(
        level.csr, job.k - 1, level.volumes, tol=_ROUGH, threads=job.threads, run=job.run
    ).vectors
    if job.run.expired:
        return None
    with threadpool_limits(1):  # or the order of its sums would depend on the threads
        labels = k_means(rows, job.k, n_init=3, random_state=job.rng.integers(2**31))[1]
    if np.bincount(labels, minlength=job.k).min() < max(job.floor, 1):
        return None
    return _anneal(level, labels, _likelihood(_cut(level, labels), job), 0.1, 5, job)


def _cleaner(level: Level, sparse: Indices, even: Indices) -> bool:
    """Say whether the sparse partition is the likelier, or else has far cleaner cuts.

    For that, the odds of leaving a cluster must halve, and fall by more than exp(entropy)² does.
    """
    first, second = merged(level, sparse), merged(level, even)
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


def _search(level: Level, starts: list[Indices], cost: Cost, restarts: int, job: Job) -> Indices:
    """Improve `starts` and some fresh partitions, then cross the best with each of the others."""
    job.run.report("refining")
    restarts = min(restarts, 1 + restarts * _SEARCH_WORK // _work(level))
    given: list[Indices | None] = [*starts, *[None] * restarts]

    def attempt(task: tuple[Indices | None, np.random.Generator]) -> Indices:
        start, rng = task
        if job.run.expired:
            return starts[-1]
        return _cycle(level, start, None, cost, job._replace(rng=rng))

    found = run_tasks(attempt, zip(given, job.rng.spawn(len(given)), strict=True), job.threads)
    best, *others = sorted(found, key=lambda labels: total_cost(level, labels, cost))
    for other in others:
        if not job.run.expired and _overlay(best, other).max() >= job.k:
            best = _cycle(level, best, other, cost, job)
    return best


def _cycle(
    level: Level, labels: Indices | None, other: Indices | None, cost: Cost, job: Job
) -> Indices:
    """Coarsen within the given partitions, anneal the first or a random one, and come back down."""
    fences = np.zeros(len(level.volumes), np.int32)
    if labels is not None:
        fences = labels if other is None else _overlay(labels, other)
    ladder = _Ladder.build(level, fences, _PIECES * job.k, job)
    top = ladder.levels[-1]
    size = len(top.volumes)
    if labels is None:
        start = job.rng.permutation(np.arange(size, dtype=np.int32) % job.k)
    else:
        start = ladder.lift(labels, job.k)
    sweeps = min(100, 1 + 2 * _SWEEP_WORK // _work(top))
    tries = [start, *(_anneal(top, start, cost, warmth, sweeps, job) for warmth in (1, 0.5, 0.25))]
    found = ladder.descend(min(tries, key=lambda t: total_cost(top, t, cost)), cost, job)
    choices = [found] if labels is None else [labels, found]
    return min(choices, key=lambda choice: total_cost(level, choice, cost))


def _anneal(
    level: Level, labels: Indices, cost: Cost, warmth: float, sweeps: int, job: Job
) -> Indices:
    """Cool over some sweeps to a tenth of the first temperature."""
    if job.run.expired:
        return labels
    n = len(labels)
    typical_change = level.csr.weights.sum() / n + (cost.entropy * job.k + 2 * cost.square) / n**2
    cooling = warmth * typical_change * 0.1 ** (np.arange(sweeps) / max(sweeps, 1))
    return settle(level, labels, cost, cooling, job.rng)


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


def _work(level: Level) -> int:
    return len(level.csr.indices) + 8 * len(level.volumes)


def _overlay(first: Indices, second: Indices) -> Indices:
    return renumber(first.astype(np.int64) << 32 | second)


def _of_pieces(pieces: Indices, values: Indices) -> Indices:
    """Give each piece the value of its last vertex."""
    last = np.zeros(pieces.max() + 1, np.intp)
    np.maximum.at(last, pieces, np.arange(len(pieces)))
    return values[last]
