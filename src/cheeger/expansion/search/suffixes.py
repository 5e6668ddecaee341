"""The table of least cuts within each suffix of the branching order, at every size.

Each suffix is solved by a search that the shorter ones bound: Russian doll search (Verfaillie,
Lemaître and Schiex, 1996). The longest suffixes cost most and prune least, so the table is filled
only as far as the main search makes worthwhile.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import inline_kernel, kernel, tiered_kernel
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.core.widening import wide
from cheeger.expansion.search.depth_first import (
    WORK,
    leaf_size_and_cost,
    next_leaf,
    open_prefixes,
    start_traversal,
    whole_tree,
)
from cheeger.expansion.search.ordering import INFINITE, OrderedGraph, OrderedRows
from cheeger.expansion.search.subtrees import TASK_WORK, Prefixes, run_round


class Suffix(NamedTuple):
    """The levels from `first` on, with the best set known at each size, and its cut."""

    first: int
    total: int
    cuts: Indices
    sets: Prefixes


class SuffixTable:
    """Fills `ordered.least`, a little at a time."""

    def __init__(self, ordered: OrderedGraph) -> None:
        self._ordered = ordered
        self._suffix, self._pending = last_level(ordered)

    def extend(self, allowance: int, run: Run) -> None:
        """Spend about `allowance` on longer suffixes."""
        while allowance > 0 and self._suffix.first > 0 and not run.expired:
            if len(self._pending) > 1 and allowance >= 2 * TASK_WORK:
                allowance -= self._share_out(allowance, run)
            else:
                self._suffix, self._pending, work = tabulate(
                    self._ordered, self._suffix, self._pending, min(allowance, TASK_WORK)
                )
                allowance -= work

    def _share_out(self, allowance: int, run: Run) -> int:
        suffix = self._suffix
        task = partial(_improve_copy, self._ordered, suffix)
        copies, self._pending, work = run_round(task, self._pending, allowance, run)
        for copy in copies:
            better = np.flatnonzero(copy.cuts[0] < suffix.cuts[0])
            suffix.cuts[0, better], suffix.sets[better] = copy.cuts[0, better], copy.sets[better]
        return work


def _improve_copy(
    ordered: OrderedGraph, suffix: Suffix, hand: tuple[Prefixes, int]
) -> tuple[Suffix, Prefixes, int]:
    copy = suffix._replace(cuts=suffix.cuts.copy(), sets=suffix.sets.copy())
    return copy, *_improve(ordered, copy, *hand)


@tiered_kernel(lambda ordered: ordered.least.size)
def last_level(ordered: OrderedGraph) -> tuple[Suffix, Prefixes]:
    """Return the shortest suffix, with its tree still to search."""
    n = len(ordered.steps)
    _bound_unsolved(ordered, n - 1)
    return _unknown(ordered, n - 1, wide(ordered.steps[n - 1])), _tree(ordered, n - 1)


@tiered_kernel(lambda ordered, suffix, *_: suffix.first * ordered.least.size / 3, (next_leaf,))
def tabulate(
    ordered: OrderedGraph, suffix: Suffix, pending: Prefixes, allowance: int
) -> tuple[Suffix, Prefixes, int]:
    """Solve ever longer suffixes. Return the one reached, its subtrees left and the work done."""
    work = 0
    while suffix.first > 0 and work < allowance:
        pending, done = _improve(ordered, suffix, pending, allowance - work)
        work += done
        if len(pending) == 0:
            _level_off(suffix, ordered.rows.slope, ordered.least, suffix.first)
            suffix = _lengthen(ordered, suffix)
            pending = _tree(ordered, suffix.first)
            work += suffix.sets.size // 256
    _bound_unsolved(ordered, suffix.first)
    return suffix, pending, work


@inline_kernel
def _tree(ordered: OrderedGraph, first: int) -> Prefixes:
    """Return a suffix's whole tree, or half of it where a set and its complement stand alike."""
    return whole_tree(len(ordered.steps), first if ordered.rows.symmetric else -1)


