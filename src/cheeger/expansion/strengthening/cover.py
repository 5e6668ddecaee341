"""Choosing new edges so that each known weak cut gets as many as it wants.

This is a set multicover whose rows are found on the way. A row that stays short gains weight, which
leads the search out of local optima (Gao, Yao, Weise and Li, 2015).
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Integers, Mask
from cheeger.core.widening import wide
from cheeger.expansion.strengthening.plans import Choice
from cheeger.expansion.strengthening.pool import CutPool
from cheeger.proofs.augmentation import Augmentation
from cheeger.proofs.measures import Measure

_Singles = NDArray[np.float32]

_SHORT_ROWS = 512  # that are weighed in choosing an edge
_PAIRS_TRIED = 3000  # for one edge, about
_MOVES_AT_ONCE = 1000
_SEPARATION = 60  # moves that a search for weak cuts counts as


class _Rows(NamedTuple):
    """The cuts, how many edges each still lacks, and its weight.

    Attributes
    ----------
    parities
        What a change in the parity of each vertex's degree is worth: above 0 where that is wrong.
    """

    signs: NDArray[np.int8]
    lack: _Singles
    weights: _Singles
    parities: Floats


def best_parities(task: Augmentation, goal: Fraction) -> Mask | None:
    """Mark the vertices that need an odd number of new edges for every cut's surplus to be even.

    Such plans are rare, but none of their cuts is ever short by just one edge.
    """
    problem = task.problem
    if problem.measure is not Measure.EDGE or task.weight != 1 or not problem.graph.integral:
        return None
    surplus = problem.graph.degrees - float(goal) * problem.masses
    return surplus % 2 == 1 if (surplus % 1 == 0).all() else None


class Cover:
    """A local search with so many `moves` in all. It leans to `odd` degrees, if given."""

    def __init__(
        self,
        task: Augmentation,
        pool: CutPool,
        moves: int,
        random: np.random.Generator,
        odd: Mask | None = None,
    ) -> None:
        self._task, self._pool, self.moves, self._random = task, pool, moves, random
        self._weights = np.ones(len(pool.wants), np.float32)
        self._odd, self._pulls = odd, np.full(task.n, float(odd is not None))

    def search(
        self, plan: Indices, most_cost: float, run: Run, among: Mask | None = None
    ) -> Indices | None:
        """Try to change a plan into one within `most_cost` in which no weak cut is found."""
        pool, choice = self._pool, Choice.of(self._task, plan, most_cost, among)
        while self.moves > 0 and not run.expired:
            lack = (pool.wants[: len(pool)] - pool.across(choice.plan)).astype(np.float32)
            chances = self._random.random((min(self.moves, _MOVES_AT_ONCE), 2))
            scratch = (
                np.zeros((self._task.n, _SHORT_ROWS), np.int8),
                np.zeros(len(choice.pairs), np.int64),
            )
            wrong = np.bincount(choice.plan.ravel(), minlength=self._task.n) % 2 != self._odd
            rows = _Rows(
                pool.signs, lack, self._weights, np.where(wrong, self._pulls, -self._pulls)
            )
            made = _cover(choice, rows, chances, *scratch)
            self._pulls = np.abs(rows.parities)
            self.moves -= made + _SEPARATION
            if made < len(chances) and not pool.separate(choice.plan):
                return choice.plan
        return None


@kernel
def _cover(
    choice: Choice, rows: _Rows, chances: Floats, gathered: NDArray[np.int8], moved_at: Integers
) -> int:
    """Make moves until no row is short or the `chances` are used up, and count them."""
    pairs, prices, chosen, room = choice.pairs, choice.prices, choice.chosen, choice.room
    plan, short = np.empty(len(pairs) + 1, np.int64), np.empty(len(rows.lack), np.int64)
    tight, cost, count, added = np.empty(len(rows.lack), np.float32), 0.0, wide(0), wide(-1)
    for pair in range(len(pairs)):
        plan[count] = pair
        cost, count = cost + prices[pair] * chosen[pair], count + chosen[pair]
    for move in range(len(chances)):
        for row in range(len(short)):
            rows.weights[row] += rows.lack[row] > 0
        for v in range(len(room)):
            rows.parities[v] += rows.parities[v] > 0
        while count:
            crowded = _crowded_end(choice, added)
            if crowded < 0 and cost <= choice.most_cost and count <= choice.most_edges:
                break
            place = _least_useful(choice, rows, plan[:count], tight, crowded, added, moved_at)
            pair, plan[place] = plan[place], plan[count - 1]
            _toggle(choice, rows, pair)
            cost, count, moved_at[pair] = cost - prices[pair], count - 1, move + 1
        shorts = 0
        for row in range(len(short)):
            if rows.lack[row] > 0:
                short[shorts], shorts = row, shorts + 1
        if shorts == 0:
            return move
        added = _most_useful(choice, rows, short[:shorts], gathered, chances[move], move, moved_at)
        if added >= 0:
            _toggle(choice, rows, added)
            plan[count], moved_at[added] = added, move + 1
            cost, count = cost + prices[added], count + 1
    if _crowded_end(choice, added) >= 0:
        _toggle(choice, rows, added)
    return len(chances)


@kernel
def _crowded_end(choice: Choice, pair: int) -> int:
    """Return an end of a pair that has too many edges, or else −1."""
    for end in range(2 * (pair >= 0)):
        if choice.room[choice.pairs[pair, end]] < 0:
            return wide(choice.pairs[pair, end])
    return -1


@kernel
def _toggle(choice: Choice, rows: _Rows, pair: int) -> None:
    u, v = choice.pairs[pair, 0], choice.pairs[pair, 1]
    change = np.float32(1 if choice.chosen[pair] else -1)
    choice.chosen[pair] = not choice.chosen[pair]
    choice.room[u] += change
    choice.room[v] += change
    rows.parities[u], rows.parities[v] = -rows.parities[u], -rows.parities[v]
    one, other, lack = rows.signs[u], rows.signs[v], rows.lack
    for row in range(len(lack)):
        lack[row] += change if np.int8(one[row] * other[row]) < 0 else np.float32(0)


@vector_kernel
def _weight_across(one: NDArray[np.int8], other: NDArray[np.int8], weights: _Singles) -> float:
    total = np.float32(0)
    for row in range(len(weights)):
        total += weights[row] * np.float32(np.int8(one[row] * other[row]) < 0)
    return float(total)


@kernel
def _least_useful(
    choice: Choice,
    rows: _Rows,
    plan: Integers,
    tight: _Singles,
    crowded: int,
    newest: int,
    moved_at: Integers,
) -> int:
    """Return the place of the edge whose loss hurts least for its price: the oldest of equals.

    It ends at the `crowded` vertex if there is one, and is the `newest` only if it must be.
    """
    for row in range(len(tight)):
        tight[row] = rows.weights[row] if rows.lack[row] >= 0 else np.float32(0)
    best, least = -1, math.inf
    for place in range(len(plan)):
        pair = plan[place]
        u, v = choice.pairs[pair, 0], choice.pairs[pair, 1]
        if crowded in (-1, wide(u), wide(v)):
            loss = _weight_across(rows.signs[u], rows.signs[v], tight)
            loss -= rows.parities[u] + rows.parities[v]
            loss = math.inf if pair == newest else loss / (choice.prices[pair] + 1e-100)
            if (
                best < 0
                or loss < least
                or (loss == least and moved_at[pair] < moved_at[plan[best]])
            ):
                best, least = place, loss
    return best


@kernel
def _most_useful(
    choice: Choice,
    rows: _Rows,
    short: Integers,
    gathered: NDArray[np.int8],
    chances: Floats,
    now: int,
    moved_at: Integers,
) -> int:
    """Return the pair across a random short row that does most for the others, or else −1."""
    width = min(-(-len(short) // 32) * 32, _SHORT_ROWS)  # whole vectors
    weights, first = np.zeros(width, np.float32), int(chances[0] * len(short))
    for slot in range(min(len(short), _SHORT_ROWS)):
        row = short[(first + slot) % len(short)]
        weights[slot] = rows.weights[row]
        for v in range(len(gathered)):
            gathered[v, slot] = rows.signs[v, row]
    pairs, best, most, count = choice.pairs, -1, -math.inf, len(choice.pairs)
    pair, tried = int(chances[1] * count), 0
    stride = 7919 % count if count > 1 and count % 7919 else 1  # it meets every pair, out of order
    for _ in range(count):
        pair = pair + stride - (count if pair + stride >= count else 0)
        u, v = pairs[pair, 0], pairs[pair, 1]
        if gathered[u, 0] * gathered[v, 0] < 0 and not choice.chosen[pair]:
            price, tried = choice.prices[pair], tried + 1
            rested = moved_at[pair] == 0 or moved_at[pair] + 1 < now
            if rested and price <= choice.most_cost:
                evictions = (choice.room[u] <= 0) + (choice.room[v] <= 0)
                gain = _weight_across(gathered[u], gathered[v], weights)
                gain += rows.parities[u] + rows.parities[v]
                gain /= (price + 1e-100) * (1 + evictions)
                if gain > most or (gain == most and moved_at[pair] < moved_at[best]):
                    best, most = pair, gain
            if tried >= _PAIRS_TRIED and best >= 0:
                break
    return best
