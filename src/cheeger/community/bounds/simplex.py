"""The linear relaxation by HiGHS, for small blocks and for those that need the last digits."""

from collections.abc import Callable

import numpy as np

from cheeger.community.bounds.branch_and_cut import VIOLATION, Case, fractionality
from cheeger.community.bounds.separation import WIDTH, fresh, violated_cliques, violated_stars
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices
from cheeger.linalg.programs import LinearProgram, SolverStatus
from cheeger.proofs.modularity_blocks import ModularityBlock, symmetric
from cheeger.proofs.modularity_linear import limits, nudge, nudged_gains, rows_of

_LARGEST_COST = 1e4  # puts the solver's absolute tolerances far below any step
_NEW_PER_VERTEX = 8
_LEAST_PROGRESS = 0.02  # of the excess, for a round of cuts to earn another


class StarProgram:
    """The linear program of a block, with the nudge. Its rows start as `stars`."""

    def __init__(self, block: ModularityBlock, stars: Indices, run: Run) -> None:
        self.block, self.run = block, run
        self.gains, self.anchored = nudged_gains(block, nudge(block))
        self.scale = _LARGEST_COST / max(np.abs(self.gains).max(), 1e-290)
        self.program = LinearProgram(-self.scale * self.gains, 0, 1)
        self.limit = block.limit if block.limit < block.size else 0
        self.stars = np.empty((0, max(WIDTH, self.limit + 2)), np.int32)
        self.closed = max(0.999 * block.step, nudge(block) * len(self.gains))
        self._add(stars)

    def _add(self, stars: Indices) -> None:
        stars = self._widened(stars)
        self.stars = np.vstack([self.stars, stars])
        self.program.add_rows(rows_of(stars, self.block.size), upper=limits(stars, self.limit))

    def tighten(self, case: Case, report: Callable[[], None]) -> Floats | None:
        """Lower the excess of `case` by rounds of cuts. Return the last x, unless it is settled."""
        self.program.set_bounds(list(case.fixed), *[list(case.fixed.values())] * 2)
        previous, x = np.inf, None
        report()
        while not self.run.expired:
            x, duals, _, status = self.program.solve(self.run)
            excess = -self.program.bound(duals) / self.scale - self.anchored
            if excess < case.excess:
                used = duals < 0
                case.excess, case.stars = excess, self.stars[used]
                case.weights = -duals[used] / self.scale
            if case.excess < self.closed or status is not SolverStatus.OPTIMAL:
                x = None
                break
            stalled = excess > (1 - _LEAST_PROGRESS) * previous
            if (stalled and fractionality(x).max() > VIOLATION) or not len(
                new := self._violated(x)
            ):
                break
            if not stalled:
                slack = self.program.row_upper - np.asarray(self.program.matrix @ x) > 0.1
                self.program.remove_rows(slack)
                self.stars = self.stars[~slack]
            self._add(new)
            previous = excess
        self.program.set_bounds(list(case.fixed), 0, 1)
        return x

    def _violated(self, x: Floats) -> Indices:
        n = self.block.size
        matrix, everyone = symmetric(x, n), np.ones((n, n), np.bool_)
        stars, violations = violated_stars(matrix, everyone, VIOLATION, WIDTH - 1, self.run)
        stars = self._widened(stars)
        if self.limit:
            cliques, by = violated_cliques(matrix, self.limit, VIOLATION)
            stars, violations = np.vstack([stars, cliques]), np.append(violations, by)
        return fresh(stars, violations, self.stars, _NEW_PER_VERTEX * n)

    def _widened(self, stars: Indices) -> Indices:
        missing = self.stars.shape[1] - stars.shape[1]
        return np.pad(stars, ((0, 0), (0, missing)), constant_values=-1)
