"""A tree of all sets, and a search through it that can pause and lower its aim."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import TypeAlias

import numpy as np

from cheeger.core.run import Run
from cheeger.core.types import Mask
from cheeger.expansion.search.subtrees import Prefixes, run_round
from cheeger.proofs.symmetry import Permutations

Task: TypeAlias = Callable[[tuple[Prefixes, int]], tuple[Mask | None, Prefixes, int]]
Sieve: TypeAlias = Callable[[Prefixes], Mask]

_SIFTING_WORK = 12_500  # between two tests for leaders: less drops smaller subtrees, at more cost


class SearchTree(ABC):
    """All the sets of a problem, with a way to rule out many at once."""

    order: tuple[int, ...] = ()
    symmetries: Permutations = ()
    """What the plain search must be told of the tree, to confirm its claim in similar time."""
    sieve: Sieve | None = None
    """Marks the subtrees that the symmetries leave to search."""

    def break_symmetry(self, symmetries: Permutations) -> None:  # noqa: B027
        """Skip subtrees from now on whose sets have images elsewhere, if it can. Call it once."""

    @abstractmethod
    def root(self) -> Prefixes:
        """Return the whole tree as one subtree."""

    @abstractmethod
    def task(self, bound: Fraction, size: int | None) -> Task:
        """Return the task that stops at any set below `bound`, and perhaps at a few others."""

    def prepare(self, allowance: int, run: Run) -> None:  # noqa: B027
        """Spend work on making every search shorter: as much as the search spends itself."""


class ThresholdSearch:
    """A search for sets whose ratio is below `bound`, among those of one `size` or of any.

    Once it is `finished`, it has yielded every such set that its tree does not skip.
    """

    def __init__(self, tree: SearchTree, bound: Fraction, size: int | None = None) -> None:
        self.bound = bound
        self.tree, self._size = tree, size
        self._task, self._pending = tree.task(bound, size), tree.root()

    @property
    def finished(self) -> bool:
        """Whether no subtree is left."""
        return len(self._pending) == 0

    def lower_to(self, bound: Fraction) -> None:
        """Seek only sets below `bound` from now on. What is ruled out stays ruled out."""
        if bound < self.bound:
            self.bound, self._task = bound, self.tree.task(bound, self._size)

    def advance(self, allowance: int, run: Run) -> Iterator[Mask]:
        """Spend about `allowance`, and yield the sets met that may be below the bound."""
        while allowance > 0 and not self.finished and not run.expired:
            sieve = self.tree.sieve
            task = partial(_sifting, self._task, sieve) if sieve else self._task
            sides, self._pending, work = run_round(task, self._pending, allowance, run)
            allowance -= work
            yield from (side for side in sides if side is not None)

    def run(self, run: Run, most_work: float = math.inf) -> Iterator[Mask]:
        """Advance to the end of the tree, of the budget, or of about `most_work`."""
        for allowance in growing_allowances():
            if self.finished or run.expired or 3 * allowance > most_work:
                return
            self.tree.prepare(allowance, run)
            yield from self.advance(allowance, run)


def _sifting(
    task: Task, sieve: Sieve, hand: tuple[Prefixes, int]
) -> tuple[Mask | None, Prefixes, int]:
    """Do a task in short spells, and after each drop the new subtrees that `sieve` rejects."""
    (pending, allowance), found, work = hand, None, 0
    while len(pending) and found is None and work < allowance:
        found, left, done = task((pending[:1], min(_SIFTING_WORK, allowance)))
        pending, work = np.concatenate([left[sieve(left)], pending[1:]]), work + done + 200
    return found, pending, work


def growing_allowances() -> Iterator[int]:
    """Yield the work for each turn of methods that take turns, so that none waits for long."""
    allowance = 1500
    while True:
        yield allowance
        allowance = min(allowance * 3 // 2, 2**28)
