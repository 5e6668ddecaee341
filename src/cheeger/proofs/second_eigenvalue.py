"""Bounds on λ₂, the least xᵀLx / Σ mᵢxᵢ² over the x with Σ mᵢxᵢ = 0.

The masses m are finite and at least 0. The proofs are in docs/proofs/eigenvalues.md.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from cheeger.core.adjacency import components, induced, row_sums, to_pairs
from cheeger.core.errors import OutOfTimeError
from cheeger.core.kernel import kernel
from cheeger.core.result import Guarantee
from cheeger.core.rounding import EPSILON, TINY, UNDERFLOW
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Csr, Floats
from cheeger.proofs.bound import Bound, Certificate
from cheeger.proofs.definite import DENSE_ADVANTAGE, LARGEST_DENSE, dense_laplacian, is_definite
from cheeger.proofs.hints import Hints
from cheeger.proofs.inertia import count_negative
from cheeger.proofs.lanczos import probable_largest_eigenvalue

# The shares by which levels lie below an estimate. A costlier test skips the closest, which often
# fail. Stored bounds are found again from these, so they are part of the format.
_SLACKS = (1e-11, 1e-8, 1e-6, 1e-3, 0.05, 0.5, 0.95)
_LANCZOS_SLACKS = (0.1, 0.5, 0.9)

# In products: a factor too cheap to need an ordering, and the most that each test may take.
_CHEAP_FACTOR, _LARGEST_FACTOR, _LANCZOS_WORK = 1e7, 5e9, 1.2e9


@dataclass(frozen=True, eq=False)
class SecondEigenvalue(Certificate):
    """A level that λ₂ is shown to exceed.

    Attributes
    ----------
    estimate
        Of λ₂.
    proved
        Whether a factorisation establishes a level just below the estimate. Otherwise a randomised
        test must show that λ₂ is above the estimate itself.
    """

    kind: ClassVar[str] = "second_eigenvalue"

    estimate: float
    proved: bool = True

    @classmethod
    def find(
        cls, csr: Csr, masses: Floats, estimate: float, hints: Hints, run: Run
    ) -> tuple[SecondEigenvalue, Bound]:
        """Return the certificate for an estimate, and its bound, which is 0 if time runs out."""
        try:
            bound = second_eigenvalue_bound(csr, masses, estimate, hints, run)
        except OutOfTimeError:
            bound = Bound(0.0)
        proved = bound.guarantee is Guarantee.PROVED
        return cls(float(estimate if proved and bound.value else bound.value), proved), bound

    def check(self, problem: tuple[Csr, Floats], hints: Hints, run: Run, /) -> Bound:
        """Bound λ₂ of a graph and its masses from below."""
        if not 0 < self.estimate < math.inf or (part := _part_with_mass(*problem)) is None:
            return Bound(0.0)
        with np.errstate(all="ignore"):
            if self.proved:
                return Bound(_by_factoring(*part, self.estimate, hints, run))
            # With twice the steps of the search, a level that passed narrowly passes again.
            passed = _passes_lanczos(*part, 2 * _lanczos_steps(part[0]), run, self.estimate)
        return Bound(self.estimate, Guarantee.PROBABLE) if passed else Bound(0.0)


def second_eigenvalue_bound(
    csr: Csr, masses: Floats, estimate: float, hints: Hints, run: Run
) -> Bound:
    """Bound λ₂ from below: just under `estimate` if that is λ₂, and safely whatever it is.

    The bound is proved where a factorisation is affordable, and probable otherwise.
    """
    if not 0 < estimate < math.inf or (part := _part_with_mass(csr, masses)) is None:
        return Bound(0.0)
    with np.errstate(all="ignore"):
        if level := _by_factoring(*part, float(estimate), hints, run):
            return Bound(level)
        level = _by_lanczos(*part, float(estimate), run)
    return Bound(level, Guarantee.PROBABLE) if level else Bound(0.0)


def rayleigh_bound(csr: Csr, masses: Floats, x: Floats) -> float:
    """Bound λ₂ from above by xᵀLx over the variance of x, with rounding accounted for."""
    low, high, weights = to_pairs(csr)
    with np.errstate(all="ignore"):
        energy = (weights * (x[low] - x[high]) ** 2).sum() * (1 + (len(weights) + 8) * EPSILON)
        squares, moment = (masses * x * x).sum(), masses @ x
        mean_part = moment * (moment / masses.sum())  # the moment's own square may underflow
        variance = squares - mean_part - 4 * (len(x) + 4) * EPSILON * squares - UNDERFLOW
        ratio = (energy + UNDERFLOW * max(1.0, weights.max(initial=0))) / variance
    return max(float(ratio), TINY) if variance > 0 and ratio >= 0 else math.inf


def _part_with_mass(csr: Csr, masses: Floats) -> tuple[Csr, Floats] | None:
    """Return the one component that has mass, or None if there is no positive λ₂ to bound."""
    count, component = components(csr)
    with_mass = np.unique(component[masses > 0])
    if len(with_mass) != 1 or np.count_nonzero(masses) < 2 or not (masses >= 0).all():
        return None
    kept = np.flatnonzero(component == with_mass[0]).astype(np.int32)
    return (csr, masses) if count == 1 else (induced(csr, kept), masses[kept])


def _highest(holds: Callable[[float], bool], estimate: float, slacks: tuple[float, ...]) -> float:
    """Return the first level, stepping down from `estimate`, that is shown to be a bound."""
    return next(filter(holds, (estimate * (1 - slack) for slack in slacks)), 0.0)


def _by_factoring(csr: Csr, masses: Floats, estimate: float, hints: Hints, run: Run) -> float:
    """Bound λ₂ by the cheaper of a sparse and a dense factorisation, if either is affordable."""
    n, degrees = len(masses), row_sums(csr)
    affordable = min(_LARGEST_FACTOR, n**3 / DENSE_ADVANTAGE)
    # A bisection weighs about λ₂·Σm/4 or more, and the vertices along it fill a dense block.
    separator = estimate * masses.sum() / (4 * degrees.mean())
    hopeful = affordable > max(_CHEAP_FACTOR, separator**3 / 6)
    if hopeful and (ordering := hints.ordering(csr, affordable, run, LARGEST_DENSE)):

        def one_negative(level: float) -> bool:
            # Lowering the diagonal by this much takes about a tenth of the slack from λ₂.
            room = (estimate - level) / 20 * (masses + degrees * (masses.sum() / degrees.sum()))
            rounding = (np.diff(csr.indptr) + 4) * EPSILON * (degrees + level * masses + room)
            diagonal = degrees - level * masses - room
            return count_negative(csr, diagonal, room - rounding, ordering, run, 1) is not None

        return _highest(one_negative, estimate, _SLACKS[1 if ordering.products < 1e8 else 3 :])
    if n > LARGEST_DENSE:
        return 0.0
    laplacian, pacer = dense_laplacian(csr), Pacer(run)

    def definite_when_lifted(level: float) -> bool:
        errors = (n + 8) * EPSILON * (degrees + level * masses)
        lift = masses * np.sqrt(2 * level / masses.sum())
        return is_definite(laplacian, level * masses + errors, lift, pacer)

    return _highest(definite_when_lifted, estimate, _SLACKS[2 * (affordable > _CHEAP_FACTOR) :])


def _by_lanczos(csr: Csr, masses: Floats, estimate: float, run: Run) -> float:
    """Bound λ₂ by Lanczos, first at the highest level that the affordable steps should reach."""
    steps = _lanczos_steps(csr)
    slack = max(1e-3, float(350 / steps**2 * csr.weights.sum() / (estimate * masses.sum())))
    if not slack < 4:
        return 0.0
    slacks = (min(slack, 0.7), *(wider for wider in _LANCZOS_SLACKS if wider > 2 * slack))
    return _highest(partial(_passes_lanczos, csr, masses, steps, run), estimate, slacks)


def _lanczos_steps(csr: Csr) -> int:
    n = len(csr.indptr) - 1
    return int(max(60, min(20_000, 10 * n, _LANCZOS_WORK / (len(csr.indices) + 4 * n))))


def _passes_lanczos(csr: Csr, masses: Floats, steps: int, run: Run, level: float) -> bool:
    """Show by Lanczos that L − level·M + ℓℓᵀ, scaled by the degrees, is semidefinite."""
    n, degrees = len(masses), row_sums(csr)
    if degrees.min() < UNDERFLOW:  # the scaling would magnify what underflow loses
        return False
    scale, diagonal = 1 / np.sqrt(degrees), level * masses / degrees - 1
    lift = scale * masses * np.sqrt(2 * level / masses.sum())
    if (csr.weights == csr.weights[0]).all():  # then one will do, which spares memory traffic
        csr = csr._replace(weights=csr.weights[:1])

    def negated(x: Floats) -> Floats:
        return _multiply(csr, scale, diagonal, lift, x)

    error = (int(np.diff(csr.indptr).max()) + 8) * EPSILON * (3 + diagonal.max())
    error += (n + 8) * EPSILON * (lift @ lift)
    return probable_largest_eigenvalue(negated, n, steps, run, error=error, target=0.0) <= 0


@kernel
def _multiply(csr: Csr, scale: Floats, diagonal: Floats, lift: Floats, x: Floats) -> Floats:
    """Return (SAS + diag(diagonal) − lift·liftᵀ)x, where S is the diagonal of `scale`."""
    scaled, image, along = np.empty(len(x)), np.empty(len(x)), 0.0
    for v in range(len(x)):
        scaled[v] = scale[v] * x[v]
        along += lift[v] * x[v]
    mask = np.uint32(2**32 - 1 if len(csr.weights) > 1 else 0)  # unsigned indices are faster
    for v in range(len(x)):
        total = 0.0
        for entry in range(np.uint32(csr.indptr[v]), np.uint32(csr.indptr[v + 1])):
            total += csr.weights[entry & mask] * scaled[np.uint32(csr.indices[entry])]
        image[v] = scale[v] * total + diagonal[v] * x[v] - along * lift[v]
    return image
