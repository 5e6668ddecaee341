"""Narrowing the constant after failures, by way of the intact graph with capped weights."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import cast

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.errors import OutOfTimeError
from cheeger.core.run import Run
from cheeger.core.types import Mask
from cheeger.cuts.flow import mirror_entries
from cheeger.cuts.moves import improve_by_moves
from cheeger.expansion.exact import ExactSearch
from cheeger.expansion.interval import Interval
from cheeger.linalg.hints import HINTS
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.edge_connectivity import least_kept
from cheeger.proofs.exhaustive import MAX_VERTICES
from cheeger.proofs.failures import AfterFailures, FailureProblem
from cheeger.proofs.lower_bound import LowerBound

_SMALL = 128  # vertices: the exhaustive search goes first
_FAIR_WORK = 20_000_000
_CAPS = 5  # quantiles of the weights to try as caps: more prove more of small sets, each by a flow
_MOST_POLISHES = 4


def narrow_after_failures(interval: Interval) -> None:
    """Narrow the interval of a `FailureProblem` until it is settled, or time is up."""
    n = interval.problem.graph.n_vertices
    interval.offer_certificate(Connectivity())
    if interval.settled:
        return
    _polish(interval, _best_vertex(_problem(interval)))
    with suppress(OutOfTimeError):
        cap = _connectivity_cap(interval)
        _offer(interval, Connectivity(), cap)
        if n <= _SMALL:
            ExactSearch(interval).run(_FAIR_WORK)
        if not interval.finished:
            _bound_intact(interval, cap, interval.run.share(0.5 if n <= MAX_VERTICES else 1))
    if n <= MAX_VERTICES:
        ExactSearch(interval).run()


def _problem(interval: Interval) -> FailureProblem:
    return cast(FailureProblem, interval.problem)


def _best_vertex(problem: FailureProblem) -> Mask:
    """Return the terminal that keeps least, for its mass, without its heaviest edges."""
    csr, rows = problem.csr, row_of_entries(problem.csr)
    weights = np.ones(len(rows)) if problem.by_vertex else csr.weights
    spared = np.arange(len(rows)) - csr.indptr[rows] >= min(problem.failures, len(rows))
    kept = np.bincount(rows, weights[np.lexsort((-weights, rows))] * spared, len(problem.masses))
    terminals = np.flatnonzero(problem.counted)
    with np.errstate(over="ignore"):
        return (
            np.arange(len(kept))
            == terminals[(kept[terminals] / problem.masses[terminals]).argmin()]
        )


def _polish(interval: Interval, side: Mask) -> None:
    """Offer a cut, and improve it by turns: fail its worst edges, then move vertices."""
    problem, mirror = _problem(interval), mirror_entries(interval.problem.csr)
    interval.offer_cut(side)
    for _ in range(_MOST_POLISHES):
        failed, weights = problem.worst_edges(side), problem.csr.weights.copy()
        weights[failed] = weights[mirror[failed]] = 0
        left = problem.csr._replace(weights=weights)
        side = improve_by_moves(left, problem.masses, side, run=interval.run).side
        if not interval.offer_cut(side):
            break
    interval.problem = problem.capped_for(interval.side)


def _connectivity_cap(interval: Interval) -> float:
    """Return the cap that proves most of every cut, and offer the cuts that limit each cap.

    The lightest weight as a cap counts edges, so it finds any cut that can fail whole.
    """
    problem, kept = _problem(interval), dict[float, Fraction]()
    quantiles = np.linspace(0, 1, 1 if problem.by_vertex else _CAPS)
    for cap in np.unique(np.quantile(problem.csr.weights, quantiles, method="lower")).tolist():
        if not (kept and interval.finished):
            arguments = problem.csr, problem.counted, problem.failures, cap, interval.run
            kept[cap], side = least_kept(*arguments)
            _polish(interval, side)
    return max(kept, key=kept.__getitem__)


def _offer(interval: Interval, inner: LowerBound, connectivity_cap: float, cap: float = 1) -> None:
    if not interval.settled:
        certificate = AfterFailures(float(cap), inner, connectivity_cap)
        interval.offer_bound(certificate, certificate.check(interval.problem, HINTS, interval.run))


def _bound_intact(interval: Interval, connectivity_cap: float, run: Run) -> None:
    """Cut and bound the intact graph. A bound that grows toward small sets loses least."""
    from cheeger.expansion.approximation.routing import route_all_pairs
    from cheeger.expansion.approximation.schedule import Approximation, seek_cuts
    from cheeger.expansion.approximation.separators import VertexApproximation
    from cheeger.expansion.approximation.spectral import find_spectral

    for cap in np.unique([_problem(interval).csr.weights.min(), connectivity_cap]).tolist():
        intact = replace(_problem(interval), cap=cap).relaxation
        rough = Interval(intact, intact.best_vertex(), run.share(0.1, quiet=True))
        seek_cuts(rough, run.random())
        _polish(interval, rough.side)
    intact, cap = _problem(interval).relaxation, _problem(interval).cap
    inner = Interval(intact, interval.side, run.share(0.5, quiet=True))
    approximation = VertexApproximation(inner) if intact.by_vertex else Approximation(inner)
    approximation.start()
    approximation.run()
    _polish(interval, inner.side)
    _offer(interval, inner.certificate or Connectivity(), connectivity_cap, cap)
    csr, masses = intact.csr, intact.masses
    if not (intact.by_vertex or interval.settled or run.expired):
        _offer(interval, find_spectral(csr, masses, run.share(0.3))[0], connectivity_cap, cap)
    if not (intact.by_vertex or interval.settled or run.expired):
        routing = route_all_pairs(csr, masses, run.share(0.5))
        _offer(interval, routing or Connectivity(), connectivity_cap, cap)
