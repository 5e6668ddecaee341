"""Steps of the random walk, for one distribution or a block of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core.adjacency import row_sums
from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Floats
from cheeger.linalg import panels
from cheeger.linalg.laplacian import as_block
from cheeger.linalg.panels import load, store


class RandomWalk:
    """The walk that leaves a vertex along each edge in proportion to its weight.

    Parameters
    ----------
    csr
        The edges.
    degrees
        Each vertex's degree, at least the weight of its edges. The excess acts as a loop, and a
        vertex of degree 0 keeps what it holds. By default there is no excess.
    lazy
        Whether half of the mass stays put at each step, which makes the matrix (I + AD⁻¹)/2.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> walk = RandomWalk(cheeger.as_graph(nx.path_graph(3)).csr, lazy=True)
    >>> walk.spread(np.array([1.0, 0.0, 0.0]), steps=2)
    array([0.375, 0.5  , 0.125])
    """

    def __init__(self, csr: Csr, degrees: Floats | None = None, lazy: bool = False) -> None:
        leaving = row_sums(csr)
        degrees = leaving if degrees is None else degrees
        self._degrees = np.where(degrees > 0, degrees, 1.0)
        moving = 0.5 if lazy else 1.0
        totals = np.repeat(degrees / moving, np.diff(csr.indptr))
        self._chances = csr._replace(weights=csr.weights / totals)
        self._staying = np.maximum(0.0, 1 - moving * leaving / self._degrees)

    def spread(self, mass: NDArray[Any], steps: int = 1) -> Floats:
        """Return (AD⁻¹)ᵗ `mass`: where the mass of a vector, or of each column, lies afterwards."""
        degrees = self._degrees if mass.ndim == 1 else self._degrees[:, None]
        return self.average(mass / degrees, steps) * degrees

    def average(self, values: NDArray[Any], steps: int = 1) -> Floats:
        """Return (D⁻¹A)ᵗ `values`: the mean value that a walk from each vertex ends on."""
        block = as_block(values, len(self._staying), "values")
        averaged = np.empty(block.shape)
        for part in panels.panel_slices(block.shape[1]):
            current = panels.to_panel(block[:, part])
            following = panels.empty_like(current)
            for _ in range(steps):
                _step(self._chances, self._staying, current, following)
                current, following = following, current
            averaged[:, part] = panels.columns_of(current, part.stop - part.start)
        return averaged.reshape(values.shape)


@kernel
def _step(chances: Csr, staying: Floats, current: Floats, following: Floats) -> None:
    indptr, indices, weights = chances
    for v in range(len(staying)):
        total = load(staying, v) * load(current, v)
        for entry in range(load(indptr, v), load(indptr, v + 1)):
            total += load(weights, entry) * load(current, load(indices, entry))
        store(following, v, total)
