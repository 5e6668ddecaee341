"""The bounds that exhaustive searches prove. They have no short form, so a check searches too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from cheeger.core.checks import hyperedges_of, is_symmetric
from cheeger.core.run import Run
from cheeger.core.types import Mask
from cheeger.proofs.bound import Bound
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.measures import Measure
from cheeger.proofs.symmetry import Permutations

MAX_VERTICES = 2000
"""A search keeps tables with a row and a column for each vertex, so it takes no more."""
MAX_EIGENSPACE_VERTICES = 256


@dataclass(frozen=True)
class Exhaustive(LowerBound):
    """The claim that a search through all sets finds none below `bound`.

    The rest bears only on the speed. The check visits one of the sets that `symmetries` map to one
    another. Without those, given an `order` of the vertices, it searches that from both ends.
    """

    kind, argument = "exhaustive", "exhaustive search"
    measures, needs_connection, takes_hyperedges = tuple(Measure), False, True
    takes_failures = True

    bound: Fraction
    order: tuple[int, ...] = ()
    symmetries: Permutations = ()

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        advice = isinstance(self, NearEigenspace), self.order, self.symmetries
        holds = self.bound > 0 and confirms(problem, {None: self.bound}, run, *advice)
        return self.bound if holds else Fraction(0)


@dataclass(frozen=True)
class NearEigenspace(Exhaustive):
    """The same claim, from the search that visits only the cuts near the second eigenspace."""

    kind, argument = "eigenspace", "exhaustive search near the second eigenspace"


def on_trust(claim: Exhaustive, problem: ExpansionProblem) -> Bound:
    """Return the bound of a claim that a tuned search has just established, without checking it.

    This is the one exception to the rule that a bound is what a check returns: the check is a
    second search, which costs more than the first. Call it only for a search that has run to its
    end in this process, on this problem; never for a claim that was stored or passed in.
    A profile's claim, and so its bound, is about the sets of one size.
    """
    return claim.as_bound(problem, claim.bound)


def confirms(
    problem: ExpansionProblem,
    claims: Mapping[int | None, Fraction],
    run: Run,
    near_eigenspace: bool = False,
    order: Sequence[int] = (),
    symmetries: Permutations = (),
) -> bool:
    """Say whether no set is below the positive ratio that is claimed for its size, in `counts`.

    A set's ratio is its cost over the lesser of its mass and that of the rest. The key None stands
    for every number, and must be the only one. The last three arguments bear only on the speed.
    """
    from cheeger.proofs.search import fincke_pohst, integers, neighbours, russian_doll
    from cheeger.proofs.search.leaders import Leaders

    leaders = partial(Leaders, problem, symmetries) if symmetries else None
    if not claims or not (problem.graph.n_edges or hyperedges_of(problem.graph)):
        return not claims
    n, massless = len(problem.counted), np.count_nonzero(problem.counted & (problem.masses == 0))
    if n > MAX_VERTICES or any((size or 1) <= massless for size in claims):
        return False  # isolated vertices have no volume, and split off at a ratio of 0
    if problem.by_vertex:
        searches = (neighbours.search(problem, claims[size], size, leaders) for size in claims)
        return not any(search.finds(run) for search in searches)
    graph = integers.IntegerGraph(problem, max(claims.values()), by_count=None not in claims)
    alike = graph.symmetric and (graph.steps == 1).all() and n <= MAX_EIGENSPACE_VERTICES
    alike &= near_eigenspace and not (graph.hyperedges or problem.failures)
    two_ways = (
        sorted(order) == list(range(n)) and not leaders
    )  # each way may skip the other's leader
    ways = [np.array(order), np.array(order[::-1])] if two_ways else [None]
    dolls = [russian_doll.RussianDoll(graph, way) for way in ways]
    for size, ratio in claims.items():
        credits, limits = graph.restate(ratio, size)
        below = partial(_is_below, problem, ratio)
        near = alike and fincke_pohst.search(graph.weights, limits, below, leaders)
        finds = (doll.finds(credits, limits, below, run, leaders) for doll in dolls)
        if near.finds(run) if near else any(finds):
            return False
    return True


def _is_below(problem: ExpansionProblem, ratio: Fraction, side: Mask) -> bool:
    if problem.failures:
        return (value := problem.value(problem.lighter_side(side))) is not None and value < ratio
    mass = problem.mass(side)
    if 2 * mass > problem.total_mass and not is_symmetric(problem.graph):
        return False
    light, least = min(mass, problem.total_mass - mass), problem.least_mass
    return light >= least and problem.cost(side) < ratio * (least or light)
