"""Sparsifying a graph to an error or to a size."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from cheeger.core.edges import EdgeList
from cheeger.core.errors import OutOfTimeError
from cheeger.core.graph import Graph
from cheeger.core.result import circumstances
from cheeger.core.run import Listener, Run
from cheeger.core.types import Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.blas import algebra_threads
from cheeger.proofs.faults import Faults, Sample
from cheeger.proofs.sparsifier import PieceErrors, largest
from cheeger.sparsifiers.goal import Goal, SamplingMethod, checked_goal
from cheeger.sparsifiers.leverage_sampling import within_error, within_size
from cheeger.sparsifiers.result import Sparsifier
from cheeger.sparsifiers.sampling import reweighted
from cheeger.sparsifiers.screening import ProvedSample
from cheeger.sparsifiers.spanner_sampling import by_spanners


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
    full = as_graph(graph, weight)
    with Run(time_limit, progress, seed, threads) as run:
        return find_sparsifier(full, goal, run)


def find_sparsifier(graph: Graph, goal: Goal, run: Run) -> Sparsifier:
    """Sample and prove as much of a graph as there is time for."""
    fingerprint, edges = graph.fingerprint, EdgeList.of(graph.csr)
    pieces = sample_pieces(edges, goal, run.random(), run)
    ratios, outside = np.ones(edges.size), np.full(edges.size, bool(pieces))
    for piece, own, _ in pieces:
        ratios[piece.places], outside[piece.places] = own, False
    bound = largest([proved.bound for proved in pieces])
    return Sparsifier(
        epsilon=float(bound.value),
        guarantee=bound.guarantee,
        faults=goal.faults.most,
        fault_type=goal.faults.type,
        kind=goal.kind,
        method=goal.method,
        full_edges=graph.n_edges,
        graph=reweighted(graph, Sample(edges, ratios)),
        certificate=PieceErrors(
            np.flatnonzero(outside[ratios > 0]),
            tuple(proved.piece.vertices for proved in pieces),
            tuple(float(proved.bound.value) for proved in pieces),
        ),
        full_degrees=np.diff(graph.csr.indptr),
        fingerprint=fingerprint,
        **circumstances(run, graph.notices),
    )


def sample_pieces(
    edges: EdgeList, goal: Goal, rng: np.random.Generator, run: Run
) -> list[ProvedSample]:
    """Return the best proved sample of each piece that the time allows. Other edges stay exact."""
    if not edges.size or goal.epsilon == 0 or (goal.edges or 0) >= edges.size:
        return []
    if goal.method is SamplingMethod.SPANNER:
        improvements = by_spanners(edges, goal, rng, run)
    elif goal.epsilon is not None:
        improvements = within_error(edges, goal.epsilon, goal.faults, rng, run)
    else:
        improvements = within_size(edges, goal.edges or 0, goal.faults, rng, run)
    by_first_edge = {}
    with suppress(OutOfTimeError), algebra_threads(run):
        for proved in improvements:
            by_first_edge[proved.piece.places[0]] = proved
    return list(by_first_edge.values())
