"""Routing on the whole graph or inside a core, with ever more trees for as long as that pays."""

from dataclasses import replace

import numpy as np

from cheeger.core.adjacency import induced
from cheeger.core.types import Csr, Floats
from cheeger.expansion.approximation.cores import Core
from cheeger.expansion.approximation.draining import Drain, find_drain
from cheeger.expansion.approximation.routing import MOST_ENTRIES, Router
from cheeger.expansion.approximation.spectral import certify_estimate, rough_eigenpairs
from cheeger.expansion.interval import Interval
from cheeger.proofs.sizes import BoundBySize

FIRST_TREES = 4
_MOST_TREES = 2**14


def tree_work(csr: Csr) -> int:
    """Return the cost of one tree, in the unit that effort is measured in."""
    return len(csr.indices) + 8 * len(csr.indptr) + 500


class RoutingSearch:
    """One routing in the making, which covers the whole graph or the core of a `drain`."""

    def __init__(
        self, csr: Csr, masses: Floats, random: np.random.Generator, drain: Drain | None = None
    ) -> None:
        self.router, self._drain = Router(csr, masses, random), drain
        self._work, self._trees = tree_work(csr), FIRST_TREES
        self._most_trees = min(_MOST_TREES, max(FIRST_TREES, MOST_ENTRIES // len(masses)))
        self._bests, self._ceiling = [0.0], drain.rate if drain else np.inf

    @property
    def estimate(self) -> float:
        """About the best bound that it has reached."""
        return self._bests[-1]

    def promising(self, interval: Interval) -> bool:
        """Whether more trees may yet beat the bound, by enough to be worth their cost.

        The last two doublings must have gained 1%, or a quarter of what the goal still asks.
        """
        if self._trees > self._most_trees or max(self.estimate, interval.to_beat) >= self._ceiling:
            return False
        if 0 < 4 * self.estimate * self._most_trees / self._trees < interval.to_beat:
            return False  # the bound grows about as fast as the trees, at best
        if len(self._bests) < 3:
            return True
        gain = self.estimate - self._bests[-3]
        wanted = min(self.estimate / 100, (interval.wanted - self.estimate) / 4)
        wanted = max(wanted, (interval.to_beat - self.estimate) / 2, 1e-6 * interval.wanted)
        return gain > wanted or self._trees <= 512

    def advance(self, interval: Interval, effort: int) -> None:
        """Double the trees until one stretch costs `effort`, and check the best routing."""
        best = None
        while self.promising(interval) and not interval.run.expired:
            self.router.advance(self._trees, interval.run)
            self._trees *= 2
            estimate = min(self.router.estimate, self._ceiling)
            if estimate > self.estimate:
                best = self.router.certificate
            self._bests.append(max(estimate, self.estimate))
            if self._trees * self._work > effort or estimate >= interval.wanted * (1 - 1e-9):
                break
        if (
            best is not None and self.estimate > 0.95 * interval.to_beat
        ):  # rounding up may do the rest
            _offer(interval, self._drain, best)


def try_core(
    interval: Interval, core: Core, effort: int, random: np.random.Generator
) -> RoutingSearch | None:
    """Drain into a core and bound it. Return its routing, if more trees might help."""
    drain = find_drain(interval, core) if len(core.vertices) > 1 else None
    if drain is None or np.count_nonzero(drain.masses) < 2:
        return None
    csr, run = induced(interval.problem.csr, core.vertices), interval.run
    if core.intake < np.inf:
        gap = rough_eigenpairs(csr, drain.masses, 1, run.share(0.4)).values[0]
        if gap / 2 > 2 * interval.to_beat or gap / 2 > drain.rate:
            # The flow's rate is all that the core need prove, and a low level is quick to show.
            spectral, bound = certify_estimate(csr, drain.masses, min(gap, 2.3 * drain.rate), run)
            if bound.half:
                _offer(interval, drain, spectral)
            if bound.half >= drain.rate and spectral.proved:
                return None
    search = RoutingSearch(csr, drain.masses, random, drain)
    search.advance(interval, effort)
    return search


def _offer(interval: Interval, drain: Drain | None, inner: BoundBySize) -> None:
    """Check a certificate for the whole graph or for a core, unless nobody waits for it now."""
    if not (interval.run.interrupted or interval.run.cancelled):
        interval.offer_certificate(replace(drain.certificate, inner=inner) if drain else inner)
