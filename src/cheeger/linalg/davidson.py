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

from cheeger.core.errors import out_of_reach
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer
from cheeger.core.types import Floats, Mask
from cheeger.linalg import panels
from cheeger.linalg.chebyshev import MOST_WANTED, filter_subspace
from cheeger.linalg.conjugate_gradients import ConjugateGradients
from cheeger.linalg.rayleigh import minimise_quotient
from cheeger.linalg.subspace import Subspace
from cheeger.linalg.system import Preconditioning, System, reciprocal

_STEPS_BETWEEN_REFRESHES = 100
_MOST_STEPS = 10_000

# A step costs the square of the block's width, and each later block must avoid the earlier ones.
_WIDEST_BLOCK = 32

# Eigenvalues further apart than this drown each other in rounding, so they are found in turn.
_WIDEST_RANGE = 1e6
_WIDE_RANGE = 1e3  # from here, every restart pays for measuring the basis afresh

_SMALL = 50_000  # work of a product: on a smaller graph, a factor is quicker than a trial
_FILTERED_FROM = 50_000  # entries: with fewer, the filter saves less than it takes to compile

# The most steps of a trial solve after which each method is worth its time: descent for one vector,
# a filter for a few, and for any number Davidson's steps, so dear that Jacobi must match a factor.
_TRIAL_FOR_ONE, _TRIAL_FOR_FEW, _TRIAL_FOR_MANY, _TRIAL_TOLERANCE = 60, 40, 24, 1e-7

# The steps of a Chebyshev filter that cost as much as Davidson's method with each preconditioner.
_FILTER_OR_FACTOR, _FILTER_OR_JACOBI = 150, 300
_DEAR_PRODUCT = 40  # work for each vertex: from here, a basis costs less than the products it saves

_STIFFEST = 1e24  # past this, the rounding of x is no longer small beside xᵀLx


class Davidson:
    """A search that turns the rows of `vectors` into eigenvectors, a block at a time.

    A block is found whole, so each eigenvalue comes as often as it repeats.
    """

    def __init__(self, system: System, masses: Floats, vectors: Floats) -> None:
        self._system, self._masses, self._pacer = system, masses, Pacer(system.run)
        self._preconditioner = system.jacobi()
        self._found = 0
        self.vectors, self._residuals = vectors, np.empty_like(vectors[:_WIDEST_BLOCK])

    def converge(self, tol: float) -> None:
        """Improve `vectors` until each residual Lx − λMx is about `tol` of λMx.

        Both are measured in the norm of the preconditioner.
        """
        random = self._system.run.random()
        while self._found < len(self.vectors):
            rest = self.vectors[self._found : self._found + _WIDEST_BLOCK]
            # Noise of this size gives each eigenvector an equal share of the start.
            rest[:] = random.standard_normal(rest.shape) * np.sqrt(reciprocal(self._masses))
            start = rest
            if self._preconditioner.kind is Preconditioning.JACOBI:
                noise = random.standard_normal((self._system.n, 1))
                start, suffices = self._try_jacobi(noise, rest, tol / 1.1)
                if not suffices:
                    self._preconditioner = self._system.cholesky(self._pacer)
            settled = rest[: self._settle(start, rest, tol)]
            settled /= np.sqrt(settled**2 @ self._masses)[:, None]
            self._found += len(settled)

    def _try_jacobi(self, noise: Floats, start: Floats, tol: float) -> tuple[Floats, bool]:
        """Return a better `start`, and whether Jacobi's preconditioner suffices from there.

        It must at least solve for `noise` quickly. Elsewhere it is worse than slow: it settles on a
        weakly tied vertex long before a smooth eigenvector of a lower eigenvalue shows.
        """
        system, masses, pacer, count = self._system, self._masses, self._pacer, len(self.vectors)
        if system.work < _SMALL:
            return start, False
        large = len(system.csr.indices) >= _FILTERED_FROM
        few = count <= (MOST_WANTED if large else 1) and not self._found
        # A few clusters stall the first steps, so for a few vectors too the trial is patient.
        patience = _TRIAL_FOR_ONE if few else _TRIAL_FOR_MANY
        trial = ConjugateGradients(system, self._preconditioner, patience, pacer)
        solution = trial.solve(noise, None, _TRIAL_TOLERANCE)
        if solution is None or (count > 1 and trial.steps > _TRIAL_FOR_FEW):
            return start, False
        start[0] = solution[:, 0]
        if count == 1:
            return start, minimise_quotient(system, masses, start[0], tol, pacer)
        if few and trial.steps > _TRIAL_FOR_MANY:
            return filter_subspace(system, masses, start, tol, _FILTER_OR_FACTOR, pacer)
        if few and system.work < _DEAR_PRODUCT * system.n:
            start, _ = filter_subspace(system, masses, start, tol, _FILTER_OR_JACOBI, pacer)
        return start, True

    def _settle(self, start: Floats, x: Floats, tol: float) -> int:
        """Write the next eigenvectors in the first rows of `x`, and say how many."""
        count, kept = len(x), len(x) + 2 + len(x) // 4
        room = kept + count + max(4, 2 * count)
        basis = Subspace(self._system, self._masses, self.vectors[: self._found], room)
        basis.vectors[: len(start)] = start
        basis.adopt(0, len(start))
        earlier, refreshed = np.zeros((0, 0)), 0
        for step in range(_MOST_STEPS):
            inverses, mix = basis.ritz()
            if basis.size + count > room:
                basis.restart(mix[:, :kept], earlier)
                # Rounding errors add up, and soon where eigenvalues lie far apart.
                wide = inverses[0] > _WIDE_RANGE * inverses[:count][-1]
                if wide or step >= refreshed + _STEPS_BETWEEN_REFRESHES:
                    basis.adopt(0, basis.size)
                    refreshed = step
                inverses, mix = basis.ritz()
            count = int(np.count_nonzero(_WIDEST_RANGE * inverses[:count] > inverses[:1]))
            if count == 0:
                break
            residuals = self._residuals[:count]
            stiffness = basis.residuals(1 / inverses[:count], mix[:, :count], x, residuals)
            size, unsettled = basis.size, self._expand(basis, residuals, stiffness, tol)
            if not unsettled.any():
                return count
            if basis.size == size or not stiffness[0] < _STIFFEST:
                break
            earlier = mix[:, :count][:, unsettled]
            self._pacer.spend(5 * count * self._system.work)
        raise out_of_reach("eigenvectors", tol)

    def _expand(self, basis: Subspace, residuals: Floats, stiffness: Floats, tol: float) -> Mask:
        """Add the corrections of the Ritz vectors that are not yet within `tol`, and mark those."""
        size, count = basis.size, len(residuals)
        corrections, errors = basis.vectors[size : size + count], []
        for panel, correction in panels.by_panels(residuals, corrections):
            energy = panels.one_row(panel)
            self._preconditioner.apply(panel, correction, energy)
            errors += energy.ravel().tolist()
        noise = (50 * EPSILON) ** 2 * np.minimum(stiffness + stiffness[0], _STIFFEST)
        wanted = tol**2 / (stiffness if self._preconditioner.kind is Preconditioning.JACOBI else 1)
        unsettled = ~(np.array(errors[:count]) <= wanted + noise)
        if added := int(np.count_nonzero(unsettled)):
            if added < count:
                corrections[:added] = corrections[unsettled]
            basis.adopt(size, size + added)
        return unsettled
