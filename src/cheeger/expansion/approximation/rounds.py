"""The steps of each round, and what lasts from one round to the next."""

import math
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
    hub_core,
    outer_half,
    trimmed_core,
)
from cheeger.expansion.approximation.cut_search import CutSearch, flow_passes, sweep
from cheeger.expansion.approximation.routing_search import (
    FIRST_PASSES,
    RoutingSearch,
    tree_work,
    try_core,
)
from cheeger.expansion.approximation.spectral import gap_ceiling, offer_spectral, rough_eigenpairs
from cheeger.expansion.interval import Interval
from cheeger.proofs.definite import DENSE_ADVANTAGE
from cheeger.proofs.expansion import ExpansionProblem

Step: TypeAlias = Callable[[Interval], None]
"""One method, which narrows the interval that it is given."""

_FIRST_EFFORT = 2_000_000
_MOST_FIRST_PASSES = 64  # so that the rounds on a tiny graph are short
_CHEAP_CHECK = 1e7  # products: no more than the first few rounds of routing
_MOST_BIRTHS = 1024  # in a round
_QUIET = 3  # rounds without a better cut, after which cuts get less of the work
_NEAR = 0.85  # of the goal: a routing this good may be held back only by tight outlying cuts
_MARGINS = (1.3, 2.0, 1.1)
_HUB_CONDUCTANCES = (0.3, 0.1, 0.03)  # hoped for, round by round


def can_route(problem: ExpansionProblem) -> bool:
    """Say whether one component has edges, and so much mass that every cut sought parts it."""
    count, component = problem.graph.components
    masses = np.bincount(component, problem.masses)
    parted = masses.sum() - masses.max() < problem.least_mass
    return bool(count == 1 or (parted and np.count_nonzero(component == masses.argmax()) > 1))


