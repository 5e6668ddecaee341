"""Proving that a dense matrix is positive definite: see docs/proofs/eigenvalues.md."""

import math

import numpy as np

from cheeger.core.adjacency import row_of_entries, row_sums
from cheeger.core.errors import InputError
from cheeger.core.rounding import EPSILON, UNDERFLOW
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Csr, Floats

ALWAYS_DENSE = 200
"""Up to so many rows, a dense method is done before a sparse one is set up."""

LARGEST_DENSE = 4500
"""The most rows that are worth their time and memory."""

DENSE_ADVANTAGE = 100
"""n³ over the products that sparse code does while LAPACK factors n rows."""

_PANEL_ROWS = 256


def dense_laplacian(csr: Csr) -> Floats:
    """Return the Laplacian as a dense array."""
    matrix = np.diag(row_sums(csr))
    matrix[row_of_entries(csr), csr.indices] = -csr.weights
    return matrix


def least_eigenvalue_bound(matrix: Floats, run: Run, estimate: float | None = None) -> float:
    """Return a proved lower bound on the least eigenvalue of a dense matrix's symmetric part.

    It is within about n²·ε of the matrix's size. An `estimate` of the eigenvalue saves computing
    one; a wrong estimate can only make the bound looser. A matrix that is not finite gives −∞.
    """
    matrix = np.ascontiguousarray(matrix, np.float64)
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1]:
        raise InputError(f"expected a square matrix, not shape {matrix.shape}")
    n, size = len(matrix), float(np.abs(matrix).sum(axis=1).max(initial=0))
    if n == 0 or not size < 1e300:
        return -math.inf if n else math.inf
    asymmetry = np.abs(matrix - matrix.T).sum(axis=1)
    guessed = estimate is not None and abs(estimate) <= size
    level = float(estimate if guessed and estimate is not None else np.linalg.eigvalsh(matrix)[0])
    spread = float(np.abs(matrix.diagonal() - level).max())
    slack = 2 * margin(n) * spread + 8 * EPSILON * size + asymmetry.max() + 4 * UNDERFLOW
    for growth in (1, 1e3) if guessed else (1, 10, 1e3, 1e6):
        bound = level - growth * float(slack)
        if is_definite(matrix, np.nextafter(bound + asymmetry, np.inf), pacer=Pacer(run)):
            return bound
    return least_eigenvalue_bound(matrix, run) if guessed else -2 * (size + float(asymmetry.max()))


def margin(n: int) -> float:
    """Return the share of the diagonal that covers every rounding error of Cholesky's method."""
    return (n + 2) * (n + 3) * EPSILON


def is_definite(
    matrix: Floats,
    lowered: Floats,
    lift: Floats | None = None,
    pacer: Pacer | None = None,
) -> bool:
    """Prove that ``matrix + lift·liftᵀ − diag(lowered)`` is positive definite, or return False.

    Only the lower triangle is read. The factor is made in panels, so a `pacer` can stop it.
    """
    from scipy.linalg.blas import dgemm, dtrsm
    from scipy.linalg.lapack import dpotrf

    n = len(matrix)
    lift = np.zeros(n) if lift is None else lift
    with np.errstate(invalid="ignore", over="ignore"):
        lowered = lowered + 2 * EPSILON * (np.abs(lowered) + np.abs(lift) * np.abs(lift).sum())
        diagonal = (matrix.diagonal() + lift**2 - lowered) * (1 - margin(n)) - UNDERFLOW
    earlier: list[Floats] = []  # rows of the upper factor, each panel without its diagonal block
    for first in range(0, n, _PANEL_ROWS):
        rows = min(_PANEL_ROWS, n - first)
        panel = np.array(matrix[first:, first : first + rows].T, order="F")
        with np.errstate(invalid="ignore", over="ignore"):
            panel += np.outer(lift[first:], lift[first : first + rows]).T
        np.fill_diagonal(panel, diagonal[first : first + rows])
        for factor in earlier:
            rest = factor[:, first - n :]
            panel = dgemm(
                -1.0, rest[:, :rows], rest, beta=1.0, c=panel, trans_a=True, overwrite_c=True
            )
        corner, status = dpotrf(panel[:, :rows])
        if status != 0 or not (np.isfinite(panel).all() and np.isfinite(corner).all()):
            return False
        if first + rows < n:
            earlier.append(dtrsm(1.0, corner, panel[:, rows:], trans_a=True, overwrite_b=True))
            if pacer is not None:
                pacer.spend(6 * rows * (first + rows) * (n - first) / DENSE_ADVANTAGE)
    return True
