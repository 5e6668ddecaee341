"""The bound that an exhaustive search proves. It has no short form, so checking searches again."""

from dataclasses import dataclass, replace
from fractions import Fraction

from cheeger.core.rounding import TINY
from cheeger.core.run import Run
from cheeger.expansion.search.edges import EdgeTree
from cheeger.expansion.search.tree import MAX_VERTICES, SearchTree, ThresholdSearch
from cheeger.expansion.search.vertices import VertexTree
from cheeger.proofs.bound import Bound
from cheeger.proofs.expansion import Problem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.measures import Measure

_LIFT = 2.0**64  # takes every subnormal number, exactly, to a normal one


def on_trust(claim: "Exhaustive", problem: Problem) -> Bound:
    """Return the bound of a claim that a tuned search has just established, without checking it.

    This is the one exception to the rule that a bound is what a check returns: the check is a
    second search, which costs more than the first. Call it only for a search that has run to its
    end in this process, on this problem; never for a claim that was stored or passed in.
    """
    return Bound(problem.sharpen(claim.bound))


@dataclass(frozen=True)
class Exhaustive(LowerBound):
    """The claim that a search through all sets finds none below `bound`."""

    kind = "exhaustive"
    measures = tuple(Measure)

    bound: Fraction

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        return "exhaustive search"

    def _bound(self, problem: Problem, hints: Hints, run: Run, /) -> Fraction:
        """Return `bound` if the search, run again, finds no set below it; else 0."""
        searchable = problem.graph.n_vertices <= MAX_VERTICES
        if not searchable or not 0 < self.bound <= (problem.value(problem.best_vertex()) or 0):
            return Fraction(0)
        search = ThresholdSearch(self._tree(problem), self.bound)
        for side in search.run(Run()):
            value = problem.value(problem.lighter_side(side))
            if value is not None and value < self.bound:
                return Fraction(0)
        return self.bound if search.finished else Fraction(0)

    def _tree(self, problem: Problem) -> SearchTree:
        return tree_of(problem, self.bound)


@dataclass(frozen=True)
class NearEigenspace(Exhaustive):
    """The same claim, from the search that visits only the cuts near the second eigenspace."""

    kind = "eigenspace"

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        return "exhaustive search near the second eigenspace"

    def _tree(self, problem: Problem) -> SearchTree:
        from cheeger.expansion.search.fincke_pohst import FinckePohstTree

        suits = FinckePohstTree.suits(problem)
        return FinckePohstTree(problem, self.bound) if suits else super()._tree(problem)


def tree_of(problem: Problem, ceiling: Fraction, by_count: bool = False) -> SearchTree:
    """Return the tree to search for ratios of up to `ceiling`."""
    if problem.by_vertex:
        return VertexTree(problem)
    graph = problem.graph
    if problem.measure is Measure.CONDUCTANCE and (graph.csr.weights < TINY).any():
        # A ratio times a subnormal volume would round coarsely, and conductance ignores scale.
        csr = graph.csr._replace(weights=_LIFT * graph.csr.weights)
        problem = replace(problem, graph=replace(graph, csr=csr, loops=_LIFT * graph.loops))
    return EdgeTree(problem, ceiling, by_count)
