"""What all certificates for a constant have in common."""

from abc import abstractmethod
from fractions import Fraction

from cheeger.core.result import Certificate, Guarantee
from cheeger.expansion.problem import Problem


class LowerBound(Certificate):
    """Evidence that no cut is weaker than some value."""

    @property
    def guarantee(self) -> Guarantee:
        """How far the outcome of `check` can be trusted."""
        return Guarantee.PROVED

    @property
    @abstractmethod
    def argument(self) -> str:
        """The argument in a few words, to follow "proved by"."""

    @abstractmethod
    def check(self, problem: Problem, /) -> Fraction:
        """Return a lower bound on the constant, with rounding error accounted for."""
