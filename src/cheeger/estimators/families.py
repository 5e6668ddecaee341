"""Random graphs, drawn a stack of adjacency matrices at a time."""

from enum import StrEnum

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Floats, Indices, Integers, Mask

_SWITCHES = 16  # tried for each edge


class Family(StrEnum):
    """The kinds of random graph. Outside the first, a degree is the mean degree."""

    REGULAR = "regular"
    """All regular graphs about equally likely."""
    UNIFORM = "uniform"
    """Erdős and Rényi's: all graphs with so many edges equally likely."""
    GEOMETRIC = "geometric"
    """Random points of a square, with the closest pairs joined."""
    SKEWED = "skewed"
    """Chung and Lu's, with degrees that follow a power law of exponent 2.5."""
    PLANTED = "planted"
    """Two groups, with an edge inside a group up to 20 times as likely as one between them."""

    def allows(self, n: int, degree: int) -> bool:
        """Say whether the family has a connected graph of this size and degree."""
        return min(2, n - 1) <= degree < n and (self is not Family.REGULAR or n * degree % 2 == 0)


def draw(family: Family, n: int, degrees: Integers, random: np.random.Generator) -> Mask:
    """Return a graph for each of `degrees`. Some may be disconnected."""
    if family is Family.REGULAR:
        return _draw_regular(n, degrees, random)
    low, high = np.triu_indices(n, 1)
    ranks = np.argsort(-_affinities(family, len(degrees), n, random), axis=1).argsort(axis=1)
    matrices = np.zeros((len(degrees), n, n), np.bool_)
    matrices[:, low, high] = matrices[:, high, low] = ranks < n * degrees[:, None] // 2
    return matrices


def _affinities(family: Family, count: int, n: int, random: np.random.Generator) -> Floats:
    """Score each pair. The top scores with Gumbel noise are a weighted sample of the pairs."""
    low, high = np.triu_indices(n, 1)
    if family is Family.GEOMETRIC:
        points = random.random((count, n)) + 1j * random.random((count, n))
        return -np.abs(points[:, low] - points[:, high])
    noise = random.gumbel(size=(count, len(low)))
    if family is Family.SKEWED:
        return noise - np.log((low + 1) * (high + 1)) / 1.5
    if family is Family.PLANTED:
        split = random.integers(n // 4, n // 2, (count, 1), endpoint=True)
        return noise + ((low < split) == (high < split)) * random.uniform(0, 3, (count, 1))
    return noise


def _draw_regular(n: int, degrees: Integers, random: np.random.Generator) -> Mask:
    """Shuffle circulant graphs by switching pairs of edges, a chain whose limit is uniform."""
    matrices = np.zeros((len(degrees), n, n), np.bool_)
    gaps = np.abs(np.subtract.outer(np.arange(n), np.arange(n)))
    gaps = np.minimum(gaps, n - gaps)
    for degree in np.unique(degrees).tolist():
        sparse = min(degree, n - 1 - degree)  # a dense graph is drawn as its complement
        start = (gaps > 0) & ((gaps <= sparse // 2) | ((2 * gaps == n) & (sparse % 2 == 1)))
        stack = np.tile(start, (int(np.sum(degrees == degree)), 1, 1))
        edges = np.argwhere(np.triu(start)).astype(np.int32)
        draws = random.integers(2**62, size=(len(stack), _SWITCHES * len(edges)))
        _switch_edges(stack, np.tile(edges, (len(stack), 1, 1)), draws)
        matrices[degrees == degree] = stack if sparse == degree else ~stack & (gaps > 0)
    return matrices


@kernel
def _switch_edges(matrices: Mask, edges: Indices, draws: Integers) -> None:
    """Turn edges ab and cd into ad and cb, where that keeps the graph simple."""
    count = edges.shape[1]
    for graph in range(len(matrices)):
        joined, ends = matrices[graph], edges[graph]
        for bits in draws[graph]:
            one, other = (bits & 2**30 - 1) * count >> 30, (bits >> 32) * count >> 30
            end = bits >> 30 & 1
            a, b, c, d = ends[one, 0], ends[one, 1], ends[other, end], ends[other, 1 - end]
            if not ((a == d) | (c == b) | joined[a, d] | joined[c, b]):
                joined[a, b] = joined[b, a] = joined[c, d] = joined[d, c] = False
                joined[a, d] = joined[d, a] = joined[c, b] = joined[b, c] = True
                ends[one, 1], ends[other, 1 - end] = d, b
