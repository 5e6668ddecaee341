"""The order in which cuts and certificates are sought. It goes by work done, never by the clock."""

import itertools
from contextlib import suppress
from functools import partial

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.errors import ConvergenceError
from cheeger.core.run import Run
from cheeger.core.tasks import task_map
from cheeger.cuts.sweep import sweep_cut
from cheeger.cuts.whiskers import best_whisker
from cheeger.expansion.approximation.cores import Core
from cheeger.expansion.approximation.cut_search import CutSearch
from cheeger.expansion.approximation.draining import find_drain
from cheeger.expansion.approximation.rounds import Rounds, Step, can_route
from cheeger.expansion.approximation.routing import Router
from cheeger.expansion.approximation.routing_search import offer_routing
from cheeger.expansion.interval import Interval

_SMALL = 400_000  # entries: up to here, a pass or a flow that proves little costs little
_WORTH_THREADS = 2_000  # entries
_CHECKING_SHARE, _MOST_CHECKING = 0.12, 2.5  # of the time, and seconds: kept for the last check


class Approximation:
    """Narrows the interval of an edge expansion, a conductance or a bisection."""

    def __init__(self, interval: Interval) -> None:
        self._interval = interval
        self._step_seconds = 0.0  # what the first pass took: no later step can be cut shorter

    def start(self) -> None:
        """Find quick cuts and a first positive bound.

        The cuts come even if the time is spent. So does the bound, unless the graph is large.
        """
        interval, run = self._interval, self._interval.run
        steps: list[Step] = [_whisker]
        steps += [_one_pass] if may_start(interval) and can_route(interval.problem) else []
        started = run.elapsed
        _take(interval, steps, run, True)
        self._step_seconds = run.elapsed - started
        if interval.problem.graph.components[0] == 1:
            _take(interval, [_drain_to_vertex], self._working(0))

    def run(self, rounds: int | None = None) -> None:
        """Go on in rounds, each with twice the effort of the last.

        It returns once the interval is settled, `rounds` are done, neither end is still moving, or
        only the time for a last check is left.
        """
        interval = self._interval
        working = self._working(min(_CHECKING_SHARE * interval.run.remaining, _MOST_CHECKING))
        if interval.settled or working.expired:
            return
        plan = Rounds(interval.problem, interval.run)
        _take(interval, [plan.first_core], working)
        _take(interval, plan.opening_steps(interval), working)
        for _ in itertools.count() if rounds is None else range(rounds):
            if interval.settled or plan.exhausted or working.expired:
                return
            _take(interval, plan.next_steps(interval), working)
            _take(interval, [plan.trim], working)

    def _working(self, checking: float) -> Run:
        """Return a run that ends early by `checking` seconds, or by what cannot be cut short."""
        run = self._interval.run
        return run.share(at_most=max(run.remaining - max(checking, self._step_seconds), 0))


def seek_cuts(interval: Interval, random: np.random.Generator) -> None:
    """Look briefly for a cut below the goal, with the cheapest methods first, and prove nothing."""
    search = CutSearch(interval.problem, random)
    bisections: list[Step] = [partial(search.advance, births=count) for count in (2, 5)]
    for step in [_whisker, *bisections]:
        if not interval.finished:
            _attempt(step, interval)


def may_start(interval: Interval) -> bool:
    """Say whether to make a few more passes over the graph. On a small one they are always made."""
    return len(interval.problem.csr.indices) <= _SMALL or not interval.run.expired


def _busiest(interval: Interval) -> int:
    return int(row_sums(interval.problem.csr).argmax())


def _whisker(interval: Interval) -> None:
    problem = interval.problem
    interval.offer_cut(best_whisker(problem.csr, problem.masses, _busiest(interval)))


def _one_pass(interval: Interval) -> None:
    csr, masses = interval.problem.csr, interval.problem.masses
    router = Router(csr, masses, interval.run.random(), interval.problem.least_mass)
    router.start(interval.run)
    interval.offer_cut(sweep_cut(csr, masses, router.remoteness).side)
    offer_routing(interval, router)


def _drain_to_vertex(interval: Interval) -> None:
    floor = interval.to_beat if len(interval.problem.csr.indices) <= _SMALL else interval.wanted / 4
    core = Core(np.array([_busiest(interval)], np.int32), interval.wanted, floor)
    if drain := find_drain(interval, core):
        interval.offer_certificate(drain.certificate)


def _attempt(step: Step, interval: Interval) -> None:
    """Take a step. With extreme weights its floats may overflow, and then it only finds nothing."""
    with np.errstate(all="ignore"), suppress(ConvergenceError, np.linalg.LinAlgError):
        step(interval)


def _take(interval: Interval, steps: list[Step], run: Run, always: bool = False) -> None:
    """Take steps side by side, and their findings in order, until the interval is settled."""
    if interval.settled or (not always and run.expired):
        return
    stage = run.share(quiet=True)
    threaded = len(interval.problem.csr.indices) >= _WORTH_THREADS and len(steps) > 1
    before = interval.fork(stage)

    def take(step: Step) -> Interval:
        fork = before.fork(stage)
        if not interval.settled and (always or not stage.expired):
            _attempt(step, fork)
        return fork

    for fork in task_map(take, steps, run.threads if threaded else 1):
        if not interval.settled:
            interval.merge(fork)
        if interval.settled:
            stage.cancel()
