"""Finding each point's nearest neighbours, and the points that are identical."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import ThreadpoolController

from cheeger.core.errors import InputError
from cheeger.core.rounding import power_of_two
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices

Points: TypeAlias = Any
"""One point a row, as a NumPy array or a SciPy CSR matrix."""

_MOST_NEIGHBOURS = 100_000_000
_MOST_EXACT_WORK = 1e11  # points × points × features
_SCREENED_FROM = 3e9  # of that work, from which it repays importing Faiss
_MOST_FOR_TREES = 15  # features, up to which a tree is the fastest search
EUCLIDEAN = ("euclidean", "l2", "minkowski", "sqeuclidean")
_INDEXED_METRICS = (*EUCLIDEAN, "cosine")
_LINKS, _BUILD_BREADTH, _SEARCH_BREADTH = 16, 40, 24
_REPRODUCIBLE_FAISS = (1, 16)  # earlier ones build the same index only on one thread
_ROWS_AT_ONCE = 2048
_FIRST_PROCESS = os.getpid()


def nearest(
    points: Points, queries: Points | None, count: int, metric: Any, run: Run
) -> tuple[Floats, Indices]:
    """Return the distances and rows of each query's nearest points, nearest first.

    Without queries, each point asks for the others. Large searches are approximate.
    """
    n, width = points.shape
    asking = n if queries is None else queries.shape[0]
    if asking * count > _MOST_NEIGHBOURS:
        raise InputError(f"{count:,} neighbours for each of {asking:,} points are too many")
    dense = not (sparse.issparse(points) or sparse.issparse(queries))
    indexed = dense and metric in _INDEXED_METRICS and width > _MOST_FOR_TREES
    search = _approximate if indexed and n * asking * width > _MOST_EXACT_WORK else _exact
    if os.getpid() == _FIRST_PROCESS:
        return search(points, queries, count, metric, run)
    # GNU OpenMP keeps a team for each thread that calls it, so a forked child would wait for ever
    # for the team of its parent. A new thread has none yet, but does not hear Ctrl-C.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(search, points, queries, count, metric, run).result()


def _exact(
    points: Points, queries: Points | None, count: int, metric: Any, run: Run
) -> tuple[Floats, Indices]:
    unit, jobs = 1.0, run.threads if points.shape[0] > _ROWS_AT_ONCE else 1
    if metric in EUCLIDEAN:
        points, queries, unit = _standard(points, queries)
        found, dense = None, not any(map(sparse.issparse, (points, queries)))
        if dense and points.shape[1] <= _MOST_FOR_TREES:
            found = _by_tree(points, queries, count, jobs)
        elif dense and queries is None and len(points) * points.size > _SCREENED_FROM:
            found = _screened(points, count, run)
        if found is not None:
            distances, rows = found
            return (distances * unit) ** (1 + (metric == "sqeuclidean")), rows.astype(np.int32)
    try:
        with _libraries().limit(limits=run.threads):
            index = NearestNeighbors(metric=metric, n_jobs=jobs).fit(points)
            distances, rows = index.kneighbors(queries, count)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot search with metric {metric!r}: {error}") from error
    if not np.isfinite(distances).all():
        raise InputError(f"the metric {metric!r} leaves some distances undefined")
    unit *= unit if metric == "sqeuclidean" else 1
    return distances.astype(np.float64) * unit, rows.astype(np.int32)


def _by_tree(points: Floats, queries: Points, count: int, jobs: int) -> tuple[Floats, Indices]:
    tree: Any = KDTree(points, leafsize=max(16, 8 * points.shape[1]))
    if queries is not None:
        return tree.query(queries, range(1, count + 1), workers=jobs)
    # In the tree's own order, each point and each query finds the last one's rows in the cache.
    order, back = tree.indices, np.argsort(tree.indices)
    tree = KDTree(points[order], leafsize=tree.leafsize)
    distances, rows = tree.query(tree.data, count + 1, workers=jobs)
    return _without_self(distances[back], order[rows[back]])


def _screened(points: Floats, count: int, run: Run) -> tuple[Floats, Indices] | None:
    """Short-list neighbours in single precision, which is faster, and measure those in double.

    Returns None if rounding could have kept a true neighbour off some list.
    """
    import faiss

    faiss.omp_set_num_threads(run.threads)
    single = np.ascontiguousarray(points, np.float32)
    rough, rows = _without_self(*faiss.knn(single, single, min(2 * count + 1, len(points))))
    squares: Floats = np.empty(rows.shape)
    for part in np.array_split(np.arange(len(rows)), 1 + rows.size * points.shape[1] // 2**18):
        gaps = points[rows[part]] - points[part, None].astype(np.float64)
        squares[part] = np.einsum("pnf,pnf->pn", gaps, gaps)
    order = np.lexsort((rows, squares))[:, :count]
    squares, rows = np.take_along_axis(squares, order, 1), np.take_along_axis(rows, order, 1)
    lengths = 2 * np.linalg.norm(points, axis=1) + np.sqrt(squares[:, -1])
    errors = (points.shape[1] + 4) * 2.0**-24 * lengths**2 + 1e-30
    if (rough[:, -1] - errors <= squares[:, -1]).any():
        return None
    return np.sqrt(squares), rows


def _approximate(
    points: Points, queries: Points | None, count: int, metric: Any, run: Run
) -> tuple[Floats, Indices]:
    """Search a navigable small world (Malkov and Yashunin), with Faiss."""
    import faiss

    cosine = metric == "cosine"
    origin, unit = _origin(points), float(np.ptp(points, axis=0).max())
    # A row of zeros is at right angles to all others, so it takes an axis of its own.
    own_axis = cosine and not all(r is None or r.any(axis=1).all() for r in (points, queries))

    def single(rows: Points) -> Points:
        scaled = np.empty(rows.shape, np.float32)
        if not cosine:
            return np.divide(np.subtract(rows, origin, out=scaled), unit, out=scaled)
        largest = np.maximum(rows.max(axis=1), -rows.min(axis=1))[:, None]
        np.divide(rows, np.where(largest > 0, largest, 1), out=scaled)
        faiss.normalize_L2(scaled)
        return np.hstack([scaled, largest == 0]) if own_axis else scaled

    index = faiss.IndexHNSWFlat(points.shape[1] + own_axis, _LINKS)
    index.hnsw.efConstruction, index.hnsw.efSearch = _BUILD_BREADTH, max(_SEARCH_BREADTH, 2 * count)
    version = faiss.FAISS_VERSION_MAJOR, faiss.FAISS_VERSION_MINOR
    faiss.omp_set_num_threads(run.threads if version >= _REPRODUCIBLE_FAISS else 1)
    index.add(asking := single(points))
    faiss.omp_set_num_threads(run.threads)
    asking, wanted = (asking, count + 1) if queries is None else (single(queries), count)
    squares, rows = index.search(asking, wanted)
    if (short := rows[:, -1] < 0).any():  # the index can strand a query in a tight clump
        squares[short], rows[short] = index.storage.search(asking[short], wanted)
    if queries is None:
        squares, rows = _without_self(squares, rows)
    squares = squares.astype(np.float64).clip(0) * (0.5 if cosine else unit**2)
    return squares if cosine or metric == "sqeuclidean" else np.sqrt(squares), rows.astype(np.int32)


def _without_self(distances: Floats, rows: Indices) -> tuple[Floats, Indices]:
    """Drop each point from its own neighbours, or else the farthest of them."""
    own = rows == np.arange(len(rows))[:, None]
    own[~own.any(axis=1), -1] = True
    return distances[~own].reshape(len(rows), -1), rows[~own].reshape(len(rows), -1)


@cache
def _libraries() -> ThreadpoolController:
    """Find the libraries that start threads, once: that takes as long as a small search."""
    return ThreadpoolController()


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
        sample = points[:: 1 + n // 100]
        return np.sort(sample, axis=0)[(len(sample) - 1) // 2]
    full, origin = 2 * np.bincount(points.indices, minlength=width) > n, np.zeros((1, width))
    origin[0, full] = _origin(points[:, full].toarray())
    return sparse.csr_array(origin)


def _row_keys(points: Points) -> Any:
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
    keys = _row_keys(points)
    order = keys.argsort(kind="stable").astype(np.int32)
    fresh = np.ones(len(order), np.bool_)
    for start in range(0, len(order), _ROWS_AT_ONCE):
        run = keys[order[start : start + _ROWS_AT_ONCE + 1]]
        fresh[start + 1 : start + len(run)] = run[1:] != run[:-1]
    repeats = np.empty_like(order)
    repeats[order] = fresh.cumsum() - 1
    return order[fresh], repeats
