"""The bound on vertex expansion that follows from one on edge expansion."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.result import Guarantee
from cheeger.proofs.expansion import Problem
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

    def _bound(self, problem: Problem, /) -> Fraction:
        """Return the bound on edges, over the capacity."""
        reweighted, capacity = shared_capacity(problem)
        return reweighted.sharpen(self.edges.check(reweighted)) / capacity


def shared_capacity(problem: Problem) -> tuple[Problem, int]:
    """Return the graph in which each edge has a share of its busier end's capacity, and that."""
    csr = problem.csr
    counts = np.diff(csr.indptr).astype(np.int64)
    capacity = _RESOLUTION * int(counts.max(initial=1))
    weights = capacity // np.maximum(counts[row_of_entries(csr)], counts[csr.indices])
    graph = replace(
        problem.graph,
        csr=csr._replace(weights=weights.astype(np.float64)),
        loops=np.zeros(len(counts)),
        big=None,
    )
    return Problem(graph, Measure.EDGE, problem.counted), capacity
