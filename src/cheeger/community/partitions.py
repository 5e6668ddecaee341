"""Partitions as users give and get them, and their modularity."""

from collections.abc import Iterable, Mapping
from itertools import chain, pairwise
from typing import Any

import numpy as np

from cheeger.community.search.objective import posed, score
from cheeger.core.errors import InputError, whole_number
from cheeger.core.graph import Graph
from cheeger.core.rounding import as_written
from cheeger.core.run import Run
from cheeger.core.text import listed, printable
from cheeger.core.types import Indices, Label, Weight
from cheeger.cuts.coarsening import renumber
from cheeger.io.objects import GraphLike, as_graph
from cheeger.io.values import by_vertex, vertex_set
from cheeger.proofs.modularity import ModularityProblem

_LARGEST_RESOLUTION = 10**12


def pose_modularity(graph: Graph, resolution: object = 1, most: object = None) -> ModularityProblem:
    """Return the problem that a user's arguments state."""
    if not 0 <= (gamma := as_written(resolution, "the resolution")) <= _LARGEST_RESOLUTION:
        raise InputError(
            f"the resolution must be from 0 to {_LARGEST_RESOLUTION:g}, not {resolution!r}"
        )
    limit = None if most is None else whole_number(most, "max_communities", least=1)
    return ModularityProblem(graph, gamma, limit)


def modularity(
    graph: GraphLike, communities: Any, resolution: float = 1, *, weight: Weight = True
) -> float:
    """Return the modularity of a partition.

    With m the total weight, it is the sum over communities C of
    ``weight inside C / m − resolution · (volume of C / 2m)²``. A loop counts twice in a volume.

    Parameters
    ----------
    communities
        Collections of vertices, a mapping or Series from each vertex to its community, one
        community name for each vertex in the graph's order, or the result of `communities`.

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
    problem = pose_modularity(as_graph(graph, weight), resolution)
    level, objective = posed(problem)
    return score(level, from_user(problem.graph, communities), objective, Run())


def from_user(graph: Graph, partition: Any) -> Indices:
    """Return each vertex's community, or name a vertex that is repeated, missing or unknown."""
    vertices, names = _placements(graph, partition)
    numbers: dict[Any, int] = {}
    try:
        placed = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)
        blank = [number for name, number in numbers.items() if name is None or name != name]
    except TypeError as error:
        raise InputError(f"each vertex needs the name of one community ({error})") from None
    if blank:
        placed[np.isin(placed, blank)] = -1
    community = np.full(graph.n_vertices, -1, np.int32)
    community[vertices] = placed
    if len(repeated := vertices[community[vertices] != placed]):
        name = printable(graph.labels_of(repeated[:1])[0])
        raise InputError(f"vertex {name} is in more than one community")
    if (community < 0).any():
        raise InputError(f"no community holds vertex {listed(graph.labels_of(community < 0), 5)}")
    renumber(community)
    return community


def _placements(graph: Graph, partition: Any) -> tuple[Indices, Iterable[Any]]:
    """Return some vertices, and the name of a community for each."""
    if hasattr(partition, "iloc"):  # a Series, or a data frame of one column
        partition = partition.squeeze(axis=1) if partition.ndim > 1 else partition
    elif hasattr(partition, "getVector"):  # NetworKit
        partition = partition.getVector()
    elif not isinstance(partition := getattr(partition, "communities", partition), Mapping):
        if not _is_collection(partition):
            raise InputError("give the communities as sets of vertices, or a mapping from vertices")
        if all(map(_is_collection, parts := list(partition))):
            parts = [_members(graph, part) for part in parts]
            names = np.arange(len(parts)).repeat(list(map(len, parts)))
            return graph.vertices(chain.from_iterable(parts)), names.tolist()
        partition = partition if isinstance(partition, set | frozenset) else parts
    return by_vertex(graph, partition, "communities")


def _members(graph: Graph, part: Any) -> Any:
    """Return the labels in a community. A plain one is not marked, which would read the graph."""
    plain = isinstance(part, set | frozenset | list | tuple)
    return part if plain else graph.labels_of(vertex_set(graph, part, "a community"))


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def to_sets(graph: Graph, community: Indices) -> list[frozenset[Label]]:
    """Return the communities, largest first, and among equals by their first vertices."""
    community = community.copy()
    renumber(community)
    labels = graph.labels_of(community.argsort(kind="stable").astype(np.int32))
    ends = [0, *np.bincount(community).cumsum().tolist()]
    sets = [frozenset(labels[start:stop]) for start, stop in pairwise(ends)]
    return sorted(sets, key=len, reverse=True)
