"""The NetworkX functions whose documented meaning we keep, with their signatures and errors."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress
from numbers import Real
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from cheeger import community, linalg
from cheeger.core.assemble import assemble
from cheeger.core.errors import CheegerError
from cheeger.core.graph import Graph
from cheeger.core.run import Run
from cheeger.core.types import Floats, Label
from cheeger.io.objects import as_graph
from cheeger.linalg.resistances import exact_resistances
from cheeger.linalg.solver import LaplacianSolver
from cheeger.linalg.spectra import Fiedler

_NEGLIGIBLE_GAIN = 1e-7  # NetworkX's default threshold for Louvain


class _Held(NamedTuple):
    """The user's graph. It is converted in each call, so NetworkX's cache can never be stale."""

    graph: Any

    def read(self, weight: str | None) -> Graph:
        weighted = weight is not None and any(
            weight in data for *_, data in self.graph.edges.data()
        )
        return as_graph(self.graph, weight if weighted else None)


@contextmanager
def _falling_back() -> Iterator[None]:
    """Tell NetworkX to try another back end on what we refuse, such as a negative weight."""
    try:
        yield
    except CheegerError as error:
        raise NotImplementedError(str(error)) from error


def convert_from_nx(graph: Any, **options: Any) -> _Held:
    """Take a NetworkX graph."""
    return _Held(graph)


def convert_to_nx(result: Any, **options: Any) -> Any:
    """Return a result as NetworkX has it."""
    return result.graph if isinstance(result, _Held) else result


@_falling_back()
def fiedler_vector(
    G: _Held,
    weight: str | None = "weight",
    normalized: bool = False,
    tol: float = 1e-8,
    method: str = "",
    seed: Any = None,
) -> Floats:
    """Return the unit eigenvector of λ₂."""
    graph = _loopless(G, weight)
    if graph.components[0] > 1:
        raise nx.NetworkXError("graph is not connected.")
    vector = _fiedler(graph, normalized, tol, seed).vector
    return vector * np.sqrt(graph.degrees[graph.rank]) if normalized else vector


def spectral_bisection(
    G: _Held,
    weight: str | None = "weight",
    normalized: bool = False,
    tol: float = 1e-8,
    method: str = "",
    seed: Any = None,
) -> tuple[set[Label], set[Label]]:
    """Return the vertices at which the Fiedler vector is negative, and the others."""
    vector = fiedler_vector(G, weight, normalized, tol, method, seed)
    negative = set(compress(G.graph, vector < 0))
    return negative, set(G.graph) - negative


@_falling_back()
def algebraic_connectivity(
    G: _Held,
    weight: str | None = "weight",
    normalized: bool = False,
    tol: float = 1e-8,
    method: str = "",
    seed: Any = None,
) -> float:
    """Return λ₂."""
    return _fiedler(_loopless(G, weight), normalized, tol, seed).value


@_falling_back()
def resistance_distance(
    G: _Held,
    nodeA: Label = None,
    nodeB: Label = None,
    weight: str | None = None,
    invert_weight: bool = True,
) -> Any:
    """Return the resistance between two vertices, from one to all, or between all."""
    graph = _network(G, weight, invert_weight)
    if graph.components[0] != 1:
        raise nx.NetworkXError("Graph G must contain at least one node, and be connected.")
    chosen = [node for node in (nodeA, nodeB) if node is not None]
    if not all(node in G.graph for node in chosen):
        raise nx.NetworkXError("Node A or node B is not in graph G.")
    first = graph.vertices(chosen[:1]) if chosen else graph.rank
    second = graph.vertices(chosen[1:]) if len(chosen) == 2 else graph.rank
    ends = first.repeat(len(second)), np.tile(second, len(first))
    rows = exact_resistances(graph.csr, ends, run=Run()).reshape(len(first), -1).tolist()
    if len(chosen) == 2:
        return rows[0][0]
    tables = [dict(zip(graph.labels, row, strict=True)) for row in rows]
    return tables[0] if chosen else dict(zip(graph.labels, tables, strict=True))


@_falling_back()
def effective_graph_resistance(
    G: _Held, weight: str | None = None, invert_weight: bool = True
) -> float:
    """Return the sum of the resistances of all pairs.

    With one vertex grounded, it is n times the trace of the inverse Laplacian, less its sum.
    """
    graph = _network(G, weight, invert_weight)
    if (n := graph.n_vertices) == 0:
        raise nx.NetworkXError("Graph G must contain at least one node.")
    if graph.components[0] > 1:
        return math.inf
    ground, run = int(graph.degrees.argmax()), Run()
    ends = np.arange(n, dtype=np.int32), np.full(n, ground, np.int32)
    currents = np.ones(n)
    currents[ground] -= n
    potentials = LaplacianSolver(graph.csr, run=run).solve(currents, tol=1e-10)
    return float(n * exact_resistances(graph.csr, ends, run=run).sum() - currents @ potentials)


@_falling_back()
def leiden_communities(
    G: _Held,
    weight: str | None = "weight",
    resolution: float = 1,
    max_level: int | None = None,
    seed: Any = None,
    metric: str = "modularity",
    theta: float = 0,
) -> list[set[Label]]:
    """Return connected communities of high modularity. NetworkX 3.7 added the last two options."""
    if max_level is not None:
        raise NotImplementedError("cheeger's search has no levels to stop at")
    if metric != "modularity":
        raise NotImplementedError("cheeger needs metric='modularity'")
    found = community.communities(
        G.read(weight), resolution=resolution, seed=_seed(seed), time_limit=None
    )
    _pass_on_interruption(found.interrupted)
    return list(map(set, found.communities))


def louvain_communities(
    G: _Held,
    weight: str | None = "weight",
    resolution: float = 1,
    threshold: float = 0,
    max_level: int | None = None,
    seed: Any = None,
) -> list[set[Label]]:
    """Return connected communities of high modularity."""
    if threshold > _NEGLIGIBLE_GAIN:
        raise NotImplementedError("cheeger's search has no levels to stop at")
    return leiden_communities(G, weight, resolution, max_level, seed)


@_falling_back()
def modularity(
    G: _Held, communities: Any, weight: str | None = "weight", resolution: float = 1
) -> float:
    """Return the modularity of a partition."""
    graph, parts = G.read(weight), list(communities)
    if not nx.community.is_partition(G.graph, parts):
        raise nx.community.quality.NotAPartition(G.graph, parts)
    return float(community.modularity(graph, parts, resolution=resolution))


def _require_undirected(held: _Held) -> None:
    if held.graph.is_directed():
        raise nx.NetworkXNotImplemented("not implemented for directed type")


def _network(held: _Held, weight: str | None, invert_weight: bool) -> Graph:
    """Return the graph whose weights are conductances."""
    _require_undirected(held)
    inverted = weight is not None and invert_weight
    return _resistors(held.graph, weight) if inverted else held.read(weight)


def _loopless(held: _Held, weight: str | None) -> Graph:
    _require_undirected(held)
    if len(held.graph) < 2:
        raise nx.NetworkXError("graph has less than two nodes.")
    graph = held.read(weight)
    return replace(graph, loops=np.zeros(graph.n_vertices), big=None, directions=None)


def _fiedler(graph: Graph, normalized: bool, tol: float, seed: Any) -> Fiedler:
    found = linalg.fiedler(graph, normalized=normalized, tol=tol, seed=_seed(seed))
    _pass_on_interruption(found.interrupted)
    return found


def _resistors(graph: Any, weight: str | None) -> Graph:
    """Read weights as resistances, each parallel edge by itself."""
    place, edges = {label: index for index, label in enumerate(graph)}, graph.edges.data(weight)
    if not all(isinstance(resistance, Real) and float(resistance) > 0 for *_, resistance in edges):
        raise NotImplementedError("cheeger needs a positive resistance on every edge")
    sources, targets, weights = (
        np.array([(place[u], place[v], 1 / r) for u, v, r in edges]).reshape(-1, 3).T
    )
    return assemble(list(graph), sources, targets, weights, multigraph=True)


def _seed(state: Any) -> int:
    """Draw a seed from the random state that NetworkX has made of the user's."""
    return 0 if state is None else int(state.random() * 2**32)


def _pass_on_interruption(interrupted: bool) -> None:
    """NetworkX has no way to mark a result as the best so far."""
    if interrupted:
        raise KeyboardInterrupt
