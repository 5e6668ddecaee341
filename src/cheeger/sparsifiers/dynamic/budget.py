"""How much of one piece's error its deletions have used."""

from collections.abc import Collection

import numpy as np

from cheeger.core.errors import ConvergenceError
from cheeger.core.run import Run
from cheeger.core.types import Floats, Integers
from cheeger.proofs.faults import ALLOWANCE, FaultCosts, Sample
from cheeger.proofs.sparsifier import Piece
from cheeger.sparsifiers.screening import ScreenedCheck

_LOSSES_A_VERTEX = 8  # past this, proving afresh takes less work than adding up more costs


class _SideTotal:
    """The cost of the deletions so far to one side of the claim."""

    def __init__(self, costs: FaultCosts) -> None:
        self._costs = costs
        self._lost: Integers = np.empty(0, np.int64)
        self._vertex_costs: Floats | None = None
        self._on_edges = self._on_vertices = 0.0

    def add(self, edges: Integers, vertices: Integers, run: Run) -> float:
        loads = self._costs.loads
        edges, known = edges[loads.weights[edges] > 0], len(self._lost)
        if known + len(edges) > _LOSSES_A_VERTEX * loads.n + 1000:
            return np.inf
        if len(edges):
            self._lost = np.concatenate([self._lost, edges])
            self._on_edges = self._costs.of_set(self._lost, known, self._on_edges)
        if len(vertices):
            if self._vertex_costs is None:
                self._vertex_costs = self._costs.of_vertices(run)
            self._on_vertices += self._vertex_costs[vertices].sum()
        return (self._on_edges + self._on_vertices) / ALLOWANCE


class DeletionBudget:
    """A sampled piece that stays within `epsilon` while it has `spent` at most 1.

    The costs bound the effect of any deletions, so they may be chosen by looking at the sample.
    """

    def __init__(self, piece: Piece, ratios: Floats, epsilon: float) -> None:
        self.piece, self.ratios, self.spent, self._epsilon = piece, ratios, 0.0, epsilon
        self._totals: list[_SideTotal] = []

    def charge(
        self, places: Collection[int], slots: Collection[int], rng: np.random.Generator, run: Run
    ) -> bool:
        """Add the cost of deleted edges and vertices, and say whether the error still holds."""
        edges = self.piece.places.searchsorted(list(places))
        vertices = self.piece.vertices.searchsorted(list(slots))
        try:
            if not self._totals:
                test = ScreenedCheck(Sample(self.piece.edges, self.ratios), rng, run, None)
                for costs in test.costs(self._epsilon):
                    if costs is None:
                        return False
                    self._totals.append(_SideTotal(costs))
            for total in self._totals:
                if not (spent := total.add(edges, vertices, run)) <= 1:
                    return False
                self.spent = max(self.spent, spent)
        except ConvergenceError:  # or the time ran out, which `run` has recorded
            return False
        return True
