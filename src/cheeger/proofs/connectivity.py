"""The bound that needs no search: in a connected graph, every cut has an edge."""

from dataclasses import dataclass
from fractions import Fraction

from cheeger.core.run import Run
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.measures import Measure


@dataclass(frozen=True)
class Connectivity(LowerBound):
    """A cut costs at least the lightest edge, and its lighter side has at most half the mass."""

    kind = argument = "connectivity"
    measures = tuple(Measure)

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        """Return the lightest edge over half the mass."""
        graph = problem.graph
        weights = graph.csr.weights if graph.big is None else graph.big.edges
        lightest = 1 if problem.by_vertex else weights.min()
        return 2 * Fraction(lightest) / problem.total_mass
