"""Effective resistances: exact, and sketched by random currents."""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np

from cheeger.core.adjacency import from_pairs, to_pairs
from cheeger.core.edges import EdgeList
from cheeger.core.errors import out_of_reach
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.linalg.laplacian import magnified
from cheeger.linalg.minimum_degree import minimum_degree
from cheeger.linalg.panels import WIDTH
from cheeger.linalg.selected_inversion import selected_inverse
from cheeger.linalg.solver import LaplacianSolver
from cheeger.linalg.system import System
from cheeger.proofs.definite import LARGEST_DENSE
from cheeger.proofs.random_currents import mean_squared_gaps, random_currents

_Ends: TypeAlias = tuple[Indices, Indices]
"""The first and the second vertex of each pair."""

_ACCURACY = 1e-9
_NOTICED = 10  # a solve finds, well enough, what would leave so many times its residual
_BLOCK_ENTRIES = 1 << 24

# In products of a sparse factor: what a solve and an ordering cost for each entry of the graph, and
# what a dense inverse costs for each unit of n³.
_SOLVE_COST, _ORDERING_COST, _DENSE_COST = 10, 100, 1 / 36


@np.errstate(all="ignore")
def exact_resistances(csr: Csr, pairs: _Ends | None = None, *, run: Run) -> Floats:
    """Return the resistance of each pair, or of each edge in the order of `to_pairs`.

    It is infinite between components. The values are good to about nine digits, and are no bounds.
    """
    csr, unit = magnified(csr)
    solver = LaplacianSolver(csr, run=run)
    first, second, resistances, todo = _sort_out(system := solver.system, pairs)
    n, left = system.n, np.flatnonzero(todo)
    if len(left) and (inverse := _inverse(solver, first[left], second[left])):
        own, shared = inverse
        ends = own[first[left]] + own[second[left]]
        values = ends - 2 * shared
        # Where weights differ widely, the inverse is inexact and this difference cancels.
        condition = np.abs(own * system.diagonal).max()
        trusted = EPSILON * (np.abs(ends) + condition * np.abs(values)) < _ACCURACY * values
        resistances[left[trusted]], left = values[trusted], left[~trusted]
    for batch in _batches(len(left), n):
        chosen, column = left[batch], np.arange(len(left[batch]))
        currents = np.zeros((n, len(chosen)))
        currents[first[chosen], column], currents[second[chosen], column] = 1, -1
        potentials = solver.solve(currents, _ACCURACY)
        resistances[chosen] = potentials[first[chosen], column] - potentials[second[chosen], column]
        if not (
            EPSILON * np.abs(potentials).max(axis=0) < 100 * _ACCURACY * resistances[chosen]
        ).all():
            raise out_of_reach("resistances", _ACCURACY)  # that difference cancelled too
    return resistances / unit


@np.errstate(all="ignore")
def sketched_resistances(
    csr: Csr,
    pairs: _Ends | None = None,
    columns: int = 128,
    *,
    tol: float = 1e-6,
    run: Run,
) -> Floats:
    """Estimate the resistance of each pair, or of each edge, from `columns` solves.

    Apart from the solves' error `tol`, each estimate is the true value times χ²/columns, with
    `columns` degrees of freedom. `sketch_factors` bounds that ratio.
    """
    n, (csr, unit) = len(csr.indptr) - 1, magnified(csr)
    low, high, weights = to_pairs(csr)
    solver, roots, random = LaplacianSolver(csr, run=run), np.sqrt(weights), run.random()
    first, second, resistances, todo = _sort_out(solver.system, pairs)
    sums, tol = np.zeros(len(first)), _fine_enough(csr, tol)
    for batch in _batches(columns, n):
        width = len(range(columns)[batch])
        potentials = solver.solve(random_currents(n, low, high, roots, width, random, run), tol)
        sums += width * mean_squared_gaps(potentials, first, second)
    return np.where(todo, sums / columns / unit, resistances)


