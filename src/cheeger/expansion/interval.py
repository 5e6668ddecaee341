"""The best cut and the best bound so far: what all the methods read and improve."""

from __future__ import annotations

import copy
from fractions import Fraction
from typing import cast

from cheeger.core.result import Guarantee
from cheeger.core.rounding import round_down, round_up
from cheeger.core.run import Run
from cheeger.core.types import Mask
from cheeger.linalg.hints import HINTS
from cheeger.proofs.bound import Bound
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.lower_bound import LowerBound

TOLERANCE = Fraction(1, 10**9)
"""With floats for weights, bounds that agree to this, relatively, have met."""

_ZERO = Fraction(0)
_ROOM = Fraction(1_000_001, 1_000_000)  # more than a check's rounding takes from a bound


def goal_below(problem: ExpansionProblem, value: Fraction) -> Fraction:
    """Return the lower bound that shows a cut of this value to be the best."""
    return value if problem.denominators else value * (1 - TOLERANCE / 2)


class Interval:
    """An enclosure of a constant that only checked evidence can narrow.

    Attributes
    ----------
    side, upper
        The best set found, and its exact value.
    proof
        The best certificate found and what its check returned, or None.
    threshold
        The value that the user asks about, or None if the constant itself is wanted.
    """

    def __init__(
        self, problem: ExpansionProblem, side: Mask, run: Run, threshold: Fraction | None = None
    ) -> None:
        self.problem, self.run, self.threshold = problem, run, threshold
        self.side = problem.lighter_side(side)
        upper = problem.value(self.side)
        assert upper is not None
        self.upper: Fraction = upper
        self.proof: tuple[LowerBound, Bound] | None = None

    @property
    def certificate(self) -> LowerBound | None:
        """The evidence for `lower`."""
        return self.proof[0] if self.proof else None

    @property
    def lower(self) -> Fraction:
        """The best bound."""
        return cast(Fraction, self.proof[1].value) if self.proof else _ZERO

    @property
    def guarantee(self) -> Guarantee:
        """How far `lower` can be trusted."""
        return self.proof[1].guarantee if self.proof else Guarantee.PROVED

    @property
    def goal(self) -> Fraction:
        """The lower bound that would end the search."""
        return goal_below(self.problem, self.upper) if self.threshold is None else self.threshold

    @property
    def aim(self) -> Fraction:
        """The least value from `goal` up that a cut could have. None below it is the same claim."""
        return self.problem.sharpen(self.goal)

    @property
    def wanted(self) -> float:
        """The goal of a search in floating point, with room for rounding where a cut leaves any."""
        return float(min(self.upper, self.goal * _ROOM))

    @property
    def to_beat(self) -> float:
        """What a new bound must pass. Any proof may, if the goal is reached but only probably."""
        return float(self.lower) if self.lower < self.goal else 0.0

    @property
    def settled(self) -> bool:
        """Whether the goal is proved, or refuted by a cut."""
        goal = self.goal
        return self.upper < goal or (self.lower >= goal and self.guarantee is Guarantee.PROVED)

    @property
    def finished(self) -> bool:
        """Whether the interval is settled, or time is up."""
        return self.settled or self.run.expired

    def offer_cut(self, side: Mask) -> bool:
        """Keep the lighter side of a cut if it is the best so far, and say whether it was."""
        side = self.problem.lighter_side(side)
        value = self.problem.value(side)
        return value is not None and self._keep_cut(side, value)

    def offer_certificate(self, certificate: LowerBound) -> bool:
        """Check a certificate, keep it if its bound is the best so far, and say whether it was.

        The check ends whatever the time, since it costs far less than the search that it crowns.
        """
        bound = certificate.check(self.problem, HINTS, self.run.unlimited())
        return self.offer_bound(certificate, bound)

    def offer_bound(self, certificate: LowerBound, bound: Bound) -> bool:
        """Offer a certificate with the bound that `cheeger.proofs` has already given it."""
        proved = bound.guarantee is Guarantee.PROVED
        settles = proved and bound.value >= self.goal and not self.settled
        if self.proof and bound.value <= self.lower and not settles:
            return False
        self.proof = certificate, bound
        self.report(certificate.argument)
        return True

    def fork(self, run: Run) -> Interval:
        """Return a copy for one thread. It hears nothing of the others, whatever their pace."""
        fork = copy.copy(self)
        fork.run = run
        return fork

    def merge(self, other: Interval) -> None:
        """Take whichever ends are better from another interval of the same problem."""
        self._keep_cut(other.side, other.upper)
        if other.proof:
            self.offer_bound(*other.proof)

    def report(self, stage: str) -> None:
        """Show the interval to the user's listener."""
        if self.run.watched:
            unit = self.problem.least_mass or 1  # a bisection is shown by its weight
            self.run.report(stage, round_down(self.lower * unit), round_up(self.upper * unit))

    def _keep_cut(self, side: Mask, value: Fraction) -> bool:
        if value >= self.upper:
            return False
        self.side, self.upper = side, value
        self.report("found a weaker cut")
        return True
