"""The arcs of a graph, for the few questions in which directions count."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cheeger.core.adjacency import row_of_entries
from cheeger.core.assemble import from_distinct
from cheeger.core.graph import Graph
from cheeger.core.pairs import Merger, Pairs, Parallel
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


def _distinct(graph: Graph) -> Pairs:
    if graph.directions is not None:
        return graph.directions.distinct([])
    edges, loops = graph.big or (graph.csr.weights, graph.loops)
    rows = row_of_entries(graph.csr).astype(np.int64)
    upper, looped = rows < graph.csr.indices, np.flatnonzero(loops)
    forward = Pairs(
        rows[upper] << 32 | graph.csr.indices[upper].astype(np.int64) << 1, edges[upper]
    )
    return forward.joined(Pairs(looped << 32 | looped << 1, loops[looped])).both_ways()
