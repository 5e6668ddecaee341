"""The steps of each round, and what lasts from one round to the next."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from cheeger.core.run import Run
from cheeger.core.types import Mask
from cheeger.cuts.improve import improve_by_flow
from cheeger.cuts.sweep import sweep_cut
from cheeger.expansion.approximation.cores import (
    Core,
    ball_core,
    hub_core,
    outer_half,
    trimmed_core,
)
from cheeger.expansion.approximation.cut_search import CutSearch, flow_passes, sweep
from cheeger.expansion.approximation.routing_search import (
    FIRST_TREES,
    RoutingSearch,
    tree_work,
    try_core,
)
from cheeger.expansion.approximation.spectral import certify_estimate, rough_eigenpairs
from cheeger.expansion.interval import Interval
from cheeger.proofs.definite import DENSE_ADVANTAGE
from cheeger.proofs.expansion import ExpansionProblem

Step: TypeAlias = Callable[[Interval], None]
"""One method, which narrows the interval that it is given."""

_FIRST_EFFORT = 2_000_000
_MOST_FIRST_TREES = 64  # so that the rounds on a tiny graph are interval
_CHEAP_CHECK = 1e7  # products: no more than the first few rounds of routing
_MOST_RESTARTS = 128
_NEAR = 0.85  # of the goal: a routing this good may be held back only by tight outlying cuts
_MARGINS = (1.3, 2.0, 1.1)
_HUB_CONDUCTANCES = (0.3, 0.1, 0.03)  # hoped for, round by round
_BALL_SHARES = {1: 1 / 24, 3: 1 / 6}  # by round


class Rounds:
    """The routings in the making, the effort that each step may spend, and the random numbers."""

    def __init__(self, problem: ExpansionProblem, run: Run) -> None:
        self._run, self._round = run, 0
        self._tree_work = work = tree_work(problem.csr)
        self._effort = min(max(_FIRST_EFFORT, FIRST_TREES * work), _MOST_FIRST_TREES * work)
        self._whole = RoutingSearch(problem.csr, problem.masses, self._random("whole"))
        self._searches = {"whole": self._whole}
        self._cuts = CutSearch(problem, self._random("cuts"))
        self._outer: Mask | None = None
        self._gap, self._gap_certified = 0.0, False

    @property
    def exhausted(self) -> bool:
        """Whether the lower bound has nothing more to gain."""
        return not self._searches

    def first_core(self, interval: Interval) -> None:
        """Drain into the smallest core of hubs that could do."""
        self._try_core(interval, "hubs", partial(hub_core, conductance=_HUB_CONDUCTANCES[0]))

    def opening_steps(self) -> list[Step]:
        """Return the steps that show whether routing or the spectrum suits the graph."""
        return [partial(self._route, search=self._whole), self._sweep_spectrum]

    def next_steps(self, interval: Interval) -> list[Step]:
        """Double the effort, and return steps that may run side by side."""
        self._effort, self._round = 2 * self._effort, self._round + 1
        births = min(_MOST_RESTARTS, max(1, self._effort // (16 * self._tree_work + 200_000)))
        cutting = partial(self._cuts.advance, births=births)
        bounding = [*self._gap_steps(interval), *self._core_steps(interval)]
        return [*bounding, *self._routing_steps(interval), cutting]

    def trim(self, interval: Interval) -> None:
        """Drain the tight outlying parts exactly, if routing alone has come near the goal."""
        outer, self._outer = self._outer, None
        if outer is None or self._whole.estimate < _NEAR * interval.wanted:
            return
        margin = _MARGINS[self._round % len(_MARGINS)]
        self._try_core(interval, "trimmed", partial(trimmed_core, outer=outer, margin=margin))

    def _gap_steps(self, interval: Interval) -> list[Step]:
        # On a large graph the spectral check is dear, so it waits while routing may overtake it.
        cheap = len(interval.problem.masses) ** 3 / DENSE_ADVANTAGE <= _CHEAP_CHECK
        lead = 0.9 if cheap else max(1.0, 8 / 2**self._round)
        if self._gap_certified or self._gap / 2 <= max(
            lead * interval.to_beat, interval.wanted / 50
        ):
            return []
        self._gap_certified = True
        return [partial(_certify, estimate=self._gap)]

    def _core_steps(self, interval: Interval) -> list[Step]:
        choose: Callable[[Interval], Core | None]
        if self._mesh_like(interval) and self._round in _BALL_SHARES:
            choose = partial(ball_core, share=_BALL_SHARES[self._round])
        elif self._round < len(_HUB_CONDUCTANCES):
            choose = partial(hub_core, conductance=_HUB_CONDUCTANCES[self._round])
        else:
            return []
        return [partial(self._try_core, name="core", choose=choose)]

    def _mesh_like(self, interval: Interval) -> bool:
        """Whether the spectrum proves next to nothing, and a routing would need too many trees."""
        large = len(interval.problem.masses) > 80_000
        return large and max(self._gap, 4 * self._whole.estimate) < interval.wanted / 10

    def _routing_steps(self, interval: Interval) -> list[Step]:
        """Go on with the two best routings. The others wait, in case those stall."""
        alive = sorted(self._searches.items(), key=lambda item: (-item[1].estimate, item[0]))
        self._searches = {name: search for name, search in alive if search.promising(interval)}
        leaders = list(self._searches.values())[:2]
        if self._mesh_like(interval) and self._round in _BALL_SHARES:
            return []
        leaders = [search for search in leaders if 3 * search.estimate >= leaders[0].estimate]
        return [partial(self._route, search=search) for search in leaders]

    def _random(self, name: str) -> np.random.Generator:
        return self._run.random(self._round, *name.encode())

    def _sweep_spectrum(self, interval: Interval) -> None:
        csr, masses = interval.problem.csr, interval.problem.masses
        values, vectors, _ = rough_eigenpairs(csr, masses, 3, interval.run.share(0.4))
        self._gap = float(values[0])
        sweep(interval, vectors.T)

    def _route(self, interval: Interval, search: RoutingSearch) -> None:
        search.advance(interval, self._effort)
        if search is self._whole and not interval.run.expired:
            csr, masses, run = interval.problem.csr, interval.problem.masses, interval.run
            self._outer = outer_half(masses, search.router.remoteness)
            interval.offer_cut(sweep_cut(csr, masses, search.router.remoteness).side)
            passes = flow_passes(csr) // 4
            interval.offer_cut(improve_by_flow(csr, masses, self._outer, run, passes))

    def _try_core(
        self, interval: Interval, name: str, choose: Callable[[Interval], Core | None]
    ) -> None:
        core = choose(interval)
        if core and (search := try_core(interval, core, self._effort, self._random(name))):
            self._searches[f"{name} {self._round}"] = search


def _certify(interval: Interval, estimate: float) -> None:
    problem = interval.problem
    certificate, bound = certify_estimate(problem.csr, problem.masses, estimate, interval.run)
    interval.offer_bound(certificate, certificate.from_sizes(problem, bound))
