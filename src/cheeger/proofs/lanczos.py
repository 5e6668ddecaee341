"""An upper bound on the largest eigenvalue of an operator, from Lanczos at a random start.

The bound fails only if the start is nearly orthogonal to the top eigenvector. It needs no
orthogonality among the Lanczos vectors, so it holds in floating point: the proof, and the margins
for rounding, are in docs/proofs/eigenvalues.md.
"""

import math
from collections.abc import Callable

import numpy as np

from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Floats

_STARTS = 2
_STEPS_BETWEEN_TESTS = 8
_SMALL = 1e-150  # its square, and that of its inverse, are still in range


def probable_largest_eigenvalue(
    apply: Callable[[Floats], Floats],
    n: int,
    steps: int,
    run: Run,
    *,
    error: float,
    target: float | None = None,
) -> float:
    """Bound the largest eigenvalue of a symmetric operator from above, but for a small chance.

    The excess is at most about (10 / steps)² of the spectrum's width. The random numbers are fresh.

    Parameters
    ----------
    apply
        Returns the product with a vector of length `n`, which it must not change. Each of the two
        starts calls it up to `steps` times, from its own thread.
    error
        How far `apply` may be from the true product with a unit vector.
    target
        Stop as soon as the bound is at most this, or can never be.
    """
    overlap = least_overlap(run.failure_share(), n, _STARTS)

    def bound_from(random: np.random.Generator) -> float:
        vector, previous, pacer = random.standard_normal(n), np.zeros(n), Pacer(run)
        vector /= np.linalg.norm(vector)
        alphas, betas, size, beta = np.empty(steps), np.empty(steps), 0.0, 0.0
        for k in range(1, steps + 1):
            last = beta
            alpha, beta = _orthogonalise(apply(vector).reshape(n), vector, previous, last)
            vector, previous, alphas[k - 1], betas[k - 1] = previous, vector, alpha, beta
            size = max(abs(alpha) + beta + last, size)
            step_error = error + 4 * EPSILON * size
            if not beta > EPSILON * size:
                break
            if target is not None and k % _STEPS_BETWEEN_TESTS == 0:
                most = _most_overlap(alphas[:k], betas[:k], target, step_error)
                if not overlap <= most < math.inf:
                    break
            pacer.spend(1000 * n)
        return ceiling(alphas[:k], betas[:k], overlap, step_error, target)

    return max(run.map(bound_from, np.random.default_rng().spawn(_STARTS)))


def least_overlap(failure: float, n: int, starts: int) -> float:
    """Return an overlap with a given vector that one of `starts` has, but for the chance `failure`.

    A random unit vector has a given coordinate below δ in size with chance under δ·√(2n/π).
    """
    return float(failure ** (1 / starts) / math.sqrt(max(n, 1)))


def ceiling(
    alphas: Floats, betas: Floats, overlap: float, error: float, target: float | None = None
) -> float:
    """Return a level above which the start has less than `overlap` along any eigenvector.

    The numbers are those of βⱼ·vⱼ₊₁ = A·vⱼ − αⱼ·vⱼ − βⱼ₋₁·vⱼ₋₁, which must hold to within `error`
    for unit vectors v. The level is at most `target` if that will do, and infinite if none will.
    """
    alphas, betas = np.ascontiguousarray(alphas), np.ascontiguousarray(betas)
    if not (gap := float(np.abs(alphas).max() + 2 * betas.max() + _SMALL)) < 1 / _SMALL:
        return math.inf
    low = float(alphas.max())

    def will_do(level: float) -> bool:
        return _most_overlap(alphas, betas, level, error) < overlap

    while not will_do(low + gap):
        if (gap := 16 * gap) == math.inf:
            return math.inf
    high = min(low + gap, target) if target is not None and will_do(target) else low + gap
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (low, middle) if will_do(middle) else (middle, high)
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
    beta = math.sqrt(squares) + _SMALL  # covers squares that underflow
    inverse = 1 / beta
    for i in range(len(image)):
        previous[i] *= inverse
    return alpha, beta


@kernel
def _most_overlap(alphas: Floats, betas: Floats, level: float, error: float) -> float:
    """Bound the start's overlap with any eigenvector whose eigenvalue is at least `level`.

    That is β·g[-1] + error·Σg for g = (level − T)⁻¹e₀, or infinity unless the level is above T.
    """
    pivots, largest = np.empty(len(alphas)), 0.0
    for j in range(len(alphas) - 1, -1, -1):
        below = betas[j] * (betas[j] / pivots[j + 1]) if j + 1 < len(alphas) else 0.0
        pivots[j], largest = level - alphas[j] - below, max(largest, level - alphas[j])
        if not pivots[j] > 0:
            return math.inf
    carried, total = 1.0, 0.0
    for j in range(len(alphas)):
        entry = carried / pivots[j]
        total += entry
        carried = max(entry * betas[j], _SMALL)
    return 1.001 * (carried + (error + 2 * EPSILON * largest + _SMALL) * total)
