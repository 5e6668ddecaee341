"""Finding the spectral certificate."""

from typing import NamedTuple

from cheeger.core.result import Guarantee
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats
from cheeger.linalg.bounds import spectral_gap_bound
from cheeger.linalg.eigen import Eigenpairs, lowest_eigenpairs
from cheeger.proofs.sizes import SizeBound
from cheeger.proofs.spectral import Spectral, from_gap

_ROUGH = 0.03  # the tolerance on a large graph


class Gap(NamedTuple):
    """A spectral certificate, and what its `by_size` returns."""

    certificate: Spectral
    bound: SizeBound


def find_spectral(csr: Csr, masses: Floats, seed: int = 0, run: Run | None = None) -> Gap:
    """Return the spectral certificate of a connected graph in which two vertices have mass."""
    run = run or Run()
    estimate = rough_eigenpairs(csr, masses, 1, seed, run.share(0.6)).values[0]
    return certify_gap(csr, masses, estimate, run)


def rough_eigenpairs(csr: Csr, masses: Floats, count: int, seed: int, run: Run) -> Eigenpairs:
    """Return up to `count` of the lowest eigenpairs, as accurately as the graph's size warrants."""
    count, tolerance = (1, _ROUGH) if _large(csr) else (count, 1e-5)
    return lowest_eigenpairs(csr, count, masses, tol=tolerance, seed=seed, threads=1, run=run)


def certify_gap(csr: Csr, masses: Floats, estimate: float, run: Run) -> Gap:
    """Return the certificate for an estimate of λ₂. Its bound is 0 if the budget runs out."""
    estimate *= 1 - _ROUGH * _large(csr)
    gap, guarantee = spectral_gap_bound(csr, masses, estimate, run=run)
    proved = guarantee is Guarantee.PROVED
    return Gap(Spectral(float(estimate) if proved else gap, proved), from_gap(gap))


def _large(csr: Csr) -> bool:
    return len(csr.indices) > 40_000 and len(csr.indptr) > 1000
