"""Keeping the sample of a changing graph within its error."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from typing import Self

import numpy as np

from cheeger.core.errors import InputError, OutOfTimeError
from cheeger.core.graph import Graph
from cheeger.core.result import Guarantee
from cheeger.core.rounding import decimal_text
from cheeger.core.run import Listener, Run
from cheeger.core.text import counted
from cheeger.core.types import Floats, Label, Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.blas import algebra_threads
from cheeger.linalg.hints import HINTS
from cheeger.proofs.faults import Faults, Sample
from cheeger.proofs.sparsifier import Piece, PieceCheck, is_factored, largest
from cheeger.sparsifiers.dynamic.budget import DeletionBudget
from cheeger.sparsifiers.dynamic.changing import NO_PIECE, ChangingGraph, checked_weight
from cheeger.sparsifiers.dynamic.storage import load_state, save_state
from cheeger.sparsifiers.goal import Goal, checked_goal
from cheeger.sparsifiers.screening import ScreenedCheck
from cheeger.sparsifiers.sparsification import sample_pieces

_AIM = 0.85  # of the error, for a new sample: less keeps more edges, and makes repairs rarer
_WORTH_KEEPING = 0.96  # of the error: a sample past it would soon need another repair
_CALM = 20  # answers with no vertex update between them: together they cost about one repair


class ChangingSparsifier:
    """All of `cheeger.DynamicSparsifier` but its learning tasks.

    Every base edge is in a piece with a budget, or has the ratio 1. So the sparsifier is within its
    error once every deletion has been charged. One run spans the object's life, so that the failure
    chances of all its proofs add up to those of one result.
    """

    def __init__(
        self,
        graph: GraphLike,
        epsilon: float | None = None,
        *,
        edges: int | None = None,
        faults: int = 0,
        fault_type: str = "edge",
        kind: str = "spectral",
        method: str = "leverage",
        weight: Weight = True,
        time_limit: float | None = 10,
        seed: int = 0,
        threads: int | None = None,
        progress: Listener = None,
    ) -> None:
        goal = checked_goal(epsilon, edges, Faults.checked(faults, fault_type), kind, method)
        full = as_graph(graph, weight)
        run = Run(time_limit, progress, seed, threads)
        self._begin(ChangingGraph.of(full), goal, run, time_limit)
        self._notices: tuple[str, ...] = full.notices
        self._sample_all()

    def _begin(self, graph: ChangingGraph, goal: Goal, run: Run, time_limit: float | None) -> None:
        self._changing, self._goal, self._run, self._rng = (
            graph,
            goal,
            run.unlimited(),
            run.random(),
        )
        self._time_limit = math.inf if time_limit is None else time_limit
        self._budgets: dict[int, DeletionBudget] = {}
        self._graphs: dict[bool, tuple[tuple[int, int], Graph]] = {}
        self._numbers, self._timed_out = count(), False
        self._notices = ()
        self._overdrawn: list[DeletionBudget] = []  # pieces that are exact until their repair
        self._repairs = self._rebuilds = self._most_added = self._patience = 0

    def add_edge(self, u: Label, v: Label, weight: float = 1.0) -> None:
        """Set the weight of an edge. Unknown ends become vertices, and weight 0 is no edge."""
        graph, weight = self._changing, checked_weight(weight)
        near, far = graph.vertices.find(u), graph.vertices.find(v)
        if near is None or far is None:
            near, far = graph.vertices.add(u), graph.vertices.add(v)
        graph.put(near, far, weight)

    def remove_edge(self, u: Label, v: Label) -> None:
        """Delete an edge, which must exist."""
        graph = self._changing
        if not graph.put(graph.vertices.slot(u), graph.vertices.slot(v), 0.0):
            raise InputError(f"the graph has no edge ({u!r}, {v!r})")

    def add_vertex(
        self, vertex: Label, neighbours: Mapping[Label, float] | Iterable[Label] = ()
    ) -> None:
        """Add a vertex if it is new, with edges to `neighbours`, which may map each to a weight."""
        graph = self._changing
        if isinstance(neighbours, Mapping):
            edges = list(neighbours.items())
        else:
            edges = [(neighbour, 1.0) for neighbour in neighbours]
        # All are checked first, so that a bad one changes nothing.
        checked = [(far, graph.vertices.find(far), checked_weight(weight)) for far, weight in edges]
        near, self._patience = graph.vertices.add(vertex), _CALM
        graph.changes += 1
        for far, slot, weight in checked:
            graph.put(near, graph.vertices.add(far) if slot is None else slot, weight)

    def remove_vertex(self, vertex: Label) -> None:
        """Delete a vertex, which must exist, with its edges."""
        graph = self._changing
        graph.clear(graph.vertices.slot(vertex))
        graph.vertices.remove(vertex)
        self._patience = _CALM

    def __contains__(self, vertex: Label) -> bool:
        return self._changing.vertices.find(vertex) is not None

    def has_edge(self, u: Label, v: Label) -> bool:
        """Say whether the full graph has an edge."""
        graph = self._changing
        near, far = graph.vertices.find(u), graph.vertices.find(v)
        return near is not None and far is not None and graph.weight(near, far) > 0

    @property
    def labels(self) -> tuple[Label, ...]:
        """The vertices, in the order that arrays follow. New ones come last."""
        return self._changing.vertices.listed()[0]

    @property
    def graph(self) -> Graph:
        """The sparsifier, as it is now."""
        self._settled()
        return self._graph(sparse=True)

    @property
    def full_graph(self) -> Graph:
        """The whole graph, as it is now."""
        return self._graph(sparse=False)

    @property
    def epsilon(self) -> float:
        """A bound on the relative error of `graph`: the one asked for, or 0 if all is exact."""
        self._settled()
        return self._error()[0]

    @property
    def guarantee(self) -> Guarantee:
        """``proved``, or ``probable`` if some piece of the graph is too large to factor."""
        self._settled()
        return self._error()[1]

    @property
    def budget_left(self) -> float:
        """The least share that any piece has left of its budget for deletions, from 1 down to 0."""
        self._settled()
        return 1 - max((budget.spent for budget in self._budgets.values()), default=0.0)

    @property
    def repairs(self) -> int:
        """How many times a piece has been proved afresh or sampled afresh."""
        self._settled()
        return self._repairs

    @property
    def rebuilds(self) -> int:
        """How many times the whole graph has been sampled afresh."""
        self._settled()
        return self._rebuilds

    @property
    def timed_out(self) -> bool:
        """Whether time ran out in a search since the last rebuild, so that more edges are kept."""
        self._settled()
        return self._timed_out

    @property
    def notices(self) -> tuple[str, ...]:
        """Each merge, drop or guess that was made in reading the first graph."""
        return self._notices

    def rebuild(self) -> None:
        """Sample the whole graph afresh. Added edges bring this about once they are many."""
        old = self._changing
        self._changing, self._budgets = ChangingGraph.of(old.graph(old.full_edges())), {}
        self._rebuilds, self._timed_out, self._overdrawn = self._rebuilds + 1, False, []
        self._sample_all()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Store the graph and its sample. The file is replaced whole or not at all.

        Labels that are not numbers, text or tuples of them come back as their text.
        """
        save_state(self._settled(), self._goal, path)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        time_limit: float | None = 10,
        seed: int = 0,
        threads: int | None = None,
        progress: Listener = None,
    ) -> Self:
        """Open what `save` stored. The error is proved afresh, not taken from the file."""
        loaded, run = cls.__new__(cls), Run(time_limit, progress, seed, threads)
        graph, goal, owners, ratios = load_state(path)
        loaded._begin(graph, goal, run, time_limit)
        whole, order = Piece.whole(graph.base), np.argsort(owners, kind="stable")
        with loaded._stage(math.inf) as stage, suppress(OutOfTimeError):
            for places in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
                if len(places) and owners[places[0]] != NO_PIECE:
                    piece = whole.take(places)
                    test = PieceCheck(Sample(piece.edges, ratios[places]), HINTS, stage)
                    if test.check(loaded._allowed, Faults())[0]:
                        loaded._keep(piece, ratios[places])
                    else:
                        loaded._sample(piece, stage)
        loaded._limit_additions()
        return loaded

    def __repr__(self) -> str:
        edges = counted(self._settled().sparse_edges().size, "edge")
        error = decimal_text(self.epsilon, "up", 3)
        return f"<{type(self).__name__}: {edges}, error at most {error}>"

    @property
    def _allowed(self) -> float:
        return self._goal.epsilon or 0.0

    def _error(self) -> tuple[float, Guarantee]:
        certain = all(is_factored(budget.piece.edges) for budget in self._budgets.values())
        epsilon = self._allowed if self._budgets else 0.0
        return epsilon, Guarantee.PROVED if certain else Guarantee.PROBABLE

    def _graph(self, sparse: bool) -> Graph:
        graph, version = self._changing, (self._rebuilds, self._changing.changes)
        if sparse not in self._graphs or self._graphs[sparse][0] != version:
            edges = graph.sparse_edges() if sparse else graph.full_edges()
            self._graphs[sparse] = version, graph.graph(edges).noting(*self._notices)
        return self._graphs[sparse][1]

    def _settled(self, for_answer: bool = False) -> ChangingGraph:
        """Charge the deletions, repair each piece that is over its budget, and return the graph.

        A vertex update seldom fits a budget, and a repair costs many answers. So for an answer soon
        after one, the repair is put off: the piece is exact meanwhile.
        """
        graph, patient = self._changing, for_answer and self._patience > 0
        self._patience -= patient
        most_added = max(self._most_added, graph.base.size // 2 * patient)
        if graph.n_added > most_added and self._allowed:
            self.rebuild()
        elif graph.lost_edges or graph.lost_vertices or (self._overdrawn and not patient):
            with self._stage(self._time_limit) as run:
                for owner in sorted({*graph.lost_edges, *graph.lost_vertices}):
                    self._charge(owner, run)
                while self._overdrawn and not patient:
                    self._repair(*self._surviving(self._overdrawn.pop(0)), run)
        return self._changing

    def _charge(self, owner: int, run: Run) -> None:
        graph, budget, holds = self._changing, self._budgets[owner], False
        edges, vertices = graph.lost_edges.pop(owner, ()), graph.lost_vertices.pop(owner, ())
        try:  # a sample that was not made for it seldom has room for a vertex, whose cost is dear
            if self._goal.faults.of_vertices or not vertices:
                holds = budget.charge(edges, vertices, self._rng, run)
        finally:  # whatever stops us, the piece is either within its budget or exact
            if not holds:
                self._overdrawn.append(self._budgets.pop(owner))
                graph.assign(budget.piece.places, 1.0, NO_PIECE)

    def _surviving(self, budget: DeletionBudget) -> tuple[Piece, Floats]:
        alive = self._changing.base.weights[budget.piece.places] > 0
        return budget.piece.take(alive), budget.ratios[alive]

    def _repair(self, piece: Piece, ratios: Floats, run: Run) -> None:
        """Prove the old sample afresh on what is left of its piece, or else draw another."""
        self._repairs += 1
        test = ScreenedCheck(Sample(piece.edges, ratios), self._rng, run, None)
        with suppress(OutOfTimeError):
            if piece.edges.size and test.check(_WORTH_KEEPING * self._allowed, Faults())[0]:
                self._keep(piece, ratios)
            else:
                self._sample(piece, run)

    def _sample_all(self) -> None:
        with self._stage(self._time_limit) as run:
            self._sample(Piece.whole(self._changing.base), run)
        self._limit_additions()

    def _sample(self, part: Piece, run: Run) -> None:
        """Sample edges that are all exact so far. A goal of a size becomes one of an error."""
        goal = self._goal
        aim = goal if goal.epsilon is None else goal._replace(epsilon=_AIM * goal.epsilon)
        pieces = sample_pieces(part.edges, aim, self._rng, run)
        if goal.epsilon is None:
            reached = float(largest([proved.bound for proved in pieces]).value)
            self._goal = goal._replace(epsilon=reached / _AIM, edges=None)
        for (edges, vertices, places), ratios, _ in pieces:
            self._keep(Piece(edges, part.vertices[vertices], part.places[places]), ratios)

    def _keep(self, piece: Piece, ratios: Floats) -> None:
        owner = next(self._numbers)
        self._budgets[owner] = DeletionBudget(piece, ratios, self._allowed)
        self._changing.assign(piece.places, ratios, owner)

    def _limit_additions(self) -> None:
        """Let added edges grow the sparsifier by half: a rebuild then costs a constant for each."""
        self._most_added = 32 + int(np.count_nonzero(self._changing.ratios)) // 2

    @contextmanager
    def _stage(self, seconds: float) -> Iterator[Run]:
        with self._run.share(at_most=seconds) as run, algebra_threads(run):
            yield run
        self._timed_out |= run.timed_out
        if run.interrupted:  # the sparsifier is sound, and the caller's loop must not go on
            raise KeyboardInterrupt
