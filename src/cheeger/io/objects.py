"""Graphs from the objects of other libraries."""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import accumulate, chain
from operator import methodcaller
from typing import Any, TypeAlias

import numpy as np

from cheeger.core.assemble import from_neighbours, natural_numbers, plain_weights
from cheeger.core.checks import CheckGraph
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.text import printable
from cheeger.core.types import Csr, Indices, Integers, Label, Weight
from cheeger.io.anndata import neighbours
from cheeger.io.edges import Edges, alike_names, vertex_attributes
from cheeger.io.matrices import matrix_graph
from cheeger.io.options import Options
from cheeger.io.roles import attribute_weights, weight_attribute

GraphLike: TypeAlias = Any
"""Whatever `as_graph` takes."""

_VALUES = methodcaller("values")
_SPARSEST = 16  # numbers for each vertex, past which a table of them takes too much memory


def as_graph(source: GraphLike, weight: Weight = True) -> Graph:
    """Return `source` as a `Graph`, leaving it unchanged.

    Parameters
    ----------
    source
        A `Graph`; a path; a NetworkX, igraph, NetworKit or SageMath graph; a SciPy sparse or NumPy
        adjacency matrix; a pandas, Polars or Arrow table with one edge a row; or an AnnData
        object with a neighbour graph.
    weight
        True for the weights that `source` has, the name of an attribute or column, or None to
        ignore weights.

    Examples
    --------
    >>> import networkx as nx
    >>> as_graph(nx.karate_club_graph())
    <Graph with 34 vertices and 78 weighted edges>
    >>> as_graph(np.array([[0, 2], [2, 0]]), weight=None)
    <Graph with 2 vertices and 1 edge>
    """
    if check_graph(source) is not None:
        raise InputError(
            "a check matrix is no graph: only constant, at_least, set_expansion, strengthen and "
            "verify take one"
        )
    if isinstance(source, Graph):
        return source if weight else source.unweighted()
    if isinstance(source, str | os.PathLike):
        from cheeger.io.reading import read

        return read(source, weight=weight)
    return converted(source, Options(weight=weight))


def converted(source: GraphLike, options: Options) -> Graph:
    """Return the graph of another library's object, with the options on weights and repeats."""
    for module, kind, convert in _KINDS:
        # Nobody holds an object of a library that has not been imported.
        if isinstance(source, getattr(sys.modules.get(module), kind, ())):
            return convert(source, options)
    raise InputError(
        f"cannot take a {type(source).__name__} as a graph: give a path, a NetworkX, igraph, "
        "NetworKit or SageMath graph, an adjacency matrix or a data frame of edges"
    )


def graph_or_checks(source: GraphLike, weight: Weight = True) -> Graph:
    """Return what `as_graph` does, or else the `CheckGraph` of a `CheckMatrix`."""
    if (checks := check_graph(source)) is None:
        return as_graph(source, weight)
    if isinstance(weight, str) and weight != "weight":
        raise InputError(f"a check matrix has no weights, so none that are named {weight!r}")
    return checks


def check_graph(source: GraphLike) -> CheckGraph | None:
    """Return the `CheckGraph` that `source` is or holds, if any."""
    graph = getattr(source, "graph", source)
    return graph if isinstance(graph, CheckGraph) else None


def _from_networkx(graph: Any, options: Options) -> Graph:
    built, records = _networkx_edges(graph, options), graph._node  # `nodes` is far slower
    if not any(records.values()):
        return built
    return replace(built, attributes=vertex_attributes(records.items()))


def _networkx_edges(graph: Any, options: Options) -> Graph:
    adjacency = dict(graph.adjacency())
    labels, rows = tuple(adjacency), adjacency.values()
    indptr = np.fromiter(accumulate(map(len, rows), initial=0), np.int32, len(labels) + 1)
    numbers = natural_numbers(labels)
    targets = _positions(labels, numbers, chain.from_iterable(rows), int(indptr[-1]))
    multigraph, directed = graph.is_multigraph(), graph.is_directed()
    stored = type(next(iter(rows), None)) is dict  # a view's two directions may disagree
    values_of = dict.values if stored else _VALUES
    marked = options.weight and (
        options.weight_name or any(chain.from_iterable(map(values_of, rows)))
    )
    records = list(chain.from_iterable(map(values_of, rows))) if marked or multigraph else []
    if multigraph:  # each record so far holds a bundle of parallel edges
        bundles = np.fromiter(map(len, records), np.intp)
        records = list(chain.from_iterable(map(_VALUES, records)))
    notices: list[str] = []
    weights = None
    if options.weight and (any(records) or (records and options.weight_name)):
        _, weights = attribute_weights(records, options.weight_name, notices)
    if stored and not (multigraph or directed):
        plain = np.ones(len(targets)) if weights is None else plain_weights(weights)
        if plain is not None:
            order = None if numbers is None else numbers.argsort().astype(np.int32)
            built = from_neighbours(labels, Csr(indptr, targets, plain), order)
            notices += alike_names(labels)
            return built.noting(*notices) if notices else built
    sources = np.repeat(np.arange(len(labels)), np.diff(indptr))
    if multigraph:
        sources, targets = sources.repeat(bundles), targets.repeat(bundles)
    kept = directed | (sources <= targets)
    values = None if weights is None else np.fromiter(weights, object)[kept]
    return _graph(
        Edges(labels, sources[kept], targets[kept], values, notices=notices), directed, options
    )


