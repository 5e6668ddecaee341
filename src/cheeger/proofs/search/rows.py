"""Edges and hyperedges as rows of levels, for what a matrix of weights cannot say."""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import inline_kernel
from cheeger.core.types import Integers
from cheeger.proofs.search.integers import LEVEL


class LevelRows(NamedTuple):
    """Row r has the increasing ``levels[starts[r]:starts[r + 1]]``, and costs its weight if odd.

    The rows that hold level v are ``holding[places[v]:places[v + 1]]``.
    """

    starts: Integers
    levels: Integers
    weights: Integers
    places: Integers
    holding: Integers

    @classmethod
    def of(cls, n: int, rows: list[tuple[list[int], int]]) -> "LevelRows":
        """Arrange rows, each given as its increasing levels and its weight."""
        lengths = np.array([len(row) for row, _ in rows], np.int64)
        levels = np.array([level for row, _ in rows for level in row], np.int64)
        weights = np.array([weight for _, weight in rows], np.int64)
        places = np.append(0, np.bincount(levels, minlength=n).cumsum())
        holding = np.arange(len(rows)).repeat(lengths)[levels.argsort()]
        return cls(np.append(0, lengths.cumsum()), levels, weights, places, holding)

    def within(self, first: int) -> "LevelRows":
        """Return the same rows, of which only those among the levels from `first` on cost."""
        return self._replace(weights=self.weights * (self.levels[self.starts[:-1]] >= first))

    def sums(self, chosen: Integers | bool = True) -> Integers:
        """Return the weight of the chosen rows at each level."""
        running = np.append(0, (self.weights * chosen)[self.holding].astype(object).cumsum())
        return np.diff(running[self.places]).astype(np.int64)


@inline_kernel
def parity(rows: LevelRows, node: Integers, start: int, end: int) -> int:
    """Return 1 if the set holds an odd number of the decided ``levels[start:end]``, else 0."""
    odd = 0
    for entry in range(start, end):
        odd ^= node[rows.levels[entry]]
    return odd


@inline_kernel
def tie_last_levels(rows: LevelRows, node: Integers, ties: Integers) -> int:
    """Add to `ties` each hyperedge that has only the next level and one more left, as an edge.

    If the rest of it is odd, it costs where those two agree: the edge is negative, and its weight
    is due in any case. Return what is so due.
    """
    level, due = node[LEVEL], 0
    for place in range(rows.places[level], rows.places[level + 1]):
        row = rows.holding[place]
        start, end = rows.starts[row], rows.starts[row + 1]
        if end - start > 2 and rows.levels[end - 2] == level:
            odd = parity(rows, node, start, end - 2)
            ties[rows.levels[end - 1]] += rows.weights[row] * (1 - 2 * odd)
            due += rows.weights[row] * odd
    return due


@inline_kernel
def is_dominated(rows: LevelRows, node: Integers, most: Integers) -> bool:
    """Say whether a level, in a row that the last decision cut, has over half its `most` cut."""
    last = node[LEVEL] - 1
    for place in range(rows.places[last], rows.places[last + 1]):
        row = rows.holding[place]
        if _cost(rows, node, row) > 0:
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                v, cut = rows.levels[entry], 0
                for other in range(rows.places[v], rows.places[v + 1]):
                    cut += _cost(rows, node, rows.holding[other])
                if 2 * cut > most[v]:
                    return True
    return False


@inline_kernel
def decided_cost(rows: LevelRows, node: Integers) -> int:
    """Return the cost of the rows that are decided."""
    cost = 0
    for row in range(len(rows.weights)):
        cost += _cost(rows, node, row)
    return cost


@inline_kernel
def _cost(rows: LevelRows, node: Integers, row: int) -> int:
    """Return what a row costs if it is decided, and else 0."""
    start, end = rows.starts[row], rows.starts[row + 1]
    if rows.levels[end - 1] >= node[LEVEL] or rows.weights[row] == 0:
        return 0
    return rows.weights[row] * parity(rows, node, start, end)
