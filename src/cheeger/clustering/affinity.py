"""From features to a weighted graph of nearest neighbours."""

import math
from enum import StrEnum
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from cheeger.clustering.density import Density
from cheeger.clustering.neighbours import Points, distinct_rows, nearest
from cheeger.core.adjacency import induced, to_matrix
from cheeger.core.errors import InputError, number_from, one_of
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices

_USUAL_NEIGHBOURS, _LARGE_SAMPLE, _THIN = 10, 500, 2.5  # the last in dimensions
_SQUARED = ("sqeuclidean", "cosine", "correlation")


class Affinity(StrEnum):
    """Where the graph comes from."""

    NEAREST_NEIGHBORS = "nearest_neighbors"
    GAUSSIAN = "gaussian"
    RBF = "rbf"
    PRECOMPUTED = "precomputed"
    DISTANCES = "precomputed_nearest_neighbors"


class Similarity(NamedTuple):
    """How points are joined to their neighbours, and how much each edge weighs."""

    affinity: Affinity
    neighbours: int | float
    gamma: float
    metric: Any

    @classmethod
    def checked(cls, affinity: object, neighbours: Any, gamma: object, metric: Any) -> Self:
        """Take the user's options, if they are in range."""
        most = math.inf if isinstance(neighbours, Integral) else 1
        if not (isinstance(neighbours, Real) and 0 < float(neighbours) <= most):
            raise InputError(
                "n_neighbors must be a whole number of at least 1, or a share up to 1.0, "
                f"not {neighbours!r}"
            )
        kind = one_of(Affinity, affinity, "affinity")
        metric = "precomputed" if kind is Affinity.DISTANCES else metric
        return cls(kind, neighbours, number_from(0, gamma, "gamma"), metric)  # type: ignore[arg-type]

    @property
    def gaussian(self) -> bool:
        """Whether one kernel weighs all the edges, and not each point's own scale."""
        return self.affinity in (Affinity.GAUSSIAN, Affinity.RBF)

    @property
    def precomputed(self) -> bool:
        """Whether a point is given by its distances to the fitted ones."""
        return bool(self.metric == "precomputed")

    def count(self, n: int) -> int:
        """Return how many of n points each one is joined to."""
        if self.affinity is Affinity.RBF:
            return n
        whole = isinstance(self.neighbours, Integral)
        return min(n, int(self.neighbours) if whole else max(1, math.floor(self.neighbours * n)))

    def lengths(self, distances: Floats) -> Floats:
        """Return distances that grow as lengths do, where the metric gives their squares."""
        return np.sqrt(distances) if self.metric in _SQUARED else distances

    def distinct(self, points: Points) -> tuple[Indices, Indices]:
        """Return the first row of each vertex, and the vertex of each row."""
        if self.precomputed:
            return (rows := np.arange(points.shape[0], dtype=np.int32)), rows
        return distinct_rows(points)

    def neighbours_of(self, points: Points, run: Run) -> tuple[Floats, Indices]:
        """Return the distances and rows of the neighbours of some distinct points."""
        n = points.shape[0]
        if count := min(self.count(n), n - 1):
            return nearest(points, None, count, self.metric, run)
        return np.zeros((n, 0)), np.zeros((n, 0), np.int32)

    def leaves_chance_gaps(self, distances: Floats, rows: Indices) -> bool:
        """Say whether the usual neighbours are too few to count clusters by.

        In a large sample of a line or a plane, some gap is as wide as they reach, by chance alone.
        """
        usual = self.neighbours == _USUAL_NEIGHBOURS and not (self.gaussian or self.precomputed)
        if not usual or len(rows) < _LARGE_SAMPLE:
            return False
        return Density.of(self.lengths(distances), rows).dimension < _THIN

    def graph(self, distances: Floats, rows: Indices, repeats: Floats) -> Csr:
        """Return the graph on some distinct points, which each occur `repeats` times."""
        n, count = rows.shape
        if not count:
            return Csr(np.zeros(2, np.int32), np.zeros(0, np.int32), np.zeros(0))
        with np.errstate(over="ignore"):
            scaled = math.sqrt(self.gamma) * distances
            weights = np.exp(-(scaled**2)) if self.gaussian else local_weights(distances)
        # A much repeated point has some neighbours only for want of its own copies: those for which
        # it lies twice as far as their own farthest neighbour.
        weights[(repeats > count)[:, None] & (distances > 2 * distances[rows, -1])] = 0
        starts = np.arange(n + 1, dtype=np.int32) * count
        chosen = sparse.csr_array((weights.ravel(), rows.ravel(), starts), (n, n)).sorted_indices()
        both = (chosen.maximum(chosen.T) if self.gaussian else chosen + chosen.T).tocsr()
        return Csr(both.indptr.astype(np.int32), both.indices.astype(np.int32), both.data)


def repeats_of(vertices: Indices) -> Floats:
    """Return how often each vertex occurs, in units of the usual number, and at least 1."""
    counts = np.bincount(vertices)
    return np.maximum(counts / np.median(counts), 1.0)


def with_copies(csr: Csr, rows: Indices, vertices: Indices) -> sparse.csr_array:
    """Return the adjacency matrix of all the rows, from the graph on the distinct ones.

    A repeated point has the edges of its first copy, and the heaviest weight to that copy.
    """
    if len(rows) == len(vertices):
        return to_matrix(induced(csr, vertices)).sorted_indices()
    n, ties = len(vertices), sparse.diags_array(np.full(len(rows), csr.weights.max(initial=0) or 1))
    entries = (to_matrix(csr) + ties).tocsr()[vertices].tocoo()
    kept = entries.row != (columns := rows[entries.col])
    half = sparse.csr_array((entries.data[kept], (entries.row[kept], columns[kept])), (n, n))
    return half.maximum(half.T).tocsr()


def local_weights(distances: Floats) -> Floats:
    """Weigh each point's neighbours from 1 down to 1/e², by the distance to its farthest."""
    reach = distances[:, -1:]
    return np.exp(-2 * np.divide(distances, reach, np.zeros_like(distances), where=reach > 0) ** 2)
