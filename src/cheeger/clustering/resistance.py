"""The p-resistance of a pair of vertices, or of all pairs."""

import math
from functools import partial

import numpy as np

from cheeger.clustering.convex import cheapest_flows
from cheeger.clustering.flows import all_pairs, electrical_flow, pairs_work
from cheeger.clustering.powers import exponent, norms
from cheeger.core.adjacency import components, induced
from cheeger.core.edges import EdgeList
from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Label, Weight
from cheeger.io.objects import GraphLike, as_graph

MOST_PAIRS_WORK = 3e11
_MOST_EXACT_WORK = 3e8
_LARGEST_MATRIX = 20_000
_BATCH_ENTRIES = 1 << 15
_RANGE = 1e300


def p_resistance(
    graph: GraphLike,
    u: Label | None = None,
    v: Label | None = None,
    p: float = 2,
    exact: bool = False,
    *,
    weight: Weight = True,
    threads: int | None = None,
) -> float | Floats:
    """Return the p-resistance metric between `u` and `v`, or without them the matrix of all pairs.

    The p-resistance is rₚ = 1 / min{Σ w|∇x|^p : xᵤ − xᵥ = 1}, and the metric is rₚ^(1/(p−1)). It
    is the effective resistance at p = 2, tends to the number of edges on a shortest path as p
    grows, and is infinite between components.

    Parameters
    ----------
    p
        Above 1.
    exact
        By default the result is Saito and Herbster's approximation Σ w|∇L⁺(eᵤ − eᵥ)|^q, with
        q = p/(p − 1). It is never below the metric, and equals it on trees and at p = 2. With
        `exact`, convex optimisation finds the metric itself, to within one part in a million.

    Examples
    --------
    >>> import networkx as nx
    >>> square = nx.cycle_graph(4)
    >>> round(p_resistance(square, 0, 1, p=2), 6)
    0.75
    >>> round(p_resistance(square, 0, 1, p=10), 3), round(p_resistance(square, 0, 1, 10, True), 3)
    (1.369, 1.0)

    References
    ----------
    S. Saito and M. Herbster, Multi-class graph clustering via approximated effective
    p-resistance, ICML 2023.
    """
    p, graph, run = exponent(p), as_graph(graph, weight), Run(threads=threads)
    if u is None and v is None:
        return resistance_matrix(graph.csr, p, exact, run)[np.ix_(graph.rank, graph.rank)]
    if u is None or v is None:
        raise InputError("give both u and v, or neither for all pairs; pass p by name, as in p=3")
    ends, component = graph.vertices([u, v]), graph.components[1]
    if ends[0] == ends[1]:
        return 0.0
    if component[ends[0]] != component[ends[1]]:
        return math.inf
    members = np.flatnonzero(component == component[ends[0]]).astype(np.int32)
    edges = EdgeList.of(induced(graph.csr, members))
    return float(_metrics(edges, members.searchsorted(ends)[None], p, exact, run)[0])


def resistance_matrix(csr: Csr, p: float, exact: bool, run: Run) -> Floats:
    """Return the metric, or its approximation, between every two vertices."""
    n, (count, component) = len(csr.indptr) - 1, components(csr)
    sizes = np.bincount(component, minlength=count)
    entries = np.bincount(component, np.diff(csr.indptr), count)
    work = sum(map(pairs_work, sizes.tolist(), (entries / 2).tolist()))
    if n > _LARGEST_MATRIX or work > (_MOST_EXACT_WORK if exact else MOST_PAIRS_WORK):
        raise InputError(
            f"all pairs of {n:,} vertices and {len(csr.indices) // 2:,} edges would take too long; "
            "give u and v" + (", or leave out exact" if exact else "")
        )
    matrix = np.full((n, n), math.inf)
    for part in np.flatnonzero(sizes > 1):
        members = np.flatnonzero(component == part).astype(np.int32)
        edges = EdgeList.of(induced(csr, members))
        first, second = np.triu_indices(len(members), 1)
        if exact:
            step, pairs = 1 + _BATCH_ENTRIES // len(edges.low), np.column_stack([first, second])
            batches = np.array_split(pairs, -(-len(pairs) // step))
            values = np.concatenate(
                run.map(partial(_metrics, edges, p=p, exact=True, run=run), batches)
            )
        else:
            with np.errstate(all="ignore"):
                values = _representable(all_pairs(edges, p, run)[first, second], p)
        matrix[members[first], members[second]] = matrix[members[second], members[first]] = values
    np.fill_diagonal(matrix, 0)
    return matrix


@np.errstate(all="ignore")
def _metrics(edges: EdgeList, pairs: Indices, p: float, exact: bool, run: Run) -> Floats:
    q, unit = p / (p - 1), edges.weights.max()
    scale = edges.weights ** (1 / p) / unit ** (1 / p)  # the weights' own ratios may underflow
    edges = edges._replace(weights=np.maximum(edges.weights / unit, 1 / _RANGE))
    supplies = np.zeros((len(pairs), edges.n))
    np.put_along_axis(supplies, pairs, np.array([1.0, -1.0]), axis=1)
    roots = norms(electrical_flow(edges, supplies, run) / scale, q)
    if exact:
        _representable(scale**p, p)
        roots = np.minimum(roots, cheapest_flows(edges, supplies, p, run))
    return _representable((roots / unit ** (1 / p)) ** q, p)


def _representable(values: Floats, p: float) -> Floats:
    """Return the metric of some distinct pairs, unless floats cannot hold it."""
    if not ((values > 1 / _RANGE) & (values < _RANGE)).all():
        raise InputError(
            f"at p = {p:g} the p-resistance is beyond the range of floating point: "
            "raise p, or bring the weights nearer to 1"
        )
    return values
