"""Trying a plan: proving that it reaches a goal, or finding a cut that it leaves weak."""

from dataclasses import replace
from fractions import Fraction
from itertools import islice

import numpy as np

from cheeger.core.graph import Graph
from cheeger.core.result import Guarantee
from cheeger.core.rounding import round_up
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.expansion.exact import ExactSearch
from cheeger.expansion.interval import Interval
from cheeger.expansion.questions import Question
from cheeger.expansion.results import Constant, conclude, masses_of
from cheeger.expansion.strategy import narrow
from cheeger.expansion.strengthening.plans import MOST_DENSE, with_edges
from cheeger.expansion.strengthening.pool import CutPool
from cheeger.proofs.augmentation import Augmentation
from cheeger.proofs.semidefinite import MAX_VERTICES as MAX_SEMIDEFINITE

SEARCHABLE = 128
"""Past this many vertices an exhaustive search of an expander seldom ends; at half, it does."""

_GLANCE = 200_000  # of exhaustive search, on any plan
_WORK = 500_000  # of exhaustive search, for each unit of effort
_SPECTRAL = 0.8  # of the goal: where λ₂ proves this much, a routing seldom proves more
_EFFORT_OF_A_STEP = 3  # of the semidefinite relaxation


class Trials:
    """Judges plans. The weak cuts that it finds go into the `pool`."""

    def __init__(self, task: Augmentation, run: Run) -> None:
        self.task, self.pool, problem = task, CutPool(task, run.random(*b"pool")), task.problem
        terminals = problem.terminals_in(problem.graph)
        self._question = Question(problem.measure, terminals, masses=masses_of(problem))

    def attempt(self, plan: Indices, goal: Fraction | None, effort: int, run: Run) -> Interval:
        """Narrow a plan's constant around a goal, if there is one. No effort is only a glance."""
        graph = with_edges(self.task.problem.graph, plan, self.task.weight)
        interval = self._interval(graph, goal, run.share(quiet=True))
        _narrow_briefly(interval, effort)
        if goal is None or interval.upper < goal:
            side, part = interval.side, interval.problem.graph  # without components of no mass
            self.pool.add([side if part is graph else graph.mask(part.labels_of(side))], plan)
        return interval

    def conclude(
        self, graph: Graph, goal: Fraction | None, known: Interval | None, run: Run
    ) -> Constant:
        """Enclose the constant of the final graph, making sure of the goal first."""
        interval = self._interval(graph, goal, run)
        if known:
            interval.merge(known)
        if goal is not None:
            narrow(interval)
        reached, proof = goal is not None and proves(interval), interval.proof
        interval.threshold = None
        narrow(interval)
        if reached and interval.guarantee is not Guarantee.PROVED:  # though its bound is higher
            interval.proof = proof
        return conclude(graph, interval)

    def _interval(self, graph: Graph, goal: Fraction | None, run: Run) -> Interval:
        interval = replace(self._question, threshold=goal).interval(graph, run)
        if goal is not None and not interval.problem.denominators:  # the stated bound is a float
            interval.threshold = Fraction(round_up(max(goal, Fraction(0))))
        return interval


def proves(interval: Interval) -> bool:
    """Say whether an interval is proved to reach its threshold."""
    return interval.settled and interval.upper >= interval.goal


def _narrow_briefly(interval: Interval, effort: int) -> None:
    """Apply the methods of `narrow`, cheapest first, each with only so much work."""
    from cheeger.expansion.approximation.schedule import Approximation
    from cheeger.expansion.approximation.separators import VertexApproximation
    from cheeger.expansion.branching import branch_and_bound

    n, by_vertex = interval.problem.graph.n_vertices, interval.problem.by_vertex
    if interval.settled:
        return
    search = ExactSearch(interval)
    if n <= MOST_DENSE:
        search.run(_GLANCE if n <= SEARCHABLE else 1)
    if interval.finished or not effort:
        return
    if n <= MOST_DENSE and not by_vertex:
        _try_spectrum(interval)
    if n <= SEARCHABLE:
        search.run(_WORK * (8 * effort if 2 * n <= SEARCHABLE else effort - 1))
    if not interval.finished and (
        n > MAX_SEMIDEFINITE or interval.lower < _SPECTRAL * interval.goal
    ):
        approximation = VertexApproximation(interval) if by_vertex else Approximation(interval)
        approximation.start()
        approximation.run(1 + effort.bit_length())
    if n <= MAX_SEMIDEFINITE and not by_vertex and not interval.finished:
        for _ in islice(branch_and_bound(interval), effort // _EFFORT_OF_A_STEP):
            if interval.finished:
                return


def _try_spectrum(interval: Interval) -> None:
    from cheeger.linalg.eigen import lowest_eigenpairs
    from cheeger.proofs.spectral import Spectral

    csr, masses = interval.problem.csr, interval.problem.masses
    with np.errstate(all="ignore"):
        estimate = lowest_eigenpairs(csr, 1, masses, run=interval.run.share(threads=1)).values[0]
    interval.offer_certificate(Spectral(float(estimate)))
