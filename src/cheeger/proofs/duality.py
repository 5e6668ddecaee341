"""Weak duality: any vector of duals bounds a linear program, once rounding is allowed for."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cheeger.core.rounding import EPSILON, UNDERFLOW
from cheeger.core.types import Floats


def checked_dual_bound(
    cost: Floats,
    matrix: Any,
    row_lower: ArrayLike,
    row_upper: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    duals: Floats,
) -> float:
    """Return a proved lower bound on costᵀx, from any vector of duals.

    It holds for every x with ``row_lower <= matrix @ x <= row_upper`` and ``lower <= x <= upper``,
    taking these floats as exact. The box must be finite, or the bound is −∞.

    References
    ----------
    A. Neumaier and O. Shcherbina, Safe bounds in linear and mixed-integer linear programming,
    Mathematical Programming 99 (2004).
    """
    from scipy.sparse import csr_array

    rows = csr_array(matrix, dtype=np.float64)
    count, n = rows.shape
    duals, low, high = filled(duals, count), filled(lower, n), filled(upper, n)
    limits = np.where(duals > 0, filled(row_lower, count), filled(row_upper, count))
    usable = np.isfinite(limits) & np.isfinite(duals)
    duals, limits = np.where(usable, duals, 0), np.where(usable, limits, 0)
    with np.errstate(all="ignore"):
        reduced = cost - rows.T @ duals
        terms = np.concatenate([duals * limits, np.minimum(reduced * low, reduced * high)])
        sizes = np.abs(cost) + abs(rows).T @ np.abs(duals) + UNDERFLOW
        roundings = np.bincount(rows.indices, minlength=n) + 2
        error = (roundings * sizes) @ np.maximum(np.abs(low), np.abs(high))
        error += 3 * np.abs(terms).sum()
    if not error < 1e300:
        return -math.inf
    return math.fsum(terms.tolist()) - (EPSILON * float(error) + UNDERFLOW)


def filled(values: ArrayLike, count: int) -> Floats:
    """Return a fresh array of `count` floats, from so many or from one."""
    return np.broadcast_to(np.asarray(values, np.float64), count).copy()
