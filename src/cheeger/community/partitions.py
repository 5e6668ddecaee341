"""Objectives and partitions as users give and get them, and what a partition is worth."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from itertools import chain, pairwise
from typing import Any

import numpy as np

from cheeger.community.search.objective import posed, score
from cheeger.core.adjacency import row_of_entries
from cheeger.core.errors import InputError, one_of, whole_number
from cheeger.core.graph import Graph
from cheeger.core.rounding import as_written
from cheeger.core.run import Run
from cheeger.core.text import listed, printable
from cheeger.core.types import Indices, Label, Mask, Weight
from cheeger.cuts.coarsening import renumber
from cheeger.io.objects import GraphLike, as_graph
from cheeger.io.values import by_vertex, vertex_set
from cheeger.proofs.modularity import ModularityProblem

_LARGEST_RESOLUTION = 10**12


class ObjectiveName(StrEnum):
    """What a partition is judged by."""

    MODULARITY = "modularity"
    CPM = "cpm"


def pose_modularity(
    graph: Graph,
    resolution: object = 1,
    most: object = None,
    objective: str = "modularity",
    directed: bool | None = False,
    bipartite: Iterable[Label] | None = None,
) -> ModularityProblem:
    """Return the problem that a user's arguments state."""
    if not 0 <= (gamma := as_written(resolution, "the resolution")) <= _LARGEST_RESOLUTION:
        raise InputError(
            f"the resolution must be from 0 to {_LARGEST_RESOLUTION:g}, not {resolution!r}"
        )
    limit = None if most is None else whole_number(most, "max_communities", least=1)
    potts = one_of(ObjectiveName, objective, "objective") is ObjectiveName.CPM
    if directed not in (None, False, True):
        raise InputError(f"directed must be True, False or None, not {directed!r}")
    if bipartite is not None:
        if directed:
            raise InputError("directed=True contradicts bipartite, which ignores directions")
        return ModularityProblem(graph, gamma, limit, potts, side=_side(graph, bipartite))
    if directed is None:
        directed = graph.directions is not None and graph.directions.declared
    return ModularityProblem(graph, gamma, limit, potts, bool(directed))


def _side(graph: Graph, vertices: Iterable[Label]) -> Mask:
    """Mark one side of a bipartite graph, or name an edge that does not leave its side."""
    if isinstance(vertices, bool):
        raise InputError("bipartite takes the vertices of one side")
    side, tails = vertex_set(graph, vertices, "bipartite"), row_of_entries(graph.csr)
    within = side[tails] == side[graph.csr.indices]
    ends = np.flatnonzero(graph.loops)[:1].repeat(2).astype(np.int32)
    if within.any():
        ends = np.array([tails[within.argmax()], graph.csr.indices[within.argmax()]])
    if len(ends):
        first, second = map(printable, graph.labels_of(ends))
        where = "both ends" if side[ends[0]] else "neither end"
        raise InputError(
            f"the edge ({first}, {second}) lies within one side: bipartite holds {where}"
        )
    return side


def modularity(
    graph: GraphLike,
    communities: Any,
    resolution: float = 1,
    *,
    objective: str = "modularity",
    directed: bool | None = None,
    bipartite: Iterable[Label] | None = None,
    weight: Weight = True,
) -> float:
    """Return the modularity of a partition, or its quality by another objective.

    With m the total weight, modularity is the sum over communities C of
    ``weight inside C / m − resolution · (volume of C / 2m)²``. A loop counts twice in a volume.

    Parameters
    ----------
    communities
        Collections of vertices, a mapping or Series from each vertex to its community, one
        community name for each vertex in the graph's order, or the result of `communities`.
    objective, directed, bipartite
        As for `communities`.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> round(cheeger.modularity(nx.barbell_graph(3, 0), [{0, 1, 2}, {3, 4, 5}]), 4)
    0.3571

    References
    ----------
    M. Newman and M. Girvan, Finding and evaluating community structure in networks,
    Physical Review E 69 (2004).
    """
    held = as_graph(graph, weight)
    problem = pose_modularity(held, resolution, None, objective, directed, bipartite)
    return quality_of(problem, from_user(held, communities), Run())


