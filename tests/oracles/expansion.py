"""Cheeger constants by trying every set, in exact arithmetic, on NetworkX graphs."""

from fractions import Fraction
from itertools import combinations


def subsets(vertices, size=None):
    sizes = range(1, len(vertices)) if size is None else [size]
    return (set(chosen) for size in sizes for chosen in combinations(vertices, size))


def cut(graph, side):
    edges = graph.edges(data="weight", default=1)
    return sum((Fraction(w) for u, v, w in edges if (u in side) != (v in side)), Fraction(0))


def cost(graph, side, measure):
    if measure == "vertex":
        return Fraction(len({u for v in side for u in graph[v]} - set(side)))
    return cut(graph, side)


def mass(graph, side, measure, terminals=None):
    side = set(side) if terminals is None else set(side) & set(terminals)
    if measure != "conductance":
        return Fraction(len(side))
    edges = graph.edges(data="weight", default=1)
    return sum((Fraction(w) * ((u in side) + (v in side)) for u, v, w in edges), Fraction(0))


def ratio(graph, side, measure="edge", terminals=None):
    """Cost over mass, or None unless the set has some mass and at most half."""
    size = mass(graph, side, measure, terminals)
    if not 0 < 2 * size <= mass(graph, graph, measure, terminals):
        return None
    return cost(graph, side, measure) / size


def constant(graph, measure="edge", terminals=None):
    """The least ratio, or None if no set has one."""
    ratios = (ratio(graph, side, measure, terminals) for side in subsets(list(graph)))
    return min((value for value in ratios if value is not None), default=None)
