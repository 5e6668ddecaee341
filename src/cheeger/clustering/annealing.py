"""Multilevel annealing: coarsen the graph, move whole pieces between clusters, and uncoarsen."""

from functools import partial
from typing import NamedTuple

import numpy as np

from cheeger.clustering.moves import Cost, gather, settle, total_cost
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices
from cheeger.cuts.coarsening import Level, project, renumber

_GROWTH = 24  # a piece holds at most so many average vertices of the level below
_HEATS = (0.3, 1, 2, 2)  # the temperatures that coolings start from, in turn
_LEAST_SWEEPS = 15
_POLISHING_HEAT, _POLISHING_SWEEPS = np.array([0.15]), 2
_SWEEP_WORK, _SEARCH_WORK = 400_000, 10_000_000  # large levels get fewer sweeps


class Annealer(NamedTuple):
    """One chain of random moves among partitions into k clusters."""

    k: int
    rng: np.random.Generator
    run: Run

    def search(self, level: Level, starts: list[Indices], cost: Cost, moves: int) -> Indices:
        """Heat and cool the best of `starts`, or a random partition, for about so many moves."""
        price = partial(total_cost, level, cost=cost)
        blind = self.rng.permutation(np.arange(level.size, dtype=np.int32) % self.k)
        start = min([*starts, blind], key=price)
        total = min(moves // level.size, _SEARCH_WORK // _work(level))
        sweeps = max(min(total // len(_HEATS), max(_LEAST_SWEEPS, level.size // 4)), 1)
        heats = np.resize(_HEATS, max(total // sweeps, 1))
        return min(start, self.anneal(level, start, cost, heats, sweeps), key=price)

    def coarsen(
        self, level: Level, fences: Indices, size: int
    ) -> tuple[list[Level], list[Indices]]:
        """Merge vertices with the same fence, until about `size` are left and never below k.

        Returns ever coarser levels, and for each but the last, the piece of each of its vertices.
        """
        levels, maps, resolution = [level], [], len(fences) / 24
        while len(fences) > size and resolution > 0.1 and not self.run.expired:
            ceiling = min(_GROWTH / len(fences), 0.5 / self.k)
            pieces = gather(level, fences, Cost(1.0, square=resolution, ceiling=ceiling), self.rng)
            count = int(pieces.max()) + 1
            if count < self.k:
                break
            if count <= 0.85 * len(pieces):
                level, fences = level.coarsened(pieces), project(fences, pieces, count)
                levels.append(level)
                maps.append(pieces)
            elif count <= 2 * (fences.max() + 1):
                break
            resolution = min(resolution / 3, count / 6)
        return levels, maps

    def polish(self, level: Level, labels: Indices, cost: Cost) -> Indices:
        """Improve a partition that has just come down from a coarser level."""
        sweeps = min(_POLISHING_SWEEPS, _SWEEP_WORK // _work(level))
        return self.anneal(level, labels, cost, _POLISHING_HEAT, sweeps)

    def anneal(
        self, level: Level, labels: Indices, cost: Cost, heats: Floats, sweeps: int
    ) -> Indices:
        """Cool over some sweeps from each of `heats` to a tenth of it, and keep the best."""
        if self.run.expired:
            return labels
        n = len(labels)
        typical = level.csr.weights.sum() / n + (cost.entropy * self.k + 2 * cost.square) / n**2
        cooling = typical * 0.1 ** (np.arange(sweeps) / max(sweeps, 1))
        return settle(level, labels, cost, np.outer(heats, cooling), self.rng)


class Chain(NamedTuple):
    """A partition, with the cost that it lowers and the annealer that moves it."""

    labels: Indices
    cost: Cost
    annealer: Annealer


def uncoarsen(
    levels: list[Level], maps: list[Indices], chains: list[Chain], run: Run
) -> list[Indices]:
    """Carry partitions down from the coarsest level, improving them on each.

    Chains with the same cost that reach the same partition go on as one.
    """

    def descend(level: Level, pieces: Indices, chain: Chain) -> Chain:
        return chain._replace(labels=chain.annealer.polish(level, chain.labels[pieces], chain.cost))

    for level, pieces in zip(levels[-2::-1], maps[::-1], strict=True):
        distinct: dict[tuple[bytes, Cost], Chain] = {}
        for chain in chains:
            renumber(labels := chain.labels.copy())
            distinct.setdefault((labels.tobytes(), chain.cost), chain)
        chains = run.map(partial(descend, level, pieces), distinct.values())
    return [chain.labels for chain in chains]


def lift(maps: list[Indices], labels: Indices, k: int) -> Indices:
    """Carry a partition to the coarsest level, where every one of k clusters gets a vertex."""
    for pieces in maps:
        labels = project(labels, pieces, pieces.max() + 1)
    for lost in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        labels[np.bincount(labels)[labels].argmax()] = lost
    return labels


def _work(level: Level) -> int:
    return level.entries + 8 * level.size
