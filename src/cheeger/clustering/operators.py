"""The graph p-seminorm and the p-Laplacian."""

from typing import NamedTuple, Self

import numpy as np

from cheeger.clustering.powers import exponent, norms
from cheeger.core.adjacency import from_pairs, to_pairs
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.text import printable
from cheeger.core.types import Csr, Floats, Indices, Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.io.values import VertexValues, numbers_by_vertex


class Incidence(NamedTuple):
    """Each edge once, pointing from `low` to `high`. Its methods work on the last axis."""

    n: int
    low: Indices
    high: Indices
    weights: Floats

    @classmethod
    def of(cls, csr: Csr) -> Self:
        """List the edges of an adjacency."""
        return cls(len(csr.indptr) - 1, *to_pairs(csr))

    def adjacency(self, weights: Floats) -> Csr:
        """Return the same edges with other weights."""
        return from_pairs(self.n, self.low, self.high, weights)

    def drops(self, potentials: Floats) -> Floats:
        """Return how far the potential falls along each edge."""
        return potentials.take(self.low, axis=-1) - potentials.take(self.high, axis=-1)

    def outflows(self, flows: Floats) -> Floats:
        """Return the net flow out of each vertex."""
        shape = (*flows.shape[:-1], self.n)
        starts = np.arange(0, np.prod(shape), self.n)[:, None]
        leaving, entering = (
            np.bincount((starts + ends).ravel(), flows.ravel(), starts.size * self.n)
            for ends in (self.low, self.high)
        )
        return (leaving - entering).astype(np.float64, copy=False).reshape(shape)


def p_seminorm(graph: GraphLike, x: VertexValues, p: float, *, weight: Weight = True) -> float:
    """Return the graph p-seminorm (Σ wᵢⱼ|xᵢ − xⱼ|^p)^(1/p), with each edge counted once.

    Parameters
    ----------
    x
        One number for each vertex, in the input's order, or a mapping or Series by label.
    p
        At least 1. At 2 the result is √(xᵀLx).

    Examples
    --------
    >>> import networkx as nx
    >>> round(p_seminorm(nx.path_graph(3), [0, 3, 7], p=2), 9)
    5.0

    References
    ----------
    S. Saito and M. Herbster, Multi-class graph clustering via approximated effective
    p-resistance, ICML 2023.
    """
    p, graph = exponent(p, one_allowed=True), as_graph(graph, weight)
    edges = Incidence.of(graph.csr)
    return float(norms(edges.weights ** (1 / p) * edges.drops(_canonical(graph, x)), p))


def p_laplacian(graph: GraphLike, x: VertexValues, p: float, *, weight: Weight = True) -> Floats:
    """Return (Δₚx)ᵢ = Σⱼ wᵢⱼ|xᵢ − xⱼ|^(p−1) sign(xᵢ − xⱼ), in the input's order of vertices.

    It is the gradient of ``p_seminorm(graph, x, p)**p / p``, and takes the same arguments. At
    p = 1, an edge with equal ends adds 0.

    Examples
    --------
    >>> import networkx as nx
    >>> p_laplacian(nx.path_graph(3), [0, 3, 7], p=3).round(9)
    array([-9., -7., 16.])

    References
    ----------
    T. Bühler and M. Hein, Spectral clustering based on the graph p-Laplacian, ICML 2009.
    """
    p, graph = exponent(p, one_allowed=True), as_graph(graph, weight)
    edges = Incidence.of(graph.csr)
    drops = edges.drops(_canonical(graph, x))
    with np.errstate(over="ignore", invalid="ignore"):
        image = edges.outflows(edges.weights * np.sign(drops) * np.abs(drops) ** (p - 1))
    if not np.isfinite(image).all():
        raise InputError(f"the p-Laplacian of x overflows at p = {p:g}; scale x down")
    return image[graph.rank]


def _canonical(graph: Graph, x: VertexValues) -> Floats:
    if (values := numbers_by_vertex(graph, x, "x", absent=np.nan)).ndim > 1:
        raise InputError(f"x needs one number for each vertex, not shape {values.shape}")
    if not (finite := np.isfinite(values)).all():
        vertex = printable(graph.canonical_labels[finite.argmin()])
        raise InputError(f"x has no finite value for vertex {vertex}")
    return values
