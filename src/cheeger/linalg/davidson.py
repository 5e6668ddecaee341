"""Block Davidson iteration for the least positive eigenvalues of L x = λ·diag(masses)·x.

The basis grows by preconditioned residuals. A restart keeps the best Ritz vectors and those of the
step before, which loses almost none of the speed of never restarting. Vectors are normalised by L,
and we seek the largest 1/λ, so masses may be zero.

References
----------
A. Stathopoulos, Nearly optimal preconditioned methods for Hermitian eigenproblems under limited
memory, SIAM Journal on Scientific Computing 29 (2007).
"""

import numpy as np

from cheeger.core.errors import ConvergenceError
from cheeger.core.kernel import vector_kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.types import Floats, Mask
from cheeger.linalg import lanes
from cheeger.linalg.laplacian import multiply
from cheeger.linalg.pacing import Pacer
from cheeger.linalg.system import Kind, System, reciprocal

_DEPENDENT = 1e-11  # the squared sine below which a direction adds nothing to the basis
_COLUMNS_AT_ONCE = 4096
_STEPS_BETWEEN_REFRESHES = 100
_MOST_JACOBI_STEPS, _MOST_STEPS = 4000, 10_000

# Jacobi steps grow as the root of xᵀDx / xᵀLx. Past this, or on a small graph, a factor is quicker.
_STIFF, _SMALL = 30, 50_000


class _Basis:
    """Vectors in rows, their images under L, and their Gram matrices under L and the masses."""

    def __init__(self, system: System, masses: Floats, room: int) -> None:
        self._system, self._masses = system, masses
        self.vectors, self.images = np.empty((2, room, system.n))
        self._energy, self._mass = np.zeros((2, room, room))
        self.size = 0

    def adopt(self, first: int, stop: int) -> None:
        """Take in the rows from `first` to `stop`, and drop any that follow."""
        system, new = self._system, slice(first, stop)
        for panel, image in lanes.by_panels(self.vectors[new], self.images[new]):
            multiply(system.csr, system.shift, panel, image, lanes.one_row(panel))
        weighed = self.vectors[new] * self._masses
        for gram, rows in ((self._energy, self.images[new]), (self._mass, weighed)):
            gram[:stop, new] = self.vectors[:stop] @ rows.T
            gram[new, :stop] = gram[:stop, new].T
        self.size = stop

    def ritz(self) -> tuple[Floats, Floats]:
        """Return each Ritz vector's 1/λ, largest first, and its coefficients in a column."""
        size = self.size
        frame = self.orthonormal(np.eye(size))
        inverses, mix = np.linalg.eigh(-frame.T @ self._mass[:size, :size] @ frame)
        return -inverses, frame @ mix

    def orthonormal(self, mix: Floats) -> Floats:
        """Return the coefficients of an L-orthonormal basis for what `mix` spans."""
        gram = mix.T @ self._energy[: self.size, : self.size] @ mix
        scale = np.sqrt(reciprocal(gram.diagonal()))
        spread, axes = np.linalg.eigh(gram * scale * scale[:, None])
        kept = spread > _DEPENDENT
        return (mix * scale) @ (axes[:, kept] / np.sqrt(spread[kept]))

    def restart(self, best: Floats, earlier: Floats) -> None:
        """Shrink to the orthonormal combinations `best`, followed by what `earlier` adds."""
        size = self.size
        earlier = np.vstack([earlier, np.zeros((size - len(earlier), earlier.shape[1]))])
        for _ in range(2):
            earlier -= best @ (best.T @ self._energy[:size, :size] @ earlier)
        mix = np.hstack([best, self.orthonormal(earlier)])
        self.size = kept = mix.shape[1]
        for gram in (self._energy, self._mass):
            gram[:kept, :kept] = mix.T @ gram[:size, :size] @ mix
        for first in range(0, self._system.n, _COLUMNS_AT_ONCE):
            part = slice(first, first + _COLUMNS_AT_ONCE)
            for rows in (self.vectors, self.images):
                rows[:kept, part] = mix.T @ rows[:size, part]


