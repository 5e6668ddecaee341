"""What all certificates for a constant have in common."""

import pkgutil
from abc import abstractmethod
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from cheeger.core.result import Certificate, Guarantee
from cheeger.proofs.expansion import Problem
from cheeger.proofs.measures import Measure


class LowerBound(Certificate):
    """Evidence that no cut is weaker than some value."""

    measures: ClassVar[tuple[Measure, ...]] = (Measure.EDGE, Measure.CONDUCTANCE)
    """The measures for which the argument holds."""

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

    def check(self, problem: Problem, /) -> Fraction:
        """Return a lower bound on the constant, with rounding error accounted for."""
        # An isolated vertex has no volume, so an argument about masses would overlook it.
        if problem.measure not in self.measures or problem.graph.components[0] > 1:
            return Fraction(0)
        return self._bound(problem)

    @abstractmethod
    def _bound(self, problem: Problem, /) -> Fraction:
        """Do the check, on a connected graph and for one of the `measures`."""
