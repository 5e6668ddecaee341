"""Refinement: annealing whole pieces of the graph between clusters, then smoothing by diffusion.

Two searches run. The *even* one maximises the likelihood of a planted partition, which favours
clusters of like volume. The *sparse* one minimises the mean conductance, and wins only if its
cuts are far cleaner, as they are for well separated clusters of very different sizes.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from cheeger.clustering.job import Job
from cheeger.clustering.moves import (
    Cost,
    Level,
    contract,
    finest_level,
    gather,
    renumber,
    settle,
    tally,
    total_cost,
)
from cheeger.core.budget import Budget
from cheeger.core.tasks import run_tasks
from cheeger.core.types import Indices
from cheeger.linalg.diffusion import RandomWalk

_BASE_SIZE = 2000  # restarts run on a level of about this many vertices
_PIECES = 4  # for each cluster, on the coarsest level
_EVEN_RESTARTS, _SPARSE_RESTARTS = 8, 3
_CLEANER = 0.6  # the sparse partition must bring the mean conductance down to this share
_WALK_STEPS, _WALK_COLUMNS = 4, 32


class _Ladder(NamedTuple):
    """Ever coarser levels: ``pieces[i]`` maps the vertices of ``levels[i]`` to the next level's."""

    levels: list[Level]
    pieces: list[Indices]

    @classmethod
    def build(cls, level: Level, fences: Indices, size: int, job: Job) -> Self:
        """Merge vertices with the same fence, until about `size` are left and never below k."""
        ladder, resolution = cls([level], []), len(fences) / 24
        while len(fences) > size and resolution > job.k / 8 and not job.budget.expired:
            pieces = gather(level, fences, resolution, job.rng)
            count = int(pieces.max()) + 1
            if count < job.k:
                break
            if count <= 0.85 * len(pieces):
                level, fences = contract(level, pieces), _of_pieces(pieces, fences)
                ladder.levels.append(level)
                ladder.pieces.append(pieces)
            resolution = min(resolution / 3, count / 6)
        return ladder

    def lift(self, labels: Indices, k: int) -> Indices:
        """Carry a partition to the top level, where every one of k clusters gets a vertex."""
        for pieces in self.pieces:
            labels = _of_pieces(pieces, labels)
        for lost in np.setdiff1d(np.arange(k), labels):
            labels[np.bincount(labels)[labels].argmax()] = lost
        return labels

    def descend(self, labels: Indices, cost: Cost, job: Job) -> Indices:
        """Carry a partition down from the top level, improving it on each."""
        for level, pieces in zip(self.levels[-2::-1], self.pieces[::-1], strict=True):
            sweeps = min(20, 20_000 // len(pieces))
            labels = _anneal(level, labels[pieces], cost, 0.15, sweeps, job)
        return labels


def refine(job: Job, labels: Indices) -> Indices:
    """Return a better partition into the same number of clusters."""
    fine, floor = finest_level(job.csr), job.floor / job.n
    ladder = _Ladder.build(fine, np.zeros_like(labels), max(_BASE_SIZE, 30 * job.k), job)
    base, start = ladder.levels[-1], ladder.lift(labels, job.k)
    modularity = Cost(cut=1.0, square=1.0, floor=floor)
    cut = tally(base, _cycle(base, None, None, modularity, job)).boundaries.sum()
    likelihood = Cost(cut=1.0, entropy=_entropy_price(cut, job.k), floor=floor)
    conductance = Cost(conductance=1 / job.k, floor=floor)
    even = _search(base, [start], likelihood, _EVEN_RESTARTS, job)
    sparse = _search(base, [start, even], conductance, _SPARSE_RESTARTS, job)
    found, cost = (sparse, conductance) if _cleaner(base, sparse, even) else (even, likelihood)
    found = ladder.descend(found, cost, job)
    if ladder.pieces and not job.budget.expired:
        found = _cycle(fine, found, found, cost, job)
    best = min((found, labels), key=lambda choice: total_cost(fine, choice, cost))
    return _smooth(fine, best, job.budget)


def _entropy_price(cut: float, k: int) -> float:
    """Return the λ at which cut − λ·entropy is a planted partition's negative log-likelihood."""
    cut = max(cut, 1e-3)
    return 1 / math.log(max((1 - cut) * (k - 1) / cut, 1.05))


def _cleaner(level: Level, sparse: Indices, even: Indices) -> bool:
    """Say whether the conductance falls by more than the square of the effective cluster count."""
    conductances, entropies = (
        [total_cost(level, labels, cost) for labels in (sparse, even)]
        for cost in (Cost(conductance=1.0), Cost(entropy=-1.0))
    )
    needed = min(_CLEANER, math.exp(2 * (entropies[0] - entropies[1])))
    return conductances[0] < needed * conductances[1]


def _search(level: Level, starts: list[Indices], cost: Cost, restarts: int, job: Job) -> Indices:
    """Improve `starts` and some fresh partitions, then cross the best with each of the others."""
    job.budget.report("refining")
    given: list[Indices | None] = [*starts, *[None] * restarts]

    def run(task: tuple[Indices | None, np.random.Generator]) -> Indices:
        start, rng = task
        if job.budget.expired:
            return starts[-1]
        return _cycle(level, start, start, cost, job._replace(rng=rng))

    found = run_tasks(run, zip(given, job.rng.spawn(len(given)), strict=True), job.threads)
    best, *others = sorted(found, key=lambda labels: total_cost(level, labels, cost))
    for other in others:
        if not job.budget.expired and len(np.unique(_overlay(best, other))) > job.k:
            best = _cycle(level, best, other, cost, job)
    return best


def _cycle(
    level: Level, labels: Indices | None, other: Indices | None, cost: Cost, job: Job
) -> Indices:
    """Coarsen within the clusters of two partitions, anneal the first, and come back down."""
    fresh = labels is None or other is None
    fences = np.zeros(len(level.volumes), np.int32) if fresh else _overlay(labels, other)
    ladder = _Ladder.build(level, fences, _PIECES * job.k, job)
    top = ladder.levels[-1]
    size = len(top.volumes)
    if labels is None:
        start = job.rng.permutation(np.arange(size, dtype=np.int32) % job.k)
    else:
        start = ladder.lift(labels, job.k)
    sweeps = min(100, 1 + 30_000 // size)
    tries = [_anneal(top, start, cost, warmth, sweeps, job) for warmth in (1.0, 0.5, 0.25, 0.0)]
    found = ladder.descend(min(tries, key=lambda t: total_cost(top, t, cost)), cost, job)
    choices = [found] if labels is None else [labels, found]
    return min(choices, key=lambda choice: total_cost(level, choice, cost))


def _anneal(
    level: Level, labels: Indices, cost: Cost, warmth: float, sweeps: int, job: Job
) -> Indices:
    """Cool to a tenth of the first temperature, and then make only moves that pay."""
    if job.budget.expired:
        return labels
    n = len(labels)
    typical_change = level.csr.weights.sum() / n + (cost.entropy * job.k + 2 * cost.square) / n**2
    cooling = warmth * typical_change * 0.1 ** (np.arange(sweeps) / max(sweeps, 1))
    return settle(level, labels, cost, np.append(cooling, np.zeros(4)), job.rng)


def _smooth(level: Level, labels: Indices, budget: Budget) -> Indices:
    """Give each vertex the cluster that a short walk from it most often ends in."""
    walk, k = RandomWalk(level.csr, lazy=True), int(labels.max()) + 1
    smoothed, highest = labels.copy(), np.zeros(len(labels))
    pull = (
        np.bincount(labels, level.volumes) ** -0.5
    )  # or large clusters would wear small ones away
    for first in range(0, k, _WALK_COLUMNS):
        if budget.expired:
            return labels
        clusters = np.arange(first, min(first + _WALK_COLUMNS, k))
        chances = walk.average((labels[:, None] == clusters) * pull[clusters], _WALK_STEPS)
        higher = chances.max(axis=1) > highest
        smoothed[higher] = first + chances[higher].argmax(axis=1)
        highest = np.maximum(highest, chances.max(axis=1))
    return smoothed if len(np.unique(smoothed)) == k else labels


def _overlay(first: Indices, second: Indices) -> Indices:
    return renumber(first.astype(np.int64) << 32 | second)


def _of_pieces(pieces: Indices, values: Indices) -> Indices:
    """Give each piece the value of its first vertex."""
    return values[np.unique(pieces, return_index=True)[1]]
