"""An upper bound on the largest eigenvalue of an operator, from Lanczos at a random start.

The bound fails only if the start is nearly orthogonal to the top eigenvector. It needs no
orthogonality among the Lanczos vectors, so it holds in floating point: see the proof in
docs/proofs/eigenvalues.md.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from cheeger.core.errors import OutOfTimeError
from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer, Run
from cheeger.core.tasks import run_tasks
from cheeger.core.types import Floats

FAILURE = 1e-10
"""The chance that one call is wrong. A result may rest on up to nine calls."""

_STARTS = 2
_STEPS_BETWEEN_TESTS = 8


def probable_largest_eigenvalue(
    apply: Callable[[Floats], Floats],
    n: int,
    steps: int = 200,
    *,
    target: float | None = None,
    error: float | None = None,
    failure: float = FAILURE,
    threads: int | None = 1,
    run: Run | None = None,
) -> float:
    """Bound the largest eigenvalue of a symmetric operator from above, but for a small chance.

    The excess is at most about (10 / steps)² of the spectrum's width. The random numbers are fresh.

    Parameters
    ----------
    apply
        Returns the product with a vector of length `n`, which it must not change.
    steps
        The most products for each of two starts. Fewer are made if the budget ends.
    target
        Stop as soon as the bound is at most this, or can never be.
    error
        How far `apply` may be from the true product with a unit vector. By default it is a
        thousand roundings of the operator's norm. Above 1e-8 of the norm it loosens the bound.
    failure
        The chance that the bound is wrong.
    threads
        Above 1, the two starts call `apply` at the same time.

    Returns
    -------
    float
        The bound, which is infinite if nothing could be shown.
    """
    # A random unit vector has a given coordinate below δ in size with chance under δ·√(2n/π).
    overlap = failure ** (1 / _STARTS) / math.sqrt(max(n, 1))
    run = run or Run()

    def bound_from(random: np.random.Generator) -> float:
        lanczos, pacer = _Lanczos(apply, random.standard_normal(n), overlap, error), Pacer(run)
        with suppress(OutOfTimeError):
            for step in range(1, steps + 1):
                if not lanczos.advance():
                    break
                if target is not None and step % _STEPS_BETWEEN_TESTS == 0:
                    reach = lanczos.reach(target)
                    if reach < overlap or reach == math.inf:
                        break
                pacer.spend(1000 * n)
        return lanczos.bound(target)

    return max(run_tasks(bound_from, np.random.default_rng().spawn(_STARTS), threads))


class _Lanczos:
    """The recurrence βⱼ·vⱼ₊₁ = A·vⱼ − αⱼ·vⱼ − βⱼ₋₁·vⱼ₋₁, and what it shows."""

    def __init__(
        self, apply: Callable[[Floats], Floats], start: Floats, overlap: float, error: float | None
    ) -> None:
        self._apply, self._overlap, self._error = apply, overlap, error
        self._vector, self._previous = start / np.linalg.norm(start), np.zeros(len(start))
        self._alphas: list[float] = []
        self._betas: list[float] = []
        self._norm = 0.0

    def advance(self) -> bool:
        """Take one step, and say whether another can follow."""
        image = np.ascontiguousarray(self._apply(self._vector), np.float64)
        if image.shape != self._vector.shape:
            raise ValueError(f"the operator returned shape {image.shape}")
        last = self._betas[-1] if self._betas else 0.0
        alpha, beta = _orthogonalise(image, self._vector, self._previous, last)
        self._vector, self._previous = self._previous, self._vector
        self._alphas.append(alpha)
        self._betas.append(beta)
        self._norm = max(abs(alpha) + beta + last, self._norm)
        return beta > EPSILON * self._norm

    def reach(self, level: float) -> float:
        """Bound the start's overlap with any eigenvector whose eigenvalue is at least `level`."""
        error = 1000 * EPSILON * self._norm if self._error is None else self._error
        slack = 16 * EPSILON * (self._norm + abs(level)) + 1e-150
        alphas, betas = np.array(self._alphas), np.array(self._betas)
        return 1.001 * _reach(alphas, betas, level - slack, error + slack, np.empty(len(alphas)))

    def bound(self, target: float | None) -> float:
        """Return the least level that the steps so far rule out."""
        if not (self._alphas and np.isfinite([*self._alphas, *self._betas]).all()):
            return math.inf
        low, gap = max(self._alphas), self._norm + 1e-140
        while not self.reach(low + gap) < self._overlap:
            if (gap := 16 * gap) == math.inf:
                return math.inf
        high = low + gap
        if target is not None and self.reach(target) < self._overlap:
            high = min(high, target)
        for _ in range(60):
            middle = (low + high) / 2
            low, high = (low, middle) if self.reach(middle) < self._overlap else (middle, high)
        return high


@vector_kernel
def _orthogonalise(
    image: Floats, vector: Floats, previous: Floats, last_beta: float
) -> tuple[float, float]:
    """Put the next Lanczos vector in `previous`, and return α and β."""
    alpha = squares = 0.0
    for i in range(len(image)):
        previous[i] = image[i] - last_beta * previous[i]
        alpha += previous[i] * vector[i]
    for i in range(len(image)):
        previous[i] -= alpha * vector[i]
        squares += previous[i] * previous[i]
    beta = math.sqrt(squares) + 1e-150  # covers squares that underflow
    inverse = 1 / beta
    for i in range(len(image)):
        previous[i] *= inverse
    return alpha, beta


@kernel
def _reach(alphas: Floats, betas: Floats, level: float, error: float, pivots: Floats) -> float:
    """Return β·g[-1] + error·Σg for g = (level − T)⁻¹e₀, or infinity unless level is above T."""
    for j in range(len(alphas) - 1, -1, -1):
        below = betas[j] * (betas[j] / pivots[j + 1]) if j + 1 < len(alphas) else 0.0
        pivots[j] = level - alphas[j] - below
        if not pivots[j] > 0:
            return math.inf
    carried, total = 1.0, 0.0
    for j in range(len(alphas)):
        entry = carried / pivots[j]
        total += entry
        carried = max(entry * betas[j], 1e-100)
    return carried + error * total
