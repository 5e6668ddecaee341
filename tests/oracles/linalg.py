"""Linear algebra in exact fractions, and graphs large enough to take the iterative paths."""

from fractions import Fraction

import networkx as nx
import numpy as np

from cheeger import as_graph


def exact(values):
    return np.vectorize(Fraction, otypes=[object])(np.asarray(values, float))


def exact_laplacian(csr):
    n = len(csr.indptr) - 1
    matrix = exact(np.zeros((n, n)))
    for v in range(n):
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            matrix[v, v] += Fraction(csr.weights[entry])
            matrix[v, csr.indices[entry]] -= Fraction(csr.weights[entry])
    return matrix


def is_semidefinite(matrix):
    rest = matrix.copy()
    while len(rest):
        pivot, row = rest[0, 0], rest[0, 1:]
        if pivot < 0 or (pivot == 0 and row.any()):
            return False
        rest = rest[1:, 1:] - (np.outer(row, row) / pivot if pivot else 0)
    return True


def gap_is_at_least(csr, masses, level):
    """Whether xᵀLx ≥ level · (the variance of x under the masses) for every x."""
    masses = exact(masses)
    variance = np.diag(masses) - np.outer(masses, masses) / masses.sum()
    return is_semidefinite(exact_laplacian(csr) - Fraction(level) * variance)


def exact_solve(csr, b, shift=None):
    """Apply the pseudoinverse of L + diag(shift) by Gauss-Jordan elimination."""
    matrix, n = exact_laplacian(csr), len(b)
    shift = np.zeros(n) if shift is None else shift
    null = exact(np.zeros((n, n)))
    for part in map(list, nx.connected_components(nx.from_numpy_array(matrix != 0))):
        if not shift[part].any():
            null[np.ix_(part, part)] = Fraction(1, len(part))
    rows = np.column_stack([matrix + np.diag(exact(shift)) + null, exact(b) - null @ exact(b)])
    for i in range(n):
        pivot_row = rows[i] / rows[i, i]
        rows -= np.outer(rows[:, i], pivot_row)
        rows[i] = pivot_row
    return rows[:, -1]


def weighted(graph, decades, seed=0):
    random = np.random.default_rng(seed)
    for _, _, attributes in graph.edges(data=True):
        attributes["weight"] = 10 ** random.uniform(-decades / 2, decades / 2)
    return graph


def _pieces():
    return nx.disjoint_union_all([nx.cycle_graph(250), nx.empty_graph(2), nx.wheel_graph(150)])


FAMILIES = {
    "path": lambda: nx.path_graph(500),
    "grid": lambda: nx.grid_2d_graph(20, 25),
    "weighted grid": lambda: weighted(nx.grid_2d_graph(20, 25), 4),
    "expander": lambda: nx.random_regular_graph(6, 500, seed=1),
    "power law": lambda: nx.barabasi_albert_graph(500, 2, seed=1),
    "star": lambda: nx.star_graph(400),
    "barbell": lambda: nx.barbell_graph(120, 20),
    "pieces": _pieces,
}


def family(name):
    return as_graph(FAMILIES[name]()).csr
