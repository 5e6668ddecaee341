"""Starting from a cut that the user knows, or from an earlier result."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias

from cheeger.core.errors import InputError, OutOfTimeError
from cheeger.core.graph import Graph
from cheeger.core.result import Result
from cheeger.core.types import Label
from cheeger.expansion.interval import Interval
from cheeger.expansion.results import Constant
from cheeger.io.values import vertex_set
from cheeger.linalg.hints import HINTS
from cheeger.proofs.exhaustive import Exhaustive

if TYPE_CHECKING:
    from cheeger.expansion.bisections.result import Bisection

Start: TypeAlias = "Iterable[Label] | Constant | Bisection | None"

_SEARCHING_SHARE = 0.25  # of the time, to confirm a search: the tuned one may well redo it sooner


def take_start(interval: Interval, graph: Graph, start: Start) -> None:
    """Offer a cut, or a result's cut and certificate. Each is measured for the present question."""
    if isinstance(start, Result):
        _take_result(interval, graph, start)
    elif start is not None:
        _take_cut(interval, graph, start)


def _take_cut(interval: Interval, graph: Graph, cut: Iterable[Label]) -> None:
    problem, side = interval.problem, vertex_set(graph, cut, "start")
    if problem.graph is not graph:  # the components with no mass are gone
        side = side[graph.mask(problem.graph.labels)]
    if problem.value(problem.lighter_side(side)) is None:
        needs = "meet the balance" if problem.least_mass else "leave some mass on each side"
        raise InputError(f"the cut to start from must {needs}")
    interval.offer_cut(side)


def _take_result(interval: Interval, graph: Graph, result: Result) -> None:
    from cheeger.expansion.bisections.result import Bisection

    if not isinstance(result, Constant | Bisection):
        raise InputError(
            f"start takes a cut, a constant or a bisection, not a {type(result).__name__}"
        )
    if result.fingerprint != graph.fingerprint:
        raise InputError("the result to start from is about another graph, or other weights")
    _take_cut(interval, graph, result.cut)
    certificate = result.certificate
    run = interval.run.share(_SEARCHING_SHARE if isinstance(certificate, Exhaustive) else 1)
    with suppress(OutOfTimeError):
        try:
            interval.offer_bound(certificate, certificate.check(interval.problem, HINTS, run))
        except (ValueError, LookupError, ArithmeticError) as error:
            raise InputError(
                f"the result to start from is damaged, or answers another question: {error}."
                " Its cut alone may still be given"
            ) from error
