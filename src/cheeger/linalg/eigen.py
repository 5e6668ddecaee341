"""The least eigenpairs of L x = λ·diag(masses)·x."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cheeger.core.errors import ConvergenceError, InputError, whole_number
from cheeger.core.run import Pacer, Run
from cheeger.core.tasks import thread_count
from cheeger.core.types import Csr, Floats
from cheeger.linalg.davidson import Davidson
from cheeger.linalg.laplacian import apply_laplacian, dense_laplacian
from cheeger.linalg.locality import inverse_of, local_order, renumbered
from cheeger.linalg.solver import per_vertex, tolerance
from cheeger.linalg.system import System

_ALWAYS_DENSE = 200
_WIDEST_DENSE_RANGE = 1e8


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
    seed: int = 0,
    threads: int | None = None,
    run: Run | None = None,
) -> Eigenpairs:
    """Return the least `count` eigenpairs after the constant vector, repeated ones included.

    There is one eigenpair for each vertex with mass, so fewer come back if there are not so many.
    At a vertex without mass, a vector is the weighted mean of its neighbours.

    With a `run`, a search that ends early returns its best so far, with ``converged=False``.
    Without one it raises `ConvergenceError`.
    """
    n, tol = len(csr.indptr) - 1, tolerance(tol)
    masses = per_vertex(1.0 if masses is None else masses, n, "masses")
    if not masses.any():
        raise InputError("eigenvalues need a vertex with mass")
    count = min(whole_number(count, "count"), int(np.count_nonzero(masses)) - 1)
    order = local_order(csr)
    if order is not None:
        csr, masses = renumbered(csr, order), masses[order]
    rows = slice(None) if order is None else inverse_of(order)
    system = System(csr, np.zeros(n), thread_count(threads))
    totals = system.totals(masses)
    null = _contrasts(totals, count)[system.component]
    wanted = count - null.shape[1]
    if wanted == 0:
        return Eigenpairs(np.zeros(count), null[rows])
    vectors = _dense(system, masses, wanted) if n <= max(_ALWAYS_DENSE, 25 * wanted) else None
    converged = True
    if vectors is None:
        search = Davidson(system, masses, wanted, whole_number(seed, "seed"), Pacer(run))
        try:
            search.run(tol)
        except ConvergenceError:
            if run is None:
                raise
            converged = False
        vectors = search.vectors.T
    vectors /= np.sqrt(masses @ vectors**2)
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(wanted)])
    values = np.einsum("vi,vi->i", vectors, apply_laplacian(csr, vectors))
    rising = np.argsort(values, kind="stable")
    values = np.concatenate([np.zeros(null.shape[1]), values[rising]])
    return Eigenpairs(values, np.hstack([null, vectors[:, rising]])[rows], converged)


def _contrasts(totals: Floats, count: int) -> Floats:
    """Return null vectors, by component: each sets one component against all the lighter ones."""
    heavy_first = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    from_here = np.cumsum(totals[heavy_first][::-1])[::-1]
    contrasts = np.zeros((len(totals), min(count, len(heavy_first) - 1)))
    for i in range(contrasts.shape[1]):
        own, lighter = totals[heavy_first[i]], from_here[i + 1]
        contrasts[heavy_first[i], i] = np.sqrt(lighter / from_here[i] / own)
        contrasts[heavy_first[i + 1 :], i] = -np.sqrt(own / from_here[i] / lighter)
    return contrasts


def _dense(system: System, masses: Floats, count: int) -> Floats | None:
    """Return the eigenvectors of the least positive eigenvalues, unless rounding swamps them."""
    laplacian, held = dense_laplacian(system.csr), masses > 0
    with_mass = np.unique(system.component[held])
    free = ~held & np.isin(system.component, with_mass)
    try:
        extension = np.linalg.solve(laplacian[np.ix_(free, free)], -laplacian[np.ix_(free, held)])
    except np.linalg.LinAlgError:
        return None
    reduced = laplacian[np.ix_(held, held)] + laplacian[np.ix_(held, free)] @ extension
    roots = np.sqrt(masses[held])
    reduced /= np.outer(roots, roots)
    null = (system.component[held, None] == with_mass) * roots[:, None]
    null /= np.linalg.norm(null, axis=0)
    largest = (system.diagonal / np.where(held, masses, masses.max())).max()
    reduced += 3 * largest * (null @ null.T)  # moves the null space to the top of the spectrum
    values, axes = np.linalg.eigh(reduced)
    if not largest < _WIDEST_DENSE_RANGE * values[0]:
        return None
    vectors = np.zeros((system.n, count))
    vectors[held] = axes[:, :count] / roots[:, None]
    vectors[free] = extension @ vectors[held]
    return vectors
