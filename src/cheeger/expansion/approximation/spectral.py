"""Finding the spectral certificate."""

from contextlib import suppress

import numpy as np

from cheeger.core.adjacency import hops_from, row_of_entries
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats
from cheeger.expansion.interval import Interval
from cheeger.linalg.eigen import Eigenpairs, lowest_eigenpairs
from cheeger.linalg.hints import HINTS
from cheeger.proofs.definite import DENSE_ADVANTAGE, dense_laplacian
from cheeger.proofs.second_eigenvalue import SecondEigenvalue
from cheeger.proofs.second_moment import SecondMoment
from cheeger.proofs.sizes import SizeBound
from cheeger.proofs.spectral import Spectral, from_gap

_ROUGH = 0.03  # the tolerance on a large graph: what the bound gives up to save iterations
_PASSES = 250  # over the edges, for accurate eigenpairs
_WHOLE_SPECTRUM = 1500  # vertices: all the eigenvalues take a few tenths of a second at most
_CHEAP_WORK = 1e7  # products: up to here, accuracy is worth more than the time that it takes


def find_spectral(csr: Csr, masses: Floats, run: Run) -> tuple[Spectral, SizeBound]:
    """Return the spectral certificate of a connected graph in which two vertices have mass."""
    estimate = 0.0
    with suppress(np.linalg.LinAlgError):  # subnormal weights
        estimate = rough_eigenpairs(csr, masses, 1, run.share(0.6)).values[0]
    return certify_estimate(csr, masses, estimate, run)


def rough_eigenpairs(csr: Csr, masses: Floats, count: int, run: Run) -> Eigenpairs:
    """Return up to `count` of the lowest eigenpairs, as accurately as the graph's size warrants."""
    count, tolerance = (1, _ROUGH) if _large(csr) else (count, 1e-5)
    return lowest_eigenpairs(csr, count, masses, tol=tolerance, run=run.share(threads=1))


def gap_ceiling(csr: Csr, masses: Floats) -> float:
    """Return about the most that λ₂ can be: the Rayleigh quotient of the hops from a far vertex."""
    hops = hops_from(csr, int(hops_from(csr, 0).argmax()))
    crossing = csr.weights[hops[row_of_entries(csr)] < hops[csr.indices]].sum()
    return float(crossing / (masses * (hops - np.average(hops, weights=masses)) ** 2).sum())


def certify_estimate(
    csr: Csr, masses: Floats, estimate: float, run: Run
) -> tuple[Spectral, SizeBound]:
    """Return the certificate for an estimate of λ₂, and its bound: 0 if time runs out."""
    estimate = float(estimate) * (1 - _ROUGH * _large(csr))
    found, gap = SecondEigenvalue.find(csr, masses, estimate, HINTS, run)
    return Spectral(found.estimate, found.proved), from_gap(gap)


def offer_spectral(interval: Interval, estimate: float) -> None:
    """Offer the spectral bound for an estimate of λ₂, and sharpen it if it is near the goal."""
    problem, n = interval.problem, len(interval.side)
    certificate, bound = certify_estimate(problem.csr, problem.masses, estimate, interval.run)
    leads = interval.offer_bound(certificate, certificate.from_sizes(problem, bound))
    near = leads and 2 * interval.lower >= interval.goal and n <= _WHOLE_SPECTRUM
    if near and SecondMoment.suits(problem) and not interval.finished:
        values = np.linalg.eigvalsh(dense_laplacian(problem.csr))
        interval.offer_certificate(SecondMoment(float(values[1]), float(values[-1])))


def _large(csr: Csr) -> bool:
    return min(len(csr.indices) * _PASSES, len(csr.indptr) ** 3 / DENSE_ADVANTAGE) > _CHEAP_WORK
