"""A graph as a list of edges, for work that visits each edge once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cheeger.core import adjacency
from cheeger.core.kernel import kernel, tiered_kernel
from cheeger.core.types import Csr, Floats, Indices, Integers, Mask


class EdgeList(NamedTuple):
    """Distinct pairs ``low < high`` on the vertices 0, ..., n - 1."""

    n: int
    low: Indices
    high: Indices
    weights: Floats

    @classmethod
    def of(cls, csr: Csr) -> EdgeList:
        """List the edges in the order of the rows."""
        return cls(len(csr.indptr) - 1, *adjacency.to_pairs(csr))

    @property
    def size(self) -> int:
        """The number of edges."""
        return len(self.weights)

    def only(self, chosen: Mask | Integers | slice) -> EdgeList:
        """Return some of the edges, on the same vertices."""
        return EdgeList(self.n, self.low[chosen], self.high[chosen], self.weights[chosen])

    def compacted(self) -> tuple[EdgeList, Indices]:
        """Return the edges on their own ends alone, and the vertex that each of those was."""
        n, low, high, weights = self
        if self.size < n // 8:  # a few edges must not cost as much as all the vertices
            ends = np.union1d(low, high)
            low, high = (ends.searchsorted(end).astype(np.int32) for end in (low, high))
        else:
            used = np.zeros(n, np.bool_)
            used[low] = used[high] = True
            ends = np.flatnonzero(used).astype(np.int32)
            if len(ends) < n:
                number = np.cumsum(used, dtype=np.int32) - 1
                low, high = number[low], number[high]
        return EdgeList(len(ends), low, high, weights), ends

    def weighing(self, weights: Floats) -> EdgeList:
        """Return the same pairs with other weights."""
        return self._replace(weights=weights)

    def degrees(self) -> Floats:
        """Return the weight at each vertex."""
        degrees = np.zeros(self.n)
        _add_to_ends(self, degrees)
        return degrees

    def counts(self) -> Floats:
        """Return the number of edges at each vertex."""
        return self.weighing(np.ones(self.size)).degrees()

    def csr(self) -> Csr:
        """Return the adjacency."""
        return adjacency.from_pairs(*self)

    def components(self) -> tuple[int, Indices]:
        """Count the components, and number each vertex's."""
        return adjacency.components(self.csr())

    def forest(self, kept: Mask | None = None, roots: Integers | None = None) -> Mask:
        """Mark each edge in turn that closes no cycle and joins no two `roots` (Kruskal).

        Edges that are already `kept` stay marked, and play no part.
        """
        parent = np.arange(self.n, dtype=np.int32)
        if roots is not None:
            parent[roots] = roots.max(initial=0)
        kept = np.zeros(self.size, np.bool_) if kept is None else kept.copy()
        _grow_forest(self, parent, kept)
        return kept

    def drops(self, potentials: Floats) -> Floats:
        """Return how far the potential falls from `low` to `high`, along the last axis."""
        return potentials.take(self.low, axis=-1) - potentials.take(self.high, axis=-1)

    def outflows(self, flows: Floats) -> Floats:
        """Return the net flow out of each vertex, along the last axis."""
        shape = (*flows.shape[:-1], self.n)
        starts = np.arange(0, np.prod(shape), self.n)[:, None]
        leaving, entering = (
            np.bincount((starts + ends).ravel(), flows.ravel(), starts.size * self.n)
            for ends in (self.low, self.high)
        )
        return (leaving - entering).astype(np.float64, copy=False).reshape(shape)


@kernel
def _grow_forest(edges: EdgeList, parent: Indices, kept: Mask) -> None:
    for edge in range(len(kept)):
        u, v = edges.low[edge], edges.high[edge]
        while not kept[edge] and parent[u] != parent[v]:  # Rem's union, with splicing
            if parent[u] > parent[v]:
                u, v = v, u
            above, parent[u] = parent[u], parent[v]
            kept[edge], u = above == u, above


@tiered_kernel()
def _add_to_ends(edges: EdgeList, degrees: Floats) -> None:
    for edge in range(len(edges.weights)):
        degrees[edges.low[edge]] += edges.weights[edge]
        degrees[edges.high[edge]] += edges.weights[edge]
