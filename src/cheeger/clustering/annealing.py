"""Multilevel annealing: coarsen the graph, move whole pieces between clusters, and uncoarsen."""

from typing import NamedTuple

import numpy as np

from cheeger.clustering.moves import Cost, gather, settle, total_cost
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.cuts.coarsening import Level, overlay, project

_GROWTH = 24  # a piece holds at most so many average vertices of the level below
_PIECES = 4  # for each cluster, on the coarsest level
_SWEEP_WORK, _SEARCH_WORK = 400_000, 60_000  # dense levels get fewer sweeps, and fewer restarts


class Annealer(NamedTuple):
    """One chain of random moves among partitions into k clusters."""

    k: int
    rng: np.random.Generator
    run: Run

    def search(self, level: Level, starts: list[Indices], cost: Cost, restarts: int) -> Indices:
        """Improve `starts` and some fresh partitions, then cross the best with each other one."""
        self.run.report("refining")
        restarts = min(restarts, 1 + restarts * _SEARCH_WORK // _work(level))
        given: list[Indices | None] = [*starts, *[None] * restarts]

        def attempt(task: tuple[Indices | None, np.random.Generator]) -> Indices:
            start, chain = task[0], self._replace(rng=task[1])
            return starts[-1] if self.run.expired else chain.cycle(level, start, None, cost)

        found = self.run.map(attempt, zip(given, self.rng.spawn(len(given)), strict=True))
        best, *others = sorted(found, key=lambda labels: total_cost(level, labels, cost))
        for other in others:
            if overlay([best, other])[1] > self.k and not self.run.expired:
                best = self.cycle(level, best, other, cost)
        return best

    def cycle(
        self, level: Level, labels: Indices | None, other: Indices | None, cost: Cost
    ) -> Indices:
        """Coarsen within the given partitions, anneal the first or a random one, and uncoarsen."""
        fences = np.zeros(level.size, np.int32)
        if labels is not None:
            fences = labels if other is None else overlay([labels, other])[0]
        levels, pieces = self.coarsen(level, fences, _PIECES * self.k)
        top = levels[-1]
        if labels is None:
            start = self.rng.permutation(np.arange(top.size, dtype=np.int32) % self.k)
        else:
            start = lift(pieces, labels, self.k)
        sweeps = min(100, 1 + 2 * _SWEEP_WORK // _work(top))
        tries = [start, *(self.anneal(top, start, cost, heat, sweeps) for heat in (1, 0.5, 0.25))]
        best = min(tries, key=lambda choice: total_cost(top, choice, cost))
        found = self.uncoarsen(levels, pieces, best, cost)
        choices = [found] if labels is None else [labels, found]
        return min(choices, key=lambda choice: total_cost(level, choice, cost))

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

    def uncoarsen(
        self, levels: list[Level], maps: list[Indices], labels: Indices, cost: Cost
    ) -> Indices:
        """Carry a partition down from the coarsest level, improving it on each."""
        for level, pieces in zip(levels[-2::-1], maps[::-1], strict=True):
            sweeps = min(20, _SWEEP_WORK // _work(level))
            labels = self.anneal(level, labels[pieces], cost, 0.15, sweeps)
        return labels

    def anneal(
        self, level: Level, labels: Indices, cost: Cost, heat: float, sweeps: int
    ) -> Indices:
        """Cool over some sweeps to a tenth of the first temperature."""
        if self.run.expired:
            return labels
        n = len(labels)
        typical = level.csr.weights.sum() / n + (cost.entropy * self.k + 2 * cost.square) / n**2
        cooling = heat * typical * 0.1 ** (np.arange(sweeps) / max(sweeps, 1))
        return settle(level, labels, cost, cooling, self.rng)


def lift(maps: list[Indices], labels: Indices, k: int) -> Indices:
    """Carry a partition to the coarsest level, where every one of k clusters gets a vertex."""
    for pieces in maps:
        labels = project(labels, pieces, pieces.max() + 1)
    for lost in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        labels[np.bincount(labels)[labels].argmax()] = lost
    return labels


def _work(level: Level) -> int:
    return level.entries + 8 * level.size
