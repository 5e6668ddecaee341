"""The bound that an exhaustive search proves. It has no short form, so checking searches again."""

from dataclasses import dataclass, replace
from fractions import Fraction

from cheeger.core.run import Run
from cheeger.expansion.search.edges import EdgeTree
from cheeger.expansion.search.subtrees import Workers
from cheeger.expansion.search.tree import MAX_VERTICES, Hunt, Tree
from cheeger.expansion.search.vertices import VertexTree
from cheeger.proofs.expansion import Problem
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.measures import Measure
from cheeger.proofs.sizes import TINY

_LIFT = 2.0**64  # takes every subnormal number, exactly, to a normal one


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

    def _bound(self, problem: Problem, /) -> Fraction:
        """Return `bound` if the search, run again, finds no set below it; else 0."""
        searchable = problem.graph.n_vertices <= MAX_VERTICES
        if not searchable or not 0 < self.bound <= (problem.value(problem.best_vertex()) or 0):
            return Fraction(0)
        hunt = Hunt(self._tree(problem), self.bound)
        for side in hunt.run(Workers(Run())):
            value = problem.value(problem.lighter_side(side))
            if value is not None and value < self.bound:
                return Fraction(0)
        return self.bound if hunt.finished else Fraction(0)

    def _tree(self, problem: Problem) -> Tree:
        return tree_of(problem, self.bound)


@dataclass(frozen=True)
class NearEigenspace(Exhaustive):
    """The same claim, from the search that visits only the cuts near the second eigenspace."""

    kind = "eigenspace"

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        return "exhaustive search near the second eigenspace"

    def _tree(self, problem: Problem) -> Tree:
        from cheeger.expansion.search.sphere import SphereTree

        suits = SphereTree.suits(problem)
        return SphereTree(problem, self.bound) if suits else super()._tree(problem)


def tree_of(problem: Problem, ceiling: Fraction, by_count: bool = False) -> Tree:
    """Return the tree to search for ratios of up to `ceiling`."""
    if problem.by_vertex:
        return VertexTree(problem)
    graph = problem.graph
    if problem.measure is Measure.CONDUCTANCE and (graph.csr.weights < TINY).any():
        # A ratio times a subnormal volume would round coarsely, and conductance ignores scale.
        csr = graph.csr._replace(weights=_LIFT * graph.csr.weights)
        problem = replace(problem, graph=replace(graph, csr=csr, loops=_LIFT * graph.loops))
    return EdgeTree(problem, ceiling, by_count)
