"""The jobs of each round, and what lasts from one round to the next."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cheeger.core.types import Mask
from cheeger.cuts.improve import improve_by_flow
from cheeger.cuts.sweep import sweep_cut
from cheeger.expansion.scalable.cores import Core, ball_core, hub_core, outer_half, trimmed_core
from cheeger.expansion.scalable.findings import Brief, Findings, Job
from cheeger.expansion.scalable.gap import certify_gap, rough_eigenpairs
from cheeger.expansion.scalable.provers import FIRST_TREES, Prover, tree_work, try_core
from cheeger.expansion.scalable.witnesses import bisections, flow_passes, sweeps
from cheeger.proofs.expansion import Problem
from cheeger.proofs.sizes import least_ratio

_FIRST_EFFORT = 2_000_000
_MOST_FIRST_TREES = 64  # so that the rounds on a tiny graph are brief
_MOST_RESTARTS = 128
_NEAR = 0.85  # of the goal: a routing this good may be held back only by tight outlying cuts
_MARGINS = (1.3, 2.0, 1.1)
_HUB_CONDUCTANCES = (0.3, 0.1, 0.03)  # hoped for, round by round
_BALL_SHARES = {1: 1 / 24, 3: 1 / 6}  # by round


class Rounds:
    """The routings in the making, the effort that each job may spend, and the random numbers."""

    def __init__(self, problem: Problem, seed: int) -> None:
        self._seed, self._round = seed, 0
        self._tree_work = work = tree_work(problem.csr)
        self._effort = min(max(_FIRST_EFFORT, FIRST_TREES * work), _MOST_FIRST_TREES * work)
        self._whole = Prover(problem.csr, problem.masses, self._random("whole"))
        self._provers = {"whole": self._whole}
        self._outer: Mask | None = None
        self._gap, self._gap_certified = 0.0, False

    @property
    def exhausted(self) -> bool:
        """Whether the lower bound has nothing more to gain."""
        return not self._provers

    def first_core(self, brief: Brief) -> Findings:
        """Drain into the smallest core of hubs that could do."""
        return self._try_core(brief, "hubs", partial(hub_core, conductance=_HUB_CONDUCTANCES[0]))

    def opening_jobs(self) -> list[Job]:
        """Return the jobs that show whether routing or the spectrum suits the graph."""
        return [partial(self._route, prover=self._whole), self._sweep_spectrum]

    def next_jobs(self, brief: Brief) -> list[Job]:
        """Double the effort, and return jobs that may run side by side."""
        self._effort, self._round = 2 * self._effort, self._round + 1
        restarts = min(_MOST_RESTARTS, max(1, self._effort // (16 * self._tree_work + 200_000)))
        cutting = partial(bisections, restarts=restarts, random=self._random("cuts"))
        bounding = [*self._gap_jobs(brief), *self._core_jobs(brief)]
        return [*bounding, *self._routing_jobs(brief), cutting]

    def trim(self, brief: Brief) -> Findings:
        """Drain the tight outlying parts exactly, if routing alone has come near the goal."""
        outer, self._outer = self._outer, None
        if outer is None or self._whole.estimate < _NEAR * brief.goal:
            return Findings()
        margin = _MARGINS[self._round % len(_MARGINS)]
        return self._try_core(brief, "trimmed", partial(trimmed_core, outer=outer, margin=margin))

    def _gap_jobs(self, brief: Brief) -> list[Job]:
        # On a large graph the spectral check is dear, so it waits while routing may overtake it.
        lead = 0.9 if len(brief.problem.masses) <= 1000 else max(1.0, 8 / 2**self._round)
        if self._gap_certified or self._gap / 2 <= max(lead * brief.lower, brief.goal / 50):
            return []
        self._gap_certified = True
        return [partial(_certify, estimate=self._gap)]

    def _core_jobs(self, brief: Brief) -> list[Job]:
        choose: Callable[[Brief], Core | None]
        if self._mesh_like(brief) and self._round in _BALL_SHARES:
            choose = partial(ball_core, share=_BALL_SHARES[self._round])
        elif self._round < len(_HUB_CONDUCTANCES):
            choose = partial(hub_core, conductance=_HUB_CONDUCTANCES[self._round])
        else:
            return []
        return [partial(self._try_core, name="core", choose=choose)]

    def _mesh_like(self, brief: Brief) -> bool:
        """Whether the spectrum proves next to nothing, and a routing would need too many trees."""
        large = len(brief.problem.masses) > 80_000
        return large and max(self._gap, 4 * self._whole.estimate) < brief.goal / 10

    def _routing_jobs(self, brief: Brief) -> list[Job]:
        """Go on with the two best routings. The others wait, in case those stall."""
        alive = sorted(self._provers.items(), key=lambda item: (-item[1].estimate, item[0]))
        self._provers = {name: prover for name, prover in alive if prover.promising(brief)}
        leaders = list(self._provers.values())[:2]
        if self._mesh_like(brief) and self._round in _BALL_SHARES:
            return []
        leaders = [prover for prover in leaders if 3 * prover.estimate >= leaders[0].estimate]
        return [partial(self._route, prover=prover) for prover in leaders]

    def _random(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self._seed, self._round, *name.encode()])

    def _sweep_spectrum(self, brief: Brief) -> Findings:
        csr, masses = brief.problem.csr, brief.problem.masses
        values, vectors, _ = rough_eigenpairs(csr, masses, 3, self._seed, brief.run.share(0.4))
        self._gap = float(values[0])
        return sweeps(brief, vectors.T)

    def _route(self, brief: Brief, prover: Prover) -> Findings:
        findings = prover.advance(brief, self._effort)
        if prover is self._whole and not brief.run.expired:
            csr, masses, run = brief.problem.csr, brief.problem.masses, brief.run
            self._outer = outer_half(masses, prover.router.remoteness)
            findings.sides.append(sweep_cut(csr, masses, prover.router.remoteness).side)
            passes = flow_passes(csr) // 4
            findings.sides.append(improve_by_flow(csr, masses, self._outer, run, passes))
        return findings

    def _try_core(
        self, brief: Brief, name: str, choose: Callable[[Brief], Core | None]
    ) -> Findings:
        if (core := choose(brief)) is None:
            return Findings()
        findings, prover = try_core(brief, core, self._effort, self._random(name))
        if prover is not None:
            self._provers[f"{name} {self._round}"] = prover
        return findings


def _certify(brief: Brief, estimate: float) -> Findings:
    problem = brief.problem
    certificate, bound = certify_gap(problem.csr, problem.masses, estimate, brief.run)
    return Findings(proofs=[(certificate, least_ratio(problem, bound))])
