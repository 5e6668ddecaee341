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

from cheeger.core.kernel import vector_kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.types import Floats, Mask
from cheeger.linalg import lanes
from cheeger.linalg.laplacian import multiply
from cheeger.linalg.pacing import Pacer, out_of_reach
from cheeger.linalg.system import Kind, System, reciprocal

_COLUMNS_AT_ONCE = 4096
_STEPS_BETWEEN_REFRESHES = 100
_MOST_JACOBI_STEPS, _MOST_STEPS = 4000, 10_000

# Squared sines. Below the first, new vectors are made orthogonal to the basis at full length,
# since doing it in coefficients would cancel. Below the second, a direction adds nothing.
_OBLIQUE, _DEPENDENT = 1e-4, 1e-8

# Eigenvalues further apart than this drown each other in rounding, so they are found in turn.
_WIDEST_RANGE = 1e6

# Jacobi steps grow as the root of xᵀDx / xᵀLx. Past this, or on a small graph, a factor is quicker.
_STIFF, _SMALL = 30, 50_000
_STIFFEST = 1e24  # past this, the rounding of x is no longer small beside xᵀLx


class _Basis:
    """Vectors in rows, their images under L, and their Gram matrices under L and the masses.

    The vectors are orthogonal, in the masses, to the null space and to the rows of `found`.
    """

    def __init__(self, system: System, masses: Floats, found: Floats, room: int) -> None:
        self._system, self._masses, self._found = system, masses, found
        self._shares = system.shares(masses)
        self.vectors, self.images = np.empty((2, room, system.n))
        self._energy, self._mass = np.zeros((2, room, room))
        self.size = 0

    def adopt(self, first: int, stop: int) -> None:
        """Take in the rows from `first` to `stop`, as far as they are new, and drop any later."""
        self._measure(first, stop)
        if self._is_oblique():
            self.size = first
            for row in self.vectors[first:stop]:
                self._adopt_carefully(row)

    def _adopt_carefully(self, row: Floats) -> None:
        size = self.size
        self.vectors[size] = row
        for _ in range(3):
            self._measure(size, size + 1)
            if not self._is_oblique():
                return
            frame = self._orthonormal(np.eye(size + 1, size))[:size]
            self.vectors[size] -= self._energy[size, :size] @ frame @ frame.T @ self.vectors[:size]
        self.size = size

    def _is_oblique(self) -> bool:
        return bool(self._axes(self._energy[: self.size, : self.size])[0][0] < _OBLIQUE)

    def ritz(self) -> tuple[Floats, Floats]:
        """Return each Ritz vector's 1/λ, largest first, and its coefficients in a column."""
        size = self.size
        frame = self._orthonormal(np.eye(size))
        inverses, mix = np.linalg.eigh(-frame.T @ self._mass[:size, :size] @ frame)
        return -inverses, frame @ mix

    def restart(self, best: Floats, earlier: Floats) -> None:
        """Shrink to the orthonormal combinations `best`, followed by what `earlier` adds."""
        size = self.size
        earlier = np.vstack([earlier, np.zeros((size - len(earlier), earlier.shape[1]))])
        for _ in range(2):
            earlier -= best @ (best.T @ self._energy[:size, :size] @ earlier)
            earlier = self._orthonormal(earlier)
        mix = np.hstack([best, earlier])
        self.size = kept = mix.shape[1]
        for gram in (self._energy, self._mass):
            gram[:kept, :kept] = mix.T @ gram[:size, :size] @ mix
        for first in range(0, self._system.n, _COLUMNS_AT_ONCE):
            part = slice(first, first + _COLUMNS_AT_ONCE)
            for rows in (self.vectors, self.images):
                rows[:kept, part] = mix.T @ rows[:size, part]

    def _measure(self, first: int, stop: int) -> None:
        system, new = self._system, slice(first, stop)
        for row in self.vectors[new]:
            system.centre(row, self._shares)
            if len(self._found):
                row -= self._found @ (self._masses * row) @ self._found
        for panel, image in lanes.by_panels(self.vectors[new], self.images[new]):
            multiply(system.csr, system.shift, panel, image, lanes.one_row(panel))
        weighed = self.vectors[new] * self._masses
        for gram, rows in ((self._energy, self.images[new]), (self._mass, weighed)):
            gram[:stop, new] = self.vectors[:stop] @ rows.T
            gram[new, :stop] = gram[:stop, new].T
        self.size = stop

    def _orthonormal(self, mix: Floats) -> Floats:
        """Return the coefficients of an L-orthonormal basis for what `mix` spans."""
        spread, axes = self._axes(mix.T @ self._energy[: self.size, : self.size] @ mix)
        kept = spread > _DEPENDENT
        return mix @ (axes[:, kept] / np.sqrt(spread[kept]))

    @staticmethod
    def _axes(gram: Floats) -> tuple[Floats, Floats]:
        """Diagonalise a Gram matrix, as if all its vectors had length 1."""
        scale = np.sqrt(reciprocal(gram.diagonal()))
        spread, axes = np.linalg.eigh(gram * scale * scale[:, None])
        return spread, axes * scale[:, None]


