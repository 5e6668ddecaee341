"""A long search of a sparse graph, in a better order and from both of its ends.

The rows within the first half of an order and those within the second are disjoint, so a set costs
at most half as much in one of the two. A search from that end can leave out the costlier starts,
which are nearly all of them.
"""

from fractions import Fraction
from functools import partial

import numpy as np

from cheeger.core.run import Run
from cheeger.core.types import Indices, Mask
from cheeger.expansion.search.edges import EdgeTree
from cheeger.expansion.search.subtrees import Prefixes
from cheeger.expansion.search.tree import SearchTree, Task
from cheeger.proofs.expansion import ExpansionProblem


class TwoWayTree(SearchTree):
    """Two trees as one. A last column of each prefix says of which it is."""

    def __init__(self, problem: ExpansionProblem, ceiling: Fraction, order: Indices) -> None:
        self.order = tuple(order.tolist())
        self._trees = [
            EdgeTree(problem, ceiling, any_will_do=True, one_way=way.copy())
            for way in (order, order[::-1])
        ]

    def root(self) -> Prefixes:
        """Return both trees."""
        return np.vstack([_tagged(tree.root(), way) for way, tree in enumerate(self._trees)])

    def prepare(self, allowance: int, run: Run) -> None:
        """Tabulate longer suffixes in both."""
        for tree in self._trees:
            tree.prepare(allowance // 2, run)

    def task(self, bound: Fraction, size: int | None) -> Task:
        """Return the task that looks in some subtrees for a cut below `bound`."""
        return partial(_search_subtrees, [tree.task(bound, size) for tree in self._trees])


def _search_subtrees(
    tasks: list[Task], hand: tuple[Prefixes, int]
) -> tuple[Mask | None, Prefixes, int]:
    """Work on the subtrees of the same tree as the first."""
    prefixes, allowance = hand
    same = prefixes[:, -1] == (way := int(prefixes[0, -1]))
    side, left, work = tasks[way]((prefixes[same, :-1].copy(), allowance))
    return side, np.vstack([_tagged(left, way), prefixes[~same]]), work


def _tagged(prefixes: Prefixes, way: int) -> Prefixes:
    return np.column_stack([prefixes, np.full(len(prefixes), way, np.uint8)])
