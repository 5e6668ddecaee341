"""Routing on the whole graph or inside a core, with ever more passes for as long as that pays."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from cheeger.core.adjacency import induced
from cheeger.core.types import Csr, Floats
from cheeger.expansion.approximation.cores import Core
from cheeger.expansion.approximation.draining import Drain, find_drain
from cheeger.expansion.approximation.routing import MOST_MARKS, Router
from cheeger.expansion.approximation.spectral import certify_estimate, rough_eigenpairs
from cheeger.expansion.approximation.stages import stage_marks
from cheeger.expansion.interval import Interval
from cheeger.proofs.sizes import BoundBySize

FIRST_PASSES = 4
_MOST_PASSES = 2**14


def tree_work(csr: Csr) -> int:
    """Return the cost of one pass, in the unit that effort is measured in."""
    return len(csr.indices) + 8 * len(csr.indptr) + 500


class RoutingSearch:
    """One routing in the making, which covers the whole graph or the core of a `drain`."""

    def __init__(
        self,
        csr: Csr,
        masses: Floats,
        random: np.random.Generator,
        drain: Drain | None = None,
        least_mass: Fraction = Fraction(0),
    ) -> None:
        self.router, self._drain = Router(csr, masses, random, least_mass), drain
        self._work, self._passes = tree_work(csr), FIRST_PASSES
        self._most_passes = min(_MOST_PASSES, max(FIRST_PASSES, 8 * MOST_MARKS // stage_marks(csr)))
        self._bests, self._ceiling = [0.0], drain.rate if drain else np.inf

    @property
    def estimate(self) -> float:
        """About the best bound that it has reached."""
        return self._bests[-1]

    def promising(self, interval: Interval) -> bool:
        """Whether more passes may yet beat the bound, by enough to be worth their cost.

        The last two doublings must have gained 1%, or a quarter of what the goal still asks.
        """
        if (
            self._passes > self._most_passes
            or max(self.estimate, interval.to_beat) >= self._ceiling
        ):
            return False
        if 0 < 4 * self.estimate * self._most_passes / self._passes < interval.to_beat:
            return False  # the bound grows about as fast as the passes, at best
        if len(self._bests) < 3:
            return True
        gain = self.estimate - self._bests[-3]
        wanted = min(self.estimate / 100, (interval.wanted - self.estimate) / 4)
        wanted = max(wanted, (interval.to_beat - self.estimate) / 2, 1e-6 * interval.wanted)
        return gain > wanted or self._passes <= 512

    def advance(self, interval: Interval, effort: int) -> None:
        """Double the passes until one stretch costs `effort`, and offer the best routing."""
        before = self.estimate
        while self.promising(interval) and not interval.run.expired:
            self.router.advance(self._passes, interval.run)
            self._passes *= 2
            estimate = min(self.router.estimate, self._ceiling)
            self._bests.append(max(estimate, self.estimate))
            if self._passes * self._work > effort or estimate >= interval.wanted * (1 - 1e-9):
                break
        if self.estimate > max(before, 0.95 * interval.to_beat):  # rounding up may do the rest
            if self._drain:
                _offer(interval, self._drain, self.router.certificate)
            else:
                offer_routing(interval, self.router)


def offer_routing(interval: Interval, router: Router) -> None:
    """Offer the routing of the whole graph, which the router has checked already."""
    if router.estimate:
        routing = router.certificate
        interval.offer_bound(routing, routing.from_sizes(interval.problem, router.bound))


def try_core(
    interval: Interval, core: Core, effort: int, random: np.random.Generator
) -> RoutingSearch | None:
    """Drain into a core and bound it. Return its routing, if more passes might help."""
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


def _offer(interval: Interval, drain: Drain, inner: BoundBySize) -> None:
    """Check a certificate for a core, unless nobody waits for it now."""
    if not (interval.run.interrupted or interval.run.cancelled):
        interval.offer_certificate(replace(drain.certificate, inner=inner))