def _positions(
    labels: tuple[Label, ...], numbers: Integers | None, ends: Iterable[Any], count: int
) -> Indices:
    """Return where each of `count` ends is among the labels, which may be these `numbers`."""
    n = len(labels)
    if numbers is None or numbers.max() > _SPARSEST * n:
        position = dict(zip(labels, range(n), strict=True))
        return np.fromiter(map(position.__getitem__, ends), np.int32, count)
    table = np.empty(numbers.max() + 1, np.int32)  # three times as fast as hashing each end
    table[numbers] = np.arange(n)
    return table.take(np.fromiter(ends, np.intp, count))


def _graph(edges: Edges, directed: bool, options: Options) -> Graph:
    edges.directed, edges.multigraph = directed, not directed
    return edges.graph(Options(parallel=options.parallel))


def _from_igraph(graph: Any, options: Options) -> Graph:
    notices: list[str] = []
    labels = range(graph.vcount())
    if "name" in graph.vs.attributes():
        names = graph.vs["name"]
        if None not in names and len(set(names)) == len(names):
            labels = names
        else:
            notices.append("Named the vertices by index, since names repeat or are missing.")
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int32)
    weights = None
    if options.weight:
        key = weight_attribute(graph.es.attributes(), options.weight_name, notices)
        weights = None if key is None else graph.es[key]
        if weights is not None and None in weights:
            notices.append(f"Gave weight 1 to the edges that have no {printable(key)}.")
            weights = [1 if weight is None else weight for weight in weights]
    edges = Edges(labels, ends[::2], ends[1::2], weights, notices=notices)
    for name in set(graph.vs.attributes()) - {"name"}:  # igraph gives None for no value
        given = zip(labels, graph.vs[name], strict=True)
        edges.attributes |= vertex_attributes((v, {name: x}) for v, x in given if x is not None)
    return _graph(edges, graph.is_directed(), options)


def _from_sage(graph: Any, options: Options) -> Graph:
    """Take the labels of the edges as weights if the graph says that they are, or as attributes."""
    position = {vertex: at for at, vertex in enumerate(graph.vertex_iterator())}
    rows, name = list(graph.edge_iterator()), "weight" if graph.weighted() else "label"
    sources, targets = ([position[row[end]] for row in rows] for end in (0, 1))
    edges = Edges(list(position), sources, targets)
    if options.weight and rows:
        labels = (label for _, _, label in rows)
        records = [x if isinstance(x, dict) else {} if x is None else {name: x} for x in labels]
        if weights := attribute_weights(records, options.weight_name, edges.notices)[1]:
            # NumPy would take SageMath's rationals for floats.
            edges.weights = np.fromiter(weights, object)
    return _graph(edges, graph.is_directed(), options)


def _from_networkit(graph: Any, options: Options) -> Graph:
    nodes = np.fromiter(graph.iterNodes(), np.intp)  # increasing, with gaps where some were removed
    rows = np.fromiter(chain.from_iterable(graph.iterEdgesWeights()), np.float64).reshape(-1, 3)
    position = np.zeros(graph.upperNodeIdBound(), np.int32)
    position[nodes] = np.arange(len(nodes))
    sources, targets = position[rows[:, :2].astype(np.intp)].T
    weights, directed = rows[:, 2] if graph.isWeighted() else None, graph.isDirected()
    edges = Edges(nodes.tolist(), sources, targets, weights, not directed, directed=directed)
    return edges.graph(options)


def _from_array(array: Any, options: Options) -> Graph:
    return matrix_graph(
        np.asarray(np.ma.filled(array, 0) if hasattr(array, "mask") else array), options
    )


def _from_frame(frame: Any, options: Options) -> Graph:
    from cheeger.io.frames import frame_graph

    return frame_graph(frame, options)


def _from_anndata(data: Any, options: Options) -> Graph:
    matrix, labels, notices = neighbours(data)
    graph = matrix_graph(matrix, options, labels)
    return replace(graph, notices=(*notices, *graph.notices))


_KINDS: tuple[tuple[str, str, Callable[[Any, Options], Graph]], ...] = (
    ("networkx", "Graph", _from_networkx),
    ("numpy", "ndarray", _from_array),
    ("scipy.sparse", "sparray", matrix_graph),
    ("scipy.sparse", "spmatrix", matrix_graph),
    ("igraph", "Graph", _from_igraph),
    ("networkit", "Graph", _from_networkit),
    ("sage.graphs.generic_graph", "GenericGraph", _from_sage),
    ("anndata", "AnnData", _from_anndata),
    ("pandas", "DataFrame", _from_frame),
    ("polars", "DataFrame", _from_frame),
    ("pyarrow", "Table", _from_frame),
    ("pyarrow", "RecordBatch", _from_frame),
)
