"""Raising λ₂ at a fixed cost, by exchanging edges.

A tabu search lowers the trace of (L − ℓM)⁻¹M, for a barrier ℓ a little under λ₂. That potential
(Batson, Spielman and Srivastava, 2009) feels all the low eigenvalues, where λ₂ alone is flat as
soon as two are equal. With the inverse at hand, every pair is valued in constant time.
"""

import math
from contextlib import suppress

import numpy as np

from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Integers, Mask
from cheeger.expansion.strengthening.plans import Choice, rough_graph
from cheeger.proofs.augmentation import Augmentation
from cheeger.proofs.definite import dense_laplacian

_GAP = 0.04  # from the barrier to λ₂, relatively: a narrower one is truer to λ₂, and more rugged
_SHEDDING_GAP, _MOST_SHEDDING = 0.5, 20  # the same while a plan costs too much, and for how long
_MOVES = 4  # for each vertex, before the barrier is set afresh
_TENURE = 6  # moves for which an edge stays, at most; a pair stays out four times as long


def exchange(
    task: Augmentation,
    plan: Indices,
    most_cost: float,
    sweeps: int,
    random: np.random.Generator,
    run: Run,
) -> Indices:
    """Return a plan within `most_cost` that has a high λ₂, from one that may cost more."""
    best, highest = trimmed(task, plan, most_cost), -math.inf
    with (
        np.errstate(all="ignore"),
        suppress(np.linalg.LinAlgError, ValueError),  # if extreme weights overflow
    ):
        for _ in range(sweeps + _MOST_SHEDDING):
            (csr, masses), within = rough_graph(task, plan), task.cost(plan) <= most_cost
            gap, unit = _GAP if within else _SHEDDING_GAP, masses.mean()
            value, inverse, square = _resolvent(dense_laplacian(csr), masses / unit, gap)
            if within and value / unit > highest:
                best, highest = plan, value / unit
            if (sweeps := sweeps - within) < 0 or run.expired:
                break
            choice = Choice.of(task, plan, most_cost)
            kept = choice.chosen.copy()
            tenures = random.integers(0, _TENURE, _MOVES * task.n)
            _search(choice, inverse, square, tenures, np.zeros(len(kept), np.int64), kept)
            plan = choice.pairs[kept]
    return best


def trimmed(task: Augmentation, plan: Indices, most_cost: float) -> Indices:
    """Return the longest beginning of a plan that is within a cost."""
    return plan[task.prices(plan).cumsum() <= most_cost]


def _resolvent(laplacian: Floats, masses: Floats, gap: float) -> tuple[float, Floats, Floats]:
    """Return λ₂, the inverse R at the barrier, and RMR."""
    from scipy.linalg import eigh

    n = len(masses)
    variance = np.diag(masses) - np.outer(masses, masses / masses.sum())
    # Constants, and components without mass, are kept out of the null space.
    laplacian += 1 / n + 1e-9 * np.eye(n)
    value = 1 / eigh(variance, laplacian + variance, eigvals_only=True)[-1] - 1
    inverse = np.linalg.inv(laplacian - (value - gap * max(value, 1 / n)) * variance)
    inverse = (inverse + inverse.T) / 2
    return float(value), inverse, inverse @ variance @ inverse


@kernel
def _search(
    choice: Choice,
    inverse: Floats,
    square: Floats,
    tenures: Integers,
    free_at: Integers,
    kept: Mask,
) -> None:
    """Add while the plan is within its limits, and else remove. Leave the best plan in `kept`."""
    pairs, prices, chosen, room = choice.pairs, choice.prices, choice.chosen, choice.room
    cost, count, potential, least = 0.0, 0, 0.0, math.inf
    for pair in range(len(chosen)):
        cost, count = cost + prices[pair] * chosen[pair], count + chosen[pair]
    for move in range(len(tenures)):
        within = cost <= choice.most_cost and count <= choice.most_edges
        if (within and potential < least) or (least == math.inf and count <= choice.most_edges):
            least = potential if within else math.inf
            for pair in range(len(chosen)):
                kept[pair] = chosen[pair]
        best = _best_pair(choice, inverse, square, free_at, move, 1) if within else -1
        if best < 0:
            best = _best_pair(choice, inverse, square, free_at, move, -1)
        if best < 0:
            best = _best_pair(choice, inverse, square, free_at, len(tenures) + 5 * _TENURE, -1)
        if best < 0:
            return
        u, v, sign = pairs[best, 0], pairs[best, 1], -1 if chosen[best] else 1
        potential += _update(inverse, square, u, v, sign)
        chosen[best], free_at[best] = sign > 0, move + 2 + tenures[move] * (1 if sign > 0 else 4)
        cost, count = cost + sign * prices[best], count + sign
        room[u] -= sign
        room[v] -= sign


@kernel
def _best_pair(
    choice: Choice, inverse: Floats, square: Floats, free_at: Integers, now: int, sign: int
) -> int:
    """Return the pair to add (1) or to remove (−1) that does best for its price, or else −1."""
    pairs, prices, chosen, room = choice.pairs, choice.prices, choice.chosen, choice.room
    best, highest = -1, -math.inf
    for pair in range(len(chosen)):
        if chosen[pair] == (sign > 0):
            continue
        u, v = np.uint32(pairs[pair, 0]), np.uint32(pairs[pair, 1])
        slack = 1 + sign * (inverse[u, u] + inverse[v, v] - 2 * inverse[u, v])
        gain = sign * (square[u, u] + square[v, v] - 2 * square[u, v])
        scale = slack * (prices[pair] + 1e-100)
        if gain <= highest * scale or not slack > 1e-6 or free_at[pair] > now:
            continue
        if sign < 0 or (room[u] > 0 and room[v] > 0 and prices[pair] <= choice.most_cost):
            best, highest = pair, gain / scale
    return best


@vector_kernel
def _update(inverse: Floats, square: Floats, u: int, v: int, sign: int) -> float:
    """Add or remove an edge by Sherman and Morrison's formula. Return the potential's change."""
    n = len(inverse)
    first, second = np.empty(n), np.empty(n)
    factor = sign / (1 + sign * (inverse[u, u] + inverse[v, v] - 2 * inverse[u, v]))
    change = -factor * (square[u, u] + square[v, v] - 2 * square[u, v])
    for i in range(n):
        first[i] = inverse[u, i] - inverse[v, i]
        second[i] = square[u, i] - square[v, i] + change / 2 * first[i]
    for i in range(n):
        one, other = factor * first[i], factor * second[i]
        for j in range(n):
            inverse[i, j] -= one * first[j]
            square[i, j] -= one * second[j] + other * first[j]
    return float(change)
