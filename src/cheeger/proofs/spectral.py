"""The spectral certificate: a level that the Laplacian's second eigenvalue is shown to exceed."""

from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from cheeger.core.result import Guarantee
from cheeger.core.types import Csr, Floats
from cheeger.linalg.bounds import gap_probably_exceeds, spectral_gap_bound
from cheeger.proofs.sizes import BoundBySize, SizeBound


@dataclass(frozen=True, eq=False)
class Spectral(BoundBySize):
    """Every set has cut(S) >= λ₂ * mass(S) * (total - mass(S)) / total.

    Attributes
    ----------
    estimate
        Of λ₂.
    proved
        Whether a factorisation establishes a level just below the estimate. Otherwise a randomised
        test must show that λ₂ is above the estimate itself.
    """

    kind: ClassVar[str] = "spectral"

    estimate: float
    proved: bool = True

    @property
    def guarantee(self) -> Guarantee:
        """How far the outcome of `check` can be trusted."""
        return Guarantee.PROVED if self.proved else Guarantee.PROBABLE

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        return "the spectral gap"

    def by_size(self, csr: Csr, masses: Floats) -> SizeBound:
        """Establish a level below λ₂."""
        if not self.proved:
            passed = gap_probably_exceeds(csr, masses, self.estimate)
            return from_gap(self.estimate if passed else 0.0)
        gap, guarantee = spectral_gap_bound(csr, masses, self.estimate)
        return from_gap(gap if guarantee is Guarantee.PROVED else 0.0)


def from_gap(gap: float) -> SizeBound:
    """Return what follows from λ₂ >= `gap`."""
    return SizeBound(Fraction(gap) / 2, Fraction(gap) / 2)
