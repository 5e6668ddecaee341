"""Narrowing an interval on the smaller graph in which interchangeable vertices are merged."""

from collections.abc import Callable

import numpy as np

from cheeger.cuts.symmetry import twin_groups
from cheeger.expansion.interval import TOLERANCE, Interval
from cheeger.proofs.contraction import quotient
from cheeger.proofs.twins import Merged, may_merge

_WORTHWHILE = 0.25  # of the vertices with no mass: merging fewer changes no method's fortunes


def narrow_merged(interval: Interval, narrow: Callable[[Interval], None]) -> bool:
    """Narrow the merged problem, which has the same answer. Say whether that is the end of it."""
    problem, threshold, groups = interval.problem, interval.threshold, twin_groups(interval.problem)
    merged = len(groups) - 1 - groups.max()
    if merged < _WORTHWHILE * np.count_nonzero(~problem.counted) or not may_merge(problem, groups):
        return False
    side = np.zeros(groups.max() + 1, np.bool_)
    side[groups] = interval.side
    if threshold is not None and not problem.denominators:
        threshold *= 1 + TOLERANCE / 4  # room for rounding
    inner = Interval(quotient(problem, groups), side, interval.run, threshold)
    narrow(inner)
    interval.offer_cut(inner.side[groups])
    if inner.proof:
        certificate = Merged(groups, inner.proof[0])
        interval.offer_bound(certificate, certificate.from_inner(problem, inner.proof[1]))
    return interval.settled or threshold is None
