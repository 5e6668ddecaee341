"""Proving that a dense matrix is positive definite: see docs/proofs/eigenvalues.md."""

import numpy as np

from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer
from cheeger.core.types import Floats

UNDERFLOW = 1e-290
"""More than underflow can add to the error of a factorisation."""

LARGEST_DENSE = 4500
"""The most rows that are worth their time and memory."""

DENSE_ADVANTAGE = 100
"""n³ over the products that sparse code does while LAPACK factors n rows."""

_PANEL_ROWS = 256


def margin(n: int) -> float:
    """Return the share of the diagonal that covers every rounding error of Cholesky's method."""
    return (n + 2) * (n + 3) * EPSILON


def is_definite(
    matrix: Floats, lowered: Floats, lift: Floats | None = None, pacer: Pacer | None = None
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
