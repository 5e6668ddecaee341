"""Which sets a user allows, and the conductance of one."""

from fractions import Fraction
from typing import Any

import numpy as np

from cheeger.community.sets.walks import entries_of
from cheeger.core.errors import InputError, whole_number
from cheeger.core.graph import Graph
from cheeger.core.types import Indices
from cheeger.io.values import vertex_set
from cheeger.proofs.measures import exact_sum, volume
from cheeger.proofs.small_sets import SmallSetProblem

_USUAL_SIZE = 1000


def pose_small_set(graph: Graph, max_size: object = None, around: Any = None) -> SmallSetProblem:
    """Return the problem that a user's arguments state. `around` is a vertex, or several."""
    seeds = np.empty(0, np.int32) if around is None else _seeds(graph, around)
    if max_size is None:
        max_size = max(1, min(_USUAL_SIZE, graph.n_vertices // 2), len(seeds))
    size = whole_number(max_size, "max_size", least=1)
    if size < len(seeds):
        raise InputError(f"a set of at most {size:,} cannot hold the {len(seeds):,} vertices given")
    if not graph.n_edges and np.count_nonzero(graph.loops) < 2:
        raise InputError("the graph has no edge, so no set has a conductance")
    return SmallSetProblem(graph, min(size, graph.n_vertices - 1), seeds)


def conductance(graph: Graph, vertices: Indices) -> Fraction | None:
    """Return the cut over the smaller volume, exactly, or None if a side has no volume.

    Unless the set is heavy, only its own rows are read.
    """
    edges, loops = graph.big or (graph.csr.weights, graph.loops)
    entries = entries_of(graph.csr, vertices)[0]
    leaving = entries[~np.isin(graph.csr.indices[entries], vertices, kind="sort")]
    smaller = exact_sum(graph, edges[entries]) + 2 * exact_sum(graph, loops[vertices])
    if 3 * smaller > graph.degrees.sum():
        rest = np.ones(graph.n_vertices, np.bool_)
        rest[vertices] = False
        smaller = min(smaller, volume(graph, rest))
    return exact_sum(graph, edges[leaving]) / smaller if smaller else None


def _seeds(graph: Graph, around: Any) -> Indices:
    try:
        seeds = graph.vertices([around])
    except InputError:
        if isinstance(around, str) or not hasattr(around, "__iter__"):
            raise
        seeds = np.flatnonzero(vertex_set(graph, around, "around")).astype(np.int32)
    if not graph.degrees[seeds].any():
        raise InputError("around needs a vertex that has an edge")
    if np.count_nonzero(graph.degrees[seeds]) == np.count_nonzero(graph.degrees):
        raise InputError("around holds every vertex that has an edge, which leaves no other side")
    return seeds
