"""Finding the certificate for the least cost, and with luck the cheapest plan.

The linear program holds only the cuts and the pairs that matter so far. Others come in when they
are violated, or priced too low, so its duals hold for the whole program that the check builds.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Mask
from cheeger.expansion.strengthening.pool import CutPool
from cheeger.linalg.programs import LinearProgram, LinearSolution, SolverStatus
from cheeger.proofs.augmentation import Augmentation
from cheeger.proofs.covering import LEAF, Covering, CoveringProgram, RowDuals, WeakCut

_TOLERANCE = 1e-6
_NEW_ROWS, _NEW_COLUMNS = 20, 40  # at a time, at least
_WORK, _FEWEST_SOLVES, _MOST_SOLVES = 60_000, 15, 60  # solves × variables, for each unit of effort
_SLACK_ROWS = 60  # that the program may carry
_SEARCHES_AT_A_NODE = 3  # for new cuts, but at the root
_MOST_ENTRIES = 30_000_000  # of the cuts' rows, which the check holds at once
_MOST_NODES = 50_000  # keeps a stored certificate under about 50 MB


@dataclass(eq=False)
class _Subproblem:
    branch: tuple[tuple[int, float, float], ...]  # quantities, each with its least and most
    duals: RowDuals
    bound: float = 0.0
    split: tuple[int, int] | None = None
    children: tuple[_Subproblem, ...] = ()


class BranchAndCut:
    """A search that always works on the branch with the lowest bound."""

    def __init__(self, task: Augmentation, goal: Fraction, pool: CutPool) -> None:
        self._task, self._goal, self._pool = task, goal, pool
        self._whole = whole = CoveringProgram(task)
        self._width, self._own = len(whole.prices), whole.rows.shape[0]
        self._scale = float(whole.prices.max(initial=0)) or 1.0
        self._program = LinearProgram(np.zeros(1), 0, 0)  # an empty one would not be solved
        self._program.add_rows(np.zeros((self._own, 1)), 0, whole.upper[self._width :])
        self._columns = np.zeros(0, np.int64)  # the variables that the program has after that one
        self._rows: list[int] = []  # the cuts that it has after its own rows
        self._cuts: list[tuple[Mask, Mask, Mask]] = []  # both sides, and the variables across
        self._numbers: dict[bytes, int] = {}
        self._root = _Subproblem((), RowDuals(np.zeros(0, np.int32), np.zeros(0)))
        self._entered, self._serial = self._root, itertools.count(1)
        self._surcharges = np.zeros(self._width)  # what each variable adds to the root's bound
        self._open, self._solves = [(0.0, 0, self._root)], 0

    @property
    def estimate(self) -> float:
        """About what the certificate proves."""
        return self._sharpen(self._open[0][0])

    def promising(self, most_cost: float) -> Mask | None:
        """Mark the pairs that the root's duals allow in a plan of this cost, if they tell."""
        if self._whole.by_ends:
            return None
        return self._root.bound + self._surcharges <= most_cost * (1 + _TOLERANCE)

    def advance(
        self, effort: int, ceiling: Callable[[], float], judge: Callable[[Indices], bool], run: Run
    ) -> None:
        """Raise the bound with so much effort, or until it passes the `ceiling`.

        `judge` is shown each plan that seems to cover all cuts, and says if it found one weak.
        """
        self._pool.aim_at(self._goal)
        self._solves = effort * min(max(_WORK // (self._width + 1), _FEWEST_SOLVES), _MOST_SOLVES)
        while self._solves > 0 and self.estimate <= ceiling() and not run.expired:
            node = self._open[0][2]
            split = self._solve(node, ceiling, judge, run)
            if split is None or len(self._open) > _MOST_NODES:
                heapq.heapreplace(self._open, (node.bound, self._open[0][1], node))
                if self._sharpen(node.bound) <= ceiling():
                    return  # this branch holds a plan that is still in doubt
                continue
            heapq.heappop(self._open)
            quantity, most = node.split = split
            halves = (quantity, 0, most), (quantity, most + 1, math.inf)
            node.children = tuple(
                _Subproblem((*node.branch, h), node.duals, node.bound) for h in halves
            )
            for child in node.children:
                heapq.heappush(self._open, (child.bound, -next(self._serial), child))

    def certificate(self) -> Covering:
        """Return the evidence so far, with only the branches and the cuts that it needs."""
        level, tree, leaves = self.estimate, list[tuple[int, int]](), dict[RowDuals, int]()
        waiting = [self._root]
        while waiting:
            node = waiting.pop()
            if node.split and self._sharpen(node.bound) < level:
                tree.append(node.split)
                waiting.extend(reversed(node.children))
            else:
                tree.append((LEAF, leaves.setdefault(node.duals, len(leaves))))
        used = np.union1d(np.arange(self._own), np.concatenate([duals.rows for duals in leaves]))
        cuts = []
        for inside, outside, _ in (self._cuts[row - self._own] for row in used[self._own :]):
            cuts.append(
                WeakCut(*(np.flatnonzero(s).astype(np.int32) for s in (inside, ~inside & ~outside)))
            )
        renumbered = (
            RowDuals(used.searchsorted(d.rows).astype(np.int32), d.values) for d in leaves
        )
        return Covering(tuple(cuts), np.array(tree, np.int32), tuple(renumbered))

    def _sharpen(self, bound: float) -> float:
        """Round as the check will, leaving room for the error that it subtracts."""
        return self._whole.sharpen(bound * (1 - 1e-9))

    def _solve(
        self,
        node: _Subproblem,
        ceiling: Callable[[], float],
        judge: Callable[[Indices], bool],
        run: Run,
    ) -> tuple[int, int] | None:
        """Bound a node, and say how to split it if that can help."""
        self._enter(node)
        searches = math.inf if node is self._root else _SEARCHES_AT_A_NODE
        while self._solves > 0:
            self._solves -= 1
            solution = self._program.solve(run)
            if solution.status is SolverStatus.STOPPED:
                return None
            if self._price(node, solution):
                continue
            if solution.status is not SolverStatus.OPTIMAL or self._sharpen(node.bound) == math.inf:
                return None
            if node is not self._root and self._sharpen(node.bound) > ceiling():
                return None
            held = solution.x[1:] > _TOLERANCE
            columns, amounts = self._columns[held], solution.x[1:][held]
            if self._add_violated(columns, amounts, solution):
                continue
            if self._whole.by_ends:
                return None
            pairs, split = self._task.pairs[columns], self._split(columns, amounts)
            if searches > 0 or split is None:
                searches -= 1
                self._pool.separate(pairs, amounts, 4 if node is self._root else 1)
                if self._add_violated(columns, amounts, solution):
                    continue
            if split or not (judge(pairs) and self._add_violated(columns, amounts, solution)):
                return split
        return None

    def _enter(self, node: _Subproblem) -> None:
        """Give the program the limits of a node's branch, in place of the last one's."""
        limits = {
            at: (0.0, self._whole.upper[at]) for at, _, _ in self._entered.branch + node.branch
        }
        for at, least, most in node.branch:
            limits[at] = max(limits[at][0], least), min(limits[at][1], most)
        for at, (least, most) in limits.items():
            if at < self._width:
                self._program.set_bounds(1 + np.flatnonzero(self._columns == at), least, most)
            else:
                self._program.set_row_bounds(at - self._width, least, most)
        self._entered = node

    def _price(self, node: _Subproblem, solution: LinearSolution) -> bool:
        """Keep the duals if they bound the node better. Bring in the variables that they miss."""
        whole, own, duals = self._whole, self._own, solution.duals
        reduced = whole.prices / self._scale - whole.rows.T @ duals[:own]
        for row in np.flatnonzero(duals[own:]):
            reduced -= duals[own + row] * self._cuts[self._rows[row]][2]
        surcharges = reduced.clip(0) * self._scale
        reduced[self._columns] = 0
        value = (
            solution.value
            if solution.status is SolverStatus.OPTIMAL
            else self._program.bound(duals)
        )
        bound = (value + reduced.clip(None, 0) @ whole.upper[: self._width]) * self._scale
        if bound > node.bound:
            numbers = np.append(np.arange(own), own + np.array(self._rows, np.int32))[duals != 0]
            node.bound = bound
            self._surcharges = surcharges if node is self._root else self._surcharges
            node.duals = RowDuals(numbers.astype(np.int32), duals[duals != 0] * self._scale)
        missed = np.flatnonzero(reduced < -(_TOLERANCE**1.5))
        if not len(missed):
            return False
        # Equals are taken in no order, or else they would all share an end.
        missed = missed[
            np.lexsort((missed * 2654435761 % 2**32, whole.prices[missed], reduced[missed]))
        ]
        missed = missed[: max(_NEW_COLUMNS, len(self._columns) // 4)]
        self._add_columns(missed)
        return True

    def _add_columns(self, columns: np.ndarray) -> None:
        from scipy.sparse import csr_array, vstack

        whole = self._whole
        across = np.array([self._cuts[row][2][columns] for row in self._rows]).reshape(
            -1, len(columns)
        )
        entries = vstack([whole.rows[:, columns], csr_array(across)])
        self._program.add_columns(
            entries, whole.prices[columns] / self._scale, 0, whole.upper[columns]
        )
        self._columns = np.append(self._columns, columns)

    def _add_violated(self, columns: np.ndarray, amounts: Floats, last: LinearSolution) -> bool:
        """Bring in the pool's cuts that a solution leaves shortest, and drop some slack ones."""
        pool, whole = self._pool, self._whole
        signs = pool.signs[:, : len(pool)]
        if whole.by_ends:  # each side needs its share of ends
            inner = amounts @ (signs[columns] > 0)
            outer = amounts @ (signs[columns] < 0)
            had, turns = np.minimum(inner, outer), np.where(inner <= outer, 1, -1)
        else:
            had, turns = pool.across(self._task.pairs[columns], amounts), np.ones(len(pool))
        needs = pool.needs[: len(pool)]
        short = np.flatnonzero(needs - had > 100 * _TOLERANCE)
        fresh: list[tuple[int, int]] = []
        for place in short[
            np.argsort((had[short] - needs[short]) / np.sqrt(needs[short]), kind="stable")
        ]:
            if (
                len(fresh) < max(_NEW_ROWS, len(self._rows) * whole.by_ends)
                and (row := self._number(signs[:, place], turns[place] < 0)) is not None
            ):
                fresh += [] if row in self._rows else [(row, needs[place])]
        if not fresh:
            return False
        slack = (self._program.matrix @ last.x - self._program.row_lower)[self._own :] > 0.01
        if slack.sum() > _SLACK_ROWS:
            self._program.remove_rows(self._own + np.flatnonzero(slack))
            self._rows = list(itertools.compress(self._rows, ~slack))
        rows, least = zip(*fresh, strict=True)
        entries = [np.append(False, self._cuts[row][2][self._columns]) for row in rows]
        self._program.add_rows(np.array(entries), least)
        self._rows += rows
        return True

    def _number(self, signs: np.ndarray, turned: bool) -> int | None:
        """Return a cut's number among those that the program has had, if there is room for it."""
        inside, outside = (
            (signs < 0, signs > 0) if turned and signs.all() else (signs > 0, signs < 0)
        )
        key = np.packbits([inside, outside]).tobytes()
        if (
            key not in self._numbers
            and len(self._cuts) * (self._width + len(signs)) < _MOST_ENTRIES
        ):
            self._numbers[key] = len(self._cuts)
            self._cuts.append((inside, outside, self._whole.across(inside, outside)))
        return self._numbers.get(key)

    def _split(self, columns: np.ndarray, amounts: Floats) -> tuple[int, int] | None:
        """Choose a fractional degree, which divides the plans more evenly, or else a pair."""
        pairs, prices = self._task.pairs[columns], self._whole.prices[columns] / self._scale + 1e-9
        degrees = np.bincount(pairs.ravel(), amounts.repeat(2), self._task.n)
        spent = np.bincount(pairs.ravel(), (amounts * prices).repeat(2), self._task.n)
        for values, weights, quantities in (
            (degrees, spent / degrees.clip(_TOLERANCE), self._width + np.arange(len(degrees))),
            (amounts, prices, columns),
        ):
            distances = np.abs(values - np.rint(values))
            if distances.max(initial=0) > (0.1 if values is degrees else 10 * _TOLERANCE):
                best = (distances * weights * (distances > 10 * _TOLERANCE)).argmax()
                return int(quantities[best]), int(values[best])
        return None
