"""Branch and cut: HiGHS solves each case's linear relaxation, and its dual becomes a leaf."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.random import Generator

from cheeger.community.bounds.separation import WIDTH, fresh, violated_crowds, violated_stars
from cheeger.community.search.leiden import cycle
from cheeger.community.search.objective import Objective
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices
from cheeger.cuts.coarsening import Level, renumber
from cheeger.linalg.programs import LinearProgram, SolverStatus
from cheeger.proofs.modularity_blocks import ModularityBlock, symmetric
from cheeger.proofs.modularity_linear import (
    LinearProof,
    Multipliers,
    limits,
    nudge,
    nudged_gains,
    rows_of,
)

_MOST_CASES = 4000
_LARGEST_COST = 1e4  # puts the solver's absolute tolerances far below any step
_VIOLATION = 1e-4
_NEW_PER_VERTEX = 8
_LEAST_PROGRESS = 0.02  # of the excess, for a round of cuts to earn another


@dataclass
class _Case:
    """Some pairs held apart or together, with the best multipliers known for that."""

    fixed: dict[int, int]
    excess: float
    multipliers: Multipliers
    pair: int = -1
    children: tuple["_Case", ...] = ()


class _StarProgram:
    """The linear program of a block, whose rows are some of all the stars found so far."""

    def __init__(self, block: ModularityBlock, run: Run) -> None:
        self.block, self.run = block, run
        self.gains, self.anchored = nudged_gains(block, nudge(block))
        self.scale = _LARGEST_COST / max(np.abs(self.gains).max(), 1e-290)
        self.program = LinearProgram(-self.scale * self.gains, 0, 1)
        self.limit = block.limit if block.limit < block.size else 0
        self.stars = np.empty((0, max(WIDTH, self.limit + 2)), np.int32)
        self.active = np.empty(0, np.int32)
        self.closed = max(0.999 * block.step, nudge(block) * len(self.gains))

    def add(self, stars: Indices) -> None:
        """Make rows of some stars."""
        stars = self._widened(stars)
        self.active = np.append(
            self.active, len(self.stars) + np.arange(len(stars), dtype=np.int32)
        )
        self.stars = np.vstack([self.stars, stars])
        self.program.add_rows(rows_of(stars, self.block.size), upper=limits(stars, self.limit))

    def tighten(self, case: _Case) -> Floats | None:
        """Lower the excess of `case` by rounds of cuts. Return the last x, unless it is settled."""
        self.program.set_bounds(list(case.fixed), *[list(case.fixed.values())] * 2)
        previous, x = np.inf, None
        while not self.run.expired:
            x, duals, _, status = self.program.solve(self.run)
            excess = -self.program.bound(duals) / self.scale - self.anchored
            if excess < case.excess:
                used = duals < 0
                case.excess = excess
                case.multipliers = Multipliers(self.active[used], -duals[used] / self.scale)
            if case.excess < self.closed or status is not SolverStatus.OPTIMAL:
                x = None
                break
            stalled = excess > (1 - _LEAST_PROGRESS) * previous
            if (stalled and _doubt(x).max() > _VIOLATION) or not len(new := self._violated(x)):
                break
            if not stalled:
                slack = self.program.row_upper - np.asarray(self.program.matrix @ x) > 0.1
                self.program.remove_rows(slack)
                self.active = self.active[~slack]
            self.add(new)
            previous = excess
        self.program.set_bounds(list(case.fixed), 0, 1)
        return x

    def _violated(self, x: Floats) -> Indices:
        n = self.block.size
        matrix, everyone = symmetric(x, n), np.ones((n, n), np.bool_)
        stars, violations = violated_stars(matrix, everyone, _VIOLATION, WIDTH - 1, self.run)
        stars = self._widened(stars)
        if self.limit:
            crowds, by = violated_crowds(matrix, self.limit, _VIOLATION)
            stars, violations = np.vstack([stars, crowds]), np.append(violations, by)
        return fresh(stars, violations, self.stars[self.active], _NEW_PER_VERTEX * n)

    def _widened(self, stars: Indices) -> Indices:
        missing = self.stars.shape[1] - stars.shape[1]
        return np.pad(stars, ((0, 0), (0, missing)), constant_values=-1)


def branch(
    block: ModularityBlock, stars: Indices, rng: Generator, run: Run, report: Callable[[], None]
) -> LinearProof | Indices:
    """Return a tree of cases that starts from `stars`, or a partition that beats the anchor."""
    relaxation, numbers = _StarProgram(block, run), count(1)
    relaxation.add(stars)
    root = _Case({}, np.inf, Multipliers(np.empty(0, np.int32), np.empty(0)))
    level = Level(block.csr, block.volumes)
    objective = Objective(block.total, block.resolution, block.limit)
    waiting, gains = [(-root.excess, 0, root)], block.coefficients()
    for _ in range(_MOST_CASES):
        if not waiting or run.expired:
            break
        case = heapq.heappop(waiting)[2]
        report()
        if (x := relaxation.tighten(case)) is None:
            continue
        # Put each vertex with the first that it is mostly with, and improve that if it is allowed.
        mostly = symmetric(x, block.size) + np.eye(block.size) > 0.5
        rounded = mostly.argmax(axis=1).astype(np.int32)
        if renumber(rounded) <= (block.limit or block.size):
            for found in (cycle(level, rounded, objective, rng, run), rounded):
                moved = block._replace(anchor=found).together() - block.together()
                if gains @ moved > block.rounding:
                    return found
        if _doubt(x).max() > _VIOLATION:
            case.pair = int(
                (_doubt(x) * (np.abs(relaxation.gains) + 1 / relaxation.scale)).argmax()
            )
            case.children = tuple(
                _Case(case.fixed | {case.pair: side}, case.excess, case.multipliers)
                for side in (0, 1)
            )
            for child in case.children:
                heapq.heappush(waiting, (-child.excess, next(numbers), child))
    return _as_proof(root, relaxation.stars)


def _doubt(x: Floats) -> Floats:
    """Return how far each pair is from decided."""
    doubt = np.minimum(x, 1 - x)
    return np.where(doubt > _VIOLATION, doubt, 0)


def _as_proof(root: _Case, stars: Indices) -> LinearProof:
    """List the tree in preorder, with only the stars that its leaves use."""
    splits, leaves, pending = [], [], [root]
    while pending:
        case = pending.pop()
        splits.append(case.pair)
        pending += reversed(case.children)
        if not case.children:
            leaves.append(case.multipliers)
    used = np.unique(np.concatenate([leaf.rows for leaf in leaves]))
    renumbered = (
        Multipliers(used.searchsorted(m.rows).astype(np.int32), m.weights) for m in leaves
    )
    return LinearProof(stars[used], np.array(splits), tuple(renumbered), nudged=True)
