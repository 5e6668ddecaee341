"""Routing on the whole graph or inside a core, with ever more trees for as long as that pays."""

from dataclasses import replace

import numpy as np

from cheeger.core.types import Csr, Floats, Indices
from cheeger.cuts.improve import region
from cheeger.expansion.certificates.base import LowerBound
from cheeger.expansion.certificates.sizes import BoundBySize
from cheeger.expansion.scalable.drains import Drain, find_drain
from cheeger.expansion.scalable.findings import Brief, Findings
from cheeger.expansion.scalable.gap import find_spectral
from cheeger.expansion.scalable.router import MOST_ENTRIES, Router

_FIRST_TREES = 8
_MOST_TREES = 2**14
_DENSE_CORE = 300  # the most vertices for which a core's spectral bound costs next to nothing


def tree_work(csr: Csr) -> int:
    """Return the cost of one tree, in the unit that effort is measured in."""
    return len(csr.indices) + 8 * len(csr.indptr) + 500


class Prover:
    """One routing in the making, which covers the whole graph or the core of a `drain`."""

    def __init__(
        self, csr: Csr, masses: Floats, random: np.random.Generator, drain: Drain | None = None
    ) -> None:
        self.router, self._drain = Router(csr, masses, random), drain
        self._work, self._trees = tree_work(csr), _FIRST_TREES
        self._most_trees = min(_MOST_TREES, max(_FIRST_TREES, MOST_ENTRIES // len(masses)))
        self._bests = [0.0]

    @property
    def estimate(self) -> float:
        """About the best bound that it has reached."""
        return self._bests[-1]

    def promising(self, goal: float) -> bool:
        """Whether the last two doublings gained 1%, or a quarter of what the goal still asks."""
        if self._trees > self._most_trees or (self._drain and self.estimate >= self._drain.rate):
            return False
        if self._trees <= 512:
            return True
        gain = self.estimate - self._bests[-3]
        return gain > max(1e-6 * goal, min(self.estimate / 100, (goal - self.estimate) / 4))

    def advance(self, brief: Brief, effort: int) -> Findings:
        """Double the trees until one stretch costs `effort`, and check the best routing."""
        best = None
        while self.promising(brief.goal) and not brief.budget.expired:
            self.router.advance(self._trees, brief.budget)
            self._trees *= 2
            estimate = min(self.router.estimate, self._drain.rate if self._drain else np.inf)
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
    brief: Brief, core: Indices, effort: int, random: np.random.Generator
) -> tuple[Findings, Prover | None]:
    """Drain into a core and bound it. Return the prover too, if more trees might help."""
    findings = Findings()
    drain = find_drain(brief, core, max(brief.lower, brief.goal / 2), findings)
    if drain is None:
        return findings, None
    if np.count_nonzero(drain.masses) < 2:
        findings.add_checked(drain.certificate, brief)
        return findings, None
    csr = region(brief.problem.csr, core).csr
    if len(core) <= _DENSE_CORE:
        spectral, bound = find_spectral(csr, drain.masses, budget=brief.budget)
        if bound.half > brief.lower:
            findings.add_checked(_whole(drain, spectral), brief)
        if bound.half >= drain.rate:
            return findings, None
    prover = Prover(csr, drain.masses, random, drain)
    findings.proofs += prover.advance(brief, effort).proofs
    return findings, prover


def _whole(drain: Drain | None, inner: BoundBySize) -> LowerBound:
    return inner if drain is None else replace(drain.certificate, inner=inner)
