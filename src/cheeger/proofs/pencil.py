"""The ratios of xᵀL_Hx to xᵀL_Gx, and resistances in H, from untrusted solves in the sparse H."""

import math
from functools import cached_property, partial

import numpy as np

from cheeger.core.adjacency import to_matrix
from cheeger.core.edges import EdgeList
from cheeger.core.errors import ConvergenceError
from cheeger.core.kernel import kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Floats, Integers
from cheeger.proofs.faults import LOWER, FaultCosts, Sample
from cheeger.proofs.hints import Hints
from cheeger.proofs.lanczos import ceiling, least_overlap
from cheeger.proofs.random_currents import mean_squared_gaps, random_currents

_WIDTH = 8  # the columns that are solved for at once
_LEAST_STEP = 1e-7


class Pencil:
    """Lanczos steps on L_H⁺L_G in the inner product of L_H, and sketches by random currents.

    A `rigorous` one solves finely, has eight starts and tracks its errors, as `enclosure` needs.
    Whatever defeats the solver, such as an H that is not connected, raises `ConvergenceError`.
    """

    def __init__(
        self, sample: Sample, random: np.random.Generator, hints: Hints, run: Run, rigorous: bool
    ) -> None:
        from scipy.sparse.csgraph import dijkstra

        run.require_time()
        self._full, self._sparse, self._random, self._run = sample.edges, sample.kept(), random, run
        csr, self.degrees, self._rigorous = self._sparse.csr(), self._sparse.degrees(), rigorous
        with np.errstate(all="ignore"):
            lengths = to_matrix(csr._replace(weights=1 / csr.weights))
        # The root of the resistance of a path from each vertex to one centre.
        self._distances = np.sqrt(dijkstra(lengths, indices=[int(self.degrees.argmax())])[0])
        if not np.isfinite(self._distances).all():
            raise ConvergenceError("the sparsifier is not connected")
        self._solver = hints.solver(csr, None, run)
        self._alphas: list[Floats] = []
        self._betas: list[Floats] = []
        self._error, self.steps = 0.0, 0

    @cached_property
    def rounding(self) -> float:
        """A bound on the norm of the rounding errors of one step, for vectors of norm 1."""
        reach = (self._full.counts() + 16) * (self._distances + self._distances.mean())
        return 4 * EPSILON * math.hypot(*reach * np.sqrt(self._full.degrees() + self.degrees))

    def advance_to(self, steps: int) -> tuple[float, float]:
        """Go on to so many steps, and return the extreme ratios seen. The true ones lie beyond."""
        from scipy.linalg import eigvalsh_tridiagonal

        if not self._alphas:
            currents = self._noise(_WIDTH if self._rigorous else 1)
            norm = self._norm(start := self._solve(currents))
            self._previous, self._current = np.zeros_like(start), start / norm
            self._note_error(currents / norm, self._current)
        while self.steps < steps:
            self.steps += 1
            last = self._betas[-1] if self._betas else np.ones(1)
            if last.max() <= _LEAST_STEP:  # the whole space has been seen
                continue
            following = self._solve(currents := self._times(self._full, self._current))
            self._note_error(currents, following)
            self._alphas.append(np.einsum("vc,vc->c", currents, self._current))
            following -= self._alphas[-1] * self._current + last * self._previous
            following -= following.mean(axis=0)
            self._betas.append(self._norm(following))
            self._previous, self._current = self._current, following / self._betas[-1]
        values = np.array([eigvalsh_tridiagonal(a, b[:-1]) for a, b in self._tridiagonals()])
        return 1 / max(values.max(), _LEAST_STEP), 1 / max(values.min(), _LEAST_STEP)

    def enclosure(self, failure: float) -> tuple[float, float]:
        """Return bounds on every ratio. Each fails with probability `failure`, whenever asked."""
        error = self._error + self.rounding * (1 + np.max(self._alphas + self._betas))
        overlap = least_overlap(failure, self._full.n, _WIDTH) - 2 * error
        if not (self._rigorous and overlap > 0):
            raise ConvergenceError("the solves are too inexact")
        greatest = max(ceiling(a, b, overlap, error) for a, b in self._tridiagonals())
        least = -max(ceiling(-a, b, overlap, error) for a, b in self._tridiagonals())
        return 1 / greatest, 1 / least if least > 0 else math.inf

    def remainders(self, columns: int) -> tuple[Floats, float]:
        """Sketch the remainder in H of each edge of G, and bound the norm of each solve's error."""
        points, error = np.empty((self._full.n, columns)), 0.0
        for first in range(0, columns, _WIDTH):
            potentials = self._solve(currents := self._noise(_WIDTH))
            image = self._times(self._sparse, potentials)
            errors = self._distances @ abs(currents - image) + self.rounding * self._norm(
                potentials
            )
            error = np.max(errors, initial=error)
            points[:, first : first + _WIDTH] = potentials - image / self.degrees[:, None]
        return mean_squared_gaps(points, self._full.low, self._full.high), error

    def _noise(self, columns: int) -> Floats:
        """Return Gaussian currents whose potentials are white in the norm of L_H."""
        n, low, high, weights = self._sparse
        return random_currents(n, low, high, np.sqrt(weights), columns, self._random, self._run)

    def _solve(self, currents: Floats) -> Floats:
        self._run.require_time()
        potentials = self._solver(currents.copy(), 1e-10 if self._rigorous else 1e-4)
        return potentials.reshape(currents.shape) - potentials.mean(axis=0)

    def _times(self, edges: EdgeList, x: Floats) -> Floats:
        return np.stack(self._run.map(partial(_net_flows, edges), x.T.copy()), axis=1)

    def _norm(self, potentials: Floats) -> Floats:
        energies = np.einsum("vc,vc->c", potentials, self._times(self._sparse, potentials))
        if not np.isfinite(energies).all():
            raise ConvergenceError("a solve overflowed")
        return np.sqrt(np.maximum(energies, 1e-200))  # which covers underflow

    def _note_error(self, currents: Floats, potentials: Floats) -> None:
        if self._rigorous:  # a solve errs by at most the cost of routing its residual to the centre
            residual = currents - self._times(self._sparse, potentials)
            self._error = np.max(self._distances @ abs(residual), initial=self._error)

    def _tridiagonals(self) -> list[tuple[Floats, Floats]]:
        return list(zip(np.stack(self._alphas, 1), np.stack(self._betas, 1), strict=True))


