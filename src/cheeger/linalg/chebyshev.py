"""Subspace iteration on one panel, filtered by Chebyshev polynomials.

A step costs little more than a product with L, and needs no factor. The columns beyond the wanted
ones only widen the gap that sets the rate, so it is quick where a few eigenvalues lie well below
the rest, however close to each other: on a graph with a few clusters. Each column is filtered by
a polynomial in D⁻¹(L − λM), at its own Ritz value, so hubs do not slow it. Davidson's method checks
its work.

References
----------
Y. Zhou, Y. Saad, M. Tiago and J. Chelikowsky, Self-consistent-field calculations using
Chebyshev-filtered subspace iteration, Journal of Computational Physics 219 (2006).
"""

import math

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer
from cheeger.core.types import Floats
from cheeger.linalg import panels
from cheeger.linalg.panels import load, store
from cheeger.linalg.system import System, reciprocal

MOST_WANTED = panels.WIDTH - 2
"""The most eigenvectors that leave enough spare columns."""

_DEGREE = 12  # a higher one spares Rayleigh–Ritz steps, and lets the columns fall together

# The first Ritz values all lie close together, so the gap starts wide and narrows by degrees.
_FIRST_GAP, _WIDEST_GAP, _NARROWING = 0.25, 0.5, 4

_SETTLING = 0.05  # an error: below it, a round that falls far short shows too wide a gap
_DEPENDENT = 1e-14  # a squared sine


def filter_subspace(
    system: System, masses: Floats, best: Floats, tol: float, patience: int, pacer: Pacer
) -> tuple[Floats, bool]:
    """Keep the least Ritz vectors in the rows of `best`, and return those once within `tol`.

    It gives up when it foresees over `patience` more steps, or has taken twice as many. Then it
    returns the spare vectors too, and False.
    """
    count = len(best)
    shares, degrees, inverse = system.shares(masses), system.diagonal, reciprocal(system.diagonal)
    rows = (system.run.random(1).random((panels.WIDTH, system.n)) - 0.5) * np.sqrt(inverse)
    image, shifts = panels.to_panel(rows.T), np.zeros(panels.WIDTH)
    gap, promised, steps, degree = _FIRST_GAP, np.inf, 0, _DEGREE
    while steps < 2 * patience:
        x = _filtered(system, masses, panels.to_panel(rows.T), shifts, gap, degree, pacer)
        steps += degree
        system.centre(x, shares)
        system.multiply(x, image)
        if (ritz := _ritz(x.T @ image, x.T @ (masses[:, None] * x))) is None:
            break
        values, mix = ritz
        rows, shifts = mix.T @ x.T, np.minimum(values, values[count - 1])
        residuals = mix[:, :count].T @ image.T - values[:count, None] * masses * rows[:count]
        sizes = rows**2 @ degrees
        error = (np.sqrt(residuals**2 @ inverse * sizes[:count]) / values[:count]).max()
        if not (np.isfinite(error) and values[0] > 0):
            break
        best[:] = rows[:count]
        if error <= tol:
            return best, True
        if promised < error < _SETTLING:
            break
        # Each spare column estimates the gap, but one on a few light vertices puts it far too wide.
        estimates = np.sort(((values - shifts) / sizes)[count:])
        estimate = np.clip(estimates[(len(estimates) - 1) // 2], EPSILON, _WIDEST_GAP)
        gap, fall = max(estimate, gap / _NARROWING), math.log(2 * error / tol)
        if steps > _DEGREE and fall > patience * _rate(estimate):
            break
        degree = min(_DEGREE, math.ceil(fall / _rate(gap)))
        promised = error / math.cosh(degree * _rate(gap)) ** (1 / 3)
    return rows, False


def _rate(gap: float) -> float:
    """Return by how much each step lowers the logarithm of the error, in the long run."""
    return 2 * math.atanh(math.sqrt(gap / 2))


def _filtered(
    system: System, masses: Floats, x: Floats, shifts: Floats, gap: float, degree: int, pacer: Pacer
) -> Floats:
    """Apply the polynomial in D⁻¹(L − shift·M) that is 1 at 0 and least from `gap` to 2.

    D is raised to shift·M where that is more, which keeps the eigenvalues above −1.
    """
    inverse = reciprocal(np.maximum(system.diagonal, shifts[-1] * masses)) / (1 + gap / 2)
    image, earlier, weight = panels.empty_like(x), panels.to_panel(x), 1.0
    for step in range(degree):
        system.multiply(x, image)
        _recur(x, image, earlier, inverse, masses, shifts[None], weight)
        x, earlier = earlier, x
        weight = 1 / (1 - ((2 - gap) / (2 + gap)) ** 2 * (weight / 4 if step else 1 / 2))
        pacer.spend(4 * system.work)
    return x


def _ritz(energy: Floats, mass: Floats) -> tuple[Floats, Floats] | None:
    """Return rising Ritz values and their coefficients, unless the columns are dependent."""
    scale = mass.diagonal() ** -0.5
    if not np.isfinite(energy * scale * scale[:, None]).all():
        return None
    spread, axes = np.linalg.eigh(mass * scale * scale[:, None])
    if not spread[0] > _DEPENDENT:
        return None
    frame = scale[:, None] * axes / np.sqrt(spread)
    values, mix = np.linalg.eigh(frame.T @ energy @ frame)
    return values, frame @ mix


@kernel
def _recur(
    x: Floats,
    image: Floats,
    earlier: Floats,
    inverse: Floats,
    masses: Floats,
    shifts: Floats,
    weight: float,
) -> None:
    """Overwrite the iterate before `x` with the one after it, given the `image` Lx."""
    shift = load(shifts, 0)
    for v in range(len(x)):
        residual = load(image, v) - load(masses, v) * (shift * load(x, v))
        relaxed = load(x, v) - load(inverse, v) * residual
        store(earlier, v, weight * relaxed + (1 - weight) * load(earlier, v))
