"""Partitions as users give and get them, and their modularity."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from cheeger.community.search.objective import Objective, score
from cheeger.core.adjacency import row_of_entries
from cheeger.core.errors import InputError, whole_number
from cheeger.core.graph import Graph
from cheeger.core.rounding import as_written
from cheeger.core.text import listed, printable
from cheeger.core.types import Indices, Label, Weight
from cheeger.cuts.coarsening import Level, renumber
from cheeger.io.objects import GraphLike, as_graph

_LARGEST_RESOLUTION = 10**12


class Problem(NamedTuple):
    """A graph with the modularity to maximise on it. A `limit` of 0 allows any number of parts."""

    graph: Graph
    resolution: Fraction = Fraction(1)
    limit: int = 0

    @classmethod
    def checked(cls, graph: Graph, resolution: object, max_communities: object = None) -> Self:
        """Return the problem that a user's arguments state."""
        gamma = as_written(resolution, "the resolution")
        if not 0 <= gamma <= _LARGEST_RESOLUTION:
            raise InputError(
                f"the resolution must be from 0 to {_LARGEST_RESOLUTION:g}, not {resolution!r}"
            )
        if max_communities is None:
            return cls(graph, gamma)
        limit = whole_number(max_communities, "max_communities", least=1)
        return cls(graph, gamma, limit if limit < graph.n_vertices else 0)

    @property
    def level(self) -> Level:
        """The graph as the search takes it."""
        return Level(self.graph.csr, self.graph.degrees)

    @property
    def objective(self) -> Objective:
        """The modularity as the search takes it."""
        return Objective(float(self.graph.degrees.sum()), float(self.resolution), self.limit)

    def value(self, community: Indices, threads: int = 1) -> float:
        """Return the modularity of a partition. With no edge at all, it is 0."""
        objective = self.objective
        return score(self.level, community, objective, threads) if objective.total else 0.0

    def exact_value(self, community: Indices) -> Fraction:
        """Return the modularity of a partition with no rounding at all."""
        edges, loops = whole_weights(self.graph)
        own = community[row_of_entries(self.graph.csr)]
        volumes = np.zeros(self.graph.n_vertices, edges.dtype)
        np.add.at(volumes, own, edges)
        np.add.at(volumes, community, 2 * loops)
        if not (total := int(volumes.sum())):
            return Fraction(0)
        cut = int(edges[own != community[self.graph.csr.indices]].sum())
        squares = sum(volume**2 for volume in volumes[volumes != 0].tolist())
        return 1 - Fraction(cut, total) - self.resolution * Fraction(squares, total**2)


def whole_weights(graph: Graph) -> tuple[Any, Any]:
    """Return integers in exactly the proportions of the weights of the edges and of the loops."""
    if graph.big is not None:
        return graph.big
    if graph.integral:
        return graph.csr.weights.astype(np.int64), graph.loops.astype(np.int64)
    mantissas, exponents = np.frexp(np.concatenate([graph.csr.weights, graph.loops]))
    digits = np.ldexp(mantissas, 53).astype(np.int64).astype(object)
    whole = digits << (exponents - exponents.min()).astype(object)
    return whole[: len(graph.csr.weights)], whole[len(graph.csr.weights) :]


def modularity(
    graph: GraphLike, communities: Any, resolution: float = 1, *, weight: Weight = True
) -> float:
    """Return the modularity of a partition.

    With m the total weight, it is the sum over communities C of
    ``weight inside C / m − resolution · (volume of C / 2m)²``. A loop counts twice in a volume.

    Parameters
    ----------
    communities
        Collections of vertices, a mapping from each vertex to its community, one community name
        for each vertex in the graph's order, or the result of `communities`.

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
    problem = Problem.checked(as_graph(graph, weight), resolution)
    return problem.value(from_user(problem.graph, communities))


def from_user(graph: Graph, partition: Any) -> Indices:
    """Return each vertex's community, or name a vertex that is repeated, missing or unknown."""
    labels, names = _placements(graph, partition)
    vertices = graph.vertices(labels)
    numbers: dict[Any, int] = {}
    try:
        placed = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)
    except TypeError as error:
        raise InputError(f"each vertex needs the name of one community ({error})") from None
    community = np.full(graph.n_vertices, -1, np.int32)
    community[vertices] = placed
    if len(repeated := vertices[community[vertices] != placed]):
        name = printable(graph.labels_of(repeated[:1])[0])
        raise InputError(f"vertex {name} is in more than one community")
    if (community < 0).any():
        raise InputError(f"no community holds vertex {listed(graph.labels_of(community < 0), 5)}")
    renumber(community)
    return community


def _placements(graph: Graph, partition: Any) -> tuple[list[Label], list[Any]]:
    """Return some vertices, and the name of a community for each."""
    partition = getattr(partition, "communities", partition)
    if hasattr(partition, "items"):
        pairs = list(partition.items())
        return [label for label, _ in pairs], [name for _, name in pairs]
    if hasattr(partition, "getVector"):  # NetworKit
        partition = partition.getVector()
    if not _is_collection(partition):
        raise InputError("give the communities as sets of vertices, or as a mapping from vertices")
    parts = list(partition)
    if all(map(_is_collection, parts)):
        parts = list(map(list, parts))
        labels = [label for part in parts for label in part]
        return labels, [number for number, part in enumerate(parts) for _ in part]
    if len(parts) != graph.n_vertices:
        raise InputError(f"got {len(parts):,} community names for {graph.n_vertices:,} vertices")
    return list(graph.labels), parts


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
