"""Proofs for a piece that is small enough to factor. See docs/proofs/sparsifiers.md."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.types import Floats, Integers
from cheeger.sparsifiers.edges import EdgeList
from cheeger.sparsifiers.gauge import Gauge
from cheeger.sparsifiers.goal import allow

MAX_VERTICES = 3000
_OPERATIONS_A_SECOND = 5e10  # of dense linear algebra: decides only whether a step still fits
_WORST_CONDITION = 1e9  # below it, rounding moves a cost by less than 1e-5
_LEAST_DEGREE = 1e-100  # above it, underflow is lost in the margins
_INFLATION = 1.0001
_SMALLEST_BLOCK = 128


def dense_gauge(signed: EdgeList) -> DenseGauge | None:
    """Prove that a Laplacian of signed weights is positive semidefinite, or return None."""
    from scipy.linalg.lapack import dpotrf

    n = signed.n
    allow(n**3 / 2 / _OPERATIONS_A_SECOND)
    scale = signed.weighing(abs(signed.weights)).degrees()
    if not (scale.min() > _LEAST_DEGREE and scale.max() < 1 / _LEAST_DEGREE):
        return None
    # Weight on one diagonal entry removes the constant null vector, and changes no resistance.
    diagonal, ground = signed.degrees(), scale.argmax()
    diagonal[ground] += scale[ground]
    scale[ground] *= 2
    matrix = np.zeros((n, n))
    _fill(signed, -1.0, False, matrix)
    np.fill_diagonal(matrix, diagonal - _margin(n) * scale)
    factor, failed = dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
    if failed or not np.isfinite(factor.diagonal()).all():
        return None
    return DenseGauge(signed.weighing(np.maximum(signed.weights, 0)), factor, scale)


def _margin(n: int) -> float:
    """Return the share of a diagonal that outweighs the rounding of an n by n factorisation."""
    return (n + 4) ** 2 * EPSILON


def _invert_lower(factor: Floats) -> None:
    """Overwrite a lower triangle C with the Y that substitution finds for YC = I.

    The proof needs a small residual on this side, which a library's inverse does not promise.
    """
    from scipy.linalg.blas import dtrmm, dtrsm

    n, half = len(factor), len(factor) // 2
    if n <= _SMALLEST_BLOCK:
        factor[:] = dtrsm(1.0, factor, np.eye(n), side=1, lower=True)
        return
    _invert_lower(factor[half:, half:])
    below = dtrmm(-1.0, factor[half:, half:], factor[half:, :half], lower=True)
    factor[half:, :half] = dtrsm(
        1.0, factor[:half, :half], below, side=1, lower=True, overwrite_b=True
    )
    _invert_lower(factor[:half, :half])


def _product(left: Floats, right: Floats) -> Floats:
    """Multiply with SciPy's BLAS. The threads of NumPy's would fight with it for the cores."""
    from scipy.linalg.blas import dgemm

    return dgemm(1.0, right.T, left.T).T


class DenseGauge(Gauge):
    """Prices faults with a matrix that is at least the inverse of M."""

    def __init__(self, loads: EdgeList, factor: Floats, scale: Floats) -> None:
        self.loads, self._factor, self._scale = loads, factor, scale

    @cached_property
    def _inverse(self) -> Floats:
        from scipy.linalg.lapack import dlauum

        n = self.loads.n
        allow(n**3 / _OPERATIONS_A_SECOND)
        root = self._factor
        del self._factor
        _invert_lower(root)
        inverse = dlauum(root, lower=True, overwrite_c=True)[0].T
        _mirror(inverse, _INFLATION, 1 + _margin(n))
        return inverse

    @cached_property
    def condition(self) -> float:
        """The trace of the inverse of M scaled by its degrees, which magnifies rounding error."""
        return float(self._inverse.diagonal() @ self._scale)

    def edge_costs(self) -> Floats:
        """Return each edge's load times its resistance in M."""
        costs = np.full(self.loads.size, np.inf)
        if self.condition <= _WORST_CONDITION:
            _price_edges(self.loads, self._inverse, costs)
        return costs

    def vertex_costs(self) -> Floats:
        """Return a bound on the share of M in the variance that each vertex's loads weigh.

        The inverse is split into a diagonal, which counts by its largest term alone, and a rest,
        which counts by its Frobenius norm.
        """
        n = self.loads.n
        if not self.condition <= _WORST_CONDITION:
            return np.full(n, np.inf)
        allow(4 * n**3 / _OPERATIONS_A_SECOND)
        loads, rest = np.zeros((n, n)), self._inverse.copy()
        _fill(self.loads, 1.0, True, loads)
        total, whole = np.maximum(loads.sum(axis=1), _LEAST_DEGREE), self._inverse.diagonal()
        local = np.clip(whole - np.einsum("ij,ij->i", loads, rest) / total, 0, whole)
        np.fill_diagonal(rest, whole - local)
        potentials = _product(loads, rest)
        squares = np.einsum("ij,ij->i", _product(loads, np.square(rest, out=rest)), loads)
        squares -= 2 * np.einsum("ij,ij,ij->i", potentials, potentials, loads) / total
        squares += np.square(np.einsum("ij,ij->i", potentials, loads) / total)
        rounding = 16 * (n + 4) * EPSILON * np.square(np.einsum("ij,j->i", loads, whole))
        loads *= local
        return loads.max(axis=1) + np.sqrt(np.maximum(squares, 0) + rounding)

    def joint_cost(self, lost: Integers, known: int, cost: float) -> float:
        """Return the Frobenius norm of the lost loads against M: far below the sum of the costs."""
        if not self.condition <= _WORST_CONDITION:
            return math.inf
        return math.sqrt(cost**2 + _overlaps(self.loads.only(lost), known, self._inverse))


@kernel
def _fill(edges: EdgeList, sign: float, both: bool, matrix: Floats) -> None:
    for edge in range(len(edges.weights)):
        matrix[edges.low[edge], edges.high[edge]] = sign * edges.weights[edge]
        if both:
            matrix[edges.high[edge], edges.low[edge]] = sign * edges.weights[edge]


@kernel
def _mirror(matrix: Floats, factor: float, diagonal_factor: float) -> None:
    """Scale the upper triangle and copy it to the lower, a few rows at a time to stay in cache."""
    n = len(matrix)
    for first in range(0, n, 16):
        for v in range(first, n):
            for u in range(first, min(first + 16, v + 1)):
                entry = matrix[u, v] * (factor * diagonal_factor if u == v else factor)
                matrix[u, v] = matrix[v, u] = entry


@kernel
def _price_edges(loads: EdgeList, inverse: Floats, costs: Floats) -> None:
    diagonal = np.empty(loads.n)
    for v in range(loads.n):
        diagonal[v] = inverse[v, v]
    for edge in range(len(costs)):
        u, v = loads.low[edge], loads.high[edge]
        costs[edge] = loads.weights[edge] * (diagonal[u] + diagonal[v] - 2 * inverse[u, v])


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
            total += times * lost.weights[edge] * lost.weights[other] * overlap * overlap
    return total
