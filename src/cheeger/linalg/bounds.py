"""The former names of the bounds in `cheeger.proofs`."""

import numpy as np

from cheeger.core.result import Guarantee
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats
from cheeger.linalg.hints import HINTS
from cheeger.proofs import definite
from cheeger.proofs.second_eigenvalue import SecondEigenvalue
from cheeger.proofs.second_eigenvalue import rayleigh_bound as rayleigh_bound


def least_eigenvalue_bound(matrix: Floats, estimate: float | None = None) -> float:
    """Bound the least eigenvalue of a dense matrix from below."""
    return definite.least_eigenvalue_bound(matrix, Run(), estimate)


def spectral_gap_bound(
    csr: Csr, masses: Floats | None, estimate: float, *, run: Run | None = None
) -> tuple[float, Guarantee]:
    """Bound λ₂ from below."""
    masses = np.ones(len(csr.indptr) - 1) if masses is None else masses.astype(np.float64)
    bound = SecondEigenvalue.find(csr, masses, estimate, HINTS, run or Run())[1]
    return float(bound.value), bound.guarantee


def gap_probably_exceeds(csr: Csr, masses: Floats, level: float) -> bool:
    """Test a probable bound on λ₂ again."""
    return SecondEigenvalue(level, False).check((csr, masses), HINTS, Run()).value > 0
