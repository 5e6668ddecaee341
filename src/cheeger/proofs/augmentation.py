"""Which edges may be added to a graph, at what price, and how many each cut needs."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from functools import cached_property

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.checks import CheckGraph
from cheeger.core.errors import InputError
from cheeger.core.rounding import round_up
from cheeger.core.types import Floats, Indices, Integers, Mask
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.measures import Measure

_MOST_DECIMALS = 9
_VAST = Fraction(10**300)  # more than all prices together


class Limit(StrEnum):
    """What can rule out a target. Each is named only together with those before it."""

    PAIRS = "pairs"
    MAX_DEGREE = "max_degree"
    MAX_EDGES = "max_edges"
    BUDGET = "budget"


@dataclass(frozen=True, eq=False)
class Limits:
    """What a plan must keep to. Vertices go by canonical number, and None is no limit.

    Attributes
    ----------
    pairs, prices
        The allowed pairs, as rows ``low < high`` in increasing order, and the price of each.
    max_degree
        For each vertex. Each new edge counts at both of its ends.
    double
        Whether a pair that is joined already may get one more edge.
    """

    pairs: Indices | None = None
    prices: Floats | None = None
    max_degree: Floats | None = None
    double: bool = False
    max_edges: int | None = None
    budget: Fraction | None = None

    def up_to(self, last: Limit) -> Limits:
        """Return these limits without the ones that come after `last`."""
        later = list(Limit)[list(Limit).index(last) + 1 :]
        return replace(self, **dict.fromkeys(map(str, later)))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Augmentation:
    """Choose distinct pairs within the `limits`, each to get an edge of this `weight`.

    A plan is an array with a row ``low < high`` for each. Its cost is counted in `unit`.
    """

    problem: ExpansionProblem
    weight: Fraction
    limits: Limits

    def __post_init__(self) -> None:
        pairs, prices, degrees = self.limits.pairs, self.limits.prices, self.limits.max_degree
        low, high = self._listed.T
        sound = ((low >= 0) & (low < high) & (high < self.n)).all() and self.weight > 0
        sound &= (np.diff(self.keys(self._listed)) > 0).all()
        if prices is not None:
            sound &= pairs is not None and prices.shape == low.shape
            sound &= (prices >= 0).all() and prices.sum() < _VAST
        if degrees is not None:
            sound &= degrees.shape == (self.n,) and (degrees >= 0).all()
        if not sound:
            raise InputError("the limits on new edges do not fit this graph")

    @property
    def n(self) -> int:
        """The number of vertices."""
        return self.problem.graph.n_vertices

    @cached_property
    def room(self) -> Floats:
        """How many new edges each vertex can take."""
        graph, degrees = self.problem.graph, self.limits.max_degree
        neighbours = np.diff(graph.csr.indptr)
        free = self.n - 1.0 - neighbours * (not self.limits.double)
        present = graph.degrees if isinstance(graph, CheckGraph) else neighbours
        return free if degrees is None else np.floor(np.clip(degrees - present, 0, free))

    @cached_property
    def pairs(self) -> Indices:
        """Every pair that a plan may hold. Unless they were listed, that is about n²/2 of them."""
        pairs = self._listed
        if self.limits.pairs is None:
            pairs = np.column_stack(np.triu_indices(self.n, 1)).astype(np.int32)
        return pairs[self.usable(pairs)]

    @property
    def unit(self) -> Fraction | None:
        """What every price is a whole multiple of, read as a decimal; None if there is none."""
        return self._priced[1]

    @property
    def most_edges(self) -> int:
        """The number of edges that no plan can pass, whatever it costs."""
        most = int(self.room.sum()) // 2
        return most if self.limits.max_edges is None else min(most, self.limits.max_edges)

    @cached_property
    def most_cost(self) -> Fraction:
        """The cost that no plan may pass."""
        budget = self.limits.budget
        most = _VAST if budget is None else min(budget / (self.unit or 1), _VAST)
        return min(most, Fraction(self.most_edges)) if self.limits.prices is None else most

    def keys(self, pairs: Indices) -> Integers:
        """Number pairs in their increasing order."""
        return pairs[:, 0].astype(np.int64) * self.n + pairs[:, 1]

    def joined(self, pairs: Indices) -> Mask:
        """Mark the pairs that have an edge already."""
        return np.isin(self.keys(pairs), self._joined)

    def usable(self, pairs: Indices) -> Mask:
        """Mark the pairs that could each be a plan alone, listed or not, and whatever it costs."""
        usable = (pairs[:, 0] < pairs[:, 1]) & (self.room[pairs] > 0).all(axis=1)
        return usable if self.limits.double else usable & ~self.joined(pairs)

    def prices(self, pairs: Indices) -> Floats:
        """Return the price of each of some allowed pairs."""
        if self.limits.prices is None:
            return np.ones(len(pairs))
        return self._priced[0][np.searchsorted(self.keys(self._listed), self.keys(pairs))]

    def cost(self, plan: Indices) -> float:
        """Return the total price of a plan: exactly, if there is a `unit`."""
        return math.fsum(self.prices(plan).tolist())

    def permits(self, plan: Indices) -> bool:
        """Say whether a plan keeps to all the limits."""
        keys = self.keys(plan)
        return bool(
            len(np.unique(keys)) == len(plan) <= self.most_edges
            and (self.limits.pairs is None or np.isin(keys, self.keys(self._listed)).all())
            and self.usable(plan).all()
            and (np.bincount(plan.ravel(), minlength=self.n) <= self.room).all()
            and self.cost(plan) <= self.most_cost
        )

    def needs(self, inside: Mask, outside: Mask) -> Callable[[Fraction], int]:
        """Return how many new edges between two sets any plan has that reaches a given goal.

        `outside` is the rest of the vertices, but for vertex expansion it may leave some out. Those
        are granted to be neighbours of `inside`, and each new edge brings at most one more.
        """
        problem, gain = self.problem, self.weight
        masses = problem.mass(inside), problem.mass(~inside)
        if problem.by_vertex:
            granted = ~outside
            granted[problem.csr.indices[inside[row_of_entries(problem.csr)]]] = True
            cost, gain = Fraction(int((granted & ~inside).sum())), Fraction(1)
            mass = masses[0] if masses[0] <= masses[1] else Fraction(0)
        else:
            mass, cost = min(masses), problem.cost(inside if masses[0] <= masses[1] else ~inside)
        growing = problem.measure is Measure.CONDUCTANCE
        if growing and isinstance(problem.graph, CheckGraph):  # either side may end as the lighter
            cost = max(problem.cost(inside), problem.cost(~inside))
        splits = all(problem.counted[side].any() for side in (inside, ~inside))
        apart = growing and splits and cost == 0  # worth 0, even if a side has no volume
        grows = growing and bool(problem.counted.all())  # an edge across adds to both volumes
        across = int(inside.sum()) * int(outside.sum())

        def need(goal: Fraction) -> int:
            lack, each = goal * mass - cost, gain * (1 - goal * grows)
            if lack <= 0:
                return int(apart and goal > 0) if lack == 0 else 0
            edges = math.ceil(lack / each) if each > 0 else math.inf
            return int(edges) if edges <= across else self.n**2  # more than any plan has

        return need

    def most_across(self, side: Mask) -> int:
        """Return a number of new edges that no plan can pass between a set and the rest."""
        most = min(self.most_edges, self.room[side].sum(), self.room[~side].sum())
        if self.limits.pairs is None:
            csr = self.problem.csr
            joined = (side[row_of_entries(csr)] & ~side[csr.indices]).sum() * (
                not self.limits.double
            )
            return int(min(most, self.most_cost, side.sum() * (~side).sum() - joined))
        across = self.pairs[side[self.pairs[:, 0]] != side[self.pairs[:, 1]]]
        totals = np.sort(self.prices(across)).cumsum() * (1 if self.unit else 1 - 1e-9)
        return int(min(most, (totals <= round_up(self.most_cost)).sum()))

    @cached_property
    def _listed(self) -> Indices:
        pairs = self.limits.pairs
        return np.zeros((0, 2), np.int32) if pairs is None else pairs.reshape(-1, 2)

    @cached_property
    def _joined(self) -> Integers:
        csr = self.problem.csr
        return self.keys(np.column_stack([row_of_entries(csr), csr.indices]))

    @cached_property
    def _priced(self) -> tuple[Floats, Fraction | None]:
        prices = np.ones(0) if self.limits.prices is None else self.limits.prices
        for scale in (10**decimals for decimals in range(_MOST_DECIMALS + 1)):
            if (
                prices.sum() < 2**50 / scale
                and ((whole := np.rint(prices * scale)) / scale == prices).all()
            ):
                common = int(np.gcd.reduce(whole.astype(np.int64))) or 1
                return whole / common, Fraction(common, scale)
        return prices, None
