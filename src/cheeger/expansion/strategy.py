"""Which methods a graph gets, and in what order.

Turns are measured in work, not seconds, so a search that ends within its limit always ends the
same way. Each stage imports its methods when it is reached, since small graphs need few.
"""

import numpy as np

from cheeger.core.types import Mask
from cheeger.expansion.exact import ExactSearch
from cheeger.expansion.interval import Interval
from cheeger.expansion.search.subtrees import Workers
from cheeger.expansion.search.tree import MAX_VERTICES as MAX_EXHAUSTIVE
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.expansion import Problem
from cheeger.proofs.semidefinite import MAX_VERTICES as MAX_SEMIDEFINITE
from cheeger.proofs.vertex_expansion import FromEdges, shared_capacity

_SMALL = 128  # vertices: the exhaustive search goes first
_MEDIUM = 400  # vertices: it still has a fair chance, and gets most of the time
_BRIEF_WORK = 2_000_000
_FAIR_WORK = 20_000_000
_EARLY_ROUNDS = 3


def first_cut(problem: Problem) -> Mask:
    """Return a cut to start from: the lightest component if there are several."""
    count, component = problem.graph.components
    if count == 1:
        return problem.best_vertex()
    masses = np.bincount(component, problem.masses)
    if np.count_nonzero(masses) > 1:  # an isolated vertex has no volume, so prefer a real side
        masses[masses == 0] = np.inf
    return component == masses.argmin()


def close(interval: Interval, seed: int, workers: Workers, exhaust: bool = True) -> None:
    """Narrow an interval until it is settled, time is up or no method can do more.

    Without `exhaust`, only the methods that end soon are tried.
    """
    if not interval.settled:
        _apply_methods(interval, seed, workers, exhaust)
    if interval.certificate is None or not interval.settled:
        interval.offer_certificate(Connectivity())


def _apply_methods(interval: Interval, seed: int, workers: Workers, exhaust: bool) -> None:
    n = interval.problem.graph.n_vertices
    search = ExactSearch(interval, seed, workers)
    if n <= _SMALL:
        search.run(_FAIR_WORK if exhaust else _BRIEF_WORK)
        if interval.finished:
            return
    _use_flows_and_spectra(interval, seed, workers, rounds=0)
    if exhaust and n <= _SMALL:
        search.run_near_eigenspace(10 * _FAIR_WORK)
    if _SMALL < n <= MAX_EXHAUSTIVE:
        search.run(_BRIEF_WORK if exhaust else 1)
    rounds = _EARLY_ROUNDS if n <= _MEDIUM else None
    _use_flows_and_spectra(interval, seed, workers, rounds if exhaust else 1)
    if exhaust and n <= MAX_EXHAUSTIVE:
        search.run(_FAIR_WORK)
        if n <= MAX_SEMIDEFINITE and not interval.problem.by_vertex:
            _take_turns_with_relaxation(search, interval)
        search.run()


def _use_flows_and_spectra(
    interval: Interval, seed: int, workers: Workers, rounds: int | None
) -> None:
    """Apply the methods that scale, for some rounds: 0 for their cheap first pass alone."""
    if interval.settled or (rounds != 0 and interval.finished):
        return
    if interval.problem.by_vertex:
        _bound_vertices_by_edges(interval, seed, workers, rounds)
        return
    from cheeger.expansion.scalable.schedule import first_interval, narrow

    if rounds == 0:
        first_interval(interval, interval.run, seed, workers.threads)
    else:
        narrow(interval, interval.run, seed, workers.threads, rounds)


def _bound_vertices_by_edges(
    interval: Interval, seed: int, workers: Workers, rounds: int | None
) -> None:
    from cheeger.expansion.scalable.schedule import affords_a_step
    from cheeger.expansion.separators import separated_sets

    reweighted, capacity = shared_capacity(interval.problem)
    edges = Interval(reweighted, interval.side, interval.run.share(0.8, quiet=True))
    _use_flows_and_spectra(edges, seed, workers, 0)
    if rounds != 0:
        _use_flows_and_spectra(edges, seed, workers, rounds)
    if edges.certificate is not None:
        interval.offer_certificate(FromEdges(edges.certificate), checked=edges.lower / capacity)
    sides = separated_sets(interval.problem, edges.side)
    while not interval.settled and affords_a_step(interval, interval.run):
        if (side := next(sides, None)) is None:
            break
        interval.offer_cut(side)


def _take_turns_with_relaxation(search: ExactSearch, interval: Interval) -> None:
    """Share the work equally at first, and then by which method holds the better bound."""
    if interval.finished:
        return
    from cheeger.expansion.branching import branch_and_bound

    for step, work in enumerate(branch_and_bound(interval)):
        leading = interval.certificate is not None and interval.certificate.kind == "semidefinite"
        search.run(work // 2 if leading else work * (1 + step // 4))
        if (step + 1).bit_count() == 1:  # each time that the work so far has doubled
            search.run_near_eigenspace(8 * work * (step + 1))
        if interval.finished:
            return
