"""A graph as the search sees it: in branching order, with weights rounded down to 32 bits.

Rounding down only weakens a bound, so whatever the search rules out is ruled out in the true graph.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cheeger.core.kernel import kernel, tiered_kernel
from cheeger.core.types import Csr, Indices
from cheeger.core.widening import wide

PRICES = 16
"""How many prices on size each bound tries: the lanes of one vector."""
WINDOW = 8
"""How many sizes one vector tests."""
INFINITE = 2**29
"""Above every cut, yet far enough from overflow to add to a bound."""

_WEIGHT_RANGE = 2**26
_PRICE_RANGE = 2**28
_LOOKAHEAD = 0.3
_LOOKAHEAD_VERTICES = 500  # its second step takes cubic time
_PRICE_GRID = np.array([-12, -8, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 8, 12])


class ForwardEdges(NamedTuple):
    """The edges from each level to later ones. A level is a place in the branching order.

    Each link has a slot, and slots 0..n-1 are the vertices' own. A slot holds the pull on its
    `target` from the levels up to its `owner`: that of the `previous` slot, and one weight more or
    less. Since the order is fixed, backtracking has nothing to undo.
    """

    starts: NDArray[np.uint32]  # level k owns the slots from starts[k] to starts[k + 1]
    latest: NDArray[np.uint32]  # the last slot that targets each level
    owner: NDArray[np.uint32]
    target: NDArray[np.uint32]
    previous: NDArray[np.uint32]
    weight: Indices


class OrderedRows(NamedTuple):
    """Every edge and hyperedge as a row of levels, in the order in which they come to be decided.

    A search that needs none has none: see `cheeger.expansion.search.rows`. Each level of a row has
    an entry, and entries 0..n-1 are the levels' own.

    Attributes
    ----------
    closing
        The rows that end just before level k are those from ``closing[k]`` to ``closing[k + 1]``.
    starts, level, previous
        Each row's first entry; and each entry's level, with the entry before it of that level.
    weight
        What each row costs.
    turning, turns
        The hyperedges whose last level but one is k are those from ``turning[k]`` to
        ``turning[k + 1]``. Each has two places in `turns`: its row, and the link that it adds to.
    hyperdegrees
        The number of hyperedges at each vertex.
    most
        Twice the greatest cut at each level, in a set that the main search does not skip.
    slope
        The most by which a row of the table of suffixes changes from one size to the next.
    early
        The most that the main search lets the rows within the first half of the levels cost.
    symmetric
        Whether every set costs what its complement does.
    """

    closing: NDArray[np.uint32]
    starts: NDArray[np.uint32]
    level: NDArray[np.uint32]
    previous: NDArray[np.uint32]
    weight: Indices
    turning: NDArray[np.uint32]
    turns: NDArray[np.uint32]
    hyperdegrees: Indices
    most: Indices
    slope: int
    early: int
    symmetric: bool


class OrderedGraph(NamedTuple):
    """All that the search knows of a graph.

    Attributes
    ----------
    order
        The vertex at each level.
    steps
        What each level adds to the size of a set.
    prices, charges
        Price j times the step of level k at ``[k, j]``, and times the size s at ``[j, s]``.
    least
        At ``[k, s]``, a lower bound on the cut within levels k.. of a set of size s.
    scale, common
        A weight w stands here as floor(w * scale) - common, for every pair of vertices.
    """

    order: Indices
    steps: Indices
    links: ForwardEdges
    rows: OrderedRows
    prices: Indices
    charges: Indices
    least: Indices
    scale: float
    common: int


@tiered_kernel(lambda csr, steps, _: len(steps) * (len(csr.indices) + len(steps)))
def order_graph(csr: Csr, steps: Indices, reach: float) -> OrderedGraph:
    """Prepare to search among the cuts that weigh less than `reach`."""
    n = len(steps)
    matrix = np.zeros((n, n), np.int32)
    scale = _round_weights(csr, reach, matrix)
    common = _subtract_common_weight(matrix, steps)
    order = _branching_order(matrix, steps)
    links = _link(matrix, order)
    level_steps, total = np.zeros(n, np.int32), 0
    for level in range(n):
        level_steps[level] = steps[order[level]]
        total += level_steps[level]
    prices, charges = np.zeros((n, PRICES), np.int32), np.zeros((PRICES, total + WINDOW), np.int32)
    _set_prices(links, level_steps, prices, charges)
    least = np.zeros((n + 1, total + WINDOW), np.int32)
    for size in range(1, total + WINDOW):
        least[n, size] = INFINITE
    none, zeros = np.zeros(0, np.uint32), np.zeros(n, np.int32)
    rows = OrderedRows(
        none,
        none,
        none,
        none,
        zeros[:0],
        none,
        none,
        zeros,
        zeros,
        wide(INFINITE),
        wide(INFINITE),
        bool(1),
    )
    return OrderedGraph(order, level_steps, links, rows, prices, charges, least, scale, common)


@kernel
def _round_weights(csr: Csr, reach: float, matrix: Indices) -> float:
    """Fill the adjacency matrix and return its scale, a power of two.

    An edge heavier than `reach` is in none of the cuts sought, so it may as well weigh `reach`.
    """
    total = 2 * reach
    for weight in csr.weights:
        total += min(weight, reach)
    scale = 2.0 ** min(math.floor(math.log2(_WEIGHT_RANGE) - math.log2(total)), 1000)
    for v in range(len(matrix)):
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            matrix[v, csr.indices[entry]] = int(min(csr.weights[entry], reach) * scale)
    return scale


@kernel
def _subtract_common_weight(matrix: Indices, steps: Indices) -> int:
    """Make a dense graph sparse: take from every pair the weight that most pairs have.

    That lowers all cuts of one size alike, so the search is as hard as on the complement.
    """
    n, common, lead = len(matrix), 0, 0
    for v in range(n):  # Boyer and Moore's majority vote
        for u in range(v):
            common = matrix[v, u] if lead == 0 else common
            lead += 1 if matrix[v, u] == common else -1
    votes = 0
    for v in range(n):
        if steps[v] != 1:
            return 0
        for u in range(v):
            votes += matrix[v, u] == common
    if 4 * votes <= n * (n - 1):
        return 0
    for v in range(n):
        for u in range(n):
            matrix[v, u] -= common * (u != v)
    return common


@kernel
def _branching_order(matrix: Indices, steps: Indices) -> Indices:
    """Order the vertices so that each is tied as strongly as can be to those before it.

    A little also counts for ties to later vertices, and for their ties to the earlier ones.
    Vertices with no size go early, since the table knows most about suffixes of terminals.
    """
    n, total, edges = len(matrix), 1.0, 1
    order, ties, score = np.zeros(n, np.int32), np.zeros(n), np.zeros(n)
    for v in range(n):
        for u in range(n):
            score[v] += _LOOKAHEAD * abs(matrix[v, u])
            total, edges = total + abs(matrix[v, u]), edges + (matrix[v, u] != 0)
    for v in range(n):
        score[v] += 0.5 * total / edges * (steps[v] == 0)
    second = _LOOKAHEAD * n / total
    for level in range(n):
        best = 0
        for v in range(n):
            best = v if score[v] > score[best] else best
        order[level], score[best] = best, -np.inf
        for v in range(n):
            tie = abs(matrix[best, v])
            score[v] += tie * (1 - _LOOKAHEAD - second * ties[best])
            if tie and score[v] > -np.inf and n <= _LOOKAHEAD_VERTICES:
                ties[v] += tie
                for u in range(n):
                    score[u] += second * tie * abs(matrix[v, u])
    return order


@kernel
def _link(matrix: Indices, order: Indices) -> ForwardEdges:
    n = slots = len(order)
    for v in range(n):
        for u in range(v):
            slots += matrix[v, u] != 0
    starts, latest = np.zeros(n + 1, np.uint32), np.zeros(n, np.uint32)
    owner, target = np.zeros(slots, np.uint32), np.zeros(slots, np.uint32)
    previous, weight = np.zeros(slots, np.uint32), np.zeros(slots, np.int32)
    for level in range(n):
        latest[level] = level
    starts[0] = slot = n
    for level in range(n):
        for later in range(level + 1, n):
            if matrix[order[level], order[later]] != 0:
                owner[slot], target[slot], previous[slot] = level, later, latest[later]
                weight[slot], latest[later] = matrix[order[level], order[later]], slot
                slot += 1
        starts[level + 1] = slot
    return ForwardEdges(starts, latest, owner, target, previous, weight)


@kernel
def _set_prices(links: ForwardEdges, steps: Indices, prices: Indices, charges: Indices) -> None:
    """Spread the prices around a typical weight for each step of size. Any prices are sound."""
    n, total = len(steps), charges.shape[1] - WINDOW
    log_weights, counted = 0.0, 0
    for slot in range(n, len(links.weight)):
        log_weights += math.log2(abs(links.weight[slot]))
    for level in range(n):
        counted += steps[level] > 0
    unit = 2.0 ** (log_weights / max(1, len(links.weight) - n)) * counted / total
    limit = _PRICE_RANGE // (total + WINDOW)
    for lane in range(PRICES):
        price = max(-limit, min(limit, round(unit * _PRICE_GRID[lane])))
        for level in range(n):
            prices[level, lane] = price * steps[level]
        for size in range(total + WINDOW):
            charges[lane, size] = price * size
