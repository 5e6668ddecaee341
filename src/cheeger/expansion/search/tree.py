"""A tree of all sets, and a search through it that can pause and lower its aim."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import TypeAlias

from cheeger.core.run import Run
from cheeger.core.types import Mask
from cheeger.expansion.search.subtrees import Prefixes, run_round

Task: TypeAlias = Callable[[tuple[Prefixes, int]], tuple[Mask | None, Prefixes, int]]


class SearchTree(ABC):
    """All the sets of a problem, with a way to rule out many at once."""

    order: tuple[int, ...] = ()
    """What the plain search must be told of the tree, to confirm its claim in similar time."""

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
            sides, self._pending, work = run_round(self._task, self._pending, allowance, run)
            allowance -= work
            yield from (side for side in sides if side is not None)

    def run(self, run: Run, most_work: float = math.inf) -> Iterator[Mask]:
        """Advance to the end of the tree, of the budget, or of about `most_work`."""
        for allowance in growing_allowances():
            if self.finished or run.expired or 3 * allowance > most_work:
                return
            self.tree.prepare(allowance, run)
            yield from self.advance(allowance, run)


def growing_allowances() -> Iterator[int]:
    """Yield the work for each turn of methods that take turns, so that none waits for long."""
    allowance = 1500
    while True:
        yield allowance
        allowance = min(allowance * 3 // 2, 2**28)
