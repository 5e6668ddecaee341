"""What all certificates for a constant have in common."""

import pkgutil
from abc import abstractmethod
from fractions import Fraction
from importlib import import_module
from pathlib import Path

from cheeger.core.result import Certificate, Guarantee
from cheeger.expansion.problem import Problem


class LowerBound(Certificate):
    """Evidence that no cut is weaker than some value."""

    @classmethod
    def import_members(cls) -> None:
        """Import every kind of certificate, since a stored result may hold any."""
        for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
            import_module(f"{__package__}.{module.name}")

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
