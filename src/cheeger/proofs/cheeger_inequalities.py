"""The classical bounds on the edge expansion, from λ₂ of the Laplacian and the degrees.

See B. Mohar, Isoperimetric numbers of graphs, J. Combinatorial Theory B 47 (1989).
"""

import math

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.graph import Graph
from cheeger.core.rounding import EPSILON, TINY, above
from cheeger.core.types import Floats
from cheeger.proofs.bound import Bound
from cheeger.proofs.second_eigenvalue import rayleigh_bound


def inequalities(n: int, mean: Floats, largest: Floats, low: Floats, high: Floats) -> Floats:
    """Return λ₂/2, √(2Δλ₂), the mean over bisections and √(λ₂(2Δ − λ₂)), a row each.

    Each is taken at the worst λ₂ from `low` to `high`, for graphs with the given `mean` degree and
    `largest` degree Δ. The last needs a simple graph.
    """
    peak = np.clip(largest, low, high)
    mohar = np.sqrt(peak) * np.sqrt(np.abs(2 * largest - peak))
    uppers = [
        np.sqrt(2 * largest) * np.sqrt(high),
        mean * ((n + 1) // 2 / (n - 1)),
        mohar if n > 3 else np.full(len(mohar), np.inf),
    ]
    return np.vstack([np.where(low > TINY, low / 2, 0), above(np.array(uppers), 64) + TINY])


def bounds_of(graph: Graph, gap: Bound, vector: Floats) -> list[Bound]:
    """Return the four bounds of a graph, from a lower bound on λ₂ and any test `vector`."""
    n, connected = graph.n_vertices, graph.components[0] == 1
    low = float(gap.value) * (1 - EPSILON * (graph.big is not None))
    high = rayleigh_bound(graph.csr, np.ones(n), vector) if connected else 0.0
    degrees = row_sums(graph.csr) * (1 + n * EPSILON * graph.weighted)
    known = np.array([[degrees.mean()], [degrees.max()], [low], [high]])
    lower, cheeger, average, mohar = inequalities(n, *known)[:, 0].tolist()
    uppers = cheeger if connected else 0.0, average, math.inf if graph.weighted else mohar
    return [Bound(lower, gap.guarantee), *map(Bound, uppers)]
