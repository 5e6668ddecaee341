"""Russian doll search for a cheap cut: each suffix of the vertices bounds the longer ones.

A node has decided the vertices before its level. Its COST is that of leaving the others outside,
without the edges among them, and a free vertex's running sum is what joining the set adds to it.
So taking size s more costs at least COST, the s cheapest steps, and the suffix's least cut at s.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Integers, Mask
from cheeger.proofs.search.frontier import TURN, Frontier
from cheeger.proofs.search.integers import COST, INFINITE, LEVEL, SIZE, IntegerGraph, decide

_LOOKAHEAD = 0.3  # what an edge to a later vertex counts in the order, beside one to an earlier


class RussianDoll:
    """Searches a graph, and meanwhile spends as much work on the table of its suffixes."""

    def __init__(self, graph: IntegerGraph) -> None:
        self._order, self._symmetric = _branching_order(graph), graph.symmetric
        self._forward = np.triu(graph.weights[np.ix_(self._order, self._order)], 1)
        self._steps, self._solved = graph.steps[self._order], len(graph.steps)
        # At [k, s]: at most the cut, among the vertices from k on, of any set of them of size s.
        self._least = np.full((self._solved + 1, self._steps.sum() + 1), INFINITE)
        self._least[-1, 0] = 0
        self._suffix: Frontier | None = None

    def finds(
        self, credits: Integers, limits: Integers, is_sought: Callable[[Mask], bool], run: Run
    ) -> bool:
        """Say whether any set within the limits of `IntegerGraph.restate` is sought."""
        rank, credits = np.argsort(self._order), credits[self._order]
        root = self._without(0) if self._symmetric else np.append(-credits, [0, 0, 0])
        expand = partial(_expand, self._forward, self._steps, self._least, credits, False)
        search = Frontier(expand, root, limits, lambda leaf: is_sought(leaf[rank] == 1))
        work = TURN // 64
        while not search.finished:
            self._tabulate(work, run)
            work = max(search.advance(run, work), min(2 * work, TURN))
        return search.found

    def _without(self, first: int) -> Integers:
        """Return the root for the vertices from `first` on: one side of a cut is without it."""
        return np.append(self._forward[first], [0, 0, first + 1])

    def _tabulate(self, allowance: int, run: Run) -> None:
        """Solve ever longer suffixes, then bound those that are left by the shorter ones."""
        forward, steps, least, work = self._forward, self._steps, self._least, 0
        while work < allowance and (level := self._solved - 1) > 0:
            if self._suffix is None:  # any start is sound: what no set beats is a lower bound
                _lengthen(least, level, steps[level], np.maximum(forward[level], 0).sum())
                limits = np.where(least[level] < INFINITE, least[level] - 1, -INFINITE)
                expand = partial(_expand, forward, steps, least, steps, True)
                self._suffix = Frontier(
                    expand, self._without(level), limits[: steps[level:].sum() + 1]
                )
            work += self._suffix.advance(run, allowance)
            if self._suffix.finished:
                limits = self._suffix.limits
                least[level, : len(limits)] = np.where(limits > -INFINITE, limits + 1, INFINITE)
                self._solved, self._suffix = level, None
        for level in reversed(range(self._solved)):
            _lengthen(least, level, steps[level], np.minimum(forward[level], 0).sum())


def _branching_order(graph: IntegerGraph) -> Integers:
    """Take next the vertex most tied to those before it. Any order is sound."""
    weights = np.abs(graph.weights).astype(np.float64)
    weights /= max(weights.sum(axis=1).mean(), 1)
    scores = _LOOKAHEAD * weights.sum(axis=1) + (graph.steps == 0) * weights.max(axis=1) / 2
    ties, order = np.zeros(len(weights)), np.zeros(len(weights), np.int64)
    for level in range(len(order)):
        order[level] = v = scores.argmax()
        scores[v] = -np.inf
        near = np.flatnonzero((weights[v] > 0) & (scores > -np.inf))
        ties[near] += weights[v, near]
        scores += (1 - _LOOKAHEAD * (1 + ties[v])) * weights[v]
        scores += _LOOKAHEAD * weights[v, near] @ weights[near]
    return order


@kernel
def _lengthen(least: Integers, level: int, step: int, change: int) -> None:
    """Fill a row from the next, as if the edges of the vertex at `level` always cut `change`."""
    for size in range(least.shape[1]):
        inside = least[level + 1, size - step] if size >= step else INFINITE
        shorter = min(least[level + 1, size], inside)
        least[level, size] = shorter + change if shorter < INFINITE else INFINITE


@kernel
def _expand(
    forward: Integers,
    steps: Integers,
    least: Integers,
    credits: Integers,
    minimising: bool,
    limits: Integers,
    stack: Integers,
    depth: int,
    allowance: int,
) -> tuple[int, int, bool]:
    """Search as `Frontier` asks. When `minimising`, a leaf only lowers the limits."""
    n, work, free = len(steps), 0, 0
    ranked, rates = np.zeros(n, np.uint32), np.zeros(n, np.int64)
    while depth > 0 and work < allowance:
        depth, work = depth - 1, work + n + len(limits)
        node = stack[depth]
        level, size = node[LEVEL], node[SIZE]
        free = _rank(node, steps, rates, ranked, free)
        if not _within_limits(node, steps, rates, ranked[:free], least[level], limits):
            continue
        if level < n:
            row, inside = forward[level], node[level]
            for v in range(n):
                inside += row[v]
            side = int(node[level] < 0)  # the cheaper side goes on top
            decide(node, stack[depth + 1], side, row, steps[level], side * inside)
            decide(node, node, 1 - side, row, steps[level], (1 - side) * inside)
            depth += 2
        elif minimising:  # the complement has the same cut
            limits[size] = limits[len(limits) - 1 - size] = node[COST] - 1
        else:
            for_the_rest = node[COST]
            for v in range(n):
                for_the_rest += credits[v] if node[v] else -credits[v]
            if for_the_rest <= limits[size]:
                return depth, work, True
    return depth, work, False


@kernel
def _rank(node: Integers, steps: Integers, rates: Integers, ranked: Any, listed: int) -> int:
    """List the free vertices by their cost for each step, and return how many there are.

    `ranked` lists the last few vertices, nearly in this order, so insertion sort is quick.
    """
    n, level, count = len(steps), node[LEVEL], 0
    for v in range(level, n - listed):
        ranked[listed + v - level] = v
    for old_place in range(max(listed, n - level)):
        v, place = ranked[old_place], count
        if v >= level:
            rate = rates[v] = node[v] // steps[v] if steps[v] > 1 else node[v]
            while place > 0 and rates[ranked[place - 1]] > rate:
                ranked[place] = ranked[place - 1]
                place -= 1
            ranked[place], count = v, count + 1
    return count


@kernel
def _within_limits(
    node: Integers, steps: Integers, rates: Integers, free: Any, least: Integers, limits: Integers
) -> bool:
    """Say whether the bound, at any final size, is within that size's limit."""
    size, cost, more = node[SIZE], node[COST], 0
    for v in free:
        cost += min(node[v], 0) if steps[v] == 0 else 0
    if size < len(limits) and cost + least[0] <= limits[size]:
        return True
    for v in free:
        for _ in range(steps[v]):
            more, cost = more + 1, cost + rates[v]
            if size + more >= len(limits):
                return False
            if cost + least[more] <= limits[size + more]:
                return True
    return False
