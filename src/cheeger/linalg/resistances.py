"""Effective resistances: exact, and sketched by random currents."""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np

from cheeger.core.adjacency import components, from_pairs, to_pairs
from cheeger.core.errors import whole_number
from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer
from cheeger.core.tasks import run_tasks
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.linalg.lanes import WIDTH
from cheeger.linalg.ordering import minimum_degree
from cheeger.linalg.selected_inversion import selected_inverse
from cheeger.linalg.solver import LaplacianSolver
from cheeger.linalg.system import System

Pairs: TypeAlias = tuple[Indices, Indices]
"""The first and the second vertex of each pair."""

_LARGEST_DENSE = 4000
_ACCURACY = 1e-9
_BLOCK_ENTRIES = 1 << 24

# In about nanoseconds: for each entry of the graph, a solve and an ordering; for each product that
# a sparse factor takes, factoring and inverting. A dense inverse takes n³ over its advantage.
_SOLVE_COST, _ORDERING_COST, _INVERSION_COST, _DENSE_ADVANTAGE = 30, 300, 3, 12


def exact_resistances(
    csr: Csr, pairs: Pairs | None = None, *, seed: int = 0, threads: int | None = None
) -> Floats:
    """Return the resistance of each pair, or of each edge in the order of `to_pairs`.

    It is infinite between components. The values are good to about nine digits, and are no bounds.
    """
    first, second, resistances, todo = _sort_out(csr, pairs)
    n, left = len(csr.indptr) - 1, np.flatnonzero(todo)
    system, solver = System(csr, np.zeros(n)), LaplacianSolver(csr, seed=seed, threads=threads)
    if len(left) and (inverse := _inverse(system, solver, first[left], second[left])):
        own, shared = inverse
        ends = own[first[left]] + own[second[left]]
        values = ends - 2 * shared
        # Where weights differ widely, the inverse is inexact and this difference cancels.
        condition = np.abs(own * system.diagonal).max()
        trusted = EPSILON * (ends + condition * values) < _ACCURACY * values
        resistances[left[trusted]], left = values[trusted], left[~trusted]
    for batch in _batches(len(left), n):
        chosen, column = left[batch], np.arange(len(left[batch]))
        currents = np.zeros((n, len(chosen)))
        currents[first[chosen], column], currents[second[chosen], column] = 1, -1
        potentials = solver.solve(currents, _ACCURACY)
        resistances[chosen] = potentials[first[chosen], column] - potentials[second[chosen], column]
    return resistances


def sketched_resistances(
    csr: Csr,
    pairs: Pairs | None = None,
    columns: int = 128,
    *,
    tol: float = 1e-6,
    seed: int | None = 0,
    threads: int | None = None,
) -> Floats:
    """Estimate the resistance of each pair, or of each edge, from `columns` solves.

    Apart from the solves' error `tol`, each estimate is the true value times χ²/columns, with
    `columns` degrees of freedom. `sketch_factors` bounds that ratio; for a `probable` guarantee
    pass ``seed=None``, which draws fresh random numbers.

    References
    ----------
    D. Spielman and N. Srivastava, Graph sparsification by effective resistances, STOC 2008.
    """
    first, second, resistances, todo = _sort_out(csr, pairs)
    n, (low, high, weights) = len(csr.indptr) - 1, to_pairs(csr)
    solver, roots = LaplacianSolver(csr, seed=seed or 0, threads=threads), np.sqrt(weights)
    streams = np.random.default_rng(seed).spawn(whole_number(columns, "columns", least=1))

    def random_currents(random: np.random.Generator) -> Floats:
        currents = np.zeros(n)
        _inject(low, high, roots, random.standard_normal(len(low)), currents)
        return currents

    sums = np.zeros(len(first))
    for batch in _batches(columns, n):
        currents = np.array(run_tasks(random_currents, streams[batch], threads))
        _add_squared_gaps(solver.solve(currents.T, tol), first, second, sums)
    return np.where(todo, sums / columns, resistances)


def _sort_out(csr: Csr, pairs: Pairs | None) -> tuple[Indices, Indices, Floats, Mask]:
    """Return the pairs, the resistances that are 0 or infinite, and where the others are."""
    ends = to_pairs(csr)[:2] if pairs is None else pairs
    first, second = (np.ascontiguousarray(end, np.int32) for end in ends)
    component = components(csr)[1]
    joined = component[first] == component[second]
    return first, second, np.where(joined, 0.0, math.inf), joined & (first != second)


def _batches(columns: int, n: int) -> list[slice]:
    """Split right-hand sides into blocks that are small enough to hold."""
    size = WIDTH * max(2, min(32, _BLOCK_ENTRIES // (WIDTH * max(n, 1))))
    return [slice(start, start + size) for start in range(0, columns, size)]


def _inverse(
    system: System, solver: LaplacianSolver, first: Indices, second: Indices
) -> tuple[Floats, Floats] | None:
    """Return the diagonal of a generalised inverse and its entry at each pair, the cheapest way.

    Return None if one solve for each pair is cheaper still.
    """
    n, vertices = system.n, np.union1d(first, second)
    solving = _SOLVE_COST * system.work * min(len(first), len(vertices))
    inverting = n**3 / _DENSE_ADVANTAGE if n <= _LARGEST_DENSE else math.inf
    if min(solving, inverting) > _ORDERING_COST * system.work:
        pattern, pacer = _with_pairs(system.csr, first, second), Pacer()
        if ordering := minimum_degree(pattern, min(solving, inverting) / _INVERSION_COST, pacer):
            return selected_inverse(
                pattern, system.grounded_diagonal(), ordering, first, second, pacer.run
            )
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


@kernel
def _inject(low: Indices, high: Indices, roots: Floats, noise: Floats, currents: Floats) -> None:
    for edge in range(len(low)):
        currents[low[edge]] += roots[edge] * noise[edge]
        currents[high[edge]] -= roots[edge] * noise[edge]


@vector_kernel
def _add_squared_gaps(potentials: Floats, first: Indices, second: Indices, sums: Floats) -> None:
    for pair in range(len(sums)):
        u, v, total = first[pair], second[pair], 0.0
        for column in range(potentials.shape[1]):
            gap = potentials[u, column] - potentials[v, column]
            total += gap * gap
        sums[pair] += total
