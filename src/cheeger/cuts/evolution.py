"""A population of cuts that breed through multilevel searches (Sanders and Schulz)."""

import numpy as np

from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Mask
from cheeger.cuts.annealing import anneal
from cheeger.cuts.flow_cutter import improve_in_corridor
from cheeger.cuts.moves import ScoredCut, improve_by_moves
from cheeger.cuts.multilevel import multilevel_search
from cheeger.cuts.subset_sum import mend_balance
from cheeger.cuts.sweep import prefix_cuts

_LEAST_SHARES = (0.45, 0.0, 0.3, 0.45, 0.15)  # of the mass on each side, in fresh cuts for a ratio
_FRESH = 0.35  # the chance of a cut without parents
_DIFFUSE, _ANNEALED = 0.03, 0.4  # of all weight, in a cut; and then the chance of annealing one
_WIDTHS = (0.04, 0.08, 0.16, 0.32)  # of a corridor: a wide one sees farther, and costs more
_WORTH_FLOWS = 1.15  # times the best score: a worse cut is not refined by flows
_ALIKE = 0.02  # of the vertices: two cuts that differ in fewer compete for one place


def quick_cut(csr: Csr, masses: Floats, least_mass: float, seed: int) -> Mask:
    """Return the first cut that a population would have."""
    population = Population(csr, masses, least_mass, np.random.default_rng(seed))
    population.breed(None)
    return population.best


class Population:
    """Good cuts that differ from each other, for the objective of `improve_by_moves`."""

    def __init__(
        self, csr: Csr, masses: Floats, least_mass: float, random: np.random.Generator
    ) -> None:
        self._csr, self._masses, self._least_mass, self._random = csr, masses, least_mass, random
        self._cuts: list[ScoredCut] = []
        self._births = 0

    @property
    def best(self) -> Mask:
        """The side of the best cut so far, which is empty if there is none."""
        return self._cuts[0].side if self._cuts else np.zeros(len(self._masses), np.bool_)

    def adopt(self, side: Mask, run: Run) -> None:
        """Take in a cut from elsewhere."""
        self._admit(self._refined(self._moved(side, run), run))

    def breed(self, run: Run | None) -> None:
        """Make one cut, afresh or from two of the population, and keep it if it is good."""
        random, cuts, least = self._random, self._cuts, self._least_mass
        self._births += 1
        if self._births > 3 and random.random() < _ANNEALED and self._is_diffuse():
            side = cuts[random.integers(len(cuts))].side
            least = least or min(self._masses[side].sum(), self._masses[~side].sum())
            side = anneal(self._csr, self._masses, side, least, random, run)
            self._admit(self._refined(self._moved(side, run), run))
            return
        parents = []
        if self._births > 3 and random.random() > _FRESH:
            ranks = np.sort(random.integers(len(cuts), size=(2, 2)).min(axis=1))
            parents = [cuts[rank].side for rank in ranks]
        elif not least:
            least = _LEAST_SHARES[(self._births - 1) % len(_LEAST_SHARES)] * self._masses.sum()
        cut = multilevel_search(self._csr, self._masses, random, least, parents, run)
        if cut is not None:
            cut = cut if least == self._least_mass else self._moved(cut.side, run)
            self._admit(self._refined(cut, run))

    def _is_diffuse(self) -> bool:
        """Whether the best cut has so many edges that contraction sees little of its shape."""
        vertices = np.flatnonzero(self.best).astype(np.int32)
        weight = prefix_cuts(self._csr, vertices)[-1:].sum()
        return bool(2 * weight > _DIFFUSE * self._csr.weights.sum())

    def _moved(self, side: Mask, run: Run | None) -> ScoredCut:
        return improve_by_moves(self._csr, self._masses, side, self._least_mass, run)

    def _refined(self, cut: ScoredCut, run: Run | None) -> ScoredCut:
        """Balance a cut, and improve it by flows for as long as they help, if it is promising."""
        csr, masses, least = self._csr, self._masses, self._least_mass
        if cut.score[0]:
            cut = self._moved(mend_balance(csr, masses, cut.side, least), run)
        best = self._cuts[0].score[1] if self._cuts else np.inf
        while cut.score[1] <= _WORTH_FLOWS * best and not (run and run.expired):
            width = _WIDTHS[self._random.integers(len(_WIDTHS))]
            before, cut = cut.score, improve_in_corridor(csr, masses, cut, least, width, run)
            if not cut.score[1] < before[1] * (1 - 1e-3):
                break
        return cut

    def _admit(self, cut: ScoredCut) -> None:
        """Replace the cuts that are like this one, unless one is better; or else the worst."""
        n, others = len(cut.side), []
        light = min(inside := np.count_nonzero(cut.side), n - inside)
        for other in self._cuts:
            differing = np.count_nonzero(cut.side != other.side)
            if min(differing, n - differing) > 2 * _ALIKE * light:
                others.append(other)
            elif other.score < cut.score:
                return
        places = 2 + int(self._births**0.5)  # a short search is greedy, and a long one broad
        self._cuts = sorted([cut, *others], key=lambda cut: cut.score)[:places]
