"""The bound on vertex expansion that follows from one on edge expansion."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.result import Guarantee
from cheeger.core.run import Run
from cheeger.proofs.bound import Bound
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.measures import Measure

_RESOLUTION = 16  # the lightest edge, so that rounding down loses little


@dataclass(frozen=True)
class FromEdges(LowerBound):
    """A certificate for the edge expansion of the graph that `shared_capacity` reweights.

    There the edges at each vertex weigh at most the capacity in all, so a cut of weight c has at
    least c / capacity ends outside the set.
    """

    kind = "from-edges"
    measures = (Measure.VERTEX,)

    edges: LowerBound

    @property
    def guarantee(self) -> Guarantee:
        """That of the bound on edges."""
        return self.edges.guarantee

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        return f"{self.edges.argument} on the edges"

    def from_edges(self, problem: ExpansionProblem, bound: Bound) -> Bound:
        """Return what `check` does, given what that of `edges` returns on the reweighted graph."""
        return self.as_bound(problem, Fraction(bound.value) / _capacity(problem))

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        bound = self.edges.check(shared_capacity(problem), hints, run)
        return Fraction(bound.value) / _capacity(problem)


def shared_capacity(problem: ExpansionProblem) -> ExpansionProblem:
    """Return the problem in which each edge weighs a share of its busier end's capacity."""
    csr = problem.csr
    counts = np.diff(csr.indptr).astype(np.int64)
    weights = _capacity(problem) // np.maximum(counts[row_of_entries(csr)], counts[csr.indices])
    csr = csr._replace(weights=weights.astype(np.float64))
    graph = replace(problem.graph, csr=csr, loops=np.zeros(len(counts)), big=None)
    return replace(problem, graph=graph, measure=Measure.EDGE)


def _capacity(problem: ExpansionProblem) -> int:
    return _RESOLUTION * int(np.diff(problem.csr.indptr).max(initial=1))