def _fine_enough(csr: Csr, tol: float) -> float:
    """Tighten `tol` until a solve cannot overlook the random current across the weakest cut.

    The currents have a norm of about the root of all the degrees. Overlooking one across a cut of
    weight w leaves a residual of at least √(w/n).
    """
    if len(csr.weights) == 0:
        return tol
    whole, weakest = _NOTICED**2 * (len(csr.indptr) - 1) * csr.weights.sum(), csr.weights.min()
    if weakest < min(tol**2 * whole, csr.weights.max()):
        # Every cut has an edge as heavy as the lightest in a heaviest spanning forest.
        edges = (edges := EdgeList.of(csr)).only(np.argsort(-edges.weights))
        weakest = edges.weights[edges.forest()].min()
    if (needed := math.sqrt(weakest / whole)) < EPSILON:
        raise out_of_reach("sketch", tol)
    return min(tol, needed)


def _sort_out(system: System, pairs: _Ends | None) -> tuple[Indices, Indices, Floats, Mask]:
    """Return the pairs, the resistances that are 0 or infinite, and where the others are."""
    ends = to_pairs(system.csr)[:2] if pairs is None else pairs
    first, second = (np.ascontiguousarray(end, np.int32) for end in ends)
    joined = system.component[first] == system.component[second]
    return first, second, np.where(joined, 0.0, math.inf), joined & (first != second)


def _batches(columns: int, n: int) -> list[slice]:
    """Split right-hand sides into blocks that are small enough to hold."""
    size = WIDTH * max(2, min(32, _BLOCK_ENTRIES // (WIDTH * max(n, 1))))
    return [slice(start, start + size) for start in range(0, columns, size)]


def _inverse(
    solver: LaplacianSolver, first: Indices, second: Indices
) -> tuple[Floats, Floats] | None:
    """Return the diagonal of a generalised inverse and its entry at each pair, the cheapest way.

    Return None if one solve for each pair is cheaper still.
    """
    system, n, vertices = solver.system, solver.system.n, np.union1d(first, second)
    solving = _SOLVE_COST * system.work * min(len(first), len(vertices))
    inverting = _DENSE_COST * n**3 if n <= LARGEST_DENSE else math.inf
    if min(solving, inverting) > _ORDERING_COST * system.work:
        pattern, run = _with_pairs(system.csr, first, second), system.run
        if order := minimum_degree(pattern, min(solving, inverting), run):
            return selected_inverse(pattern, system.grounded_diagonal(), order, first, second, run)
    if inverting < solving:
        inverse = system.grounded_inverse()
        return inverse.diagonal(), (inverse[first, second] + inverse[second, first]) / 2
    if len(first) < 2 * len(vertices):
        return None
    own, shared, column_of = np.zeros(n), np.zeros(len(first)), np.full(n, -1)
    for batch in _batches(len(vertices), n):
        chosen, column = vertices[batch], np.arange(len(vertices[batch]))
        currents = np.zeros((n, len(chosen)))
        currents[chosen, column], column_of[chosen] = 1, column
        potentials = solver.solve(currents, _ACCURACY / 1000)
        own[chosen] = potentials[chosen, column]
        for source, other in ((first, second), (second, first)):
            here = column_of[source] >= 0
            shared[here] += potentials[other[here], column_of[source[here]]] / 2
        column_of[chosen] = -1
    return own, shared


def _with_pairs(csr: Csr, first: Indices, second: Indices) -> Csr:
    """Add each pair that is no edge as an edge of weight 0."""
    n, (low, high, weights) = len(csr.indptr) - 1, to_pairs(csr)
    low = np.concatenate([low, np.minimum(first, second)])
    high = np.concatenate([high, np.maximum(first, second)])
    kept = np.unique(low.astype(np.int64) * n + high, return_index=True)[1]
    return from_pairs(n, low[kept], high[kept], np.append(weights, np.zeros(len(first)))[kept])
