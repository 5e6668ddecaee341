"""The subspace in which Davidson's method looks for eigenvectors."""

from functools import partial

import numpy as np

from cheeger.core.types import Floats
from cheeger.linalg import panels, rows
from cheeger.linalg.system import System, reciprocal

# Squared sines. Below the first, new vectors are made orthogonal to the basis at full length,
# since doing it in coefficients would cancel. Below the second, a direction adds nothing.
_OBLIQUE, _DEPENDENT = 1e-4, 1e-8


class Subspace:
    """Vectors in rows, their images under L, and their Gram matrices under L and the masses.

    The vectors are orthogonal, in the masses, to the null space and to the rows of `found`.
    """

    def __init__(self, system: System, masses: Floats, found: Floats, room: int) -> None:
        self._system, self._masses, self._found = system, masses, found
        self._shares = system.shares(masses)
        self.vectors, self.images = np.zeros((2, -(-room // 4) * 4, system.n))
        self._energy, self._mass = np.zeros((2, room, room))
        self._last_axes: dict[bytes, tuple[Floats, Floats]] = {}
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
        weights = rows.padded(mix)
        self._system.sum_over_parts(partial(self._combine, weights, self.vectors, self.images))

    def residuals(self, values: Floats, mix: Floats, x: Floats, residuals: Floats) -> Floats:
        """Write some Ritz vectors and their residuals into rows, and return each xᵀDx / xᵀLx."""
        system, masses, found, weights = self._system, self._masses, self._found, rows.padded(mix)
        degrees = system.diagonal

        def some_columns(first: int, stop: int) -> Floats:
            stiffness = self._combine(weights, x, residuals, first, stop)
            rows.finish_residuals(x, values, masses, degrees, residuals, stiffness, first, stop)
            return stiffness

        stiffness = system.sum_over_parts(some_columns)
        if len(found):
            for residual in residuals:
                system.centre(residual)
            residuals -= masses * (residuals @ found.T @ found)
        return stiffness

    def _combine(self, weights: Floats, x: Floats, images: Floats, first: int, stop: int) -> Floats:
        """Write some columns of combinations and of their images, and return a 0 for each."""
        tile = np.empty((len(weights), rows.TILE))
        rows.combine(weights, self.vectors, x, tile, first, stop)
        rows.combine(weights, self.images, images, tile, first, stop)
        return np.zeros(len(weights))

    def _measure(self, first: int, stop: int) -> None:
        system, new = self._system, slice(first, stop)
        block, found = self.vectors[new], self._found
        # What is taken out may dwarf what is left, and so may the rounding of one pass.
        for turn in range(3 if len(found) else 1):
            if turn:
                block -= (self._masses * block) @ found.T @ found
            for row in block:
                system.centre(row, self._shares)
        for panel, image in panels.by_panels(self.vectors[new], self.images[new]):
            system.multiply(panel, image)

        def some_columns(begin: int, end: int) -> Floats:
            sums = np.zeros((2, stop - first, stop))
            rows.add_products(self.vectors[:stop], self.images[new], self._masses, sums, begin, end)
            return sums

        products = system.sum_over_parts(some_columns)
        for gram, lower in zip((self._energy, self._mass), products, strict=True):
            for i in range(first, stop):
                gram[i, : i + 1] = gram[: i + 1, i] = lower[i - first, : i + 1]
        self.size = stop

    def _orthonormal(self, mix: Floats) -> Floats:
        """Return the coefficients of an L-orthonormal basis for what `mix` spans."""
        spread, axes = self._axes(mix.T @ self._energy[: self.size, : self.size] @ mix)
        kept = spread > _DEPENDENT
        return mix @ (axes[:, kept] / np.sqrt(spread[kept]))

    def _axes(self, gram: Floats) -> tuple[Floats, Floats]:
        """Diagonalise a Gram matrix, as if all its vectors had length 1."""
        if (key := gram.tobytes()) not in self._last_axes:  # `ritz` asks again after `adopt`
            scale = np.sqrt(reciprocal(gram.diagonal()))
            spread, axes = np.linalg.eigh(gram * scale * scale[:, None])
            self._last_axes = {key: (spread, axes * scale[:, None])}
        return self._last_axes[key]
