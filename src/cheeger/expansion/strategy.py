"""Which methods a graph gets, and in what order.

Turns are measured in work, not seconds, so a search that ends within its limit always ends the
same way. Each stage imports its methods when it is reached, since small graphs need few.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from cheeger.core.checks import hyperedges_of
from cheeger.core.errors import ConvergenceError, OutOfTimeError
from cheeger.core.types import Mask
from cheeger.expansion.exact import ExactSearch
from cheeger.expansion.interval import Interval
from cheeger.linalg.hints import HINTS
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.exhaustive import MAX_VERTICES as MAX_EXHAUSTIVE
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.null_space import NullSpace, null_space
from cheeger.proofs.semidefinite import MAX_VERTICES as MAX_SEMIDEFINITE

if TYPE_CHECKING:
    from cheeger.expansion.approximation.checks import CheckApproximation
    from cheeger.expansion.approximation.schedule import Approximation
    from cheeger.expansion.approximation.separators import VertexApproximation

    _Approximation: TypeAlias = Approximation | CheckApproximation | VertexApproximation

_SMALL = 128  # vertices: the exhaustive search goes first
_MEDIUM = 400  # vertices: it still has a fair chance, and gets most of the time
_PAST_CACHE = 50_000  # vertices: from here, the order that they come in bears on the speed
_QUICK_SPECTRUM = 20_000  # entries: on a larger graph, routing and the spectrum go side by side
_FIRST_WORK = 200_000  # settles most small graphs, in about the time that a spectrum takes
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
    """Try each method briefly, the cheapest first, and then let those that may close it share."""
    problem, search = interval.problem, ExactSearch(interval)
    n, on_edges = len(problem.counted), not (problem.by_vertex or hyperedges_of(problem.graph))
    if n <= _SMALL:
        search.run(_FIRST_WORK)
        if interval.finished:
            return
    if on_edges and not problem.counted.all() and not interval.run.expired:
        from cheeger.expansion.twins import narrow_merged

        if narrow_merged(interval, partial(narrow, exhaust=exhaust)):
            return
    if on_edges and n >= _PAST_CACHE and not (problem.failures or interval.run.expired):
        from cheeger.expansion.renumbering import narrow_renumbered

        if narrow_renumbered(interval, partial(narrow, exhaust=exhaust)):
            return
    approximation = _approximation_for(interval)
    if n > _SMALL or not on_edges:
        approximation.start()
    if on_edges and (n <= _MEDIUM or len(problem.csr.indices) <= _QUICK_SPECTRUM):
        _try_spectrum(interval)
    if n <= MAX_EXHAUSTIVE:
        search.run(_BRIEF_WORK if exhaust or n <= _SMALL else 1)
    if n <= _SMALL and on_edges and not interval.finished:
        search.run_near_eigenspace(_BRIEF_WORK)
        approximation.start()
    approximation.run((_EARLY_ROUNDS if n <= _MEDIUM else None) if exhaust else 1)
    if exhaust and not interval.finished:
        _exhaust(interval, search, approximation)


def _exhaust(interval: Interval, search: ExactSearch, approximation: _Approximation) -> None:
    """Apply the methods that may go on for long."""
    from cheeger.expansion.contraction import narrow_contracted

    n, turns = len(interval.side), iter(list[int]())
    if n <= MAX_EXHAUSTIVE:
        turns = _take_turns(interval, search, _other_bounds(interval, approximation))
    if n > _SMALL:
        narrow_contracted(interval, narrow, afresh=False)
        next(turns, 0)
        narrow_contracted(interval, narrow)
    for _ in turns:
        pass


def _try_spectrum(interval: Interval) -> None:
    """Offer a Fiedler sweep and the spectral bound. On a small graph they end whatever the time."""
    problem, small = interval.problem, len(interval.side) <= _MEDIUM
    csr, masses = problem.csr, problem.masses
    if interval.finished or problem.graph.components[0] > 1:
        return
    from cheeger.expansion.approximation import spectral
    from cheeger.expansion.approximation.cut_search import sweep

    stage = interval.fork(interval.run.unlimited() if small else interval.run.share(0.8))
    with np.errstate(all="ignore"), suppress(ConvergenceError, np.linalg.LinAlgError):
        if small or spectral.gap_ceiling(csr, masses) > 2 * interval.to_beat:
            values, vectors, _ = spectral.rough_eigenpairs(
                csr, masses, 3 if small else 1, stage.run
            )
            sweep(stage, vectors.T)
            if values[0] > interval.to_beat and not stage.settled:
                spectral.offer_spectral(stage, values[0])
    interval.merge(stage)


def _approximation_for(interval: Interval) -> _Approximation:
    from cheeger.expansion.approximation.checks import CheckApproximation
    from cheeger.expansion.approximation.schedule import Approximation
    from cheeger.expansion.approximation.separators import VertexApproximation

    if hyperedges_of(interval.problem.graph):
        return CheckApproximation(interval)
    return VertexApproximation(interval) if interval.problem.by_vertex else Approximation(interval)


def _other_bounds(interval: Interval, approximation: _Approximation) -> list[Iterator[int]]:
    """Return the methods that raise the lower end step by step, and yield each step's work."""
    from cheeger.expansion.approximation.all_pairs import route_ever_finer
    from cheeger.expansion.approximation.checks import CheckApproximation
    from cheeger.expansion.approximation.separators import VertexApproximation
    from cheeger.expansion.branching import branch_and_bound

    if isinstance(approximation, VertexApproximation):
        return [approximation.routings]
    graph, checks = interval.problem.graph, isinstance(approximation, CheckApproximation)
    if isinstance(approximation, CheckApproximation) and not approximation.edges_may_settle:
        return []
    methods = [route_ever_finer(interval)] if graph.components[0] == 1 and not checks else []
    if graph.n_vertices <= MAX_SEMIDEFINITE:
        methods.append(branch_and_bound(interval))
    return methods


def _take_turns(
    interval: Interval, search: ExactSearch, others: list[Iterator[int]]
) -> Iterator[int]:
    """Go round the methods until the interval is finished, and yield the search's work so far.

    The method that last raised the bound gets more work than the search, and the others ever less.
    """
    credits, leader, spent = dict.fromkeys(others, 0.0), None, 0
    while not interval.finished:
        work = min(max(_BRIEF_WORK, spent // 2), _FAIR_WORK)
        search.run_near_eigenspace(spent + work)
        lower = interval.lower
        search.run(work)
        leader, spent = leader if interval.lower == lower else None, spent + work
        for method in list(credits):
            credits[method] += work * (2 if method is leader else _FAIR_WORK / (_FAIR_WORK + spent))
            while credits[method] > 0 and not interval.finished:
                lower = interval.lower
                credits[method] -= next(method, math.inf)
                leader = method if interval.lower > lower else leader
        yield spent
