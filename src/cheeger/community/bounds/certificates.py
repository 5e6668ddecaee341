"""Certificates that bound modularity. The proofs are in docs/proofs/communities.md."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cheeger.community.bounds.reduction import Block, Reduction, symmetric
from cheeger.community.bounds.stars import limits, rows_of
from cheeger.community.partitions import Problem
from cheeger.community.search.objective import score
from cheeger.core.errors import InputError
from cheeger.core.result import Certificate, Guarantee
from cheeger.core.rounding import EPSILON
from cheeger.core.types import Floats, Indices, Integers
from cheeger.linalg.bounds import least_eigenvalue_bound, spectral_gap_bound
from cheeger.linalg.programs import checked_dual_bound

LARGEST_DENSE = 4000
"""The most vertices in a block that is handled pair by pair."""


class Excess(NamedTuple):
    """By how much, at most, any partition of a block beats its anchor."""

    amount: float
    guarantee: Guarantee = Guarantee.PROVED


class BlockProof(Certificate):
    """Evidence about one block."""

    @abstractmethod
    def check(self, block: Block, /) -> Excess:
        """Return the excess that this proves."""


@dataclass(frozen=True, eq=False)
class SpectralProof(BlockProof):
    """Every community leaks at least as the normalised Laplacian's second eigenvalue demands."""

    kind = "modularity-spectral"

    gap: float

    def check(self, block: Block, /) -> Excess:
        """Bound the eigenvalue, and take the better of the two extreme spreads of volume."""
        gap, guarantee = spectral_gap_bound(block.level.csr, block.level.volumes, self.gap)
        share, most = block.shares.sum(), min(block.objective.limit or block.size, block.size)
        one_community = block.objective.resolution * share**2
        least_loss = min(one_community, gap * share * (1 - 1 / most) + one_community / most)
        anchor_loss = 1 - score(block.level, block.anchor, block.objective)
        return Excess(float(anchor_loss - least_loss + block.rounding + 4 * EPSILON), guarantee)


