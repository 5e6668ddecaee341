"""What all certificates for a constant have in common."""

from abc import abstractmethod
from fractions import Fraction
from typing import ClassVar

from cheeger.core.checks import hyperedges_of
from cheeger.core.result import Guarantee
from cheeger.core.run import Run
from cheeger.proofs.bound import Bound, Certificate
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.measures import Measure


class LowerBound(Certificate):
    """Evidence that no cut is weaker than some value."""

    measures: ClassVar[tuple[Measure, ...]] = (Measure.EDGE, Measure.CONDUCTANCE)
    """The measures for which the argument holds."""
    needs_connection: ClassVar[bool] = True
    """Whether it says nothing of the bisections of a disconnected graph."""
    takes_hyperedges: ClassVar[bool] = False
    """Whether it counts a check matrix's hyperedges. If not, it bounds the cost of the edges."""
    takes_failures: ClassVar[bool] = False
    """Whether it allows for edges that fail."""

    @classmethod
    def import_members(cls) -> None:
        """Import every kind, since a stored result may hold any."""
        from cheeger.proofs import (  # noqa: F401
            connectivity,
            contraction,
            draining,
            exhaustive,
            failures,
            null_space,
            renumbering,
            routing,
            second_moment,
            semidefinite,
            spectral,
            staged_routing,
            twins,
            vertex_expansion,
        )

    @property
    def guarantee(self) -> Guarantee:
        """How far the outcome of `check` can be trusted."""
        return Guarantee.PROVED

    @property
    @abstractmethod
    def argument(self) -> str:
        """The argument in a few words, to follow "proved by"."""

    def check(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Bound:
        """Return a lower bound on the constant, with rounding error accounted for."""
        # An isolated vertex has no volume, so an argument about masses would overlook it.
        any_graph = problem.least_mass > 0 and not self.needs_connection
        any_graph |= self.takes_hyperedges and hyperedges_of(problem.graph) is not None
        applies = problem.measure in self.measures and (
            any_graph or problem.graph.components[0] == 1
        )
        applies &= self.takes_failures or not problem.failures
        return self.as_bound(problem, self._bound(problem, hints, run) if applies else Fraction(0))

    def as_bound(self, problem: ExpansionProblem, shown: Fraction) -> Bound:
        """State what this certificate has shown. Only code in this package may call it."""
        return Bound(problem.sharpen(shown), self.guarantee)

    @abstractmethod
    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        """Do the check, for one of the `measures`, on a connected graph or on hyperedges."""


class Nested(LowerBound):
    """Evidence that rests on an `inner` certificate for another problem."""

    inner: LowerBound

    @property
    def guarantee(self) -> Guarantee:
        """That of `inner`."""
        return self.inner.guarantee
