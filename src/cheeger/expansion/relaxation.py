"""The semidefinite relaxation of one branch, tightened by the triangle inequalities it violates.

Its variable stands for Y = xxᵀ / mass(x), which turns the ratio into a linear objective.
"""

import math
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array, eye_array, vstack

from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices
from cheeger.linalg.programs import ConicSolution, solve_conic
from cheeger.proofs.definite import dense_laplacian
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.semidefinite import Branch, Dual

_ITERATIONS = 200  # between two rounds of triangles
_NEW_TRIANGLES = 30  # for each variable, in a round


class Relaxation:
    """A program that is solved a little further at each `step`.

    Rows of the program, in order: the mass equation, the anchor equations, pairs, sizes,
    complementary sizes, the same two for a bisection's floor, triangles, and the semidefinite cone.
    """

    def __init__(self, problem: ExpansionProblem, branch: Branch, unit: float) -> None:
        """Set up the program, scaled for a constant of about `unit`."""
        self.variables = variables = branch.variables()
        self._anchored = bool(branch.inside.any())
        masses = problem.masses @ variables
        n = self._n = len(masses)
        self._upper = np.triu_indices(n)
        self._place = np.zeros((n, n), np.int32)
        self._place[self._upper] = self._place.T[self._upper] = np.arange(len(self._upper[0]))
        # With masses of mean 1 and weights near the constant, entries and objective are near 1.
        ends = problem.total_mass / 2, -problem.least_mass  # the sign tells which side is allowed
        self._ends = [float(end) for end in ends if end]
        self._mass_unit, self._unit = float(problem.masses.mean()), unit
        laplacian = (
            variables.T @ dense_laplacian(problem.csr) @ variables / (unit * self._mass_unit)
        )
        self._cost = (laplacian * (2 - np.eye(n)))[self._upper]
        self._equations, self._inequalities = self._fixed_rows(masses)
        self._triples = np.zeros((0, 3), np.int32)
        self._point: ConicSolution | None = None

    @property
    def matrix(self) -> Floats:
        """The current Y."""
        assert self._point is not None
        return self._point.x[self._place]

    @property
    def step_work(self) -> int:
        """What a step costs, in the units of the exhaustive search."""
        return _ITERATIONS * (self._n**3 // 60 + 2 * self._n**2 + 2000)

    def step(self, run: Run) -> Dual:
        """Renew the triangles, iterate, and return the multipliers reached."""
        if self._point is not None:
            self._renew_triangles(self._point)
        i, j, k = self._triples.T
        triangles = self._rows((i, i, 1.0), (j, k, 1.0), (i, j, -1.0), (i, k, -1.0))
        cone = eye_array(len(self._cost)) * np.where(np.equal(*self._upper), 1, math.sqrt(2))
        rows = vstack([self._equations, self._inequalities, triangles, cone])
        limits = np.zeros(rows.shape[0])
        limits[0] = -self._n / 2
        cones = {
            "z": self._equations.shape[0],
            "l": self._inequalities.shape[0] + len(self._triples),
            "s": [self._n],
        }
        self._point = solve_conic(
            -rows, limits, self._cost, cones, start=self._point, tol=1e-7,
            max_iterations=_ITERATIONS, run=run,
        )  # fmt: skip
        return self._dual(self._point.y)

    def _rows(self, *terms: tuple[Any, Any, float]) -> csr_array:
        """Build one row for each place in the index arrays: the sum of factor * Y[i, j]."""
        count = len(terms[0][0])
        columns = np.concatenate([self._place[i, j] for i, j, _ in terms])
        factors = np.repeat([factor for *_, factor in terms], count)
        rows = np.tile(np.arange(count), len(terms))
        return coo_array((factors, (rows, columns)), shape=(count, len(self._cost))).tocsr()

    def _fixed_rows(self, masses: Floats) -> tuple[csr_array, csr_array]:
        n, width = self._n, len(self._cost)
        every = np.arange(n, dtype=np.int32)
        diagonal = self._rows((every, every, 1.0))
        products = coo_array(
            (np.tile(masses, n), (every.repeat(n), self._place.ravel())), (n, width)
        )
        equations = [csr_array(masses[None] / self._mass_unit) @ diagonal]
        inequalities, others = [self._rows((*np.triu_indices(n, 1), 1.0))], every[1:]
        for end in self._ends:
            inequalities.append(sizes := csr_array(np.sign(end) * diagonal - products / end))
            if self._anchored:
                inequalities.append(sizes[0 * others] - sizes[others])
        if self._anchored:
            equations.append(self._rows((others, 0 * others, 1.0), (others, others, -1.0)))
        return csr_array(vstack(equations)), csr_array(vstack(inequalities))

    def _dual(self, duals: Floats) -> Dual:
        n, extra = self._n, (self._n - 1) * self._anchored
        counts = [1, extra, n * (n - 1) // 2, *[n, extra] * len(self._ends), len(self._triples)]
        parts = np.split(duals * self._unit * self._mass_unit, np.cumsum(counts))
        level, anchored, pairs, *by_end, triangles, _ = parts
        anchors, used = np.zeros(n), triangles > 0
        if self._anchored:
            anchors[1:] = anchored
            for sizes, complements in zip(by_end[::2], by_end[1::2], strict=True):
                sizes += np.append(complements.sum(), -complements)
        sizes, *floors = (
            part / abs(end) for part, end in zip(by_end[::2], self._ends, strict=True)
        )
        return Dual(
            float(level[0]) / self._mass_unit,
            pairs,
            sizes,
            self._triples[used].ravel(),
            triangles[used],
            anchors,
            *floors,
        )

    def _renew_triangles(self, point: ConicSolution) -> None:
        """Drop the triangles with no multiplier, and add the most violated ones."""
        start = self._equations.shape[0] + self._inequalities.shape[0]
        end = start + len(self._triples)
        kept, fresh = point.y[start:end] > 0, _violated(self.matrix, _NEW_TRIANGLES)
        self._triples = np.concatenate([self._triples[kept], fresh])
        y, s = (
            np.concatenate([v[:start], v[start:end][kept], np.zeros(len(fresh)), v[end:]])
            for v in (point.y, point.s)
        )
        self._point = point._replace(y=y, s=s)


def _violated(matrix: Floats, each: int) -> Indices:
    """Return, for each apex i, up to `each` triples that break (xᵢ − xⱼ)(xᵢ − xₖ) >= 0 the most."""
    n = len(matrix)
    triples, every = [], np.arange(n)
    for apex, row in enumerate(matrix):
        slack = row[apex] - row[:, None] - row + matrix
        partner = slack.argmin(axis=1)  # one for each j, which spreads them out
        worst = slack[every, partner]
        chosen = np.argsort(worst, kind="stable")[:each]
        chosen = chosen[worst[chosen] < -1e-3 * matrix.diagonal().mean()]
        ends = np.sort([chosen, partner[chosen]], axis=0)
        triples.append(np.column_stack([np.full(len(chosen), apex), *ends]))
    return np.unique(np.concatenate(triples), axis=0).astype(np.int32)
