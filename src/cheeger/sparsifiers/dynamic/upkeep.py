"""Keeping the sample of a changing graph within its error: charging, proving afresh, resampling."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import NamedTuple

import numpy as np

from cheeger.core.result import Guarantee
from cheeger.core.run import Listener, Run
from cheeger.core.types import Floats, Indices
from cheeger.sparsifiers.certificate import overall
from cheeger.sparsifiers.dynamic.changing import NO_PIECE, ChangingGraph
from cheeger.sparsifiers.dynamic.ledger import Ledger
from cheeger.sparsifiers.edges import Piece
from cheeger.sparsifiers.goal import Faults, Goal, TimeUpError
from cheeger.sparsifiers.proof import certainty
from cheeger.sparsifiers.sparsification import algebra_threads, select

RESERVE = 0.85
"""A new sample aims at this share of the error allowed. The rest pays for deletions."""

_WORN = 0.96  # a sample with more than this share of the error is not worth proving afresh


class Effort(NamedTuple):
    """The options of each search that a dynamic sparsifier runs."""

    time_limit: float | None
    seed: int
    threads: int | None
    progress: Listener


class Upkeep:
    """The ledgers of a changing graph.

    Every base edge is in the piece of one ledger, or has the ratio 1. So the sparsifier is within
    `epsilon` whenever `settle` has charged all that was lost.

    Attributes
    ----------
    repairs, rebuilds
        How many times a piece was proved afresh or resampled, and the whole graph was resampled.
    timed_out
        Whether a search since the last rebuild ran out of time, and kept edges for that reason.
    """

    def __init__(self, graph: ChangingGraph, goal: Goal, effort: Effort) -> None:
        self.graph, self.goal, self.effort = graph, goal, effort
        self.ledgers: dict[int, Ledger] = {}
        self.repairs = self.rebuilds = 0
        self.timed_out = False
        self._rng, self._numbers = np.random.default_rng(effort.seed), count()
        self._most_added = 0

    @property
    def epsilon(self) -> float:
        """The error allowed."""
        return self.goal.epsilon or 0.0

    @property
    def guarantee(self) -> Guarantee:
        """How certain the error is."""
        return certainty(ledger.piece.edges for ledger in self.ledgers.values())

    def start(self) -> None:
        """Sample the base edges. A goal of a size becomes one of the error that it reaches."""
        with self._searching() as run:
            self._sample(Piece.whole(self.graph.base), run)
        self._set_allowance()

    def adopt(self, owners: Indices, ratios: Floats) -> None:
        """Take over a stored sample. Whatever cannot be proved of it is sampled afresh."""
        whole, digest = Piece.whole(self.graph.base), hashlib.sha256()
        # The seed alone would give the very numbers that drew the sample, and these cannot test it.
        for column in (*whole.edges[1:], owners, ratios):
            digest.update(column.data)
        self._rng = np.random.default_rng([self.effort.seed, *digest.digest()])
        order = np.argsort(owners, kind="stable")
        with self._searching(limited=False) as run:
            for places in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
                if len(places) and owners[places[0]] != NO_PIECE:
                    piece = whole.take(places)
                    ledger = Ledger(piece, ratios[places], self.epsilon, self._rng)
                    with suppress(TimeUpError):
                        if ledger.open():
                            self._enter(ledger)
                        else:
                            self._sample(piece, run)
        self._set_allowance()

    def rebuild(self) -> None:
        """Sample the whole graph afresh, with the edges that were added."""
        old = self.graph
        self.graph, self.ledgers = ChangingGraph.of(old.graph(old.full_edges())), {}
        self.rebuilds, self.timed_out = self.rebuilds + 1, False
        self.start()

    def settle(self) -> None:
        """Charge what was lost, and mend every piece that cannot pay."""
        graph = self.graph
        if graph.n_added > self._most_added and self.epsilon:
            self.rebuild()
        elif graph.lost_edges or graph.lost_vertices:
            with self._searching() as run:
                for owner in sorted({*graph.lost_edges, *graph.lost_vertices}):
                    self._settle_piece(owner, run)

    def _settle_piece(self, owner: int, run: Run) -> None:
        graph, ledger = self.graph, self.ledgers[owner]
        lost = graph.lost_edges.pop(owner, ()), graph.lost_vertices.pop(owner, ())
        paid = False
        try:
            paid = ledger.charge(*lost, self.goal.faults)
        except TimeUpError:
            self.timed_out = True
        finally:  # whatever stops us, the piece is either paid for or exact
            if not paid:
                del self.ledgers[owner]
                graph.assign(ledger.piece.places, 1.0, NO_PIECE)
        if not paid:
            alive = graph.base.weights[ledger.piece.places] > 0
            piece, ratios = ledger.piece.take(alive), ledger.prover.sample.ratios[alive]
            del ledger
            self._repair(piece, ratios, run)

    def _repair(self, piece: Piece, ratios: Floats, run: Run) -> None:
        self.repairs += 1
        ledger = Ledger(piece, ratios, self.epsilon, self._rng)
        try:
            sound = piece.edges.size and ledger.prover.strain(_WORN * self.epsilon, Faults()) <= 1
        except TimeUpError:
            sound = False
        if sound:
            self._enter(ledger)
        else:
            self._sample(piece, run)

    def _sample(self, part: Piece, run: Run) -> None:
        """Sample edges that are all exact so far."""
        goal = self.goal
        aim = goal if goal.epsilon is None else goal._replace(epsilon=RESERVE * goal.epsilon)
        pieces, timed_out = select(part.edges, aim, self._rng, run)
        self.timed_out |= timed_out
        if goal.epsilon is None:
            self.goal = goal._replace(epsilon=overall(pieces)[0] / RESERVE, edges=None)
        for (edges, vertices, places), ratios, _ in pieces:
            piece = Piece(edges, part.vertices[vertices], part.places[places])
            self._enter(Ledger(piece, ratios, self.epsilon, self._rng))

    def _enter(self, ledger: Ledger) -> None:
        owner = next(self._numbers)
        self.ledgers[owner] = ledger
        self.graph.assign(ledger.piece.places, ledger.prover.sample.ratios, owner)

    def _set_allowance(self) -> None:
        """Let added edges grow the sparsifier by half: a rebuild then costs a constant for each."""
        self._most_added = 32 + int(np.count_nonzero(self.graph.ratios)) // 2

    @contextmanager
    def _searching(self, limited: bool = True) -> Iterator[Run]:
        time_limit, _, threads, progress = self.effort
        with Run(time_limit if limited else None, progress) as run, algebra_threads(threads):
            yield run
        if run.interrupted:  # the sparsifier is sound, and the caller's loop must not go on
            raise KeyboardInterrupt
