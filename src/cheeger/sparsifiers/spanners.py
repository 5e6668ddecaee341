"""Fault-tolerant spanners and α-MSTs: they keep distances, or bottlenecks, after faults."""

from __future__ import annotations

import math

import numpy as np

from cheeger.core.edges import EdgeList
from cheeger.core.errors import number_from
from cheeger.core.graph import Graph
from cheeger.core.run import Listener, Run
from cheeger.core.types import Floats, Integers, Mask, Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.proofs.faults import Faults, Sample
from cheeger.sparsifiers.bundles import heavy_bundle, shortest_first, spanning_bundle
from cheeger.sparsifiers.sampling import reweighted


def spanner(
    graph: GraphLike,
    stretch: float = 3,
    *,
    faults: int = 0,
    fault_type: str = "edge",
    weights_are_lengths: bool = False,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> Graph:
    """Return a subgraph H in which distances grow by at most `stretch`, even after faults.

    For every set F of at most `faults` edges, or vertices, each distance in H - F is at most
    `stretch` times that in G - F. An edge's length is 1 over its weight, unless
    `weights_are_lengths`. If time runs out, more edges are kept, and a notice says so.

    References
    ----------
    .. [1] Baswana and Sen, "A simple and linear time randomized algorithm for computing sparse
       spanners in weighted graphs", 2007. For edge faults.
    .. [2] Dinitz and Robelle, "Efficient and simple algorithms for fault-tolerant spanners", 2020.
       For vertex faults.

    Examples
    --------
    >>> import networkx as nx
    >>> spanner(nx.complete_graph(100), 3, faults=1, fault_type="vertex").n_edges < 1000
    True
    """
    hops, failing = int(number_from(1, stretch, "stretch")), Faults.checked(faults, fault_type)
    full = as_graph(graph, weight)
    with Run(time_limit, progress, seed, threads) as run:
        run.report("choosing edges")
        edges, rng = EdgeList.of(full.csr), run.random()
        order = shortest_first(edges.weights * (1 if weights_are_lengths else -1), rng, run)
        kept = spanning_bundle(edges.only(order), hops, failing.most + 1, failing, rng, run)
        return _subgraph(full, edges, order, kept, run)


def alpha_mst(
    graph: GraphLike,
    alpha: float = 1,
    *,
    faults: int = 0,
    fault_type: str = "edge",
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> Graph:
    """Return a subgraph H that keeps a heavy path for each edge that it omits, even after faults.

    For every set F of at most `faults` edges, or vertices, the ends of each edge of G - F, of
    weight w, are joined in H - F by a path with no edge lighter than w / `alpha`. With no faults
    and `alpha` 1 this is a maximum spanning forest; a larger `alpha` spares the sorting.
    If time runs out, more edges are kept, and a notice says so.

    References
    ----------
    .. [1] Zhu, Storandt, Lam, Han and Bi, "Improved dynamic graph learning through fault-tolerant
       sparsification", ICML 2019.

    Examples
    --------
    >>> import networkx as nx
    >>> alpha_mst(nx.complete_graph(100), faults=2).n_edges
    297
    """
    ratio, failing = number_from(1, alpha, "alpha"), Faults.checked(faults, fault_type)
    full = as_graph(graph, weight)
    with Run(time_limit, progress, seed, threads) as run:
        run.report("choosing edges")
        edges = EdgeList.of(full.csr)
        keys = _lightness(edges.weights, ratio)
        any_forest = not failing.most and (keys == keys[:1]).all()
        order = slice(None) if any_forest else shortest_first(keys, run.random(), run)
        kept = heavy_bundle(edges.only(order), failing.most + 1, failing, run)
        return _subgraph(full, edges, order, kept, run)


def _lightness(weights: Floats, alpha: float) -> Floats:
    """Return keys that put heavy edges first, and tie only those within a factor of `alpha`."""
    if alpha < 1.1:
        return -weights
    # Keys of 16 bits sort in linear time. The narrower classes allow for the logarithm's rounding.
    return np.floor(-np.log(weights) / (math.log(alpha) - 1e-9)).astype(np.int16)


def _subgraph(full: Graph, edges: EdgeList, order: Integers | slice, kept: Mask, run: Run) -> Graph:
    ratios = np.zeros(edges.size)
    ratios[order] = kept
    subgraph = reweighted(full, Sample(edges, ratios))
    if not run.timed_out:
        return subgraph
    cause = "It was interrupted" if run.interrupted else "Time ran out"
    return subgraph.noting(f"Stopped early, and kept every edge not yet ruled out. {cause}.")
