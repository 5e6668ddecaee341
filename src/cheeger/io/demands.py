"""The traffic between pairs of vertices, in whatever form users give it."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cheeger.core.assemble import as_floats, assemble, from_symmetric
from cheeger.core.edge_keys import DIRECTED
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.text import printable
from cheeger.core.types import Csr, Weight
from cheeger.io.masses import RANGE, in_range
from cheeger.io.matrices import matrix_edges
from cheeger.io.objects import GraphLike, converted
from cheeger.io.options import Options
from cheeger.io.roles import CHOOSE_WEIGHTS

DemandsLike: TypeAlias = Mapping[Any, Any] | GraphLike | None
"""A mapping from pairs, a mapping of mappings, anything that `as_graph` takes, or None for all."""

MAX_ALL_PAIRS = 6000
"""The most vertices among which every pair may have a demand: each pair takes memory."""

_PREFIX = "In the demands: "
_EXPECTED = (DIRECTED, "Added the weights of", "Left out")  # sums and zeros need no notice


def demand_graph(graph: Graph, demands: DemandsLike, column: Weight = True) -> Graph:
    """Return the demands as a graph on the vertices of `graph`. Both directions of a pair add."""
    if demands is None:
        built = _all_pairs(graph)
    else:
        try:
            built = _given(graph, demands, column)
        except InputError as error:
            raise InputError(f"in the demands, {error}") from None
    if built.n_edges == 0:
        raise InputError("there is no demand between two different vertices")
    return built


def _all_pairs(graph: Graph) -> Graph:
    if (n := graph.n_vertices) > MAX_ALL_PAIRS:
        raise InputError(
            f"demands between all pairs take at most {MAX_ALL_PAIRS:,} vertices, not {n:,}; "
            "`constant` finds a cut within a factor of 2 of the sparsest"
        )
    others = np.arange(n - 1, dtype=np.int32)
    indices = (others + (others >= np.arange(n)[:, None])).ravel()
    csr = Csr(np.arange(n + 1, dtype=np.int32) * (n - 1), indices, np.ones(len(indices)))
    return from_symmetric(graph.labels, graph.order, csr, looped=False)


def _given(graph: Graph, demands: Any, column: Weight) -> Graph:
    if isinstance(demands, Mapping) or (hasattr(demands, "iloc") and demands.ndim == 1):
        return _from_pairs(graph, _by_pair(demands))
    sparse = getattr(sys.modules.get("scipy.sparse"), "issparse", lambda _: False)(demands)
    if sparse or isinstance(demands, np.ndarray):
        if demands.shape != (n := graph.n_vertices, n):
            raise InputError(f"a matrix needs a row and a column for each of {n:,} vertices")
        entries = matrix_edges(demands if sparse else np.asarray(demands), graph.labels)
        built = _placed(graph, entries.sources, entries.targets, entries.weights)
        if set(graph.labels) == set(range(n)) and graph.labels != tuple(range(n)):
            return built.noting("The demands' rows follow the graph's order, not its numbers.")
        return built
    listed = _read(demands, column)
    if column is True and any(CHOOSE_WEIGHTS in notice for notice in listed.notices):
        try:  # it has numbers under another name: use or refuse them
            listed = _read(demands, "demand")
        except InputError as error:
            raise InputError(f"{error} (--demand-column chooses the column)") from None
    sources, targets, weights = listed.edge_arrays()
    place = graph.order[graph.vertices(listed.labels)]
    notices = (n.removeprefix(_PREFIX) for n in listed.notices if not n.startswith(_EXPECTED))
    built = _placed(graph, place[sources], place[targets], weights)
    return built.noting(*(_PREFIX + notice for notice in notices))


def _read(demands: GraphLike, column: Weight) -> Graph:
    if isinstance(demands, Graph):
        return demands
    if isinstance(demands, str | os.PathLike):
        from cheeger.io.reading import read

        return read(demands, weight=column, parallel="sum")
    return converted(demands, Options(weight=column, parallel="sum"))


def _by_pair(demands: Any) -> list[tuple[Any, Any]]:
    """List each pair with its demand. A key whose value is a mapping is the first of its pairs."""
    rows: list[tuple[Any, Any]] = []
    for key, value in demands.items():
        if isinstance(value, Mapping):
            rows += (((key, target), amount) for target, amount in value.items())
        elif isinstance(key, tuple | frozenset) and len(key) == 2:
            rows.append((key, value))
        else:
            raise InputError(f"each key must be a pair of vertices, not {key!r}")
    return rows


def _from_pairs(graph: Graph, rows: list[tuple[Any, Any]]) -> Graph:
    ends = graph.order[graph.vertices(end for pair, _ in rows for end in pair)]
    return _placed(graph, ends[::2], ends[1::2], np.fromiter((row[1] for row in rows), object))


def _placed(graph: Graph, sources: Any, targets: Any, amounts: NDArray[Any]) -> Graph:
    """Build the demands from positions in the labels of `graph`."""
    floats, labels = as_floats(amounts), graph.labels
    if not (valid := in_range(amounts, floats)).all():
        at = int(valid.argmin())
        raise InputError(
            f"the pair {labels[sources[at]], labels[targets[at]]} has {printable(amounts[at])}, "
            f"which is {'negative' if floats[at] < 0 else f'neither 0 nor {RANGE}'}"
        )
    kept = (sources != targets) & (floats > 0)  # what stays at a vertex takes no edge
    ends = sources[kept], targets[kept]
    built = assemble(labels, *ends, amounts[kept], multigraph=True, order=graph.order)
    return replace(built, notices=tuple(n for n in built.notices if not n.startswith(_EXPECTED)))
