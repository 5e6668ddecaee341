"""True errors of sparsifiers and answers of learning tasks, by brute force on dense matrices."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import scipy.linalg

import cheeger


def adjacency(graph):
    """The dense adjacency in the order of the labels, without loops."""
    matrix = cheeger.as_graph(graph).to_scipy().toarray().astype(float)
    np.fill_diagonal(matrix, 0)
    return matrix


def laplacian(matrix):
    return np.diag(matrix.sum(axis=1)) - matrix


def spectral_error(full, sparse):
    """The largest |xᵀL_Hx / xᵀL_Gx - 1|.

    The coordinates are the differences along a heaviest spanning forest, which keep the problem
    well conditioned however widely the weights range.
    """
    assert not sparse[full == 0].any(), "not a subgraph"
    n = len(full)
    paths, reached, tree = np.zeros((n, n)), np.zeros(n, bool), []
    heaviest, parent = np.zeros(n), np.zeros(n, int)
    for _ in range(n):  # Prim's algorithm
        v = np.where(reached, -1, heaviest).argmax()
        if heaviest[v] > 0:
            paths[v] = paths[parent[v]]
            paths[v, v] = heaviest[v] ** -0.5
            tree.append(v)
        reached[v] = True
        parent, heaviest = np.where(full[v] > heaviest, v, parent), np.maximum(heaviest, full[v])
    if not tree:
        return 0.0
    u, v = np.nonzero(np.triu(full))
    rows = (paths[u] - paths[v])[:, tree]
    forms = [(rows.T * weights[u, v]) @ rows for weights in (sparse - full, full)]
    return abs(scipy.linalg.eigvalsh(*forms)).max()


def cut_error(full, sparse):
    sides = np.array(list(product((0.0, 1.0), repeat=len(full))))
    true, kept = (((sides @ matrix) * (1 - sides)).sum(axis=1) for matrix in (full, sparse))
    return abs(kept[true > 0] / true[true > 0] - 1).max(initial=0)


def survivors(full, faults, fault_type):
    """Yield, for every set of at most `faults`, the mask of the entries that survive."""
    parts = range(len(full)) if fault_type == "vertex" else np.argwhere(np.triu(full)).tolist()
    for size in range(faults + 1):
        for failed in combinations(parts, size):
            alive = np.ones(full.shape, bool)
            for part in failed:
                alive[part if fault_type == "vertex" else tuple(part)] = False
            yield alive & alive.T


def worst_error(full, sparse, faults=0, fault_type="edge", error=spectral_error):
    return max(error(full * alive, sparse * alive) for alive in survivors(full, faults, fault_type))


def distances(lengths):
    """All shortest distances, where 0 is no edge."""
    distance = np.where(lengths > 0, lengths, np.inf)
    np.fill_diagonal(distance, 0)
    for via in range(len(distance)):
        distance = np.minimum(distance, distance[:, [via]] + distance[[via]])
    return distance


def bottlenecks(weights):
    """For each pair, the lightest edge of the path that makes that heaviest."""
    for via in range(len(weights)):
        weights = np.maximum(weights, np.minimum(weights[:, [via]], weights[[via]]))
    return weights


def regularised(matrix, observed, y, penalty):
    """The solution of (S + μL)β = Sy that is 0 where nothing observed reaches."""
    reached = (bottlenecks(matrix) + np.eye(len(matrix)))[:, observed].any(axis=1)
    system = (np.diag(observed * 1.0) + penalty * laplacian(matrix))[np.ix_(reached, reached)]
    beta = np.zeros(y.shape)
    beta[reached] = np.linalg.solve(system, (y.T * observed).T[reached])
    return beta


def eliminated(matrix, observed, y, penalty):
    """That solution on a connected graph, without subtraction, so for weights of any range."""
    links, ground, beta = matrix * penalty, observed * 1.0, y * observed[:, None]
    pivots = np.zeros(len(matrix))
    for v in range(len(matrix)):
        later = slice(v + 1, None)
        pivots[v] = links[v, later].sum() + ground[v]
        shares = links[v, later] / pivots[v]
        links[later, later] += np.outer(shares, links[v, later])
        ground[later] += shares * ground[v]
        beta[later] += np.outer(shares, beta[v])
    for v in reversed(range(len(matrix))):
        beta[v] = (beta[v] + links[v, v + 1 :] @ beta[v + 1 :]) / pivots[v]
    return beta


def least_separating_cut(matrix, given):
    """The least weight between classes, over all ways to extend the classes that are `given`."""
    options = [[given[v]] if v in given else set(given.values()) for v in range(len(matrix))]
    classes = np.array(list(product(*options)))
    return ((classes[:, :, None] != classes[:, None, :]) * matrix).sum(axis=(1, 2)).min() / 2


def dense_graph(n, seed=0, density=0.9, decades=1.0):
    """A random graph with enough edges to spare some."""
    rng, graph = np.random.default_rng(seed), nx.gnp_random_graph(n, density, seed=seed)
    for _, _, data in graph.edges(data=True):
        data["weight"] = 10 ** rng.uniform(0, decades)
    return graph


def blobs(n, gap, seed=0):
    """The Gaussian kernel of points in three blobs."""
    points = np.random.default_rng(seed).standard_normal((n, 3)) + gap * np.eye(3)[np.arange(n) % 3]
    matrix = np.exp(-np.square(points[:, None] - points).sum(axis=2) / 4.5)
    np.fill_diagonal(matrix, 0)
    return matrix
