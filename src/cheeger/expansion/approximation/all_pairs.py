"""Ever finer routings between all pairs, which suit a graph whose vertices are all alike."""

from collections.abc import Iterator

import numpy as np

from cheeger.expansion.approximation.routing import Router
from cheeger.expansion.approximation.routing_search import tree_work
from cheeger.expansion.interval import Interval

_MOST_WORK = 100_000_000  # in one stretch
_NEAR = 0.85  # of the bound so far: a routing that starts further down would not catch up
_PATIENCE = 3  # stretches that close less than a twentieth of the gap


def route_ever_finer(interval: Interval) -> Iterator[int]:
    """Offer routings for as long as they gain, and yield the work of each."""
    problem, run = interval.problem, interval.run
    random, sources = run.random(*b"pairs"), np.flatnonzero(problem.masses).astype(np.int32)
    router = Router(problem.csr, problem.masses, random)
    repeats, best, idle = 1.0, 0.0, 0
    while (work := int(repeats) * len(sources) * tree_work(problem.csr)) <= _MOST_WORK:
        roots = random.permuted(np.tile(sources, (int(repeats), 1)), axis=1).ravel()
        with np.errstate(all="ignore"):  # with extreme weights, it only finds nothing
            router.advance_from(roots, run)
        if router.estimate > max(best, _NEAR * interval.to_beat) and not run.interrupted:
            interval.offer_certificate(router.certificate)
        yield work
        idle = 0 if 20 * (router.estimate - best) > interval.wanted - best else idle + 1
        best, repeats = max(best, router.estimate), 1.5 * repeats
        if idle == _PATIENCE or (repeats > 3 and best < _NEAR * interval.to_beat):
            return
