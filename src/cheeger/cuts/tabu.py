"""Tabu search: move one vertex at a time, never straight back, and remember the best set seen."""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.checks import CheckGraph
from cheeger.core.congruential import next_random
from cheeger.core.kernel import kernel, tiered_kernel
from cheeger.core.types import Csr, Floats, Integers, Mask
from cheeger.core.widening import wide
from cheeger.proofs.expansion import ExpansionProblem

_MOVES_PER_VERTEX = 4  # in one run, before it starts afresh
_MOVES_PER_SWEEP = 4  # that take as long as a sweep of annealing, which serves for hyperedges


class _TabuState(NamedTuple):
    """A set on the move: what moving each vertex adds to its cost, and when each may next move."""

    side: Mask
    gains: Floats
    free_at: Integers
    neighbours_inside: Integers


def tabu_search(problem: ExpansionProblem, moves: int, seed: int) -> Mask:
    """Return the best set that so many moves meet, over runs from several starts."""
    if problem.least_mass:  # single moves would seldom meet the balance
        from cheeger.cuts.evolution import quick_cut

        return quick_cut(problem.csr, problem.masses, float(problem.least_mass), seed)
    if isinstance(graph := problem.graph, CheckGraph) and graph.hyperedges.n_rows:
        from cheeger.cuts.parity_annealing import anneal_columns

        return anneal_columns(graph, problem.masses, 1 + moves // _MOVES_PER_SWEEP, seed)
    best = np.zeros(len(problem.masses), np.bool_)
    by_vertex = problem.by_vertex
    tabu_walk(problem.csr, problem.masses, by_vertex, moves, seed % 2**62, best)
    return best


def _steps(csr: Csr, masses: Floats, by_vertex: bool, moves: int, *_: object) -> int:
    return moves * (2 * len(masses) + by_vertex * len(csr.indices))


@tiered_kernel(_steps)
def tabu_walk(csr: Csr, masses: Floats, by_vertex: bool, moves: int, seed: int, best: Mask) -> None:
    """Leave the best set in `best`. Costs drift with rounding here, so the caller measures it."""
    n, total, least = len(masses), 0.0, math.inf
    state = _TabuState(
        np.zeros(n, np.bool_), np.zeros(n), np.zeros(n, np.int64), np.zeros(n, np.int64)
    )
    for v in range(n):
        total += masses[v]
    cost = mass = 0.0
    scattered = 0
    for move in range(moves):
        seed = next_random(seed)
        age = move % (_MOVES_PER_VERTEX * n)
        if age == 0:  # runs take turns to grow from one vertex and from a scattered third of all
            _clear(csr, state, by_vertex)
            cost = mass = 0.0
            scattered = n // 3 if move // (_MOVES_PER_VERTEX * n) % 2 else 0
        if age <= scattered:
            v = (seed >> 20) % n
        else:
            v = _best_move(state, masses, (cost, mass, total), by_vertex, move, (seed >> 20) % n)
        cost += state.gains[v]
        mass += -masses[v] if state.side[v] else masses[v]
        _move(csr, state, v, by_vertex)
        state.free_at[v] = move + 2 + (seed >> 40) % (2 + n // 5)
        ratio = _ratio(cost, mass, total, by_vertex)
        if ratio < least:
            least = ratio
            for u in range(n):
                best[u] = state.side[u]


@kernel
def _ratio(cost: float, mass: float, total: float, by_vertex: bool) -> float:
    light = min(mass, total - mass)
    invalid = light <= total * 1e-14 or (by_vertex and mass > light)
    return math.inf if invalid else cost / light


@kernel
def _clear(csr: Csr, state: _TabuState, by_vertex: bool) -> None:
    for v in range(len(state.side)):
        state.side[v], state.gains[v], state.neighbours_inside[v] = False, 0.0, 0
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            state.gains[v] += 1.0 if by_vertex else csr.weights[entry]


@kernel
def _best_move(
    state: _TabuState,
    masses: Floats,
    totals: tuple[float, float, float],
    by_vertex: bool,
    now: int,
    start: int,
) -> int:
    """Return the free vertex whose move gives the least ratio, the first such from `start`."""
    cost, mass, total = totals
    best, least = start, math.inf
    for v in range(len(masses)):
        moved = mass - masses[v] if state.side[v] else mass + masses[v]
        ratio = _ratio(cost + state.gains[v], moved, total, by_vertex)
        if state.free_at[v] <= now and (ratio < least or (ratio == least and best < start <= v)):
            best, least = v, ratio
    return best


@kernel
def _move(csr: Csr, state: _TabuState, v: int, by_vertex: bool) -> None:
    side, gains = state.side, state.gains
    side[v], gains[v] = not side[v], -gains[v]
    for entry in range(csr.indptr[v], csr.indptr[v + 1]):
        u, weight = csr.indices[entry], csr.weights[entry]
        gains[u] += 2 * weight if side[u] == side[v] else -2 * weight
        state.neighbours_inside[u] += 1 if side[v] else -1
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
