"""The linear and semidefinite relaxations, by a first-order method.

It is the proximal method of multipliers, with one multiplier improved at a time. Inequalities join
when violated, and leave when their multiplier is zero. The semidefinite matrix, if there is one,
takes a projected gradient step between sweeps.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import vstack

from cheeger.community.bounds.branch_and_cut import Case
from cheeger.community.bounds.separation import WIDTH, fresh, violated_stars
from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.proofs.modularity_blocks import ModularityBlock, condensed, symmetric
from cheeger.proofs.modularity_linear import rows_of
from cheeger.proofs.modularity_semidefinite import SemidefiniteProof

_MOST_ROUNDS = 400
_MOVES = 8  # of the centre, in a round
_SWEEPS = 2  # before each move
_MOST_NEW = 500_000  # inequalities in a round
_ROUNDS_PER_LEAF = 25  # small stars converge faster, and large ones end lower
_MOST_STARS = 850_000  # at a time, since they are most of the certificate
_PATIENCE, _LEAST_PROGRESS = 15, 0.01  # stop when so many rounds close so little of the gap
_FIRST_REACH, _GROWTH, _GROWING_ROUNDS = 0.05, 1.05, 100
# Every so many rounds, if it takes no more work than this, any vertex may be a leaf of a star.
_WIDE_EVERY, _WIDE_WORK = 5, 1e8
_VIOLATION, _WIDE_VIOLATION = 0.01, 0.002


class _ProximalPoint(NamedTuple):
    """x before it is held to [0, 1]: the centre, plus `reach` times the gains left over."""

    unclipped: Floats
    reach: Floats


class Ascent:
    """The linear relaxation of a block. Its steps lengthen from round to round, across cases."""

    def __init__(self, block: ModularityBlock) -> None:
        self.block, self.gains, self.rounds = block, block.coefficients(), 0
        self.anchored, self.gaining = (
            self.gains @ block.together(),
            symmetric(self.gains, block.size) > 0,
        )
        self.reach = _FIRST_REACH / (np.abs(self.gains) + np.abs(self.gains).mean() + 1e-290)

    def tighten(self, case: Case, run: Run, report: Callable[[], None]) -> Floats | None:
        """Lower the excess of `case`. Return the last x, unless the case is settled."""
        block, stars, weights = self.block, case.stars, case.weights.copy()
        case.x = centre = block.together() if case.x is None else case.x.copy()
        fixed, sides = list(case.fixed), np.array(list(case.fixed.values()))
        rows, history = rows_of(stars, block.size), list[float]()
        while True:
            constant, left = self._offset()
            left = left - rows.T @ weights
            held = left[fixed] @ sides - np.maximum(left[fixed], 0).sum()
            excess = constant + weights.sum() + left[left > 0].sum() + held - self.anchored
            if excess < case.excess:
                self._keep(case, excess, stars, weights)
            history.append(min([excess, *history[-1:]]))
            if case.excess < max(0.99 * block.step, block.rounding):
                return None
            if self._stalled(history, float(self.gains @ centre - self.anchored)) or run.expired:
                return centre
            report()
            self.rounds += 1
            self.reach *= _GROWTH if self.rounds < _GROWING_ROUNDS else 1
            point = _ProximalPoint(centre + self.reach * left, self.reach)
            point.unclipped[fixed] = np.where(sides, np.inf, -np.inf)
            if len(stars) < _MOST_STARS and len(new := self._violated(point, stars, run)):
                stars, weights = np.vstack([stars, new]), np.append(weights, np.zeros(len(new)))
                rows = vstack([rows, rows_of(new, block.size)], format="csr")
            packed = Csr(rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data)
            for _ in range(_MOVES):
                if not run.expired:
                    self._move(packed, weights, centre, point)
            if run.expired:
                return centre
            kept = np.flatnonzero(weights)
            stars, weights, rows = stars[kept], weights[kept], rows[kept]

    def _offset(self) -> tuple[float, Floats]:
        """Return the constant and the gains to which the stars are added."""
        return 0.0, self.gains

    def _keep(self, case: Case, excess: float, stars: Indices, weights: Floats) -> None:
        case.excess, case.stars, case.weights = excess, stars, weights.copy()

    def _move(self, rows: Csr, weights: Floats, centre: Floats, point: _ProximalPoint) -> None:
        for _ in range(_SWEEPS):
            _sweep(rows, weights, point)
        _move_centre(centre, point)

    def _violated(self, point: _ProximalPoint, known: Indices, run: Run) -> Indices:
        x = symmetric(point.unclipped.clip(0, 1), self.block.size)
        leaves = min(WIDTH - 1, 3 + self.rounds // _ROUNDS_PER_LEAF)
        due = self.rounds >= _ROUNDS_PER_LEAF and self.rounds % _WIDE_EVERY == 0
        wide = due and np.square((x > _WIDE_VIOLATION).sum(axis=1)).sum() < _WIDE_WORK
        least = _WIDE_VIOLATION if wide else _VIOLATION
        most = min(_MOST_NEW, _MOST_STARS - len(known))
        found = violated_stars(x, self.gaining | wide, least, leaves, run)
        return known[:0] if run.expired else fresh(*found, known, most)

    @staticmethod
    def _stalled(history: list[float], reached: float) -> bool:
        """Wait longer while x gains far less than the excess, which is then no limit."""
        patience = _PATIENCE * (1 if reached > history[-1] / 2 else 3)
        slow = len(history) > patience and history[-1] > (1 - _LEAST_PROGRESS) * history[-patience]
        return slow or len(history) > _MOST_ROUNDS


class SemidefiniteAscent(Ascent):
    """Also X − J/k is semidefinite, which adds much where communities are weak."""

    def __init__(self, block: ModularityBlock) -> None:
        super().__init__(block)
        # The reach of a pair must be a product over its ends, for the projection to respect it.
        shares = block.out + block.into
        roots = np.maximum(shares / shares.mean(), 1e-3) ** 0.25
        self.stretch, self.best = np.outer(roots, roots), np.zeros((block.size, block.size))
        self.reach = (
            _FIRST_REACH / (np.abs(self.gains).mean() + 1e-290) / condensed(self.stretch) ** 2
        )
        self.matrix, self.rounds = self.best, _ROUNDS_PER_LEAF
        self.gaining[:] = True

    def proof(self, case: Case) -> SemidefiniteProof:
        """Return the proof of the excess that `tighten` left in `case`."""
        matrix = self.best.diagonal().copy(), condensed(self.best)
        return SemidefiniteProof(*matrix, case.stars, case.weights)

    def _offset(self) -> tuple[float, Floats]:
        constant = self.matrix.trace() - self.matrix.sum() / (self.block.limit or np.inf)
        return constant, self.gains + 2 * condensed(self.matrix)

    def _keep(self, case: Case, excess: float, stars: Indices, weights: Floats) -> None:
        super()._keep(case, excess, stars, weights)
        self.best = self.matrix

    def _move(self, rows: Csr, weights: Floats, centre: Floats, point: _ProximalPoint) -> None:
        n, step = self.block.size, 1 / (2 * self.reach[0] * self.stretch[0, 1] ** 2)
        slope = (
            symmetric(point.unclipped.clip(0, 1), n) + np.eye(n) - 1 / (self.block.limit or np.inf)
        )
        values, vectors = np.linalg.eigh(self.matrix / self.stretch - step * slope * self.stretch)
        factor = vectors[:, values > 0] * np.sqrt(values[values > 0])
        last, self.matrix = self.matrix, factor @ factor.T * self.stretch
        point.unclipped[:] += 2 * self.reach * condensed(self.matrix - last)
        super()._move(rows, weights, centre, point)


@kernel
def _sweep(rows: Csr, weights: Floats, point: _ProximalPoint) -> None:
    """Step each multiplier toward the value at which its inequality is tight, but not below 0."""
    unclipped, reach = point
    for row in range(len(weights)):
        violation, curvature = -1.0, 0.0
        for entry in range(rows.indptr[row], rows.indptr[row + 1]):
            pair = np.uint32(rows.indices[entry])
            violation += rows.weights[entry] * min(max(unclipped[pair], 0.0), 1.0)
            curvature += reach[pair]
        change = max(violation / curvature, -weights[row])
        if change != 0:
            weights[row] += change
            for entry in range(rows.indptr[row], rows.indptr[row + 1]):
                pair = np.uint32(rows.indices[entry])
                unclipped[pair] -= change * rows.weights[entry] * reach[pair]


@kernel
def _move_centre(centre: Floats, point: _ProximalPoint) -> None:
    for pair in range(len(centre)):
        x = min(max(point.unclipped[pair], 0.0), 1.0)
        point.unclipped[pair] += x - centre[pair]
        centre[pair] = x
