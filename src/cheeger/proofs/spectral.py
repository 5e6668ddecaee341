"""The spectral certificate: a level that the Laplacian's second eigenvalue is shown to exceed."""

from dataclasses import dataclass
from fractions import Fraction

from cheeger.core.result import Guarantee
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats
from cheeger.proofs.bound import Bound
from cheeger.proofs.hints import Hints
from cheeger.proofs.second_eigenvalue import SecondEigenvalue
from cheeger.proofs.sizes import BoundBySize, SizeBound


@dataclass(frozen=True, eq=False)
class Spectral(BoundBySize):
    """Every set has cut(S) >= λ₂ * mass(S) * (total - mass(S)) / total.

    The fields are those of the `SecondEigenvalue` that bounds λ₂.
    """

    kind = "spectral"
    argument = "the spectral gap"

    estimate: float
    proved: bool = True

    @property
    def guarantee(self) -> Guarantee:
        """How far the outcome of `check` can be trusted."""
        return Guarantee.PROVED if self.proved else Guarantee.PROBABLE

    def by_size(self, csr: Csr, masses: Floats, hints: Hints, run: Run) -> SizeBound:
        """Establish a level below λ₂."""
        gap = SecondEigenvalue(self.estimate, self.proved).check((csr, masses), hints, run)
        return from_gap(gap)


def from_gap(gap: Bound) -> SizeBound:
    """Return what follows from a bound on λ₂."""
    return SizeBound(Fraction(gap.value) / 2, Fraction(gap.value) / 2)
