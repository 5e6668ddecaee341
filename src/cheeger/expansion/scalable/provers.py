"""Routing on the whole graph or inside a core, with ever more trees for as long as that pays."""

from dataclasses import replace

import numpy as np

from cheeger.core.types import Csr, Floats
from cheeger.cuts.improve import region
from cheeger.expansion.scalable.cores import Core
from cheeger.expansion.scalable.drains import Drain, find_drain
from cheeger.expansion.scalable.findings import Brief, Findings
from cheeger.expansion.scalable.gap import certify_gap, rough_eigenpairs
from cheeger.expansion.scalable.router import MOST_ENTRIES, Router
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.sizes import BoundBySize

FIRST_TREES = 4
_MOST_TREES = 2**14


def tree_work(csr: Csr) -> int:
    """Return the cost of one tree, in the unit that effort is measured in."""
    return len(csr.indices) + 8 * len(csr.indptr) + 500


class Prover:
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

    def promising(self, brief: Brief) -> bool:
        """Whether more trees may yet beat the bound, by enough to be worth their cost.

        The last two doublings must have gained 1%, or a quarter of what the goal still asks.
        """
        if self._trees > self._most_trees or max(self.estimate, brief.lower) >= self._ceiling:
            return False
        if 0 < 4 * self.estimate * self._most_trees / self._trees < brief.lower:
            return False  # the bound grows about as fast as the trees, at best
        if len(self._bests) < 3:
            return True
        gain = self.estimate - self._bests[-3]
        wanted = min(self.estimate / 100, (brief.goal - self.estimate) / 4)
        wanted = max(wanted, (brief.lower - self.estimate) / 2, 1e-6 * brief.goal)
        return gain > wanted or self._trees <= 512

    def advance(self, brief: Brief, effort: int) -> Findings:
        """Double the trees until one stretch costs `effort`, and check the best routing."""
        best = None
        while self.promising(brief) and not brief.run.expired:
            self.router.advance(self._trees, brief.run)
            self._trees *= 2
            estimate = min(self.router.estimate, self._ceiling)
            if estimate > self.estimate:
                best = self.router.certificate
            self._bests.append(max(estimate, self.estimate))
            if self._trees * self._work > effort or estimate >= brief.goal * (1 - 1e-9):
                break
        findings = Findings()
        if best is not None and self.estimate > 0.95 * brief.lower:  # rounding up may do the rest
            findings.add_checked(_whole(self._drain, best), brief)
        return findings


def try_core(
    brief: Brief, core: Core, effort: int, random: np.random.Generator
) -> tuple[Findings, Prover | None]:
    """Drain into a core and bound it. Return the prover too, if more trees might help."""
    findings = Findings()
    drain = find_drain(brief, core, findings) if len(core.vertices) > 1 else None
    if drain is None or np.count_nonzero(drain.masses) < 2:
        return findings, None
    csr = region(brief.problem.csr, core.vertices).csr
    if core.intake < np.inf:
        gap = rough_eigenpairs(csr, drain.masses, 1, 0, brief.run.share(0.4)).values[0]
        if gap / 2 > 2 * brief.lower or gap / 2 > drain.rate:
            # The flow's rate is all that the core need prove, and a low level is quick to show.
            spectral, bound = certify_gap(csr, drain.masses, min(gap, 2.3 * drain.rate), brief.run)
            findings.add_checked(_whole(drain, spectral), brief)
            if bound.half >= drain.rate and spectral.proved:
                return findings, None
    prover = Prover(csr, drain.masses, random, drain)
    findings.proofs += prover.advance(brief, effort).proofs
    return findings, prover


def _whole(drain: Drain | None, inner: BoundBySize) -> LowerBound:
    return inner if drain is None else replace(drain.certificate, inner=inner)