def quality_of(problem: ModularityProblem, community: Indices, run: Run) -> float:
    """Return what a partition is worth, in the user's terms."""
    if problem.potts:  # in floats, taking away each vertex's pair with itself would lose digits
        return float(problem.quality(problem.exact_value(community)))
    level, objective = posed(problem)
    return score(level, community, objective, run)


def from_user(graph: Graph, partition: Any) -> Indices:
    """Return each vertex's community, or name a vertex that is repeated, missing or unknown."""
    community = placed(graph, partition, "communities")
    if (community < 0).any():
        raise InputError(f"no community holds vertex {listed(graph.labels_of(community < 0), 5)}")
    return community


def placed(graph: Graph, partition: Any, name: str) -> Indices:
    """Return each vertex's community, or -1 if it has none. `name` is that of the argument."""
    vertices, names = _placements(graph, partition, name)
    numbers = _numbered(names)
    community = np.full(graph.n_vertices, -1, np.int32)
    community[vertices] = numbers
    if len(repeated := vertices[community[vertices] != numbers]):
        vertex = printable(graph.labels_of(repeated[:1])[0])
        raise InputError(f"vertex {vertex} is in more than one community")
    return without_gaps(community)


def without_gaps(community: Indices) -> Indices:
    """Number the communities by their first vertices. A vertex with -1 keeps it."""
    shifted = np.append(np.int32(0), community + 1)
    renumber(shifted)
    return shifted[1:] - 1


def _numbered(names: Any) -> Indices:
    """Give each name a number from 0 up, and each None or NaN -1."""
    integers = isinstance(names, np.ndarray) and names.ndim == 1 and names.dtype.kind in "iu"
    if integers and 0 <= names.min(initial=0) <= names.max(initial=0) <= len(names):
        return np.asarray(names, np.int32)
    seen: dict[Any, int] = {}
    try:
        numbers = np.array([seen.setdefault(name, len(seen)) for name in names], np.int32)
        blank = [number for name, number in seen.items() if name is None or name != name]
    except TypeError as error:
        raise InputError(f"each vertex needs the name of one community ({error})") from None
    numbers[np.isin(numbers, blank)] = -1
    return numbers


def _placements(graph: Graph, partition: Any, name: str) -> tuple[Indices, Any]:
    """Return some vertices, and the name of a community for each."""
    if hasattr(partition, "iloc"):  # a Series, or a data frame of one column
        partition = partition.squeeze(axis=1) if partition.ndim > 1 else partition
    elif hasattr(partition, "getVector"):  # NetworKit
        partition = partition.getVector()
    elif hasattr(type(partition), "assignment") and partition.labels == graph.labels:
        partition = partition.assignment
    elif isinstance(partition, np.ndarray) and partition.ndim == 1 and partition.dtype != object:
        pass
    elif not isinstance(partition := getattr(partition, "communities", partition), Mapping):
        if not is_collection(partition):
            raise InputError(f"give {name} as sets of vertices, or a mapping from vertices")
        if all(map(is_collection, parts := list(partition))):
            parts = [_members(graph, part) for part in parts]
            names = np.arange(len(parts)).repeat(list(map(len, parts)))
            return graph.vertices(chain.from_iterable(parts)), names
        partition = partition if isinstance(partition, set | frozenset) else parts
    return by_vertex(graph, partition, name)


def _members(graph: Graph, part: Any) -> Any:
    """Return the labels in a community. A plain one is not marked, which would read the graph."""
    plain = isinstance(part, set | frozenset | list | tuple)
    return part if plain else graph.labels_of(vertex_set(graph, part, "a community"))


def is_collection(value: object) -> bool:
    """Whether a value holds several others. Text is one name."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def by_size(community: Indices) -> Indices:
    """Number the communities from the largest down, and among equals by their first vertices."""
    community = community.copy()
    place = np.empty(renumber(community), np.int32)
    place[(-np.bincount(community)).argsort(kind="stable")] = np.arange(len(place))
    return place.take(community)


def to_sets(graph: Graph, community: Indices) -> list[frozenset[Label]]:
    """Return the vertices with each number from 0 up."""
    labels = graph.labels_of(community.argsort(kind="stable").astype(np.int32))
    ends = np.bincount(community + 1, minlength=1).cumsum().tolist()
    return [frozenset(labels[start:stop]) for start, stop in pairwise(ends)]
