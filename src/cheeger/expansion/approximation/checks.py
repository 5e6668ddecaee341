"""Cuts and bounds for a check matrix with hyperedges, by way of two graphs."""

from dataclasses import replace

import numpy as np

from cheeger.core.checks import CheckGraph, CheckRows
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.cuts.parity_annealing import anneal_columns
from cheeger.expansion.approximation.schedule import Approximation, seek_cuts
from cheeger.expansion.interval import Interval
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.measures import GivenMasses, Measure

_STEPS = 5_000_000  # in one call of annealing, which Ctrl-C must wait for
_ATTEMPTS = 20  # such calls, on a matrix that is too large for the exhaustive search to go first


class CheckApproximation:
    """Takes bounds from the rows of weight 2 alone, and cuts from annealing and from paths."""

    def __init__(self, interval: Interval) -> None:
        self._interval, run = interval, interval.run.share(0.8, quiet=True)
        graph = interval.problem.graph
        assert isinstance(graph, CheckGraph)
        self._checks = graph
        self._edges = _on_edges(interval.problem, graph, run)
        self._paths = _on_edges(interval.problem, graph.with_edges(*_paths(graph.hyperedges)), run)
        self._approximation = self._edges and Approximation(self._edges)

    @property
    def edges_may_settle(self) -> bool:
        """Whether a certificate for the edges alone could reach the goal, for all that is known."""
        return self._edges is not None and self._edges.upper >= self._interval.goal

    def start(self) -> None:
        """Find quick cuts, and a first bound."""
        if self._approximation:
            self._approximation.start()
        self._carry_over()

    def run(self, rounds: int | None = None) -> None:
        """Go on for some rounds, or for as long as that pays."""
        masses = self._interval.problem.masses
        if self._paths and not self._interval.finished:
            seek_cuts(self._paths, self._interval.run.random())
            self._interval.offer_cut(self._paths.side)
        for attempt in range(rounds or _ATTEMPTS):
            if not self._interval.finished:
                sweeps, seed = 1 + _STEPS // len(masses), self._interval.run.seed + attempt
                self._interval.offer_cut(anneal_columns(self._checks, masses, sweeps, seed))
        if self._edges and self._approximation and not self._interval.finished:
            self._edges.offer_cut(self._interval.side)
            self._approximation.run(rounds)
            self._carry_over()

    def _carry_over(self) -> None:
        if edges := self._edges:
            self._interval.offer_cut(edges.side)
            if edges.proof and edges.lower > self._interval.lower:
                self._interval.offer_bound(*edges.proof)


def _on_edges(problem: ExpansionProblem, checks: CheckGraph, run: Run) -> Interval | None:
    """Open the problem with the same masses on a matrix's edges, if they connect its columns."""
    if checks.components[0] > 1:
        return None
    if problem.measure is Measure.CONDUCTANCE:
        problem = replace(problem, measure=Measure.EDGE, given=GivenMasses(problem.masses))
    problem = replace(problem, graph=checks.edges())
    return Interval(problem, problem.best_vertex(), run)


def _paths(rows: CheckRows) -> tuple[Indices, Indices]:
    """Return each column of a row, but its last, and the next one."""
    followed = np.delete(np.arange(len(rows.indices)), rows.indptr[1:] - 1)
    return rows.indices[followed], rows.indices[followed + 1]
