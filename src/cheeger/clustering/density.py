"""What distances add to a neighbour graph: density, dimension, and which points lie far apart."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from cheeger.clustering.linkage import Dendrogram, agglomerate
from cheeger.core.adjacency import induced, row_of_entries
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices

_FAR = 3  # a gap is so many times the reach of a neighbourhood
SMALLEST_GROUP = 3
_SMOOTHINGS = 2
_WIDEST_RANGE = 30  # of the logarithm of spacing, so that its powers fit floats
_ALLOWANCE = 0.4  # in many dimensions a body's cuts grow so fast that an equal one is a bottleneck
_CHANCE = 0.55  # times ln n: the strongest bottleneck in a plane of random points, with a margin
_TWIG_DEGREE, _TWIG_SHARE = 2, 0.1


class Density(NamedTuple):
    """The logarithm of each point's distance to its neighbours, alone and averaged with theirs.

    `dimension` is that of the data at this scale (Levina and Bickel).
    """

    spacing: Floats
    smoothed: Floats
    dimension: float

    @classmethod
    def of(cls, distances: Floats, rows: Indices) -> Self:
        """Measure the distances to each point's neighbours, which are in `rows`."""
        logs = np.log(np.maximum(distances / (distances.max() or 1), 1e-300))
        reach = logs[:, -1]
        spacing = reach + np.log(np.exp(2 * (logs - reach[:, None])).mean(axis=1)) / 2
        smoothed = spacing = (spacing - np.median(spacing)).clip(-_WIDEST_RANGE, _WIDEST_RANGE)
        for _ in range(_SMOOTHINGS):
            smoothed = (smoothed + smoothed[rows].mean(axis=1)) / 2
        growth = np.median((reach[:, None] - logs).sum(axis=1)) / max(logs.shape[1] - 1, 1)
        return cls(spacing, smoothed, 1 / min(max(growth, 0.01), 1))


class Observations(NamedTuple):
    """A graph to cluster, with its density and its points if it was built from them."""

    csr: Csr
    density: Density | None = None
    points: Any = None

    @property
    def size(self) -> int:
        """The number of vertices."""
        return len(self.csr.indptr) - 1

    @property
    def has_twigs(self) -> bool:
        """Whether this is a sparse network, in which small sets hang by an edge by chance."""
        twigs = np.mean(np.diff(self.csr.indptr) <= _TWIG_DEGREE)
        return self.density is None and bool(twigs > _TWIG_SHARE)

    def part(self, vertices: Indices) -> "Observations":
        """Return some of the vertices, in the given order."""
        density, points = self.density, self.points
        if density is not None:
            density = Density(density[0][vertices], density[1][vertices], density.dimension)
        return Observations(
            induced(self.csr, vertices), density, None if points is None else points[vertices]
        )

    def weighted(self, valley: float, step: float) -> Csr:
        """Lighten the edges where points are sparse, and where their spacing changes.

        An edge is divided by the wider spacing of its ends to the power `valley`, and by the ratio
        of their spacings to the power `step`. Spacing varies little in many dimensions, where it
        says little.
        """
        if self.density is None:
            return self.csr
        (spacing, smoothed, _), u, v = self.density, row_of_entries(self.csr), self.csr.indices
        exponents = valley * np.maximum(smoothed[u], smoothed[v])
        exponents += step * np.abs(spacing[u] - spacing[v])
        return self.csr._replace(weights=self.csr.weights * np.exp(-exponents))

    def dendrogram(self, least: float, run: Run) -> Dendrogram:
        """Merge the vertices. A strength of 1 is the most that chance gives to data with no gap.

        That grows with the number of places to cut, and falls as more dimensions give more ways
        round. Of a graph alone the dimension is unknown, and its mean degree stands in for it.
        """
        tree = agglomerate(self.weighted(2, 2), least, _ALLOWANCE, run)
        if self.density is None:
            noise = math.sqrt(self.size / max(len(self.csr.indices), 1))
        else:
            noise = min(2 / self.density.dimension, (2 / self.density.dimension) ** 2)
        return tree._replace(strengths=tree.strengths / (_CHANCE * math.log(1 + self.size) * noise))


class Gaps(NamedTuple):
    """Of each point: its component without the edges across gaps, and the size of its clump or 0.

    A clump has too few points to fill a neighbourhood, so its members reach far for the rest.
    """

    part: Indices
    clumps: Indices

    @classmethod
    def of(cls, distances: Floats, rows: Indices) -> Self | None:
        """Find the gaps between points and their neighbours, if there are any."""
        (n, count), reach = rows.shape, distances[:, -1]
        far, clumps = (distances > _FAR * reach[rows]) & (reach[rows] > 0), np.zeros(n, np.int32)
        if not len(reaching := np.flatnonzero(far.any(axis=1))):
            return None
        before = np.maximum(distances[reaching], reach[rows[reaching]].min(axis=1, keepdims=True))
        jumps = distances[reaching, 1:] > _FAR * before[:, :-1]
        clumps[reaching] = (jumps * np.arange(2, count + 1)).max(axis=1, initial=0)
        far |= (clumps[:, None] > 0) & (np.arange(1, count + 1) >= clumps[:, None])
        starts = np.arange(n + 1, dtype=np.int32) * count
        votes = sparse.csr_array((np.where(far, -1, 1).ravel(), rows.ravel(), starts), (n, n))
        return cls(csgraph.connected_components(votes + votes.T > 0, directed=False)[1], clumps)
