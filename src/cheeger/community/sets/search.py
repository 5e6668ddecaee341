"""Proposing small sets, and polishing each by sweeps and flows."""

import math
from typing import NamedTuple

import numpy as np

from cheeger.community.rank import slow_modes
from cheeger.community.search.leiden import cycle
from cheeger.community.search.objective import Objective, level_of
from cheeger.community.sets.problem import conductance
from cheeger.community.sets.subspace import Directions, directions, sweeps
from cheeger.community.sets.walks import concentrated_starts, spread, walk_orders
from cheeger.core.adjacency import row_of_entries, row_sums
from cheeger.core.rounding import TINY
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices
from cheeger.cuts.contraction import members_of
from cheeger.cuts.improve import improve_by_flow
from cheeger.cuts.sweep import prefix_cuts
from cheeger.proofs.small_sets import SmallSetProblem

_WALKS = 8
_CLUSTERS = 12  # polished, at each resolution
_CLUSTER_SIZES = (4, 0.5, 0.06)  # as parts of the largest size allowed
_MOST_POLISHES = 30
_MOST_MODES, _TAU, _SPACING = 8, 0.5, 0.35
_BETTER = 1 - 1e-12


class Candidate(NamedTuple):
    """A set, and its conductance in floating point."""

    vertices: Indices
    conductance: float


