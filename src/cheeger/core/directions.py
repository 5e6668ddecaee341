"""The arcs of a graph, for the few questions in which directions count."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cheeger.core.assemble import from_distinct
from cheeger.core.edge_keys import EdgeKeys, Merger, Parallel, sorted_keys
from cheeger.core.graph import Graph
from cheeger.core.types import Indices


class Arcs(NamedTuple):
    """The ends of each arc, in canonical order, and its exact weight."""

    tails: Indices
    heads: Indices
    weights: NDArray[Any]


def arcs_of(graph: Graph) -> Arcs:
    """Return the arcs of the input. An edge with no direction is an arc each way."""
    pairs = _distinct(graph)
    return Arcs(*pairs.ends(), pairs.weights_or_ones())


def summed(graph: Graph) -> Graph:
    """Return the undirected graph in which the arcs of each pair of vertices are added."""
    pairs = Merger(str, []).repeats(_distinct(graph), Parallel.SUM, either_way=True)
    return from_distinct(graph.labels, graph.order, pairs, graph.notices, graph.name)


def _distinct(graph: Graph) -> EdgeKeys:
    if graph.directions is not None:
        return graph.directions.distinct([])
    sources, targets, weights = graph.edge_arrays()
    exact = weights if graph.big else weights.astype(np.float64)
    return sorted_keys(graph.order, sources, targets, exact).both_ways()
