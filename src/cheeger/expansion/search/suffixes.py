"""The table of least cuts within each suffix of the branching order, at every size.

Each suffix is solved by a search that the shorter ones bound: Russian doll search (Verfaillie,
Lemaître and Schiex, 1996). The longest suffixes cost most and prune least, so the table is filled
only as far as the main search makes worthwhile.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Indices
from cheeger.core.widening import wide
from cheeger.expansion.search.descent import (
    WORK,
    leaf_size_and_cost,
    next_leaf,
    open_prefixes,
    start_walk,
    whole_tree,
)
from cheeger.expansion.search.layout import INFINITE, Layout
from cheeger.expansion.search.subtrees import TASK_WORK, Prefixes, Workers, run_round


class Suffix(NamedTuple):
    """The levels from `first` on, with the best set known at each size, and its cut."""

    first: int
    total: int
    cuts: Indices
    sets: Prefixes


class SuffixTable:
    """Fills `layout.least`, a little at a time."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._suffix, self._pending = last_level(layout)

    def extend(self, allowance: int, workers: Workers) -> None:
        """Spend about `allowance` on longer suffixes."""
        while allowance > 0 and self._suffix.first > 0 and not workers.run.expired:
            if len(self._pending) > 1 and allowance >= 2 * TASK_WORK:
                allowance -= self._share_out(allowance, workers)
            else:
                self._suffix, self._pending, work = tabulate(
                    self._layout, self._suffix, self._pending, min(allowance, TASK_WORK)
                )
                allowance -= work

    def _share_out(self, allowance: int, workers: Workers) -> int:
        suffix = self._suffix
        task = partial(_improve_copy, self._layout, suffix)
        copies, self._pending, work = run_round(task, self._pending, allowance, workers)
        for copy in copies:
            better = np.flatnonzero(copy.cuts[0] < suffix.cuts[0])
            suffix.cuts[0, better], suffix.sets[better] = copy.cuts[0, better], copy.sets[better]
        return work


def _improve_copy(
    layout: Layout, suffix: Suffix, hand: tuple[Prefixes, int]
) -> tuple[Suffix, Prefixes, int]:
    copy = suffix._replace(cuts=suffix.cuts.copy(), sets=suffix.sets.copy())
    return copy, *_improve(layout, copy, *hand)


@kernel
def last_level(layout: Layout) -> tuple[Suffix, Prefixes]:
    """Return the shortest suffix, with its tree still to search."""
    n = len(layout.steps)
    _bound_unsolved(layout, n - 1)
    return _unknown(layout, n - 1, wide(layout.steps[n - 1])), whole_tree(n, n - 1)


@kernel
def tabulate(
    layout: Layout, suffix: Suffix, pending: Prefixes, allowance: int
) -> tuple[Suffix, Prefixes, int]:
    """Solve ever longer suffixes. Return the one reached, its subtrees left and the work done."""
    work = 0
    while suffix.first > 0 and work < allowance:
        pending, done = _improve(layout, suffix, pending, allowance - work)
        work += done
        if len(pending) == 0:
            for size in range(suffix.total + 1):
                layout.least[suffix.first, size] = suffix.cuts[0, size]
            suffix = _lengthen(layout, suffix)
            pending = whole_tree(len(layout.steps), suffix.first)
            work += suffix.sets.size // 256
    _bound_unsolved(layout, suffix.first)
    return suffix, pending, work


@kernel
def _unknown(layout: Layout, first: int, total: int) -> Suffix:
    """Return a suffix of which no set is known. Sizes past its total are never sought."""
    cuts = np.zeros((1, layout.least.shape[1]), np.int32)
    for size in range(cuts.shape[1]):
        cuts[0, size] = INFINITE if size <= total else -INFINITE
    return Suffix(first, total, cuts, np.zeros((total + 1, len(layout.steps)), np.uint8))


@kernel
def _lengthen(layout: Layout, solved: Suffix) -> Suffix:
    """Start the next longer suffix from the best sets of a solved one."""
    links, level = layout.links, solved.first - 1
    longer = _unknown(layout, level, solved.total + layout.steps[level])
    for size in range(solved.total + 1):  # the new level goes outside; `_keep` mirrors that
        if solved.cuts[0, size] < INFINITE:
            cut = wide(solved.cuts[0, size])
            for link in range(links.starts[level], links.starts[level + 1]):
                cut += links.weight[link] * solved.sets[size, links.target[link]]
            _keep(longer, size, cut, solved.sets[size])
    return longer


@kernel
def _keep(suffix: Suffix, size: int, cut: int, sides: Prefixes) -> None:
    """Record a set and its complement, if they are the best at their sizes."""
    if cut < suffix.cuts[0, size]:
        suffix.cuts[0, size] = suffix.cuts[0, suffix.total - size] = cut
        for level in range(suffix.first, len(sides)):
            suffix.sets[size, level] = sides[level]
            suffix.sets[suffix.total - size, level] = 1 - sides[level]


@kernel
def _improve(
    layout: Layout, suffix: Suffix, pending: Prefixes, allowance: int
) -> tuple[Prefixes, int]:
    """Search subtrees of a suffix for better sets. Return the subtrees left, and the work done."""
    tilt = np.zeros(len(layout.steps), np.int32)
    walk = start_walk(layout, suffix.first, pending, tilt, suffix.cuts)
    while next_leaf(layout, walk, allowance):
        size, cut = leaf_size_and_cost(walk)
        _keep(suffix, wide(size), wide(cut), walk.sides)
    return open_prefixes(walk), walk.counters[WORK]


@kernel
def _bound_unsolved(layout: Layout, first: int) -> None:
    """Bound each suffix from level `first` back by the next shorter one."""
    links, least = layout.links, layout.least
    for level in range(first, -1, -1):
        step, negative = layout.steps[level], 0
        for link in range(links.starts[level], links.starts[level + 1]):
            negative += min(links.weight[link], 0)
        for size in range(least.shape[1]):
            inside = least[level + 1, size - step] if size >= step else INFINITE
            shorter = min(least[level + 1, size], inside)
            least[level, size] = shorter + negative if shorter < INFINITE else INFINITE
