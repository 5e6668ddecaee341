"""The least eigenpairs of a dense symmetric matrix, in steps between which a run can end.

LAPACK's drivers do the same in one call, which nothing can stop and which takes time cubic in the
rows. Most of it is the reduction to tridiagonal form, so that is driven from here.

References
----------
J. Dongarra, S. Hammarling and D. Sorensen, Block reduction of matrices to condensed forms for
eigenvalue computations, Journal of Computational and Applied Mathematics 27 (1989).
"""

import numpy as np

from cheeger.core.run import Run
from cheeger.core.types import Floats

_ONE_CALL = 8e9  # of n³: a call this short needs no stopping
_PANEL = 64  # columns: more make each of them dearer, and the updates of the rest fewer


def least_dense_eigenpairs(matrix: Floats, count: int, run: Run) -> tuple[Floats, Floats]:
    """Return the least `count` eigenvalues and their vectors in columns. `matrix` is used up."""
    if (n := len(matrix)) ** 3 <= _ONE_CALL:
        values, vectors = np.linalg.eigh(matrix)
        return values[:count], vectors[:, :count]
    from scipy.linalg import eigh_tridiagonal
    from scipy.linalg.blas import dsyr2k
    from scipy.linalg.lapack import dormqr

    diagonal, beside, rest, panels = np.empty(n), np.empty(n - 1), matrix.T, []
    for first in range(0, n - 1, _PANEL):
        run.require_time()
        v, w, tau = _reflect_panel(rest, diagonal[first:], beside[first:])
        done = len(tau)
        rest = dsyr2k(-1.0, v[done:], w[done:], 1.0, rest[done:, done:], lower=1, overwrite_c=1)
        panels.append((first + 1, v[1:], tau))
    diagonal[-1] = rest[0, 0]
    values, vectors = eigh_tridiagonal(
        diagonal, beside, select="i", select_range=(0, count - 1), lapack_driver="stemr"
    )
    rows = np.asfortranarray(vectors.T)  # so that what each panel changes is contiguous
    for first, v, tau in reversed(panels):
        run.require_time()
        room = _PANEL * (count + 2 * _PANEL)
        rows[:, first:] = dormqr("R", "T", v, tau, rows[:, first:], room, overwrite_c=1)[0]
    return np.asarray(values, np.float64), np.asarray(rows.T, np.float64)


def _reflect_panel(rest: Floats, diagonal: Floats, beside: Floats) -> tuple[Floats, Floats, Floats]:
    """Find the reflections I − τvvᵀ that reduce the first columns, and store what those become.

    Return V, W and τ, where the reflections turn `rest` into ``rest − VWᵀ − WVᵀ``. Only its lower
    triangle is read. All products are SciPy's, since NumPy's threads would compete with them.
    """
    from scipy.linalg.blas import ddot, dgemv, dsymv
    from scipy.linalg.lapack import dlarfg

    n, width = len(rest), min(_PANEL, len(rest) - 1)
    both, tau = np.zeros((n, 2 * width), order="F"), np.empty(width)
    v, w = both[:, :width], both[:, width:]
    for j in range(width):
        column = dgemv(-1.0, both, np.roll(both[j], width), 1.0, rest[:, j])
        diagonal[j], v[j + 1, j] = column[j], 1.0
        tail = column[j + 2 :] if j + 2 < n else np.zeros(1)  # SciPy refuses an empty one
        beside[j], v[j + 2 :, j], tau[j] = dlarfg(len(tail) + 1, column[j + 1], tail)
        earlier = np.roll(dgemv(1.0, both, v[:, j], trans=1), width)
        image = dgemv(-tau[j], both, earlier, tau[j], dsymv(1.0, rest, v[:, j], lower=1))
        w[:, j] = image - tau[j] / 2 * ddot(image, v[:, j]) * v[:, j]
    return np.array(v, order="F"), w, tau
