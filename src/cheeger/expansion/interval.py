"""The best cut and the best bound so far: what all the methods read and improve."""

from fractions import Fraction

from cheeger.core.result import Guarantee
from cheeger.core.rounding import round_down, round_up
from cheeger.core.run import Run
from cheeger.core.types import Mask
from cheeger.proofs.expansion import Problem
from cheeger.proofs.lower_bound import LowerBound

TOLERANCE = Fraction(1, 10**9)
"""With real weights, bounds that agree to this, relatively, have met."""


def goal_below(problem: Problem, value: Fraction) -> Fraction:
    """Return the lower bound that shows a cut of this value to be the best."""
    return value if problem.integral else value * (1 - TOLERANCE / 2)


class Interval:
    """An enclosure of a constant that only checked evidence can narrow.

    Attributes
    ----------
    side, upper
        The best set found, and its exact value.
    certificate, lower
        The best certificate found, and what its check returned.
    threshold
        The value that the user asks about, or None if the constant itself is wanted.
    """

    def __init__(
        self, problem: Problem, side: Mask, run: Run, threshold: Fraction | None = None
    ) -> None:
        self.problem, self.run, self.threshold = problem, run, threshold
        self.side = problem.lighter_side(side)
        upper = problem.value(self.side)
        assert upper is not None
        self.upper: Fraction = upper
        self.certificate: LowerBound | None = None
        self.lower = Fraction(0)

    @property
    def goal(self) -> Fraction:
        """The lower bound that would end the search."""
        return goal_below(self.problem, self.upper) if self.threshold is None else self.threshold

    @property
    def guarantee(self) -> Guarantee:
        """How far `lower` can be trusted."""
        return Guarantee.PROVED if self.certificate is None else self.certificate.guarantee

    @property
    def settled(self) -> bool:
        """Whether the goal is proved, or refuted by a cut."""
        return self.upper < self.goal or (
            self.lower >= self.goal and self.guarantee is Guarantee.PROVED
        )

    @property
    def finished(self) -> bool:
        """Whether the interval is settled, or time is up."""
        return self.settled or self.run.expired

    def offer_cut(self, side: Mask) -> bool:
        """Keep the lighter side of a cut if it is the best so far, and say whether it was."""
        side = self.problem.lighter_side(side)
        value = self.problem.value(side)
        if value is None or value >= self.upper:
            return False
        self.side, self.upper = side, value
        self.report("found a weaker cut")
        return True

    def offer_certificate(self, certificate: LowerBound, checked: Fraction | None = None) -> bool:
        """Check a certificate, keep it if its bound is the best so far, and say whether it was.

        `checked` is the outcome of this certificate's check, for a caller that has just run it.
        """
        bound = self.problem.sharpen(
            certificate.check(self.problem) if checked is None else checked
        )
        proved = certificate.guarantee is Guarantee.PROVED
        settles = proved and bound >= self.goal and not self.settled
        if self.certificate is not None and bound <= self.lower and not settles:
            return False
        self.certificate, self.lower = certificate, bound
        self.report(certificate.argument)
        return True

    def report(self, stage: str) -> None:
        """Show the interval to the user's listener."""
        if self.run.watched:
            self.run.report(stage, round_down(self.lower), round_up(self.upper))
