"""The minimum bisection, stated so that every certificate for a constant bounds it too."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.errors import InputError
from cheeger.core.types import Mask
from cheeger.proofs.expansion import ExpansionProblem


@dataclass(frozen=True, eq=False)
class BisectionProblem(ExpansionProblem):
    """Minimise cut(S) / `least_mass` over the sets with `least_mass` <= mass(S) <= total mass / 2.

    That is never below cut(S) / mass(S), so a lower bound on the constant holds for it.
    """

    imbalance: Fraction = Fraction(0)
    moves_are_free = False  # a move may break the balance

    @classmethod
    def of(cls, problem: ExpansionProblem, imbalance: Fraction) -> "BisectionProblem":
        """Ask for a balance on the graph and masses of a problem of edge expansion."""
        if imbalance < 0:
            raise InputError(f"the imbalance must be 0 or more, not {float(imbalance):g}")
        return cls(
            problem.graph, problem.measure, problem.counted, problem.given, imbalance=imbalance
        )

    @cached_property
    def half_mass(self) -> Fraction:
        """Half of the total, which is rounded up if all masses are integers."""
        whole = self.given is None or self.given.denominator == 1
        return Fraction(math.ceil(self.total_mass / 2)) if whole else self.total_mass / 2

    @cached_property
    def least_mass(self) -> Fraction:
        """What the lighter side must have: some mass, and all that the other may not have.

        It is rounded up to a multiple of the masses' greatest common divisor.
        """
        lightest, unit = 1, Fraction(1)
        if self.given is not None:
            multiples, unit = self.given.in_lowest_terms
            lightest = multiples[self.counted].min()
        least = self.total_mass - (1 + self.imbalance) * self.half_mass
        return max(math.ceil(least / unit), lightest) * unit

    def value(self, side: Mask) -> Fraction | None:
        """Return cut / `least_mass`, or None unless the set is the lighter side of a bisection."""
        balanced = self.least_mass <= self.mass(side) <= self.total_mass / 2
        return self.cost(side) / self.least_mass if balanced else None

    def sharpen(self, bound: Fraction) -> Fraction:
        """Raise a lower bound to the next value that a bisection could have."""
        if (denominator := self.graph.denominator) is None or bound <= 0:
            return max(bound, Fraction(0))
        cut = math.ceil(bound * self.least_mass * denominator)
        if self._parity is not None:
            cut += (cut - self._parity) % 2
        return cut / (denominator * self.least_mass)

    @cached_property
    def _parity(self) -> int | None:
        """That of every bisection, if known: a cut has the parity of the degrees on one side."""
        if not self.graph.integral or self.graph.big is not None:
            return None
        degrees = row_sums(self.csr)
        if not (degrees % 2).any():
            return 0
        one_size = self.whole_masses and self.least_mass == self.total_mass // 2
        like_mass = one_size and np.array_equal(degrees % 2, self.masses % 2)
        return int(self.least_mass) % 2 if like_mass else None
