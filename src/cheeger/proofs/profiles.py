"""Lower bounds on the sets of each size, from a search, a certificate or the degrees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.errors import InputError
from cheeger.core.rounding import EPSILON, TINY, round_down
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Integers
from cheeger.proofs.bound import Bound
from cheeger.proofs.exhaustive import confirms
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.sizes import BoundBySize, SizeBound

MOST_ENTRIES = 2**23
"""With unequal masses, most sizes need a set of their own: this limits sizes times vertices."""


class Quantity(StrEnum):
    """What to minimise at each size: the weight of the cut, or one of the three ratios."""

    CUT = "cut"
    EDGE = "edge"
    CONDUCTANCE = "conductance"
    VERTEX = "vertex"


@dataclass(frozen=True, eq=False)
class ProfileProblem:
    """A quantity on the sets of each size, up to half. A size adds up the problem's `counts`."""

    problem: ExpansionProblem
    quantity: Quantity

    def __post_init__(self) -> None:
        if self.problem.given is not None and not self.problem.given.whole:
            raise InputError(
                "a profile goes by size, so masses must be whole and add to under 9e15"
            )

    @cached_property
    def unit(self) -> int:
        """The mass that a size of 1 stands for."""
        given = self.problem.given
        return 1 if given is None else int(given.in_lowest_terms[1])

    @cached_property
    def sizes(self) -> Indices:
        """The sizes that a set can have."""
        return np.flatnonzero(last_members(self.problem.counts) >= 0).astype(np.int32)

    @cached_property
    def slack(self) -> float:
        """A relative error that covers any sum of weights: 0 where they add exactly."""
        problem = self.problem
        if problem.by_vertex or (problem.integral and problem.graph.big is None):
            return 0.0
        return (len(problem.csr.indices) + len(problem.counted) + 8) * EPSILON

    def per_ratio(self, size: int) -> int:
        """Return the quantity of a set of this size whose ratio is 1."""
        return size * self.unit if self.quantity is Quantity.CUT else 1

    def search(self, claims: Mapping[int, float], run: Run) -> dict[int, Bound]:
        """Return bounds on the ratio at some sizes, if a search confirms every claimed quantity."""
        ratios = {
            size: self.problem.sharpen(Fraction(claim) / self.per_ratio(size))
            for size, claim in claims.items()
        }
        holds = confirms(self.problem, {s: r for s, r in ratios.items() if r > 0}, run)
        return {size: Bound(ratio) for size, ratio in ratios.items() if holds}

    def bounds(
        self,
        constant: Bound,
        by_size: Sequence[tuple[BoundBySize, SizeBound]],
        searched: Mapping[int, Bound],
    ) -> Floats:
        """Bound the quantity at each size, given bounds on the constant, on cuts and on ratios."""
        bounds = self._without_search(Fraction(constant.value), [bound for _, bound in by_size])
        for size, ratio in searched.items():
            bounds[self.sizes.searchsorted(size)] = round_down(ratio.value * self.per_ratio(size))
        return bounds

    def _without_search(self, constant: Fraction, by_size: list[SizeBound]) -> Floats:
        problem, sizes, slack = self.problem, self.sizes.astype(np.float64), self.slack
        # Twice the weight of a clique of each size, with the heaviest edges.
        inside = sizes * (sizes - 1) * problem.csr.weights.max(initial=0) * (1 + 4 * EPSILON)
        costs, shares = np.zeros(len(sizes)), sizes / problem.counts.sum()
        if (problem.counts == 1).all() and not problem.by_vertex:
            costs = np.sort(row_sums(problem.csr))[: len(sizes)].cumsum() * (1 - 2 * slack) - inside
        for half, extra in [] if problem.by_vertex else by_size:
            costs = np.maximum(costs, (float(half) + float(extra) * (1 - 2 * shares)) * sizes)
        if self.quantity is not Quantity.CONDUCTANCE:
            costs = np.maximum(costs, round_down(constant * self.unit) * sizes)
        costs = np.where(costs < TINY, 0, costs) * (1 - slack - 16 * EPSILON)
        costs, masses = np.ceil(costs) if problem.integral else costs, sizes * self.unit
        if self.quantity is Quantity.CUT:
            return costs
        if self.quantity is Quantity.CONDUCTANCE:
            heaviest = np.sort(problem.masses)[::-1].cumsum()[: len(sizes)]
            masses = np.minimum(heaviest, problem.masses.sum() / 2)
            if problem.counted.all():  # a volume is cut + inside, and c / (c + inside) grows with c
                loops = 2 * np.sort(problem.graph.loops)[::-1].cumsum()[: len(sizes)]
                masses = np.minimum(masses, costs + inside + loops)
            masses = masses * (1 + slack)
        return np.maximum(divided(costs, masses, toward=0.0), round_down(constant))


def last_members(counts: Integers) -> Integers:
    """For each size up to half, return where the first subset of that size ends, or else -1."""
    half = int(counts.sum()) // 2
    if counts.max() == 1:
        return np.append(-1, np.flatnonzero(counts)[:half])
    if half * len(counts) > MOST_ENTRIES:
        raise InputError(
            f"these masses give up to {half:,} sizes, and on this graph a profile can have "
            f"{MOST_ENTRIES // len(counts):,}; round them to a coarser unit"
        )
    last, reached = np.full(half + 1, -1), np.arange(half + 1) == 0
    for place, count in enumerate(counts.tolist()):
        fresh = count + np.flatnonzero(reached[: max(half + 1 - count, 0)] & ~reached[count:])
        last[fresh], reached[fresh] = place, True
    return last


def divided(tops: Floats, bottoms: Floats, toward: float) -> Floats:
    """Divide, and move one float toward a limit unless the quotient is whole. x / 0 is 0."""
    with np.errstate(over="ignore", invalid="ignore"):
        quotients = np.divide(tops, bottoms, out=np.zeros(len(tops)), where=bottoms > 0)
        whole = (quotients % 1 == 0) & (bottoms % 1 == 0) & (quotients * bottoms == tops)
    exact = (whole & (tops < 2**53)) | (tops == 0)
    return np.where(exact, quotients, np.nextafter(quotients, toward))
