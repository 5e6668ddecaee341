"""The cheapest new edges, by an integer program over every cut or by trying every plan."""

import math
from collections import Counter
from itertools import chain, combinations

import numpy as np
from scipy.optimize import LinearConstraint, milp

from tests.oracles.expansion import constant, cut, mass, subsets


def with_edges(graph, edges, weight=1):
    stronger = graph.copy()
    for u, v in edges:
        had = graph[u][v].get("weight", 1) if graph.has_edge(u, v) else 0
        stronger.add_edge(u, v, weight=had + weight)
    return stronger


def room(graph, max_degree):
    return {v: max(max_degree.get(v, math.inf) - len(set(graph[v]) - {v}), 0) for v in graph}


def least_cost(graph, target, costs, max_degree, max_edges=math.inf, masses=None):
    """For the edge expansion, with edges of weight 1 on the pairs of `costs`; or infinity."""
    sides = [
        s
        for s in subsets(list(graph))
        if 2 * mass(graph, s, "edge", masses) <= mass(graph, graph, "edge", masses)
    ]
    needs = [math.ceil(target * mass(graph, s, "edge", masses) - cut(graph, s)) for s in sides]
    if max(needs) <= 0 or not costs:
        return 0 if max(needs) <= 0 else math.inf
    rows = [
        LinearConstraint([[(u in s) != (v in s) for u, v in costs] for s in sides], lb=needs),
        LinearConstraint(
            [[v in pair for pair in costs] for v in graph], ub=[*room(graph, max_degree).values()]
        ),
        LinearConstraint(np.ones(len(costs)), ub=max_edges),
    ]
    prices = list(costs.values())
    found = milp(prices, constraints=rows, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0})
    return math.inf if found.x is None else float(np.rint(found.x) @ prices)


def plans(graph, pairs, max_degree):
    most = room(graph, max_degree)
    for plan in chain.from_iterable(combinations(pairs, k) for k in range(len(pairs) + 1)):
        if all(count <= most[v] for v, count in Counter(chain(*plan)).items()):
            yield plan


def least_cost_of_any_measure(graph, target, costs, max_degree, measure, terminals=None):
    cheap_first = sorted(plans(graph, costs, max_degree), key=lambda p: sum(map(costs.get, p)))
    for plan in cheap_first:
        if constant(with_edges(graph, plan), measure, terminals) >= target:
            return sum(map(costs.get, plan))
    return math.inf


def check_constant(matrix):
    """The least |Hx mod 2| / |x|, as a float."""
    n = matrix.shape[1]
    sides = (list(side) for side in subsets(range(n)) if 2 * len(side) <= n)
    return min((matrix[:, side].sum(axis=1) % 2).sum() / len(side) for side in sides)
