"""The threshold rank: how many eigenvalues of the random walk lie above a threshold."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from cheeger.community.search.objective import level_of
from cheeger.core.adjacency import (
    components,
    from_pairs,
    induced,
    row_of_entries,
    row_sums,
    to_pairs,
)
from cheeger.core.errors import ConvergenceError, InputError, OutOfTimeError
from cheeger.core.graph import Graph
from cheeger.core.rounding import EPSILON, as_written
from cheeger.core.run import Listener, Run
from cheeger.core.types import Csr, Floats, Weight
from cheeger.cuts.coarsening import Level
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.linalg.hints import HINTS
from cheeger.proofs.definite import ALWAYS_DENSE, DENSE_ADVANTAGE, LARGEST_DENSE
from cheeger.proofs.inertia import factorise

_TIE = 1e-7  # any nearer, an eigenvalue at the threshold would make the factorisation unstable
_LARGEST_THRESHOLD = 1 - 1e-9
_BATCH = 64  # vertices of small components that are solved together
_SPARSE_PRODUCTS = 1e9  # past this, a factor takes more time and memory than eigenvectors do
_EIGENVECTOR_PASSES = 1000  # over the edges: about what a dozen eigenvectors take


def threshold_rank(
    graph: GraphLike,
    tau: float,
    *,
    absolute: bool = False,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> int:
    """Count the eigenvalues of D^-½ A D^-½ that exceed `tau`.

    One that exceeds it by under 1e-7, and by under a thousandth of 1 − `tau`, is taken as equal.
    Each component has an eigenvalue 1, which counts. Vertices of degree 0 are left out. A graph
    with k disjoint sets that each leak under (1 − `tau`)/2 of their volume has rank at least k.

    Parameters
    ----------
    absolute
        Whether to count those below −`tau` too. They come from nearly bipartite parts.

    Raises
    ------
    ConvergenceError
        If the time ran out first.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> cheeger.threshold_rank(nx.ring_of_cliques(5, 10), 0.9)
    5

    References
    ----------
    S. Arora, B. Barak and D. Steurer, Subexponential algorithms for unique games and related
    problems, FOCS 2010.
    """
    with Run(time_limit, progress, seed, threads) as run:
        threshold, graph = checked_threshold(tau), as_graph(graph, weight)
        level = _double_cover(graph) if absolute else level_of(graph)
        rank, complete = count_above(level, threshold, level.size + 1, run)
        if not complete:
            raise ConvergenceError(
                f"could not count the eigenvalues in time (there are at least {rank:,}); "
                "raise tau or the time limit"
            )
        return rank


def count_above(level: Level, tau: float, enough: int, run: Run) -> tuple[int, bool]:
    """Count eigenvalues until there are `enough`, and say whether the time sufficed for that."""
    rank = 0
    for piece in _pieces(level):
        count, complete = _count(piece, tau, enough - rank, run)
        rank += count
        run.report("counting eigenvalues", rank)
        if rank >= enough or not complete:
            return rank, complete
    return rank, True


def checked_threshold(tau: object) -> float:
    """Return a user's threshold for eigenvalues."""
    if not 0 <= (threshold := as_written(tau, "tau")) < 1 or float(threshold) > _LARGEST_THRESHOLD:
        raise InputError(f"tau must be from 0 to {_LARGEST_THRESHOLD}, not {tau!r}")
    return float(threshold)


def _tie(tau: float) -> float:
    """Return how far above `tau` an eigenvalue must be to count."""
    return min(_TIE, (1 - tau) / 1000)


def slow_modes(
    level: Level, tau: float, most: int, run: Run, tol: float = 1e-3
) -> tuple[Floats, bool]:
    """Return up to `most` of the walk's eigenvectors above `tau`, the constant one apart.

    The second value says whether the eigensolver converged in time.
    """
    count = min(most, 4)
    while True:
        values, vectors, converged = lowest_eigenpairs(
            level.csr, count, level.volumes, tol=tol, run=run
        )
        above = values < 1 - tau - _tie(tau)
        if np.count_nonzero(above) < count or count == most or not converged:
            return vectors[:, above], converged
        count = min(3 * count, most)