class Davidson:
    """A search for `count` eigenvectors. Its block is as wide, so it finds repeated eigenvalues."""

    def __init__(self, system: System, masses: Floats, count: int, seed: int, pacer: Pacer) -> None:
        self._system, self._masses, self._seed, self._pacer = system, masses, seed, pacer
        self._preconditioner = system.jacobi()
        self._found = 0
        self.vectors = np.empty((count, system.n))

    def run(self, tol: float) -> None:
        """Improve `vectors` until each residual Lx − λMx is about `tol` of λMx.

        Both are measured in the norm of the preconditioner.
        """
        random = np.random.default_rng(self._seed)
        while self._found < len(self.vectors):
            rest = self.vectors[self._found :]
            # Noise of this size gives each eigenvector an equal share of the start.
            rest[:] = random.standard_normal(rest.shape) * np.sqrt(reciprocal(self._masses))
            settled = rest[: self._settle(rest, tol)]
            settled /= np.sqrt(settled**2 @ self._masses)[:, None]
            self._found += len(settled)

    def _settle(self, x: Floats, tol: float) -> int:
        """Turn the first rows of `x` into the next eigenvectors, and say how many."""
        count, kept = len(x), len(x) + 2 + len(x) // 4
        room = kept + count + max(4, 2 * count)
        basis = _Basis(self._system, self._masses, self.vectors[: self._found], room)
        basis.vectors[:count] = x
        basis.adopt(0, count)
        earlier, refreshed = np.zeros((0, 0)), 0
        for step in range(_MOST_STEPS):
            inverses, mix = basis.ritz()
            if basis.size + count > room:
                basis.restart(mix[:, :kept], earlier)
                if step >= refreshed + _STEPS_BETWEEN_REFRESHES:  # rounding errors add up
                    basis.adopt(0, basis.size)
                    refreshed = step
                inverses, mix = basis.ritz()
            count = int(np.count_nonzero(_WIDEST_RANGE * inverses[:count] > inverses[:1]))
            if count == 0:
                break
            residuals, stiffness = self._residuals(basis, inverses, mix[:, :count], x[:count])
            if self._preconditioner.kind is Kind.JACOBI and (
                stiffness[0] > _STIFF or self._system.work < _SMALL or step >= _MOST_JACOBI_STEPS
            ):
                self._preconditioner = self._system.cholesky(self._seed, self._pacer)
            size, unsettled = basis.size, self._expand(basis, residuals, stiffness, tol)
            if not unsettled.any():
                return count
            if basis.size == size or not stiffness[0] < _STIFFEST:
                break
            earlier = mix[:, :count][:, unsettled]
            self._pacer.spend(5 * count * self._system.work)
        raise out_of_reach("eigenvectors", tol)

    def _residuals(
        self, basis: _Basis, inverses: Floats, mix: Floats, x: Floats
    ) -> tuple[Floats, Floats]:
        """Set `x` to some Ritz vectors, and return each one's residual and its xᵀDx / xᵀLx."""
        np.dot(mix.T, basis.vectors[: basis.size], out=x)
        residuals, stiffness = np.dot(mix.T, basis.images[: basis.size]), np.empty(len(x))
        masses, degrees, found = self._masses, self._system.diagonal, self.vectors[: self._found]
        for i, residual in enumerate(residuals):
            stiffness[i] = _finish_residual(x[i], 1 / inverses[i], masses, degrees, residual)
            if len(found):
                residual -= masses * (found @ residual @ found)
        return residuals, stiffness

    def _expand(self, basis: _Basis, residuals: Floats, stiffness: Floats, tol: float) -> Mask:
        """Add the corrections of the Ritz vectors that are not yet within `tol`, and mark those."""
        size, count = basis.size, len(residuals)
        corrections, errors = basis.vectors[size : size + count], []
        for panel, correction in lanes.by_panels(residuals, corrections):
            energy = lanes.one_row(panel)
            self._preconditioner.apply(panel, correction, energy)
            errors += energy.ravel().tolist()
        noise = (50 * EPSILON) ** 2 * np.minimum(stiffness + stiffness[0], _STIFFEST)
        wanted = tol**2 / (stiffness if self._preconditioner.kind is Kind.JACOBI else 1)
        unsettled = ~(np.array(errors[:count]) <= wanted + noise)
        if added := int(np.count_nonzero(unsettled)):
            if added < count:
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
