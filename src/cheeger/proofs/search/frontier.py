"""A depth-first search that can pause and use threads: each node is one row of integers."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cheeger.core.run import Run
from cheeger.core.types import Integers, Mask

TURN = 2**22
"""The elementary steps between two looks at the time: a few milliseconds."""

_SIFTING_TURN = TURN // 4


class Frontier:
    """The nodes still to visit, as a stack for each thread.

    ``expand(limits, stack, depth, allowance)`` pops nodes and pushes their children. It returns the
    new depth, its work, and whether it stopped at a leaf, which is then ``stack[depth]``. It may
    lower `limits`. The search has `found` what it seeks once `is_sought` accepts a leaf.
    If a `sieve` is set, the nodes that it does not mark are dropped now and then.
    """

    def __init__(
        self,
        expand: Callable[[Integers, Integers, int, int], tuple[int, int, bool]],
        root: Integers,
        limits: Integers,
        is_sought: Callable[[Integers], bool] = lambda leaf: True,
    ) -> None:
        self._expand, self._is_sought, self._stacks = expand, is_sought, [root[None]]
        self.limits, self.found = limits, False
        self.sieve: Callable[[Integers], Mask] | None = None

    @property
    def finished(self) -> bool:
        """Whether there is nothing more to do."""
        return self.found or not self._stacks

    def finds(self, run: Run) -> bool:
        """Search to the end, and say whether any leaf is sought."""
        while not self.finished:
            self.advance(run, TURN)
        return self.found

    def advance(self, run: Run, allowance: int) -> int:
        """Give each stack about `allowance`, or a turn at most, and return the work done."""
        run.require_time()
        run.report("confirming the exhaustive search")
        stacks, allowance = self._stacks, min(allowance, TURN)
        while allowance == TURN and len(stacks) < run.threads and max(map(len, stacks)) > 1:
            stacks.sort(key=len)
            stacks[-1:] = stacks[-1][::2], stacks[-1][1::2]
        left, limits, work = zip(*run.map(partial(self._work_on, allowance), stacks), strict=True)
        self._stacks, self.limits = list(filter(len, left)), np.minimum.reduce(limits)
        return int(sum(work))

    def _work_on(self, allowance: int, nodes: Integers) -> tuple[Integers, Integers, int]:
        depth, width = nodes.shape  # a path decides each vertex once, and leaves one sibling each
        stack, limits, work = np.empty((depth + width, width), np.int64), self.limits.copy(), 0
        stack[:depth] = nodes
        while depth > 0 and work < allowance and not self.found:
            spell = min(allowance - work, _SIFTING_TURN if self.sieve else TURN)
            depth, done, at_leaf = self._expand(limits, stack, depth, spell)
            work += done + at_leaf * TURN // 64  # a leaf is measured in fractions
            if at_leaf and self._is_sought(stack[depth]):
                self.found = True
            if self.sieve:
                kept = stack[:depth][self.sieve(stack[:depth])]
                stack[: len(kept)], depth = kept, len(kept)
        return stack[:depth], limits, work