@kernel
def _level_off(suffix: Suffix, slope: int, table: Indices, row: int) -> None:
    """Write the greatest bounds on the known cuts that change by at most `slope` at each size."""
    bound = wide(INFINITE)
    for size in range(suffix.total + 1):
        bound = min(suffix.cuts[0, size], bound + slope if slope < INFINITE else INFINITE)
        table[row, size] = bound
    for size in range(suffix.total - 1 if slope < INFINITE else -1, -1, -1):
        table[row, size] = min(table[row, size], table[row, size + 1] + slope)


@kernel
def _unknown(ordered: OrderedGraph, first: int, total: int) -> Suffix:
    """Return a suffix of which no set is known. Sizes past its total are never sought."""
    cuts = np.zeros((1, ordered.least.shape[1]), np.int32)
    for size in range(cuts.shape[1]):
        cuts[0, size] = INFINITE if size <= total else -INFINITE
    return Suffix(first, total, cuts, np.zeros((total + 1, len(ordered.steps)), np.uint8))


@kernel
def _lengthen(ordered: OrderedGraph, solved: Suffix) -> Suffix:
    """Start the next longer suffix from the best sets of a solved one."""
    links, level = ordered.links, solved.first - 1
    longer, rows = _unknown(ordered, level, solved.total + ordered.steps[level]), ordered.rows
    for size in range(solved.total + 1):  # the new level goes outside; `_keep` mirrors that
        if solved.cuts[0, size] < INFINITE:
            cut = wide(solved.cuts[0, size])
            for link in range(links.starts[level], links.starts[level + 1]):
                cut += links.weight[link] * solved.sets[size, links.target[link]]
            cut += _hyperedges_from(rows, level, solved.sets[size])
            _keep(longer, size, cut, solved.sets[size], rows.symmetric)
    return longer


@kernel
def _hyperedges_from(rows: OrderedRows, level: int, sides: Prefixes) -> int:
    """Return what a set pays for the hyperedges that start at `level`."""
    cost = 0
    for row in range(len(rows.weight)):
        start, end, odd = rows.starts[row], rows.starts[row + 1], 0
        if rows.level[start] == level and end - start > 2:
            for entry in range(start, end):
                odd ^= sides[rows.level[entry]]
        cost += odd * rows.weight[row]
    return cost


@kernel
def _keep(suffix: Suffix, size: int, cut: int, sides: Prefixes, symmetric: bool) -> None:
    """Record a set if it is the best at its size, and its complement if that costs the same."""
    if cut < suffix.cuts[0, size]:
        for flip in range(1 + symmetric):
            at = suffix.total - size if flip else size
            suffix.cuts[0, at] = cut
            for level in range(suffix.first, len(sides)):
                suffix.sets[at, level] = sides[level] ^ flip


@kernel
def _improve(
    ordered: OrderedGraph, suffix: Suffix, pending: Prefixes, allowance: int
) -> tuple[Prefixes, int]:
    """Search subtrees of a suffix for better sets. Return the subtrees left, and the work done."""
    tilt, limits = np.zeros(len(ordered.steps), np.int32), suffix.cuts.copy()
    walk = start_traversal(ordered, suffix.first, pending, tilt, limits)
    _level_off(suffix, ordered.rows.slope, limits, wide(0))
    while next_leaf(ordered, walk, allowance):
        size, cut = leaf_size_and_cost(walk)
        _keep(suffix, wide(size), wide(cut), walk.sides, ordered.rows.symmetric)
        _level_off(suffix, ordered.rows.slope, limits, wide(0))
    return open_prefixes(walk), walk.counters[WORK]


@kernel
def _bound_unsolved(ordered: OrderedGraph, first: int) -> None:
    """Bound each suffix from level `first` back by the next shorter one."""
    links, least = ordered.links, ordered.least
    for level in range(first, -1, -1):
        step, negative = ordered.steps[level], 0
        for link in range(links.starts[level], links.starts[level + 1]):
            negative += min(links.weight[link], 0)
        for size in range(least.shape[1]):
            inside = least[level + 1, size - step] if size >= step else INFINITE
            shorter = min(least[level + 1, size], inside)
            least[level, size] = shorter + negative if shorter < INFINITE else INFINITE
