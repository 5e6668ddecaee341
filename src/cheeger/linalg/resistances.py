"""Effective resistances: exact, and sketched by random currents."""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np

from cheeger.core.adjacency import components, to_pairs
from cheeger.core.errors import whole_number
from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.tasks import thread_count
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.linalg.lanczos import FAILURE
from cheeger.linalg.lanes import WIDTH
from cheeger.linalg.solver import LaplacianSolver
from cheeger.linalg.system import System

Pairs: TypeAlias = tuple[Indices, Indices]
"""The first and the second vertex of each pair."""

_LARGEST_DENSE = 6000
_ACCURACY = 1e-9
_BLOCK_ENTRIES = 1 << 24


def exact_resistances(
    csr: Csr, pairs: Pairs | None = None, *, seed: int = 0, threads: int | None = None
) -> Floats:
    """Return the resistance of each pair, or of each edge in the order of `to_pairs`.

    It is infinite between components. The values are good to about nine digits, and are no bounds.
    """
    first, second, resistances, todo = _sort_out(csr, pairs)
    n, solves = len(csr.indptr) - 1, int(np.count_nonzero(todo))
    if solves and n <= _LARGEST_DENSE and n**3 <= 200 * solves * (len(csr.indices) + 4 * n):
        system = System(csr, np.zeros(n))
        inverse = system.grounded_inverse()
        own = inverse.diagonal()
        ends = own[first] + own[second]
        values = ends - inverse[first, second] - inverse[second, first]
        # Where weights differ widely, the inverse is inexact and this difference cancels.
        condition = np.abs(own * system.diagonal).max()
        trusted = todo & (EPSILON * (ends + condition * values) < _ACCURACY * values)
        resistances[trusted] = values[trusted]
        todo &= ~trusted
    solver, left = LaplacianSolver(csr, seed=seed, threads=threads), np.flatnonzero(todo)
    size = _block_size(n, threads)
    for batch in (left[start : start + size] for start in range(0, len(left), size)):
        resistances[batch] = _by_unit_currents(solver, n, first[batch], second[batch])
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
    sums, size = np.zeros(len(first)), _block_size(n, threads)
    for batch in (streams[start : start + size] for start in range(0, columns, size)):
        currents = np.zeros((len(batch), n))
        for random, row in zip(batch, currents, strict=True):
            _inject(low, high, roots, random.standard_normal(len(low)), row)
        _add_squared_gaps(solver.solve(currents.T, tol), first, second, sums)
    return np.where(todo, sums / columns, resistances)


def sketch_factors(columns: int, count: int, failure: float = FAILURE) -> tuple[float, float]:
    """Return (a, b) such that a·estimate ≤ resistance ≤ b·estimate for all of `count` pairs.

    This fails with chance at most `failure`.
    """
    from scipy.special import gammainccinv, gammaincinv

    half, tail = columns / 2, failure / (2 * max(count, 1))
    return half / float(gammainccinv(half, tail)), half / float(gammaincinv(half, tail))


def _sort_out(csr: Csr, pairs: Pairs | None) -> tuple[Indices, Indices, Floats, Mask]:
    """Return the pairs, the resistances that are 0 or infinite, and where the others are."""
    ends = to_pairs(csr)[:2] if pairs is None else pairs
    first, second = (np.ascontiguousarray(end, np.int32) for end in ends)
    component = components(csr)[1]
    joined = component[first] == component[second]
    return first, second, np.where(joined, 0.0, math.inf), joined & (first != second)


def _block_size(n: int, threads: int | None) -> int:
    """Return how many right-hand sides to hold at once."""
    thread_count(threads)
    return WIDTH * max(2, min(32, _BLOCK_ENTRIES // (WIDTH * max(n, 1))))


def _by_unit_currents(solver: LaplacianSolver, n: int, first: Indices, second: Indices) -> Floats:
    currents, column = np.zeros((n, len(first))), np.arange(len(first))
    currents[first, column], currents[second, column] = 1, -1
    potentials = solver.solve(currents, _ACCURACY)
    return potentials[first, column] - potentials[second, column]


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
