"""From features to a graph of nearest neighbours."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from cheeger.core.errors import InputError
from cheeger.core.rounding import power_of_two
from cheeger.core.types import Csr, Floats, Indices, Mask

Points: TypeAlias = Any
"""One point a row, as a NumPy array or a SciPy CSR matrix."""

_MOST_NEIGHBOURS = 100_000_000
_MOST_EXACT_WORK = 1e11  # points × points × features
_MOST_FOR_TREES = 15  # features, up to which scikit-learn searches by a tree
_EUCLIDEAN = ("euclidean", "l2", "minkowski", "sqeuclidean")
_INDEXED_METRICS = (*_EUCLIDEAN, "cosine")
_LINKS, _BUILD_BREADTH, _SEARCH_BREADTH = 16, 40, 24
_ROWS_AT_ONCE = 2048


class Search(NamedTuple):
    """How to find neighbours."""

    metric: Any
    threads: int

    @property
    def precomputed(self) -> bool:
        """Whether a point is given by its distances to the fitted ones."""
        return bool(self.metric == "precomputed")

    def nearest(self, points: Points, queries: Points | None, count: int) -> tuple[Floats, Indices]:
        """Return the distances and rows of each query's nearest points, nearest first.

        Without queries, each point asks for the others. Large searches are approximate.
        """
        n, width = points.shape
        asking = n if queries is None else queries.shape[0]
        if asking * count > _MOST_NEIGHBOURS:
            raise InputError(f"{count:,} neighbours for each of {asking:,} points are too many")
        dense = not (sparse.issparse(points) or sparse.issparse(queries))
        indexed = dense and self.metric in _INDEXED_METRICS and width > _MOST_FOR_TREES
        with threadpool_limits(self.threads):
            if indexed and n * asking * width > _MOST_EXACT_WORK:
                return self._approximate(points, queries, count)
            unit = 1.0
            if self.metric in _EUCLIDEAN:
                points, queries, unit = _standard(points, queries)
            try:
                index = NearestNeighbors(metric=self.metric, n_jobs=self.threads if n > 5000 else 1)
                distances, rows = index.fit(points).kneighbors(queries, count)
            except (TypeError, ValueError) as error:
                raise InputError(f"cannot search with metric {self.metric!r}: {error}") from error
        if not np.isfinite(distances).all():
            raise InputError(f"the metric {self.metric!r} leaves some distances undefined")
        unit *= unit if self.metric == "sqeuclidean" else 1
        return distances.astype(np.float64) * unit, rows.astype(np.int32)

    def _approximate(
        self, points: Points, queries: Points | None, count: int
    ) -> tuple[Floats, Indices]:
        """Search a navigable small world (Malkov and Yashunin), which Faiss builds reproducibly."""
        import faiss

        faiss.omp_set_num_threads(self.threads)
        cosine = self.metric == "cosine"
        origin, unit = 0 if cosine else _origin(points), float(np.ptp(points, axis=0).max())

        def single(rows: Points) -> Points:
            scaled = np.subtract(rows, origin, out=np.empty(rows.shape, np.float32))
            scaled /= unit
            if cosine:
                faiss.normalize_L2(scaled)
            return scaled

        index = faiss.IndexHNSWFlat(points.shape[1], _LINKS)
        index.hnsw.efConstruction = _BUILD_BREADTH
        index.hnsw.efSearch = max(_SEARCH_BREADTH, 2 * count)
        index.add(asking := single(points))
        asking, wanted = (asking, count + 1) if queries is None else (single(queries), count)
        squares, rows = index.search(asking, wanted)
        if (short := rows[:, -1] < 0).any():  # the index can strand a query in a tight clump
            squares[short], rows[short] = index.storage.search(asking[short], wanted)
        if queries is None:
            others = np.argsort(rows == np.arange(len(rows))[:, None], kind="stable")[:, :count]
            squares, rows = (np.take_along_axis(found, others, 1) for found in (squares, rows))
        squares = squares.astype(np.float64).clip(0) * (0.5 if cosine else unit**2)
        squared = cosine or self.metric == "sqeuclidean"
        return squares if squared else np.sqrt(squares), rows.astype(np.int32)


def _standard(points: Points, queries: Points | None) -> tuple[Points, Points | None, float]:
    """Move the points near the origin and scale them exactly, so that their squares fit floats.

    Returns them, the queries, and the length of their unit.
    """
    origin = _origin(points)

    def moved(rows: Points) -> Points:
        if isinstance(origin, np.ndarray):
            return rows - origin
        return sparse.csr_array(rows) - sparse.csr_array(np.ones((rows.shape[0], 1))) @ origin

    points = moved(points)
    unit = power_of_two(max(points.max(), -points.min()))
    points /= unit
    return points, None if queries is None else moved(queries) / unit, unit


def _origin(points: Points) -> Points:
    """Return a place amid the points. Far from the origin, their distances would round away.

    Of sparse points, only columns that are mostly full move, so that the points stay sparse.
    """
    n, width = points.shape
    if isinstance(points, np.ndarray):
        return np.quantile(points[:: 1 + n // 100], 0.5, axis=0, method="lower")
    full, origin = 2 * np.bincount(points.indices, minlength=width) > n, np.zeros((1, width))
    origin[0, full] = _origin(points[:, full].toarray())
    return sparse.csr_array(origin)


def row_keys(points: Points) -> Any:
    """Return for each point a key that only identical points share."""
    if not isinstance(points, np.ndarray):
        rows = sparse.csr_array(points, dtype=np.float64, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        parts = (
            np.split(part, rows.indptr[1:-1]) for part in (rows.indices.astype(np.int64), rows.data)
        )
        return np.array(
            [at.tobytes() + values.tobytes() for at, values in zip(*parts, strict=True)], object
        )
    plain = np.ascontiguousarray(points + 0.0)  # the sum turns −0 into 0
    return plain.view(np.dtype((np.void, plain.strides[0]))).ravel()


def distinct_rows(points: Points) -> tuple[Indices, Indices]:
    """Return the first row of each distinct point, and which of those each row repeats.

    Their order depends on the points alone, so shuffling the rows changes no result.
    """
    keys = row_keys(points)
    order = keys.argsort(kind="stable").astype(np.int32)
    fresh = np.ones(len(order), np.bool_)
    for start in range(0, len(order), _ROWS_AT_ONCE):
        run = keys[order[start : start + _ROWS_AT_ONCE + 1]]
        fresh[start + 1 : start + len(run)] = run[1:] != run[:-1]
    repeats = np.empty_like(order)
    repeats[order] = fresh.cumsum() - 1
    return order[fresh], repeats


def local_weights(distances: Floats) -> Floats:
    """Weigh each point's neighbours from 1 down to 1/e², by the distance to its farthest."""
    reach = distances[:, -1:]
    return np.exp(-2 * np.divide(distances, reach, np.zeros_like(distances), where=reach > 0) ** 2)


def repeats_apart(distances: Floats, rows: Indices, repeats: Floats) -> Mask:
    """Mark the neighbours that a much repeated point has only for want of its own copies.

    They are those for which it lies twice as far as their own farthest neighbour.
    """
    return (repeats > rows.shape[1])[:, None] & (distances > 2 * distances[rows, -1])


def joined(rows: Indices, weights: Floats, add: bool) -> Csr:
    """Join each point to its neighbours. Two that choose each other `add` their weights, or not."""
    n, count = rows.shape
    starts = np.arange(n + 1, dtype=np.int32) * count
    chosen = sparse.csr_array((weights.ravel(), rows.ravel(), starts), (n, n)).sorted_indices()
    both = (chosen + chosen.T if add else chosen.maximum(chosen.T)).tocsr()
    return Csr(both.indptr.astype(np.int32), both.indices.astype(np.int32), both.data)