@dataclass(frozen=True, eq=False)
class SemidefiniteProof(BlockProof):
    """A matrix Z, nearly positive semidefinite, by its diagonal and its upper triangle."""

    kind = "modularity-semidefinite"

    diagonal: Floats
    pairs: Floats

    def check(self, block: Block, /) -> Excess:
        """Add ⟨Z, X − J/k⟩, which is not negative, and then take every pair that gains."""
        n = block.size
        if self.diagonal.shape != (n,) or self.pairs.shape != (n * (n - 1) // 2,):
            raise InputError("the semidefinite certificate has the wrong size")
        matrix, gains = symmetric(self.pairs, n) + np.diag(self.diagonal), block.coefficients()
        lift, size = max(0.0, -least_eigenvalue_bound(matrix)), np.abs(matrix).sum()
        if not size + lift < 1e100:
            return Excess(math.inf)
        bound = self.diagonal.sum() + n * lift + np.maximum(gains + 2 * self.pairs, 0).sum()
        bound -= (matrix.sum() + n * lift) / (block.objective.limit or math.inf)
        error = 4 * (n * n + 8) * EPSILON * (size + n * lift + np.abs(gains).sum())
        return Excess(float(bound - gains @ block.together() + error + block.rounding))


@dataclass(frozen=True, eq=False)
class Multipliers:
    """Weights for some of a proof's stars, which are given by number."""

    rows: Indices
    weights: Floats


def nudge(block: Block) -> float:
    """Return the bonus for each pair that differs from the anchor, where there is no step to use.

    If no partition beats the anchor by a whole bonus even so, none beats it at all.
    """
    return 0.0 if block.step > 100 * block.rounding else 100 * block.rounding


def nudged_gains(block: Block, bonus: float) -> tuple[Floats, float]:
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

    def check(self, block: Block, /) -> Excess:
        """Return the greatest excess that a leaf allows."""
        stars = self.stars if self.stars.size else np.empty((0, 3), np.int32)
        if block.size > LARGEST_DENSE or stars.ndim != 2 or self.splits.ndim != 1:
            raise InputError("the linear certificate has the wrong size")
        gains, anchored = nudged_gains(block, nudge(block) if self.nudged else 0.0)
        rows = rows_of(stars, block.size)
        if self.splits.max(initial=0) >= max(len(gains), 1):
            raise InputError("a case names a pair that its block lacks")
        # A pair that loses, and is in no inequality or case, is best left apart.
        used = gains > 0
        used[rows.indices] = used[self.splits[self.splits >= 0]] = True
        columns, right = np.flatnonzero(used), limits(stars, block.objective.limit)
        rows, costs, worst = rows[:, columns], -gains[columns], -math.inf
        for case, leaf in self._cases():
            known = (leaf.rows >= 0) & (leaf.rows < len(stars))
            if leaf.rows.shape != leaf.weights.shape or not known.all():
                raise InputError("a leaf names an inequality that the certificate lacks")
            lower, upper = np.zeros(len(columns)), np.ones(len(columns))
            fixed = columns.searchsorted(list(case))
            lower[fixed] = upper[fixed] = list(case.values())
            duals = np.zeros(len(stars))
            duals[leaf.rows] = -leaf.weights
            worst = max(
                worst, -checked_dual_bound(costs, rows, -np.inf, right, lower, upper, duals)
            )
        return Excess(math.nextafter(worst - anchored, math.inf))

    def _cases(self) -> Iterator[tuple[dict[int, int], Multipliers]]:
        """Yield each leaf with the pairs that are fixed on the way to it."""
        pending: list[dict[int, int]] = [{}]
        depths = 1 + np.where(self.splits < 0, -1, 1).cumsum()
        whole = len(depths) and depths[-1] == 0 and (depths[:-1] > 0).all()
        if not whole or len(self.leaves) != np.count_nonzero(self.splits < 0):
            raise InputError("the cases do not cover every partition")
        leaves = iter(self.leaves)
        for pair in self.splits.tolist():
            case = pending.pop()
            if pair < 0:
                yield case, next(leaves)
            else:
                pending += [case | {pair: 1}, case | {pair: 0}]


class Bound(NamedTuple):
    """No partition has a modularity above `upper`."""

    upper: Fraction
    guarantee: Guarantee = Guarantee.PROVED


@dataclass(frozen=True, eq=False)
class ModularityCertificate(Certificate):
    """A partition of the reduced graph, and proofs of how little some blocks can do better."""

    kind = "modularity"

    anchor: Indices
    proofs: tuple[tuple[int, BlockProof], ...]

    def check(self, problem: Problem, /) -> Bound:
        """Return the anchor's modularity plus the excess of every block."""
        if not problem.objective.total:
            return Bound(Fraction(0))
        reduction = Reduction(problem)
        if self.anchor.shape != (reduction.level.size,) or self.anchor.min() < 0:
            raise InputError("the certificate's partition does not fit the graph")
        if not all(0 <= number < reduction.n_blocks for number, _ in self.proofs):
            raise InputError("the certificate names a block that the graph lacks")
        anchor = reduction.within_blocks(self.anchor)
        proved = {b: proof.check(reduction.block(b, anchor)) for b, proof in self.proofs}
        return total_bound(reduction, anchor, reduction.plain_excess(anchor), proved)


def total_bound(
    reduction: Reduction, anchor: Indices, plain: Floats, proved: Mapping[int, Excess]
) -> Bound:
    """Add up the blocks, each with its `plain` excess unless a smaller one is `proved`."""
    excess, guarantee, problem = plain.copy(), Guarantee.PROVED, reduction.problem
    for number, (amount, how) in proved.items():
        if amount < excess[number]:
            excess[number] = amount
            guarantee = guarantee if how is Guarantee.PROVED else how
    amounts = [Fraction(amount) for amount in excess[excess > 0].tolist()]
    if step := reduction.step:
        amounts = [amount // step * step for amount in amounts]
    community = anchor[reduction.group]
    if not any(amounts) or (step and problem.graph.integral):
        return Bound(problem.exact_value(community) + sum(amounts), guarantee)
    terms = problem.level.entries + problem.graph.n_vertices + 8
    rounding = Fraction(8 * EPSILON * terms) * (1 + problem.resolution)
    return Bound(Fraction(problem.value(community)) + rounding + sum(amounts), guarantee)
