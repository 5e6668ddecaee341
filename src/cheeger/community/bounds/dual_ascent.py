"""The linear relaxation by a first-order method, for blocks too large for the simplex method.

It is the proximal method of multipliers, with one multiplier improved at a time. Inequalities join
when violated, and leave when their multiplier is zero.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import vstack

from cheeger.community.bounds.separation import WIDTH, fresh, violated_stars
from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats
from cheeger.proofs.modularity_blocks import ModularityBlock, symmetric
from cheeger.proofs.modularity_linear import LinearProof, Multipliers, rows_of

_MOST_ROUNDS = 400
_MOVES = 8  # of the centre, in a round
_SWEEPS = 2  # before each move
_MOST_NEW = 500_000  # inequalities in a round
_ROUNDS_PER_LEAF = 25  # small stars converge faster, and large ones end lower
_MOST_ENTRIES = 20_000_000
_PATIENCE, _LEAST_PROGRESS = 10, 0.01  # stop when so many rounds close so little of the gap
_FIRST_REACH, _GROWTH, _GROWING_ROUNDS = 0.05, 1.05, 100


class _ProximalPoint(NamedTuple):
    """x before it is held to [0, 1]: the centre, plus `reach` times the gains left over."""

    unclipped: Floats
    reach: Floats


def ascend(block: ModularityBlock, run: Run, report: Callable[[], None]) -> LinearProof:
    """Return the best multipliers reached, and call `report` after each round."""
    n, gains, centre = block.size, block.coefficients(), block.together()
    anchored, eligible = gains @ centre, symmetric(gains, n) > 0
    reach = _FIRST_REACH / (np.abs(gains) + np.abs(gains).mean() + 1e-290)
    point = _ProximalPoint(centre + reach * gains, reach)
    stars, weights = np.empty((0, WIDTH), np.int32), np.empty(0)
    rows, best, history = rows_of(stars, n), (stars, weights), [np.inf]
    while len(history) <= _MOST_ROUNDS and not (_settled(history, block) or run.expired):
        if rows.nnz < _MOST_ENTRIES:
            x = symmetric(point.unclipped.clip(0, 1), n)
            leaves = min(WIDTH - 1, 3 + len(history) // _ROUNDS_PER_LEAF)
            found = violated_stars(x, eligible, 0.01, leaves, run)
            if run.expired:
                break
            new = fresh(*found, stars, _MOST_NEW)
            stars, weights = np.vstack([stars, new]), np.append(weights, np.zeros(len(new)))
            rows = vstack([rows, rows_of(new, n)], format="csr")
        packed = Csr(rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data)
        for _ in range(_MOVES):
            if not run.expired:
                for _ in range(_SWEEPS):
                    _sweep(packed, weights, point)
                _move_centre(centre, point)
        if run.expired:
            break
        left = gains - rows.T @ weights
        kept = np.flatnonzero(weights)
        stars, weights, rows = stars[kept], weights[kept], rows[kept]
        excess = weights.sum() + left[left > 0].sum() - anchored
        if excess < history[-1]:
            best = stars, weights.copy()
        history.append(min(excess, history[-1]))
        report()
        reach *= _GROWTH if len(history) < _GROWING_ROUNDS else 1
        point = _ProximalPoint(centre + reach * left, reach)
    everyone = Multipliers(np.arange(len(best[0]), dtype=np.int32), best[1])
    return LinearProof(best[0], np.array([-1]), (everyone,))


def _settled(history: list[float], block: ModularityBlock) -> bool:
    stalled = len(history) > _PATIENCE and history[-1] > (1 - _LEAST_PROGRESS) * history[-_PATIENCE]
    return stalled or history[-1] < max(block.step / 2, block.rounding)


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
