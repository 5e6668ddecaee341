"""Stating a profile's problem, and measuring every prefix of an order of the vertices."""

from collections.abc import Iterable

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.errors import one_of
from cheeger.core.graph import Graph
from cheeger.core.types import Csr, Floats, Indices, Label
from cheeger.cuts.sweep import prefix_cuts
from cheeger.expansion.questions import Question
from cheeger.io.masses import MassesLike
from cheeger.proofs.measures import Measure
from cheeger.proofs.profiles import ProfileProblem, Quantity, divided


def pose_profile(
    graph: Graph, measure: str, terminals: Iterable[Label] | None, masses: MassesLike = None
) -> ProfileProblem:
    """State the profile that a user asks for."""
    quantity = one_of(Quantity, measure, "measure")
    ratio = Measure.EDGE if quantity is Quantity.CUT else quantity
    return ProfileProblem(Question.of(ratio, terminals, None, masses).pose(graph), quantity)


def measure_prefixes(profile: ProfileProblem, order: Indices) -> tuple[Indices, Floats]:
    """Return the size of each prefix, and its quantity: too high by a few times `slack` at most."""
    problem = profile.problem
    sizes = problem.counts[order].cumsum(dtype=np.int32)
    if problem.by_vertex:
        costs = _neighbours(problem.csr, order)
    else:
        costs = _cuts(problem.csr, order, profile.slack)
    if profile.quantity is Quantity.CUT:
        return sizes, costs
    masses = problem.masses[order]
    rest = np.append(masses[:0:-1].cumsum()[::-1], 0) + np.delete(problem.masses, order).sum()
    lighter = np.minimum(masses.cumsum(), rest) * (1 - profile.slack)
    return sizes, divided(costs, lighter, toward=np.inf)


def _cuts(csr: Csr, order: Indices, slack: float) -> Floats:
    """Return the cut of each prefix, rounded up, however far it is below the heaviest edges.

    A running sum errs by slack² times all the weight. Where that is not negligible beside the cut,
    no heavy edge is cut, so the sum is taken again without those.
    """
    cuts, weights = np.zeros(len(order)), csr.weights
    unsure = np.arange(1, len(order) + 1) < len(csr.indptr) - 1
    while unsure.any() and (total := weights.sum()) > 0:
        sums = prefix_cuts(csr._replace(weights=weights), order)
        cuts[unsure] = sums[unsure] * (1 + slack) + slack**2 * total
        light = min(slack * total, weights.max() / 2)
        unsure &= cuts < light
        cuts[unsure], weights = 0, np.where(weights <= light, weights, 0)
    return cuts


def _neighbours(csr: Csr, order: Indices) -> Floats:
    # A vertex is an outside neighbour from when the first one beside it joins until it joins.
    end = len(order)
    joins = np.full(len(csr.indptr) - 1, end)
    joins[order] = np.arange(end)
    reached = joins.copy()
    np.minimum.at(reached, row_of_entries(csr), joins[csr.indices])
    changes = np.bincount(reached, minlength=end + 1) - np.bincount(joins, minlength=end + 1)
    return changes[:end].cumsum(dtype=np.float64)
