"""The bound that an exhaustive search proves. It has no short form, so checking searches again."""

from dataclasses import dataclass
from fractions import Fraction

from cheeger.core.budget import Budget
from cheeger.expansion.certificates.base import LowerBound
from cheeger.expansion.problem import Problem
from cheeger.expansion.search.edges import EdgeTree
from cheeger.expansion.search.subtrees import Workers
from cheeger.expansion.search.tree import MAX_VERTICES, Hunt, Tree
from cheeger.expansion.search.vertices import VertexTree


@dataclass(frozen=True)
class Exhaustive(LowerBound):
    """The claim that a search through all sets finds none below `bound`."""

    kind = "exhaustive"

    bound: Fraction

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        return "exhaustive search"

    def check(self, problem: Problem, /) -> Fraction:
        """Return `bound` if the search, run again, finds no set below it; else 0."""
        graph = problem.graph
        searchable = graph.n_vertices <= MAX_VERTICES and graph.components[0] == 1
        if not searchable or not 0 < self.bound <= (problem.value(problem.best_vertex()) or 0):
            return Fraction(0)
        hunt = Hunt(tree_of(problem, self.bound), self.bound)
        for side in hunt.run(Workers(Budget())):
            value = problem.value(problem.lighter_side(side))
            if value is not None and value < self.bound:
                return Fraction(0)
        return self.bound if hunt.finished else Fraction(0)


def tree_of(problem: Problem, ceiling: Fraction, by_count: bool = False) -> Tree:
    """Return the tree to search for ratios of up to `ceiling`."""
    if problem.by_vertex:
        return VertexTree(problem)
    return EdgeTree(problem, ceiling, by_count)
