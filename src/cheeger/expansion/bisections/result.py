"""The answer of `bisection`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, evidence
from cheeger.core.rounding import decimal_text, number_text, round_down, round_up
from cheeger.core.run import Run
from cheeger.core.text import listed
from cheeger.core.types import Label, Number
from cheeger.expansion.results import Bracketed
from cheeger.io.masses import Masses, masses_by_vertex
from cheeger.linalg.hints import HINTS
from cheeger.proofs.bisection import BisectionProblem
from cheeger.proofs.expansion import pose
from cheeger.proofs.lower_bound import LowerBound

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Bisection(Bracketed, Certified):
    """The least weight that splits a graph in two halves, between a cut and a certified bound.

    Attributes
    ----------
    lower, upper
        The least weight lies between them. They are fractions where weights are integers or
        fractions, and otherwise floats that are rounded outward.
    cut
        The lighter side of the best bisection found, whose weight is `upper`.
    sizes
        The vertices, terminals or mass of that side, and of the other.
    imbalance, terminals, masses
        What was asked.
    weighted
        Whether any weight other than 1 played a part.
    certificate
        The evidence for `lower`.
    """

    derived = ("exact", "guarantee", "argument")

    lower: Number
    upper: Number
    cut: frozenset[Label]
    sizes: tuple[float, float]
    imbalance: Fraction
    terminals: frozenset[Label] | None
    masses: Masses | None
    weighted: bool
    certificate: LowerBound = evidence()

    def headline(self) -> str:
        """Return the weight or the interval."""
        return f"{self._name()} {self._value()}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        proof = f"; the lower bound is {self.guarantee}, by {self.argument}"
        if self.exact:
            proof = f", proved by {self.argument}" * (self.upper > 0)
        cost = f"edges of total weight {decimal_text(self.upper, digits=7)}"
        if not self.weighted:
            cost = f"{int(self.upper):,} edge{'s' * (self.upper != 1)}"
        light, heavy = (decimal_text(size, digits=9) for size in self.sizes)
        sides = f"masses of {light} and {heavy}"
        if self.masses is None:
            sides = f"{light} and {heavy} {'vertices' if self.terminals is None else 'terminals'}"
        return (
            f"The {self._name()} is {self._value()}{proof}.\n"
            f"The best split{'' if self.exact else ' found'} removes {cost} to leave {sides}. "
            f"One side is {listed(self.cut)}."
        )

    def statement(self) -> str:
        """Return the whole claim in one sentence."""
        subject = f"{'weighted' if self.weighted else 'unweighted'} minimum bisection"
        if self.masses is not None:
            subject += f" of the masses {self.masses}"
        if self.terminals is not None:
            subject += f" of the terminals ({listed(self.terminals)})"
        balance = f"with an imbalance of at most {number_text(self.imbalance)}"
        return f"The {subject}, {balance}, is {self._value()} ({self.guarantee})."

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the interval."""
        from cheeger.views.expansion import draw_interval

        return draw_interval(ax, float(self.upper), float(self.lower), self.headline())

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Measure the cut and its balance again, and check the certificate."""
        posed = pose(graph, "edge", self.terminals, masses_by_vertex(graph, self.masses))
        problem = BisectionProblem.of(posed, self.imbalance)
        if graph.weighted != self.weighted:
            yield Check("weighted", False, f"weights play {'a' if graph.weighted else 'no'} part")
        try:
            side = problem.graph.mask(self.cut)
        except InputError as error:
            yield Check("cut", False, str(error))
            return
        value, mass = problem.value(side), problem.mass(side)
        sizes = float(mass), float(problem.total_mass - mass)
        balanced = value is not None and sizes == self.sizes and side.sum() == len(self.cut)
        yield Check("balance", balanced, "the sides have {:.9g} and {:.9g}".format(*sizes))
        if value is not None:
            bound = Fraction(self.certificate.check(problem, HINTS, run).value)
            lower, upper = stated_ends(problem, bound, value)
            same_type = isinstance(upper, Fraction) == isinstance(self.upper, Fraction)
            yield Check("cut", same_type and upper == self.upper, f"it weighs {number_text(upper)}")
            detail = f"{self.argument} gives {number_text(lower, 'down')}"
            yield Check("lower bound", self.lower <= min(lower, upper), detail)

    def _name(self) -> str:
        name = "weighted " * self.weighted + "minimum bisection"
        name += " of the terminals" * (self.terminals is not None)
        name += " by mass" * (self.masses is not None)
        return name + f" within {decimal_text(100 * self.imbalance)}%" * (self.imbalance > 0)

    def _value(self) -> str:
        if self.exact:
            return number_text(self.upper)
        return f"between {number_text(self.lower, 'down')} and {number_text(self.upper, 'up')}"


def stated_ends(
    problem: BisectionProblem, lower: Fraction, upper: Fraction
) -> tuple[Number, Number]:
    """Return the weights that two of a problem's values stand for, as results state them."""
    lower, upper = lower * problem.least_mass, upper * problem.least_mass
    return (lower, upper) if problem.graph.denominator else (round_down(lower), round_up(upper))
