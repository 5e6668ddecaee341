"""Renumbering the vertices changes no cut. It only lets a pass over the edges stay in the cache."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from cheeger.core.checks import CheckGraph
from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.proofs.bound import Bound
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound, Nested
from cheeger.proofs.measures import GivenMasses


@dataclass(frozen=True, eq=False)
class Renumbered(Nested):
    """A certificate for the same graph with vertex ``order[i]`` renamed to i."""

    kind, needs_connection = "renumbered", False

    order: Indices
    inner: LowerBound

    @property
    def argument(self) -> str:
        """That of `inner`."""
        return self.inner.argument

    def from_inner(self, problem: ExpansionProblem, inner: Bound) -> Bound:
        """Return what `check` does, given what that of `inner` returns after `renumbering`."""
        return self.as_bound(problem, Fraction(inner.value))

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        return Fraction(self.inner.check(renumbering(problem, self.order), hints, run).value)


def renumbering(problem: ExpansionProblem, order: Indices) -> ExpansionProblem:
    """Return the same problem with vertex ``order[i]`` renamed to i."""
    every = np.arange(len(problem.counted))
    fits = order.shape == every.shape and np.array_equal(np.sort(order), every)
    if not fits or isinstance(problem.graph, CheckGraph):
        raise InputError("the certificate's order does not list each vertex of a graph once")
    graph, given = problem.graph.renumbered(order), problem.given
    given = given and GivenMasses(given.values[order])
    return replace(problem, graph=graph, counted=problem.counted[order], given=given)
