"""Fault costs from a matrix that is at least the inverse of M: see docs/proofs/sparsifiers.md."""

from __future__ import annotations

import math

import numpy as np

from cheeger.core.edges import EdgeList
from cheeger.core.kernel import tiered_kernel, vector_kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Floats, Integers
from cheeger.proofs.definite import margin
from cheeger.proofs.faults import FaultCosts

_WORST_CONDITION = 1e9  # below it, rounding moves the cost of a set of edges by less than 1e-6
_LEAST_DEGREE = 1e-100  # above it, underflow is lost in the margins
_SMALLEST_BLOCK = 128
_ROWS_AT_ONCE = 512  # more are quicker, and fewer look at the time more often


def grounded_factor(signed: EdgeList, run: Run) -> tuple[Floats, Floats] | None:
    """Prove that a signed Laplacian is semidefinite, by a factor C and the degrees D, or fail.

    This is `is_definite` in one call and in place. With its panels `verify` takes 50% longer.
    """
    from scipy.linalg.lapack import dpotrf

    run.require_time()
    scale = signed.weighing(abs(signed.weights)).degrees()
    if not (scale.min() > _LEAST_DEGREE and scale.max() < 1 / _LEAST_DEGREE):
        return None
    # Weight on one diagonal entry removes the constant null vector, and changes no resistance.
    diagonal, ground = signed.degrees(), scale.argmax()
    diagonal[ground] += scale[ground]
    scale[ground] *= 2
    matrix = np.diag(diagonal - margin(signed.n) * scale)
    _subtract_above(signed, matrix)
    factor, failed = dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
    return None if failed or not np.isfinite(factor.diagonal()).all() else (factor, scale)


def dense_costs(signed: EdgeList, run: Run, most: float = _WORST_CONDITION) -> DenseCosts | None:
    """Return the costs, unless M fails or its condition, the trace of DM⁻¹, may be above `most`."""
    from scipy.linalg.lapack import dlauum

    if (factored := grounded_factor(signed, run)) is None:
        return None
    n, (root, scale) = signed.n, factored
    _invert_lower(root, run)
    inverse = dlauum(root, lower=True, overwrite_c=True)[0].T
    np.fill_diagonal(inverse, inverse.diagonal() * (1 + margin(n)))
    if not (condition := inverse.diagonal() @ scale) <= min(most, _WORST_CONDITION):
        return None
    residual = (n + 2) * EPSILON * math.sqrt(n * condition)
    _mirror(inverse, 1 / (1 - residual) ** 2)
    return DenseCosts(signed, inverse)


def _invert_lower(factor: Floats, run: Run) -> None:
    """Overwrite a lower triangle C with the Y that substitution finds for YC = I.

    The proof needs a small residual on this side, which a library's inverse does not promise.
    """
    from scipy.linalg.blas import dtrmm, dtrsm

    run.require_time()
    n, half = len(factor), len(factor) // 2
    if n <= _SMALLEST_BLOCK:
        factor[:] = dtrsm(1.0, factor, np.eye(n), side=1, lower=True)
        return
    _invert_lower(factor[half:, half:], run)
    below = dtrmm(-1.0, factor[half:, half:], factor[half:, :half], lower=True)
    factor[half:, :half] = dtrsm(
        1.0, factor[:half, :half], below, side=1, lower=True, overwrite_b=True
    )
    _invert_lower(factor[:half, :half], run)


class DenseCosts(FaultCosts):
    """The costs that follow from an `inverse` Z ⪰ M⁻¹."""

    def __init__(self, difference: EdgeList, inverse: Floats) -> None:
        super().__init__(difference)
        self._inverse = inverse

    def of_edges(self) -> Floats:
        """Return each edge's load times its resistance in M."""
        return _times_resistances(self.loads, self._inverse, self._inverse.diagonal().copy())

    def of_vertices(self, run: Run) -> Floats:
        """Split Z into a diagonal, which counts by its largest term, and a rest, by its norm."""
        from scipy.linalg.blas import dgemm  # the threads of NumPy's would fight with SciPy's

        n, rest, whole = self.loads.n, self._inverse.copy(), self._inverse.diagonal()
        loads, squares = np.zeros((n, n)), np.empty(n)
        _subtract_above(self.loads.weighing(-self.loads.weights), loads)
        _mirror(loads, 1.0)
        total = np.maximum(loads.sum(axis=1), _LEAST_DEGREE)
        local = np.clip(whole - np.einsum("ij,ij->i", loads, rest) / total, 0, whole)
        np.fill_diagonal(rest, whole - local)
        squared = np.square(rest)
        for first in range(0, n, _ROWS_AT_ONCE):
            run.require_time()
            own = loads[rows := slice(first, first + _ROWS_AT_ONCE)]
            potentials = dgemm(1.0, rest.T, own.T).T
            squares[rows] = np.einsum("ij,ij->i", dgemm(1.0, squared.T, own.T).T, own)
            squares[rows] -= 2 * np.einsum("ij,ij,ij->i", potentials, potentials, own) / total[rows]
            squares[rows] += np.square(np.einsum("ij,ij->i", potentials, own) / total[rows])
        rounding = 16 * (n + 4) * EPSILON * np.square(np.einsum("ij,j->i", loads, whole))
        loads *= local
        return loads.max(axis=1) + np.sqrt(np.maximum(squares, 0) + rounding)

    def of_set(self, lost: Integers, known: int, cost: float) -> float:
        """Return the Frobenius norm of the lost loads against M: far below the sum of the costs."""
        return math.sqrt(cost**2 + _overlaps(self.loads.only(lost), known, self._inverse))


@tiered_kernel()
def _subtract_above(edges: EdgeList, matrix: Floats) -> None:
    for edge in range(len(edges.weights)):
        matrix[edges.low[edge], edges.high[edge]] = -edges.weights[edge]


@tiered_kernel()
def _mirror(matrix: Floats, factor: float) -> None:
    """Scale the upper triangle and copy it to the lower, a few rows at a time to stay in cache."""
    for first in range(0, len(matrix), 16):
        for v in range(first, len(matrix)):
            for u in range(first, min(first + 16, v + 1)):
                matrix[u, v] = matrix[v, u] = matrix[u, v] * factor


@tiered_kernel()
def _times_resistances(loads: EdgeList, inverse: Floats, diagonal: Floats) -> Floats:
    costs = loads.weights.copy()
    for edge in range(len(costs)):
        u, v = loads.low[edge], loads.high[edge]
        costs[edge] *= diagonal[u] + diagonal[v] - 2 * inverse[u, v]
    return costs


@vector_kernel
def _overlaps(lost: EdgeList, known: int, inverse: Floats) -> float:
    """Add up the squares of the entries that the edges from `known` on add to their Gram matrix."""
    total = 0.0
    for edge in range(known, len(lost.weights)):
        near, far = inverse[lost.low[edge]], inverse[lost.high[edge]]
        for other in range(edge + 1):
            u, v = lost.low[other], lost.high[other]
            overlap = near[u] - far[u] - near[v] + far[v]
            times = 1.0 if other == edge else 2.0
            total += times * (lost.weights[edge] * overlap) * (lost.weights[other] * overlap)
    return total
