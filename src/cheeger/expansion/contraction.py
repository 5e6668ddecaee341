"""Closing the last gap above a routing, on the smaller graph that its spare capacity leaves."""

from collections.abc import Callable, Iterator

import numpy as np

from cheeger.core.checks import hyperedges_of
from cheeger.core.types import Indices
from cheeger.expansion.approximation.routing import Router
from cheeger.expansion.approximation.routing_search import FIRST_PASSES, tree_work
from cheeger.expansion.interval import TOLERANCE, Interval
from cheeger.linalg.hints import HINTS
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.contraction import MAX_GROUPS, Contracted, contraction, quotient
from cheeger.proofs.routing import Routing

_NEAR = 2  # edges between the bound and the goal: from further, no edge has enough to spare
_FEW_LEFT, _MOST_LEFT = 0.5, 0.8  # of the vertices: worth searching at once, and at all
_EARLY_PASSES = 512  # with fewer, a routing is too rough to judge by
_MOST_WORK = 100_000_000  # in the last doubling of the passes
_PATIENCE = 2  # doublings that shrink the graph by less than a fiftieth


def narrow_contracted(
    interval: Interval, narrow: Callable[[Interval], None], afresh: bool = True
) -> None:
    """If the bound is near the goal and a routing leaves few vertices, search those alone.

    Unless `afresh`, only the routing that gives the bound is tried, which costs one check.
    """
    problem = interval.problem
    gap = (interval.aim - interval.lower) * problem.total_mass / 2
    if problem.by_vertex or problem.least_mass or gap > _NEAR * problem.csr.weights.max(initial=0):
        return
    if hyperedges_of(problem.graph):  # a routing does not see them
        return
    while not interval.finished and (found := _smallest_contraction(interval, afresh)):
        (routing, group), aim = found, interval.aim
        interval.report("searching a contracted graph")
        if np.count_nonzero((left := quotient(problem, group)).counted) < 2:
            interval.offer_certificate(Contracted(routing, aim, Connectivity()))
            return
        goal = aim if problem.denominators else aim * (1 + TOLERANCE / 4)  # room for rounding
        inner = Interval(left, left.best_vertex(), interval.run.share(quiet=True), goal)
        narrow(inner)
        if inner.proof:
            certificate = Contracted(routing, aim, inner.proof[0])
            interval.offer_bound(certificate, certificate.from_inner(problem, left, inner.proof[1]))
        if not interval.offer_cut(inner.side[group]):
            return


def _smallest_contraction(interval: Interval, afresh: bool) -> tuple[Routing, Indices] | None:
    """Try ever finer routings, for as long as they leave fewer vertices."""
    n, best = len(interval.side), None
    least, idle = min(n, MAX_GROUPS / _MOST_LEFT), 0
    for routing in _routings(interval, afresh):
        group = contraction(
            interval.problem, routing, interval.aim, HINTS, interval.run.unlimited()
        )
        count = int(group.max()) + 1
        idle = 0 if 50 * count < 49 * least else idle + 1
        if count < least:
            least, best = count, (routing, group)
        if least <= min(_FEW_LEFT * n, MAX_GROUPS) or idle > _PATIENCE:
            break
    return best if least <= min((_MOST_LEFT if afresh else _FEW_LEFT) * n, MAX_GROUPS) else None


def _routings(interval: Interval, afresh: bool) -> Iterator[Routing]:
    if isinstance(interval.certificate, Routing):
        yield interval.certificate
    if not afresh:
        return
    csr, run, passes = interval.problem.csr, interval.run, FIRST_PASSES
    if interval.problem.graph.components[0] > 1 or _EARLY_PASSES * tree_work(csr) > _MOST_WORK:
        return
    router = Router(csr, interval.problem.masses, run.random(*b"contraction"))
    while passes * tree_work(csr) <= _MOST_WORK and not run.expired:
        with np.errstate(all="ignore"):  # with extreme weights, it only finds nothing
            router.advance(passes, run)
        if passes >= _EARLY_PASSES and router.estimate:
            yield router.certificate
        passes *= 2
