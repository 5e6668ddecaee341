"""The threshold rank: how many eigenvalues of the random walk lie above a threshold."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.sparse import csr_array, diags_array

from cheeger.community.search.moves import Crew, new_crew
from cheeger.core.adjacency import components, from_pairs, induced, row_sums, to_matrix, to_pairs
from cheeger.core.errors import ConvergenceError, InputError, OutOfTimeError
from cheeger.core.graph import Graph
from cheeger.core.rounding import EPSILON, as_written
from cheeger.core.run import Listener, Pacer, Run
from cheeger.core.types import Floats, Weight
from cheeger.cuts.coarsening import Level
from cheeger.cuts.improve import region
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.linalg.ordering import minimum_degree

_TIE = 1e-7  # any nearer, an eigenvalue at the threshold would make the factorisation unstable
_LARGEST_THRESHOLD = 1 - 1e-9
_BATCH = 64  # vertices of small components that are solved together
_ALWAYS_DENSE, _LARGEST_DENSE = 1000, 5000
_SPARSE_PRODUCTS = 1e9
_DENSE_SECONDS = 5e-11  # for each unit of n³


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
    with Run(time_limit, progress) as run:
        threshold, crew = checked_threshold(tau), new_crew(seed, threads, run)
        graph = as_graph(graph, weight)
        level = _double_cover(graph) if absolute else Level(graph.csr, graph.degrees)
        rank, complete = count_above(level, threshold, level.size + 1, crew)
        if not complete:
            raise ConvergenceError(
                f"could not count the eigenvalues in time (there are at least {rank:,}); "
                "raise tau or the time limit"
            )
        return rank


def count_above(level: Level, tau: float, enough: int, crew: Crew) -> tuple[int, bool]:
    """Count eigenvalues until there are `enough`, and say whether the time sufficed for that."""
    rank = 0
    for piece in _pieces(level):
        count, complete = _count(piece, tau, enough - rank, crew)
        rank += count
        crew.run.report("counting eigenvalues", rank)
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
    level: Level, tau: float, most: int, crew: Crew, tol: float = 1e-3
) -> tuple[Floats, bool]:
    """Return up to `most` of the walk's eigenvectors above `tau`, the constant one apart.

    The second value says whether the eigensolver converged in time.
    """
    (rng, threads, run), count = crew, min(most, 4)
    seed = int(rng.integers(2**31))
    while True:
        values, vectors, converged = lowest_eigenpairs(
            level.csr, count, level.volumes, tol=tol, seed=seed, threads=threads, run=run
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
            yield Level(region(level.csr, own).csr, level.volumes[own])


def _count(level: Level, tau: float, enough: int, crew: Crew) -> tuple[int, bool]:
    """Count the eigenvalues of one piece, in the cheapest way that its shape allows."""
    n, found = level.size, 1
    if n > _ALWAYS_DENSE:
        with suppress(OutOfTimeError):
            if (count := _positive_pivots(level, tau, crew.run)) is not None:
                return count, True
        most = min(enough, 12 if n <= _LARGEST_DENSE else n // 30)
        vectors, converged = slow_modes(level, tau, most, crew, tol=1e-6)
        found += vectors.shape[1]
        if found >= enough or (found <= most and converged):
            return found, True
    if n > _LARGEST_DENSE or (n > 2 * _BATCH and crew.run.remaining < n**3 * _DENSE_SECONDS):
        return found, False
    return int(np.count_nonzero(np.linalg.eigvalsh(_shifted(level, tau).toarray()) > 0)), True


def _positive_pivots(level: Level, tau: float, run: Run) -> int | None:
    """Count by Sylvester's law of inertia, if a sparse factorisation is cheap and accurate."""
    from scipy.sparse.linalg import splu

    if not (ordering := minimum_degree(level.csr, _SPARSE_PRODUCTS, Pacer(run))):
        return None
    ordered = Level(induced(level.csr, ordering.order), level.volumes[ordering.order])
    try:
        factors = splu(
            _shifted(ordered, tau).tocsc(), "NATURAL", 0, options={"SymmetricMode": True}
        )
    except RuntimeError:  # a pivot was exactly 0
        return None
    # Small pivots make large factors, whose rounding moves the eigenvalues by about this much.
    upper = factors.U
    error = EPSILON * (abs(factors.L) @ abs(upper).sum(axis=1)).max()
    sound = error < _tie(tau) and np.array_equal(factors.perm_r, factors.perm_c)
    return int(np.count_nonzero(upper.diagonal() > 0)) if sound else None


def _shifted(level: Level, tau: float) -> csr_array:
    """Return the symmetric matrix whose positive eigenvalues are the ones to count."""
    scale, staying = diags_array(level.volumes**-0.5), 1 - row_sums(level.csr) / level.volumes
    return csr_array(scale @ to_matrix(level.csr) @ scale + diags_array(staying - tau - _tie(tau)))
