"""The extreme ratios of xᵀL_Hx to xᵀL_Gx, by Lanczos steps that solve only in the sparse H."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np

from cheeger.core.adjacency import to_matrix
from cheeger.core.errors import ConvergenceError
from cheeger.core.rounding import EPSILON
from cheeger.core.types import Floats
from cheeger.linalg.lanes import WIDTH
from cheeger.linalg.solver import LaplacianSolver
from cheeger.sparsifiers.edges import EdgeList
from cheeger.sparsifiers.goal import allow

_LEAST_STEP = 1e-7


class Network:
    """A connected graph in which currents are solved for, as vectors or as panels."""

    def __init__(self, edges: EdgeList, tolerance: float) -> None:
        allow()
        self.edges, self.csr, self._tolerance = edges, edges.csr(), tolerance
        self._solver = LaplacianSolver(self.csr)

    def solve(self, currents: Floats) -> Floats:
        """Return the potentials that the currents into the vertices set up."""
        allow()
        try:
            return self._solver.solve(currents, self._tolerance)
        except ConvergenceError:
            allow()
            raise

    def noise(self, rng: np.random.Generator, panel: bool) -> Floats:
        """Return Gaussian currents whose potentials are white in the norm of the Laplacian."""
        n, low, high, weights = self.edges
        roots = np.sqrt(weights)
        columns: list[Any] = []
        for _ in range(WIDTH if panel else 1):
            allow()
            flows = roots * rng.standard_normal(len(weights))
            columns.append(np.bincount(low, flows, n) - np.bincount(high, flows, n))
        return np.stack(columns, axis=1) if panel else columns[0]

    def norm(self, potentials: Floats) -> Floats:
        """Return the root of the energy of each column."""
        return np.sqrt(np.maximum(_dot(potentials, self.edges.times(potentials)), 0))

    def error(self, currents: Floats, potentials: Floats) -> Floats:
        """Bound the norm of each column's error, by routing its residual to a centre."""
        return self.distances @ abs(currents - self.edges.times(potentials))

    @cached_property
    def distances(self) -> Floats:
        """The root of the resistance of a path from each vertex to one centre."""
        from scipy.sparse.csgraph import dijkstra

        with np.errstate(all="ignore"):
            lengths = to_matrix(self.csr._replace(weights=1 / self.csr.weights))
        return np.sqrt(dijkstra(lengths, indices=[int(self.edges.degrees().argmax())])[0])


def _dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("v...,v...->...", first, second)


class Pencil:
    """Lanczos steps on L_H⁺L_G in the inner product of L_H, from uniformly random starts.

    It has one start, or if `careful` a panel of them, and then tracks its errors for `enclosure`.
    """

    def __init__(
        self, full: EdgeList, sparse: Network, rng: np.random.Generator, careful: bool = False
    ) -> None:
        self._full, self._sparse, self._careful = full, sparse, careful
        self._diagonal: list[Floats] = []
        self._beside: list[Floats] = []
        self._error = 0.0
        currents = sparse.noise(rng, panel=careful)
        start = sparse.solve(currents)
        norm = sparse.norm(start)
        self._previous, self._current = np.zeros_like(start), start / norm
        self._note_error(currents / norm, self._current)

    def advance(self, steps: int) -> None:
        """Take more steps, unless the whole space has been seen."""
        for _ in range(steps):
            last = self._beside[-1] if self._beside else np.ones(())
            if last.max() <= _LEAST_STEP:
                return
            currents = self._full.times(self._current)
            following = self._sparse.solve(currents)
            self._note_error(currents, following)
            self._diagonal.append(_dot(currents, self._current))
            following -= self._diagonal[-1] * self._current + last * self._previous
            following -= following.mean(axis=0)
            self._beside.append(np.maximum(self._sparse.norm(following), _LEAST_STEP))
            self._previous, self._current = self._current, following / self._beside[-1]

    def seen(self) -> tuple[float, float]:
        """Return the least and the greatest ratio seen so far. The true ones lie beyond them."""
        from scipy.linalg import eigvalsh_tridiagonal

        values = np.array([eigvalsh_tridiagonal(a, b[:-1]) for a, b in self._tridiagonals()])
        return 1 / max(values.max(), _LEAST_STEP), 1 / max(values.min(), _LEAST_STEP)

    def enclosure(self, failure: float) -> tuple[float, float]:
        """Return bounds on every ratio. Each fails with probability `failure`, whenever asked."""
        error = self._error + self._rounding * (1 + max(map(np.max, self._diagonal + self._beside)))
        overlap = failure ** (1 / WIDTH) / math.sqrt(self._full.n) - 2 * error
        runs = list(self._tridiagonals())
        greatest = max(_ceiling(a, b, overlap, error) for a, b in runs)
        least = -max(_ceiling(-a, b, overlap, error) for a, b in runs)
        return 1 / greatest, 1 / least if least > 0 else math.inf

    def _tridiagonals(self) -> zip[tuple[Floats, Floats]]:
        rows = (np.reshape(part, (len(part), -1)).T for part in (self._diagonal, self._beside))
        return zip(*rows, strict=True)

    def _note_error(self, currents: Floats, potentials: Floats) -> None:
        if self._careful:
            self._error = float(
                np.max(self._sparse.error(currents, potentials), initial=self._error)
            )

    @cached_property
    def _rounding(self) -> float:
        return step_rounding(self._full, self._sparse)


def step_rounding(full: EdgeList, sparse: Network) -> float:
    """Bound the norm of the rounding errors of one Lanczos step, for vectors of norm 1."""
    with np.errstate(all="ignore"):
        reach = np.square((full.counts() + 16) * (sparse.distances + sparse.distances.mean()))
        return 4 * EPSILON * math.sqrt(reach @ (full.degrees() + sparse.edges.degrees()))


def _ceiling(diagonal: Floats, beside: Floats, overlap: float, error: float) -> float:
    """Return a level above which the start has less than `overlap` along any eigenvector.

    With T the tridiagonal matrix and g = (level - T)⁻¹e₀, that part is at most β·g[-1] + error·Σg.
    """
    from scipy.linalg.lapack import dptsv

    unit = np.eye(len(diagonal) + 1, 1)

    def rules_out(level: float) -> bool:
        # One more row, joined to nothing, lets a single step pass through the same routine.
        *_, g, failed = dptsv(np.append(level - diagonal, 1), np.append(-beside[:-1], 0), unit)
        return not failed and bool(beside[-1] * g[-2, 0] + error * g.sum() < 0.999 * overlap)

    low = float(diagonal.max())
    high = low + 8 * float(abs(diagonal).max() + beside.max())
    if not rules_out(high):
        return math.inf
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (low, middle) if rules_out(middle) else (middle, high)
    return high + 1e-9
