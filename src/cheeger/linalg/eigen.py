"""The least eigenpairs of L x = λ·diag(masses)·x."""

from __future__ import annotations

from contextlib import nullcontext, suppress
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import induced, inverse_of
from cheeger.core.errors import ConvergenceError, InputError, whole_number
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats
from cheeger.linalg.blas import limited_algebra
from cheeger.linalg.davidson import Davidson
from cheeger.linalg.householder import least_dense_eigenpairs
from cheeger.linalg.laplacian import apply_laplacian, magnified
from cheeger.linalg.locality import local_order
from cheeger.linalg.solver import per_vertex, tolerance
from cheeger.linalg.system import System
from cheeger.proofs.definite import ALWAYS_DENSE, dense_laplacian

_MOST_ENTRIES = 250_000_000  # of the answer, or of a dense Laplacian: 2 GB
_DENSE_FROM = 25  # all eigenpairs at once cost less than finding one in so many by iteration
_WIDEST_DENSE_RANGE = 1e8
_FEW = 16  # eigenpairs: their dense algebra is too small to gain from threads


class Eigenpairs(NamedTuple):
    """Rising `values`, and `vectors` in columns, orthonormal in the inner product of the masses.

    The values are Rayleigh quotients: estimates, which prove no lower bound.
    """

    values: Floats
    vectors: Floats
    converged: bool = True


def lowest_eigenpairs(
    csr: Csr,
    count: int,
    masses: Floats | None = None,
    *,
    tol: float = 1e-8,
    run: Run,
) -> Eigenpairs:
    """Return the least `count` eigenpairs after the constant vector, repeated ones included.

    There is one eigenpair for each vertex with mass, so fewer come back if there are not so many.
    At a vertex without mass, a vector is the weighted mean of its neighbours.

    A search that runs out of time or cannot reach `tol` gives its best, with ``converged=False``.
    """
    n, tol = len(csr.indptr) - 1, tolerance(tol)
    masses = per_vertex(1.0 if masses is None else masses, n, "masses")
    if not masses.any():
        raise InputError("eigenvalues need a vertex with mass")
    count = min(whole_number(count, "count"), int(np.count_nonzero(masses)) - 1)
    if count * n > _MOST_ENTRIES:
        most = f"at most {_MOST_ENTRIES // n:,}"
        raise InputError(f"{count:,} eigenvectors of {n:,} vertices take too much memory: {most}")
    if (order := local_order(csr)) is not None:
        csr, masses = induced(csr, order), masses[order]
    rows = slice(None) if order is None else inverse_of(order)
    # Neither the unit of weight nor that of mass changes an eigenvector, so tiny ones are raised.
    system, unit = System(magnified(csr)[0], np.zeros(n), run), min(1.0, masses.max())
    small = count <= _FEW or n <= ALWAYS_DENSE
    with np.errstate(all="ignore"), limited_algebra(1) if small else nullcontext():
        null = _contrasts(system.totals(masses), count)[system.component]
        wanted = count - null.shape[1]
        if wanted == 0:
            return Eigenpairs(np.zeros(count), null[rows])
        found, converged = _search(system, masses / unit, wanted, tol)
        found /= np.linalg.norm(found * np.sqrt(masses / unit), axis=1)[:, None] * np.sqrt(unit)
        found *= np.sign(found[np.arange(wanted), np.abs(found).argmax(axis=1)])[:, None]
        values = energies(csr, found.T)
    rising = np.argsort(values, kind="stable")
    values = np.concatenate([np.zeros(null.shape[1]), values[rising]])
    return Eigenpairs(values, np.hstack([null, found[rising].T])[rows], converged)


def energies(csr: Csr, vectors: Floats) -> Floats:
    """Return xᵀLx for each column x."""
    return np.asarray(np.einsum("vi,vi->i", vectors, apply_laplacian(csr, vectors)), np.float64)


def _search(system: System, masses: Floats, count: int, tol: float) -> tuple[Floats, bool]:
    """Return vectors of the least positive eigenvalues in rows, and whether they converged."""
    n, vectors = system.n, np.zeros((count, system.n))
    dense = n <= max(ALWAYS_DENSE, _DENSE_FROM * count) and n**2 <= _MOST_ENTRIES
    with suppress(ConvergenceError, np.linalg.LinAlgError):  # the latter, if something overflowed
        if dense and _dense(system, masses, vectors):
            return vectors, True
        Davidson(system, masses, vectors).converge(tol)
        # Where rounding swamps the heaviest edges, an eigenvector may be found twice.
        if np.allclose(vectors * masses @ vectors.T, np.eye(count), atol=1e-7):
            return vectors, True
    random = system.run.random()
    shares = system.shares(masses)
    for row in vectors:  # any that the search did not reach, or spoiled, gets a true estimate too
        if not 0 < row**2 @ masses < np.inf:
            row[:] = random.random(n)
        system.centre(row, shares)
    return vectors, False


def _contrasts(totals: Floats, count: int) -> Floats:
    """Return null vectors, by component: each sets one component against all the lighter ones."""
    heavy_first = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    from_here = np.cumsum(totals[heavy_first][::-1])[::-1]
    contrasts = np.zeros((len(totals), min(count, len(heavy_first) - 1)))
    for i in range(contrasts.shape[1]):
        own, lighter = totals[heavy_first[i]], from_here[i + 1]
        contrasts[heavy_first[i], i] = np.sqrt(lighter / from_here[i]) / np.sqrt(own)
        contrasts[heavy_first[i + 1 :], i] = -np.sqrt(own / from_here[i]) / np.sqrt(lighter)
    return contrasts


def _dense(system: System, masses: Floats, vectors: Floats) -> bool:
    """Write eigenvectors of the least positive eigenvalues in rows, unless rounding swamps them."""
    matrix, held = dense_laplacian(system.csr), masses > 0
    with_mass = np.unique(system.component[held])
    free, roots = ~held & np.isin(system.component, with_mass), np.sqrt(masses[held])
    null = (system.component[held, None] == with_mass) * roots[:, None]
    null /= np.linalg.norm(null, axis=0)
    largest = (system.diagonal / np.where(held, masses, masses.max())).max()
    try:
        ties = matrix[np.ix_(free, held)]
        extension = np.linalg.solve(matrix[np.ix_(free, free)], -ties)
        if not held.all():
            matrix = matrix[np.ix_(held, held)] + ties.T @ extension
        matrix /= roots
        matrix /= roots[:, None]
        matrix += 3 * largest * null @ null.T  # moves the null space to the top of the spectrum
        if not np.isfinite(matrix).all():
            return False
        values, axes = least_dense_eigenpairs(matrix, len(vectors), system.run)
    except np.linalg.LinAlgError:
        return False
    vectors[:, held] = axes.T / roots
    vectors[:, free] = vectors[:, held] @ extension.T
    return bool(largest < _WIDEST_DENSE_RANGE * values[0])
