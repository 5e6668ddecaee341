"""What a job is told about the interval, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from cheeger.core.run import Run
from cheeger.core.types import Mask
from cheeger.expansion.interval import Interval
from cheeger.proofs.expansion import Problem
from cheeger.proofs.lower_bound import LowerBound


class Brief(NamedTuple):
    """The interval when some jobs began. They see no later news, so their timing changes nothing.

    Attributes
    ----------
    side
        The best cut.
    lower, goal
        The bound to beat, and a bound that would end the search.
    """

    problem: Problem
    side: Mask
    lower: float
    goal: float
    run: Run


def brief_from(interval: Interval, run: Run) -> Brief:
    """Return the interval as it stands. The goal has room for rounding where a cut leaves any."""
    goal = min(interval.upper, interval.goal * Fraction(1_000_001, 1_000_000))
    unproved = interval.lower >= interval.goal  # it is only probable, so any proof would beat it
    lower = 0.0 if unproved else float(interval.lower)
    return Brief(interval.problem, interval.side, lower, float(goal), run)


@dataclass
class Findings:
    """Cuts, and certificates with the outcomes of their checks."""

    sides: list[Mask] = field(default_factory=list)
    proofs: list[tuple[LowerBound, Fraction]] = field(default_factory=list)

    def add_checked(self, certificate: LowerBound, brief: Brief) -> None:
        """Check a certificate, unless the user has stopped waiting."""
        if not brief.run.interrupted:
            self.proofs.append((certificate, certificate.check(brief.problem)))

    def offer(self, interval: Interval) -> None:
        """Narrow the interval by all of this."""
        for side in self.sides:
            interval.offer_cut(side)
        for certificate, checked in self.proofs:
            interval.offer_certificate(certificate, checked)


Job: TypeAlias = Callable[[Brief], Findings]
