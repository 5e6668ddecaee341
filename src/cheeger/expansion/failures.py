"""Narrowing the constant after failures, by way of the intact graph with capped weights."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias, cast

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.errors import ConvergenceError, OutOfTimeError
from cheeger.core.run import Run
from cheeger.core.types import Mask
from cheeger.cuts.flow import mirror_entries
from cheeger.cuts.moves import improve_by_moves
from cheeger.cuts.multilevel import multilevel_cut
from cheeger.expansion.exact import ExactSearch
from cheeger.expansion.interval import Interval
from cheeger.linalg.hints import HINTS
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.edge_connectivity import least_kept
from cheeger.proofs.exhaustive import MAX_VERTICES
from cheeger.proofs.failures import AfterFailures, FailureProblem
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.routing import Routing
from cheeger.proofs.sizes import BoundBySize, SizeBound

_Offer: TypeAlias = Callable[[LowerBound, SizeBound], None]

_SMALL = 128  # vertices: the exhaustive search goes first
_FAIR_WORK = 20_000_000
_CAPS = 5  # quantiles of the weights to try as caps: more prove more of small sets, each by a flow
_MOST_POLISHES = 4
_LARGE = 0.3  # of the mass


def narrow_after_failures(interval: Interval) -> None:
    """Narrow the interval of a `FailureProblem` until it is settled, or time is up."""
    n = interval.problem.graph.n_vertices
    interval.offer_certificate(Connectivity())
    if interval.settled:
        return
    _polish(interval, _best_vertex(_problem(interval)))
    with suppress(OutOfTimeError):
        offer = _connectivity(interval)
        offer(Connectivity(), SizeBound())
        _choose_cap(interval)
        if n <= _SMALL:
            ExactSearch(interval).run(_FAIR_WORK)
        if not interval.finished:
            _bound_intact(interval, offer, interval.run.share(0.7 if n <= MAX_VERTICES else 1))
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


def _caps(problem: FailureProblem) -> list[float]:
    """Return some of the weights, from the lightest: that only counts a cut's edges."""
    quantiles = np.linspace(0, 1, 1 if problem.by_vertex else _CAPS)
    return np.unique(np.quantile(problem.csr.weights, quantiles, method="lower")).tolist()


def _connectivity(interval: Interval) -> _Offer:
    """Bound what every cut keeps, and return the way to offer that with a bound when intact."""
    problem, kept = _problem(interval), dict[float, Fraction]()
    for cap in _caps(problem):
        if not (kept and interval.finished):
            arguments = problem.csr, problem.counted, problem.failures, cap, interval.run
            kept[cap], side = least_kept(*arguments)
            _polish(interval, side)
    best = max(kept, key=kept.__getitem__)

    def offer(inner: LowerBound, bound: SizeBound) -> None:
        certificate = AfterFailures(_problem(interval).cap, inner, best)
        interval.offer_bound(certificate, certificate.from_parts(problem, kept[best], bound))

    return offer


def _choose_cap(interval: Interval) -> None:
    """Take the cap that keeps most of the weakest large set. Small sets are few and matter less."""
    problem, random, kept = _problem(interval), interval.run.random(), dict[float, float]()
    for cap in {*_caps(problem), problem.with_best_cap(interval.side).cap}:
        if interval.finished:
            return
        csr, masses = problem.csr._replace(weights=problem.csr.weights.clip(0, cap)), problem.masses
        side = multilevel_cut(csr, masses, random, _LARGE * masses.sum(), run=interval.run)
        if side is not None:
            _polish(interval, side)
            cut = csr.weights[side[row_of_entries(csr)] & ~side[csr.indices]].sum()
            kept[cap] = cut - min(problem.failures, len(csr.indices)) * cap
            interval.problem = replace(problem, cap=max(kept, key=kept.__getitem__))


def _bound_intact(interval: Interval, offer: _Offer, run: Run) -> None:
    """Cut and bound the intact graph. A bound that grows toward small sets loses least."""
    from cheeger.expansion.approximation.routing import route_all_pairs
    from cheeger.expansion.approximation.schedule import Approximation
    from cheeger.expansion.approximation.separators import VertexApproximation
    from cheeger.expansion.approximation.spectral import find_spectral

    intact = _problem(interval).relaxation
    csr, masses = intact.csr, intact.masses
    if not intact.by_vertex:
        with np.errstate(all="ignore"), suppress(ConvergenceError, np.linalg.LinAlgError):
            offer(*find_spectral(csr, masses, run.share(0.5)))
    if interval.settled or run.expired:
        return
    inner = Interval(intact, interval.side, run.share(0.7, quiet=True))
    approximation = VertexApproximation(inner) if intact.by_vertex else Approximation(inner)
    approximation.start()
    approximation.run()
    _polish(interval, inner.side)
    if isinstance(found := inner.certificate, Routing):
        offer(found, found.by_size(csr, masses, HINTS, run.unlimited()))
    elif found and not isinstance(found, BoundBySize):  # the spectrum has had its turn
        offer(found, SizeBound(inner.lower))
    if not (intact.by_vertex or interval.settled or run.expired) and (
        routing := route_all_pairs(csr, masses, run.share(0.7))
    ):
        offer(routing, routing.by_size(csr, masses, HINTS, run.unlimited()))
