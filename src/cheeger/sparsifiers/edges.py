"""Lists of edges, pieces of them, and reweighted samples of a piece."""

from __future__ import annotations

import math
import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cheeger.core import adjacency
from cheeger.core.assemble import assemble
from cheeger.core.graph import Graph
from cheeger.core.kernel import kernel
from cheeger.core.rounding import EPSILON, Direction
from cheeger.core.types import Csr, Floats, Indices, Integers, Mask
from cheeger.linalg import lanes
from cheeger.linalg.lanes import load, store

LOWER, UPPER = 1, -1
"""The two sides of the claim (1 - ε)L_G ⪯ L_H ⪯ (1 + ε)L_G, as the sign of L_H in each."""

_LIGHTEST, _HEAVIEST = 1e-290, 1e135  # a multiple of any other weight may be out of range


class EdgeList(NamedTuple):
    """Distinct pairs ``low < high`` on the vertices 0, ..., n - 1."""

    n: int
    low: Indices
    high: Indices
    weights: Floats

    @classmethod
    def of(cls, graph: Graph) -> EdgeList:
        """List the edges of a graph in canonical order."""
        return cls(graph.n_vertices, *adjacency.to_pairs(graph.csr))

    @property
    def size(self) -> int:
        """The number of edges."""
        return len(self.weights)

    def only(self, chosen: Mask | Integers) -> EdgeList:
        """Return some of the edges, on the same vertices."""
        return EdgeList(self.n, self.low[chosen], self.high[chosen], self.weights[chosen])

    def weighing(self, weights: Floats) -> EdgeList:
        """Return the same pairs with other weights."""
        return self._replace(weights=weights)

    def scalable(self) -> Mask:
        """Mark the edges that a sample may drop or reweigh."""
        return (self.weights > _LIGHTEST) & (self.weights < _HEAVIEST)

    def degrees(self) -> Floats:
        """Return the weight at each vertex."""
        degrees = np.zeros(self.n)
        _add_to_ends(self, degrees)
        return degrees

    def counts(self) -> Floats:
        """Return the number of edges at each vertex."""
        return self.weighing(np.ones(self.size)).degrees()

    def times(self, x: Floats) -> Floats:
        """Return the product of the Laplacian with a vector or a panel."""
        product = lanes.empty_like(x)
        product.fill(0)
        _add_flows(self, x, product)
        return product

    def csr(self) -> Csr:
        """Return the adjacency."""
        return adjacency.from_pairs(*self)

    def components(self) -> tuple[int, Indices]:
        """Count the components, and number each vertex's."""
        return adjacency.components(self.csr())


@kernel
def _add_to_ends(edges: EdgeList, degrees: Floats) -> None:
    for edge in range(len(edges.weights)):
        degrees[edges.low[edge]] += edges.weights[edge]
        degrees[edges.high[edge]] += edges.weights[edge]


@kernel
def _add_flows(edges: EdgeList, x: Floats, product: Floats) -> None:
    for edge in range(len(edges.weights)):
        u, v = load(edges.low, edge), load(edges.high, edge)
        flow = load(edges.weights, edge) * (load(x, u) - load(x, v))
        store(product, u, load(product, u) + flow)
        store(product, v, load(product, v) - flow)


def reweighted(graph: Graph, edges: EdgeList, ratios: Floats) -> Graph:
    """Return `graph` with the weight of each of its `edges` multiplied by its ratio."""
    if (ratios == 1).all():
        return graph
    sparse = replace(graph, csr=Sample(edges, ratios).kept().csr(), big=None, notices=())
    if graph.big is None and sparse.degrees.sum() < 2**52:
        return sparse
    # Integers this large are held exactly, and an unchanged edge or loop stays so.
    sources, targets, weights = graph.edge_arrays()
    weights, changed = weights.astype(object), np.flatnonzero(ratios != 1)
    weights[changed] = edges.weights[changed] * ratios[changed]
    kept = weights != 0
    return assemble(graph.labels, sources[kept], targets[kept], weights[kept], name=graph.name)


class Piece(NamedTuple):
    """Some edges of a graph, on their own ends, in a unit that makes the largest weight about 1.

    Vertex v and edge e of `edges` are ``vertices[v]`` and ``places[e]`` of the whole graph. The
    unit is a power of two, and stops short of one that would round the lightest weight.
    """

    edges: EdgeList
    vertices: Indices
    places: Integers

    @classmethod
    def whole(cls, edges: EdgeList) -> Piece:
        """Return the graph itself, to `take` pieces from."""
        return cls(edges, np.arange(edges.n, dtype=np.int32), np.arange(edges.size))

    def take(self, chosen: Mask | Integers) -> Piece:
        """Return the piece that some of the edges make."""
        n, low, high, weights = self.edges.only(chosen)
        if len(low) < n // 8:  # a small piece must not pay for every vertex of a large graph
            ends = np.union1d(low, high)
            low, high = (ends.searchsorted(end).astype(np.int32) for end in (low, high))
        else:
            used = np.zeros(n, np.bool_)
            used[low] = used[high] = True
            ends = np.flatnonzero(used).astype(np.int32)
            if len(ends) < n:
                number = np.cumsum(used, dtype=np.int32) - 1
                low, high = number[low], number[high]
        lightest, heaviest = weights.min(initial=1, where=weights > 0), weights.max(initial=0)
        exact = min(0, sys.float_info.min_exp - math.frexp(lightest)[1])  # so none underflows
        np.ldexp(weights, max(exact, 1 - math.frexp(heaviest)[1]), out=weights)
        edges = EdgeList(len(ends), low, high, weights)
        return Piece(edges, self.vertices[ends], self.places[chosen])


class Sample(NamedTuple):
    """The edges of G, each with its weight in H divided by its weight in G: 0 if H drops it."""

    edges: EdgeList
    ratios: Floats

    @property
    def size(self) -> int:
        """The number of edges of H."""
        return int(np.count_nonzero(self.ratios))

    def kept(self) -> EdgeList:
        """Return H."""
        chosen = np.flatnonzero(self.ratios)
        kept = self.edges.only(chosen)
        return kept.weighing(kept.weights * self.ratios[chosen])

    def edgewise_error(self) -> float:
        """Return the largest relative change of one weight: an error that survives any faults."""
        change = float(abs(self.ratios - 1).max(initial=0))
        return change and change + 8 * EPSILON * (1 + change)

    def spare(self, epsilon: float, side: int, toward: Direction = "down") -> Floats:
        """Return what each edge has to spare on one side, relative to its weight."""
        rounding = (4 if toward == "up" else -4) * EPSILON
        return self.ratios * (side + rounding) + (epsilon - side + rounding * (1 + epsilon))


class Proved(NamedTuple):
    """A sample of a piece, with an error that its certificate proves."""

    piece: Piece
    ratios: Floats
    epsilon: float

    @property
    def sample(self) -> Sample:
        """The sample."""
        return Sample(self.piece.edges, self.ratios)
