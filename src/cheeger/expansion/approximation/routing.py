"""Finding routings by multiplicative weights: each tree avoids what earlier ones have loaded."""

from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import components, row_sums
from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.cuts.flow import mirror_entries
from cheeger.expansion.approximation.shortest_paths import (
    Metric,
    TreeBatch,
    empty_tree,
    no_statistics,
    route_batch,
)
from cheeger.proofs.packing import pack
from cheeger.proofs.routing import BATCH_ENTRIES, Routing, place_type

MOST_ENTRIES = 2**26
"""Trees times vertices, in one certificate."""

_BATCH_TREES = 16
_PROBE_EVERY = 4
_SHORTEST = 1e-13  # of the longest edge: anything less would vanish from a distance
_LIGHTEST = 1e-60  # of the heaviest edge: this keeps all lengths finite


class _Stretch(NamedTuple):
    """The trees of one call, and their congestion."""

    batches: list[str]
    amounts: list[float]
    congestion: Floats


class Router:
    """A resumable search for a routing on a connected graph.

    Attributes
    ----------
    estimate
        About what the check of `certificate` will return.
    """

    def __init__(self, csr: Csr, masses: Floats, random: np.random.Generator) -> None:
        heaviest, total = csr.weights.max(), masses.sum()
        scaled = csr._replace(weights=np.maximum(csr.weights / heaviest, _LIGHTEST))
        self.metric = Metric(scaled, mirror_entries(csr), masses / total, 1 / scaled.weights)
        self.estimate = 0.0
        self._unit, self._random = float(heaviest) / float(total), random
        self._tree, self._statistics = empty_tree(csr), no_statistics(len(masses))
        self._degrees, self._place_type = row_sums(scaled), place_type(csr)
        self._mass_below, self._degree_below = self.metric.masses.cumsum(), self._degrees.cumsum()
        self._batch_size = max(
            1, min(_BATCH_TREES, BATCH_ENTRIES // (len(masses) + len(csr.indices) // 4))
        )
        self._stretches: list[_Stretch] = []
        self._step, self._grown, self._best = 2.0, 0, 0

    @property
    def remoteness(self) -> Floats:
        """Each vertex's mean distance from the mass. What lies behind a bottleneck is remote."""
        return self._statistics.remoteness

    @property
    def last_order(self) -> Indices:
        """The vertices by their distance from the last root."""
        return self._tree.order

    @property
    def certificate(self) -> Routing:
        """The best routing among the latest trees."""
        return _joined(self._stretches[self._best :])

    def start(self) -> None:
        """Grow one tree, from the vertex of greatest degree."""
        self._open_stretch()
        self._route(np.array([self._degrees.argmax()]), np.zeros(1, np.bool_), np.zeros(1))
        self._close_stretch()

    def advance(self, trees: int, run: Run) -> None:
        """Grow so many more trees, from central roots, with a finer step than the last time."""
        self._open_stretch()
        while trees > 0 and not run.expired:
            count = min(trees, self._batch_size)
            probes = (self._grown + np.arange(count)) % _PROBE_EVERY == 1
            roots = np.where(probes, self._draw(self._mass_below, count), self._central(count))
            self._route(roots, probes, np.zeros(count))
            trees -= count
        self._close_stretch()

    def advance_from(self, roots: Indices, run: Run) -> None:
        """Grow a tree from each of `roots`, with an amount in proportion to the root's mass."""
        self._open_stretch()
        for start in range(0, len(roots), self._batch_size):
            if run.expired:
                break
            some = roots[start : start + self._batch_size]
            self._route(some, np.zeros(len(some), np.bool_), self.metric.masses[some])
        self._close_stretch()

    def _draw(self, cumulative: Floats, count: int) -> Indices:
        return cumulative.searchsorted((1 - self._random.random(count)) * cumulative[-1])

    def _central(self, count: int) -> Indices:
        """Draw roots by degree, each the least remote of 1, 2, 4, 8 or 16 entrants."""
        pool = self._draw(self._degree_below, 16 * count).reshape(count, 16)
        entrants = np.arange(16) < 2 ** self._random.integers(0, 5, (count, 1))
        return pool[np.arange(count), np.where(entrants, self.remoteness[pool], np.inf).argmin(1)]

    def _route(self, roots: Indices, probes: Mask, amounts: Floats) -> None:
        stretch, count = self._stretches[-1], len(roots)
        if self._grown // _BATCH_TREES != (self._grown + count) // _BATCH_TREES:
            self._rescale()
        places = np.empty((count, len(self._degrees)), np.int32)
        batch = TreeBatch(roots.astype(np.int32), probes, amounts, places, stretch.congestion)
        route_batch(self.metric, self._tree, batch, self._statistics, self._step)
        self._grown += count
        if (used := amounts > 0).any():
            stretch.batches.append(pack(places.astype(self._place_type)[used]))
            stretch.amounts.extend(amounts[used])

    def _rescale(self) -> None:
        """Keep length times weight between `_SHORTEST` and 1."""
        lengths, weights = self.metric.lengths, self.metric.csr.weights
        lengths *= weights
        longest = lengths.max()
        np.maximum(lengths, _SHORTEST * longest, out=lengths)
        lengths /= weights
        lengths /= longest
        self._statistics.rescale(1 / longest)

    def _open_stretch(self) -> None:
        fresh = _Stretch([], [], np.zeros(len(self.metric.lengths)))
        self._stretches = [*self._stretches[-2:], fresh]

    def _close_stretch(self) -> None:
        """Choose how far back the routing reaches: early trees were grown on worse lengths."""
        self._step = max(0.2, 0.8 * self._step)
        congestion, amounts = np.zeros(len(self.metric.lengths)), []
        self.estimate, self._best = 0.0, 0
        for first in reversed(range(len(self._stretches))):
            congestion += self._stretches[first].congestion
            amounts += self._stretches[first].amounts
            if amounts and (not self.estimate or len(amounts) * len(self._degrees) <= MOST_ENTRIES):
                estimate = self._unit * sum(amounts) / max(congestion.max(), 1e-300)
                if estimate > self.estimate * 1.001:
                    self.estimate, self._best = estimate, first


def _joined(stretches: list[_Stretch]) -> Routing:
    batches = tuple(batch for stretch in stretches for batch in stretch.batches)
    return Routing(batches, np.concatenate([stretch.amounts for stretch in stretches]))


def route_all_pairs(csr: Csr, masses: Floats, run: Run, trees: int = 2048) -> Routing | None:
    """Route between all pairs of a connected graph, with about `trees` trees or one a vertex.

    It proves twice the ratio for tiny sets as for halves. If the time or `MOST_ENTRIES` allow
    only some of the roots, it proves one ratio for all sizes. If they allow none, return None.
    """
    if components(csr)[0] != 1:
        raise InputError("a routing needs a connected graph")
    random = run.random()
    router, sources = Router(csr, masses, random), np.flatnonzero(masses).astype(np.int32)
    passes, best = max(1, trees // len(sources)), None
    for repeats in [passes // 8, passes // 4, passes // 2] if passes >= 8 else [passes]:
        roots = np.concatenate([random.permutation(sources) for _ in range(repeats)])
        router.advance_from(roots[: max(1, MOST_ENTRIES // len(masses))], run)
        if router.estimate and not (best and run.expired):
            best = router.certificate
    return best
