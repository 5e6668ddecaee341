"""Fault-tolerant spanners and α-MSTs: they keep distances, or bottlenecks, after faults."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from cheeger.core.errors import whole_number
from cheeger.core.graph import Graph
from cheeger.core.run import Listener, Run
from cheeger.core.tasks import thread_count
from cheeger.core.types import Floats, Mask, Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.sparsifiers import bundles
from cheeger.sparsifiers.edges import EdgeList, reweighted
from cheeger.sparsifiers.goal import Faults, number_from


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
    full, rng = as_graph(graph, weight), np.random.default_rng(whole_number(seed, "seed"))
    thread_count(threads)

    def choose(edges: EdgeList) -> Mask:
        order = bundles.shortest_first(edges.weights * (1 if weights_are_lengths else -1), rng)
        marked = spanning_bundle(edges.only(order), hops, failing.most + 1, failing, rng)
        return _unsorted(marked, order)

    return _subgraph(full, choose, Run(time_limit, progress))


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
    full, rng = as_graph(graph, weight), np.random.default_rng(whole_number(seed, "seed"))
    thread_count(threads)

    def choose(edges: EdgeList) -> Mask:
        order = bundles.shortest_first(_lightness(edges.weights, ratio), rng)
        return _unsorted(heavy_bundle(edges.only(order), failing.most + 1, failing), order)

    return _subgraph(full, choose, Run(time_limit, progress))


def spanning_bundle(
    edges: EdgeList, stretch: int, paths: int, faults: Faults, rng: np.random.Generator
) -> Mask:
    """Mark edges, listed shortest first, that leave each other one `paths` disjoint short paths."""
    stretch, paths = min(stretch, 2 * edges.n.bit_length() + 1), min(paths, edges.n)
    if faults.of_vertices:
        return bundles.greedy_paths(edges, stretch, paths)
    return bundles.disjoint_spanners(edges, stretch, paths, rng)


def heavy_bundle(edges: EdgeList, paths: int, faults: Faults) -> Mask:
    """Mark edges, listed heaviest first, that leave each other one `paths` disjoint heavy paths."""
    if faults.of_vertices:
        return bundles.greedy_paths(edges, edges.n, min(paths, edges.n))
    return bundles.disjoint_forests(edges, paths)


def _lightness(weights: Floats, alpha: float) -> Floats:
    """Return keys that put heavy edges first, and tie only those within a factor of `alpha`."""
    if alpha < 1.1:
        return -weights
    # Keys of 16 bits sort in linear time. The narrower classes allow for the logarithm's rounding.
    return np.floor(-np.log(weights) / (math.log(alpha) - 1e-9)).astype(np.int16)


def _unsorted(marked: Mask, order: np.ndarray) -> Mask:
    kept = np.empty_like(marked)
    kept[order] = marked
    return kept


def _subgraph(full: Graph, choose: Callable[[EdgeList], Mask], run: Run) -> Graph:
    with run:
        run.report("choosing edges")
        edges = EdgeList.of(full)
        subgraph = reweighted(full, edges, choose(edges).astype(np.float64))
        if run.expired:
            return subgraph.noting("Stopped early, and kept every edge not yet ruled out.")
        return subgraph
