"""Narrowing the interval of a large mesh whose neighbours are numbered far apart."""

from collections.abc import Callable

from cheeger.core.adjacency import inverse_of
from cheeger.core.checks import CheckGraph
from cheeger.expansion.interval import Interval
from cheeger.linalg.locality import edge_spans, local_order
from cheeger.proofs.renumbering import Renumbered, renumbering

_WORTHWHILE = 8  # times shorter edges: a mesh gains far more, and an expander nothing


def narrow_renumbered(interval: Interval, narrow: Callable[[Interval], None]) -> bool:
    """Narrow the same problem in a more local order, if there is one. Say whether there was."""
    problem = interval.problem
    if isinstance(problem.graph, CheckGraph) or (order := local_order(problem.csr)) is None:
        return False
    place = inverse_of(order)
    if _WORTHWHILE * edge_spans(problem.csr, place).mean() > edge_spans(problem.csr).mean():
        return False
    local = renumbering(problem, order)
    inner = Interval(local, interval.side[order], interval.run, interval.threshold)
    narrow(inner)
    interval.offer_cut(inner.side[place])
    if inner.proof:
        certificate = Renumbered(order, inner.proof[0])
        interval.offer_bound(certificate, certificate.from_inner(problem, inner.proof[1]))
    return True
