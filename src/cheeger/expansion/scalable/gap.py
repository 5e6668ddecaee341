"""Finding the spectral certificate, and the cuts that eigenvectors suggest."""

from typing import NamedTuple

from cheeger.core.budget import Budget
from cheeger.core.result import Guarantee
from cheeger.core.types import Csr, Floats
from cheeger.expansion.certificates.sizes import SizeBound, least_ratio
from cheeger.expansion.certificates.spectral import Spectral, from_gap
from cheeger.expansion.scalable.findings import Brief, Findings
from cheeger.expansion.scalable.witnesses import sweeps
from cheeger.linalg.bounds import spectral_gap_bound
from cheeger.linalg.eigen import Eigenpairs, lowest_eigenpairs

_LARGE = 200_000  # entries: past this, one rough eigenvector has to do


class Gap(NamedTuple):
    """A spectral certificate, and what its `by_size` returns."""

    certificate: Spectral
    bound: SizeBound


def find_spectral(csr: Csr, masses: Floats, seed: int = 0, budget: Budget | None = None) -> Gap:
    """Return the spectral certificate of a connected graph in which two vertices have mass."""
    budget = budget or Budget()
    return _certify(csr, masses, _eigenpairs(csr, masses, 1, seed, budget).values[0], budget)


def spectral_findings(brief: Brief, seed: int) -> Findings:
    """Sweep the lowest eigenvectors, and certify the gap if that might raise the bound."""
    problem, budget = brief.problem, brief.budget
    csr, masses = problem.csr, problem.masses
    count = 1 if len(csr.indices) > _LARGE else 3
    values, vectors, _ = _eigenpairs(csr, masses, count, seed, budget)
    proofs = []
    if values[0] > max(1.8 * brief.lower, brief.goal / 50) and not budget.expired:
        certificate, bound = _certify(csr, masses, values[0], budget)
        proofs.append((certificate, least_ratio(problem, bound)))
    return Findings(sweeps(brief, vectors.T).sides, proofs)


def _eigenpairs(csr: Csr, masses: Floats, count: int, seed: int, budget: Budget) -> Eigenpairs:
    tolerance = 1e-2 if len(csr.indices) > _LARGE else 1e-6
    return lowest_eigenpairs(csr, count, masses, tol=tolerance, seed=seed, budget=budget.share(0.6))


def _certify(csr: Csr, masses: Floats, estimate: float, budget: Budget) -> Gap:
    gap, guarantee = spectral_gap_bound(csr, masses, estimate, budget=budget)
    return Gap(Spectral(float(estimate), guarantee is Guarantee.PROVED), from_gap(gap))
