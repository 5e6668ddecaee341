"""Closing the last gap above a routing, on the smaller graph that its spare capacity leaves."""

from collections.abc import Callable

import numpy as np

from cheeger.expansion.interval import Interval
from cheeger.linalg.hints import HINTS
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.contraction import MAX_GROUPS, Contracted, contraction, quotient
from cheeger.proofs.routing import Routing

_MOST_LEFT = 0.6  # of the vertices: with more, starting afresh costs more than it saves


def narrow_contracted(interval: Interval, narrow: Callable[[Interval], None]) -> None:
    """If the bound is a routing's, and few vertices matter beside it, go on with those alone."""
    problem, routing = interval.problem, interval.certificate
    if not isinstance(routing, Routing) or problem.least_mass:
        return
    while not interval.finished:
        aim, run = interval.aim, interval.run.share(0.9, quiet=True)
        if (aim - interval.lower) * problem.total_mass / 4 > problem.csr.weights.max():
            return  # no edge has that much to spare
        group = contraction(problem, routing, aim, HINTS, run.unlimited())
        if group.max() >= min(MAX_GROUPS, _MOST_LEFT * len(group)):
            return
        interval.report("searching a contracted graph")
        if np.count_nonzero((left := quotient(problem, group)).counted) < 2:
            interval.offer_certificate(Contracted(routing, aim, Connectivity()))
            return
        inner = Interval(left, left.best_vertex(), run, aim)
        narrow(inner)
        if inner.proof:
            certificate = Contracted(routing, aim, inner.proof[0])
            interval.offer_bound(certificate, certificate.from_inner(problem, left, inner.proof[1]))
        if not interval.offer_cut(inner.side[group]):
            return