@kernel
def _net_flows(edges: EdgeList, x: Floats) -> Floats:
    """Return Lx. The flows of a run of edges from one vertex are added before they are stored."""
    product, source, total = np.zeros(len(x)), np.uint32(0), 0.0
    for edge in range(len(edges.weights)):
        u, v = np.uint32(edges.low[edge]), np.uint32(edges.high[edge])
        if u != source:
            product[source] += total
            source, total = u, 0.0
        flow = edges.weights[edge] * (x[u] - x[v])
        product[v] -= flow
        total += flow
    product[source] += total
    return product


def slack(ratios: tuple[float, float], epsilon: float, side: int) -> float:
    """Return an s with M ⪰ s·L_H, if `ratios` enclose those of L_H to L_G."""
    if side == LOWER:
        return 1 - max(0.0, 1 - epsilon) / ratios[0] - 1e-12 if ratios[0] > 0 else -math.inf
    return (1 + epsilon) / ratios[1] - 1 - 1e-12


class SketchedCosts(FaultCosts):
    """The costs that follow from H's `degrees`, bounds on its `remainders`, and M ⪰ `room`·L_H."""

    def __init__(self, difference: EdgeList, degrees: Floats, remainders: Floats, room: float):
        super().__init__(difference)
        self._local, self._remainders = 1 / (room * degrees), remainders / room

    def of_edges(self, chosen: Integers | slice = slice(None)) -> Floats:
        """Return each edge's load times a bound on its resistance in M."""
        _, u, v, loads = self.loads.only(chosen)
        return loads * (self._local[u] + self._local[v] + self._remainders[chosen])

    def of_vertices(self, run: Run) -> Floats:
        """Return twice a vertex's largest load relative to a neighbour, plus its remainders."""
        (n, low, high, loads), largest = self.loads, np.zeros(self.loads.n)
        np.maximum.at(largest, low, loads * self._local[high])
        np.maximum.at(largest, high, loads * self._local[low])
        return 2 * largest + EdgeList(n, low, high, loads * self._remainders).degrees()

    def of_set(self, lost: Integers, known: int, cost: float) -> float:
        """Return the sum of the costs."""
        return cost + float(self.of_edges(lost[known:]).sum())