class Davidson:
    """A search for `count` eigenvectors. Its block is as wide, so it finds repeated eigenvalues."""

    def __init__(self, system: System, masses: Floats, count: int, seed: int, pacer: Pacer) -> None:
        self._system, self._masses, self._shares = system, masses, system.shares(masses)
        self._count, self._seed, self._pacer = count, seed, pacer
        self._kept = count + 2 + count // 4
        self._basis = _Basis(system, masses, self._kept + count + max(4, 2 * count))
        self._preconditioner = system.jacobi()
        # Noise of this size gives each eigenvector an equal share of the start.
        self.vectors = np.random.default_rng(seed).standard_normal((count, system.n))
        self.vectors *= np.sqrt(reciprocal(masses))
        for row in self.vectors:
            system.centre(row, self._shares)

    def run(self, tol: float) -> None:
        """Improve `vectors` until each residual Lx − λMx is about `tol` of λMx.

        Both are measured in the norm of the preconditioner.
        """
        basis, count = self._basis, self._count
        basis.vectors[:count] = self.vectors
        basis.adopt(0, count)
        earlier, refreshed = np.zeros((0, 0)), 0
        for step in range(_MOST_STEPS):
            inverses, mix = basis.ritz()
            if basis.size + count > len(basis.vectors):
                basis.restart(mix[:, : self._kept], earlier)
                if step >= refreshed + _STEPS_BETWEEN_REFRESHES:  # rounding errors add up
                    basis.adopt(0, basis.size)
                    refreshed = step
                inverses, mix = basis.ritz()
            if len(inverses) < count or not inverses[count - 1] > 0:
                break
            unsettled = self._expand(1 / inverses[:count], mix[:, :count], tol, step)
            if not unsettled.any():
                return
            earlier = mix[:, :count][:, unsettled]
            self._pacer.spend(5 * count * self._system.work)
        raise ConvergenceError(
            f"the eigenvectors did not reach the tolerance {tol:g}: "
            "ask for less, or narrow the range of the weights"
        )

    def _expand(self, values: Floats, mix: Floats, tol: float, step: int) -> Mask:
        """Add the corrections of the Ritz vectors that are not yet within `tol`, and mark those."""
        system, basis, size = self._system, self._basis, self._basis.size
        x = np.dot(mix.T, basis.vectors[:size], out=self.vectors)
        residuals = np.dot(mix.T, basis.images[:size])
        stiffness = np.empty(len(x))
        for i, value in enumerate(values):
            stiffness[i] = _finish_residual(
                x[i], value, self._masses, system.diagonal, residuals[i]
            )
        if self._preconditioner.kind is Kind.JACOBI and (
            stiffness[0] > _STIFF or system.work < _SMALL or step >= _MOST_JACOBI_STEPS
        ):
            self._preconditioner = system.cholesky(self._seed, self._pacer)
        corrections, errors = basis.vectors[size : size + len(x)], []
        for panel, correction in lanes.by_panels(residuals, corrections):
            energy = lanes.one_row(panel)
            self._preconditioner.apply(panel, correction, energy)
            system.centre(correction, self._shares)
            errors += energy.ravel().tolist()
        noise = (50 * EPSILON) ** 2 * (stiffness + stiffness[0])
        wanted = tol**2 / (stiffness if self._preconditioner.kind is Kind.JACOBI else 1)
        unsettled = ~(np.array(errors[: len(x)]) <= wanted + noise)
        added = int(np.count_nonzero(unsettled))
        if added < len(x):
            corrections[:added] = corrections[unsettled]
        basis.adopt(size, size + added)
        return unsettled


@vector_kernel
def _finish_residual(
    x: Floats, value: float, masses: Floats, degrees: Floats, residual: Floats
) -> float:
    """Turn `residual` from Lx into Lx − value·Mx, and return xᵀDx."""
    total = 0.0
    for v in range(len(x)):
        residual[v] -= value * masses[v] * x[v]
        total += degrees[v] * x[v] * x[v]
    return total
