"""A sparsifier that follows its graph as edges and vertices come and go."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

from cheeger.core.errors import InputError, whole_number
from cheeger.core.graph import Graph
from cheeger.core.result import Guarantee
from cheeger.core.rounding import decimal_text
from cheeger.core.run import Listener, Run
from cheeger.core.text import counted
from cheeger.core.types import Label, Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.learning.domain import Domain
from cheeger.learning.propagation import propagate_on
from cheeger.learning.regularised import Regulariser
from cheeger.learning.results import Propagated, Smoothed
from cheeger.learning.smoothing import smooth_on
from cheeger.sparsifiers.dynamic.changing import ChangingGraph, checked_weight
from cheeger.sparsifiers.dynamic.storage import load_state, save_state
from cheeger.sparsifiers.dynamic.upkeep import Effort, Upkeep
from cheeger.sparsifiers.goal import Faults, checked_goal


class DynamicSparsifier:
    """A sparsifier that stays within `epsilon` of a changing graph, whatever the changes.

    An update only records the change, in constant time. The next look at the sparsifier charges the
    deletions to its certificate, and first repairs any piece whose certificate cannot pay. So no
    graph or answer that you get is ever further off than `epsilon`.

    Parameters
    ----------
    epsilon, edges, faults, fault_type, kind, method
        As for `sparsify`. Each sample aims at 85% of `epsilon`, and keeps the rest for deletions.
        `edges` limits only the first sample, and so sets the error for all later ones.
    time_limit
        For each build or repair. What it does not reach in time keeps all of its edges.

    References
    ----------
    .. [1] Zhu, Storandt, Lam, Han and Bi, "Improved dynamic graph learning through fault-tolerant
       sparsification", ICML 2019.

    Examples
    --------
    >>> import networkx as nx
    >>> sparse = DynamicSparsifier(nx.complete_graph(100), epsilon=0.5)
    >>> sparse.remove_vertex(0)
    >>> sparse.add_edge(1, "new", 2.5)
    >>> sparse.full_graph.n_edges, sparse.graph.n_edges < 1500, sparse.epsilon
    (4852, True, 0.5)
    """

    def __init__(
        self,
        graph: GraphLike,
        epsilon: float | None = None,
        *,
        edges: int | None = None,
        faults: int = 0,
        fault_type: str = "edge",
        kind: str = "spectral",
        method: str = "leverage",
        weight: Weight = True,
        time_limit: float | None = 10,
        seed: int = 0,
        threads: int | None = None,
        progress: Listener = None,
    ) -> None:
        goal = checked_goal(epsilon, edges, Faults.checked(faults, fault_type), kind, method)
        effort = Effort(time_limit, whole_number(seed, "seed"), threads, progress)
        self._begin(Upkeep(ChangingGraph.of(as_graph(graph, weight)), goal, effort))
        self._upkeep.start()

    def _begin(self, upkeep: Upkeep) -> None:
        self._upkeep = upkeep
        self._smoother, self._propagator = (
            Regulariser(Run(threads=upkeep.effort.threads)) for _ in range(2)
        )
        self._graphs: dict[bool, tuple[tuple[int, int], Graph]] = {}

    def add_edge(self, u: Label, v: Label, weight: float = 1.0) -> None:
        """Set the weight of an edge. Unknown ends become vertices, and weight 0 is no edge."""
        graph, weight = self._upkeep.graph, checked_weight(weight)
        near, far = graph.vertices.find(u), graph.vertices.find(v)
        if near is None or far is None:
            near, far = graph.vertices.add(u), graph.vertices.add(v)
        graph.put(near, far, weight)

    def remove_edge(self, u: Label, v: Label) -> None:
        """Delete an edge, which must exist."""
        graph = self._upkeep.graph
        if not graph.put(graph.vertices.slot(u), graph.vertices.slot(v), 0.0):
            raise InputError(f"the graph has no edge ({u!r}, {v!r})")

    def add_vertex(
        self, vertex: Label, neighbours: Mapping[Label, float] | Iterable[Label] = ()
    ) -> None:
        """Add a vertex if it is new, with edges to `neighbours`, which may map each to a weight."""
        graph = self._upkeep.graph
        if isinstance(neighbours, Mapping):
            edges = list(neighbours.items())
        else:
            edges = [(neighbour, 1.0) for neighbour in neighbours]
        for neighbour, weight in edges:  # so that a bad one changes nothing
            graph.vertices.find(neighbour)
            checked_weight(weight)
        graph.vertices.add(vertex)
        graph.changes += 1
        for neighbour, weight in edges:
            self.add_edge(vertex, neighbour, weight)

    def remove_vertex(self, vertex: Label) -> None:
        """Delete a vertex, which must exist, with its edges."""
        graph = self._upkeep.graph
        graph.clear(graph.vertices.slot(vertex))
        graph.vertices.remove(vertex)

    def __contains__(self, vertex: Label) -> bool:
        return self._upkeep.graph.vertices.find(vertex) is not None

    def has_edge(self, u: Label, v: Label) -> bool:
        """Say whether the full graph has an edge."""
        graph = self._upkeep.graph
        near, far = graph.vertices.find(u), graph.vertices.find(v)
        return near is not None and far is not None and graph.weight(near, far) > 0

    @property
    def labels(self) -> tuple[Label, ...]:
        """The vertices, in the order that arrays follow. New ones come last."""
        return self._upkeep.graph.vertices.listed()[0]

    @property
    def graph(self) -> Graph:
        """The sparsifier, as it is now."""
        self._upkeep.settle()
        return self._graph(sparse=True)

    @property
    def full_graph(self) -> Graph:
        """The whole graph, as it is now."""
        return self._graph(sparse=False)

    @property
    def epsilon(self) -> float:
        """A bound on the relative error of `graph`: the one asked for, or 0 if all is exact."""
        upkeep = self._settled()
        return upkeep.epsilon if upkeep.ledgers else 0.0

    @property
    def guarantee(self) -> Guarantee:
        """``proved``, or ``probable`` if some piece of the graph is too large to factor."""
        return self._settled().guarantee

    @property
    def budget_left(self) -> float:
        """The share of its certificate that the most worn piece has left, from 1 down to 0."""
        return 1 - max((ledger.spent for ledger in self._settled().ledgers.values()), default=0.0)

    @property
    def repairs(self) -> int:
        """How many times a piece has been proved afresh or sampled afresh."""
        return self._settled().repairs

    @property
    def rebuilds(self) -> int:
        """How many times the whole graph has been sampled afresh."""
        return self._settled().rebuilds

    @property
    def timed_out(self) -> bool:
        """Whether time ran out in a search since the last rebuild, so that more edges are kept."""
        return self._settled().timed_out

    def rebuild(self) -> None:
        """Sample the whole graph afresh. Added edges bring this about once they are many."""
        self._upkeep.rebuild()

    def smooth(self, y: Any, strength: float = 1.0, *, tol: float = 1e-8) -> Smoothed:
        """Run `cheeger.smooth` on the sparsifier, from the last factor and solution."""
        return smooth_on(self._domain(), y, strength, tol, self._smoother)

    def propagate(
        self,
        labels: Any,
        strength: float | None = None,
        *,
        method: str = "laplacian",
        tol: float = 1e-10,
    ) -> Propagated:
        """Run `cheeger.propagate` on the sparsifier, from the last factor and solution."""
        return propagate_on(self._domain(), labels, strength, method, tol, self._propagator)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Store the graph and its sample. The file is replaced whole or not at all.

        Labels that are not numbers, text or tuples of them come back as their text.
        """
        save_state(self._settled(), path)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        time_limit: float | None = 10,
        seed: int = 0,
        threads: int | None = None,
        progress: Listener = None,
    ) -> Self:
        """Open what `save` stored. The error is proved afresh, not taken from the file."""
        loaded = cls.__new__(cls)
        effort = Effort(time_limit, whole_number(seed, "seed"), threads, progress)
        loaded._begin(load_state(path, effort))
        return loaded

    def __repr__(self) -> str:
        edges = counted(self._settled().graph.sparse_edges().size, "edge")
        return f"<DynamicSparsifier: {edges}, error at most {decimal_text(self.epsilon, 'up', 3)}>"

    def _settled(self) -> Upkeep:
        self._upkeep.settle()
        return self._upkeep

    def _graph(self, sparse: bool) -> Graph:
        graph = self._upkeep.graph
        version = self._upkeep.rebuilds, graph.changes
        if sparse not in self._graphs or self._graphs[sparse][0] != version:
            edges = graph.sparse_edges() if sparse else graph.full_edges()
            self._graphs[sparse] = version, graph.graph(edges)
        return self._graphs[sparse][1]

    def _domain(self) -> Domain:
        graph = self._settled().graph
        csr, vertices = graph.sparse_csr(), graph.vertices
        return Domain(csr, *vertices.listed(), vertices.slot, self.epsilon, self.guarantee)
