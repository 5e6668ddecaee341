"""The least cost of reaching a goal: each weak cut needs some edges, and duality prices them all.

The proof is in docs/proofs/strengthening.md.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Mask
from cheeger.proofs.augmentation import Augmentation
from cheeger.proofs.bound import Bound, Certificate
from cheeger.proofs.duality import checked_dual_bound
from cheeger.proofs.hints import Hints

LEAF = -1
_MOST_PAIRED = 128  # vertices: past this, pairs that were not listed get no variable each


class CoveringProgram:
    """The integer program that every plan satisfies, before the rows of any cuts.

    It has a variable for each pair, a row for each vertex's degree and one for the count. Or else,
    if the pairs are too many, it is `by_ends`: a variable counts the new edges at a vertex.

    Attributes
    ----------
    upper
        The most that each variable, and then each row, can be. The least is 0.
    """

    def __init__(self, task: Augmentation) -> None:
        from scipy.sparse import csr_array

        self._task, n = task, task.n
        self.by_ends = task.limits.pairs is None and n > _MOST_PAIRED
        most = task.most_edges if task.limits.prices is not None else task.room.sum() // 2
        if self.by_ends:
            self.prices, self.rows = np.full(n, 0.5), csr_array(np.ones((1, n)))
            self.upper = np.append(task.room, 2 * most)
        else:
            count = len(task.pairs)
            rows = np.column_stack([task.pairs, np.full(count, n)]).ravel()
            entries = np.ones(3 * count), (rows, np.arange(count).repeat(3))
            self.prices, self.rows = task.prices(task.pairs), csr_array(entries, (n + 1, count))
            self.upper = np.concatenate([np.ones(count), task.room, [most]])
        self._everything = 2 * float(self.prices @ self.upper[: len(self.prices)]) + 1

    def across(self, inside: Mask, outside: Mask) -> Mask:
        """Mark variables whose sum is at least the number of new edges between two sets."""
        if self.by_ends:
            return inside
        low, high = self._task.pairs.T
        return (inside[low] & outside[high]) | (inside[high] & outside[low])

    def sharpen(self, bound: float) -> float:
        """Raise a bound to the next cost that a plan could have: infinity, past them all."""
        if bound > self._everything:
            return math.inf
        return max(bound, 0.0) if self._task.unit is None else float(math.ceil(max(bound, 0.0)))


@dataclass(frozen=True, eq=False)
class WeakCut:
    """A set of vertices, and for vertex expansion those granted to be its neighbours."""

    inside: Indices
    granted: Indices

    def sides(self, task: Augmentation) -> tuple[Mask, Mask]:
        """Mark the two sets between which new edges count."""
        every = np.arange(task.n)
        inside = np.isin(every, self.inside)
        return inside, ~inside & ~(np.isin(every, self.granted) & task.problem.by_vertex)


@dataclass(frozen=True, eq=False)
class RowDuals:
    """Multipliers for some rows: the program's own come first, and then one for each cut."""

    rows: Indices
    values: Floats


@dataclass(frozen=True, eq=False)
class Covering(Certificate):
    """Weak cuts, a tree that divides the plans, and duals that bound the cost in each leaf.

    Attributes
    ----------
    tree
        In preorder, a row for each node. (q, k) splits into quantity q ≤ k, which comes first, and
        q ≥ k + 1; the quantities are the variables and then the rows. (`LEAF`, i) takes
        ``duals[i]``.
    """

    kind = "covering"

    cuts: tuple[WeakCut, ...]
    tree: Indices
    duals: tuple[RowDuals, ...]

    def check(self, problem: tuple[Augmentation, Fraction], hints: Hints, run: Run, /) -> Bound:
        """Bound the cost, in the task's unit, of every plan that reaches the goal."""
        task, goal = problem
        program = CoveringProgram(task)
        matrix, lower, upper = self._rows(task, goal, program, run)
        width, least = len(program.prices), math.inf
        waiting: list[tuple[tuple[int, float, float], ...]] = [()]
        for quantity, number in self.tree.reshape(-1, 2).tolist():
            if not waiting or not LEAF <= quantity < len(lower):
                raise InputError("the tree of plans does not fit this graph")
            branch = waiting.pop()
            if quantity != LEAF:
                waiting.append((*branch, (quantity, number + 1, math.inf)))
                waiting.append((*branch, (quantity, 0, number)))
                continue
            run.require_time()
            low, high, duals = lower.copy(), upper.copy(), self.duals[number]
            for at, floor, ceiling in branch:
                low[at], high[at] = max(low[at], floor), min(high[at], ceiling)
            rows = duals.rows.ravel()
            limits = low[width:][rows], high[width:][rows], low[:width], high[:width]
            least = min(
                least, checked_dual_bound(program.prices, matrix[rows], *limits, duals.values)
            )
        if waiting:
            raise InputError("the tree of plans leaves a branch without a bound")
        return Bound(program.sharpen(least))

    def _rows(
        self, task: Augmentation, goal: Fraction, program: CoveringProgram, run: Run
    ) -> tuple[Any, Floats, Floats]:
        """Return the whole matrix, and the least and the most of each quantity."""
        from scipy.sparse import csr_array, vstack

        needs, rows = [], list[Any]([program.rows])
        for cut in self.cuts:
            run.require_time()
            sides = cut.sides(task)
            needs.append(task.needs(*sides)(goal))
            rows.append(csr_array(program.across(*sides)[None], dtype=np.float64))
        lower = np.append(np.zeros(len(program.upper)), needs)
        upper = np.append(program.upper, np.full(len(needs), math.inf))
        return csr_array(vstack(rows, format="csr")), lower, upper