def _double_cover(graph: Graph) -> Level:
    """Return the bipartite graph whose eigenvalues are the graph's, and their negatives."""
    n, (low, high, weights) = graph.n_vertices, to_pairs(graph.csr)
    looped = np.flatnonzero(graph.loops).astype(np.int32)
    near, far = np.concatenate([low, high, looped]), np.concatenate([high, low, looped]) + n
    weights = np.concatenate([weights, weights, 2 * graph.loops[looped]])
    return Level(from_pairs(2 * n, near, far, weights), np.tile(graph.degrees, 2))


def _pieces(level: Level) -> Iterator[Level]:
    """Yield each large component alone, and the small ones in batches."""
    component = components(level.csr)[1]
    sizes, vertices = np.bincount(component), np.flatnonzero(level.volumes).astype(np.int32)
    vertices = vertices[np.lexsort((component[vertices], sizes[component[vertices]]))]
    start = 0
    for stop in (np.flatnonzero(np.diff(component[vertices], append=-1)) + 1).tolist():
        if stop - start >= _BATCH or stop == len(vertices):
            own, start = vertices[start:stop], stop
            yield Level(induced(level.csr, own), level.volumes[own])


def _count(level: Level, tau: float, enough: int, run: Run) -> tuple[int, bool]:
    """Count the eigenvalues of one piece, in the cheapest way that its shape allows.

    By Sylvester's law of inertia, they are as many as the negative pivots of τ − D^-½ A D^-½.
    """
    n, found, rows, roots = level.size, 1, row_of_entries(level.csr), np.sqrt(level.volumes)
    csr = level.csr._replace(weights=level.csr.weights / roots[rows] / roots[level.csr.indices])
    diagonal = tau + _tie(tau) - 1 + row_sums(level.csr) / level.volumes
    if n > ALWAYS_DENSE:
        dense_work = n**3 / DENSE_ADVANTAGE if n <= LARGEST_DENSE else math.inf
        with suppress(OutOfTimeError):
            run.require_time()
            affordable = min(dense_work, _SPARSE_PRODUCTS)
            if (count := _sparse_inertia(csr, diagonal, _tie(tau), affordable, run)) is not None:
                return count, True
        if dense_work > _EIGENVECTOR_PASSES * level.entries:
            most = min(enough, 12 if n <= LARGEST_DENSE else n // 30)
            vectors, converged = slow_modes(level, tau, most, run, tol=1e-6)
            found += vectors.shape[1]
            if found >= enough or (found <= most and converged):
                return found, True
        if n > LARGEST_DENSE or run.expired:
            return found, False
    matrix = np.diag(diagonal)
    matrix[rows, csr.indices] = -csr.weights
    return _dense_inertia(matrix), True


def _sparse_inertia(csr: Csr, diagonal: Floats, tie: float, work: float, run: Run) -> int | None:
    """Count the negative pivots of a sparse factor, if that is cheap and accurate to `tie`."""
    from scipy.sparse import csc_array

    n, ordering = len(diagonal), HINTS.ordering(csr, work, run)
    factor = factorise(csr, diagonal, ordering, run, n) if ordering else None
    if factor is None or not np.array_equal(factor.ends, factor.starts[1:]):
        return None
    # Small pivots make large factors, whose rounding moves the eigenvalues by about this much. The
    # worst case, which `count_negative` allows for, would refuse most eigenvalues at the threshold.
    sizes = csc_array((np.abs(factor.values), factor.rows, factor.starts), (n, n))
    columns = (1 + sizes.sum(axis=0)) * np.abs(factor.pivots)
    error = EPSILON * (columns + sizes @ columns).max()
    return int(np.count_nonzero(factor.pivots < 0)) if error < tie else None


def _dense_inertia(matrix: Floats) -> int:
    """Factor by Bunch and Kaufman's method, whose 2 × 2 pivots have one negative eigenvalue."""
    from scipy.linalg.lapack import dsytrf

    factor, swaps, _ = dsytrf(matrix.T, lwork=64 * len(matrix), overwrite_a=True)
    single = swaps > 0
    return int(np.count_nonzero(factor.diagonal()[single] < 0) + np.count_nonzero(~single) // 2)