class Rounds:
    """The routings and cuts in the making, the effort that each step may spend, and the seeds."""

    def __init__(self, problem: ExpansionProblem, run: Run) -> None:
        csr, masses = problem.csr, problem.masses
        self._run, self._round, self._connected = run, 0, problem.graph.components[0] == 1
        self._tree_work = work = tree_work(csr)
        self._effort = min(max(_FIRST_EFFORT, FIRST_PASSES * work), _MOST_FIRST_PASSES * work)
        self._searches: dict[str, RoutingSearch] = {}
        if can_route(problem):
            random = self._random("whole")
            self._searches["whole"] = RoutingSearch(csr, masses, random, None, problem.least_mass)
        self._whole = self._searches.get("whole")
        self._cuts = [CutSearch(problem, self._random(name)) for name in ("cuts", "more cuts")]
        self._upper, self._quiet = math.inf, 0
        self._births_due = len(masses) if problem.least_mass else 0
        self._outer: Mask | None = None
        with np.errstate(all="ignore"):
            self._gap_ceiling = gap_ceiling(csr, masses) if self._connected else 0.0
        self._gap: float | None = None
        self._gap_certified = False

    @property
    def exhausted(self) -> bool:
        """Whether neither end of the interval has more to gain."""
        return not self._searches and self._quiet >= _QUIET and self._births_due <= 0

    def first_core(self, interval: Interval) -> None:
        """Drain into the smallest core of hubs that could do."""
        self._try_core(interval, "hubs", partial(hub_core, conductance=_HUB_CONDUCTANCES[0]))

    def opening_steps(self, interval: Interval) -> list[Step]:
        """Return the steps that show whether routing or the spectrum suits the graph."""
        routing: list[Step] = [partial(self._route, search=self._whole)] if self._whole else []
        cutting = partial(self._cuts[0].advance, births=1)
        if interval.problem.least_mass:  # a sweep would seldom meet the balance
            return [*routing, cutting]
        return [*routing, *(self._gap_steps(interval) or [cutting])]

    def next_steps(self, interval: Interval) -> list[Step]:
        """Double the effort, and return steps that may run side by side."""
        self._effort, self._round = 2 * self._effort, self._round + 1
        self._quiet = self._quiet + 1 if 1000 * interval.upper > 999 * self._upper else 0
        self._upper = float(interval.upper)
        routing = self._routing_steps(interval)
        cost = 5 * self._tree_work + 100_000
        balanced, moving = interval.problem.least_mass > 0, self._quiet < _QUIET - 1
        if not (moving or balanced):
            cost *= 4
        births = min(_MOST_BIRTHS, max(1, self._effort // cost))
        searches = self._cuts[: 2 if not routing or (balanced and moving) else 1]
        self._births_due -= births * len(searches)
        cutting = [partial(search.advance, births=births) for search in searches]
        return [*self._gap_steps(interval), *self._core_steps(), *routing, *cutting]

    def trim(self, interval: Interval) -> None:
        """Drain the tight outlying parts exactly, if routing alone has come near the goal."""
        outer, self._outer = self._outer, None
        if outer is None or not self._whole or self._whole.estimate < _NEAR * interval.wanted:
            return
        margin = _MARGINS[self._round % len(_MARGINS)]
        self._try_core(interval, "trimmed", partial(trimmed_core, outer=outer, margin=margin))

    def _gap_steps(self, interval: Interval) -> list[Step]:
        # On a large graph the spectrum is dear, so it waits while routing may overtake it.
        cheap = len(interval.problem.masses) ** 3 / DENSE_ADVANTAGE <= _CHEAP_CHECK
        lead = 0.9 if cheap else max(1.0, 4 / 2**self._round)
        worth = 2 * max(lead * interval.to_beat, interval.wanted / 50)
        if self._gap is None:
            return [] if self._gap_ceiling <= worth else [self._sweep_spectrum]
        if self._gap_certified or self._gap <= worth:
            return []
        self._gap_certified = True
        return [partial(offer_spectral, estimate=self._gap)]

    def _core_steps(self) -> list[Step]:
        if self._round >= len(_HUB_CONDUCTANCES):
            return []
        choose = partial(hub_core, conductance=_HUB_CONDUCTANCES[self._round])
        return [partial(self._try_core, name="core", choose=choose)]

    def _routing_steps(self, interval: Interval) -> list[Step]:
        """Go on with the two best routings. The others wait, in case those stall."""
        alive = sorted(self._searches.items(), key=lambda item: (-item[1].estimate, item[0]))
        self._searches = {name: search for name, search in alive if search.promising(interval)}
        leaders = list(self._searches.values())[:2]
        leaders = [search for search in leaders if 3 * search.estimate >= leaders[0].estimate]
        return [partial(self._route, search=search) for search in leaders]

    def _random(self, name: str) -> np.random.Generator:
        return self._run.random(self._round, *name.encode())

    def _sweep_spectrum(self, interval: Interval) -> None:
        csr, masses = interval.problem.csr, interval.problem.masses
        self._gap = 0.0  # in case the solver fails
        values, vectors, _ = rough_eigenpairs(csr, masses, 3, interval.run.share(0.4))
        self._gap = float(values[0])
        sweep(interval, vectors.T)
        for step in self._gap_steps(interval):  # under a short limit, there may be no next round
            step(interval)

    def _route(self, interval: Interval, search: RoutingSearch) -> None:
        search.advance(interval, self._effort)
        # Where routing and the spectrum are both still far below, no outlying set holds them back.
        early = max(3 * search.estimate, 10 * self._gap_ceiling) < interval.wanted
        if search is self._whole and not (
            early or interval.problem.least_mass or interval.run.expired
        ):
            csr, masses, run = interval.problem.csr, interval.problem.masses, interval.run
            self._outer = outer_half(masses, search.router.remoteness)
            interval.offer_cut(sweep_cut(csr, masses, search.router.remoteness).side)
            passes = flow_passes(csr) // 4
            interval.offer_cut(improve_by_flow(csr, masses, self._outer, run, passes))

    def _try_core(
        self, interval: Interval, name: str, choose: Callable[[Interval], Core | None]
    ) -> None:
        core = choose(interval) if self._connected else None
        if core and (search := try_core(interval, core, self._effort, self._random(name))):
            self._searches[f"{name} {self._round}"] = search
