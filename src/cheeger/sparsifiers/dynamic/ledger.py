"""What the certificate of one piece has left, after the deletions that the piece has met."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property

import numpy as np

from cheeger.core.errors import ConvergenceError
from cheeger.core.types import Floats, Integers
from cheeger.sparsifiers.edges import Piece, Sample
from cheeger.sparsifiers.gauge import ALLOWANCE, Gauge
from cheeger.sparsifiers.goal import Faults
from cheeger.sparsifiers.proof import Prover

_LOSSES_A_VERTEX = 8  # past this, proving afresh costs less than pricing more deletions


class _Account:
    """The spending of one side of a certificate."""

    def __init__(self, gauge: Gauge) -> None:
        self._gauge = gauge
        self._lost: Integers = np.empty(0, np.int64)
        self._on_edges = self._on_vertices = 0.0

    @property
    def spent(self) -> float:
        return (self._on_edges + self._on_vertices) / ALLOWANCE

    def charge(self, edges: Integers, vertices: Integers) -> None:
        loads = self._gauge.loads
        edges, known = edges[loads.weights[edges] > 0], len(self._lost)
        if known + len(edges) > _LOSSES_A_VERTEX * loads.n + 1000:
            self._on_edges = np.inf
        elif len(edges):
            self._lost = np.concatenate([self._lost, edges])
            self._on_edges = self._gauge.joint_cost(self._lost, known, self._on_edges)
        if len(vertices):
            self._on_vertices += self._vertex_costs[vertices].sum()

    @cached_property
    def _vertex_costs(self) -> Floats:
        return self._gauge.vertex_costs()


class Ledger:
    """A sampled piece that stays within `epsilon` while it has spent at most 1.

    The costs bound the effect of any deletions, so they may be chosen by looking at the sample.
    """

    def __init__(self, piece: Piece, ratios: Floats, epsilon: float, rng: np.random.Generator):
        self.piece, self._epsilon = piece, epsilon
        self.prover = Prover(Sample(piece.edges, ratios), rng)
        self.spent = 0.0

    def open(self) -> bool:
        """Prepare to price deletions, and say whether the sample is proved within `epsilon`."""
        return self._accounts is not None

    def charge(self, places: Collection[int], slots: Collection[int], faults: Faults) -> bool:
        """Charge for deleted edges and vertices, and say whether the certificate still holds."""
        # A sample that was not made for it seldom has room for a vertex, which is slow to price.
        if (slots and not faults.of_vertices) or self._accounts is None:
            return False
        edges = self.piece.places.searchsorted(list(places))
        vertices = self.piece.vertices.searchsorted(list(slots))
        try:
            for account in self._accounts:
                account.charge(edges, vertices)
                if not account.spent <= 1:
                    return False
                self.spent = max(self.spent, account.spent)
        except ConvergenceError:
            return False
        return True

    @cached_property
    def _accounts(self) -> list[_Account] | None:
        accounts = []
        for gauge in self.prover.gauges(self._epsilon):
            if gauge is None:
                return None
            accounts.append(_Account(gauge))
        return accounts
