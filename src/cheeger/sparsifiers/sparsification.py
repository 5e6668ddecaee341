"""Sparsifying a graph to an error or to a size."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from cheeger.core.errors import whole_number
from cheeger.core.run import Listener, Run
from cheeger.core.tasks import thread_count
from cheeger.core.types import Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.sparsifiers import search
from cheeger.sparsifiers.certificate import PieceErrors, all_ratios, overall
from cheeger.sparsifiers.edges import EdgeList, Proved, reweighted
from cheeger.sparsifiers.goal import Faults, Goal, Method, TimeUpError, checked_goal
from cheeger.sparsifiers.quartering import by_spanners
from cheeger.sparsifiers.result import Sparsifier

_SECONDS_AN_EDGE = 2e-8  # kept back from the search, to assemble the answer


def sparsify(
    graph: GraphLike,
    epsilon: float | None = None,
    *,
    edges: int | None = None,
    faults: int = 0,
    fault_type: str = "edge",
    kind: str = "spectral",
    method: str = "leverage",
    paths: int | None = None,
    rounds: int | None = None,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> Sparsifier:
    """Find a reweighted subgraph H that stands in for a graph G, even after faults.

    For every set F of at most `faults` edges, or vertices, and every vector x,
    xᵀL(H - F)x is within a factor 1 ± `epsilon` of xᵀL(G - F)x. Cuts are the vectors of 0s and 1s.

    Parameters
    ----------
    epsilon
        The error to stay within, below 1. If no target is given it is 0.5.
    edges
        Instead, the most edges to keep.
    fault_type
        ``"edge"`` or ``"vertex"``.
    kind
        ``"spectral"`` or ``"cut"``. The certificate is spectral in both cases, so it covers cuts.
    method
        ``"leverage"``, or ``"spanner"`` for the construction of [1]_, which errs more at any size.
    paths, rounds
        For the spanner method: t, the disjoint paths left to each sampled edge after the faults,
        in place of a target; and ⌈log ρ⌉, the rounds of sampling. By default both are searched for.
    time_limit
        When it ends, every edge not yet dealt with is kept, even past `edges`.

    References
    ----------
    .. [1] Zhu, Storandt, Lam, Han and Bi, "Improved dynamic graph learning through fault-tolerant
       sparsification", ICML 2019.

    Examples
    --------
    >>> import networkx as nx
    >>> sparse = sparsify(nx.complete_graph(200), epsilon=0.5, faults=2)
    >>> sparse.n_edges < 2000, sparse.epsilon <= 0.5, str(sparse.guarantee)
    (True, True, 'proved')
    >>> sparsify(nx.path_graph(3))
    <Sparsifier: all 2 edges, with no error>
    """
    goal = checked_goal(
        epsilon, edges, Faults.checked(faults, fault_type), kind, method, paths, rounds
    )
    rng, full = np.random.default_rng(whole_number(seed, "seed")), as_graph(graph, weight)
    with Run(time_limit, progress) as run, algebra_threads(threads):
        fingerprint, listed = full.fingerprint, EdgeList.of(full)
        searching = max(0.0, run.remaining - _SECONDS_AN_EDGE * listed.size)
        with run.share(1, searching) as share:
            pieces, timed_out = select(listed, goal, rng, share)
        ratios = all_ratios(listed, pieces)
        reached, guarantee = overall(pieces)
        return Sparsifier(
            epsilon=reached,
            guarantee=guarantee,
            faults=goal.faults.most,
            fault_type=goal.faults.type,
            kind=goal.kind,
            method=goal.method,
            full_edges=full.n_edges,
            timed_out=timed_out,
            graph=reweighted(full, listed, ratios),
            certificate=PieceErrors.of(ratios, pieces),
            full_degrees=np.diff(full.csr.indptr),
            fingerprint=fingerprint,
            interrupted=run.interrupted,
        )


class Selection(NamedTuple):
    """The pieces that were sampled and proved, and whether time ran out before the rest were."""

    pieces: list[Proved]
    timed_out: bool


def select(edges: EdgeList, goal: Goal, rng: np.random.Generator, run: Run) -> Selection:
    """Sample a graph toward a goal, inside ``with budget``."""
    pieces: list[Proved] = []
    if not edges.size or goal.epsilon == 0 or (goal.edges or 0) >= edges.size:
        return Selection(pieces, False)
    if goal.method is Method.SPANNER:
        found = by_spanners(edges, goal, rng, run)
    elif goal.epsilon is not None:
        found = search.within_error(edges, goal.epsilon, goal.faults, rng, run)
    else:
        found = search.within_size(edges, goal.edges or 0, goal.faults, rng, run)
    try:
        for proved in found:
            pieces.append(proved)
    except TimeUpError:
        return Selection(pieces, True)
    return Selection(pieces, False)


@contextmanager
def algebra_threads(threads: int | None) -> Iterator[None]:
    """Hold dense linear algebra to the threads that the user asked for."""
    if threads is None:
        yield
    else:
        with _controller().limit(limits=thread_count(threads)):
            yield


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  (so that its library is among those found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
