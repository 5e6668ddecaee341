"""True bounds on eigenvalues. The proofs are in docs/proofs/eigenvalues.md."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from cheeger.core.adjacency import components, induced, row_sums, to_pairs
from cheeger.core.errors import InputError, OutOfTimeError
from cheeger.core.result import Guarantee
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Csr, Floats
from cheeger.linalg.cholesky import SparseCholesky
from cheeger.linalg.laplacian import compact, dense_laplacian, multiply
from cheeger.linalg.ordering import minimum_degree
from cheeger.linalg.solver import per_vertex
from cheeger.proofs.definite import DENSE_ADVANTAGE, LARGEST_DENSE, UNDERFLOW, is_definite, margin
from cheeger.proofs.lanczos import FAILURE, probable_largest_eigenvalue

_SLACKS = (1e-11, 1e-8, 1e-6, 1e-3, 0.05, 0.5, 0.95)
_ALWAYS_DENSE = 1000
_SPARSE_PRODUCTS = 5e9
_LANCZOS_WORK = 1.2e9
_WIDER_SLACKS = (0.1, 0.5, 0.9)


def least_eigenvalue_bound(matrix: Floats, estimate: float | None = None) -> float:
    """Return a proved lower bound on the least eigenvalue of a dense symmetric matrix.

    It is within about n²·ε of the matrix's size. An `estimate` of the eigenvalue saves computing
    one; a wrong estimate can only make the bound looser. A matrix that is not finite gives −∞.
    """
    matrix = _square(matrix)
    n, size = len(matrix), float(np.abs(matrix).sum(axis=1).max(initial=0))
    if n == 0 or not size < 1e300:
        return -math.inf if n else math.inf
    asymmetry = _asymmetry(matrix)
    guessed = estimate is not None and abs(estimate) <= size
    level = float(estimate if guessed and estimate is not None else np.linalg.eigvalsh(matrix)[0])
    spread = float(np.abs(matrix.diagonal() - level).max())
    slack = 2 * margin(n) * spread + 8 * EPSILON * size + asymmetry.max() + 4 * UNDERFLOW
    for growth in (1, 1e3) if guessed else (1, 10, 1e3, 1e6):
        bound = level - growth * float(slack)
        if is_definite(matrix, np.nextafter(bound + asymmetry, np.inf)):
            return bound
    return least_eigenvalue_bound(matrix) if guessed else -2 * (size + float(asymmetry.max()))


def spectral_gap_bound(
    csr: Csr, masses: Floats | None, estimate: float, *, run: Run | None = None
) -> tuple[float, Guarantee]:
    """Bound from below λ₂, the least xᵀLx / Σ mᵢxᵢ² over the x with Σ mᵢxᵢ = 0.

    The bound lies just under `estimate` if that is λ₂, and any estimate is safe. It is proved
    where a factorisation is affordable and probable otherwise. It is 0 if neither succeeds in time.
    """
    part = _part_with_mass(csr, masses)
    if part is None or not 0 < estimate < math.inf:
        return 0.0, Guarantee.PROVED
    pacer, estimate = Pacer(run), float(estimate)
    with suppress(OutOfTimeError), np.errstate(all="ignore"):
        if bound := _proved_gap(*part, estimate, pacer):
            return bound, Guarantee.PROVED
        if bound := _probable_gap(*part, estimate, pacer):
            return bound, Guarantee.PROBABLE
    return 0.0, Guarantee.PROVED


def gap_probably_exceeds(csr: Csr, masses: Floats, level: float) -> bool:
    """Test a probable bound on λ₂ again, with fresh random numbers.

    It may take twice the steps of `spectral_gap_bound`, so a level that passed narrowly still does.
    """
    part = _part_with_mass(csr, masses)
    if part is None or not 0 < level < math.inf:
        return False
    with np.errstate(all="ignore"):
        return _passes_lanczos(*part, level, 2 * _lanczos_steps(part[0]), None)


def rayleigh_bound(csr: Csr, masses: Floats, x: Floats) -> float:
    """Bound λ₂ from above by xᵀLx over the variance of x, with rounding accounted for."""
    low, high, weights = to_pairs(csr)
    energy = (weights * (x[low] - x[high]) ** 2).sum() * (1 + (len(weights) + 8) * EPSILON)
    squares, moment = (masses * x * x).sum(), masses @ x
    mean_part = moment * (moment / masses.sum())  # the moment's own square may underflow
    variance = squares - mean_part - 4 * (len(x) + 4) * EPSILON * squares - UNDERFLOW
    underflow = UNDERFLOW * max(1.0, weights.max(initial=0))
    return float((energy + underflow) / variance) if variance > 0 else math.inf


def _part_with_mass(csr: Csr, masses: Floats | None) -> tuple[Csr, Floats] | None:
    """Return the one component that has mass, or None if there is no positive λ₂ to bound."""
    masses = per_vertex(1.0 if masses is None else masses, len(csr.indptr) - 1, "masses")
    count, component = components(csr)
    with_mass = np.unique(component[masses > 0])
    if len(with_mass) != 1 or np.count_nonzero(masses) < 2:
        return None
    if count == 1:
        return csr, masses
    kept = np.flatnonzero(component == with_mass[0]).astype(np.int32)
    return induced(csr, kept), masses[kept]


def _highest(holds: Callable[[float], bool], estimate: float, slacks: tuple[float, ...]) -> float:
    """Return the first level, stepping down from `estimate`, that is shown to be a bound."""
    return next(filter(holds, (estimate * (1 - slack) for slack in slacks)), 0.0)


def _proved_gap(csr: Csr, masses: Floats, estimate: float, pacer: Pacer) -> float:
    """Bound λ₂ by the cheaper of a sparse and a dense factorisation, if either is affordable."""
    n, degrees = len(masses), row_sums(csr)
    affordable = min(_SPARSE_PRODUCTS, n**3 / DENSE_ADVANTAGE)
    # A bisection weighs about λ₂·Σm/4 or more, and the vertices along it fill a dense block.
    separator = estimate * masses.sum() / (4 * degrees.mean())
    hopeful = n > _ALWAYS_DENSE and separator**3 / 6 < affordable
    if hopeful and (ordering := minimum_degree(csr, affordable, pacer, LARGEST_DENSE)):
        cholesky = SparseCholesky(csr, ordering, pacer)

        def holds(level: float) -> bool:
            # Lowering the diagonal by this much takes about a tenth of the slack from λ₂.
            room = (estimate - level) / 20 * (masses + degrees * (masses.sum() / degrees.sum()))
            rounding = (np.diff(csr.indptr) + 4) * EPSILON * (degrees + level * masses + room)
            return cholesky.at_most_one_negative(degrees - level * masses - room, room - rounding)

        return _highest(holds, estimate, _SLACKS[1 if ordering.products < 1e8 else 3 :])
    if n > LARGEST_DENSE:
        return 0.0
    laplacian, slacks = dense_laplacian(csr), _SLACKS[0 if n <= _ALWAYS_DENSE else 2 :]
    return _highest(lambda level: _dense_gap(laplacian, masses, level, pacer), estimate, slacks)


def _dense_gap(laplacian: Floats, masses: Floats, level: float, pacer: Pacer) -> bool:
    """Prove that L − level·M + γmmᵀ is positive definite, so that λ₂ is above `level`."""
    errors = (len(masses) + 8) * EPSILON * (laplacian.diagonal() + level * masses)
    lift = masses * np.sqrt(2 * level / masses.sum())
    return is_definite(laplacian, level * masses + errors, lift, pacer)


def _probable_gap(csr: Csr, masses: Floats, estimate: float, pacer: Pacer) -> float:
    """Bound λ₂ by Lanczos, first at the highest level that the affordable steps should reach."""
    steps = _lanczos_steps(csr)
    slack = max(1e-3, float(350 / steps**2 * csr.weights.sum() / (estimate * masses.sum())))
    if not slack < 4:
        return 0.0
    slacks = (min(slack, 0.7), *(wider for wider in _WIDER_SLACKS if wider > 2 * slack))
    return _highest(
        lambda level: _passes_lanczos(csr, masses, level, steps, pacer.run), estimate, slacks
    )


def _lanczos_steps(csr: Csr) -> int:
    n = len(csr.indptr) - 1
    return int(max(60, min(20_000, 10 * n, _LANCZOS_WORK / (len(csr.indices) + 4 * n))))


def _passes_lanczos(csr: Csr, masses: Floats, level: float, steps: int, run: Run | None) -> bool:
    """Show by Lanczos that L − level·M + γmmᵀ, scaled by the degrees, is semidefinite."""
    n, degrees, edges = len(masses), row_sums(csr), compact(csr)
    if degrees.min() < UNDERFLOW:  # the scaling would magnify what underflow loses
        return False
    scale, shift = 1 / np.sqrt(degrees), -level * masses
    lift = scale * masses * np.sqrt(2 * level / masses.sum())

    def negated(x: Floats) -> Floats:
        image = np.empty(n)
        multiply(edges, shift, scale * x, image, np.empty(1), 0, n)
        return -(lift @ x) * lift - scale * image

    error = (int(np.diff(csr.indptr).max()) + 8) * EPSILON * (2 - (shift / degrees).min())
    error += (n + 8) * EPSILON * (lift @ lift)
    failure = FAILURE / (1 + len(_WIDER_SLACKS))  # shared among the levels that one bound tries
    top = probable_largest_eigenvalue(
        negated, n, steps, target=0.0, error=error, failure=failure, threads=None, run=run
    )
    return top <= 0


def _square(matrix: Floats) -> Floats:
    matrix = np.ascontiguousarray(matrix, np.float64)
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1]:
        raise InputError(f"expected a square matrix, not shape {matrix.shape}")
    return matrix


def _asymmetry(matrix: Floats) -> Floats:
    """Bound, row by row, how far either triangle is from the matrix's symmetric part."""
    if np.array_equal(matrix, matrix.T):
        return np.zeros(len(matrix))
    with np.errstate(invalid="ignore"):
        return np.abs(matrix - matrix.T).sum(axis=1)
