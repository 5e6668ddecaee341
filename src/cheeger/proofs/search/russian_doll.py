"""Russian doll search for a cheap cut: each suffix of the vertices bounds the longer ones.

A node has decided the vertices before its level. Its COST is that of leaving the others outside,
without the edges among them, and a free vertex's running sum is what joining the set adds to it.
So taking size s more costs at least COST, the s cheapest steps, and the suffix's least cut at s.

A set is dominated if moving one vertex lowers its cost by more than its limit can fall. If any set
is within its limit, then so is one that is not dominated: the one that is furthest within it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Integers, Mask
from cheeger.proofs.search.frontier import TURN, Frontier
from cheeger.proofs.search.integers import COST, INFINITE, LEVEL, SIZE, IntegerGraph, decide
from cheeger.proofs.search.leaders import LeadersIn, sift
from cheeger.proofs.search.rows import LevelRows, decided_cost, is_dominated, tie_last_levels

_LOOKAHEAD = 0.3  # what an edge to a later vertex counts in the order, beside one to an earlier


class _Rules(NamedTuple):
    """What one search counts beside the edges, what it skips, and what it does with a leaf.

    When `minimising`, a leaf only lowers the limits: at its size, at that of its complement if
    `mirrored`, and at the others as far as their `slope` asks.
    """

    rows: LevelRows
    most: Integers
    early: int
    credits: Integers
    minimising: bool
    mirrored: bool
    slope: int


class RussianDoll:
    """Searches a graph, and meanwhile spends as much work on the table of its suffixes.

    Given the order of `one_way`, it leaves out the sets that have over half of the greatest cost
    within the first half of the order. The search in the reverse order does not leave them out.
    """

    def __init__(self, graph: IntegerGraph, one_way: Integers | None = None) -> None:
        self._order = _branching_order(graph) if one_way is None else one_way
        self._symmetric, self._early = graph.symmetric, INFINITE if one_way is None else graph.early
        self._forward = np.triu(graph.weights[np.ix_(self._order, self._order)], 1)
        self._steps, self._solved = graph.steps[self._order], len(graph.steps)
        # At [k, s]: at most the cut, among the vertices from k on, of any set of them of size s.
        self._least = np.full((self._solved + 1, self._steps.sum() + 1), INFINITE)
        self._least[-1, 0] = 0
        self._suffix: Frontier | None = None
        self._even, self._slope, n = graph.even, graph.slope, len(graph.steps)
        rank, most = np.argsort(self._order), graph.most
        rows = [(sorted(rank[row]), graph.hyperweight) for row in graph.hyperedges if len(row) > 1]
        self._alone = np.zeros(n, np.int64)  # the rows of one vertex, which the table leaves out
        for row in graph.hyperedges:
            self._alone[rank[row[0]]] += graph.hyperweight * (len(row) == 1)
        if most is not None:
            rows += [([u, v], self._forward[u, v]) for u, v in np.argwhere(self._forward)]
        self._rows = LevelRows.of(n, rows)
        # With odd rows a move could make the set the heavier side, which does not count.
        self._most = most[self._order] if most is not None and graph.even else np.full(n, INFINITE)

    def finds(
        self,
        credits: Integers,
        limits: Integers,
        is_sought: Callable[[Mask], bool],
        run: Run,
        leaders: LeadersIn | None = None,
    ) -> bool:
        """Say whether any set within the limits of `IntegerGraph.restate` is sought."""
        rank, credits = np.argsort(self._order), credits[self._order]
        root = self._root(0, self._symmetric)
        root[: len(credits)] += self._alone - credits
        rules = _Rules(self._rows, self._most, self._early, credits, False, False, INFINITE)
        expand = partial(_expand, self._forward, self._steps, self._least, rules)
        search = Frontier(expand, root, limits, lambda leaf: is_sought(leaf[rank] == 1))
        search.sieve = leaders and partial(sift, leaders(self._order, self._symmetric))
        work = TURN // 64
        while not search.finished:
            self._tabulate(work, run)
            work = max(search.advance(run, work), min(2 * work, TURN))
        return search.found

    def _root(self, first: int, mirrored: bool) -> Integers:
        """Return the root for the vertices from `first` on, which stays outside if `mirrored`."""
        if mirrored:
            return np.append(self._forward[first], [0, 0, first + 1])
        return np.append(0 * self._steps, [0, 0, first])

    def _open(self, level: int) -> Frontier:
        """Start to solve a suffix. Any first limits are sound: what no set beats is a bound."""
        forward, steps, least = self._forward, self._steps, self._least
        rows, guesses = self._rows.within(level), least[level : level + 2].copy()
        hyperedges = rows.sums(np.diff(rows.starts) != 2)[level]
        _lengthen(guesses, 0, steps[level], np.maximum(forward[level], 0).sum() + hyperedges)
        _lengthen(least, level, steps[level], np.minimum(forward[level], 0).sum())
        known, most = guesses[0, : steps[level:].sum() + 1], np.full(len(steps), INFINITE)
        if (slope := self._slope) is not None:
            _level_off(known, slope)
            most = rows.sums() + slope * steps
        rules = _Rules(
            rows, most, INFINITE, steps, True, self._even, INFINITE if slope is None else slope
        )
        expand = partial(_expand, forward, steps, least, rules)
        limits = np.where(known < INFINITE, known - 1, -INFINITE)
        return Frontier(expand, self._root(level, self._even), limits)

    def _tabulate(self, allowance: int, run: Run) -> None:
        """Solve ever longer suffixes, then bound those that are left by the shorter ones."""
        forward, steps, least, work = self._forward, self._steps, self._least, 0
        while work < allowance and (level := self._solved - 1) > 0:
            self._suffix = self._suffix or self._open(level)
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
    for row in graph.hyperedges:
        weights[np.ix_(row, row)] += graph.hyperweight / max(len(row) - 1, 1)
    np.fill_diagonal(weights, 0)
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
def _level_off(values: Integers, slope: int) -> None:
    """Lower values until none is more than `slope` above its neighbour."""
    for size in range(1, len(values)):
        values[size] = min(values[size], values[size - 1] + slope)
    for size in range(len(values) - 2, -1, -1):
        values[size] = min(values[size], values[size + 1] + slope)


@kernel
def _expand(
    forward: Integers,
    steps: Integers,
    least: Integers,
    rules: _Rules,
    limits: Integers,
    stack: Integers,
    depth: int,
    allowance: int,
) -> tuple[int, int, bool]:
    """Search as `Frontier` asks."""
    n, work, free, rows, credits = len(steps), 0, 0, rules.rows, rules.credits
    row = np.zeros(n, np.int64)
    ranked, rates = np.zeros(n, np.uint32), np.zeros(n, np.int64)
    while depth > 0 and work < allowance:
        depth, work = depth - 1, work + n + len(limits)
        node = stack[depth]
        level, size = node[LEVEL], node[SIZE]
        if level > 0 and is_dominated(rows, node, rules.most):
            continue
        if rules.early < INFINITE and 2 * level <= n and decided_cost(rows, node) > rules.early:
            continue
        free = _rank(node, steps, rates, ranked, free)
        if not _within_limits(node, steps, rates, ranked[:free], least[level], limits):
            continue
        if level < n:
            for v in range(n):
                row[v] = forward[level, v]
            node[COST] += tie_last_levels(rows, node, row)
            inside = node[level]
            for v in range(n):
                inside += row[v]
            side = int(node[level] < 0)  # the cheaper side goes on top
            decide(node, stack[depth + 1], side, row, steps[level], side * inside)
            decide(node, node, 1 - side, row, steps[level], (1 - side) * inside)
            depth += 2
        elif rules.minimising:
            limits[size] = limits[len(limits) - 1 - size if rules.mirrored else size] = (
                node[COST] - 1
            )
            if rules.slope < INFINITE:
                _level_off(limits, rules.slope)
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
