"""Modularity and small sets by their definitions, and graphs whose answers are known."""

from fractions import Fraction
from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np


def partitions(items):
    if not items:
        yield []
        return
    first, *rest = items
    for smaller in partitions(rest):
        yield [[first], *smaller]
        for place, part in enumerate(smaller):
            yield [*smaller[:place], [first, *part], *smaller[place + 1 :]]


def _edges(graph):
    return [(u, v, Fraction(weight)) for u, v, weight in graph.edges(data="weight", default=1)]


def _volume(edges, part):
    return sum(weight * ((u in part) + (v in part)) for u, v, weight in edges)


def _share(edges, part, resolution):
    total = sum(weight for *_, weight in edges)
    if not total:
        return Fraction(0)
    inside = sum(weight for u, v, weight in edges if u in part and v in part)
    return inside / total - Fraction(str(resolution)) * (_volume(edges, part) / (2 * total)) ** 2


def modularity(graph, parts, resolution=1):
    edges = _edges(graph)
    return sum(_share(edges, part, resolution) for part in parts)


def best_modularity(graph, resolution=1, most=None):
    edges, shares, best = _edges(graph), {}, None
    for parts in partitions(list(graph)):
        if len(parts) <= (most or len(graph)):
            for part in map(tuple, parts):
                if part not in shares:
                    shares[part] = _share(edges, part, resolution)
            value = sum(shares[tuple(part)] for part in parts)
            best = value if best is None else max(best, value)
    return best


def conductance(graph, part):
    edges = _edges(graph)
    smaller = min(_volume(edges, part), _volume(edges, set(graph) - set(part)))
    return sum(w for u, v, w in edges if (u in part) != (v in part)) / smaller if smaller else None


def least_conductance(graph, max_size, around=()):
    sets = (set(part) for size in range(1, max_size + 1) for part in combinations(graph, size))
    values = [conductance(graph, part) for part in sets if part >= set(around)]
    return min((value for value in values if value is not None), default=None)


def walk_eigenvalues(graph):
    matrix = nx.to_numpy_array(graph)
    matrix += np.diag(matrix.diagonal())
    live = matrix.any(axis=1)
    matrix = matrix[live][:, live]
    roots = np.sqrt(matrix.sum(axis=1))
    return np.linalg.eigvalsh(matrix / np.outer(roots, roots))


def matched_cliques(count, size):
    """Cliques that each lose one edge, whose ends are then matched across: still regular."""
    graph = nx.caveman_graph(count, size)
    graph.remove_edges_from((size * i, size * i + 1) for i in range(count))
    graph.add_edges_from((size * i, size * ((i + 1) % count) + 1) for i in range(count))
    return graph


def planted_set(n, size, seed=0):
    """A random graph of degree about 10, in which the first `size` vertices barely leak."""
    rng = np.random.default_rng(seed)
    graph = nx.empty_graph(n)
    for low, high in ((0, size), (size, n)):
        for _ in range(5):
            nx.add_cycle(graph, rng.permutation(np.arange(low, high)).tolist())
    graph.add_edges_from(enumerate(rng.integers(size, n, size).tolist()))
    return graph


def quality(graph, parts, resolution=1, objective="modularity", bipartite=None):
    """Any objective, as a sum over ordered pairs of vertices."""
    arcs = _edges(graph)
    if bipartite is not None:
        arcs = [(u, v, w) if u in bipartite else (v, u, w) for u, v, w in arcs]
    elif not graph.is_directed():
        arcs += [(v, u, w) for u, v, w in arcs]
    total, gamma, value = sum(w for *_, w in arcs), Fraction(str(resolution)), 0
    for part in map(set, parts):
        inside = sum(w for u, v, w in arcs if u in part and v in part)
        if objective == "cpm":
            ends = (part, part) if bipartite is None else (part & bipartite, part - bipartite)
            value += inside - gamma * sum(u != v for u in ends[0] for v in ends[1])
        elif total:
            out, into = (sum(arc[2] for arc in arcs if arc[end] in part) for end in (0, 1))
            value += inside / total - gamma * out * into / total**2
    return value


def keeps(
    parts, n_communities=None, max_communities=None, min_size=None, max_size=None, fixed=None
):
    home = {v: number for number, part in enumerate(parts) for v in part}
    return (
        len(parts) == (n_communities or len(parts)) <= (max_communities or len(parts))
        and all((min_size or 1) <= len(part) <= (max_size or len(part)) for part in parts)
        and all(
            (fixed[u] == fixed[v]) == (home[u] == home[v]) for u, v in combinations(fixed or (), 2)
        )
    )


def best_quality(graph, terms, limits):
    """The greatest quality of a partition that keeps the limits, or None if none does."""
    share = cache(lambda part: quality(graph, [part], **terms))
    allowed = (parts for parts in partitions(list(graph)) if keeps(parts, **limits))
    return max((sum(share(tuple(part)) for part in parts) for parts in allowed), default=None)
