"""The sparsest cut by trying every set, and the throughput by one linear program."""

from fractions import Fraction

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from tests.oracles.expansion import cut, subsets


def ratio(graph, demands, side):
    separated = sum(Fraction(d) for (u, v), d in demands.items() if (u in side) != (v in side))
    return cut(graph, side) / separated if separated else None


def sparsest(graph, demands):
    ratios = (ratio(graph, demands, side) for side in subsets(list(graph)))
    return min(value for value in ratios if value is not None)


def throughput(graph, demands):
    """Maximise the multiple that fits, with one commodity for each source."""
    place = {v: at for at, v in enumerate(graph)}
    edges = [edge for edge in graph.edges(data="weight", default=1) if edge[0] != edge[1]]
    if not edges:
        return 0.0
    supplies = np.zeros((len(graph), len(graph)))
    for (u, v), demand in demands.items():
        supplies[place[u], place[u]] += float(demand)
        supplies[place[u], place[v]] -= float(demand)
    supplies = supplies[supplies.any(axis=1)]
    unit, count = np.abs(supplies).max(), len(supplies)
    ends = nx.incidence_matrix(graph, edgelist=[edge[:2] for edge in edges], oriented=True)
    flows = sparse.kron(sparse.eye(count), sparse.hstack([ends, -ends]))
    loads = sparse.hstack([sparse.eye(len(edges))] * 2 * count + [np.zeros((len(edges), 1))])
    balances = sparse.hstack([flows, supplies.reshape(-1, 1) / unit])
    cost = np.append(np.zeros(flows.shape[1]), -1)
    capacities = [float(edge[2]) for edge in edges]
    return -linprog(cost, loads, capacities, balances, np.zeros(supplies.size)).fun / unit
