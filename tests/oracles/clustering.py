"""Slow, obvious versions of what `cheeger.clustering` computes."""

from itertools import combinations

import networkx as nx
import numpy as np
from scipy.optimize import minimize, minimize_scalar


def energy(graph, x, p):
    return sum(w * abs(x[u] - x[v]) ** p for u, v, w in graph.edges(data="weight", default=1))


def approximate_resistance(graph, u, v, p):
    """The paper's formula, with a pseudoinverse."""
    inverse = np.linalg.pinv(nx.laplacian_matrix(graph).toarray().astype(float), 1e-12)
    return energy(graph, inverse[u] - inverse[v], p / (p - 1))


def exact_resistance(graph, u, v, p):
    """The metric by its definition, with a general minimiser."""

    def pinned(x):
        return energy(graph, {**dict(enumerate(x)), u: 1, v: 0}, p)

    least = minimize(pinned, np.full(len(graph), 0.5), method="SLSQP", tol=1e-15).fun
    return least ** (-1 / (p - 1))


def tree_resistance(tree, u, v, p):
    path = nx.shortest_path(tree, u, v)
    return sum(tree[a][b]["weight"] ** (-1 / (p - 1)) for a, b in nx.utils.pairwise(path))


def measure(graph, normalized):
    return np.array([graph.degree(v, "weight") if normalized else 1 for v in graph], float)


def quotient(graph, x, p, normalized=False):
    masses = measure(graph, normalized)

    def spread(c):
        return masses @ abs(x - c) ** p

    inner = minimize_scalar(spread, bounds=(min(x), max(x)), options={"xatol": 1e-13}).fun
    return energy(graph, x, p) / min(inner, *map(spread, x))


def cut_ratio(graph, side, normalized=False):
    masses = measure(graph, normalized)
    smaller = min(masses[list(side)].sum(), masses[list(set(graph) - set(side))].sum())
    return nx.cut_size(graph, side, weight="weight") / smaller


def cheeger_constant(graph, normalized=False):
    sides = (side for size in range(1, len(graph) // 2 + 1) for side in combinations(graph, size))
    return min(cut_ratio(graph, side, normalized) for side in sides)


def best_swap_loss(distances, medoids):
    """The least loss of k-medoids after at most one swap."""
    swapped = (
        [*medoids[:at], new, *medoids[at + 1 :]]
        for at in range(len(medoids))
        for new in range(len(distances))
    )
    return min(distances[choice].min(axis=0).sum() for choice in swapped)
