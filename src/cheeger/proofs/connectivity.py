"""The bound that needs no search: in a connected graph, every cut has an edge."""

from dataclasses import dataclass
from fractions import Fraction

from cheeger.proofs.expansion import Problem
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.measures import Measure


@dataclass(frozen=True)
class Connectivity(LowerBound):
    """A cut costs at least the lightest edge, and its lighter side has at most half the mass."""

    kind = "connectivity"
    measures = tuple(Measure)

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        return "connectivity"

    def _bound(self, problem: Problem, /) -> Fraction:
        """Return the lightest edge over half the mass."""
        graph = problem.graph
        weights = graph.csr.weights if graph.big is None else graph.big.edges
        lightest = 1 if problem.by_vertex else weights.min()
        return 2 * Fraction(lightest) / problem.total_mass
