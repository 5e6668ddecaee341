"""Looking for a cut with little capacity for the demand that it separates."""

import math
from fractions import Fraction

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Mask
from cheeger.cuts.multilevel import multilevel_cut
from cheeger.cuts.sweep import prefix_cuts
from cheeger.proofs.demands import DemandProblem

_STEPS = 100  # of falling temperature in one annealing: more find better cuts, in more time
_HEATS = (0.5, 0.15)  # of a vertex's typical change: one reshapes a cut, and one only polishes it


class BestCut:
    """The sparsest cut so far, and the ways to improve on it.

    Attributes
    ----------
    side, value
        The cut, and its exact ratio.
    """

    def __init__(self, problem: DemandProblem) -> None:
        self._problem, self._csr, self._demands = problem, problem.graph.csr, problem.demands.csr
        self._totals = row_sums(self._demands)
        roots, (_, component) = problem.roots, problem.graph.components
        apart = component[problem.pairs.indices] != component[roots].repeat(
            np.diff(problem.pairs.indptr)[roots]
        )
        if apart.any():
            self.side = component == component[problem.pairs.indices[apart.argmax()]]
        else:
            ratios = _ratios(row_sums(self._csr), self._totals)
            self.side = np.arange(len(ratios)) == (
                ratios.argmin() if ratios.min() < np.inf else roots[0]
            )
        self.value: Fraction = problem.value(self.side) or Fraction(0)

    def offer(self, side: Mask) -> None:
        """Keep a cut if it is the best so far."""
        if (value := self._problem.value(side)) is not None and value < self.value:
            self.side, self.value = side, value

    def sweep(self, scores: Floats) -> None:
        """Try each set of the vertices with the lowest scores."""
        order = np.argsort(scores, kind="stable").astype(np.int32)
        ratios = _ratios(prefix_cuts(self._csr, order), prefix_cuts(self._demands, order))[:-1]
        if ratios.min() < self.value:
            self.offer(np.argsort(order) <= ratios.argmin())

    def restart(self, random: np.random.Generator, run: Run) -> None:
        """Cut as if each vertex spread its demand over all others, and anneal that and the best."""
        least_mass = random.choice([0, 0.4]) * self._totals.sum()
        fresh = multilevel_cut(self._csr, self._totals, random, least_mass, run=run)
        if fresh is not None:
            self.offer(fresh)
        for start, heat in zip((fresh, self.side), _HEATS, strict=True):
            if start is not None and not run.expired:
                side, best, seed = start.copy(), start.copy(), int(random.integers(2**32))
                _anneal(self._csr, self._demands, float(self.value), heat, seed, side, best)
                self.offer(best)


def _ratios(capacities: Floats, demands: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.divide(capacities, demands, out=np.full(len(demands), np.inf), where=demands > 0)


@kernel
def _anneal(
    csr: Csr, demands: Csr, ratio: float, heat: float, seed: int, side: Mask, best: Mask
) -> None:
    """Lower capacity − ratio · demand by random moves, and the ratio whenever a cut is below it."""
    np.random.seed(seed)  # noqa: NPY002  # Numba keeps one generator for each thread
    n, now = len(side), np.zeros(len(side), np.bool_)
    rise, gain = np.zeros(n), np.zeros(n)  # what moving a vertex adds to capacity and to demand
    for v in range(n):
        rise[v] = csr.weights[csr.indptr[v] : csr.indptr[v + 1]].sum()
        gain[v] = demands.weights[demands.indptr[v] : demands.indptr[v + 1]].sum()
    heat *= math.sqrt((csr.weights**2).sum() / n)
    capacity, demand, noise = 0.0, 0.0, 1e-12 * gain.sum()
    for step in range(_STEPS + 1):  # the first only builds `side`
        temperature = heat * (1 - step / _STEPS)
        for v in range(n):
            change = rise[v] - ratio * gain[v]
            if change < temperature * np.random.exponential() if step else side[v]:  # noqa: NPY002
                capacity, demand, now[v] = capacity + rise[v], demand + gain[v], not now[v]
                _turn(csr, now, rise, v)
                _turn(demands, now, gain, v)
        if demand > noise and capacity < ratio * demand:
            ratio = capacity / demand
            for v in range(n):
                best[v] = now[v]


@kernel
def _turn(csr: Csr, side: Mask, rise: Floats, v: int) -> None:
    """Update what each move would add to a cut, now that v has changed sides."""
    rise[v] = -rise[v]
    for entry in range(csr.indptr[v], csr.indptr[v + 1]):
        u = csr.indices[entry]
        rise[u] += csr.weights[entry] * (2 if side[u] == side[v] else -2)
