"""Tabu search: move one vertex at a time, never straight back, and remember the best set seen."""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.checks import CheckRows, hyperedges_of, is_symmetric
from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Floats, Integers, Mask
from cheeger.core.widening import wide
from cheeger.proofs.expansion import ExpansionProblem

_MOVES_PER_VERTEX = 4  # in one run, before it starts afresh


class _TabuState(NamedTuple):
    """A set on the move: what moving each vertex adds to its cost, and when each may next move."""

    side: Mask
    gains: Floats
    free_at: Integers
    neighbours_inside: Integers
    odd: Mask  # by the number that a hyperedge has in the incidence lists


def tabu_search(problem: ExpansionProblem, moves: int, seed: int) -> Mask:
    """Return the best set that so many moves meet, over runs from several starts."""
    if problem.least_mass:  # single moves would seldom meet the balance
        from cheeger.cuts.evolution import quick_cut

        return quick_cut(problem.csr, problem.masses, float(problem.least_mass), seed)
    best = np.zeros(len(problem.masses), np.bool_)
    by_vertex, incidence = problem.by_vertex, _incidence(len(best), hyperedges_of(problem.graph))
    light_only = by_vertex or not is_symmetric(problem.graph)
    wander(
        problem.csr, incidence, problem.masses, (by_vertex, light_only), moves, seed % 2**62, best
    )
    return best


def _incidence(n: int, hyperedges: CheckRows | None) -> CheckRows:
    """List the hyperedges at each vertex, numbered from n, and then the vertices of each."""
    if hyperedges is None:
        return CheckRows(np.zeros(n + 1, np.int32), np.zeros(0, np.int32))
    columns, weights = hyperedges.indices, hyperedges.weights
    by_column = (n + np.arange(len(weights))).repeat(weights)[columns.argsort(kind="stable")]
    lengths = np.append(np.bincount(columns, minlength=n), weights)
    return CheckRows.of(lengths, np.append(by_column, columns))


@kernel
def wander(
    csr: Csr,
    incidence: CheckRows,
    masses: Floats,
    rules: tuple[bool, bool],
    moves: int,
    seed: int,
    best: Mask,
) -> None:
    """Leave the best set in `best`. Costs drift with rounding here, so the caller measures it.

    The `rules` say whether a set costs its neighbours, and whether it must be the lighter side.
    """
    n, total, least, (by_vertex, light_only) = len(masses), 0.0, math.inf, rules
    odd = np.zeros(len(incidence.indptr), np.bool_)
    state = _TabuState(
        np.zeros(n, np.bool_), np.zeros(n), np.zeros(n, np.int64), np.zeros(n, np.int64), odd
    )
    for v in range(n):
        total += masses[v]
    cost = mass = 0.0
    scattered = 0
    for move in range(moves):
        seed = _next_random(seed)
        age = move % (_MOVES_PER_VERTEX * n)
        if age == 0:  # runs take turns to grow from one vertex and from a scattered third of all
            _clear(csr, incidence, state, by_vertex)
            cost = mass = 0.0
            scattered = n // 3 if move // (_MOVES_PER_VERTEX * n) % 2 else 0
        if age <= scattered:
            v = (seed >> 20) % n
        else:
            v = _best_move(state, masses, (cost, mass, total), light_only, move, (seed >> 20) % n)
        cost += state.gains[v]
        mass += -masses[v] if state.side[v] else masses[v]
        _move(csr, incidence, state, v, by_vertex)
        state.free_at[v] = move + 2 + (seed >> 40) % (2 + n // 5)
        ratio = _ratio(cost, mass, total, light_only)
        if ratio < least:
            least = ratio
            for u in range(n):
                best[u] = state.side[u]


@kernel
def _next_random(state: int) -> int:
    return (state * 6364136223846793005 + 1442695040888963407) & (2**62 - 1)


@kernel
def _ratio(cost: float, mass: float, total: float, light_only: bool) -> float:
    light = min(mass, total - mass)
    invalid = light <= total * 1e-14 or (light_only and mass > light)
    return math.inf if invalid else cost / light


@kernel
def _clear(csr: Csr, incidence: CheckRows, state: _TabuState, by_vertex: bool) -> None:
    for v in range(len(state.side)):
        state.side[v], state.gains[v], state.neighbours_inside[v] = False, 0.0, 0
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            state.gains[v] += 1.0 if by_vertex else csr.weights[entry]
        for entry in range(incidence.indptr[v], incidence.indptr[v + 1]):
            state.gains[v] += 1
            state.odd[incidence.indices[entry]] = False


@kernel
def _best_move(
    state: _TabuState,
    masses: Floats,
    totals: tuple[float, float, float],
    light_only: bool,
    now: int,
    start: int,
) -> int:
    """Return the free vertex whose move gives the least ratio, the first such from `start`."""
    cost, mass, total = totals
    best, least = start, math.inf
    for v in range(len(masses)):
        moved = mass - masses[v] if state.side[v] else mass + masses[v]
        ratio = _ratio(cost + state.gains[v], moved, total, light_only)
        if state.free_at[v] <= now and (ratio < least or (ratio == least and best < start <= v)):
            best, least = v, ratio
    return best


@kernel
def _move(csr: Csr, incidence: CheckRows, state: _TabuState, v: int, by_vertex: bool) -> None:
    side, gains = state.side, state.gains
    side[v], gains[v] = not side[v], -gains[v]
    for entry in range(csr.indptr[v], csr.indptr[v + 1]):
        u, weight = csr.indices[entry], csr.weights[entry]
        gains[u] += 2 * weight if side[u] == side[v] else -2 * weight
        state.neighbours_inside[u] += 1 if side[v] else -1
    for entry in range(incidence.indptr[v], incidence.indptr[v + 1]):
        row = incidence.indices[entry]
        state.odd[row] = not state.odd[row]
        for member in range(incidence.indptr[row], incidence.indptr[row + 1]):
            u = incidence.indices[member]
            gains[u] += (u != v) * (-2 if state.odd[row] else 2)
    if by_vertex:
        _recount_neighbours(csr, state)


@kernel
def _recount_neighbours(csr: Csr, state: _TabuState) -> None:
    """Set each gain to the outside neighbours that the move would add, less those it would lose."""
    for v in range(len(state.side)):
        # An outside vertex u changes status with v if it has no neighbour inside but v.
        change = wide(state.neighbours_inside[v] > 0)
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            u = csr.indices[entry]
            change -= not state.side[u] and state.neighbours_inside[u] == state.side[v]
        state.gains[v] = change if state.side[v] else -change
