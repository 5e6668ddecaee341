"""The p-resistance of a pair of vertices, or of all pairs."""

import math

import numpy as np

from cheeger.clustering.convex import cheapest_flows
from cheeger.clustering.flows import all_pairs, electrical_flow, pairs_work
from cheeger.clustering.operators import Incidence
from cheeger.clustering.powers import exponent, norms
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.tasks import run_tasks
from cheeger.core.types import Floats, Indices, Label, Weight
from cheeger.cuts.improve import region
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
    p, graph = exponent(p), as_graph(graph, weight)
    if u is None and v is None:
        return _matrix(graph, p, exact, threads)[np.ix_(graph.rank, graph.rank)]
    if u is None or v is None:
        raise InputError("give both u and v, or neither for all pairs; pass p by name, as in p=3")
    ends, component = graph.vertices([u, v]), graph.components[1]
    if ends[0] == ends[1]:
        return 0.0
    if component[ends[0]] != component[ends[1]]:
        return math.inf
    members = np.flatnonzero(component == component[ends[0]]).astype(np.int32)
    edges = Incidence.of(region(graph.csr, members).csr)
    return float(_metrics(edges, members.searchsorted(ends)[None], p, exact)[0])


def representable(values: Floats, p: float) -> Floats:
    """Return the metric of some distinct pairs, unless floats cannot hold it."""
    if not ((values > 1 / _RANGE) & (values < _RANGE)).all():
        raise InputError(
            f"at p = {p:g} the p-resistance is beyond the range of floating point: "
            "raise p, or bring the weights nearer to 1"
        )
    return values


def _matrix(graph: Graph, p: float, exact: bool, threads: int | None) -> Floats:
    n, (count, component) = graph.n_vertices, graph.components
    sizes = np.bincount(component, minlength=count)
    entries = np.bincount(component, np.diff(graph.csr.indptr), count)
    work = sum(map(pairs_work, sizes.tolist(), (entries / 2).tolist()))
    if n > _LARGEST_MATRIX or work > (_MOST_EXACT_WORK if exact else MOST_PAIRS_WORK):
        raise InputError(
            f"all pairs of {n:,} vertices and {graph.n_edges:,} edges would take too long; "
            "give u and v" + (", or leave out exact" if exact else "")
        )
    matrix = np.full((n, n), math.inf)
    for part in np.flatnonzero(sizes > 1):
        members = np.flatnonzero(component == part).astype(np.int32)
        edges = Incidence.of(region(graph.csr, members).csr)
        first, second = np.triu_indices(len(members), 1)
        if exact:
            pairs = np.column_stack([first, second])
            batches = np.array_split(
                pairs, -(-len(pairs) // (_BATCH_ENTRIES // len(edges.low) + 1))
            )
            found = run_tasks(lambda batch, e=edges: _metrics(e, batch, p, True), batches, threads)  # type: ignore[misc]
            values = np.concatenate(found)
        else:
            values = representable(all_pairs(edges, p, threads)[first, second], p)
        matrix[members[first], members[second]] = matrix[members[second], members[first]] = values
    np.fill_diagonal(matrix, 0)
    return matrix


def _metrics(edges: Incidence, pairs: Indices, p: float, exact: bool) -> Floats:
    q, unit = p / (p - 1), edges.weights.max()
    edges = edges._replace(weights=edges.weights / unit)
    supplies = np.zeros((len(pairs), edges.n))
    np.put_along_axis(supplies, pairs, np.array([1.0, -1.0]), axis=1)
    roots = norms(electrical_flow(edges, supplies) / edges.weights ** (1 / p), q)
    if exact:
        roots = np.minimum(roots, cheapest_flows(edges, supplies, p))
    with np.errstate(over="ignore"):
        return representable((roots / unit ** (1 / p)) ** q, p)
