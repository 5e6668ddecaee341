"""The matrix L + diag(shift), its null space, and cheap approximations of its inverse."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property, partial, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import components, induced, row_sums
from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.linalg import panels
from cheeger.linalg.approximate_cholesky import approximate_cholesky, substitute
from cheeger.linalg.laplacian import compact, multiply
from cheeger.linalg.panels import load, store, zero
from cheeger.proofs.definite import dense_laplacian

_WORK_OF_A_PART = 600_000


class Preconditioning(Enum):
    """How a preconditioner was made."""

    JACOBI = auto()
    DENSE = auto()
    BORROWED = auto()
    CHOLESKY = auto()


class Preconditioner(NamedTuple):
    """An approximate inverse T.

    ``apply(r, z, energy)`` sets z to Tr and `energy` to rᵀz, for a vector or a panel.
    """

    kind: Preconditioning
    apply: Callable[[Floats, Floats, Floats], None]


class System:
    """L + diag(shift). A component *floats* if it has no shift: constants on it map to zero."""

    def __init__(self, csr: Csr, shift: Floats, run: Run) -> None:
        self.csr, self.shift, self.n, self.run = csr, shift, len(shift), run
        self._compact = compact(csr)
        self.work = len(csr.indices) + 4 * self.n
        if shift.all():
            self.component, self.floating = np.zeros(self.n, np.int32), np.zeros(1, np.bool_)
        else:
            count, self.component = components(csr)
            self.floating = np.ones(count, np.bool_)
            self.floating[self.component[shift > 0]] = False

    def renumbered(self, order: Indices) -> System:
        """Return the same system with ``order[i]`` renamed to i."""
        return System(induced(self.csr, order), self.shift[order], self.run)

    @cached_property
    def _parts(self) -> list[tuple[int, int]]:
        count = 1 << min(4, max(0, (self.work // _WORK_OF_A_PART).bit_length() - 1))
        work_before = self.csr.indptr + 4 * np.arange(self.n + 1)
        cuts = np.searchsorted(work_before, np.arange(count + 1) * self.work // count)
        return list(pairwise(cuts.tolist()))

    def sum_over_parts(self, task: Callable[[int, int], Floats]) -> Floats:
        """Add up ``task(first, stop)`` over ranges of vertices that no thread count changes."""
        if self.work < 2 * _WORK_OF_A_PART:
            return task(0, self.n)
        return reduce(np.add, self.run.map(lambda part: task(*part), self._parts))

    def multiply(self, x: Floats, image: Floats) -> Floats:
        """Set `image` to the matrix times a vector or panel, and return xᵀ·image."""

        def some_rows(first: int, stop: int) -> Floats:
            energy = panels.one_row(x)
            multiply(self._compact, self.shift, x, image, energy, first, stop)
            return energy

        return self.sum_over_parts(some_rows)

    @cached_property
    def diagonal(self) -> Floats:
        """The diagonal of the matrix."""
        return row_sums(self.csr) + self.shift

    @cached_property
    def _uniform(self) -> Floats:
        return self.shares(np.ones(self.n))

    def totals(self, masses: Floats) -> Floats:
        """Return the mass of each component."""
        return np.bincount(self.component, masses, len(self.floating)).astype(np.float64)

    def shares(self, masses: Floats) -> Floats:
        """Return each vertex's share of its component's mass, or 0 unless the component floats."""
        return masses * np.where(self.floating, reciprocal(self.totals(masses)), 0)[self.component]

    def centre(self, x: Floats, shares: Floats | None = None) -> None:
        """Take from a vector or panel its mean on each floating component, weighed by `shares`."""
        if self.floating.any():
            means = np.zeros((len(self.floating), *x.shape[1:]))
            _centre(self.component, self._uniform if shares is None else shares, x, means)

    def jacobi(self) -> Preconditioner:
        """Invert the diagonal alone, which is enough on an expander."""
        inverse = reciprocal(self.diagonal)
        return Preconditioner(Preconditioning.JACOBI, partial(divide_by_diagonal, inverse))

    def dense(self) -> Preconditioner:
        """Invert the whole matrix."""
        inverse = self.grounded_inverse()

        def apply(r: Floats, z: Floats, energy: Floats) -> None:
            np.matmul(inverse, r, out=z)
            energy[0] = np.einsum("v...,v...->...", r, z)

        return Preconditioner(Preconditioning.DENSE, apply)

    def cholesky(self, pacer: Pacer) -> Preconditioner:
        """Factor the matrix approximately, which works on every graph."""
        factor = approximate_cholesky(self.csr, self.shift, pacer)

        def apply(r: Floats, z: Floats, energy: Floats) -> None:
            z[:] = r
            substitute(factor, z, energy)

        return Preconditioner(Preconditioning.CHOLESKY, apply)

    def grounded_diagonal(self) -> Floats:
        """Return the diagonal, with each floating component tied down at its heaviest vertex.

        That makes the matrix definite, and changes a solution only by a constant on each component.
        """
        by_weight = np.argsort(-self.diagonal, kind="stable")
        heaviest = by_weight[np.unique(self.component[by_weight], return_index=True)[1]]
        grounds, diagonal = heaviest[self.floating], self.diagonal.copy()
        diagonal[grounds] = np.where(diagonal[grounds] > 0, 2 * diagonal[grounds], 1)
        return diagonal

    def grounded_inverse(self) -> Floats:
        """Return the dense inverse with that diagonal: all NaN, if rounding makes it singular."""
        matrix = dense_laplacian(self.csr)
        np.fill_diagonal(matrix, self.grounded_diagonal())
        try:
            return np.asarray(np.linalg.inv(matrix), np.float64)
        except np.linalg.LinAlgError:
            return np.full_like(matrix, np.nan)


def reciprocal(values: Floats) -> Floats:
    """Return 1 / values where they are positive, and 0 elsewhere."""
    with np.errstate(over="ignore"):
        return np.divide(1, values, out=np.zeros(values.shape), where=values > 0)


@kernel
def _centre(component: Indices, shares: Floats, x: Floats, means: Floats) -> None:
    running = zero(x)  # over a run of vertices in one component
    for v in range(len(x)):
        part = load(component, v)
        running += load(shares, v) * load(x, v)
        if v + 1 == len(x) or load(component, v + 1) != part:
            store(means, part, load(means, part) + running)
            running = zero(x)
    for v in range(len(x)):
        store(x, v, load(x, v) - load(means, load(component, v)))


@vector_kernel
def divide_by_diagonal(inverse: Floats, r: Floats, z: Floats, energy: Floats) -> None:
    """Apply Jacobi's preconditioner, given the `inverse` of the diagonal."""
    total = zero(r)
    for v in range(len(r)):
        scaled = load(inverse, v) * load(r, v)
        store(z, v, scaled)
        total += scaled * load(r, v)
    store(energy, 0, total)
