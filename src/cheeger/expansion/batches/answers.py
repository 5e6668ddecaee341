"""One question put to a list of graphs: by the block kernel where it can, and else one by one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from cheeger.core.errors import InputError, one_of, whole_number
from cheeger.core.graph import Graph
from cheeger.core.rounding import as_written
from cheeger.core.run import Run
from cheeger.core.types import Label, Mask
from cheeger.expansion.batches.blocks import MAX_VERTICES, Block, solve_block
from cheeger.expansion.interval import Interval
from cheeger.expansion.questions import settle
from cheeger.expansion.results import Constant, conclude
from cheeger.expansion.search.subtrees import Workers
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.exhaustive import Exhaustive
from cheeger.proofs.expansion import pose
from cheeger.proofs.measures import Measure


@dataclass(frozen=True)
class Question:
    """What is asked of every graph, and how long each may take."""

    measure: Measure = Measure.EDGE
    threshold: Fraction | None = None
    terminals: tuple[Label, ...] | None = None
    time_limit: float | None = None
    seed: int = 0

    @classmethod
    def checked(
        cls, measure: str, threshold: object, terminals: Any, time_limit: float | None, seed: int
    ) -> "Question":
        """Return the question that a user's arguments put, or refuse them before any work."""
        Run(time_limit)
        return cls(
            one_of(Measure, measure, "measure"),
            None if threshold is None else as_written(threshold, "the threshold"),
            None if terminals is None else tuple(terminals),
            time_limit,
            whole_number(seed, "the seed"),
        )

    @property
    def suits_blocks(self) -> bool:
        """Whether the block kernel can answer it."""
        plain = self.terminals is None and self.measure is not Measure.VERTEX
        return plain and (self.threshold is None or 0 < self.threshold <= MAX_VERTICES)


class Answer(NamedTuple):
    """A result in two parts, so that graphs whose cuts have the same numbers can share one.

    `shared` is right for this graph in all but its cut and its fingerprint.
    """

    shared: Constant
    cut: list[Label]
    fingerprint: str

    def result(self) -> Constant:
        """Return the whole result."""
        return replace(self.shared, cut=frozenset(self.cut), fingerprint=self.fingerprint)


def answer_all(
    graphs: Sequence[Graph | InputError], question: Question, stop: Run | None = None
) -> list[Answer | InputError]:
    """Answer for each graph, on this thread. An error stands in the place of its graph.

    When `stop` is spent, so is the time of every search.
    """
    small = [
        graph
        for graph in graphs
        if isinstance(graph, Graph)
        and 1 < len(graph.labels) <= MAX_VERTICES
        and not np.count_nonzero(graph.loops)
    ]
    quick = _answer_block(small, question) if small and question.suits_blocks else {}
    return [
        graph
        if isinstance(graph, InputError)
        else quick.get(graph) or _alone(graph, question, stop)
        for graph in graphs
    ]


def search_one(graph: Graph, question: Question, stop: Run | None) -> Constant:
    """Answer for one graph with every method, on this thread."""
    limit = float("inf") if question.time_limit is None else question.time_limit
    with (stop or Run()).share(1.0, limit) as run:
        problem = pose(graph, question.measure, question.terminals)
        result = settle(graph, problem, question.threshold, question.seed, Workers(run, 1))
    if result.interrupted:  # a stream has no use for half an answer
        raise KeyboardInterrupt
    return result


def _alone(graph: Graph, question: Question, stop: Run | None) -> Answer | InputError:
    try:
        result = search_one(graph, question, stop)
    except InputError as error:
        return error
    return Answer(result, graph.labels_of(graph.mask(result.cut)), result.fingerprint)


def _answer_block(graphs: list[Graph], question: Question) -> dict[Graph, Answer]:
    block, by_volume = Block.of_graphs(graphs), question.measure is Measure.CONDUCTANCE
    totals, goals = block.totals(by_volume), None
    if question.threshold is not None:  # the values that a cut can have depend on the total alone
        _, firsts, kinds = np.unique(totals, return_index=True, return_inverse=True)
        sharp = [pose(graphs[i], question.measure).sharpen(question.threshold) for i in firsts]
        goals = np.array([goal.as_integer_ratio() for goal in sharp], np.float64)[kinds]
    cuts = solve_block(block, by_volume, question.seed, goals)
    keys = zip(totals.tolist(), cuts.weights.tolist(), cuts.masses.tolist(), strict=True)
    sides, known, answers = cuts.sides.tolist(), _shared_results(question), {}
    rows = zip(graphs, block.starts[:-1].tolist(), keys, strict=True)
    for graph, start, key in compress(rows, cuts.settled.tolist()):
        places = slice(start, start + len(graph.labels))
        if key not in known:
            known[key] = _conclude(graph, cuts.sides[places], question)
        cut = list(compress(graph.canonical_labels, sides[places]))
        answers[graph] = Answer(known[key], cut, graph.fingerprint)
    return answers


@lru_cache(maxsize=4)
def _shared_results(question: Question) -> dict[tuple[int, int, int], Constant]:
    """Return the results met so far, by the graph's mass and the weight and mass of its cut."""
    return {}


def _conclude(graph: Graph, side: Mask, question: Question) -> Constant:
    """State what the block kernel has shown. Its search was the certificate's check."""
    problem = pose(graph, question.measure)
    interval = Interval(problem, side, Run(), question.threshold)
    if interval.settled:
        interval.offer_certificate(Connectivity())
    else:
        bound = problem.sharpen(interval.goal)
        interval.offer_certificate(Exhaustive(bound), checked=bound)
    return replace(conclude(graph, interval), interrupted=False)
