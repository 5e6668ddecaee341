"""The linear bound on modularity: weighted sums of inequalities that every partition obeys.

A *star* is a row of vertices, padded with −1: a centre s, or −1 for none, and then leaves T. It
says that Σ x(s, t) − Σ x(t, t′), over the leaves and their pairs, is at most its `limits` entry.
With two leaves it is a triangle inequality. With no centre, it says that among more vertices than
there are communities, some two are together.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Floats, Indices, Integers
from cheeger.proofs.bound import Bound
from cheeger.proofs.definite import LARGEST_DENSE
from cheeger.proofs.duality import checked_dual_bound
from cheeger.proofs.hints import Hints
from cheeger.proofs.modularity_blocks import BlockProof, ModularityBlock, pair_number


def rows_of(stars: Indices, n: int) -> Any:
    """Return the left sides: a sparse matrix, with one column for each pair of `n` vertices."""
    from scipy.sparse import csr_array

    present = stars >= 0
    if (stars >= n).any() or (present[:, 2:] > present[:, 1:-1]).any():
        raise InputError("an inequality names a vertex that its block lacks")
    shapes = 2 * present[:, 1:].sum(axis=1) + present[:, 0]
    sizes = present.sum(axis=1)
    indptr = np.append(0, (sizes * (sizes - 1) // 2).cumsum())
    columns, signs = np.empty(indptr[-1], np.int32), np.empty(indptr[-1])
    for shape in np.flatnonzero(np.bincount(shapes)).tolist():
        rows, skipped = np.flatnonzero(shapes == shape), 1 - shape % 2
        first, second = np.add(np.triu_indices(shape // 2 + shape % 2, 1), skipped)
        ends = stars[rows][:, first], stars[rows][:, second]
        if (ends[0] == ends[1]).any():
            raise InputError("an inequality names a vertex twice")
        places = indptr[rows, None] + np.arange(len(first))
        columns[places], signs[places] = pair_number(*ends, n), np.where(first == 0, 1.0, -1.0)
    return csr_array((signs, columns, indptr.astype(np.int32)), (len(stars), n * (n - 1) // 2))


def limits(stars: Indices, most_communities: int) -> Floats:
    """Return the right sides. `most_communities` is 0 if there may be any number."""
    centres, leaves = (stars[:, 0] >= 0).astype(np.int64), (stars[:, 1:] >= 0).sum(axis=1)
    parts = most_communities or stars.shape[1]
    each, extra = np.divmod(np.abs(leaves - centres), parts)
    return (leaves + centres - parts * each**2 - extra * (2 * each + 1)) / 2


@dataclass(frozen=True, eq=False)
class Multipliers:
    """Weights for some of a proof's stars, which are given by number."""

    rows: Indices
    weights: Floats


def nudge(block: ModularityBlock) -> float:
    """Return the bonus for each pair that differs from the anchor, where there is no step to use.

    If no partition beats the anchor by a whole bonus even so, none beats it at all.
    """
    return 0.0 if block.step > 100 * block.rounding else 100 * block.rounding


def nudged_gains(block: ModularityBlock, bonus: float) -> tuple[Floats, float]:
    """Return the coefficients with a `nudge`, and the value in them that excess is counted from."""
    gains, together = block.coefficients(), block.together()
    if bonus:
        gains += bonus * (1 - 2 * together)
    taken = gains[together > 0]
    rounded = 4 * EPSILON * (np.abs(gains).sum() + bonus * len(gains))
    return gains, math.fsum(taken.tolist()) - float(rounded) - block.rounding + bonus


@dataclass(frozen=True, eq=False)
class LinearProof(BlockProof):
    """A tree of cases, with a weighted sum of star inequalities at each leaf.

    Attributes
    ----------
    splits
        The nodes in preorder: the pair that is apart in the first subtree and together in the
        second, or −1 at a leaf. So the leaves cover every partition.
    nudged
        Whether the inequalities allow for the `nudge`, which only an exact proof needs.
    """

    kind = "modularity-linear"

    stars: Indices
    splits: Integers
    leaves: tuple[Multipliers, ...]
    nudged: bool = False

    def check(self, block: ModularityBlock, hints: Hints, run: Run, /) -> Bound:
        """Return the greatest excess that a leaf allows."""
        stars = self.stars if self.stars.size else np.empty((0, 3), np.int32)
        if block.size > LARGEST_DENSE or stars.ndim != 2 or self.splits.ndim != 1:
            raise InputError("the linear certificate has the wrong size")
        gains, anchored = nudged_gains(block, nudge(block) if self.nudged else 0.0)
        rows = rows_of(stars, block.size)
        if self.splits.max(initial=-1) >= len(gains):
            raise InputError("a case names a pair that its block lacks")
        # A pair that loses, and is in no inequality or case, is best left apart.
        used = gains > 0
        used[rows.indices] = used[self.splits[self.splits >= 0]] = True
        columns, right = np.flatnonzero(used), limits(stars, block.limit)
        rows, costs, worst = rows[:, columns], -gains[columns], -math.inf
        pacer = Pacer(run)
        for case, leaf in zip(self._cases(), self.leaves, strict=True):
            pacer.spend(100 * (len(columns) + len(leaf.rows)))
            known = (leaf.rows >= 0) & (leaf.rows < len(stars))
            if leaf.rows.shape != leaf.weights.shape or not known.all():
                raise InputError("a leaf names an inequality that the certificate lacks")
            lower, upper = np.zeros(len(columns)), np.ones(len(columns))
            fixed = columns.searchsorted(list(case))
            lower[fixed] = upper[fixed] = list(case.values())
            own, limit = rows[leaf.rows], right[leaf.rows]
            least = checked_dual_bound(costs, own, -np.inf, limit, lower, upper, -leaf.weights)
            worst = max(worst, -least)
        return Bound(math.nextafter(worst - anchored, math.inf))

    def _cases(self) -> Iterator[dict[int, int]]:
        """Yield the pairs that are fixed on the way to each leaf."""
        pending: list[dict[int, int]] = [{}]
        depths = 1 + np.where(self.splits < 0, -1, 1).cumsum()
        whole = len(depths) and depths[-1] == 0 and (depths[:-1] > 0).all()
        if not whole or len(self.leaves) != np.count_nonzero(self.splits < 0):
            raise InputError("the cases do not cover every partition")
        for pair in self.splits.tolist():
            case = pending.pop()
            if pair < 0:
                yield case
            else:
                pending += [case | {pair: 1}, case | {pair: 0}]
