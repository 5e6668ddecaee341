"""The graph p-seminorm and the p-Laplacian."""

import numpy as np

from cheeger.clustering.powers import exponent, norms
from cheeger.core.edges import EdgeList
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.text import printable
from cheeger.core.types import Floats, Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.io.values import VertexValues, numbers_by_vertex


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
    edges = EdgeList.of(graph.csr)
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
    edges = EdgeList.of(graph.csr)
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
