"""The weak cuts met so far, and a quick search for more."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property

import numpy as np

from cheeger.core.adjacency import to_matrix
from cheeger.core.checks import hyperedges_of, is_symmetric
from cheeger.core.kernel import kernel
from cheeger.core.types import Floats, Indices, Integers, Mask
from cheeger.expansion.strengthening.plans import MOST_DENSE, NO_EDGES
from cheeger.proofs.augmentation import Augmentation
from cheeger.proofs.measures import Measure

_MOST_CUTS, _MOST_ENTRIES = 4096, 2**23  # a larger pool forgets less, and makes each move slower
_WALKS, _MOVES = 12, 2  # of one search, and of each walk for each vertex


class CutPool:
    """Cuts with the number of new edges that each needs for a goal. Slack ones make way for new.

    Attributes
    ----------
    signs
        A column for each cut: 1 inside, −1 outside, and 0 at a vertex granted to be a neighbour.
    needs
        What every plan that reaches the goal has across each cut.
    wants
        The same, or more where a plan was seen to have that many and still leave the cut weak.
    """

    def __init__(self, task: Augmentation, random: np.random.Generator) -> None:
        self._task, self._random, self._goal = task, random, Fraction(0)
        capacity = max(2 * _WALKS, min(_MOST_CUTS, _MOST_ENTRIES // task.n))
        self.signs = np.zeros((task.n, capacity), np.int8)
        self.needs, self.wants = np.zeros((2, capacity), np.int64)
        self._need_for: list[Callable[[Fraction], int]] = []
        self._places: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self._need_for)

    def aim_at(self, goal: Fraction) -> None:
        """Set the goal, and forget what was wanted beyond the needs."""
        if goal != self._goal:
            self._goal, self.needs[: len(self)] = goal, [need(goal) for need in self._need_for]
        self.wants[:] = self.needs

    def across(self, pairs: Indices, amounts: Floats | None = None) -> Floats:
        """Return how much of a plan, whose edges may be there in part, crosses each cut."""
        signs = self.signs[:, : len(self)]
        crossing = signs[pairs[:, 0]] * signs[pairs[:, 1]] < 0
        return np.einsum("p,pc->c", np.ones(len(pairs)) if amounts is None else amounts, crossing)

    def add(self, sides: Iterable[Mask], pairs: Indices, amounts: Floats | None = None) -> int:
        """Keep cuts that are weak despite a plan, and count them."""
        amounts = np.ones(len(pairs)) if amounts is None else amounts
        slack, places = None, set[int]()
        for side in sides:
            signs = self._signs(side, pairs, amounts)
            if (place := self._places.get(signs.tobytes())) is None:
                place, need = len(self), self._task.needs(signs > 0, signs < 0)
                if place == len(self.needs):
                    slack = self.across(pairs, amounts) - self.wants if slack is None else slack
                    slack[list(places)] = -math.inf
                    place = int(slack.argmax())
                    del self._places[self.signs[:, place].tobytes()]
                self._need_for[place : place + 1], self._places[signs.tobytes()] = [need], place
                self.signs[:, place] = signs
                self.needs[place] = self.wants[place] = need(self._goal)
            had = amounts @ (signs[pairs[:, 0]] * signs[pairs[:, 1]] < 0)
            self.wants[place] = max(self.wants[place], int(had) + 1)
            places.add(place)
        return len(places)

    def seed(self) -> None:
        """Keep cuts that are weak in the given graph: single vertices, and what a search finds."""
        problem, n = self._task.problem, self._task.n
        costs = np.diff(problem.csr.indptr) if problem.by_vertex else problem.graph.degrees
        with np.errstate(over="ignore"):
            weak = costs < float(self._goal) * (1 - 1e-9) * problem.masses
        vertices = np.flatnonzero(weak & (2 * problem.masses < problem.masses.sum()))
        self.add((np.arange(n) == v for v in vertices[: len(self.needs) // 2]), NO_EDGES)
        self.separate(NO_EDGES, effort=4)

    def separate(self, pairs: Indices, amounts: Floats | None = None, effort: int = 1) -> int:
        """Look for cuts that a plan leaves weak, keep them and count them."""
        task, problem, random = self._task, self._task.problem, self._random
        if task.n > MOST_DENSE:
            return 0
        amounts = np.ones(len(pairs)) if amounts is None else amounts
        weights, rows, whole = self._dense
        added = np.zeros_like(weights)
        added[pairs[:, 0], pairs[:, 1]] = added[pairs[:, 1], pairs[:, 0]] = amounts
        with np.errstate(all="ignore"):
            masses = problem.masses / (1.0 if problem.by_vertex else float(task.weight))
            if problem.measure is Measure.CONDUCTANCE:
                masses = masses + added.sum(axis=1) * problem.counted
            masses = masses * float(self._goal)
        walks = _WALKS * effort
        sides = random.random((walks, task.n)) < random.random((walks, 1)) / 2
        if len(self):  # half of the walks start from cuts that have little to spare
            slack = self.across(pairs, amounts) - self.wants[: len(self)]
            tight = np.argsort(slack + 1.5 * random.random(len(slack)))[: walks // 2]
            sides[: len(tight)] = self.signs[:, tight].T > 0
        ratios, tenures = np.empty(walks), random.integers(2, 5 + task.n // 6, _MOVES * task.n)
        either = is_symmetric(problem.graph) and not problem.by_vertex
        _walk(weights + added, rows, masses, whole, either, tenures, sides, ratios)
        return self.add(sides[ratios < 1 - 1e-7], pairs, amounts)

    def _signs(self, side: Mask, pairs: Indices, amounts: Floats) -> np.ndarray:
        problem = self._task.problem
        side = side if 2 * (problem.masses @ side) <= problem.masses.sum() else ~side
        signs = np.where(side, 1, -1).astype(np.int8)
        if problem.by_vertex:
            reached = np.bincount(
                pairs.ravel(), (side[pairs[:, ::-1]].T * amounts).T.ravel(), len(side)
            )
            signs[~side & ((reached > 1 - 1e-6) | (to_matrix(problem.csr) @ side > 0))] = 0
        return signs

    @cached_property
    def _dense(self) -> tuple[Floats, Mask, bool]:
        """The weights in new edges, the other rows of a check matrix, and if cuts are whole."""
        problem = self._task.problem
        weights = to_matrix(problem.csr).toarray()
        with np.errstate(all="ignore"):
            weights = np.sign(weights) if problem.by_vertex else weights / float(self._task.weight)
        others = hyperedges_of(problem.graph)
        rows = np.zeros((others.n_rows if others else 0, len(weights)), np.bool_)
        if others:
            rows[np.arange(others.n_rows).repeat(others.weights), others.indices] = True
        whole = problem.measure is not Measure.CONDUCTANCE and (weights == np.rint(weights)).all()
        return weights, rows, bool(whole)


@kernel
def _walk(
    weights: Floats,
    rows: Mask,
    demands: Floats,
    whole: bool,
    either: bool,
    tenures: Integers,
    sides: Mask,
    ratios: Floats,
) -> None:
    """Replace each side by the weakest that a tabu search from it meets, and give its ratio.

    That is its cost over the lighter side's demand, rounded up if cuts are `whole`, which finds
    what a fractional plan lacks. Unless `either` side will do, the set must be the lighter.
    """
    n, total = len(demands), demands.sum()
    signs, gains, free_at = np.empty(n), np.empty(n), np.empty(n, np.int64)
    parities = np.empty(len(rows))
    for walk in range(len(sides)):
        cost, demand, ratios[walk] = 0.0, 0.0, math.inf
        for v in range(n):
            signs[v], gains[v], free_at[v] = 1.0, weights[v].sum(), 0
            for row in range(len(rows)):
                gains[v], parities[row] = gains[v] + rows[row, v], 1.0
        for v in range(n):
            if sides[walk, v]:
                cost, demand = cost + gains[v], demand + demands[v]
                _flip(weights, rows, v, signs, gains, parities)
        for move in range(len(tenures)):
            best, top, bottom = -1, 1.0, 0.0
            for step in range(n):
                v = step if (move + walk) % 2 else n - 1 - step
                moved = demand + signs[v] * demands[v]
                light = min(moved, total - moved) if either or 2 * moved <= total else 0.0
                light = np.ceil(light - 1e-9) if whole else light - 1e-12 * total
                if (cost + gains[v]) * bottom < top * light and light > 0 and free_at[v] <= move:
                    best, top, bottom = v, cost + gains[v], light
            if best >= 0:
                cost, demand = top, demand + signs[best] * demands[best]
                _flip(weights, rows, best, signs, gains, parities)
                free_at[best] = move + tenures[(move + walk) % len(tenures)]
                if top / bottom < ratios[walk]:
                    ratios[walk] = top / bottom
                    for v in range(n):
                        sides[walk, v] = signs[v] < 0


@kernel
def _flip(
    weights: Floats, rows: Mask, v: int, signs: Floats, gains: Floats, parities: Floats
) -> None:
    """Move a vertex. A sign is −1 inside, and a parity is −1 where a row is met oddly."""
    gain, twice = gains[v], 2 * signs[v]
    for u in range(len(signs)):
        gains[u] -= twice * signs[u] * weights[v, u]
    for row in range(len(rows)):
        if rows[row, v]:
            for u in range(len(signs)):
                gains[u] -= 2 * parities[row] * rows[row, u]
            parities[row] = -parities[row]
    signs[v], gains[v] = -signs[v], -gain
