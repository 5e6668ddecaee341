"""The eigenvalues that a user gives, checked against what a regular graph allows."""

from typing import Any

import numpy as np

from cheeger.core.errors import InputError, whole_number
from cheeger.core.types import Floats

_ROUNDED = 0.006  # eigenvalues may have been rounded to two decimals
_MOST_VERTICES = 10**15


def checked_spectrum(eigenvalues: Any, n: Any) -> tuple[Floats, int]:
    """Return the largest adjacency eigenvalues in falling order, and the size.

    The tests are necessary for a regular graph to have these eigenvalues, but not sufficient.
    """
    values, n = _real_numbers(eigenvalues), whole_number(n, "the number of vertices", 2)
    if n > _MOST_VERTICES:
        raise InputError(f"the number of vertices may be at most {_MOST_VERTICES:.0e}")
    if not 2 <= len(values) <= n:
        raise InputError(f"give the largest 2 to {n} eigenvalues, not {len(values)} of them")
    degree = round(values[0])
    if abs(values[0] - degree) > min(1e-5 * degree, _ROUNDED) or not 0 < degree < n:
        fault: str | None = (
            f"the largest is the degree, a whole number from 1 to {n - 1}, not {values[0]:.9g}"
        )
    else:
        values[0] = degree
        fault = _fault(values, n, degree)
    if fault:
        raise InputError(f"no regular graph on {n} vertices has these eigenvalues: {fault}")
    values[1:] = values[1:].clip(*_range(n, degree))
    return values, n


def _real_numbers(given: Any) -> Floats:
    try:
        values = np.asarray(given if hasattr(given, "shape") else list(given))
        if values.ndim != 1 or values.dtype.kind not in "iufcO":
            raise ValueError
        values = values.astype(np.complex128)
    except (TypeError, ValueError, OverflowError):
        raise InputError("the eigenvalues must be a list of numbers") from None
    if not (np.isfinite(values).all() and (np.abs(values.imag) < 1e-6).all()):
        raise InputError("the eigenvalues must be real and finite")
    return -np.sort(-values.real)


def _range(n: int, k: int) -> tuple[int, int]:
    """Bound all but the largest eigenvalue, by the degrees of the graph and its complement."""
    return -min(k, n - k), min(k, n - 2 - k)


def _fault(values: Floats, n: int, k: int) -> str | None:
    """Say why no k-regular graph has these eigenvalues."""
    least, most = _range(n, k)
    if n * k % 2:
        return f"size × degree must be even, and the degree is {k}"
    if values[-1] < least - _ROUNDED or values[1] > most + _ROUNDED:
        return f"at degree {k}, all but the largest lie from {least} to {most}"
    if k < n - 1 and values[1] < -_ROUNDED:
        return "the second is negative only in a complete graph"
    if np.count_nonzero(values > k * (1 - 1e-13)) * (k + 1) > n and n < 10**6:
        return f"the degree appears once for each component, which has at least {k + 1} vertices"
    if not _moments_fit(values, n, least):
        return f"all {n} must sum to 0, and their squares to size × degree, {n * k}"
    if len(values) == n and ((values + _ROUNDED) ** 3).sum() < 0:
        return "their cubes sum to six times the number of triangles, which is not negative"
    return None


def _moments_fit(values: Floats, n: int, least: int) -> bool:
    """Say whether the eigenvalues not given can supply the sum and the squares that are missing."""
    rest, given, most = n - len(values), values[1:], values[-1] + _ROUNDED
    total, squares = -values.sum(), n * values[0] - values @ values
    off_total = _ROUNDED * len(given)
    off_squares = _ROUNDED * (2 * np.abs(given) + _ROUNDED).sum()
    if not rest * least - off_total <= total <= rest * most + off_total:
        return False
    # The squares are least if the rest are equal, and greatest if each is at an end of its range.
    fewest = max(abs(total) - off_total, 0) ** 2 / rest if rest else 0
    widest = (least + most) * total + abs(least + most) * off_total - rest * least * most
    return bool(fewest - off_squares <= squares <= (widest if rest else 0) + off_squares)
