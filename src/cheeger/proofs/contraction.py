"""Shrinking a graph by a routing: a weak cut has little to spare, so it cuts no roomy edge."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core import adjacency
from cheeger.core.assemble import assemble
from cheeger.core.rounding import EPSILON, round_up
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.proofs.bound import Bound
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound, Nested
from cheeger.proofs.measures import GivenMasses, Measure
from cheeger.proofs.routing import Routing, edge_shares
from cheeger.proofs.sizes import for_exact_graph

MAX_GROUPS = 2000
"""The most vertices that may be left: unless masses are whole, each one's is added up apart."""


@dataclass(frozen=True, eq=False)
class Contracted(Nested):
    """A certificate for what is left on contracting the edges that no cut below `bound` has.

    A routing that proves b takes b · mass across a cut. If the cut's weight c is below
    `bound` · mass, its edges have less than c (1 − b / `bound`) to spare in all.
    """

    kind = "contracted"

    routing: Routing
    bound: Fraction
    inner: LowerBound

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        first = "contracting the edges that a routing leaves room on, and then "
        return first + self.inner.argument.removeprefix(first)

    def from_inner(self, problem: ExpansionProblem, left: ExpansionProblem, inner: Bound) -> Bound:
        """Return what `check` does, given what that of `inner` returns on the `quotient`."""
        shown = Fraction(inner.value)
        if problem.least_mass:  # the value of a bisection is its cut over this
            shown *= left.least_mass / problem.least_mass
        if problem.graph.denominator is None:  # parallel edges were added in floats
            shown *= 1 - problem.graph.n_edges * Fraction(EPSILON)
        return self.as_bound(problem, min(self.bound, shown))

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        group = contraction(problem, self.routing, self.bound, hints, run)
        if group.max() >= MAX_GROUPS:
            return Fraction(0)
        if np.count_nonzero((left := quotient(problem, group)).counted) < 2:
            return self.bound
        return Fraction(self.from_inner(problem, left, self.inner.check(left, hints, run)).value)


def contraction(
    problem: ExpansionProblem, routing: Routing, bound: Fraction, hints: Hints, run: Run
) -> Indices:
    """Number the groups of vertices that no cut below `bound` parts."""
    csr, masses = problem.csr, problem.masses
    loads = routing.loads(csr, masses, run)
    routed = for_exact_graph(problem, loads.bound(csr, masses, problem.least_mass).half)
    if not 0 < routed < bound:
        return np.arange(len(masses), dtype=np.int32)
    heaviest = bound * (problem.least_mass or problem.total_mass / 2)
    if (denominator := problem.graph.denominator) is not None:
        heaviest = Fraction(math.ceil(heaviest * denominator) - 1, denominator)
    shares = edge_shares(csr, loads.carried)[1]
    return joined_by_room(csr, shares, heaviest * (1 - routed / bound))


def joined_by_room(csr: Csr, shares: Floats, most: Fraction) -> Indices:
    """Number the components of the edges that have more than `most` to spare beside `shares`."""
    spare = csr.weights * (1 - shares - 4 * EPSILON)
    roomy = spare > round_up(min(most, Fraction(csr.weights.max())))
    return adjacency.components(adjacency.with_entries(csr, roomy))[1]


def quotient(problem: ExpansionProblem, group: Indices) -> ExpansionProblem:
    """Return the problem in which each group is one vertex, with all of its mass and edges."""
    graph, count = problem.graph, int(group.max()) + 1
    sources, targets, weights = graph.edge_arrays()
    sources, targets = group[graph.rank[sources]], group[graph.rank[targets]]
    between = sources != targets
    ends = sources[between], targets[between]
    left = assemble(range(count), *ends, weights[between], multigraph=True)
    masses: NDArray[Any] = np.bincount(group, problem.masses)
    if not problem.whole_masses:
        masses = np.array([problem.mass(group == each) for each in range(count)], object)
    given = GivenMasses(masses)
    return replace(problem, graph=left, measure=Measure.EDGE, counted=masses > 0, given=given)
