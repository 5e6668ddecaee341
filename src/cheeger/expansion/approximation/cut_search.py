"""Steps that look for weak cuts."""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from cheeger.core.types import Csr, Floats, Mask
from cheeger.cuts.evolution import Population
from cheeger.cuts.improve import improve_by_flow
from cheeger.cuts.moves import improve_by_moves
from cheeger.cuts.sweep import cut_ratio, sweep_cut
from cheeger.expansion.interval import Interval
from cheeger.proofs.expansion import ExpansionProblem


def flow_passes(csr: Csr) -> int:
    """Return the allowance for a flow that may turn out to be of no use."""
    return max(20, 40_000_000 // (len(csr.indices) + 10_000))


class CutSearch:
    """A population of cuts, which takes in the best that other methods have found."""

    def __init__(self, problem: ExpansionProblem, random: np.random.Generator) -> None:
        self._population = Population(
            problem.csr, problem.masses, float(problem.least_mass), random
        )
        self._known: Fraction | None = None

    def advance(self, interval: Interval, births: int) -> None:
        """Breed so many cuts, and offer the best."""
        population, run, given = self._population, interval.run, interval.upper
        for _ in range(births):
            if not run.expired:
                population.breed(run)
        _polish(interval, [population.best])
        if given == interval.upper != self._known and not run.expired:
            population.adopt(interval.side, run)
            interval.offer_cut(population.best)
        self._known = interval.upper


def sweep(interval: Interval, all_scores: Iterable[Floats]) -> None:
    """Sweep each vector of scores, and polish the best cut."""
    csr, masses = interval.problem.csr, interval.problem.masses
    sides = [sweep_cut(csr, masses, row).side for row in all_scores if not interval.run.expired]
    _polish(interval, sides)


def _polish(interval: Interval, sides: list[Mask]) -> None:
    """Offer the best of some cuts after local search, and after a flow if it is near the goal."""
    csr, masses, run = interval.problem.csr, interval.problem.masses, interval.run
    least = float(interval.problem.least_mass)
    if not sides:
        return
    side = min(sides, key=lambda side: cut_ratio(csr, masses, side))
    if not run.expired:
        side, (_, ratio) = improve_by_moves(csr, masses, side, least, run)
        if not least and ratio <= 1.5 * interval.wanted and not run.expired:
            lighter = side if masses[side].sum() <= masses[~side].sum() else ~side
            side = improve_by_flow(csr, masses, lighter, run, flow_passes(csr))
    interval.offer_cut(side)
