"""The immutable graph that every algorithm takes."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cheeger.core import adjacency
from cheeger.core.edge_keys import DirectedRows
from cheeger.core.errors import InputError
from cheeger.core.text import counted
from cheeger.core.types import Csr, Floats, Indices, Label, Mask

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class BigWeights(NamedTuple):
    """Python integers or fractions beside the rounded `Graph.csr.weights` and `Graph.loops`."""

    edges: NDArray[np.object_]
    loops: NDArray[np.object_]


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An undirected graph with positive weights. Get one from `read` or `as_graph`.

    Inside, vertices are numbered in a canonical order that depends only on their labels, so the
    order of an input's rows changes no result. Arrays that users give or get follow `labels`.

    Attributes
    ----------
    labels
        The vertices, in the input's order.
    order
        Vertex v of the canonical order is ``labels[order[v]]``.
    csr
        The edges in canonical order, loops apart, with sorted rows.
    loops
        The weight of each vertex's loop, in canonical order.
    big
        The exact weights, if they are fractions, or integers too large for floats to add.
    notices
        One line for each merge, drop or guess made in reading the input.
    name
        Where the graph came from, for messages.
    attributes
        What the input says of its vertices, by name and then by label. Any may serve as `masses`.
    directions
        The input's rows, if they may be arcs. Only directed objectives read them, and they are no
        part of the `fingerprint`.
    """

    labels: tuple[Label, ...]
    order: Indices
    csr: Csr
    loops: Floats
    big: BigWeights | None = None
    notices: tuple[str, ...] = ()
    name: str = ""
    attributes: Mapping[str, Mapping[Label, Any]] = field(default_factory=dict)
    directions: DirectedRows | None = None

    @property
    def n_vertices(self) -> int:
        """The number of vertices."""
        return len(self.labels)

    @property
    def n_edges(self) -> int:
        """The number of distinct pairs joined by an edge, loops apart."""
        return len(self.csr.indices) // 2

    @cached_property
    def weighted(self) -> bool:
        """Whether any weight differs from 1."""
        return bool((self.csr.weights != 1).any() or (self.loops[self.loops > 0] != 1).any())

    @cached_property
    def integral(self) -> bool:
        """Whether every weight is an integer, held so that sums of them are exact."""
        return self.denominator == 1

    @cached_property
    def denominator(self) -> int | None:
        """The least common denominator of weights that are integers or fractions; else None."""
        if self.big is not None:
            return math.lcm(*{weight.denominator for part in self.big for weight in part})
        small = self.csr.weights.sum() + 2 * self.loops.sum() < 2**53
        whole = small and all((np.rint(w) == w).all() for w in (self.csr.weights, self.loops))
        return 1 if whole else None

    @cached_property
    def degrees(self) -> Floats:
        """The weighted degrees in canonical order. A loop counts twice."""
        return adjacency.row_sums(self.csr) + 2 * self.loops

    @cached_property
    def components(self) -> tuple[int, Indices]:
        """The number of components, and the component of each vertex in canonical order."""
        return adjacency.components(self.csr)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the labels' text, the edges and the weights, with fractions as floats."""
        digest = hashlib.sha256(json.dumps(list(map(str, self.canonical_labels))).encode())
        for array in (*self.csr, self.loops):
            digest.update(array.astype(array.dtype.newbyteorder("<"), copy=False).data)
        if self.big is not None and self.integral:
            digest.update(str([part.tolist() for part in self.big]).encode())
        return digest.hexdigest()[:32]

    @cached_property
    def canonical_labels(self) -> tuple[Label, ...]:
        """The labels in canonical order."""
        return tuple(map(self.labels.__getitem__, self.order.tolist()))

    @cached_property
    def rank(self) -> Indices:
        """The canonical number of each of `labels`: the inverse of `order`."""
        return adjacency.inverse_of(self.order)

    def vertex(self, label: Label) -> int:
        """Return the canonical number of `label`, or else of the vertex with the same text."""
        try:
            return self._by_label[label]
        except (KeyError, TypeError):
            if str(label) not in self._by_text:
                raise InputError(f"{self.name or 'the graph'} has no vertex {label!r}") from None
            return self._by_text[str(label)]

    def vertices(self, labels: Iterable[Label]) -> Indices:
        """Return the canonical numbers of `labels`."""
        labels = list(labels)
        try:
            return np.fromiter(map(self._by_label.__getitem__, labels), np.int32)
        except (KeyError, TypeError):
            return np.fromiter(map(self.vertex, labels), np.int32)

    def mask(self, labels: Iterable[Label]) -> Mask:
        """Mark `labels` among the vertices in canonical order."""
        marked = np.zeros(self.n_vertices, np.bool_)
        marked[self.vertices(labels)] = True
        return marked

    def labels_of(self, vertices: Indices | Mask) -> list[Label]:
        """Return the labels of some vertices, given by canonical number or marked."""
        return list(map(self.labels.__getitem__, self.order[vertices].tolist()))

    def subgraph(self, kept: Mask) -> Graph:
        """Return the graph induced on the vertices marked in canonical order."""
        vertices = np.flatnonzero(kept).astype(np.int32)
        places, order = np.unique(self.order[vertices], return_inverse=True)
        big = self.big
        if big is not None:
            inside = kept[adjacency.row_of_entries(self.csr)] & kept[self.csr.indices]
            big = BigWeights(big.edges[inside], big.loops[kept])
        return replace(
            self,
            labels=tuple(map(self.labels.__getitem__, places.tolist())),
            order=order.astype(np.int32),
            csr=adjacency.induced(self.csr, vertices),
            loops=self.loops[kept],
            big=big,
            directions=self.directions and self.directions.within(kept),
        )

    def renumbered(self, vertices: Indices) -> Graph:
        """Return the same graph for a search, with ``vertices[i]`` in place i of the order."""
        entries = self.csr._replace(weights=np.arange(1.0, len(self.csr.indices) + 1))
        matrix = adjacency.to_matrix(adjacency.induced(entries, vertices)).sorted_indices()
        source, big = matrix.data.astype(np.int32) - 1, self.big
        return replace(
            self,
            order=self.order[vertices],
            csr=Csr(matrix.indptr, matrix.indices, self.csr.weights[source]),
            loops=self.loops[vertices],
            big=big and BigWeights(big.edges[source], big.loops[vertices]),
            directions=None,
        )

    def largest_component(self) -> Graph:
        """Return the component with the most vertices."""
        count, component = self.components
        if count <= 1:
            return self
        largest = self.subgraph(component == np.bincount(component).argmax())
        left_out = counted(self.n_vertices - largest.n_vertices, "vertex", "vertices")
        return largest.noting(f"Kept the largest of {count:,} components, without {left_out}.")

    def unweighted(self) -> Graph:
        """Return the same edges, each with weight 1."""
        directions = self.directions
        if not self.weighted and (directions is None or directions.rows.weights is None):
            return self
        directions = directions and directions.unweighted()
        csr = self.csr._replace(weights=np.ones_like(self.csr.weights))
        return replace(self, csr=csr, loops=np.sign(self.loops), big=None, directions=directions)

    def noting(self, *notices: str) -> Graph:
        """Return the same graph with further notices."""
        return replace(self, notices=self.notices + notices)

    def edge_arrays(self) -> tuple[Indices, Indices, NDArray[Any]]:
        """Return every edge and loop once: both ends as positions in `labels`, and the weight.

        Integers and fractions come as such, exactly.
        """
        rows = adjacency.row_of_entries(self.csr)
        upper, looped = np.flatnonzero(rows < self.csr.indices), np.flatnonzero(self.loops)
        edges, loops = self.big or (self.csr.weights, self.loops)
        weights = np.concatenate([edges[upper], loops[looped]])
        return (
            self.order[np.concatenate([rows[upper], looped])],
            self.order[np.concatenate([self.csr.indices[upper], looped])],
            weights.astype(np.int64) if self.integral and self.big is None else weights,
        )

    def to_scipy(self) -> csr_array:
        """Return the adjacency matrix in the order of `labels`, with loops on the diagonal."""
        from scipy.sparse import diags_array

        matrix = (adjacency.to_matrix(self.csr) + diags_array(self.loops)).tocsr()
        return matrix[self.rank][:, self.rank].sorted_indices()

    def to_networkx(self) -> Any:
        """Return a NetworkX graph, with a ``weight`` on each edge if the graph is weighted."""
        import networkx as nx

        sources, targets, weights = (array.tolist() for array in self.edge_arrays())
        ends = [map(self.labels.__getitem__, end) for end in (sources, targets)]
        graph = nx.Graph()
        graph.add_nodes_from(self.labels)
        if self.weighted:
            graph.add_weighted_edges_from(zip(*ends, weights, strict=True))
        else:
            graph.add_edges_from(zip(*ends, strict=True))
        return graph

    def __repr__(self) -> str:
        vertices = counted(self.n_vertices, "vertex", "vertices")
        edges = counted(self.n_edges, "weighted edge" if self.weighted else "edge")
        return f"<Graph with {vertices} and {edges}>"

    @cached_property
    def _by_label(self) -> dict[Label, int]:
        return dict(zip(self.labels, self.rank.tolist(), strict=True))

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {str(label): vertex for label, vertex in self._by_label.items()}
