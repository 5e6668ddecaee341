"""Which methods a graph gets, and in what order.

Turns are measured in work, not seconds, so a search that ends within its limit always ends the
same way. Each stage imports its methods when it is reached, since small graphs need few.
"""

from contextlib import suppress

import numpy as np

from cheeger.core.checks import hyperedges_of
from cheeger.core.errors import OutOfTimeError
from cheeger.core.types import Mask
from cheeger.expansion.exact import ExactSearch
from cheeger.expansion.interval import Interval
from cheeger.linalg.hints import HINTS
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.exhaustive import MAX_VERTICES as MAX_EXHAUSTIVE
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.null_space import NullSpace, null_space
from cheeger.proofs.semidefinite import MAX_VERTICES as MAX_SEMIDEFINITE
from cheeger.proofs.semidefinite import Semidefinite

_SMALL = 128  # vertices: the exhaustive search goes first
_MEDIUM = 400  # vertices: it still has a fair chance, and gets most of the time
_BRIEF_WORK = 2_000_000
_FAIR_WORK = 20_000_000
_EARLY_ROUNDS = 3


def first_cut(problem: ExpansionProblem) -> Mask:
    """Return a cut to start from: the lightest component if there are several."""
    count, component = problem.graph.components
    if count == 1 or hyperedges_of(problem.graph):
        return problem.best_vertex()
    masses = np.bincount(component, problem.masses)
    if np.count_nonzero(masses) > 1:  # an isolated vertex has no volume, so prefer a real side
        masses[masses == 0] = np.inf
    return component == masses.argmin()


def narrow(interval: Interval, exhaust: bool = True) -> None:
    """Narrow an interval until it is settled, time is up or no method can do more.

    Without `exhaust`, only the methods that end soon are tried.
    """
    if not interval.settled and hyperedges_of(interval.problem.graph):
        _try_null_space(interval)
    if not interval.settled:
        _apply_methods(interval, exhaust)
    if interval.certificate is None or not interval.settled:
        interval.offer_certificate(Connectivity())


def _try_null_space(interval: Interval) -> None:
    """Find a set that meets every row evenly, or else prove that none is light."""
    run, certificate = interval.run.share(0.5, quiet=True), NullSpace()
    if len(interval.side) <= _MEDIUM:  # it takes milliseconds
        run = run.unlimited()
    with suppress(OutOfTimeError):
        if (bound := certificate.check(interval.problem, HINTS, run)).value > 0:
            interval.offer_bound(certificate, bound)
            return
        for side in null_space(interval.problem.graph, run):
            if interval.offer_cut(side) and interval.settled:
                return


def _apply_methods(interval: Interval, exhaust: bool) -> None:
    n, by_vertex = interval.problem.graph.n_vertices, interval.problem.by_vertex
    search = ExactSearch(interval)
    if n <= _SMALL:
        search.run(_FAIR_WORK if exhaust else _BRIEF_WORK)
        if interval.finished:
            return
    from cheeger.expansion.approximation.checks import CheckApproximation
    from cheeger.expansion.approximation.schedule import Approximation
    from cheeger.expansion.approximation.separators import VertexApproximation

    approximation: Approximation | CheckApproximation | VertexApproximation
    if hyperedges_of(interval.problem.graph):
        approximation = CheckApproximation(interval)
    else:
        approximation = VertexApproximation(interval) if by_vertex else Approximation(interval)
    approximation.start()
    if exhaust and n <= _SMALL:
        search.run_near_eigenspace(10 * _FAIR_WORK)
    if _SMALL < n <= MAX_EXHAUSTIVE:
        search.run(_BRIEF_WORK if exhaust else 1)
    rounds = _EARLY_ROUNDS if n <= _MEDIUM else None
    approximation.run(rounds if exhaust else 1)
    if exhaust and n <= MAX_EXHAUSTIVE:
        search.run(_FAIR_WORK)
    if exhaust and n > _SMALL and not interval.finished:
        from cheeger.expansion.contraction import narrow_contracted

        narrow_contracted(interval, narrow)
    if exhaust and n <= MAX_EXHAUSTIVE:
        hopeless = (
            isinstance(approximation, CheckApproximation) and not approximation.edges_may_settle
        )
        if n <= MAX_SEMIDEFINITE and not (by_vertex or hopeless):
            _take_turns_with_relaxation(search, interval)
        search.run()


def _take_turns_with_relaxation(search: ExactSearch, interval: Interval) -> None:
    """Share the work equally at first, and then by which method holds the better bound."""
    if interval.finished:
        return
    from cheeger.expansion.branching import branch_and_bound

    for step, work in enumerate(branch_and_bound(interval)):
        leading = isinstance(interval.certificate, Semidefinite)
        search.run(work // 2 if leading else work * (1 + step // 4))
        if (step + 1).bit_count() == 1:  # each time that the work so far has doubled
            search.run_near_eigenspace(8 * work * (step + 1))
        if interval.finished:
            return