class SetSearch:
    """The best set so far, with the least conductance seen at each size.

    Attributes
    ----------
    method
        What proposed the best set.
    """

    def __init__(self, problem: SmallSetProblem, run: Run) -> None:
        self.problem, self.run, self.rng = problem, run, run.random()
        self.level = level_of(problem.graph)
        self.total = float(self.level.volumes.sum())
        self.best, self.method = Candidate(problem.seeds, math.inf), "walk"
        self.profile: Floats = np.full(problem.max_size, math.inf)

    @property
    def finished(self) -> bool:
        """Whether to stop looking."""
        return self.best.conductance == 0 or self.run.expired

    def offer(self, candidate: Candidate, method: str) -> None:
        """Keep `candidate` if it is the best so far."""
        if candidate.conductance < _BETTER * self.best.conductance:
            self.best, self.method = candidate, method
        self.run.report("finding small sets", upper=min(self.best.conductance, 1))

    def sweep(self, order: Indices) -> Candidate:
        """Return the best allowed set that is the seeds and then a prefix of `order`."""
        seeds = self.problem.seeds
        if len(seeds):
            order = np.append(seeds, order[~np.isin(order, seeds, kind="sort")])
        order = order[: self.problem.max_size]
        volumes = self.level.volumes[order].cumsum()
        smaller = np.minimum(volumes, self.total - volumes)
        # Subtracting from the total leaves rounding noise, which must not pass for a volume.
        allowed = (volumes > 0) & (self.total - volumes > 1e-9 * self.total)
        allowed[: max(len(seeds) - 1, 0)] = False
        ratios = np.full(len(order), math.inf)
        np.divide(prefix_cuts(self.level.csr, order), smaller, out=ratios, where=allowed)
        np.minimum(self.profile[: len(order)], ratios, out=self.profile[: len(order)])
        last = int(ratios.argmin())
        return Candidate(order[: last + 1], float(ratios[last]))

    def polish(self, candidate: Candidate) -> Candidate:
        """Regrow the set from the vertices most tied to it, or trim it, while that helps."""
        for _ in range(_MOST_POLISHES):
            if candidate.conductance == 0 or self.run.expired:
                break
            vertices = candidate.vertices
            following = self.sweep(spread(self.level, vertices, np.ones(len(vertices)), 1)[0])
            if following.conductance >= _BETTER * candidate.conductance:
                following = self.sweep(self._trimmed(vertices))
            if following.conductance >= _BETTER * candidate.conductance:
                break
            candidate = following
        return candidate

    def walk(self, start: Indices) -> Candidate:
        """Sweep a walk from `start`, and walk again from the polished set while that helps."""
        best = self.sweep(start)
        for _ in range(_MOST_POLISHES):
            orders = walk_orders(self.level, start, self.problem.max_size, self.run)
            found = self.polish(min(map(self.sweep, orders), key=lambda one: one.conductance))
            if found.conductance >= _BETTER * best.conductance:
                break
            best, start = found, found.vertices
            if best.conductance >= self.best.conductance or self.finished:
                break
        self.offer(best, "walk")
        return best

    def walk_anywhere(self) -> None:
        """Walk from the starts that stay most concentrated, skipping those already in a set."""
        starts = concentrated_starts(self.level, self.rng, self.run)
        for _ in range(_WALKS):
            found = self.walk(starts[:1])
            starts = starts[~np.isin(starts, np.append(found.vertices, starts[0]))]
            if self.finished or not len(starts):
                break

    def try_components(self) -> None:
        """Take the largest component that fits, or else any one vertex."""
        component = self.problem.graph.components[1]
        sizes = np.bincount(component) * (np.bincount(component, self.level.volumes) > 0)
        fitting = sizes * (sizes <= self.problem.max_size)
        if fitting.any() and np.count_nonzero(sizes) > 1:
            whole = np.flatnonzero(component == fitting.argmax()).astype(np.int32)
            self.offer(Candidate(whole, 0.0), "component")
            self.profile[len(whole) - 1] = 0
        else:
            lightest = np.where(self.level.volumes > 0, self.level.volumes, np.inf).argmin()
            self.offer(self.sweep(np.array([lightest], np.int32)), "single vertex")

    def try_clusters(self) -> None:
        """Polish the least leaky communities, at resolutions that give a few sizes of them."""
        level, size = self.level, self.problem.max_size
        for part in _CLUSTER_SIZES:
            if self.finished:
                return
            resolution = max(1, 0.05 * level.size / max(part * size, 4))
            community = cycle(level, None, Objective(self.total, resolution), self.rng, self.run)
            coarse = level.coarsened(community, self.run.unlimited())
            members = members_of(level.csr, community, coarse.size)
            fits = np.flatnonzero((np.diff(members.starts) <= 4 * size) & (coarse.volumes > 0))
            leaks = row_sums(coarse.csr)[fits] / coarse.volumes[fits]
            for number in fits[leaks.argsort(kind="stable")[:_CLUSTERS]]:
                if not self.finished:
                    trimmed = self._trimmed(members.of(number))
                    self.offer(self.polish(self.sweep(trimmed)), "multilevel")

    def enumerate_subspace(self) -> None:
        """Sweep the directions in the span of the top eigenvectors, and polish the best set."""
        rng, run = self.rng, self.run
        vectors, converged = slow_modes(self.level, _TAU, _MOST_MODES, run.share(0.7))
        rows, how = directions(vectors.shape[1], _SPACING, 20 * (self.level.size + 2000), rng)
        best = Candidate(self.problem.seeds, math.inf)
        for order in sweeps(vectors, rows):
            best = min(best, self.sweep(order), key=lambda one: one.conductance)
            if run.expired:
                break
        if how is Directions.NET and (run.expired or not converged):
            how = Directions.PARTIAL
        if best.conductance < math.inf:
            self.offer(self.polish(best), f"subspace ({how})")

    def try_every_set(self) -> None:
        """Take the best of all the allowed sets of a tiny graph."""
        graph, size, seeds = self.problem
        n, (csr, volumes) = graph.n_vertices, self.level
        sets = np.arange(2**n, dtype="<u4").view(np.uint8).reshape(-1, 4)
        inside = np.unpackbits(sets, axis=1, count=n, bitorder="little").view(np.bool_)
        inside = inside[(inside.sum(axis=1) <= size) & inside[:, seeds].all(axis=1)]
        matrix = np.zeros((n, n))
        matrix[row_of_entries(csr), csr.indices] = csr.weights
        cuts = (inside @ matrix * ~inside).sum(axis=1)
        smaller = np.minimum(inside @ volumes, ~inside @ volumes)
        ratios = np.divide(cuts, smaller, out=np.full(len(cuts), math.inf), where=smaller > 0)
        # Rounding may hide which of the best is best, so those are measured exactly.
        near = np.flatnonzero(_BETTER * ratios <= ratios.min() + TINY)
        if graph.big is None:  # then sets with equal sums are as good as each other
            near = near[np.unique(cuts[near] + 1j * smaller[near], return_index=True)[1]]
        rivals = (np.flatnonzero(row).astype(np.int32) for row in inside[near])
        best = min(rivals, key=lambda vertices: conductance(graph, vertices) or 0)
        self.best, self.method = Candidate(best, float(ratios.min())), "enumeration"

    def _trimmed(self, vertices: Indices) -> Indices:
        """Return the subset that leaks least, its most closely tied vertices first."""
        side = np.zeros(self.level.size, np.bool_)
        side[vertices] = True
        side = improve_by_flow(self.level.csr, self.level.volumes, side, self.run)
        kept = vertices[side[vertices]]
        order = spread(self.level, kept, np.ones(len(kept)), 1)[0]
        return order[side[order]]
