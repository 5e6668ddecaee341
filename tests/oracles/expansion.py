"""Cheeger constants by trying every set, in exact arithmetic, on NetworkX graphs."""

from fractions import Fraction
from itertools import combinations

import networkx as nx
import numpy as np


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
    """`terminals` may be a mapping, which gives their masses."""
    side = set(side) if terminals is None else set(side) & set(terminals)
    if isinstance(terminals, dict):
        return sum((Fraction(terminals[v]) for v in side), Fraction(0))
    if measure != "conductance":
        return Fraction(len(side))
    edges = graph.edges(data="weight", default=1)
    return sum((Fraction(w) * ((u in side) + (v in side)) for u, v, w in edges), Fraction(0))


def ratio(graph, side, measure="edge", terminals=None):
    """Cost over mass, or None unless the set has some mass and at most half."""
    size = mass(graph, side, measure, terminals)
    counted = set(graph if terminals is None else terminals)
    if size == 0 and counted & set(side) and counted - set(side) and cut(graph, side) == 0:
        return Fraction(0)  # isolated vertices
    if not 0 < 2 * size <= mass(graph, graph, measure, terminals):
        return None
    return cost(graph, side, measure) / size


def constant(graph, measure="edge", terminals=None):
    """The least ratio, or None if no set has one."""
    ratios = (ratio(graph, side, measure, terminals) for side in subsets(list(graph)))
    return min((value for value in ratios if value is not None), default=None)


def without(graph, edges):
    left = graph.copy()
    left.remove_edges_from(edges)
    return left


def constant_after(graph, failures, measure="edge", terminals=None):
    """The least constant over every choice of at most so many edges to lose."""
    edges = [(u, v) for u, v in graph.edges if u != v]
    choices = (lost for count in range(failures + 1) for lost in combinations(edges, count))
    return min(constant(without(graph, lost), measure, terminals) for lost in choices)


def all_ratios(graph, measure="edge", terminals=None):
    """The ratio of every set of a connected graph on 0..n-1, by bit mask, in floats; else inf."""
    n = len(graph)
    member = np.arange(2**n)[:, None] >> np.arange(n) & 1
    adjacency = nx.to_numpy_array(graph, nodelist=range(n))
    masses = np.array([float(mass(graph, {v}, measure, terminals)) for v in range(n)])
    ties = member @ adjacency
    costs = ((ties > 0 if measure == "vertex" else ties) * (1 - member)).sum(axis=1)
    inside, outside = member @ masses, (1 - member) @ masses
    light = (inside > 0) & (inside <= outside)
    return np.divide(costs, inside, out=np.full(2**n, np.inf), where=light)
